//! GitHub's state and rules, apart from HTTP.

mod accounts;
mod checks;
mod events;
mod git;
mod history;
mod issues;
mod markdown;
mod pulls;
mod refs;
mod repo;
mod runs;
mod seed;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

pub use accounts::{ADMIN, ADMIN_TOKEN, Access, Account, CREDENTIALS, Credential, PIPELINE_APP};
pub use checks::{CheckRun, CommitStatus};
pub use events::{Deployment, Event, Payload, comment_view, issue_view};
pub use git::{Commit, Entry, FILE_MODE, Files, Object, Sha, Signature, Store, TREE_MODE};
pub use history::Change;
pub use issues::{Comment, Happening, Issue, Moment, NewIssue, Reaction};
pub use markdown::{closed_by, without_html_comments};
pub use pulls::{MergeMethod, NewPull, Pull, ReviewComment};
pub use repo::{DEFAULT_BRANCH, Label, Protection, Repo, Setting};
pub use runs::{Artifact, Conclusion, Job, Run, Status};
pub use seed::repositories;

/// Why GitHub would not do something, as its API would put it.
#[derive(Debug)]
pub struct Refusal {
    pub status: u16,
    pub message: String,
    pub detail: Option<Box<Value>>,
}

impl Refusal {
    pub fn new(status: u16, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), detail: None }
    }

    pub fn not_found() -> Self {
        Self::new(404, "Not Found")
    }

    pub fn invalid(resource: &str, field: &str, code: &str, message: &str) -> Self {
        let detail = json!({ "resource": resource, "field": field, "code": code, "message": message });
        Self { detail: Some(Box::new(detail)), ..Self::new(422, "Validation Failed") }
    }

    /// The most specific of its messages.
    pub fn reason(&self) -> &str {
        self.detail.as_ref().and_then(|detail| detail["message"].as_str()).unwrap_or(&self.message)
    }
}

pub fn after(time: Timestamp, seconds: u32) -> Timestamp {
    time.checked_add(SignedDuration::from_secs(seconds.into())).unwrap_or(Timestamp::MAX)
}

/// GitHub's timestamps have no fractions.
pub fn whole_seconds(time: Timestamp) -> Timestamp {
    Timestamp::from_second(time.as_second()).unwrap_or(time)
}
