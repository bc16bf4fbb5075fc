//! Every endpoint under `/repos/{owner}/{repo}`, and the access that it needs.

use super::comments::Subject;
use super::{Answer, Call, Reply};
use super::{checks, comments, commits, contents, git, issues, labels, pulls, repos, runs, settings, timeline};
use crate::sandbox::model::{Access, Refusal};

pub fn route(call: &mut Call, path: &[&str]) -> Answer {
    let method = call.request.method.as_str();
    if path.last() == Some(&"") && path != ["contents", ""] {
        return Err(Refusal::not_found());
    }
    call.require(access(method, path))?;
    match (method, path) {
        ("GET", []) => repos::get(call),
        ("GET", ["topics"]) => repos::topics(call),
        ("PUT", ["topics"]) => repos::set_topics(call),
        ("GET", ["collaborators", login, "permission"]) => repos::permission(call, login),
        ("GET", ["branches"]) => repos::branches(call),
        ("GET", ["branches", name @ .., "protection"]) => repos::protection(call, &name.join("/")),
        ("PUT", ["branches", name @ .., "protection"]) => repos::protect(call, &name.join("/")),
        ("DELETE", ["branches", name @ .., "protection"]) => repos::unprotect(call, &name.join("/")),
        ("GET", ["branches", name @ ..]) => repos::branch(call, &name.join("/")),
        ("GET", ["rules", "branches", _, ..]) => Ok(Reply::ok(serde_json::json!([]))),

        ("GET", ["labels"]) => labels::list(call),
        ("POST", ["labels"]) => labels::create(call),
        ("GET", ["labels", name]) => labels::get(call, name),
        ("PATCH", ["labels", name]) => labels::update(call, name),
        ("DELETE", ["labels", name]) => labels::delete(call, name),

        ("GET", ["issues", "comments", id]) => comments::get(call, number(id)?),
        ("PATCH", ["issues", "comments", id]) => comments::update(call, number(id)?),
        ("DELETE", ["issues", "comments", id]) => comments::delete(call, number(id)?),
        ("GET", ["issues", "comments", id, "reactions"]) => comments::reactions(call, Subject::Comment(number(id)?)),
        ("POST", ["issues", "comments", id, "reactions"]) => comments::react(call, Subject::Comment(number(id)?)),
        ("GET", ["issues"]) => issues::list(call),
        ("POST", ["issues"]) => issues::create(call),
        (_, ["issues", issue, rest @ ..]) => route_issue(call, number(issue)?, rest),

        ("GET", ["pulls"]) => pulls::list(call),
        ("POST", ["pulls"]) => pulls::create(call),
        ("GET", ["pulls", pull]) => pulls::get(call, number(pull)?),
        ("PATCH", ["pulls", pull]) => pulls::update(call, number(pull)?),
        ("PUT", ["pulls", pull, "merge"]) => pulls::merge(call, number(pull)?),
        ("GET", ["pulls", pull, "files"]) => pulls::files(call, number(pull)?),
        ("GET", ["pulls", pull, "commits"]) => pulls::commits(call, number(pull)?),
        ("GET", ["pulls", pull, "comments"]) => pulls::review_comments(call, number(pull)?),

        ("GET", ["contents", file @ ..]) => contents::get(call, &file.join("/")),
        ("PUT", ["contents", file @ ..]) => contents::put(call, &file.join("/")),
        ("GET", ["commits"]) => commits::list(call),
        ("GET", ["commits", name @ .., "check-runs"]) if !name.is_empty() => checks::runs(call, &name.join("/")),
        ("GET", ["commits", name @ .., "status"]) if !name.is_empty() => checks::combined(call, &name.join("/")),
        ("POST", ["check-runs"]) => checks::create_run(call),
        ("POST", ["statuses", sha]) => checks::create_status(call, sha),
        ("GET", ["commits", name @ ..]) => commits::get(call, &name.join("/")),
        ("GET", ["compare", range @ ..]) => commits::compare(call, &range.join("/")),
        (_, ["git", rest @ ..]) => route_git(call, rest),
        (_, ["actions", rest @ ..]) => route_actions(call, rest),
        _ => Err(Refusal::not_found()),
    }
}

fn route_issue(call: &mut Call, issue: u64, path: &[&str]) -> Answer {
    call.repo.issue(issue)?;
    match (call.request.method.as_str(), path) {
        ("GET", []) => issues::get(call, issue),
        ("PATCH", []) => issues::update(call, issue),
        ("GET", ["labels"]) => labels::of_issue(call, issue),
        ("POST", ["labels"]) => labels::add(call, issue),
        ("DELETE", ["labels", name]) => labels::remove(call, issue, name),
        ("GET", ["comments"]) => comments::list(call, issue),
        ("POST", ["comments"]) => comments::create(call, issue),
        ("GET", ["reactions"]) => comments::reactions(call, Subject::Issue(issue)),
        ("POST", ["reactions"]) => comments::react(call, Subject::Issue(issue)),
        ("GET", ["events"]) => timeline::events(call, issue),
        ("GET", ["timeline"]) => timeline::timeline(call, issue),
        ("GET", ["sub_issues"]) => issues::children(call, issue),
        ("POST", ["sub_issues"]) => issues::adopt(call, issue),
        ("GET", ["parent"]) => issues::parent(call, issue),
        _ => Err(Refusal::not_found()),
    }
}

fn route_git(call: &mut Call, path: &[&str]) -> Answer {
    let full = |name: &[&str]| format!("refs/{}", name.join("/"));
    match (call.request.method.as_str(), path) {
        ("POST", ["blobs"]) => git::create_blob(call),
        ("GET", ["blobs", sha]) => git::blob(call, sha),
        ("POST", ["trees"]) => git::create_tree(call),
        ("GET", ["trees", name @ ..]) => git::tree(call, &name.join("/")),
        ("POST", ["commits"]) => commits::create(call),
        ("GET", ["commits", sha]) => commits::get_object(call, sha),
        ("GET", ["ref", name @ ..]) => git::reference(call, &full(name)),
        ("GET", ["matching-refs", name @ ..]) => git::matching_refs(call, &full(name)),
        ("POST", ["refs"]) => git::create_ref(call),
        ("PATCH", ["refs", name @ ..]) => git::update_ref(call, &full(name)),
        ("DELETE", ["refs", name @ ..]) => git::delete_ref(call, &full(name)),
        _ => Err(Refusal::not_found()),
    }
}

fn route_actions(call: &mut Call, path: &[&str]) -> Answer {
    match (call.request.method.as_str(), path) {
        ("GET", ["runs"]) => runs::list(call),
        ("GET", ["runs", id]) => runs::get(call, number(id)?),
        ("GET", ["runs", id, "jobs"]) => runs::jobs(call, number(id)?),
        ("GET", ["runs", id, "artifacts"]) => runs::artifacts(call, number(id)?),
        ("POST", ["runs", id, "cancel" | "force-cancel"]) => runs::cancel(call, number(id)?),
        ("GET", ["jobs", id]) => runs::job(call, number(id)?),
        ("GET", ["jobs", id, "logs"]) => runs::logs(call, number(id)?),
        ("GET", ["artifacts", id, "zip"]) => runs::download(call, number(id)?),
        ("GET", ["variables"]) => settings::variables(call),
        ("POST", ["variables"]) => settings::create_variable(call),
        ("GET", ["variables", name]) => settings::variable(call, name),
        ("PATCH", ["variables", name]) => settings::update_variable(call, name),
        ("DELETE", ["variables", name]) => settings::delete_variable(call, name),
        ("GET", ["secrets"]) => settings::secrets(call),
        ("GET", ["secrets", "public-key"]) => settings::public_key(call),
        ("PUT", ["secrets", name]) => settings::put_secret(call, name),
        ("DELETE", ["secrets", name]) => settings::delete_secret(call, name),
        _ => Err(Refusal::not_found()),
    }
}

fn access(method: &str, path: &[&str]) -> Access {
    match (method, path) {
        (_, ["branches", _, .., "protection"]) | ("PUT", ["topics"]) => Access::Admin,
        (_, ["collaborators", ..] | ["actions", "variables" | "secrets", ..]) => Access::Write,
        ("GET", _) | ("POST", ["issues" | "pulls"] | ["issues", .., "comments" | "reactions"]) => Access::Read,
        // These check for the author themselves.
        ("PATCH", ["issues" | "pulls", _]) | (_, ["issues", "comments", _]) => Access::Read,
        _ => Access::Write,
    }
}

fn number(segment: &str) -> Result<u64, Refusal> {
    segment.parse().map_err(|_| Refusal::not_found())
}
