//! The versioned, plain result of a replay.

use serde::{Deserialize, Serialize};

use super::evidence::Confidence;
use super::plan::Plan;
use crate::diff::{Difference, Output, Severity, markdown};
use crate::project::Revision;
use crate::{cost, text};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReplayResult {
    pub schema: u32,
    pub target: Target,
    /// The commit whose prompts ran, unless it was the working tree.
    pub commit: Option<String>,
    pub changed: bool,
    pub cases: Vec<CaseResult>,
    pub not_replayed: Vec<NotReplayed>,
    /// New agents that have no fixtures, which is an error.
    pub missing_fixtures: Vec<String>,
    pub cost: Cost,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Target {
    /// The scripted model. Its output and its costs are simulated.
    Sandbox,
    /// Whatever model the real engine reached.
    Engine,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Unchanged,
    Changed,
    Error,
    NotReplayed,
    /// In a dry run.
    Planned,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CaseResult {
    pub agent: String,
    pub case: String,
    pub outcome: Outcome,
    pub error: Option<String>,
    /// Whether the baseline came from anything but a real model.
    pub synthetic: bool,
    pub model: Option<String>,
    pub differences: Vec<Found>,
    /// How many samples of the current prompt were compared. The control is not one of them.
    pub samples: usize,
    pub control: bool,
    /// Whether the budget ran out before the sampling rule was done.
    #[serde(default)]
    pub cut_short: bool,
    /// How many of those runs came from the cache.
    pub cached: usize,
    /// The tool calls that the recording could not answer.
    pub misses: Vec<String>,
    /// What could not be compared.
    #[serde(default)]
    pub gaps: Vec<String>,
    /// What this run spent on the case, or in a dry run what one that finds no difference would.
    pub usd: Option<f64>,
    pub tokens: u64,
    pub prompt_hash: String,
    /// From `prompt.lock` to the current prompt.
    pub prompt_diff: String,
    pub baseline_outline: Vec<OutlineLine>,
    pub candidate_outline: Vec<OutlineLine>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Found {
    #[serde(flatten)]
    pub difference: Difference,
    pub confidence: Confidence,
    /// In how many of the samples.
    pub seen: usize,
    /// For one that the edit caused, the changed lines of the prompt, the likeliest first.
    pub prompt_lines: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NotReplayed {
    pub agent: String,
    pub reason: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cost {
    pub usd: Option<f64>,
    pub complete: bool,
    pub tokens: u64,
    pub budget_usd: f64,
}

/// A call or a file at depth 0, or a heading below it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OutlineLine {
    pub depth: u8,
    pub text: String,
}

impl ReplayResult {
    pub const SCHEMA: u32 = 1;

    pub fn new(target: Target, head: &Revision, plan: Plan, mut cases: Vec<CaseResult>, budget_usd: f64) -> Self {
        cases.sort_by(|a, b| (&a.agent, &a.case).cmp(&(&b.agent, &b.case)));
        let unfunded = cases.iter().filter(|case| case.outcome == Outcome::NotReplayed).map(|case| NotReplayed {
            agent: case.agent.clone(),
            reason: format!("the budget of {} ran out before its case {}", cost::dollars(budget_usd), case.case),
        });
        let usd = cases.iter().filter_map(|case| case.usd).fold(0.0, |total, usd| total + usd);
        let (complete, tokens) =
            (cases.iter().all(|case| case.usd.is_some()), cases.iter().map(|case| case.tokens).sum());
        Self {
            schema: Self::SCHEMA,
            target,
            commit: match head {
                Revision::Commit(commit) => Some(commit.sha.clone()),
                Revision::WorkingTree(_) => None,
            },
            changed: cases.iter().any(|case| case.outcome == Outcome::Changed),
            not_replayed: plan.not_replayed.into_iter().chain(unfunded).collect(),
            missing_fixtures: plan.missing_fixtures,
            cost: Cost { usd: (complete || usd > 0.0).then_some(usd), complete, tokens, budget_usd },
            cases,
        }
    }
}

impl CaseResult {
    /// What the samples showed, in a few words.
    pub fn headline(&self) -> String {
        let samples = text::count(self.samples, "sample") + if self.control { " and a control" } else { "" };
        let samples = if self.cut_short { samples + ", and then the budget ran out" } else { samples };
        let counted = self.differences.iter().filter(|found| found.difference.severity > Severity::Note).count();
        match self.outcome {
            Outcome::Unchanged => format!("no difference in {samples}"),
            Outcome::Changed => format!("{} in {samples}", text::count(counted, "difference")),
            Outcome::Error => "no verdict".to_owned(),
            Outcome::NotReplayed => "not replayed".to_owned(),
            Outcome::Planned => format!("would take {samples}"),
        }
    }
}

impl Found {
    pub fn judgement(&self, samples: usize) -> String {
        match self.confidence {
            _ if self.difference.severity == Severity::Note => "a note".to_owned(),
            Confidence::Caused => "caused by the edit".to_owned(),
            Confidence::Unstable => format!("unstable: seen in {} of {samples}", self.seen),
            Confidence::Drift => "drift: the old prompt does it too".to_owned(),
            Confidence::Unconfirmed => "unconfirmed: sampling stopped early".to_owned(),
        }
    }
}

pub fn outline(output: &Output) -> Vec<OutlineLine> {
    let top = |text: String| OutlineLine { depth: 0, text };
    let mut lines: Vec<OutlineLine> = output.types().map(|kind| top(kind.to_owned())).collect();
    for (added, word) in [(true, "add"), (false, "remove")] {
        lines.extend(
            output.labels(added).into_iter().map(|label| top(format!("{word} {} {}", label.text, label.place))),
        );
    }
    lines.sort_by(|a, b| a.text.cmp(&b.text));
    for file in &output.files {
        lines.push(top(file.path.clone()));
        let headings = file.path.ends_with(".md").then(|| markdown::headings(&file.added)).into_iter().flatten();
        lines.extend(headings.map(|heading| OutlineLine { depth: heading.level, text: heading.text }));
    }
    lines
}
