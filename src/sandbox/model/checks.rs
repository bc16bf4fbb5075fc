//! What is reported about a commit: check runs and statuses.

use jiff::Timestamp;

use super::{Account, Sha};

pub struct CheckRun {
    pub id: u64,
    pub app: &'static Account,
    pub sha: Sha,
    pub name: String,
    pub status: String,
    pub conclusion: Option<String>,
    pub details_url: Option<String>,
    pub at: Timestamp,
}

pub struct CommitStatus {
    pub id: u64,
    pub sha: Sha,
    pub context: String,
    pub state: String,
    pub description: Option<String>,
    pub target_url: Option<String>,
    pub at: Timestamp,
}
