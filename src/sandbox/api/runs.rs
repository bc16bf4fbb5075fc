//! Workflow runs, their jobs, logs and artifacts.

use jiff::Timestamp;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::call::{MAX_PAGE_SIZE, Page};
use super::message::{JSON, digest};
use super::{Answer, Call, Reply, render};
use crate::sandbox::actions;
use crate::sandbox::model::{Artifact, Conclusion, Job, Refusal, Repo, Run, Status};

const MAX_FILTERED_RUNS: usize = 1_000;

/// Pollers fetch this all the time, so it is joined from each run's stored JSON.
pub fn list(call: &Call) -> Answer {
    let repo = &*call.repo;
    let filters = ["status", "event", "branch", "head_sha"].map(|name| call.query(name));
    let limit = if filters.iter().any(Option::is_some) { MAX_FILTERED_RUNS } else { usize::MAX };
    let [status, event, branch, head_sha] = &filters;
    let has_status = |run: &Run, wanted: &str| {
        run.conclusion.map(Conclusion::name) == Some(wanted) || json!(run.status).as_str() == Some(wanted)
    };
    let matching = repo.runs.iter().rev().filter(|run| {
        status.as_ref().is_none_or(|status| has_status(run, status))
            && event.as_ref().is_none_or(|event| event == run.event.name)
            && branch.as_ref().is_none_or(|branch| *branch == run.event.branch)
            && head_sha.as_ref().is_none_or(|sha| *sha == run.event.sha)
    });
    let runs: Vec<&Run> = matching.take(limit).collect();
    let Page { range, link } = call.page(runs.len(), MAX_PAGE_SIZE);
    let (texts, digests): (Vec<&str>, Vec<u64>) = runs[range].iter().map(|run| rendered(call, run)).unzip();
    let body = format!("{{\"total_count\":{},\"workflow_runs\":[{}]}}", runs.len(), texts.join(","));
    Ok(Reply { link, digest: Some(digest(&(runs.len(), digests))), ..Reply::bytes(200, JSON, body) })
}

fn find<'a>(call: &'a Call, id: u64) -> Result<&'a Run, Refusal> {
    Ok(&call.repo.runs[call.repo.find_run(id)?])
}

pub fn get(call: &Call, id: u64) -> Answer {
    Ok(Reply::bytes(200, JSON, rendered(call, find(call, id)?).0.to_owned()))
}

pub fn cancel(call: &mut Call, id: u64) -> Answer {
    let index = call.repo.find_run(id)?;
    if call.repo.runs[index].status == Status::Completed {
        return Err(Refusal::new(409, "Cannot cancel a workflow run that is completed."));
    }
    actions::cancel(call.repo, index);
    Ok(Reply::json(202, json!({})))
}

fn rendered<'a>(call: &Call, run: &'a Run) -> (&'a str, u64) {
    let (text, hash) = run.rendered.get_or_init(|| {
        let text = serde_json::to_string(&render_run(call.repo, run, call.unabridged)).unwrap_or_default();
        let hash = digest(&text);
        (text.into(), hash)
    });
    (text, *hash)
}

/// In full, the actor and repositories make a page several times as large.
fn render_run(repo: &Repo, run: &Run, unabridged: bool) -> Value {
    let (event, url) = (&run.event, format!("{}/actions/runs/{}", repo.api_url(), run.id));
    let (actor, repository) = match unabridged {
        true => (render::user(&repo.site, event.actor), render::repository(repo)),
        false => (
            json!({ "id": event.actor.id, "login": event.actor.login }),
            json!({ "id": repo.id, "full_name": repo.full_name }),
        ),
    };
    let fields = json!({
        "id": run.id, "node_id": render::node_id(run.id), "name": run.workflow, "path": run.path,
        "display_title": event.payload.issue["title"].as_str().unwrap_or(&run.workflow),
        "workflow_id": digest(&run.path) >> 36, "run_number": run.number, "run_attempt": 1,
        "event": event.name, "head_branch": event.branch, "head_sha": event.sha, "head_commit": null,
        "status": run.status, "conclusion": run.conclusion.map(Conclusion::name),
        "created_at": run.created_at, "updated_at": run.updated_at,
        "run_started_at": run.started_at.unwrap_or(run.created_at),
        "actor": actor, "pull_requests": [],
        "repository": repository, "head_repository": repository, "url": url, "html_url": repo.run_url(run),
    });
    render::with_links(fields, &url, "jobs logs artifacts cancel rerun check_suite workflow")
}

pub fn jobs(call: &Call, id: u64) -> Answer {
    let run = find(call, id)?;
    let jobs: Vec<_> = run.jobs.iter().map(|job| render_job(call.repo, run, job)).collect();
    call.counted_list("jobs", &jobs, MAX_PAGE_SIZE)
}

fn find_job(repo: &Repo, id: u64) -> Result<(&Run, &Job), Refusal> {
    let mut all = repo.runs.iter().flat_map(|run| run.jobs.iter().map(move |job| (run, job)));
    all.find(|(_, job)| job.id == id).ok_or_else(Refusal::not_found)
}

pub fn job(call: &Call, id: u64) -> Answer {
    let (run, job) = find_job(call.repo, id)?;
    Ok(Reply::ok(render_job(call.repo, run, job)))
}

fn progress(conclusion: Option<Conclusion>, started_at: Timestamp, completed_at: Option<Timestamp>) -> Value {
    json!({
        "status": if conclusion.is_some() { Status::Completed } else { Status::InProgress },
        "conclusion": conclusion.map(Conclusion::name), "started_at": started_at, "completed_at": completed_at,
    })
}

fn render_job(repo: &Repo, run: &Run, job: &Job) -> Value {
    let api = repo.api_url();
    let own = progress(job.conclusion, job.started_at, job.completed_at);
    let ran = job.conclusion != Some(Conclusion::Skipped);
    let set_up = progress(Some(Conclusion::Success), job.started_at, Some(job.started_at));
    let steps = [
        render::extend(json!({ "number": 1, "name": "Set up job" }), set_up),
        render::extend(json!({ "number": 2, "name": job.step }), own.clone()),
    ];
    let fields = json!({
        "id": job.id, "node_id": render::node_id(job.id), "name": job.name, "run_id": run.id, "run_attempt": 1,
        "workflow_name": run.workflow, "head_branch": run.event.branch, "head_sha": run.event.sha,
        "url": format!("{api}/actions/jobs/{}", job.id), "run_url": format!("{api}/actions/runs/{}", run.id),
        "html_url": format!("{}/job/{}", repo.run_url(run), job.id),
        "check_run_url": format!("{api}/check-runs/{}", job.id), "created_at": job.started_at,
        "labels": [job.runner], "steps": if ran { &steps[..] } else { &[] },
        "runner_id": ran.then_some(1), "runner_name": ran.then_some("Sandbox runner"),
        "runner_group_id": null, "runner_group_name": null,
    });
    render::extend(fields, own)
}

pub fn logs(call: &mut Call, id: u64) -> Answer {
    let (_, job) = find_job(call.repo, id)?;
    let ended = job.completed_at.filter(|_| job.conclusion != Some(Conclusion::Skipped));
    let (start, end) = (job.started_at, ended.ok_or_else(Refusal::not_found)?);
    let mut lines = vec![
        (start, format!("Runner image: {} (simulated)", job.runner)),
        (start, format!("##[group]{}", job.step)),
        (start, "##[endgroup]".to_owned()),
    ];
    if let Some(error) = &job.error {
        lines.extend(format!("##[error]{error}").lines().map(|line| (end, line.to_owned())));
    }
    lines.push((end, "Cleaning up orphan processes".to_owned()));
    let stamped = lines.iter().map(|(at, line)| format!("{}.0000000Z {line}\n", at.strftime("%Y-%m-%dT%H:%M:%S")));
    let log = format!("\u{feff}{}", stamped.collect::<String>());
    Ok(Reply::empty(302).header("location", call.storage.offer("text/plain", log.into(), call.repo.now)))
}

pub fn artifacts(call: &Call, id: u64) -> Answer {
    let (run, name) = (find(call, id)?, call.query("name"));
    let named = run.artifacts.iter().filter(|artifact| name.as_ref().is_none_or(|name| *name == artifact.name));
    let artifacts = named.map(|artifact| render_artifact(call.repo, run, artifact)).collect::<Result<Vec<_>, _>>()?;
    // Artifacts expire with nothing but time passing.
    call.counted_list("artifacts", &artifacts, MAX_PAGE_SIZE).map(Reply::fleeting)
}

fn render_artifact(repo: &Repo, run: &Run, artifact: &Artifact) -> Result<Value, Refusal> {
    let (url, zip) = (format!("{}/actions/artifacts/{}", repo.api_url(), artifact.id), artifact.zip()?);
    Ok(json!({
        "id": artifact.id, "node_id": render::node_id(artifact.id), "name": artifact.name,
        "size_in_bytes": zip.len(), "digest": format!("sha256:{}", hex::encode(Sha256::digest(zip))),
        "url": url, "archive_download_url": format!("{url}/zip"), "expired": artifact.expires_at <= repo.now,
        "created_at": artifact.created_at, "updated_at": artifact.created_at, "expires_at": artifact.expires_at,
        "workflow_run": { "id": run.id, "head_branch": run.event.branch, "head_sha": run.event.sha },
    }))
}

pub fn download(call: &mut Call, id: u64) -> Answer {
    let mut all = call.repo.runs.iter().flat_map(|run| &run.artifacts);
    let artifact = all.find(|artifact| artifact.id == id).ok_or_else(Refusal::not_found)?;
    if artifact.expires_at <= call.repo.now {
        return Err(Refusal::new(410, "Artifact has expired"));
    }
    let location = call.storage.offer("application/zip", artifact.zip()?.clone(), call.repo.now);
    Ok(Reply::empty(302).header("location", location))
}
