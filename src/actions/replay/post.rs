//! Posts a replay's result. It runs apart from the agents, since only it has a token that can write.

use std::path::Path;

use super::{Plan, Shown};
use crate::actions::sticky::State;
use crate::actions::{Job, Result};
use crate::project::{files, json};
use crate::replay::result::{Outcome, ReplayResult};
use crate::replay::{candidate, fixture};
use crate::report::markdown::{self, Document};

/// Reports the result in `folder`, and gives it if there is one.
/// A job that was cancelled in the queue, or could not install its engine, has not started.
pub fn post(job: &Job, folder: &Path, has_started: bool) -> Result<Option<ReplayResult>> {
    let plan: Plan = job.plan()?;
    let result = json::load::<ReplayResult>(&folder.join("replay.json"))
        .ok()
        .filter(|result| result.commit.as_ref() == Some(&plan.head));
    let (comment, before) = job.sticky::<Shown>(plan.number)?.unzip();
    let problem = Job::problem_in(folder);
    // What is not known to have been saved counts as spent.
    let spent_usd = match &result {
        Some(result) => result.cost.usd.filter(|_| result.cost.complete).unwrap_or(plan.budget_usd),
        None if problem.is_some() || !has_started => 0.0,
        None => plan.budget_usd,
    };
    let spent_usd = spent_usd.max(0.0) + before.as_ref().map_or(0.0, |before| before.spent_usd);

    let mut shown = Shown { run_id: job.run_id, head: plan.head.clone(), spent_usd, ..Shown::default() };
    let mut document = Document::default();
    match &result {
        Some(result) => {
            let candidates = files::read_tree(&folder.join(candidate::FOLDER)).unwrap_or_default();
            shown.candidates = candidates.values().map(|file| fixture::hash([&file.bytes])).collect();
            shown.changed = result
                .cases
                .iter()
                .filter(|case| case.outcome == Outcome::Changed)
                .map(|case| case.agent.clone())
                .collect();
            shown.changed.dedup();
            document = markdown::replay(result);
            document.add(next_steps(result, !shown.candidates.is_empty()));
        }
        None => {
            let problem = problem
                .unwrap_or_else(|| "the job left no result: it could not start, timed out or was cancelled".to_owned());
            document.add(format!("### Prompt replay: ⚠️ no verdict at {}", markdown::short(&plan.head)));
            document.add(markdown::fence("text", &problem)).add("Comment `/replay` to try again.");
        }
    }
    // A slow run must not write over the report of a newer commit.
    let head = job.repo.proposal(plan.number)?.head.sha;
    let newer = before.filter(|before| head != plan.head && before.head == head);
    job.say(newer.is_none().then_some(plan.number), comment, &shown.marker(), document.add(job.run_link()))?;
    if let Some(newer) = newer {
        job.restate(plan.number, &Shown { spent_usd, ..newer })?;
    }
    Ok(result)
}

fn next_steps(result: &ReplayResult, has_candidates: bool) -> String {
    let mut steps = vec!["Next, a writer can comment:\n"];
    steps.extend(has_candidates.then_some("- `/accept-replay [agent]` to commit this output as the new baseline"));
    steps.extend(result.changed.then_some("- `/reject-replay [agent]` to mark the edit for revert"));
    steps.push("- `/replay [agent]` to run it again, with a new budget");
    steps.join("\n")
}
