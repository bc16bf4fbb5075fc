//! How long the pipeline has been seen doing nothing.

use std::time::Duration;

use jiff::Timestamp;

use super::runs::Changes;
use super::{Profile, RunLog};
use crate::github::Client;

/// A queued run does not reset the count, since most turn out to be skipped; it only suspends it.
pub struct Quiet {
    observed: Duration,
    is_busy: bool,
    last_look: (Timestamp, Duration),
    /// Our last move, until some run starts after it.
    pub unanswered_move: Option<String>,
}

impl Quiet {
    pub fn new(client: &Client) -> Self {
        let last_look = (client.clock().now(), client.blind_time());
        Self { observed: Duration::ZERO, is_busy: false, last_look, unanswered_move: None }
    }

    /// The time since the last move or the last run that did work. Zero while anything is queued or running.
    pub fn duration(&self) -> Duration {
        if self.is_busy { Duration::ZERO } else { self.observed }
    }

    pub fn moved(&mut self, client: &Client, description: &str) {
        *self = Self { is_busy: self.is_busy, unanswered_move: Some(description.to_owned()), ..Self::new(client) };
    }

    pub fn look(&mut self, client: &Client, runs: &RunLog, changes: &Changes, profile: &Profile) {
        let (then, blind_then) = std::mem::replace(&mut self.last_look, (client.clock().now(), client.blind_time()));
        let blind = client.blind_time().saturating_sub(blind_then);
        self.observed += client.clock().since(then).saturating_sub(blind);

        let mut finished = changes.finished.iter().filter_map(|id| runs.get(*id));
        if finished.any(|tracked| tracked.did_work() && !profile.ignores(tracked.run.workflow())) {
            self.observed = Duration::ZERO;
        }
        if changes.appeared.iter().filter_map(|id| runs.get(*id)).any(|tracked| tracked.run.event != "schedule") {
            self.unanswered_move = None;
        }
        self.is_busy = runs.iter().any(|tracked| tracked.run.is_live() && !profile.ignores(tracked.run.workflow()));
    }
}
