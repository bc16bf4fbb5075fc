//! What answering a comment takes: who may command, reactions, edits, and where a pull request stands.

use http::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::Result;
use super::model::{Sha, User, nullable};
use super::repo::{Repo, segment, segments};

#[derive(Clone, Debug, Deserialize)]
pub struct Proposal {
    pub number: u64,
    pub state: String,
    pub head: Side,
    pub base: Side,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Side {
    #[serde(rename = "ref")]
    pub branch: String,
    pub sha: String,
    /// Null once a fork is deleted.
    repo: Option<Home>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
struct Home {
    full_name: String,
}

/// An issue with its author.
#[derive(Clone, Debug, Deserialize)]
pub struct Authored {
    pub number: u64,
    #[serde(default, deserialize_with = "nullable")]
    pub body: String,
    #[serde(default, deserialize_with = "nullable")]
    pub user: User,
}

impl Proposal {
    pub fn is_from_fork(&self) -> bool {
        self.head.repo.is_none() || self.head.repo != self.base.repo
    }
}

impl Repo {
    pub fn proposal(&self, number: u64) -> Result<Proposal> {
        self.get(&format!("pulls/{number}"))
    }

    pub fn merge_base(&self, proposal: &Proposal) -> Result<String> {
        self.fork_point(&proposal.base.branch, &proposal.head.sha)
    }

    /// The commit that a branch, tag or hash names.
    pub fn resolve(&self, revision: &str) -> Result<Option<String>> {
        let reply = self.client.read(&self.path(&format!("commits/{}", segments(revision)))?, &[404, 422])?;
        reply.is_success().then(|| Ok(reply.json::<Sha>()?.sha)).transpose()
    }

    /// Goes by the permission API: a comment's `author_association` is no access level.
    pub fn can_write(&self, login: &str) -> Result<bool> {
        let found = self.find::<Value>(&format!("collaborators/{}/permission", segment(login)))?;
        Ok(found.is_some_and(|found| matches!(found["permission"].as_str(), Some("admin" | "write"))))
    }

    pub fn react(&self, comment: u64, content: &str) -> Result<()> {
        self.set(
            Method::POST,
            &format!("issues/comments/{comment}/reactions"),
            Some(&json!({ "content": content })),
            &[],
        )
        .map(drop)
    }

    pub fn edit_comment(&self, comment: u64, body: &str) -> Result<()> {
        self.set(Method::PATCH, &format!("issues/comments/{comment}"), Some(&json!({ "body": body })), &[]).map(drop)
    }

    pub fn edit_issue(&self, number: u64, body: &str) -> Result<()> {
        self.set(Method::PATCH, &format!("issues/{number}"), Some(&json!({ "body": body })), &[]).map(drop)
    }

    pub fn open_issues_by(&self, login: &str) -> Result<Vec<Authored>> {
        let mut issues: Vec<Authored> =
            self.list(&format!("issues?state=open&creator={}&per_page=100", segment(login)))?;
        issues.retain(|issue| issue.user.login == login);
        Ok(issues)
    }
}
