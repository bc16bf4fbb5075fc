//! Check runs and commit statuses.

use serde::Deserialize;
use serde_json::{Value, json};

use super::call::{MAX_PAGE_SIZE, Page};
use super::{Answer, Call, Reply, render};
use crate::sandbox::model::{CheckRun, CommitStatus, Refusal, Repo, Sha};

const STATES: [&str; 4] = ["error", "failure", "pending", "success"];
const MAX_DESCRIPTION_CHARS: usize = 140;

fn commit(repo: &Repo, name: &str) -> Result<Sha, Refusal> {
    repo.resolve(name).ok_or_else(|| Refusal::new(422, format!("No commit found for SHA: {name}")))
}

/// A run replaces one of the same name and address, as the default filter `latest` has it.
pub fn create_run(call: &mut Call) -> Answer {
    #[derive(Deserialize)]
    struct New {
        name: String,
        head_sha: String,
        status: Option<String>,
        conclusion: Option<String>,
        details_url: Option<String>,
    }
    if !call.actor().is_app() {
        return Err(Refusal::new(403, "You must authenticate via a GitHub App."));
    }
    let New { name, head_sha, status, conclusion, details_url } = call.body()?;
    let status = conclusion.as_ref().map_or(status.as_deref().unwrap_or("queued"), |_| "completed").to_owned();
    let (app, sha, at) = (call.actor(), commit(call.repo, &head_sha)?, call.repo.now);
    let run = CheckRun { id: call.repo.next_id(), app, sha, name, status, conclusion, details_url, at };
    let reply = Reply::created(render_run(call.repo, &run));
    call.repo
        .check_runs
        .retain(|old| (&old.sha, &old.name, &old.details_url) != (&run.sha, &run.name, &run.details_url));
    call.repo.check_runs.push(run);
    Ok(reply)
}

pub fn runs(call: &Call, name: &str) -> Answer {
    let sha = commit(call.repo, name)?;
    let runs = call.repo.check_runs.iter().rev().filter(|run| run.sha == sha);
    call.counted_list("check_runs", &runs.map(|run| render_run(call.repo, run)).collect::<Vec<_>>(), MAX_PAGE_SIZE)
}

pub fn create_status(call: &mut Call, sha: &str) -> Answer {
    #[derive(Deserialize)]
    struct New {
        state: String,
        context: Option<String>,
        description: Option<String>,
        target_url: Option<String>,
    }
    let New { state, context, description, target_url } = call.body()?;
    if !STATES.contains(&state.as_str()) {
        return Err(Refusal::invalid("Status", "state", "custom", "state is not included in the list"));
    }
    if description.as_ref().is_some_and(|text| text.chars().count() > MAX_DESCRIPTION_CHARS) {
        return Err(Refusal::invalid("Status", "description", "custom", "description is too long"));
    }
    let (sha, context, at) = (commit(call.repo, sha)?, context.unwrap_or_else(|| "default".to_owned()), call.repo.now);
    let status = CommitStatus { id: call.repo.next_id(), sha, context, state, description, target_url, at };
    let creator = json!({ "creator": render::user(&call.repo.site, call.actor()) });
    let reply = Reply::created(render::extend(render_status(call.repo, &status), creator));
    call.repo.statuses.retain(|old| old.sha != status.sha || !old.context.eq_ignore_ascii_case(&status.context));
    call.repo.statuses.push(status);
    Ok(reply)
}

/// As on GitHub, a commit with no status at all is `pending`.
pub fn combined(call: &Call, name: &str) -> Answer {
    let (repo, sha) = (&*call.repo, commit(call.repo, name)?);
    let statuses: Vec<_> = repo.statuses.iter().filter(|status| status.sha == sha).collect();
    let any = |state: &str| statuses.iter().any(|status| status.state == state);
    let state = match () {
        () if any("error") || any("failure") => "failure",
        () if any("pending") || statuses.is_empty() => "pending",
        () => "success",
    };
    let (Page { range, link }, url) =
        (call.page(statuses.len(), MAX_PAGE_SIZE), format!("{}/commits/{sha}", repo.api_url()));
    let body = json!({
        "state": state, "sha": sha, "total_count": statuses.len(), "repository": render::repository(repo),
        "statuses": statuses[range].iter().map(|status| render_status(repo, status)).collect::<Value>(),
        "commit_url": url, "url": format!("{url}/status"),
    });
    Ok(Reply { link, ..Reply::ok(body) })
}

fn render_run(repo: &Repo, run: &CheckRun) -> Value {
    let url = format!("{}/check-runs/{}", repo.api_url(), run.id);
    json!({
        "id": run.id, "node_id": render::node_id(run.id), "name": run.name, "head_sha": run.sha, "external_id": "",
        "url": url, "html_url": format!("{}/runs/{}", repo.html_url(), run.id), "details_url": run.details_url,
        "status": run.status, "conclusion": run.conclusion,
        "started_at": run.at, "completed_at": run.conclusion.as_ref().map(|_| run.at),
        "output": {
            "title": null, "summary": null, "text": null,
            "annotations_count": 0, "annotations_url": format!("{url}/annotations"),
        },
        "check_suite": { "id": run.id }, "app": render::app(repo, run.app), "pull_requests": [],
    })
}

fn render_status(repo: &Repo, status: &CommitStatus) -> Value {
    json!({
        "id": status.id, "node_id": render::node_id(status.id), "state": status.state, "context": status.context,
        "description": status.description, "target_url": status.target_url, "avatar_url": null,
        "url": format!("{}/statuses/{}", repo.api_url(), status.sha), "created_at": status.at, "updated_at": status.at,
    })
}
