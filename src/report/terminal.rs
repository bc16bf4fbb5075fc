//! Plain text for a terminal or a log.

use std::time::Duration;

use super::tokens_so_far;
use crate::cost::{Bill, amount, dollars};
use crate::judge::Failure;
use crate::scenario::{CostSummary, RunResult, ScenarioResult, Verdict};
use crate::text;

pub fn summary(result: &RunResult) -> String {
    let with_breakdown = result.scenarios.len() == 1;
    let mut blocks: Vec<String> = result.scenarios.iter().map(|scenario| block(scenario, with_breakdown)).collect();
    let counts =
        [Verdict::Passed, Verdict::Failed, Verdict::Error, Verdict::Skipped].into_iter().filter_map(|verdict| {
            let count = result.scenarios.iter().filter(|scenario| scenario.verdict == verdict).count();
            (count > 0).then(|| {
                format!("{count} {}", if verdict == Verdict::Error { "without a verdict" } else { verdict.as_str() })
            })
        });
    blocks.push(format!("{}, in {}", counts.collect::<Vec<_>>().join(", "), super::target(result)));
    blocks.join("\n\n")
}

pub(super) fn block(scenario: &ScenarioResult, with_breakdown: bool) -> String {
    let mut head = format!("{} {}", scenario.verdict.as_str().to_uppercase(), scenario.name);
    head.extend(scenario.failed_phase.as_ref().map(|phase| format!(" in the phase {phase}")));
    let mut lines = vec![head];
    if scenario.started_at.is_some() {
        let (cost, time) = (&scenario.cost, text::duration(Duration::from_secs(scenario.duration_s)));
        let state = scenario.final_state.as_ref().map(|state| format!("ended at {state} after ")).unwrap_or_default();
        lines.push(format!(
            "  {state}{time}; cost {} ({} tokens, {} Actions minutes)",
            cost.detail.amount(),
            tokens_so_far(cost.tokens, cost.complete),
            cost.actions_minutes
        ));
        lines.extend(with_breakdown.then(|| indent(&breakdown(cost))).filter(|table| !table.trim().is_empty()));
    }
    lines.extend(scenario.failures.iter().map(|found| format!("\n{}", indent(&failure(found)))));
    lines.extend(scenario.evidence_url.as_ref().map(|url| format!("\n  evidence: {url}")));
    lines.extend(scenario.warnings.iter().map(|warning| format!("  warning: {warning}")));
    lines.join("\n")
}

pub fn failure(failure: &Failure) -> String {
    let mut lines = vec![failure.message.clone()];
    // The innermost call says what failed, and the outermost where the scenario was.
    let outermost = failure.trace.iter().find(|call| Some(&call.file) == failure.trace.last().map(|last| &last.file));
    let calls = failure.trace.first().into_iter().chain(outermost.filter(|call| Some(*call) != failure.trace.first()));
    lines.extend(calls.map(|call| call.snippet()));
    if !failure.seen.is_empty() {
        lines.push(format!("last seen:\n{}", indent(&failure.seen.join("\n"))));
    }
    if let Some(run) = &failure.run {
        let job = run.job.as_ref().map(|job| format!(", job `{job}`")).unwrap_or_default();
        lines.push(format!("run: {}{job} ({}) {}", run.workflow, run.conclusion, run.url));
        lines.extend(run.log_excerpt.iter().map(|line| format!("  | {line}")));
    }
    let is_new = |url: &&String| failure.run.as_ref().is_none_or(|run| run.url != **url);
    lines.extend(failure.url.as_ref().filter(is_new).map(|url| format!("see {url}")));
    lines.join("\n")
}

fn breakdown(cost: &CostSummary) -> String {
    let mut rows = Vec::new();
    for (title, shares) in [("phase", &cost.by_phase), ("agent", &cost.by_agent)] {
        rows.extend((!shares.is_empty()).then(|| [title, "runs", "minutes", "tokens", "cost"].map(str::to_owned)));
        rows.extend(shares.iter().map(|share| {
            let (runs, minutes) = (share.runs.to_string(), share.actions_minutes.to_string());
            [
                format!("  {}", share.name),
                runs,
                minutes,
                tokens_so_far(share.tokens, share.complete),
                amount(share.usd, share.complete),
            ]
        }));
    }
    let sources = price_sources(&cost.detail);
    let priced = (!sources.is_empty()).then(|| format!("tokens priced by {}", sources.join(" and ")));
    let unknown = cost.detail.unknown.iter().map(|what| format!("not counted: {what}"));
    [table(&rows)].into_iter().chain(priced).chain(unknown).collect::<Vec<_>>().join("\n")
}

pub(super) fn price_sources(bill: &Bill) -> Vec<&'static str> {
    let mut sources: Vec<&str> = bill.models.iter().filter_map(|model| Some(model.price_source?.describe())).collect();
    sources.sort_unstable();
    sources.dedup();
    sources
}

pub fn bill(bill: &Bill) -> String {
    let mut rows =
        vec![["model", "input", "output", "cache read", "cache write", "cost", "priced by"].map(str::to_owned)];
    rows.extend(bill.models.iter().map(|cost| {
        let [input, output, read, write] =
            [cost.tokens.input, cost.tokens.output, cost.tokens.cache_read, cost.tokens.cache_write]
                .map(|count| count.to_string());
        let source = cost.price_source.map_or("nobody", |source| source.describe());
        [cost.model.clone(), input, output, read, write, amount(cost.usd, true), source.to_owned()]
    }));
    let mut lines: Vec<String> = (rows.len() > 1).then(|| table(&rows)).into_iter().collect();
    lines.extend(
        bill.actions_minutes.map(|minutes| format!("{minutes} Actions minutes: {}", dollars(bill.actions_usd))),
    );
    lines.extend(bill.unknown.iter().map(|what| format!("not counted: {what}")));
    lines.push(format!("total: {}", bill.amount()));
    lines.join("\n")
}

/// Aligns the first column to the left and the others to the right.
pub fn table<const N: usize>(rows: &[[String; N]]) -> String {
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).enumerate();
        cells
            .map(
                |(column, (cell, width))| {
                    if column == 0 { format!("{cell:<width$}") } else { format!("  {cell:>width$}") }
                },
            )
            .collect()
    };
    rows.iter().map(line).collect::<Vec<String>>().join("\n")
}

fn indent(text: &str) -> String {
    text.lines().map(|line| format!("  {line}")).collect::<Vec<_>>().join("\n")
}
