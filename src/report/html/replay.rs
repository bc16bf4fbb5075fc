//! The page of a replay.

use serde_json::{Value, json};
use similar::{Algorithm, DiffTag};

use crate::cost::{amount, dollars};
use crate::replay::record;
use crate::replay::result::{CaseResult, Outcome, OutlineLine, ReplayResult, Target};
use crate::report;
use crate::report::replay_headline::Headline;

/// The outcomes, the most urgent first, each with its tone and its words.
const OUTCOMES: [(Outcome, &str, &str); 4] = [
    (Outcome::Error, "bad", "without a verdict"),
    (Outcome::Changed, "warn", "changed"),
    (Outcome::Planned, "idle", "planned"),
    (Outcome::Unchanged, "good", "unchanged"),
];

pub fn replay(result: &ReplayResult) -> Result<String, minijinja::Error> {
    let with = |outcome: Outcome| result.cases.iter().filter(move |case| case.outcome == outcome);
    let headline = Headline::of(result);
    let cases = OUTCOMES
        .into_iter()
        .flat_map(|(outcome, tone, words)| with(outcome).map(move |case| section(case, tone, words)));
    let page = json!({
        "tone": headline.tone,
        "headline": headline.words,
        "target": report::replay_target(result),
        "commit": result.commit.as_ref().map(|sha| sha.get(..12).unwrap_or(sha)),
        "is_estimate": with(Outcome::Planned).next().is_some(),
        "cost": amount(result.cost.usd, result.cost.complete),
        "budget": dollars(result.cost.budget_usd),
        "missing_fixtures": result.missing_fixtures,
        "record_commands": result.missing_fixtures.iter().map(|agent| record::command(agent)).collect::<Vec<_>>(),
        "not_replayed": result.not_replayed,
        "cases": cases.collect::<Vec<_>>(),
    });
    super::render("replay.html", result.target == Target::Sandbox, &page)
}

fn section(case: &CaseResult, tone: &str, words: &str) -> Value {
    let differences = case.differences.iter().map(|found| json!([found, found.judgement(case.samples)]));
    // Without a candidate, the whole baseline would look removed.
    let is_compared = matches!(case.outcome, Outcome::Changed | Outcome::Unchanged);
    json!({
        "result": case,
        "tone": tone,
        "words": words,
        "headline": case.headline(),
        "differences": differences.collect::<Vec<_>>(),
        "outlines": is_compared.then(|| side_by_side(&case.baseline_outline, &case.candidate_outline)),
    })
}

/// Rows of whether the two sides agree, the baseline's line and the candidate's.
fn side_by_side<'a>(old: &'a [OutlineLine], new: &'a [OutlineLine]) -> Vec<(bool, [Option<&'a OutlineLine>; 2])> {
    let keys = |lines: &'a [OutlineLine]| lines.iter().map(|line| (line.depth, &line.text)).collect::<Vec<_>>();
    let mut rows = Vec::new();
    for step in similar::capture_diff_slices(Algorithm::Myers, &keys(old), &keys(new)) {
        let (old, new) = (&old[step.old_range()], &new[step.new_range()]);
        let pairs = (0..old.len().max(new.len())).map(|row| [old.get(row), new.get(row)]);
        rows.extend(pairs.map(|pair| (step.tag() == DiffTag::Equal, pair)));
    }
    rows
}
