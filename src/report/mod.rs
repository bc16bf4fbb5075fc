//! Renders results. Nothing here prints: the caller masks and writes what it gets.

mod html;
mod junit;
pub mod markdown;
mod replay_headline;
pub mod replay_terminal;
mod saved;
pub mod terminal;

pub use saved::{Format, Saved};

use crate::replay::result::{ReplayResult, Target};
use crate::scenario::{RunResult, TargetKind};

/// What the run was against. Every report says so.
pub fn target(result: &RunResult) -> String {
    let commit =
        result.commit.as_ref().map(|sha| format!(", commit {}", sha.get(..12).unwrap_or(sha))).unwrap_or_default();
    match result.target.kind {
        TargetKind::Sandbox => format!("the sandbox (its agents, times and costs are simulated){commit}"),
        TargetKind::GitHub => format!("{} on GitHub{commit}", result.target.repository),
    }
}

pub fn replay_target(result: &ReplayResult) -> &'static str {
    match result.target {
        Target::Sandbox => "the sandbox's scripted model (its output and costs are simulated)",
        Target::Engine => "the agents' own engines",
    }
}

/// Adds up dollars, each with whether it is complete. A sum of nothing but unknowns and zeros stays unknown.
fn total(costs: impl IntoIterator<Item = (Option<f64>, bool)>) -> (Option<f64>, bool) {
    let (usd, complete) = costs
        .into_iter()
        .fold((0.0, true), |(sum, all), (usd, complete)| (sum + usd.unwrap_or(0.0), all && complete && usd.is_some()));
    ((complete || usd > 0.0).then_some(usd), complete)
}

/// `950`, `12.3k`, `4.1M`.
pub fn tokens(count: u64) -> String {
    match count {
        0..1_000 => count.to_string(),
        1_000..999_950 => format!("{:.1}k", count as f64 / 1e3),
        _ => format!("{:.1}M", count as f64 / 1e6),
    }
}

/// The same for a count that may be only a lower bound.
fn tokens_so_far(count: u64, complete: bool) -> String {
    match count {
        _ if complete => tokens(count),
        0 => "unknown".to_owned(),
        _ => format!("at least {}", tokens(count)),
    }
}
