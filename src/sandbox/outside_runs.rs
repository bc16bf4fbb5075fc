//! Runs and artifacts that a runner outside the sandbox reports, so that the API shows them.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;

use super::actions::Execution;
use super::model::{ADMIN, Artifact, Conclusion, DEFAULT_BRANCH, Event, Payload, Refusal, Repo, Run, Status, after};

const EVENTS: [&str; 6] = ["issue_comment", "issues", "pull_request", "push", "schedule", "workflow_dispatch"];

#[derive(Deserialize)]
pub struct NewRun {
    path: String,
    event: String,
    head_sha: String,
}

#[derive(Deserialize)]
pub struct NewArtifact {
    run_id: u64,
    name: String,
    files: BTreeMap<String, String>,
    retention_days: u32,
}

pub fn add_run(repo: &mut Repo, NewRun { path, event, head_sha }: NewRun) -> Result<u64, Refusal> {
    let name = EVENTS.into_iter().find(|known| *known == event);
    let event = Event {
        name: name.ok_or_else(|| Refusal::new(422, format!("the events are {}", EVENTS.join(", "))))?,
        action: "",
        actor: &ADMIN,
        payload: Payload::default(),
        branch: DEFAULT_BRANCH.to_owned(),
        sha: head_sha,
        deployment: repo.deployment.clone(),
    };
    let run = Run {
        id: repo.next_id(),
        number: repo.runs.iter().filter(|run| run.path == path).count() + 1,
        workflow: path.clone(),
        path,
        event: Arc::new(event),
        status: Status::Completed,
        conclusion: Some(Conclusion::Success),
        created_at: repo.now,
        started_at: Some(repo.now),
        updated_at: repo.now,
        jobs: Vec::new(),
        artifacts: Vec::new(),
        execution: Execution::default(),
        rendered: OnceCell::new(),
    };
    repo.runs_version += 1;
    Ok(repo.runs.push_mut(run).id)
}

pub fn add_artifact(repo: &mut Repo, new: NewArtifact) -> Result<u64, Refusal> {
    let (index, id, created_at) = (repo.find_run(new.run_id)?, repo.next_id(), repo.now);
    let expires_at = after(created_at, new.retention_days.saturating_mul(24 * 3600));
    let artifacts = &mut repo.change_run(index).artifacts;
    artifacts.retain(|old| old.name != new.name);
    artifacts.push(Artifact { id, name: new.name, files: new.files, created_at, expires_at, archive: OnceCell::new() });
    Ok(id)
}
