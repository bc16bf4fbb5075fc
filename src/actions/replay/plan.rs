//! Decides whether a pull request's prompts are replayed.

use std::collections::BTreeSet;

use super::{Plan, REPLAY, Shown, case_key, decisions, named, open_proposal};
use crate::actions::command::Command;
use crate::actions::sticky::State;
use crate::actions::{Error, Job, Result, problems, setup};
use crate::ghaw::prompt::Resolver;
use crate::github::Proposal;
use crate::project::Revision;
use crate::replay::affected::{self, Affected, Change};
use crate::replay::plan::{self, Selection};
use crate::replay::result::{ReplayResult, Target};
use crate::replay::review::Reviewed;
use crate::replay::{fixture, record};
use crate::report::markdown::{self, code, text};

/// What the job with the model's key is to do.
pub struct Order {
    pub head: Revision,
    pub cases: plan::Plan,
    pub budget_usd: f64,
    affected: Affected,
}

pub fn plan(job: &Job) -> Result<()> {
    if job.event_name == "issue_comment" {
        return job.obey(&[REPLAY], |command| {
            let proposal = open_proposal(job, command)?;
            job.vouched(&proposal, command, "its prompts would get a shell beside the model's key")?;
            decide(job, &proposal, Some(command))
        });
    }
    decide(job, &job.proposal()?.ok_or_else(|| setup("the event is not about a pull request"))?, None)
}

/// Takes up the order that the workflow's first job gave. From here on, the job may have spent its budget.
pub fn start(job: &Job) -> Result<Order> {
    let order = order_of(job, &job.plan()?)?;
    job.output("started", &true)?;
    Ok(order)
}

fn decide(job: &Job, proposal: &Proposal, command: Option<&Command>) -> Result<()> {
    let (config, sources) = (&job.project.config.replay, job.project.source_names());
    let (comment, shown) = job.sticky::<Shown>(proposal.number)?.unzip();
    let spent_usd = shown.map_or(0.0, |shown| shown.spent_usd);
    let head = Revision::Commit(job.commit(&proposal.head.sha)?);
    let agents = Resolver::new(&head, &config.prompts(), &sources).agents().map_err(setup)?;
    let plan = Plan {
        number: proposal.number,
        base: job.repo.merge_base(proposal)?,
        head: proposal.head.sha.clone(),
        agents: command
            .map(|command| named(job, command, agents.iter(), "the agents"))
            .transpose()?
            .unwrap_or_default(),
        is_forced: command.is_some(),
        accepted: decisions(job, proposal.number)?.accepted,
        // A push draws on what the pull request has left, and a writer's command grants a new budget.
        budget_usd: (config.budget_usd() - if command.is_some() { 0.0 } else { spent_usd }).max(0.0),
    };
    let Order { head, mut cases, affected, .. } = order_of(job, &plan)?;

    if command.is_none() && proposal.is_from_fork() {
        let reason = format!("not run, since a fork gets no model key. A writer can comment /replay sha={}", plan.head);
        cases.skip(|_| true, &reason);
    }
    if !cases.jobs.is_empty() {
        let engines: BTreeSet<&str> =
            cases.jobs.iter().filter(|_| !config.is_sandboxed()).map(|case| case.agent.engine_id()).collect();
        job.output("engines", &engines)?;
        job.output("number", &plan.number)?;
        return job.output("plan", &plan);
    }
    if command.is_some() && cases.not_replayed.is_empty() {
        return Err(Error::Refused(
            "This pull request changes no prompt. Name an agent to replay it all the same.".to_owned(),
        ));
    }

    let result = ReplayResult::new(Target::Engine, &head, cases, Vec::new(), plan.budget_usd);
    let mut document = markdown::replay(&result);
    for agent in affected.agents.iter().filter(|agent| agent.change == Change::SettingsOnly) {
        let remarks: String = agent.remarks.iter().map(|remark| format!("; {remark}")).collect();
        document.add(format!(
            "{} has the same prompt: {}.",
            code(&agent.name),
            text(&format!("{}{remarks}", agent.reason))
        ));
    }
    // An edit that changes no prompt is not worth a comment, unless an older one would now mislead.
    let thread = (comment.is_some() || !result.not_replayed.is_empty()).then_some(plan.number);
    let shown = Shown { run_id: job.run_id, head: plan.head, spent_usd, ..Shown::default() };
    job.say(thread, comment, &shown.marker(), document.add(job.run_link()))?;
    match result.missing_fixtures.first() {
        Some(agent) => {
            Err(setup(format!("{agent} is new and has no fixtures; record one with `{}`", record::command(agent))))
        }
        None => Ok(()),
    }
}

fn order_of(job: &Job, plan: &Plan) -> Result<Order> {
    let (config, sources) = (&job.project.config.replay, job.project.source_names());
    let (base, head) = (Revision::Commit(job.commit(&plan.base)?), Revision::Commit(job.commit(&plan.head)?));
    let affected = affected::compare(&base, &head, config, &sources).map_err(setup)?;
    let selection =
        if plan.agents.is_empty() { Selection::Affected(&affected) } else { Selection::Named(&plan.agents) };
    let reviewed = Reviewed { revision: &head, config, sources: &sources, checkout: &job.project.root };
    let mut cases = plan::Plan::new(&reviewed, &selection, None).map_err(problems)?;
    // A case that serves several agents keeps the prompt of only one, so its files cannot tell for the others.
    let is_accepted = |case: &plan::Job| {
        plan.accepted.get(&case_key(&case.name, &case.case.name)) == Some(&fixture::prompt_hash(&case.prompt))
    };
    cases.skip(|case| !plan.is_forced && is_accepted(case), "this prompt was accepted");
    cases.require_commits(|sha| job.commit(sha)).map_err(setup)?;
    Ok(Order { head, cases, budget_usd: plan.budget_usd, affected })
}
