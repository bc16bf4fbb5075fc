//! A run of scenarios.

use std::time::Duration;

use super::{Document, code, details, fence, link, table, text};
use crate::clock::between;
use crate::cost::amount;
use crate::judge::Failure;
use crate::report::{self, tokens_so_far};
use crate::scenario::{RunResult, ScenarioResult, Verdict};

const MAX_FAILURES: usize = 10;
const MAX_RUNS: usize = 60;

pub fn run(result: &RunResult) -> Document {
    let mut document = Document::default();
    let worst = [Verdict::Failed, Verdict::Error, Verdict::Skipped];
    let worst = worst.into_iter().find(|verdict| result.scenarios.iter().any(|scenario| scenario.verdict == *verdict));
    document.add(format!("### Scenarios: {}", badge(worst.unwrap_or(Verdict::Passed))));
    document.add(format!("Run in {}.", text(&report::target(result))));
    let head = ["Scenario", "Verdict", "Final state", "Duration", "Actions minutes", "Tokens", "Cost", "Staging"];
    document.add(table(head, result.scenarios.iter().map(row)));
    for scenario in &result.scenarios {
        for failure in scenario.failures.iter().take(MAX_FAILURES) {
            add_failure(&mut document, scenario, failure);
        }
        if let Some(more @ 1..) = scenario.failures.len().checked_sub(MAX_FAILURES) {
            document.add(format!("{} has {more} more failures, which are in its saved result.", code(&scenario.name)));
        }
        for warning in &scenario.warnings {
            document.add(format!("⚠️ {}: {}", code(&scenario.name), text(warning)));
        }
        if !scenario.phases.is_empty() {
            document.add_detail(format!("{}: {}", code(&scenario.name), timeline(scenario)));
        }
        if !scenario.runs.is_empty() {
            document.add_detail(details("Staging runs and their cost", &runs(scenario)));
        }
    }
    document
}

pub fn badge(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Passed => "✅ passed",
        Verdict::Failed => "❌ failed",
        Verdict::Error => "⚠️ no verdict",
        Verdict::Skipped => "⏭️ not run",
    }
}

fn row(scenario: &ScenarioResult) -> [String; 8] {
    let (cost, has_run) = (&scenario.cost, scenario.started_at.is_some());
    let measured = |value: String| if has_run { value } else { "–".to_owned() };
    let phase = scenario.failed_phase.as_ref().map(|phase| format!(" in {}", code(phase))).unwrap_or_default();
    let links = [("issue", &scenario.issue_url), ("evidence", &scenario.evidence_url)];
    let links: Vec<String> = links.iter().filter_map(|(label, url)| Some(link(label, url.as_ref()?))).collect();
    [
        code(&scenario.name),
        format!("{}{phase}", badge(scenario.verdict)),
        scenario.final_state.as_deref().map_or("–".to_owned(), code),
        measured(crate::text::duration(Duration::from_secs(scenario.duration_s))),
        measured(cost.actions_minutes.to_string()),
        measured(tokens_so_far(cost.tokens, cost.complete)),
        text(&amount(cost.usd, cost.complete)),
        links.join(", "),
    ]
}

fn add_failure(document: &mut Document, scenario: &ScenarioResult, failure: &Failure) {
    let phase = failure.phase.as_ref().map(|phase| format!(", phase {}", code(phase))).unwrap_or_default();
    let log = failure.run.as_ref().map(|run| link(&format!("log of {}", code(&run.workflow)), &run.url));
    let page = failure
        .url
        .iter()
        .filter(|url| failure.run.as_ref().is_none_or(|run| run.url != **url))
        .map(|url| link("details", url));
    let links: Vec<String> = log.into_iter().chain(page).collect();
    let links = if links.is_empty() { String::new() } else { format!(" ({})", links.join(", ")) };
    document.add(format!("**{}{phase}:** {}{links}", code(&scenario.name), text(&failure.message)));
    let whole = report::terminal::failure(failure);
    if whole.lines().count() > 2 {
        document.add_detail(details("Script line, what was last seen, and the log", &fence("text", &whole)));
    }
}

fn timeline(scenario: &ScenarioResult) -> String {
    let mut phases: Vec<(&str, Duration, bool)> = Vec::new();
    for phase in &scenario.phases {
        let time = between(phase.started_at, phase.ended_at);
        match phases.last_mut().filter(|(name, ..)| *name == phase.name) {
            Some(last) => *last = (last.0, last.1 + time, phase.passed),
            None => phases.push((&phase.name, time, phase.passed)),
        }
    }
    let steps = phases.iter().map(|(name, time, passed)| {
        format!("{} {}{}", text(name), crate::text::duration(*time), if *passed { "" } else { " ❌" })
    });
    steps.collect::<Vec<_>>().join(" → ")
}

/// The runs that had an agent or went wrong. The rest only routed events, until clean-up cancelled them.
fn runs(scenario: &ScenarioResult) -> String {
    let notable = scenario.runs.iter().filter(|run| {
        run.agent.is_some() || !matches!(run.conclusion.as_deref(), Some("success" | "skipped" | "cancelled"))
    });
    let rows = notable.take(MAX_RUNS).map(|run| {
        [
            link(&code(run.agent.as_ref().unwrap_or(&run.workflow)), &run.url),
            text(run.phase.as_deref().unwrap_or("–")),
            text(run.conclusion.as_deref().unwrap_or("unfinished")),
            crate::text::duration(between(run.created_at, run.updated_at)),
            text(&amount(run.usd, !run.partial)),
        ]
    });
    table(["Run", "Phase", "Conclusion", "Duration", "Cost"], rows)
}
