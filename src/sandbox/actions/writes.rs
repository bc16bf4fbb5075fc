//! What a job can do to the repository. The names are those of gh-aw's safe outputs, where it has one.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::sandbox::model::{DEFAULT_BRANCH, NewIssue, NewPull, PIPELINE_APP, Payload, Refusal, Repo};

const REPORT_LABEL: &str = "agentic-workflows";

static TEMPORARY_ID: LazyLock<Regex> = LazyLock::new(|| Regex::new("aw_[A-Za-z0-9_]+").expect("the pattern is valid"));

/// An issue's number, or the `temporary_id` that an earlier write of this run gave it.
#[derive(Deserialize, Serialize)]
#[serde(untagged)]
pub enum Item {
    Number(u64),
    Temporary(String),
}

type Edits = BTreeMap<String, Option<String>>;

#[derive(Deserialize, Serialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Write {
    AddComment {
        item_number: Item,
        body: String,
    },
    AddLabels {
        item_number: Item,
        labels: Vec<String>,
    },
    RemoveLabels {
        item_number: Item,
        labels: Vec<String>,
    },
    CreateIssue {
        title: String,
        body: String,
        #[serde(default)]
        labels: Vec<String>,
        parent: Option<Item>,
        temporary_id: Option<String>,
    },
    UpdateIssue {
        issue_number: Item,
        body: String,
    },
    CloseIssue {
        issue_number: Item,
        state_reason: Option<String>,
    },
    CreatePullRequest {
        title: String,
        body: String,
        branch: String,
        #[serde(skip_serializing)]
        files: Edits,
        temporary_id: Option<String>,
    },
    PushToPullRequestBranch {
        pull_request_number: Item,
        message: String,
        #[serde(skip_serializing)]
        files: Edits,
    },
    CreatePullRequestReviewComment {
        pull_request_number: Item,
        path: String,
        line: u64,
        body: String,
    },
    UpdateBranch {
        pull_request_number: Item,
    },
    /// Replaces the App's earlier reaction.
    React {
        comment_id: u64,
        content: String,
    },
    DispatchWorkflow {
        workflow: String,
        #[serde(default)]
        inputs: Value,
    },
    Noop {
        message: String,
    },
    /// gh-aw's own reports: a new issue, or a comment on the open one with this title.
    #[serde(skip)]
    Report {
        title: String,
        body: String,
    },
}

struct TemporaryIds(HashMap<String, u64>);

impl TemporaryIds {
    fn number(&self, item: Item) -> Result<u64, Refusal> {
        match item {
            Item::Number(number) => Ok(number),
            Item::Temporary(id) => {
                self.0.get(&id).copied().ok_or_else(|| Refusal::new(422, format!("unknown temporary id {id}")))
            }
        }
    }

    fn fill(&self, text: &str) -> String {
        let number = |id: &Captures| self.0.get(&id[0]).map_or_else(|| id[0].to_owned(), u64::to_string);
        TEMPORARY_ID.replace_all(text, number).into_owned()
    }
}

impl Write {
    pub fn body_mut(&mut self) -> Option<&mut String> {
        match self {
            Self::AddComment { body, .. }
            | Self::CreateIssue { body, .. }
            | Self::UpdateIssue { body, .. }
            | Self::CreatePullRequest { body, .. }
            | Self::CreatePullRequestReviewComment { body, .. } => Some(body),
            _ => None,
        }
    }

    /// Makes the write as the pipeline's App, on behalf of the run at `run`.
    pub fn apply(mut self, repo: &mut Repo, run: usize) -> Result<(), Refusal> {
        repo.content_version += 1;
        let (app, ids) = (&PIPELINE_APP, TemporaryIds(repo.runs[run].execution.temporary_ids.clone()));
        if let Some(body) = self.body_mut() {
            *body = ids.fill(body);
        }
        let remember = |repo: &mut Repo, id: Option<String>, number| {
            repo.runs[run].execution.temporary_ids.extend(id.map(|id| (id, number)));
        };
        match self {
            Self::AddComment { item_number, body } => drop(repo.add_comment(app, ids.number(item_number)?, body)?),
            Self::AddLabels { item_number, labels } => repo.add_labels(app, ids.number(item_number)?, &labels)?,
            Self::RemoveLabels { item_number, labels } => {
                let number = ids.number(item_number)?;
                labels.iter().try_for_each(|label| repo.remove_label(app, number, label).map(drop))?;
            }
            Self::CreateIssue { title, body, labels, parent, temporary_id } => {
                let number = repo.open_issue(app, NewIssue { title, body: Some(body), labels, pull: None })?;
                remember(repo, temporary_id, number);
                if let Some(parent) = parent {
                    repo.add_sub_issue(app, ids.number(parent)?, number)?;
                }
            }
            Self::UpdateIssue { issue_number, body } => {
                repo.edit_issue(app, ids.number(issue_number)?, None, Some(body))?;
            }
            Self::CloseIssue { issue_number, state_reason } => {
                repo.close(app, ids.number(issue_number)?, state_reason)?;
            }
            Self::CreatePullRequest { title, body, branch, files, temporary_id } => {
                if repo.branch(&branch).is_some() {
                    return Err(Refusal::new(422, format!("the branch {branch} exists already")));
                }
                let commit = repo.commit_edits(app, Some(repo.default_tip()), &files, &title);
                repo.set_branch(app, &branch, &commit);
                let base = DEFAULT_BRANCH.to_owned();
                let number =
                    repo.open_pull(app, NewPull { title, body: Some(body), head: branch, base, draft: false })?;
                remember(repo, temporary_id, number);
            }
            Self::PushToPullRequestBranch { pull_request_number, message, files } => {
                let branch = repo.pull(ids.number(pull_request_number)?)?.1.head.clone();
                let tip = repo.branch(&branch).ok_or_else(|| Refusal::new(422, format!("{branch} was deleted")))?;
                let commit = repo.commit_edits(app, Some(tip.clone()), &files, &message);
                repo.set_branch(app, &branch, &commit);
            }
            Self::CreatePullRequestReviewComment { pull_request_number, path, line, body } => {
                repo.add_review_comment(app, ids.number(pull_request_number)?, (path, line), body)?;
            }
            Self::UpdateBranch { pull_request_number } => {
                repo.update_pull_branch(app, ids.number(pull_request_number)?)?;
            }
            Self::React { comment_id, content } => {
                let reaction = repo.new_reaction(app, &content)?;
                // Reactions are best effort: the comment may be gone.
                if let Ok(comment) = repo.comment_mut(comment_id) {
                    comment.reactions.retain(|earlier| earlier.author != app);
                    comment.reactions.push(reaction);
                }
            }
            Self::DispatchWorkflow { workflow, inputs } => {
                if !repo.deployment.paths.contains_key(&workflow) {
                    return Err(Refusal::new(404, format!("the workflow {workflow} was not found")));
                }
                let payload = Payload { workflow: Some(workflow), inputs, ..Payload::default() };
                repo.emit(app, "workflow_dispatch", "", payload);
            }
            Self::Noop { .. } => {}
            Self::Report { title, body } => report(repo, title, body)?,
        }
        Ok(())
    }
}

fn report(repo: &mut Repo, title: String, body: String) -> Result<(), Refusal> {
    match repo.issues.iter().find(|issue| issue.is_open() && issue.title == title) {
        Some(issue) => repo.add_comment(&PIPELINE_APP, issue.number, body).map(drop),
        None => {
            let issue = NewIssue { title, body: Some(body), labels: vec![REPORT_LABEL.to_owned()], pull: None };
            repo.open_issue(&PIPELINE_APP, issue).map(drop)
        }
    }
}
