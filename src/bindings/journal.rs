//! What a scenario did, and when.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::judge::Failure;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Phase {
    pub name: String,
    pub started_at: Timestamp,
    pub ended_at: Timestamp,
    pub passed: bool,
}

/// Something that the script did in the human's place.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Move {
    pub at: Timestamp,
    pub phase: Option<String>,
    pub text: String,
}

/// News for whoever shows progress.
pub enum Event<'a> {
    /// What the runner is doing outside the script.
    Status(&'a str),
    PhaseStarted(&'a str),
    PhaseEnded(&'a Phase),
    Moved(&'a Move),
    Waiting(&'a str),
}

#[derive(Default)]
pub struct Journal {
    pub phases: Vec<Phase>,
    pub moves: Vec<Move>,
    pub failures: Vec<Failure>,
    pub assertions: usize,
    /// Whether the script has checked its `expectations.yml`.
    pub has_verified: bool,
    /// The innermost phase that an error has just left. It is forgotten if the script carries on.
    pub unwound_phase: Option<String>,
    /// The first issue that the script opened, and its URL.
    pub tracking_issue: Option<(u64, String)>,
    /// That issue's state when it was last seen.
    pub state: Option<String>,
}
