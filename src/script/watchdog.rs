//! Stops a script that computes, or grows, without end.

use std::alloc::System;
use std::cell::Cell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use cap::Cap;
use rhai::Engine;

use super::Diagnostic;

const LIMIT: Duration = Duration::from_secs(5);
const TOO_LONG: &str = "the script ran for 5 seconds without waiting; is a loop endless?";

const MAX_HEAP_BYTES: usize = 512 << 20;
const TOO_LARGE: &str = "the script needs more memory than the limit of 512 MiB";

/// Only counts. Rhai limits each value's size, but not their sum.
#[global_allocator]
static HEAP: Cap<System> = Cap::new(System, usize::MAX);

/// Ends a script that runs for five real seconds without a `reset`, or fills the heap. Once tripped it
/// stays so, because array callbacks can turn Rhai's termination into an error that `catch` swallows.
#[derive(Clone)]
pub struct Watchdog(Rc<State>);

struct State {
    since: Cell<Instant>,
    tripped: Cell<Option<&'static str>>,
}

impl Watchdog {
    pub fn new() -> Self {
        Self(Rc::new(State { since: Cell::new(Instant::now()), tripped: Cell::new(None) }))
    }

    /// Guards `engine`, which also stops at its next operation once `stop` is true.
    pub fn guard(&self, engine: &mut Engine, stop: impl Fn() -> bool + 'static) {
        let watchdog = self.clone();
        engine.on_progress(move |_| {
            let State { since, tripped } = &*watchdog.0;
            let too_long = || (since.get().elapsed() > LIMIT).then_some(TOO_LONG);
            tripped.set(tripped.get().or_else(too_long).or((HEAP.allocated() > MAX_HEAP_BYTES).then_some(TOO_LARGE)));
            tripped.get().or_else(|| stop().then_some("stopped")).map(Into::into)
        });
    }

    pub fn reset(&self) {
        self.0.since.set(Instant::now());
    }

    /// Takes time that the host spent off the script's account.
    pub fn excuse(&self, time: Duration) {
        self.0.since.set((self.0.since.get() + time).min(Instant::now()));
    }

    /// Fails if it has ended the script, whatever the script made of that.
    pub fn check(&self) -> Result<(), Diagnostic> {
        self.0.tripped.get().map_or(Ok(()), |reason| Err(Diagnostic::new(reason)))
    }
}
