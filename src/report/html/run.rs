//! The page of a run of scenarios.

use serde_json::{Value, json};

use super::timeline;
use crate::cost::amount;
use crate::judge::Failure;
use crate::report;
use crate::scenario::{RunResult, ScenarioResult, TargetKind, Verdict};
use crate::script::Location;

/// The verdicts, the most urgent first, each with its tone and its words.
const VERDICTS: [(Verdict, &str, &str); 4] = [
    (Verdict::Failed, "bad", "failed"),
    (Verdict::Error, "warn", "without a verdict"),
    (Verdict::Skipped, "idle", "not run"),
    (Verdict::Passed, "good", "passed"),
];

pub fn run(result: &RunResult) -> Result<String, minijinja::Error> {
    let (mut scenarios, mut counts) = (Vec::new(), Vec::new());
    for (verdict, tone, words) in VERDICTS {
        let with_it: Vec<_> = result.scenarios.iter().filter(|scenario| scenario.verdict == verdict).collect();
        counts.extend((!with_it.is_empty()).then(|| format!("{} {words}", with_it.len())));
        scenarios.extend(with_it.into_iter().map(|scenario| section(scenario, tone, words)));
    }
    let (usd, complete) = report::total(result.scenarios.iter().map(|one| (one.cost.usd, one.cost.complete)));
    let started_at = result.scenarios.iter().filter_map(|scenario| scenario.started_at).min();
    let page = json!({
        "counts": counts.join(", "),
        "target": report::target(result),
        "started": started_at.map(|time| time.strftime("%Y-%m-%d %H:%M UTC").to_string()),
        "cost": amount(usd, complete),
        "scenarios": scenarios,
    });
    super::render("run.html", result.target.kind == TargetKind::Sandbox, &page)
}

fn section(scenario: &ScenarioResult, tone: &str, words: &str) -> Value {
    json!({
        "result": scenario,
        "tone": tone,
        "words": words,
        "failures": scenario.failures.iter().map(failure).collect::<Vec<_>>(),
        "timeline": timeline::of(scenario),
        "priced_by": report::terminal::price_sources(&scenario.cost.detail),
    })
}

/// The scenario's own line comes first, since that is the one its author knows.
fn failure(failure: &Failure) -> Value {
    json!({ "found": failure, "calls": failure.trace.iter().rev().map(call).collect::<Vec<_>>() })
}

/// The line, cut around the word at the column.
fn call(at: &Location) -> Value {
    let (before, word, after) = (&at.text[..at.word().start], &at.text[at.word()], &at.text[at.word().end..]);
    json!({ "file": at.file, "line": at.line, "before": before.trim_start(), "word": word, "after": after })
}
