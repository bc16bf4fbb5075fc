//! A prompt replay.

use super::{Document, code, details, fence, short, text};
use crate::cost::{amount, dollars};
use crate::diff::Severity;
use crate::replay::record;
use crate::replay::result::{CaseResult, Found, Outcome, ReplayResult};
use crate::report;
use crate::report::replay_headline::Headline;

const MAX_DIFFERENCES: usize = 25;

pub fn replay(result: &ReplayResult) -> Document {
    let mut document = Document::default();
    let Headline { sign, words, .. } = Headline::of(result);
    document.add(format!("### Prompt replay: {sign}{}", words.to_lowercase()));
    for agent in &result.missing_fixtures {
        let command = code(&record::command(agent));
        document.add(format!(
            "❌ {} is new and has no fixture set. Record one with {command}, or list it under `replay.exempt`.",
            code(agent)
        ));
    }

    let mut shown_diffs: Vec<&str> = Vec::new();
    for case in result.cases.iter().filter(|case| case.outcome != Outcome::NotReplayed) {
        add_case(&mut document, case);
        // An edit of a shared fragment is the same for every agent.
        if !case.prompt_diff.is_empty() && !shown_diffs.contains(&case.prompt_diff.as_str()) {
            document.add_detail(details("The prompt's diff", &fence("diff", &case.prompt_diff)));
            shown_diffs.push(&case.prompt_diff);
        }
    }
    for skip in result.not_replayed.iter().filter(|skip| !result.missing_fixtures.contains(&skip.agent)) {
        document.add(format!("{} was not replayed: {}.", code(&skip.agent), text(&skip.reason)));
    }
    if !result.cases.is_empty() {
        let commit = result.commit.as_ref().map(|sha| format!(" at {}", short(sha))).unwrap_or_default();
        let spent = format!("{} of {}", amount(result.cost.usd, result.cost.complete), dollars(result.cost.budget_usd));
        let (target, tokens) = (report::replay_target(result), report::tokens(result.cost.tokens));
        document.add(format!("Replayed{commit} against {target}, for {} ({tokens} tokens).", text(&spent)));
    }
    document
}

fn add_case(document: &mut Document, case: &CaseResult) {
    let mut facts: Vec<String> = case.model.iter().map(|model| code(model)).collect();
    facts.push(text(&amount(case.usd, true)));
    facts.extend((case.cached > 0).then(|| format!("{} from the cache", case.cached)));
    facts.extend(case.synthetic.then(|| "synthetic baseline".to_owned()));
    facts.extend((!case.misses.is_empty()).then(|| {
        format!("{} that the recording could not answer", crate::text::count(case.misses.len(), "tool call"))
    }));
    let mut lines = vec![format!(
        "**{}**, case {}: {} ({})\n",
        code(&case.agent),
        code(&case.case),
        case.headline(),
        facts.join(", ")
    )];
    lines.extend(case.differences.iter().take(MAX_DIFFERENCES).map(|found| item(found, case.samples)));
    lines.extend(
        case.differences
            .len()
            .checked_sub(MAX_DIFFERENCES)
            .filter(|more| *more > 0)
            .map(|more| format!("- and {more} more")),
    );
    lines.extend(case.gaps.iter().map(|gap| format!("- not compared: {}", text(gap))));
    document.add(lines.join("\n").trim_end());
    if let Some(error) = &case.error {
        document.add(fence("text", error));
    }
}

fn item(found: &Found, samples: usize) -> String {
    let mark = if found.difference.severity == Severity::High { "❗ " } else { "" };
    let lines = found.prompt_lines.iter().map(|line| format!("\n  - {}", code(line)));
    let message = text(&crate::text::truncate(&found.difference.message, 300));
    format!("- {mark}{message} — _{}_{}", found.judgement(samples), lines.collect::<String>())
}
