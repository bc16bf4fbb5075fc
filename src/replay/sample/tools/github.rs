//! Answers common GitHub reads from a case's issues, pull requests and files.
//!
//! A case holds only some of a repository's issues, so a list or a search is never answered from it.

use serde_json::{Value, json};

use super::{Arguments, recording};
use crate::replay::fixture::Input;
use crate::replay::fixture::input::Item;
use crate::replay::sample::workspace::Workspace;

pub fn answer(tool: &str, arguments: &Arguments, input: &Input, workspace: &Workspace) -> Option<String> {
    let arguments = recording::normalise(arguments);
    let get = |key: &str| arguments.get(key).map(String::as_str);
    let own = input.about.repository.as_deref().and_then(|name| name.split_once('/'));
    let differs = |key: &str, own: &str| get(key).is_some_and(|given| !given.eq_ignore_ascii_case(own));
    if own.is_some_and(|(owner, repo)| differs("owner", owner) || differs("repo", repo)) {
        return None;
    }
    if tool == "get_file_contents" {
        return contents(get("path").unwrap_or_default(), get("sha").or(get("ref")), workspace);
    }

    let find = |number: u64| input.thread.iter().find(|item| item.number == number);
    let item = find(get("issuenumber").or(get("pullnumber"))?.trim_start_matches('#').parse().ok()?)?;
    // Older versions of the server have a tool for each method.
    let part = match tool {
        "issue_read" | "pull_request_read" => get("method").unwrap_or_default().trim_start_matches("get"),
        _ => tool.strip_prefix("get_issue").or_else(|| tool.strip_prefix("get_pull_request"))?,
    };
    if tool.contains("pull_request") && item.branch.is_none() {
        return None;
    }
    let answer: Value = match part {
        "" => describe(item, workspace),
        "_comments" | "_labels" | "_sub_issues" | "_files" if get("page").is_some() => json!([]),
        "_comments" => (item.comments.iter())
            .map(|comment| json!({"id": comment.id, "user": {"login": comment.author}, "body": comment.body}))
            .collect(),
        "_labels" => json!({"labels": labels(item), "totalCount": item.labels.len()}),
        "_sub_issues" => (item.sub_issues.iter())
            .map(|number| find(*number).map_or_else(|| json!({"number": number}), |sub| describe(sub, workspace)))
            .collect(),
        "_files" if item.files.is_empty() => files(diff(item, workspace, "--name-only")?.lines()),
        "_files" => files(item.files.iter().map(String::as_str)),
        "_diff" => return diff(item, workspace, "--patch"),
        _ => return None,
    };
    Some(answer.to_string())
}

fn describe(item: &Item, workspace: &Workspace) -> Value {
    let mut described = json!({
        "number": item.number,
        "title": item.title,
        "body": item.body,
        "state": if item.closed || item.merged { "closed" } else { "open" },
        "user": {"login": item.author},
        "labels": labels(item),
        "comments": item.comments.len(),
    });
    if let Some(branch) = &item.branch {
        described["head"] = json!({"ref": branch, "sha": workspace.start_of(branch)});
        described["base"] = json!({"ref": workspace.default_branch});
        described["merged"] = item.merged.into();
    }
    described
}

fn labels(item: &Item) -> Value {
    item.labels.iter().map(|name| json!({"name": name})).collect()
}

fn files<'a>(paths: impl Iterator<Item = &'a str>) -> Value {
    paths.map(|path| json!({"filename": path})).collect()
}

/// `None` where the case does not hold the pull request's changes.
fn diff(pull: &Item, workspace: &Workspace, form: &str) -> Option<String> {
    let (base, head) = (workspace.start_of(&workspace.default_branch)?, workspace.start_of(pull.branch.as_ref()?)?);
    workspace.git(&["-c", "core.quotePath=false", "diff", form, base, head]).ok().filter(|diff| !diff.is_empty())
}

fn contents(path: &str, branch: Option<&str>, workspace: &Workspace) -> Option<String> {
    let branch = branch.map_or(workspace.default_branch.as_str(), |name| name.trim_start_matches("refs/heads/"));
    let object = format!("{}:{}", workspace.start_of(branch)?, path.trim_matches('/'));
    workspace.git(&["cat-file", "blob", &object]).ok().or_else(|| {
        let listing = workspace.git(&["ls-tree", "-z", &object]).ok()?;
        let entries = listing.split('\0').filter_map(|entry| entry.split_once('\t'));
        let kind = |details: &str| if details.contains(" tree ") { "dir" } else { "file" };
        Some(entries.map(|(details, name)| json!({"name": name, "type": kind(details)})).collect::<Value>().to_string())
    })
}
