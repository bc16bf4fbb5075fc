//! Shares one budget among samples that run at the same time.

use std::sync::{Condvar, Mutex, PoisonError};

/// Not worth starting an engine for less.
const MIN_GRANT_USD: f64 = 0.01;

pub struct Purse {
    cap: f64,
    state: Mutex<State>,
    refunded: Condvar,
}

struct State {
    left: f64,
    in_flight: usize,
}

impl Purse {
    /// `cap` is the most that one sample may spend.
    pub fn new(budget: f64, cap: f64) -> Self {
        Self { cap, state: Mutex::new(State { left: budget, in_flight: 0 }), refunded: Condvar::new() }
    }

    /// Sets aside what a sample may spend: the cap, or all that is left. `None` if that is below `estimate`.
    pub fn reserve(&self, estimate: Option<f64>) -> Option<f64> {
        let state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let is_tight = |state: &mut State| state.left < self.cap && state.in_flight > 0;
        let mut state = self.refunded.wait_while(state, is_tight).unwrap_or_else(PoisonError::into_inner);
        let grant = state.left.min(self.cap);
        if grant < estimate.unwrap_or(0.0).min(self.cap).max(MIN_GRANT_USD) {
            return None;
        }
        *state = State { left: state.left - grant, in_flight: state.in_flight + 1 };
        Some(grant)
    }

    /// Returns what a sample did not spend. An unknown cost counts as the whole grant.
    pub fn settle(&self, grant: f64, spent: Option<f64>) {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        *state = State { left: state.left + grant - spent.unwrap_or(grant), in_flight: state.in_flight - 1 };
        self.refunded.notify_all();
    }
}
