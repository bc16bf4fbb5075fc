//! What a script tells the runner about its pipeline.

use serde::Deserialize;

use crate::github::Issue;
use crate::project::Glob;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    /// The workflows whose failure fails the scenario. None means all.
    workflows: Vec<Glob>,
    /// Workflows that run in the background: they neither fail a scenario nor count as progress.
    ignore: Vec<Glob>,
    /// The label with which the pipeline gives up and asks for a person.
    pub halt_label: Option<String>,
    /// The labels that can be the final state. The first one present wins.
    states: Vec<String>,
    /// The first kind that fits a pull request is its kind.
    pub pull_kinds: Vec<PullKind>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PullKind {
    pub name: String,
    pub branch: Glob,
    /// If given, the pull request changes only files that match.
    pub files: Option<Glob>,
}

impl Profile {
    pub fn ignores(&self, workflow: &str) -> bool {
        self.ignore.iter().any(|glob| glob.matches(workflow))
    }

    pub fn depends_on(&self, workflow: &str) -> bool {
        !self.ignores(workflow)
            && (self.workflows.is_empty() || self.workflows.iter().any(|glob| glob.matches(workflow)))
    }

    pub fn state_of(&self, issue: &Issue) -> Option<String> {
        self.states.iter().find(|state| issue.has_label(state)).cloned()
    }
}
