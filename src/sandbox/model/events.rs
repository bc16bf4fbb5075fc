//! What GitHub tells workflows, in the form that a pipeline script sees.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};

use super::{Account, Comment, DEFAULT_BRANCH, Issue, PIPELINE_APP, Repo, Sha, Store};
use crate::sandbox::actions::Due;

const WORKFLOWS: &str = ".github/workflows";
const FAULT_MARK: &str = "# sandbox-fault:";

/// The workflows on the default branch at one moment.
#[derive(Default)]
pub struct Deployment {
    /// Each workflow's path, by the stem of its file name.
    pub paths: BTreeMap<String, String>,
    pub faults: BTreeSet<String>,
}

#[derive(Serialize)]
pub struct Event {
    pub name: &'static str,
    pub action: &'static str,
    #[serde(serialize_with = "serialize_actor")]
    pub actor: &'static Account,
    #[serde(flatten)]
    pub payload: Payload,
    #[serde(skip)]
    pub branch: String,
    #[serde(skip)]
    pub sha: Sha,
    #[serde(skip)]
    pub deployment: Arc<Deployment>,
}

/// What an event is about, as it was at the time. Parts that do not apply are null.
#[derive(Default, Serialize)]
pub struct Payload {
    pub issue: Value,
    pub label: Option<String>,
    pub comment: Value,
    pub paths: Vec<String>,
    pub workflow: Option<String>,
    pub conclusion: Option<&'static str>,
    pub inputs: Value,
}

impl Deployment {
    pub fn read(git: &Store, commit: &str) -> Self {
        let mut deployment = Self::default();
        let folder = git.find(commit, WORKFLOWS);
        for (file, entry) in folder.and_then(|folder| git.tree(&folder.sha)).unwrap_or_default() {
            if let Some(stem) = [".lock.yml", ".yml", ".yaml"].iter().find_map(|ending| file.strip_suffix(ending)) {
                deployment.paths.insert(stem.to_owned(), format!("{WORKFLOWS}/{file}"));
                let text = git.text(&entry.sha);
                let faults = text.lines().filter_map(|line| line.trim().strip_prefix(FAULT_MARK));
                deployment.faults.extend(faults.map(|name| name.trim().to_owned()));
            }
        }
        deployment
    }
}

impl Repo {
    pub fn emit(&mut self, actor: &'static Account, name: &'static str, action: &'static str, payload: Payload) {
        if self.deployment.paths.is_empty() {
            return;
        }
        // A comment on a pull request runs on the default branch, like one on an issue.
        let head = payload.issue["branch"].as_str().zip(payload.issue["head_sha"].as_str());
        let (branch, sha) = match head.filter(|_| name.starts_with("pull_request")) {
            Some((branch, sha)) => (branch.to_owned(), sha.to_owned()),
            None => (DEFAULT_BRANCH.to_owned(), self.default_tip()),
        };
        let event = Event { name, action, actor, payload, branch, sha, deployment: self.deployment.clone() };
        self.agenda.add(self.now, Due::Event(Arc::new(event)));
    }

    /// Emits the event for something that happened to an issue or pull request.
    pub fn emit_about(&mut self, actor: &'static Account, number: u64, action: &'static str, payload: Payload) {
        let Ok(issue) = self.issue(number) else { return };
        let name = match () {
            () if !payload.comment.is_null() => "issue_comment",
            () if issue.pull.is_some() => "pull_request",
            () => "issues",
        };
        self.emit(actor, name, action, Payload { issue: issue_view(self, issue), ..payload });
    }
}

fn actor_view(account: &Account) -> Value {
    json!({
        "login": account.login,
        "permission": account.permission(),
        "is_app": account.is_app(),
        "is_pipeline": *account == PIPELINE_APP,
    })
}

fn serialize_actor<S: serde::Serializer>(account: &&Account, serializer: S) -> Result<S::Ok, S::Error> {
    actor_view(account).serialize(serializer)
}

pub fn issue_view(repo: &Repo, issue: &Issue) -> Value {
    let pull = issue.pull.as_ref();
    json!({
        "number": issue.number,
        "title": issue.title,
        "body": issue.body.as_deref().unwrap_or_default(),
        "open": issue.is_open(),
        "labels": repo.labels_of(issue).map(|label| &label.name).collect::<Vec<_>>(),
        "parent": issue.parent,
        "is_pull": pull.is_some(),
        "branch": pull.map_or("", |pull| &pull.head),
        "head_sha": pull.map_or("", |pull| &pull.head_sha),
        "merged": pull.is_some_and(|pull| pull.merge.is_some()),
    })
}

pub fn comment_view(comment: &Comment) -> Value {
    json!({ "id": comment.id, "body": comment.body, "author": actor_view(comment.author) })
}
