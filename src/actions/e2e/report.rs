//! Finishes the summary comment, whatever became of the scenarios' jobs.

use std::path::Path;

use super::{Plan, nightly};
use crate::actions::{Job, Result};
use crate::judge::{Cause, Failure};
use crate::project::json;
use crate::report::markdown;
use crate::scenario::{RunResult, ScenarioResult, Target, TargetKind};

/// Merges the results in `folder`, where each scenario's is `NAME.json`, and reports them.
pub fn report(job: &Job, folder: &Path) -> Result<RunResult> {
    let plan: Plan = job.plan()?;
    let problem = Job::problem_in(&folder.join("prepared"));
    let target = Target { kind: TargetKind::GitHub, repository: "the staging repository".to_owned() };
    let mut merged =
        RunResult { schema: RunResult::SCHEMA, target, commit: Some(plan.sha.clone()), scenarios: Vec::new() };
    for name in &plan.scenarios {
        let saved = json::load::<RunResult>(&folder.join(format!("{name}.json")))
            .ok()
            .filter(|saved| saved.commit == merged.commit);
        match saved.and_then(|saved| {
            Some((saved.scenarios.into_iter().find(|scenario| scenario.name == *name)?, saved.target))
        }) {
            Some((scenario, target)) => {
                merged.scenarios.push(scenario);
                merged.target = target;
            }
            None => merged.scenarios.push(without_result(job, name, problem.is_some())),
        }
    }

    let mut document = markdown::run(&merged);
    if let Some(problem) = &problem {
        document.add("The workflows could not be prepared:").add(markdown::fence("text", problem));
    }
    // The comment matters more than the trend, so it is finished even if that fails.
    let trend =
        plan.thread.filter(|_| plan.is_nightly).map(|issue| nightly::record(job, issue, &merged, &mut document));
    job.say(plan.thread, plan.comment, "", document.add(job.run_link()))?;
    trend.transpose().map(|_| merged)
}

fn without_result(job: &Job, name: &str, is_unprepared: bool) -> ScenarioResult {
    let (cause, message) = match is_unprepared {
        true => (Cause::NotStarted, "it did not start"),
        false => (Cause::Unobserved, "its job left no result: it could not start, timed out or was cancelled"),
    };
    let mut result = ScenarioResult::named(name);
    result.add_failure(*Failure::new(cause, message).at(&job.run_url()));
    if !is_unprepared {
        (result.cost.usd, result.cost.complete) = (None, false);
    }
    result
}
