//! Renders results. Nothing here prints: the caller masks and writes what it gets.

pub mod markdown;
pub mod replay_terminal;
pub mod terminal;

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

/// `950`, `12.3k`, `4.1M`.
pub fn tokens(count: u64) -> String {
    match count {
        0..1_000 => count.to_string(),
        1_000..999_950 => format!("{:.1}k", count as f64 / 1e3),
        _ => format!("{:.1}M", count as f64 / 1e6),
    }
}
