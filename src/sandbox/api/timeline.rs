//! An issue's events, and its timeline, whose items differ in shape.

use serde_json::{Value, json};

use super::{Answer, Call, commits, render};
use crate::sandbox::model::{Happening, Issue, Label, Moment, Repo};

pub fn events(call: &Call, number: u64) -> Answer {
    let issue = call.repo.issue(number)?;
    let is_event = |moment: &&Moment| !matches!(moment.what, Happening::Commented(_) | Happening::MentionedBy(_));
    call.list(issue.history.iter().filter(is_event), |moment| item(call.repo, issue, moment).unwrap_or_default())
}

pub fn timeline(call: &Call, number: u64) -> Answer {
    let (repo, issue) = (&*call.repo, call.repo.issue(number)?);
    let shas = issue.pull.as_ref().map(|pull| repo.git.ahead(&pull.base_sha, &pull.head_sha)).unwrap_or_default();
    let commits = shas.iter().filter_map(|sha| {
        let item = render::extend(commits::render_object(repo, sha), json!({ "event": "committed" }));
        Some((repo.git.commit(sha)?.committer.date, item))
    });
    let moments = issue.history.iter().filter_map(|moment| Some((moment.at, item(repo, issue, moment)?)));
    let mut items: Vec<_> = commits.chain(moments).collect();
    items.sort_by_key(|(at, _)| *at);
    call.list(items, |(_, item)| item.clone())
}

/// `None` for a comment that has been deleted.
fn item(repo: &Repo, issue: &Issue, moment: &Moment) -> Option<Value> {
    let actor = render::user(&repo.site, moment.actor);
    let label = |label: &Label| json!({ "label": { "name": label.name, "color": label.color } });
    let (event, detail) = match &moment.what {
        Happening::Commented(id) => {
            let comment = render::comment(repo, issue, issue.comments.iter().find(|comment| comment.id == *id)?);
            return Some(render::extend(comment, json!({ "event": "commented", "actor": actor })));
        }
        Happening::MentionedBy(source) => {
            return Some(json!({
                "event": "cross-referenced", "actor": actor, "created_at": moment.at, "updated_at": moment.at,
                "source": { "type": "issue", "issue": render::issue(repo, repo.issue(*source).ok()?) },
            }));
        }
        Happening::Labeled(added) => ("labeled", label(added)),
        Happening::Unlabeled(removed) => ("unlabeled", label(removed)),
        Happening::Renamed { from, to } => ("renamed", json!({ "rename": { "from": from, "to": to } })),
        Happening::Merged => ("merged", json!({ "commit_id": issue.pull.as_ref()?.merge.as_ref()?.sha })),
        Happening::Closed => ("closed", Value::Null),
        Happening::Reopened => ("reopened", Value::Null),
        Happening::SubIssueAdded => ("sub_issue_added", Value::Null),
        Happening::ParentAdded => ("parent_issue_added", Value::Null),
    };
    let common = json!({
        "id": moment.id, "node_id": render::node_id(moment.id), "event": event, "actor": actor,
        "url": format!("{}/issues/events/{}", repo.api_url(), moment.id), "created_at": moment.at,
        "commit_id": null, "commit_url": null, "performed_via_github_app": render::app(repo, moment.actor),
    });
    Some(render::extend(common, detail))
}
