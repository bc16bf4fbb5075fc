//! A replay as plain text.

use crate::cost::{amount, dollars};
use crate::diff::Severity;
use crate::replay::result::{CaseResult, Outcome, ReplayResult, Target};
use crate::text;

pub fn summary(result: &ReplayResult) -> String {
    let mut blocks: Vec<String> =
        result.cases.iter().filter(|case| case.outcome != Outcome::NotReplayed).map(block).collect();
    let skipped: Vec<String> =
        result.not_replayed.iter().map(|skip| format!("{}: not replayed: {}", skip.agent, skip.reason)).collect();
    blocks.extend((!skipped.is_empty()).then(|| skipped.join("\n")));
    if blocks.is_empty() {
        return "No prompt changed, so there is nothing to replay.".to_owned();
    }
    let (cost, budget) = (amount(result.cost.usd, result.cost.complete), dollars(result.cost.budget_usd));
    let mut closing = match result.cases.iter().any(|case| case.outcome == Outcome::Planned) {
        true => format!("Estimate: {cost} of the budget of {budget}. A case that differs takes two more runs."),
        false => format!("Spent {cost} of {budget}, against {}.", super::replay_target(result)),
    };
    if result.target == Target::Sandbox && result.cases.iter().any(|case| case.outcome == Outcome::Planned) {
        closing.push_str(" In the sandbox, costs are simulated.");
    }
    if result.cases.iter().any(|case| case.outcome == Outcome::Changed) {
        closing.push_str(
            "\nNext: `spectacles replay accept` makes this the baseline, and `spectacles replay reject` discards it.",
        );
    }
    blocks.push(closing);
    blocks.join("\n\n")
}

pub(super) fn block(case: &CaseResult) -> String {
    let mut facts: Vec<String> = case.model.iter().cloned().collect();
    facts.push(amount(case.usd, true));
    facts.extend((case.cached > 0).then(|| format!("{} from the cache", case.cached)));
    facts.extend(case.synthetic.then(|| "synthetic baseline".to_owned()));
    let mut lines = vec![format!("{}/{}: {} ({})", case.agent, case.case, case.headline(), facts.join(", "))];
    lines.extend(case.error.iter().flat_map(|error| error.lines()).map(|line| format!("  {line}")));
    for found in &case.differences {
        let mark = if found.difference.severity == Severity::High { "high; " } else { "" };
        lines.push(format!("  - {} ({mark}{})", found.difference.message, found.judgement(case.samples)));
        lines.extend(found.prompt_lines.iter().map(|line| format!("      prompt: {line}")));
    }
    lines.extend(case.gaps.iter().map(|gap| format!("  not compared: {gap}")));
    if let Some(first) = case.misses.first() {
        let calls = text::count(case.misses.len(), "tool call");
        lines.push(format!("  the recording had no answer to {calls}, such as {}", text::truncate(first, 120)));
    }
    lines.join("\n")
}
