//! Pull requests.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Answer, Call, Reply, commits, issues, render};
use crate::sandbox::model::{Issue, MergeMethod, Pull, Refusal, Repo, ReviewComment};

pub fn list(call: &Call) -> Answer {
    let (repo, head, base) = (&*call.repo, call.query("head"), call.query("base"));
    // GitHub ignores a `head` that lacks its `owner:` prefix.
    let head = head.as_deref().and_then(|head| head.split_once(':')).map(|(_, branch)| branch);
    let matching = repo.pulls().filter(|(_, pull)| {
        head.is_none_or(|head| head == pull.head) && base.as_ref().is_none_or(|base| *base == pull.base)
    });
    let selected = issues::select(call, matching.map(|(issue, _)| issue))?;
    let pulls = selected.into_iter().filter_map(|issue| Some((issue, issue.pull.as_ref()?)));
    call.list(pulls, |(issue, pull)| summary(repo, issue, pull))
}

/// As on GitHub, the first request after either branch moves only starts the mergeability check.
pub fn get(call: &mut Call, number: u64) -> Answer {
    let pull = call.repo.pull_mut(number)?;
    let tips = (pull.base_sha.clone(), pull.head_sha.clone());
    let known = pull.checked.replace(tips.clone()) == Some(tips);
    Ok(Reply { fleeting: !known, ..Reply::ok(detail(call.repo, number, known)?) })
}

pub fn create(call: &mut Call) -> Answer {
    let number = call.repo.open_pull(call.actor(), call.body()?)?;
    Ok(Reply::created(detail(call.repo, number, false)?))
}

pub fn update(call: &mut Call, number: u64) -> Answer {
    call.repo.pull(number)?;
    issues::edit(call, number)?;
    get(call, number)
}

pub fn merge(call: &mut Call, number: u64) -> Answer {
    #[derive(Deserialize)]
    struct Order {
        sha: Option<String>,
        merge_method: Option<MergeMethod>,
        commit_title: Option<String>,
        commit_message: Option<String>,
    }
    let order: Order = call.body()?;
    let (issue, pull) = call.repo.pull(number)?;
    if issue.is_open() && order.sha.is_some_and(|sha| sha != pull.head_sha) {
        return Err(Refusal::new(409, "Head branch was modified. Review and try the merge again."));
    }
    if let Some(fork_point) = call.repo.git.merge_base(&pull.base_sha, &pull.head_sha) {
        call.guard_workflows(&fork_point, &pull.head_sha)?;
    }
    let method = order.merge_method.unwrap_or_default();
    let title = order.commit_title.unwrap_or_else(|| match method {
        MergeMethod::Merge => format!("Merge pull request #{number} from {}", pull.head),
        MergeMethod::Squash | MergeMethod::Rebase => format!("{} (#{number})", issue.title),
    });
    let message = format!("{title}\n\n{}", order.commit_message.unwrap_or_default());
    let sha = call.repo.merge_pull(call.actor(), number, method, message.trim_end())?;
    Ok(Reply::ok(json!({ "sha": sha, "merged": true, "message": "Pull Request successfully merged" })))
}

pub fn files(call: &Call, number: u64) -> Answer {
    let (_, pull) = call.repo.pull(number)?;
    let changes = call.repo.git.proposed(&pull.base_sha, &pull.head_sha);
    call.list(changes, |change| commits::render_change(call.repo, &pull.head_sha, change))
}

pub fn commits(call: &Call, number: u64) -> Answer {
    let (_, pull) = call.repo.pull(number)?;
    call.list(call.repo.git.ahead(&pull.base_sha, &pull.head_sha), |sha| commits::render(call.repo, sha))
}

pub fn review_comments(call: &Call, number: u64) -> Answer {
    call.list(&call.repo.pull(number)?.1.review_comments, |comment| review_comment(call.repo, number, comment))
}

fn summary(repo: &Repo, issue: &Issue, pull: &Pull) -> Value {
    let url = format!("{}/pulls/{}", repo.api_url(), issue.number);
    let page = format!("{}/pull/{}", repo.html_url(), issue.number);
    let end = |branch: &str, sha: &str, fork: Option<&str>| {
        let (own_login, name) = repo.owner_and_name();
        let login = fork.unwrap_or(own_login);
        let (label, owner) =
            (format!("{login}:{branch}"), render::extend(render::owner(repo), json!({ "login": login })));
        let home = json!({ "full_name": format!("{login}/{name}"), "owner": owner, "fork": fork.is_some() });
        let repository = render::extend(render::repository(repo), home);
        render::with(json!({ "label": label, "ref": branch, "sha": sha }), [("user", owner), ("repo", repository)])
    };
    let relations = ["self", "html", "issue", "comments", "review_comments", "review_comment", "commits", "statuses"];
    let own = json!({
        "id": pull.id, "node_id": render::node_id(pull.id), "url": url, "draft": pull.draft, "auto_merge": null,
        "merged_at": pull.merge.as_ref().map(|merge| merge.at),
        "merge_commit_sha": pull.merge.as_ref().map(|merge| &merge.sha),
        "issue_url": render::issue_url(repo, issue.number),
        "diff_url": format!("{page}.diff"), "patch_url": format!("{page}.patch"),
        "_links": relations.into_iter().map(|name| (name, json!({ "href": url }))).collect::<Value>(),
    });
    let (head, base) = (end(&pull.head, &pull.head_sha, pull.fork.as_deref()), end(&pull.base, &pull.base_sha, None));
    let own = render::with(own, [("head", head), ("base", base)]);
    let links = "commits review_comments review_comment statuses";
    render::with_links(render::extend(own, render::item(repo, issue)), &url, links)
}

fn detail(repo: &Repo, number: u64, mergeability_known: bool) -> Result<Value, Refusal> {
    let (issue, pull) = repo.pull(number)?;
    let (base, head) = (&pull.base_sha, &pull.head_sha);
    let mergeable = (mergeability_known && issue.is_open()).then(|| repo.git.merge(base, head).is_some());
    let state = match mergeable {
        None => "unknown",
        Some(false) => "dirty",
        Some(true) if pull.draft => "draft",
        Some(true) => "clean",
    };
    let diffs: Vec<_> = repo.git.proposed(base, head).iter().map(|change| commits::diff(repo, change)).collect();
    let more = json!({
        "mergeable": mergeable, "mergeable_state": state, "merged": pull.merge.is_some(),
        "merged_by": pull.merge.as_ref().map(|merge| render::user(&repo.site, merge.by)),
        "comments": issue.comments.len(), "review_comments": pull.review_comments.len(),
        "commits": repo.git.ahead(base, head).len(), "changed_files": diffs.len(), "maintainer_can_modify": false,
        "additions": diffs.iter().map(|diff| diff.additions).sum::<usize>(),
        "deletions": diffs.iter().map(|diff| diff.deletions).sum::<usize>(),
    });
    Ok(render::extend(summary(repo, issue, pull), more))
}

fn review_comment(repo: &Repo, number: u64, comment: &ReviewComment) -> Value {
    let url = format!("{}/pulls/comments/{}", repo.api_url(), comment.id);
    let page = format!("{}/pull/{number}#discussion_r{}", repo.html_url(), comment.id);
    let pull = format!("{}/pulls/{number}", repo.api_url());
    json!({
        "id": comment.id, "node_id": render::node_id(comment.id), "url": url, "html_url": page,
        "pull_request_url": pull, "pull_request_review_id": null, "body": comment.body,
        "path": comment.path, "line": comment.line, "side": "RIGHT", "diff_hunk": "",
        "commit_id": comment.commit, "original_commit_id": comment.commit,
        "user": render::user(&repo.site, comment.author), "author_association": render::association(comment.author),
        "created_at": comment.created_at, "updated_at": comment.created_at,
        "_links": { "self": { "href": url }, "html": { "href": page }, "pull_request": { "href": pull } },
    })
}
