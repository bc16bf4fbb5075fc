//! Commits: as git objects, as history and as comparisons.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use similar::TextDiff;

use super::render::{escape_path, extend, node_id, user};
use super::{Answer, Call, Reply};
use crate::sandbox::model::{self, Account, Change, Commit, DEFAULT_BRANCH, Entry, Refusal, Repo, Sha, Signature};

#[derive(Deserialize)]
struct NewCommit {
    message: String,
    tree: Sha,
    #[serde(default)]
    parents: Vec<Sha>,
    author: Option<Person>,
    committer: Option<Person>,
}

#[derive(Deserialize)]
struct Person {
    name: String,
    email: String,
    date: Option<Timestamp>,
}

pub struct Diff {
    patch: String,
    pub additions: usize,
    pub deletions: usize,
}

pub fn create(call: &mut Call) -> Answer {
    let NewCommit { message, tree, parents, author, committer } = call.body()?;
    if call.repo.git.tree(&tree).is_none() {
        return Err(Refusal::new(422, "Tree SHA does not exist"));
    }
    if parents.iter().any(|parent| call.repo.git.commit(parent).is_none()) {
        return Err(Refusal::new(422, "Parent SHA does not exist or is not a commit object"));
    }
    let now = call.repo.now;
    let sign = |Person { name, email, date }| Signature { name, email, date: date.map_or(now, model::whole_seconds) };
    let author = author.map_or_else(|| Signature::of(call.actor(), now), sign);
    let committer = committer.map_or_else(|| author.clone(), sign);
    let sha = call.repo.git.add_commit(Commit { tree, parents, author, committer, message });
    Ok(Reply::created(render_object(call.repo, &sha)))
}

pub fn get_object(call: &Call, sha: &str) -> Answer {
    call.repo.git.commit(sha).ok_or_else(Refusal::not_found)?;
    Ok(Reply::ok(render_object(call.repo, sha)))
}

pub fn list(call: &Call) -> Answer {
    let tip = call.repo.resolve(call.query("sha").as_deref().unwrap_or(DEFAULT_BRANCH));
    call.list(call.repo.git.log(&tip.ok_or_else(Refusal::not_found)?), |sha| render(call.repo, sha))
}

pub fn get(call: &Call, name: &str) -> Answer {
    let repo = &*call.repo;
    let sha = repo.resolve(name).ok_or_else(|| Refusal::new(422, format!("No commit found for SHA: {name}")))?;
    let parent = repo.git.commit(&sha).and_then(|commit| commit.parents.first());
    let changes = repo.git.changes(parent.map(String::as_str), &sha);
    let files: Value = changes.iter().map(|change| render_change(repo, &sha, change)).collect();
    Ok(Reply::ok(extend(render(repo, &sha), json!({ "files": files }))))
}

pub fn compare(call: &Call, range: &str) -> Answer {
    let repo = &*call.repo;
    let ends = range.split_once("...").and_then(|(base, head)| repo.resolve(base).zip(repo.resolve(head)));
    let (base, head) = ends.ok_or_else(Refusal::not_found)?;
    let unrelated = || Refusal::new(404, format!("No common ancestor between {base} and {head}."));
    let shared = repo.git.merge_base(&base, &head).ok_or_else(unrelated)?;
    let (ahead, behind) = (repo.git.ahead(&base, &head), repo.git.ahead(&head, &base).len());
    let status = match (ahead.len(), behind) {
        (0, 0) => "identical",
        (_, 0) => "ahead",
        (0, _) => "behind",
        _ => "diverged",
    };
    let page = format!("{}/compare/{base}...{head}", repo.html_url());
    let changes = repo.git.changes(Some(&shared), &head);
    Ok(Reply::ok(json!({
        "url": format!("{}/compare/{base}...{head}", repo.api_url()), "html_url": page, "permalink_url": page,
        "diff_url": format!("{page}.diff"), "patch_url": format!("{page}.patch"),
        "base_commit": render(repo, &base), "merge_base_commit": render(repo, &shared),
        "status": status, "ahead_by": ahead.len(), "behind_by": behind, "total_commits": ahead.len(),
        "commits": ahead.iter().map(|sha| render(repo, sha)).collect::<Value>(),
        "files": changes.iter().map(|change| render_change(repo, &head, change)).collect::<Value>(),
    })))
}

fn pointer(repo: &Repo, folder: &str, sha: &str) -> Value {
    let (url, page) = (format!("{}/{folder}/{sha}", repo.api_url()), format!("{}/commit/{sha}", repo.html_url()));
    json!({ "sha": sha, "node_id": node_id(sha), "url": url, "html_url": page })
}

/// A commit as the git database endpoints show it.
pub fn render_object(repo: &Repo, sha: &str) -> Value {
    let Some(commit) = repo.git.commit(sha) else { return Value::Null };
    let fields = json!({
        "message": commit.message, "author": commit.author, "committer": commit.committer,
        "tree": { "sha": commit.tree, "url": format!("{}/git/trees/{}", repo.api_url(), commit.tree) },
        "parents": commit.parents.iter().map(|parent| pointer(repo, "git/commits", parent)).collect::<Value>(),
        "verification": {
            "verified": false, "reason": "unsigned", "signature": null, "payload": null, "verified_at": null,
        },
    });
    extend(pointer(repo, "git/commits", sha), fields)
}

/// A commit as the other endpoints show it.
pub fn render(repo: &Repo, sha: &str) -> Value {
    let Some(commit) = repo.git.commit(sha) else { return Value::Null };
    let account = |signature: &Signature| Account::named(&signature.name).map(|account| user(&repo.site, account));
    let fields = json!({
        "commit": extend(render_object(repo, sha), json!({ "comment_count": 0 })),
        "author": account(&commit.author), "committer": account(&commit.committer),
        "parents": commit.parents.iter().map(|parent| pointer(repo, "commits", parent)).collect::<Value>(),
        "comments_url": format!("{}/commits/{sha}/comments", repo.api_url()),
    });
    extend(pointer(repo, "commits", sha), fields)
}

pub fn diff(repo: &Repo, change: &Change) -> Diff {
    let text = |entry: &Option<Entry>| entry.as_ref().map(|entry| repo.git.text(&entry.sha)).unwrap_or_default();
    let (before, after) = (text(&change.before), text(&change.after));
    let patch = TextDiff::from_lines(&before, &after).unified_diff().to_string();
    let count = |sign| patch.lines().filter(|line| line.starts_with(sign)).count();
    Diff { additions: count('+'), deletions: count('-'), patch }
}

pub fn render_change(repo: &Repo, commit: &str, change: &Change) -> Value {
    let Diff { patch, additions, deletions } = diff(repo, change);
    let path = escape_path(&change.path);
    json!({
        "filename": change.path, "status": change.status(),
        "sha": change.after.as_ref().or(change.before.as_ref()).map(|entry| &entry.sha),
        "additions": additions, "deletions": deletions, "changes": additions + deletions, "patch": patch.trim_end(),
        "blob_url": format!("{}/blob/{commit}/{path}", repo.html_url()),
        "raw_url": format!("{}/raw/{commit}/{path}", repo.html_url()),
        "contents_url": format!("{}/contents/{path}?ref={commit}", repo.api_url()),
    })
}
