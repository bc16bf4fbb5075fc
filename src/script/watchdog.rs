//! Stops a script that computes without end.

use std::cell::Cell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use rhai::Engine;

const LIMIT: Duration = Duration::from_secs(5);

/// Ends a script that runs for five real seconds without a `reset`. Once tripped it stays so,
/// because array callbacks can turn Rhai's termination into an error that `catch` swallows.
#[derive(Clone)]
pub struct Watchdog(Rc<State>);

struct State {
    since: Cell<Instant>,
    tripped: Cell<bool>,
}

impl Watchdog {
    pub const MESSAGE: &str = "the script ran for 5 seconds without waiting; is a loop endless?";

    pub fn new() -> Self {
        Self(Rc::new(State { since: Cell::new(Instant::now()), tripped: Cell::new(false) }))
    }

    /// Guards `engine`, which also stops at its next operation once `stop` is true.
    pub fn guard(&self, engine: &mut Engine, stop: impl Fn() -> bool + 'static) {
        let watchdog = self.clone();
        engine.on_progress(move |_| {
            if watchdog.0.since.get().elapsed() > LIMIT {
                watchdog.0.tripped.set(true);
            }
            if watchdog.tripped() { Some(Self::MESSAGE.into()) } else { stop().then(|| "stopped".into()) }
        });
    }

    pub fn reset(&self) {
        self.0.since.set(Instant::now());
    }

    /// Takes time that the host spent off the script's account.
    pub fn excuse(&self, time: Duration) {
        self.0.since.set((self.0.since.get() + time).min(Instant::now()));
    }

    pub fn tripped(&self) -> bool {
        self.0.tripped.get()
    }
}
