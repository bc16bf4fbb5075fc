//! The JSON shapes that several endpoints share.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::sandbox::model::{Account, Comment, DEFAULT_BRANCH, Issue, Label, Reaction, Repo};

const OWNER_ID: u64 = 100;

/// Each becomes a `NAME_url` field that ends in `/NAME`.
const USER_LINKS: &str = "avatar events followers following gists organizations received_events repos starred \
    subscriptions";
const REPOSITORY_LINKS: &str = "archive assignees blobs branches clone collaborators comments commits compare contents \
    contributors deployments downloads events forks git git_commits git_refs git_tags hooks issue_comment issue_events \
    issues keys labels languages merges milestones notifications pulls releases ssh stargazers statuses subscribers \
    subscription svn tags teams trees";

/// Adds the fields of `more` to the object `base`.
pub fn extend(base: Value, more: Value) -> Value {
    if let Value::Object(more) = more { with(base, more) } else { base }
}

/// Moves `fields` into the object `base`. `json!` would copy each one, however large.
pub fn with(mut base: Value, fields: impl IntoIterator<Item = (impl Into<String>, Value)>) -> Value {
    if let Some(base) = base.as_object_mut() {
        base.extend(fields.into_iter().map(|(name, value)| (name.into(), value)));
    }
    base
}

pub fn with_links(base: Value, url: &str, names: &str) -> Value {
    with(base, names.split(' ').map(|name| ([name, "_url"].concat(), [url, "/", name].concat().into())))
}

/// The path of a file or a ref, as it stands in a URL.
pub fn escape_path(path: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(path, ESCAPED).to_string()
}

pub fn node_id(id: impl std::fmt::Display) -> String {
    format!("SB_{id}")
}

fn profile(site: &str, id: u64, login: &str, kind: &str) -> Value {
    let slug = login.replace('[', "%5B").replace(']', "%5D");
    let url = format!("{site}/users/{slug}");
    let profile = json!({
        "login": login, "id": id, "node_id": node_id(id), "type": kind, "site_admin": false, "gravatar_id": "",
        "url": url, "html_url": format!("{site}/{slug}"),
    });
    with_links(profile, &url, USER_LINKS)
}

pub fn user(site: &str, account: &Account) -> Value {
    profile(site, account.id, account.login, if account.is_app() { "Bot" } else { "User" })
}

pub fn owner(repo: &Repo) -> Value {
    profile(&repo.site, OWNER_ID, repo.owner_and_name().0, "Organization")
}

/// The value of `performed_via_github_app` for something that `account` did.
pub fn app(repo: &Repo, account: &Account) -> Value {
    let Some(id) = account.app_id else { return Value::Null };
    let slug = account.login.trim_end_matches("[bot]");
    let url = format!("{}/apps/{slug}", repo.site);
    json!({
        "id": id, "node_id": node_id(id), "slug": slug, "name": slug, "description": null, "owner": owner(repo),
        "external_url": url, "html_url": url, "permissions": {}, "events": [],
        "created_at": repo.created_at, "updated_at": repo.created_at,
    })
}

pub fn association(account: &Account) -> &'static str {
    if account.is_app() { "NONE" } else { "MEMBER" }
}

pub fn repository(repo: &Repo) -> Value {
    let open = repo.issues.iter().filter(|issue| issue.is_open()).count();
    let identity = json!({
        "id": repo.id, "node_id": node_id(repo.id), "name": repo.owner_and_name().1, "full_name": repo.full_name,
        "private": true, "visibility": "private", "description": null, "fork": false,
        "url": repo.api_url(), "html_url": repo.html_url(), "default_branch": DEFAULT_BRANCH, "topics": repo.topics,
        "created_at": repo.created_at, "updated_at": repo.created_at, "pushed_at": repo.created_at,
    });
    let features = json!({
        "has_issues": true, "has_projects": false, "has_wiki": false, "has_pages": false, "has_downloads": false,
        "has_discussions": false, "archived": false, "disabled": false, "allow_auto_merge": false,
        "homepage": null, "language": null, "license": null, "mirror_url": null, "size": 0,
        "forks": 0, "forks_count": 0, "watchers": 0, "watchers_count": 0, "stargazers_count": 0,
        "network_count": 0, "subscribers_count": 0, "open_issues": open, "open_issues_count": open,
    });
    with_links(with(extend(identity, features), [("owner", owner(repo))]), &repo.api_url(), REPOSITORY_LINKS)
}

pub fn label(repo: &Repo, label: &Label) -> Value {
    json!({
        "id": label.id, "node_id": node_id(label.id), "name": label.name, "color": label.color,
        "description": label.description, "default": false, "archived_at": null, "archived_by": null,
        "url": format!("{}/labels/{}", repo.api_url(), utf8_percent_encode(&label.name, NON_ALPHANUMERIC)),
    })
}

pub fn labels(repo: &Repo, issue: &Issue) -> Value {
    repo.labels_of(issue).map(|each| label(repo, each)).collect()
}

pub fn issue_url(repo: &Repo, number: u64) -> String {
    format!("{}/issues/{number}", repo.api_url())
}

fn issue_page(repo: &Repo, issue: &Issue) -> String {
    format!("{}/{}/{}", repo.html_url(), if issue.pull.is_some() { "pull" } else { "issues" }, issue.number)
}

/// The fields that an issue and a pull request have in common.
pub fn item(repo: &Repo, issue: &Issue) -> Value {
    let plain = json!({
        "number": issue.number, "title": issue.title, "body": issue.body,
        "state": if issue.is_open() { "open" } else { "closed" },
        "html_url": issue_page(repo, issue), "comments_url": issue_url(repo, issue.number) + "/comments",
        "locked": false, "assignee": null, "assignees": [], "milestone": null,
        "author_association": association(issue.author),
        "created_at": issue.created_at, "updated_at": issue.updated_at, "closed_at": issue.closed_at,
    });
    with(plain, [("user", user(&repo.site, issue.author)), ("labels", labels(repo, issue))])
}

pub fn issue(repo: &Repo, issue: &Issue) -> Value {
    let url = issue_url(repo, issue.number);
    let total = repo.children(issue.number).count();
    let completed = repo.children(issue.number).filter(|child| !child.is_open()).count();
    let percent = (completed * 100).checked_div(total).unwrap_or(0);
    let mut own = json!({
        "id": issue.id, "node_id": node_id(issue.id), "url": url, "repository_url": repo.api_url(),
        "state_reason": issue.state_reason, "comments": issue.comments.len(),
        "parent_issue_url": issue.parent.map(|parent| issue_url(repo, parent)),
        "sub_issues_summary": { "total": total, "completed": completed, "percent_completed": percent },
    });
    own["performed_via_github_app"] = app(repo, issue.author);
    if let Some(pull) = &issue.pull {
        let page = issue_page(repo, issue);
        own["draft"] = pull.draft.into();
        own["pull_request"] = json!({
            "url": format!("{}/pulls/{}", repo.api_url(), issue.number), "html_url": page,
            "diff_url": format!("{page}.diff"), "patch_url": format!("{page}.patch"),
            "merged_at": pull.merge.as_ref().map(|merge| merge.at),
        });
    }
    with_links(extend(own, item(repo, issue)), &url, "labels events timeline")
}

pub fn comment(repo: &Repo, issue: &Issue, comment: &Comment) -> Value {
    let url = format!("{}/issues/comments/{}", repo.api_url(), comment.id);
    let count = |content: &str| comment.reactions.iter().filter(|reaction| reaction.content == content).count();
    let counts = Reaction::CONTENTS.iter().map(|content| (*content, count(content))).collect();
    let reactions = json!({ "url": format!("{url}/reactions"), "total_count": comment.reactions.len() });
    json!({
        "id": comment.id, "node_id": node_id(comment.id), "url": url, "body": comment.body,
        "html_url": format!("{}#issuecomment-{}", issue_page(repo, issue), comment.id),
        "issue_url": issue_url(repo, issue.number), "user": user(&repo.site, comment.author),
        "author_association": association(comment.author), "performed_via_github_app": app(repo, comment.author),
        "reactions": extend(reactions, counts), "created_at": comment.created_at, "updated_at": comment.updated_at,
    })
}
