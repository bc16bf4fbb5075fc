//! GitHub Actions. A run is a list of steps that the clock works through; the script supplies them job by job.

mod agenda;
mod agent;
mod artifacts;
mod groups;
mod plan;
mod writes;

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;

use super::model::{Artifact, Conclusion, Event, Job, Payload, Repo, Run, Status, after};
pub use agenda::{Agenda, Due, Turn};
pub use groups::Groups;
use plan::Concurrency;
pub use plan::{JobPlan, Outcome, RunPlan};
use writes::Write;

const APPEAR_SECONDS: std::ops::RangeInclusive<u32> = 3..=10;
const MIN_QUEUE_SECONDS: u32 = 5;
const CANCEL_SECONDS: u32 = 3;
const DAY_SECONDS: u32 = 24 * 3600;

enum Step {
    Wait(u32),
    Acquire(Concurrency),
    Release(String),
    Begin {
        job: String,
        step: &'static str,
        runner: &'static str,
    },
    Ask(Box<JobPlan>),
    Write(Box<Write>),
    Upload {
        name: String,
        files: BTreeMap<String, String>,
        days: u32,
    },
    /// Ends the job, as a failure if there is an error here or a write failed.
    End(Option<String>),
    Skip(String),
    Finish(Conclusion),
}

/// The part of a run that the API does not show.
#[derive(Default)]
pub struct Execution {
    steps: VecDeque<Step>,
    /// Cancelling also voids the run's place in the agenda.
    cancelling: bool,
    other_jobs: Vec<String>,
    temporary_ids: HashMap<String, u64>,
    on_success: Vec<Write>,
    on_failure: Vec<Write>,
}

/// Lets a run appear a few seconds from now, if its workflow was deployed at the time of `event`.
pub fn trigger(repo: &mut Repo, event: &Arc<Event>, plan: RunPlan) {
    if event.deployment.paths.contains_key(&plan.workflow) {
        let at = after(repo.now, repo.random.u32(APPEAR_SECONDS));
        repo.agenda.add(at, Due::Appear(event.clone(), Box::new(plan)));
    }
}

pub fn appear(repo: &mut Repo, event: Arc<Event>, plan: RunPlan) {
    let mut steps = VecDeque::new();
    if plan.startup_failure {
        steps.extend([Step::Wait(1), Step::Finish(Conclusion::StartupFailure)]);
    } else {
        steps.extend(plan.concurrency.map(Step::Acquire));
        let longest = plan.max_queue_seconds.max(MIN_QUEUE_SECONDS);
        steps.push_back(Step::Wait(repo.random.u32(MIN_QUEUE_SECONDS..=longest)));
        steps.extend(plan.job.map_or_else(|| vec![Step::Finish(Conclusion::Skipped)], opening));
    }
    let run = Run {
        id: repo.next_id(),
        number: repo.runs.iter().rfind(|run| run.workflow == plan.workflow).map_or(1, |last| last.number + 1),
        path: event.deployment.paths.get(&plan.workflow).cloned().unwrap_or_default(),
        workflow: plan.workflow,
        event,
        status: Status::Queued,
        conclusion: None,
        created_at: repo.now,
        started_at: None,
        updated_at: repo.now,
        jobs: Vec::new(),
        artifacts: Vec::new(),
        execution: Execution { steps, other_jobs: plan.other_jobs, ..Execution::default() },
        rendered: OnceCell::new(),
    };
    repo.runs.push(run);
    repo.runs_version += 1;
    resume_in(repo, repo.runs.len() - 1, 0);
}

fn resume_in(repo: &mut Repo, run: usize, seconds: u32) {
    let turn = Turn { run, cancelling: repo.runs[run].execution.cancelling };
    repo.agenda.add(after(repo.now, seconds), Due::Resume(turn));
}

fn is_current(repo: &Repo, turn: Turn) -> bool {
    let run = &repo.runs[turn.run];
    run.status != Status::Completed && run.execution.cancelling == turn.cancelling
}

/// Works through a run's steps until it must wait, or until the script must say what the returned job does.
pub fn resume(repo: &mut Repo, turn: Turn) -> Option<Box<JobPlan>> {
    let index = turn.run;
    while is_current(repo, turn) {
        let run = &mut repo.runs[index];
        let usual_end = if run.has_failed_job() { Conclusion::Failure } else { Conclusion::Success };
        match run.execution.steps.pop_front().unwrap_or(Step::Finish(usual_end)) {
            Step::Ask(job) => return Some(job),
            Step::Wait(seconds) => {
                resume_in(repo, index, seconds);
                break;
            }
            Step::Acquire(concurrency) => {
                if !groups::acquire(repo, index, concurrency) {
                    break;
                }
            }
            Step::Release(group) => groups::release(repo, index, Some(&group)),
            Step::Begin { job, step, runner } => begin_job(repo, index, job, step, runner),
            Step::Write(write) => {
                if let (Err(refusal), Some(job)) = (write.apply(repo, index), repo.runs[index].jobs.last_mut()) {
                    job.error = Some(format!("A write was refused: {}", refusal.reason()));
                }
            }
            Step::Upload { name, files, days } => {
                let (id, created_at, expires_at) = (repo.next_id(), repo.now, after(repo.now, days * DAY_SECONDS));
                let artifact = Artifact { id, name, files, created_at, expires_at, archive: OnceCell::new() };
                repo.runs[index].artifacts.push(artifact);
            }
            Step::End(error) => end_job(repo, index, error, Conclusion::Failure),
            Step::Skip(job) => skip_job(repo, index, job),
            Step::Finish(conclusion) => finish(repo, index, conclusion),
        }
    }
    None
}

/// The steps up to the moment when the script is asked about `job`.
fn opening(job: JobPlan) -> Vec<Step> {
    let mut steps: Vec<Step> = job.concurrency.clone().map(Step::Acquire).into_iter().collect();
    match job.agent.clone() {
        Some(agent) => steps.extend(agent::opening(job, &agent)),
        None => {
            let begin = Step::Begin { job: job.name.clone(), step: "Run script", runner: "ubuntu-latest" };
            steps.extend([begin, Step::Ask(Box::new(job))]);
        }
    }
    steps
}

/// Carries on with what the script said that `job` does.
pub fn answer(repo: &mut Repo, turn: Turn, job: JobPlan, mut outcome: Outcome) {
    if !is_current(repo, turn) {
        return;
    }
    let execution = &mut repo.runs[turn.run].execution;
    execution.on_success.append(&mut outcome.on_success);
    execution.on_failure.append(&mut outcome.on_failure);
    let (next, cancelled) = (outcome.next.take(), outcome.cancelled);
    let mut steps = match &job.agent {
        Some(agent) => {
            agent::remainder(repo, turn.run, &job, agent, outcome, next.as_ref().map_or(0, |job| job.seconds))
        }
        None => {
            let idle = job.seconds.saturating_sub(seconds_for(&outcome.writes));
            [Step::Wait(idle)].into_iter().chain(spaced(outcome.writes)).chain([Step::End(outcome.error)]).collect()
        }
    };
    if cancelled {
        steps.truncate(steps.iter().take_while(|step| matches!(step, Step::Wait(_) | Step::Upload { .. })).count());
        steps.push(Step::Finish(Conclusion::Cancelled));
    }
    steps.extend(job.concurrency.map(|concurrency| Step::Release(concurrency.group)));
    steps.extend(next.into_iter().flat_map(opening));
    repo.runs[turn.run].execution.steps = steps.into();
    resume_in(repo, turn.run, 0);
}

/// Writes land a second apart, so that a poller can see a half-applied state.
fn spaced(writes: Vec<Write>) -> impl Iterator<Item = Step> {
    writes.into_iter().flat_map(|write| [Step::Write(Box::new(write)), Step::Wait(1)])
}

fn seconds_for(writes: &[Write]) -> u32 {
    u32::try_from(writes.len()).unwrap_or(u32::MAX)
}

/// Drops all that the run has yet to do. It completes a few seconds later.
pub fn cancel(repo: &mut Repo, index: usize) {
    let execution = &mut repo.runs[index].execution;
    if !std::mem::replace(&mut execution.cancelling, true) {
        execution.steps = [Step::Finish(Conclusion::Cancelled)].into();
        resume_in(repo, index, CANCEL_SECONDS);
    }
}

fn add_job<'a>(
    repo: &'a mut Repo,
    index: usize,
    name: String,
    step: &'static str,
    runner: &'static str,
) -> &'a mut Job {
    let (id, started_at) = (repo.next_id(), repo.now);
    let job = Job { id, name, step, runner, conclusion: None, error: None, started_at, completed_at: None };
    repo.change_run(index).jobs.push_mut(job)
}

fn begin_job(repo: &mut Repo, index: usize, name: String, step: &'static str, runner: &'static str) {
    let now = add_job(repo, index, name, step, runner).started_at;
    let run = &mut repo.runs[index];
    run.status = Status::InProgress;
    run.started_at.get_or_insert(now);
}

fn skip_job(repo: &mut Repo, index: usize, name: String) {
    let job = add_job(repo, index, name, "", "ubuntu-latest");
    (job.conclusion, job.completed_at) = (Some(Conclusion::Skipped), Some(job.started_at));
}

/// Ends the running job, if there is one: with `on_error` if it has an error, and as a success if not.
fn end_job(repo: &mut Repo, index: usize, error: Option<String>, on_error: Conclusion) {
    let now = repo.now;
    if let Some(job) = repo.change_run(index).jobs.last_mut().filter(|job| job.conclusion.is_none()) {
        job.error = error.or(job.error.take());
        job.conclusion = Some(if job.error.is_some() { on_error } else { Conclusion::Success });
        job.completed_at = Some(now);
    }
}

fn finish(repo: &mut Repo, index: usize, conclusion: Conclusion) {
    end_job(repo, index, Some("The operation was canceled.".to_owned()), Conclusion::Cancelled);
    let execution = std::mem::take(&mut repo.runs[index].execution);
    for name in execution.other_jobs.into_iter().filter(|_| conclusion != Conclusion::StartupFailure) {
        if !repo.runs[index].jobs.iter().any(|job| job.name.split(" / ").next() == Some(&name)) {
            skip_job(repo, index, name);
        }
    }
    for write in if conclusion == Conclusion::Success { execution.on_success } else { execution.on_failure } {
        // No job is left that a refusal could fail.
        let _ = write.apply(repo, index);
    }
    let run = repo.change_run(index);
    (run.status, run.conclusion) = (Status::Completed, Some(conclusion));
    let (actor, workflow) = (run.event.actor, Some(run.workflow.clone()));
    groups::release(repo, index, None);
    let payload = Payload { workflow, conclusion: Some(conclusion.name()), ..Payload::default() };
    repo.emit(actor, "workflow_run", "completed", payload);
}
