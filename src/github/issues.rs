//! Issues, and what pull requests share with them: labels, comments and events.

use std::rc::Rc;

use http::Method;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::client::Request;
use super::error::Result;
use super::model::{Named, User, label_names, nullable};
use super::repo::{Repo, segment};

#[derive(Clone, Debug, Deserialize)]
pub struct Issue {
    pub id: u64,
    pub number: u64,
    #[serde(default, deserialize_with = "nullable")]
    pub title: String,
    #[serde(default, deserialize_with = "nullable")]
    pub body: String,
    pub state: String,
    #[serde(default, deserialize_with = "label_names")]
    pub labels: Vec<String>,
    #[serde(default)]
    pub html_url: String,
    pub created_at: Timestamp,
    pull_request: Option<serde::de::IgnoredAny>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Comment {
    pub id: u64,
    #[serde(default, deserialize_with = "nullable")]
    pub body: String,
    #[serde(default, deserialize_with = "nullable")]
    pub user: User,
    #[serde(default)]
    pub html_url: String,
    pub created_at: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LabelEvent {
    pub label: String,
    pub added: bool,
    pub at: Timestamp,
}

#[derive(Clone, Deserialize)]
struct Event {
    #[serde(default, deserialize_with = "nullable")]
    event: String,
    label: Option<Named>,
    created_at: Option<Timestamp>,
}

impl Issue {
    pub fn is_pull(&self) -> bool {
        self.pull_request.is_some()
    }

    /// GitHub treats label names as case-insensitive.
    pub fn has_label(&self, label: &str) -> bool {
        self.labels.iter().any(|name| name.eq_ignore_ascii_case(label))
    }
}

const NEWEST_FIRST: &str = "issues?state=all&sort=created&direction=desc&per_page=30";

impl Repo {
    pub fn issue(&self, number: u64) -> Result<Issue> {
        self.get(&format!("issues/{number}"))
    }

    /// The highest number of any issue or pull request, or 0.
    pub fn last_number(&self) -> Result<u64> {
        Ok(self.get::<Vec<Issue>>(NEWEST_FIRST)?.iter().map(|issue| issue.number).max().unwrap_or(0))
    }

    /// The issues and pull requests numbered above `number`, oldest first.
    pub fn issues_after(&self, number: u64) -> Result<Vec<Rc<Issue>>> {
        let mut issues = self.list_until(NEWEST_FIRST, |issue: &Rc<Issue>| issue.number <= number)?;
        issues.retain(|issue| issue.number > number);
        issues.sort_by_key(|issue| issue.number);
        issues.dedup_by_key(|issue| issue.number);
        Ok(issues)
    }

    /// Open issues and pull requests.
    pub fn open_issues(&self) -> Result<Vec<Issue>> {
        self.list("issues?state=open&per_page=100")
    }

    pub fn create_issue(&self, title: &str, body: &str, labels: &[String]) -> Result<Issue> {
        let marker = format!("<!-- spectacles:{:012x} -->", fastrand::u64(..1 << 48));
        let issue = json!({ "title": title, "body": format!("{body}\n\n{marker}"), "labels": labels });
        self.create("issues", &issue, || {
            Ok(self.get::<Vec<Issue>>(NEWEST_FIRST)?.into_iter().find(|issue| issue.body.contains(&marker)))
        })
    }

    pub fn close(&self, number: u64, is_pull: bool) -> Result<()> {
        let (path, change) = match is_pull {
            true => (format!("pulls/{number}"), json!({ "state": "closed" })),
            false => (format!("issues/{number}"), json!({ "state": "closed", "state_reason": "not_planned" })),
        };
        self.set(Method::PATCH, &path, Some(&change), &[]).map(drop)
    }

    pub fn sub_issues(&self, number: u64) -> Result<Vec<Issue>> {
        self.list(&format!("issues/{number}/sub_issues?per_page=100"))
    }

    pub fn add_sub_issue(&self, parent: u64, child: &Issue) -> Result<()> {
        let is_linked = || Ok(self.sub_issues(parent)?.iter().any(|known| known.id == child.id).then_some(Value::Null));
        self.create(&format!("issues/{parent}/sub_issues"), &json!({ "sub_issue_id": child.id }), is_linked).map(drop)
    }

    pub fn comments(&self, number: u64) -> Result<Vec<Comment>> {
        self.list(&format!("issues/{number}/comments?per_page=100"))
    }

    /// Posts `body` exactly: anything appended can disarm a slash command. So a comment's marker is
    /// its text together with an id that did not exist before.
    pub fn comment(&self, number: u64, body: &str) -> Result<Comment> {
        let newest = self.comments(number)?.iter().map(|comment| comment.id).max();
        self.create(&format!("issues/{number}/comments"), &json!({ "body": body }), || {
            let is_ours = |comment: &Comment| Some(comment.id) > newest && comment.body.trim() == body.trim();
            Ok(self.comments(number)?.into_iter().find(is_ours))
        })
    }

    /// Every label added or removed, in order. Sampling the current labels would miss brief ones.
    pub fn label_history(&self, number: u64) -> Result<Vec<LabelEvent>> {
        let events: Vec<Event> = self.list(&format!("issues/{number}/events?per_page=100"))?;
        let changes = events.into_iter().filter(|event| matches!(event.event.as_str(), "labeled" | "unlabeled"));
        Ok(changes
            .filter_map(|change| {
                Some(LabelEvent { label: change.label?.name, added: change.event == "labeled", at: change.created_at? })
            })
            .collect())
    }

    /// Everything that happened on an issue, as GitHub tells it.
    pub fn timeline(&self, number: u64) -> Result<Vec<Value>> {
        self.list(&format!("issues/{number}/timeline?per_page=100"))
    }

    /// Adds or removes a label. A blind repeat could undo what a workflow did in reply to the first.
    pub fn set_label(&self, number: u64, label: &str, present: bool) -> Result<()> {
        let is_this_change = |event: &LabelEvent| event.added == present && event.label.eq_ignore_ascii_case(label);
        let changes =
            || -> Result<usize> { Ok(self.label_history(number)?.into_iter().filter(is_this_change).count()) };
        let before = changes()?;
        let (labels, body) = (self.path(&format!("issues/{number}/labels"))?, json!({ "labels": [label] }));
        let one_label = self.path(&format!("issues/{number}/labels/{}", segment(label)))?;
        let request = match present {
            true => Request { method: Method::POST, path: &labels, body: Some(&body), expected: &[] },
            false => Request { method: Method::DELETE, path: &one_label, body: None, expected: &[404] },
        };
        self.client.once(&request, || Ok((changes()? > before).then_some(())), |_| Ok(()))
    }
}
