//! Saved results: telling their kind, merging them, and rendering them in every format.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{html, junit, markdown, replay_terminal, terminal};
use crate::replay::result::{ReplayResult, Target};
use crate::scenario::{RunResult, TargetKind};
use crate::{secret, text};

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Saved {
    Run(RunResult),
    Replay(ReplayResult),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Terminal,
    Markdown,
    Json,
    Junit,
    Html,
}

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("it is not a result of `spectacles run` or `spectacles replay run`")]
    NoResult,
    #[error("it is in format {found}, and this version reads format {known}; upgrade spectacles to open it")]
    Newer { found: u64, known: u32 },
    #[error("it has no scenarios")]
    Empty,
    #[error("the result is damaged: {0}")]
    Damaged(#[from] serde_json::Error),
}

/// How the first result and the second differ, where one report could not be true of both.
#[derive(Debug, thiserror::Error)]
#[error("the first is {0}, and the second is {1}")]
pub struct Mismatch(String, String);

impl Saved {
    pub fn parse(document: &Value) -> Result<Self, Unreadable> {
        let found = document["schema"].as_u64().filter(|schema| *schema > 0).ok_or(Unreadable::NoResult)?;
        let is_replay = document.get("cases").is_some();
        let known = if is_replay { ReplayResult::SCHEMA } else { RunResult::SCHEMA };
        if found > u64::from(known) {
            Err(Unreadable::Newer { found, known })
        } else if is_replay {
            Ok(Self::Replay(ReplayResult::deserialize(document)?))
        } else if document.get("scenarios").is_some() && document.get("target").is_some() {
            let result = RunResult::deserialize(document)?;
            if result.scenarios.is_empty() { Err(Unreadable::Empty) } else { Ok(Self::Run(result)) }
        } else {
            Err(Unreadable::NoResult)
        }
    }

    pub fn merge(&mut self, other: Self) -> Result<(), Mismatch> {
        if let Some((ours, theirs)) = self.identity().into_iter().zip(other.identity()).find(|(a, b)| a != b) {
            return Err(Mismatch(ours, theirs));
        }
        match (self, other) {
            (Self::Run(ours), Self::Run(theirs)) => ours.scenarios.extend(theirs.scenarios),
            (Self::Replay(ours), Self::Replay(theirs)) => merge_replays(ours, theirs),
            _ => unreachable!("the kind is part of the identity"),
        }
        Ok(())
    }

    /// What a report says once for everything in it.
    fn identity(&self) -> [String; 3] {
        let (kind, is_simulated, commit) = match self {
            Self::Run(run) => ("a run of scenarios", run.target.kind == TargetKind::Sandbox, &run.commit),
            Self::Replay(replay) => ("a replay", replay.target == Target::Sandbox, &replay.commit),
        };
        [
            kind.to_owned(),
            if is_simulated { "simulated in the sandbox" } else { "live" }.to_owned(),
            commit.as_ref().map_or("of no commit".to_owned(), |sha| format!("of the commit {sha}")),
        ]
    }

    /// The whole report, masked.
    pub fn render(&self, format: Format) -> Result<String, Box<dyn std::error::Error>> {
        let mut document = serde_json::to_value(self)?;
        clean(&mut document);
        Ok(match (format, Self::parse(&document)?) {
            (Format::Json, _) => secret::masked_json(self),
            (Format::Terminal, Self::Run(run)) => terminal::summary(&run),
            (Format::Terminal, Self::Replay(replay)) => replay_terminal::summary(&replay),
            (Format::Markdown, Self::Run(run)) => markdown::run(&run).render(usize::MAX),
            (Format::Markdown, Self::Replay(replay)) => markdown::replay(&replay).render(usize::MAX),
            (Format::Junit, Self::Run(run)) => junit::run(&run).to_string()?,
            (Format::Junit, Self::Replay(replay)) => junit::replay(&replay).to_string()?,
            (Format::Html, Self::Run(run)) => html::run(&run)?,
            (Format::Html, Self::Replay(replay)) => html::replay(&replay)?,
        })
    }
}

fn merge_replays(ours: &mut ReplayResult, theirs: ReplayResult) {
    ours.changed |= theirs.changed;
    ours.cases.extend(theirs.cases);
    ours.not_replayed.extend(theirs.not_replayed);
    ours.not_replayed.sort_by(|a, b| (&a.agent, &a.reason).cmp(&(&b.agent, &b.reason)));
    ours.not_replayed.dedup_by(|a, b| (&a.agent, &a.reason) == (&b.agent, &b.reason));
    ours.missing_fixtures.extend(theirs.missing_fixtures);
    ours.missing_fixtures.sort();
    ours.missing_fixtures.dedup();
    let (cost, more) = (&mut ours.cost, theirs.cost);
    (cost.usd, cost.complete) = super::total([(cost.usd, cost.complete), (more.usd, more.complete)]);
    cost.tokens = cost.tokens.saturating_add(more.tokens);
    cost.budget_usd += more.budget_usd;
}

/// Masks before rendering, since a secret that has been escaped or cut is no longer recognised.
/// Also replaces the characters that XML cannot hold, and those that reorder the text around them.
fn clean(value: &mut Value) {
    let is_unfit = |c: char| {
        (c.is_control() && !matches!(c, '\n' | '\t'))
            || matches!(c, '\u{fffe}' | '\u{ffff}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    match value {
        Value::String(text) => {
            *text = secret::mask(&text::without_colour(text)).replace("\r\n", "\n").replace(is_unfit, "\u{fffd}");
        }
        Value::Array(items) => items.iter_mut().for_each(clean),
        Value::Object(entries) => entries.values_mut().for_each(clean),
        _ => {}
    }
}
