//! Issues and sub-issues.

use jiff::Timestamp;
use serde::Deserialize;

use super::labels::{self, Name};
use super::{Answer, Call, Reply, render};
use crate::sandbox::model::{Access, Issue, NewIssue, Refusal};

#[derive(Deserialize)]
struct Fields {
    title: Option<String>,
    body: Option<String>,
    labels: Option<Vec<Name>>,
    state: Option<State>,
    state_reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum State {
    Open,
    Closed,
}

/// Applies the `state`, `sort` and `direction` parameters, which pull requests have too.
pub fn select<'a>(call: &Call, issues: impl Iterator<Item = &'a Issue>) -> Result<Vec<&'a Issue>, Refusal> {
    let open = match call.query("state").as_deref() {
        None | Some("open") => Some(true),
        Some("closed") => Some(false),
        Some("all") => None,
        Some(_) => return Err(Refusal::invalid("Issue", "state", "invalid", "state must be open, closed or all")),
    };
    let mut issues: Vec<&Issue> = issues.filter(|issue| open.is_none_or(|open| open == issue.is_open())).collect();
    match call.query("sort").as_deref() {
        Some("updated") => issues.sort_by_key(|issue| issue.updated_at),
        Some("comments") => issues.sort_by_key(|issue| issue.comments.len()),
        _ => {}
    }
    if call.query("direction").as_deref() != Some("asc") {
        issues.reverse();
    }
    Ok(issues)
}

pub fn since(call: &Call) -> Result<Timestamp, Refusal> {
    let invalid = |_| Refusal::invalid("Issue", "since", "invalid", "since must be an ISO 8601 time");
    call.query("since").map_or(Ok(Timestamp::MIN), |time| time.parse().map_err(invalid))
}

pub fn list(call: &Call) -> Answer {
    let (repo, since, names) = (&*call.repo, since(call)?, call.query("labels").unwrap_or_default());
    let wanted: Vec<_> = names.split(',').filter(|name| !name.is_empty()).map(|name| repo.label(name.trim())).collect();
    let creator = call.query("creator");
    let matching = repo.issues.iter().filter(|issue| {
        issue.updated_at >= since
            && creator.as_ref().is_none_or(|login| login.eq_ignore_ascii_case(issue.author.login))
            && wanted.iter().all(|label| label.is_some_and(|label| issue.labels.contains(&label.id)))
    });
    call.list(select(call, matching)?, |issue| render::issue(repo, issue))
}

pub fn get(call: &Call, number: u64) -> Answer {
    Ok(Reply::ok(render::issue(call.repo, call.repo.issue(number)?)))
}

/// Labels from a caller without push access are dropped with no error.
fn permitted_labels(call: &Call, labels: Option<Vec<Name>>) -> Option<Vec<String>> {
    labels.filter(|_| call.actor().access >= Access::Write).map(labels::names)
}

pub fn create(call: &mut Call) -> Answer {
    let fields: Fields = call.body()?;
    let labels = permitted_labels(call, fields.labels).unwrap_or_default();
    let new = NewIssue { title: fields.title.unwrap_or_default(), body: fields.body, labels, pull: None };
    let number = call.repo.open_issue(call.actor(), new)?;
    Ok(Reply { status: 201, ..get(call, number)? })
}

pub fn update(call: &mut Call, number: u64) -> Answer {
    edit(call, number)?;
    get(call, number)
}

pub fn edit(call: &mut Call, number: u64) -> Result<(), Refusal> {
    call.require_author(call.repo.issue(number)?.author)?;
    let (fields, actor): (Fields, _) = (call.body()?, call.actor());
    let reasons = ["completed", "not_planned", "duplicate", "reopened"];
    if fields.state_reason.as_deref().is_some_and(|reason| !reasons.contains(&reason)) {
        return Err(Refusal::invalid("Issue", "state_reason", "invalid", "state_reason is not a known reason"));
    }
    call.repo.edit_issue(actor, number, fields.title, fields.body)?;
    if let Some(names) = permitted_labels(call, fields.labels) {
        let kept = call.repo.ensure_labels(&names)?;
        let current: Vec<_> = call.repo.labels_of(call.repo.issue(number)?).cloned().collect();
        for label in current.iter().filter(|label| kept.iter().all(|kept| kept.id != label.id)) {
            call.repo.remove_label(actor, number, &label.name)?;
        }
        call.repo.add_labels(actor, number, &names)?;
    }
    match fields.state {
        Some(State::Open) => call.repo.reopen(actor, number),
        Some(State::Closed) => call.repo.close(actor, number, fields.state_reason),
        None => Ok(()),
    }
}

pub fn children(call: &Call, number: u64) -> Answer {
    call.list(call.repo.children(number), |child| render::issue(call.repo, child))
}

pub fn adopt(call: &mut Call, number: u64) -> Answer {
    #[derive(Deserialize)]
    struct Child {
        sub_issue_id: u64,
    }
    let id = call.body::<Child>()?.sub_issue_id;
    let child = call.repo.issues.iter().find(|issue| issue.id == id).ok_or_else(Refusal::not_found)?.number;
    call.repo.add_sub_issue(call.actor(), number, child)?;
    Ok(Reply { status: 201, ..get(call, number)? })
}

pub fn parent(call: &Call, number: u64) -> Answer {
    get(call, call.repo.issue(number)?.parent.ok_or_else(|| Refusal::new(404, "No parent issue found"))?)
}
