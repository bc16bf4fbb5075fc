//! Explains a dead pipeline: which workflow, job and step, and what its log says.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader};
use std::time::Duration;

use jiff::Timestamp;

use super::{Cause, Failure, Profile, RunEvidence, RunLog, Tracked};
use crate::github::{Issue, Job, Repo, Result};
use crate::text;

const EXCERPT_LINES: usize = 12;

pub fn failed_run(repo: &Repo, tracked: &Tracked) -> Box<Failure> {
    let job = tracked.jobs.iter().rev().find(|job| matches!(job.conclusion.as_str(), "failure" | "timed_out"));
    let evidence = with_log(repo, tracked, job);
    let workflow = &evidence.workflow;
    let message = match (&evidence.job, &evidence.step) {
        (Some(job), Some(step)) => format!("the workflow {workflow} failed in the job `{job}`, at the step `{step}`"),
        (Some(job), None) => format!("the workflow {workflow} failed in the job `{job}`"),
        _ if tracked.jobs.is_empty() => format!(
            "the workflow {workflow} could not start ({}). Usually its file is invalid, or it and a workflow that \
             it calls disagree about secrets, inputs or permissions",
            evidence.conclusion
        ),
        _ => format!("the workflow {workflow} ended with {}", evidence.conclusion),
    };
    Failure::of_pipeline(message).because(Some(evidence))
}

/// The pipeline gave up on `issue`, which the scenario did not expect.
pub fn halted(repo: &Repo, runs: &RunLog, issue: &Issue, label: &str) -> Result<Box<Failure>> {
    let kind = if issue.is_pull() { "PR" } else { "issue" };
    let mut failure =
        Failure::of_pipeline(format!("the pipeline put {label} on {kind} #{}: {}", issue.number, issue.title));
    let reason = repo.comments(issue.number)?.into_iter().rev().find(|comment| comment.user.is_app());
    failure.seen.extend(reason.map(|comment| format!("its last comment: {}", one_line(&comment.body, 400))));
    Ok(failure.at(&issue.html_url).because(last_agent(runs)))
}

/// Nothing runs and the wait for `what` is unmet. Only runs that ended after `since` can be to blame.
pub fn stalled(
    repo: &Repo,
    runs: &RunLog,
    profile: &Profile,
    what: &str,
    quiet: Duration,
    since: Timestamp,
) -> Box<Failure> {
    let suspects: Vec<&Tracked> = (runs.iter().rev())
        .filter(|tracked| tracked.did_work() && tracked.run.updated_at >= since)
        .filter(|tracked| profile.depends_on(tracked.run.workflow()))
        .collect();
    let has_successor = |cancelled: &Tracked| {
        let is_later =
            |other: &&Tracked| other.run.id > cancelled.run.id && other.run.workflow() == cancelled.run.workflow();
        runs.iter().filter(is_later).any(|other| other.agent_job().is_some())
    };
    type Clue<'a> = (&'a str, &'a dyn Fn(&Tracked) -> bool);
    let clues: [Clue; 4] = [
        ("was cancelled, and no run took its place", &|tracked| tracked.was_cancelled() && !has_successor(tracked)),
        ("finished green, but its agent job was skipped", &|tracked| tracked.refusing_gate().is_some()),
        ("was the last to run an agent", &|tracked| tracked.agent_job().is_some()),
        ("was the last to do anything", &|_| true),
    ];
    let clue = clues.iter().find_map(|(clue, fits)| Some((clue, *suspects.iter().find(|tracked| fits(tracked))?)));

    let stall = format!("the pipeline stalled while waiting for {what}: nothing has run for {}", text::duration(quiet));
    let mut failure = match clue {
        Some((clue, tracked)) => {
            let job =
                tracked.agent_job().or(tracked.refusing_gate()).or(tracked.jobs.iter().rev().find(|job| job.ran()));
            let message = format!("{stall}. The workflow {} {clue}", tracked.run.workflow());
            Failure::of_pipeline(message).because(Some(with_log(repo, tracked, job)))
        }
        None => Failure::of_pipeline(format!("{stall}. Every run since the scenario's last move was skipped")),
    };
    failure.expected = Some(what.to_owned());
    failure
}

pub fn unanswered(our_move: &str, waited: Duration) -> Box<Failure> {
    let message = format!(
        "no workflow run started in the {} since the scenario {our_move}. Either GitHub is late in starting runs, or \
         the trigger is broken: no deployed workflow listens for that event",
        text::duration(waited)
    );
    Failure::new(Cause::Unobserved, message)
}

/// The agent run that finished last: the likeliest author of whatever is wrong now.
pub fn last_agent(runs: &RunLog) -> Option<RunEvidence> {
    let tracked =
        runs.iter().filter(|tracked| tracked.agent_job().is_some()).max_by_key(|tracked| tracked.run.updated_at)?;
    Some(evidence(tracked, tracked.agent_job()))
}

pub fn one_line(body: &str, limit: usize) -> String {
    let visible = body.split("<!--").next().filter(|text| !text.trim().is_empty()).unwrap_or(body);
    text::truncate(&visible.split_whitespace().collect::<Vec<_>>().join(" "), limit)
}

fn evidence(tracked: &Tracked, job: Option<&Job>) -> RunEvidence {
    let ended_badly = |conclusion: &str| matches!(conclusion, "failure" | "timed_out" | "cancelled");
    RunEvidence {
        workflow: tracked.run.workflow().to_owned(),
        conclusion: tracked.run.conclusion.clone(),
        job: job.map(|job| job.name.clone()),
        step: job
            .and_then(|job| job.steps.iter().find(|step| ended_badly(&step.conclusion)))
            .map(|step| step.name.clone()),
        url: job.and_then(|job| job.html_url.clone()).unwrap_or_else(|| tracked.run.html_url.clone()),
        log_excerpt: Vec::new(),
    }
}

/// A log that cannot be had costs the excerpt, never the verdict.
fn with_log(repo: &Repo, tracked: &Tracked, job: Option<&Job>) -> RunEvidence {
    let log = job.and_then(|job| repo.download_log(job.id).ok().flatten());
    RunEvidence {
        log_excerpt: log.map(|log| excerpt(BufReader::new(log))).unwrap_or_default(),
        ..evidence(tracked, job)
    }
}

/// The lines up to the first error, or else the last ones, without their timestamps.
fn excerpt(log: impl BufRead) -> Vec<String> {
    let mut lines = VecDeque::new();
    for line in log.split(b'\n').map_while(std::io::Result::ok) {
        let line = text::decode(&line);
        let line =
            line.split_once(' ').filter(|(time, _)| time.parse::<Timestamp>().is_ok()).map_or(&*line, |(_, rest)| rest);
        let plain = text::without_colour(line.trim_end());
        lines.extend(Some(text::truncate(&plain.replace("##[error]", "Error: "), 300)).filter(|line| !line.is_empty()));
        lines.drain(..lines.len().saturating_sub(EXCERPT_LINES));
        if line.starts_with("##[error]") {
            break;
        }
    }
    lines.into()
}
