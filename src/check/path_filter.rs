//! Finds a prompt's files whose edits would start no replay.

use regex::Regex;
use serde_json::Value;

use super::Findings;
use crate::ghaw::prompt::Workflow;
use crate::project::files;
use crate::yaml;

const WORKFLOW: &str = ".github/workflows/prompt-replay.yml";

pub fn check(agent: &Workflow, findings: &mut Findings) {
    let text = files::read(&findings.root, WORKFLOW).unwrap_or_default();
    let workflow: Value = yaml::parse(&text, WORKFLOW).unwrap_or_default();
    let Some(patterns) = workflow["on"]["pull_request"]["paths"].as_array() else { return };
    let patterns: Vec<&str> = patterns.iter().filter_map(Value::as_str).collect();
    for path in agent.parts.iter().map(|part| &part.source.path).filter(|path| !admits(&patterns, path)) {
        findings.add_at_word(WORKFLOW, "paths:", format!("an edit to {path} would start no replay; add it to `paths`"));
    }
}

/// The last pattern that matches decides.
fn admits(patterns: &[&str], path: &str) -> bool {
    let decisive = patterns.iter().rfind(|pattern| matches(pattern.trim_start_matches('!'), path));
    decisive.is_some_and(|pattern| !pattern.starts_with('!'))
}

/// These are not globs: `**` crosses folders anywhere, and `?`, `+` and `[]` work as in a regex.
fn matches(pattern: &str, path: &str) -> bool {
    let escaped = pattern.replace('.', r"\.").replace('(', r"\(").replace(')', r"\)");
    let regex = escaped.replace("**/", "(.{0,}/)?").replace("**", ".{0,}").replace('*', "[^/]*");
    Regex::new(&format!("^{regex}$")).is_ok_and(|regex| regex.is_match(path))
}
