//! Prompt replay on pull requests, and its review.

mod accept;
mod plan;
mod post;
mod reject;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use plan::{plan, start};
pub use post::post;

use super::command::Command;
use super::sticky::State;
use super::{Error, Job, Result, setup};
use crate::ghaw::prompt::{Resolver, agent_name};
use crate::github::Proposal;
use crate::project::Revision;
use crate::replay::fixture;

pub const WORKFLOW: &str = "prompt-replay";
/// The commit status that a rejection fails.
pub const STATUS: &str = "spectacles/replay-review";
/// The artifact that holds a replay's result and candidates.
const ARTIFACT: &str = "replay";
pub const REPLAY: &str = "/replay";
pub const ACCEPT: &str = "/accept-replay";
pub const REJECT: &str = "/reject-replay";

/// What the first job decided, as the later ones get it.
#[derive(Serialize, Deserialize)]
struct Plan {
    number: u64,
    /// The merge base.
    base: String,
    head: String,
    /// The agents that `/replay` named.
    agents: Vec<String>,
    /// Whether `/replay` asked for it, in which case even a prompt that was accepted runs.
    is_forced: bool,
    accepted: Prompts,
    budget_usd: f64,
}

/// Prompt hashes, by agent or by `case_key`.
type Prompts = BTreeMap<String, String>;

fn case_key(agent: &str, case: &str) -> String {
    format!("{agent}/{case}")
}

/// What the replay comment showed. Only these candidates can be accepted.
#[derive(Default, Serialize, Deserialize)]
struct Shown {
    run_id: u64,
    head: String,
    /// A hash of each candidate's file.
    candidates: Vec<String>,
    /// The agents whose output changed.
    changed: Vec<String>,
    /// What the pull request's replays have cost.
    spent_usd: f64,
}

/// What reviewers have decided. The newest comment that carries it is the one in force.
#[derive(Default, Serialize, Deserialize)]
struct Decisions {
    /// By case, since one that failed or was not funded has had no review.
    accepted: Prompts,
    rejected: Prompts,
}

impl State for Shown {
    const NAME: &str = "replay";
}

impl State for Decisions {
    const NAME: &str = "review";
}

/// Carries out `/accept-replay` or `/reject-replay`, or after a push judges a rejection again.
/// Says whether the pull request may pass.
pub fn review(job: &Job) -> Result<bool> {
    if job.event_name != "issue_comment" {
        return reject::judge_again(
            job,
            &job.proposal()?.ok_or_else(|| setup("the event is not about a pull request"))?,
        );
    }
    job.obey(&[ACCEPT, REJECT], |command| match command.name {
        ACCEPT => accept::accept(job, &open_proposal(job, command)?, command),
        _ => reject::reject(job, &open_proposal(job, command)?, command),
    })?;
    Ok(true)
}

fn open_proposal(job: &Job, command: &Command) -> Result<Proposal> {
    let proposal = job.proposal()?.filter(|proposal| proposal.state == "open");
    proposal.ok_or_else(|| Error::Refused(format!("`{}` works on an open pull request.", command.name)))
}

fn decisions(job: &Job, number: u64) -> Result<Decisions> {
    Ok(job.sticky(number)?.map(|(_, decisions)| decisions).unwrap_or_default())
}

/// The hash of the prompt that `agent` has at `revision`, or `None` if there is no such agent.
fn prompt_hash(job: &Job, revision: &Revision, agent: &str) -> Result<Option<String>> {
    let sources = job.project.source_names();
    let resolver = Resolver::new(revision, &job.project.config.replay.prompts(), &sources);
    let exists = resolver.agents().map_err(setup)?.iter().any(|known| known == agent);
    exists.then(|| Ok(fixture::prompt_hash(&resolver.resolve(agent).map_err(setup)?.prompt))).transpose()
}

/// Agents' names as a command gives them, spelt as `known` has them.
fn named<'a>(
    job: &Job,
    command: &Command,
    known: impl Iterator<Item = &'a String> + Clone,
    what: &str,
) -> Result<Vec<String>> {
    use crate::report::markdown::code;
    let folder = job.project.config.replay.prompts();
    let find = |given: &String| {
        known.clone().find(|name| name.eq_ignore_ascii_case(agent_name(given, &folder))).cloned().ok_or_else(|| {
            let mut listed: Vec<String> = known.clone().map(|name| code(name)).collect();
            listed.dedup();
            let listed = if listed.is_empty() {
                "There are none.".to_owned()
            } else {
                format!("They are {}.", listed.join(", "))
            };
            Error::Refused(format!("{} is not among {what}. {listed}", code(given)))
        })
    };
    command.arguments.iter().map(find).collect()
}
