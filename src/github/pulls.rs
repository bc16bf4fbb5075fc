//! Pull requests.

use std::rc::Rc;
use std::time::Duration;

use http::Method;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use super::client::Request;
use super::error::Result;
use super::issues::Comment;
use super::repo::Repo;

/// A merge refused because the base moved, or is still being tried, succeeds a moment later.
const MERGE_ATTEMPTS: u32 = 4;

#[derive(Clone, Debug, Deserialize)]
pub struct Pull {
    pub number: u64,
    #[serde(default)]
    pub html_url: String,
    pub head: Head,
    pub merged_at: Option<Timestamp>,
    /// Null while GitHub works it out, and absent from lists.
    pub mergeable: Option<bool>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Head {
    #[serde(rename = "ref")]
    pub branch: String,
    pub sha: String,
}

#[derive(Clone, Debug, Deserialize)]
pub struct ChangedFile {
    pub filename: String,
    #[serde(default)]
    pub status: String,
}

pub enum Merge {
    Merged,
    HeadMoved,
    Refused(String),
}

impl Repo {
    pub fn pull(&self, number: u64) -> Result<Pull> {
        self.get(&format!("pulls/{number}"))
    }

    /// The pull requests numbered above `number`, oldest first.
    pub fn pulls_after(&self, number: u64) -> Result<Vec<Rc<Pull>>> {
        let newest_first = "pulls?state=all&sort=created&direction=desc&per_page=30";
        let mut pulls = self.list_until(newest_first, |pull: &Rc<Pull>| pull.number <= number)?;
        pulls.retain(|pull| pull.number > number);
        pulls.sort_by_key(|pull| pull.number);
        pulls.dedup_by_key(|pull| pull.number);
        Ok(pulls)
    }

    pub fn pull_files(&self, number: u64) -> Result<Vec<ChangedFile>> {
        self.list(&format!("pulls/{number}/files?per_page=100"))
    }

    pub fn review_comments(&self, number: u64) -> Result<Vec<Comment>> {
        self.list(&format!("pulls/{number}/comments?per_page=100"))
    }

    /// Squash-merges a pull request, provided that its head is still `sha`.
    pub fn merge(&self, number: u64, sha: &str) -> Result<Merge> {
        let (path, body) =
            (self.path(&format!("pulls/{number}/merge"))?, json!({ "sha": sha, "merge_method": "squash" }));
        let request = Request { method: Method::PUT, path: &path, body: Some(&body), expected: &[405, 409] };
        let is_merged = || Ok(self.pull(number)?.merged_at.map(|_| Merge::Merged));
        let mut attempt = 1;
        loop {
            let outcome = self.client.once(&request, is_merged, |reply| {
                Ok(match reply.status {
                    405 => is_merged()?.unwrap_or_else(|| Merge::Refused(reply.message())),
                    409 => Merge::HeadMoved,
                    _ => Merge::Merged,
                })
            })?;
            if !matches!(outcome, Merge::Refused(_)) || attempt == MERGE_ATTEMPTS {
                return Ok(outcome);
            }
            self.client.sleep(Duration::from_secs(1 << attempt))?;
            attempt += 1;
        }
    }
}
