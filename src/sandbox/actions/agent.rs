//! The jobs of a gh-aw workflow, and what gh-aw does to an agent's output on its way to GitHub.

use std::ops::RangeInclusive;

use super::artifacts::Uploads;
use super::plan::{Agent, Concurrency, Policy};
use super::writes::Item;
use super::{JobPlan, Outcome, Step, Write, seconds_for, spaced};
use crate::sandbox::model::{Repo, closed_by, without_html_comments};

/// The time that all the jobs of a run with an agent take together.
const RUN_SECONDS: RangeInclusive<u32> = 90..=150;
const ROLE_CHECK_SECONDS: u32 = 3;
const ACTIVATION_SECONDS: u32 = 5;
const MIN_AGENT_SECONDS: u32 = 10;
const DETECTION_SECONDS: u32 = 15;
const CONCLUSION_SECONDS: u32 = 3;

fn begin(caller: &JobPlan, job: &str) -> Step {
    let (step, runner) = match job {
        "pre_activation" => ("Check team membership", "ubuntu-slim"),
        "activation" => ("Create prompt", "ubuntu-slim"),
        "agent" => ("Execute Claude Code CLI", "ubuntu-latest"),
        "detection" => ("Run threat detection", "ubuntu-latest"),
        "safe_outputs" => ("Process safe outputs", "ubuntu-slim"),
        _ => ("Report the outcome", "ubuntu-slim"),
    };
    Step::Begin { job: format!("{} / {job}", caller.name), step, runner }
}

fn skip(caller: &JobPlan, job: &str) -> Step {
    Step::Skip(format!("{} / {job}", caller.name))
}

/// gh-aw runs one instance of an agent at a time.
fn engine_group(agent: &Agent) -> String {
    format!("gh-aw-claude-{}", agent.id)
}

/// The steps up to the start of the `agent` job.
pub fn opening(caller: JobPlan, agent: &Agent) -> Vec<Step> {
    let mut steps = Vec::new();
    if agent.admitted.is_some() {
        steps.extend([begin(&caller, "pre_activation"), Step::Wait(ROLE_CHECK_SECONDS), Step::End(None)]);
    }
    if agent.admitted == Some(false) {
        steps.extend(["activation", "agent", "detection", "safe_outputs", "conclusion"].map(|job| skip(&caller, job)));
        return steps;
    }
    steps.extend([begin(&caller, "activation"), Step::Wait(ACTIVATION_SECONDS), Step::End(None)]);
    steps.push(Step::Acquire(Concurrency { group: engine_group(agent), policy: Policy::Queue }));
    steps.extend([begin(&caller, "agent"), Step::Ask(Box::new(caller))]);
    steps
}

/// The steps from there on. `later_seconds` is what the caller's next job will take.
pub fn remainder(
    repo: &mut Repo,
    run: usize,
    caller: &JobPlan,
    agent: &Agent,
    mut outcome: Outcome,
    later_seconds: u32,
) -> Vec<Step> {
    if outcome.error.is_some() || outcome.cancelled {
        outcome.writes.clear();
    }
    let uploads = Uploads::new(repo, run, agent, &outcome);
    let report = report(&repo.run_url(&repo.runs[run]), agent, &outcome);
    let writes = publishable(repo, run, agent, outcome.writes, outcome.keep_html_comments);

    let spent: i64 = repo.runs[run]
        .jobs
        .iter()
        .filter_map(|job| Some(job.completed_at?.as_second() - job.started_at.as_second()))
        .sum();
    let handling = if writes.is_empty() { 0 } else { DETECTION_SECONDS + seconds_for(&writes) };
    let others = [u32::try_from(spent).unwrap_or(u32::MAX), handling, CONCLUSION_SECONDS, later_seconds];
    let thinking = others.into_iter().fold(repo.random.u32(RUN_SECONDS), u32::saturating_sub).max(MIN_AGENT_SECONDS);

    let mut steps = vec![uploads.activation, Step::Wait(thinking)];
    steps.extend(uploads.agent);
    steps.extend([Step::End(outcome.error), Step::Release(engine_group(agent))]);
    if writes.is_empty() {
        steps.extend([skip(caller, "detection"), skip(caller, "safe_outputs")]);
    } else {
        steps.extend([begin(caller, "detection"), Step::Wait(DETECTION_SECONDS), uploads.detection, Step::End(None)]);
        steps.push(begin(caller, "safe_outputs"));
        steps.extend(spaced(writes).chain([Step::End(None)]));
    }
    steps.extend([begin(caller, "conclusion"), Step::Wait(CONCLUSION_SECONDS - 1)]);
    steps.extend(report.map(|report| Step::Write(Box::new(report))));
    steps.extend([Step::Wait(1), Step::End(None)]);
    steps
}

/// What the `conclusion` job files about an agent that crashed, said nothing or had nothing to do.
fn report(run_url: &str, agent: &Agent, outcome: &Outcome) -> Option<Write> {
    let failed = format!("[aw] {} failed", agent.name());
    let (title, text) = match (&outcome.error, outcome.writes.as_slice()) {
        (Some(_), _) => (failed, "The agent job failed."),
        (None, []) => (failed, "**No Safe Outputs Generated**: the agent finished without any output."),
        (None, [Write::Noop { message }]) => ("[aw] No-Op Runs".to_owned(), message.as_str()),
        _ => return None,
    };
    Some(Write::Report { title, body: format!("### {}\n\n{text}\n\nRun: {run_url}", agent.name()) })
}

/// Sanitises and signs the agent's text, and adds what gh-aw adds to a pull request.
fn publishable(repo: &mut Repo, run: usize, agent: &Agent, writes: Vec<Write>, keep_comments: bool) -> Vec<Write> {
    let (url, run) = (repo.run_url(&repo.runs[run]), &repo.runs[run]);
    let (name, id) = (agent.name(), &agent.id);
    let footer = format!(
        "\n\n> Generated by [{name}]({url})\n\n\
         <!-- gh-aw-agentic-workflow: {name}, engine: claude, id: {}, workflow_id: {id}, run: {url} -->\n\
         <!-- gh-aw-workflow-id: {id} -->",
        run.id
    );
    let subject = &run.event.payload.issue;
    let triggering_issue = subject["number"].as_u64().filter(|_| subject["is_pull"] == false);

    let mut published = Vec::new();
    for mut write in writes {
        if let Some(body) = write.body_mut().filter(|_| !keep_comments) {
            *body = without_html_comments(body);
        }
        let mut note = None;
        if let Write::CreatePullRequest { body, branch, temporary_id, .. } = &mut write {
            *branch += &format!("-{:016x}", repo.random.u64(..));
            if let Some(issue) = triggering_issue {
                if closed_by(body).is_empty() {
                    *body += &format!("\n\n- Fixes #{issue}");
                }
                let pull = temporary_id.get_or_insert_with(|| "aw_new_pull".to_owned());
                let body = format!("Pull request created: [#{pull}]({}/pull/{pull})", repo.html_url());
                note = Some(Write::AddComment { item_number: Item::Number(issue), body });
            }
        }
        if let Some(body) = write.body_mut() {
            *body += &footer;
        }
        published.push(write);
        published.extend(note);
    }
    published
}
