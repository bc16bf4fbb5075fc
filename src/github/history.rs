//! Reads that tell how things stood when a run saw them.

use jiff::Timestamp;
use serde::Deserialize;

use super::actions::Run;
use super::error::Result;
use super::issues::Issue;
use super::model::{Sha, User, nullable};
use super::pulls::Head;
use super::repo::{Repo, segment, segments};

#[derive(Clone, Deserialize)]
pub struct ListedRun {
    #[serde(flatten)]
    pub run: Run,
    referenced_workflows: Option<Vec<Referenced>>,
}

#[derive(Clone, Deserialize)]
struct Referenced {
    path: String,
}

#[derive(Clone, Deserialize)]
struct Runs {
    workflow_runs: Vec<ListedRun>,
}

#[derive(Clone, Deserialize)]
pub struct DatedIssue {
    #[serde(flatten)]
    pub issue: Issue,
    #[serde(default, deserialize_with = "nullable")]
    pub user: User,
    pub closed_at: Option<Timestamp>,
}

#[derive(Clone, Deserialize)]
pub struct DatedPull {
    pub head: Head,
    pub base: Head,
    pub merged_at: Option<Timestamp>,
    pub merge_commit_sha: Option<String>,
}

#[derive(Clone, Deserialize)]
struct PullCommit {
    sha: String,
    commit: Committed,
}

#[derive(Clone, Deserialize)]
struct Committed {
    committer: Option<Dated>,
}

#[derive(Clone, Deserialize)]
struct Dated {
    date: Timestamp,
}

#[derive(Clone, Deserialize)]
struct Comparison {
    merge_base_commit: Sha,
}

impl ListedRun {
    /// False if GitHub says that the run neither is nor calls the lock file of `agent`.
    pub fn may_involve(&self, agent: &str) -> bool {
        let lock = format!("/{agent}.lock.yml");
        let calls = |called: &Vec<Referenced>| called.iter().any(|workflow| workflow.path.contains(&lock));
        self.run.workflow() == agent || self.referenced_workflows.as_ref().is_none_or(calls)
    }
}

impl Repo {
    /// One page of the successful runs, newest first. Pages count from 1.
    pub fn successful_runs(&self, page: u32) -> Result<Vec<ListedRun>> {
        Ok(self.get::<Runs>(&format!("actions/runs?status=success&per_page=100&page={page}"))?.workflow_runs)
    }

    pub fn dated_issue(&self, number: u64) -> Result<DatedIssue> {
        self.get(&format!("issues/{number}"))
    }

    pub fn dated_pull(&self, number: u64) -> Result<DatedPull> {
        self.get(&format!("pulls/{number}"))
    }

    /// The last commit of a pull request that was made by `time`.
    pub fn head_at(&self, number: u64, time: Timestamp) -> Result<Option<String>> {
        let commits: Vec<PullCommit> = self.list(&format!("pulls/{number}/commits?per_page=100"))?;
        let was_made = |commit: &PullCommit| commit.commit.committer.as_ref().is_some_and(|by| by.date <= time);
        Ok(commits.into_iter().rfind(was_made).map(|commit| commit.sha))
    }

    pub fn fork_point(&self, base: &str, head: &str) -> Result<String> {
        Ok(self.get::<Comparison>(&format!("compare/{}...{}", segments(base), segment(head)))?.merge_base_commit.sha)
    }
}
