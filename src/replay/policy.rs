//! Runs the Rhai policy that decides what counts as a difference.

use std::cmp::Reverse;
use std::path::Path;
use std::rc::Rc;

use crate::bindings;
use crate::diff::{Difference, Output, Severity};
use crate::script::{Diagnostic, Modules, Script, Source, Watchdog};

pub const FILE: &str = "policy.rhai";
const DEFAULT: &str = "stdlib/policy.rhai";
const ENTRY: &str = "compare";

pub struct Policy {
    script: Script,
    watchdog: Watchdog,
    name: String,
}

impl Policy {
    /// Compiles and checks `source`, or without one stdlib's default policy.
    pub fn new(root: &Path, source: Option<&Source>) -> Result<Self, Vec<Diagnostic>> {
        let source =
            source.cloned().map_or_else(|| Source::read(root, DEFAULT), Ok).map_err(|problem| vec![problem])?;
        let (mut engine, watchdog) = (bindings::policy_engine(), Watchdog::new());
        watchdog.guard(&mut engine, || false);
        let script = Script::compile(engine, &Modules::new(root), &source).map_err(|problem| vec![problem])?;
        let mut problems = script.lint();
        if !script.defines(ENTRY, 2) {
            problems.push(Diagnostic::new(format!("{} must define `fn {ENTRY}(baseline, candidate)`", source.name)));
        }
        if problems.is_empty() { Ok(Self { script, watchdog, name: source.name }) } else { Err(problems) }
    }

    /// The differences, the most severe first. A policy that fails has found nothing out, so that is an error.
    pub fn compare(&self, baseline: &Rc<Output>, candidate: &Rc<Output>) -> Result<Vec<Difference>, Diagnostic> {
        self.watchdog.reset();
        let found = self.script.call(ENTRY, (baseline.clone(), candidate.clone())).map_err(|problem| {
            // Rhai gives no position for a stack overflow.
            let is_placed = problem.to_string().contains(&self.name);
            if is_placed { problem } else { Diagnostic::new(format!("{}: {problem}", self.name)) }
        })?;
        self.watchdog.check().map_err(|problem| Diagnostic::new(format!("{}: {problem}", self.name)))?;
        let wrong = |reason: String| {
            Diagnostic::new(format!("`{ENTRY}` in {} must give an array of differences: {reason}", self.name))
        };
        if !found.is_array() {
            return Err(wrong(format!("it gave {}; end the function with the array", found.type_name())));
        }
        let mut differences: Vec<Difference> =
            rhai::serde::from_dynamic(&found).map_err(|error| wrong(error.to_string()))?;
        for difference in differences.iter_mut().filter(|difference| difference.key.is_empty()) {
            difference.key.clone_from(&difference.subject);
        }
        differences.sort_by_key(|difference| Reverse(difference.severity));
        Ok(differences)
    }
}

/// Whether any difference is more than a note.
pub fn is_changed(differences: &[Difference]) -> bool {
    differences.iter().any(|difference| difference.severity > Severity::Note)
}
