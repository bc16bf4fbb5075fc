//! The cheap checks, which must pass before an expensive run starts.

use super::{Error, Job, OWN_WORKFLOWS, Result, replay};
use crate::github::Check;
use crate::report::markdown::{code, link, short};

/// A run of any other event only happens to have the default branch's tip as its commit.
const EVENTS_OF_A_COMMIT: [&str; 4] = ["push", "pull_request", "pull_request_target", "merge_group"];
const MAX_NAMED: usize = 30;

impl Job {
    /// Refuses a commit that has a failing or pending check.
    pub(super) fn require_green(&self, sha: &str) -> Result<()> {
        let (wanted, checks) = (&self.project.config.actions.checks, self.repo.checks(sha)?);
        let mut obstacles = Vec::new();
        for check in checks.iter().filter(|check| !check.has_passed()) {
            // A job of a called workflow is named `caller / job`, which no path pattern should split.
            let is_wanted = wanted.is_empty()
                || wanted.iter().any(|glob| glob.matches(&check.name) || glob.matches(&check.name.replace('/', " ")));
            if is_wanted && self.judges_the_commit(check, !wanted.is_empty())? {
                let state =
                    if matches!(check.conclusion.as_str(), "" | "pending") { "is pending" } else { "did not pass" };
                obstacles.push(format!("- {} {state}", link(&code(&check.name), &check.details_url)));
            }
        }
        let absent = wanted
            .iter()
            .filter(|glob| !glob.as_str().contains('*') && !checks.iter().any(|check| glob.matches(&check.name)));
        obstacles.extend(absent.map(|glob| format!("- {} has not started", code(glob.as_str()))));
        obstacles.truncate(MAX_NAMED);
        match obstacles.is_empty() {
            true => Ok(()),
            false => {
                Err(Error::Refused(format!("The checks on {} come first:\n\n{}", short(sha), obstacles.join("\n"))))
            }
        }
    }

    /// A check that the config lists counts whatever event started it.
    fn judges_the_commit(&self, check: &Check, is_listed: bool) -> Result<bool> {
        if check.name == replay::STATUS {
            return Ok(false);
        }
        let is_here = check.details_url.to_lowercase().starts_with(&format!("{}/", self.url.to_lowercase()));
        let Some(id) = check.run_id().filter(|_| is_here) else { return Ok(true) };
        let run = self.repo.run(id)?;
        Ok(!OWN_WORKFLOWS.contains(&run.workflow()) && (is_listed || EVENTS_OF_A_COMMIT.contains(&run.event.as_str())))
    }
}
