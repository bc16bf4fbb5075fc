//! Returns a staging repository to its known state, and deploys to it.

use std::collections::HashSet;
use std::time::Duration;

use jiff::Timestamp;

use super::{Deployment, Lease, Result, Staging, state};
use crate::github::{self, LATE_RUNS, NewCommit};
use crate::project::config;
use crate::project::files::Tree;
use crate::text;

const RESET_MESSAGE: &str = "Reset the staging repository";
const FORCE_AFTER: Duration = Duration::from_mins(1);
/// GitHub ends a cancelled job by itself after five minutes.
const GIVE_UP_AFTER: Duration = Duration::from_mins(7);
const MAX_SWEEPS: usize = 8;

/// Where a scenario begins. Whatever is numbered at or below this belongs to an earlier one.
#[derive(Clone, Debug)]
pub struct Start {
    pub commit: String,
    pub last_number: u64,
    pub last_run: u64,
}

impl Staging {
    /// Whether a reset would have anything to do.
    pub fn needs_cleanup(&self) -> Result<bool> {
        let head = self.repo.branch_head(&self.details.default_branch)?;
        Ok(Lease::is_open(self)?
            || !self.repo.parents(&head)?.is_empty()
            || !self.repo.open_issues()?.is_empty()
            || !self.leftover_branches()?.is_empty()
            || !self.repo.live_runs()?.is_empty())
    }

    fn default_ref(&self) -> String {
        format!("heads/{}", self.details.default_branch)
    }

    fn leftover_branches(&self) -> Result<Vec<String>> {
        let kept = [self.default_ref(), format!("heads/{}", state::BRANCH)];
        Ok(self.repo.refs("heads/")?.into_iter().filter(|branch| !kept.contains(branch)).collect())
    }
}

impl Lease {
    /// Removes everything that a scenario made, and gives the commit that the default branch is left at.
    pub fn reset(&self, app: &Tree, settings: &config::Staging) -> Result<String> {
        let repo = self.repo();
        self.keep()?;
        // The fixed date makes this the same commit every time.
        let commit = NewCommit { message: RESET_MESSAGE, files: app, parents: &[], date: Timestamp::UNIX_EPOCH };
        let baseline = repo.create_commit(&commit)?;
        // A cancelled run can still write, and a write can start a run, so go round until nothing is left.
        let mut sweeps = 0;
        while self.sweep(&baseline)? {
            sweeps += 1;
            if sweeps == MAX_SWEEPS {
                return Err(github::Error::Unusable(format!("something keeps writing to {}", repo.name)).into());
            }
            self.sleep(LATE_RUNS)?;
        }
        self.restore_variables()?;
        let current = repo.variables()?;
        for (name, value) in settings.variables.iter().filter_map(|(name, value)| Some((name, &value.as_ref()?.0))) {
            if current.get(&name.to_uppercase()) != Some(value) {
                repo.set_variable(name, Some(value))?;
            }
        }
        Ok(baseline)
    }

    /// One round of cleaning. Says whether it found anything.
    fn sweep(&self, baseline: &str) -> Result<bool> {
        let (repo, staging) = (self.repo(), &self.staging);
        // The branch goes first: without the pipeline's workflows, closing things starts no agents.
        let has_moved = repo.branch_head(&staging.details.default_branch)? != baseline;
        if has_moved {
            // A rate limit can hold a read for longer than the lease lasts.
            self.keep()?;
            repo.move_ref(&staging.default_ref(), baseline, true)?;
        }
        let had_runs = self.stop_runs()?;
        let (open, branches) = (repo.open_issues()?, staging.leftover_branches()?);
        for issue in &open {
            self.keep()?;
            repo.close(issue.number, issue.is_pull())?;
        }
        for branch in &branches {
            self.keep()?;
            repo.delete_ref(branch)?;
        }
        Ok(has_moved || had_runs || !open.is_empty() || !branches.is_empty())
    }

    /// Asks every live run to stop, without waiting.
    pub fn cancel_runs(&self) -> Result<()> {
        self.confirm()?;
        Ok(self.repo().live_runs()?.iter().try_for_each(|run| self.repo().cancel(run.id, false))?)
    }

    /// Stops the live runs, and those that they set off. `expect_late` is for a pipeline that was just active.
    pub fn stop_runs_for_good(&self, expect_late: bool) -> Result<()> {
        let mut may_follow = self.stop_runs()? || expect_late;
        for _ in 0..MAX_SWEEPS {
            if !may_follow {
                break;
            }
            self.sleep(LATE_RUNS)?;
            may_follow = self.stop_runs()?;
        }
        Ok(())
    }

    /// Cancels every live run and waits for it. Says whether there was one.
    fn stop_runs(&self) -> Result<bool> {
        let (repo, mut asked) = (self.repo(), HashSet::new());
        let (started, blind) = (repo.client.clock().now(), repo.client.blind_time());
        loop {
            let live = repo.live_runs()?;
            let waited = repo.client.clock().since(started).saturating_sub(repo.client.blind_time() - blind);
            let Some(first) = live.first() else { return Ok(!asked.is_empty()) };
            if waited > GIVE_UP_AFTER {
                let message =
                    format!("{} has not stopped {} after it was cancelled", first.html_url, text::duration(waited));
                return Err(github::Error::Unusable(message).into());
            }
            let force = waited > FORCE_AFTER;
            live.iter().filter(|run| asked.insert((run.id, force))).try_for_each(|run| repo.cancel(run.id, force))?;
            self.sleep(Duration::from_secs(5))?;
        }
    }

    /// Puts the workflows on top of `baseline`, in one commit.
    pub fn deploy(&self, baseline: &str, deployment: &Deployment) -> Result<Start> {
        let repo = self.repo();
        self.keep()?;
        let last_number = repo.last_number()?;
        let last_run = repo.runs_back_to(u64::MAX)?.iter().map(|run| run.id).max().unwrap_or(0);
        let commit = repo.create_commit(&NewCommit {
            message: &format!("Deploy the workflows of {}", deployment.commit.as_deref().unwrap_or("the sandbox")),
            files: &deployment.files,
            parents: &[baseline.to_owned()],
            date: repo.client.clock().now(),
        })?;
        self.keep()?;
        repo.move_ref(&self.staging.default_ref(), &commit, false)?;
        // A workflow that was only just pushed can miss the first event.
        self.sleep(Duration::from_secs(5))?;
        Ok(Start { commit, last_number, last_run })
    }
}
