//! The script API, one file for each namespace.

mod api;
mod cost;
mod diff;
mod expect;
mod fixture;
mod github;
mod item;
mod journal;
mod output;
mod pipeline;
#[cfg(test)]
mod reference;
mod session;
mod strings;
mod time;
mod value;
mod wait;
mod waiting;

use std::rc::Rc;

use rhai::{Dynamic, Engine, NativeCallContext};

pub use fixture::{Fixture, IssueDraft};
pub use journal::{Event, Journal, Move, Phase};
pub use session::{Session, Settings};

use crate::judge::Failure;
use crate::script::{self, Native};

/// What the host's side of a function returns. A failure ends the scenario, whatever the script does next.
type Step<T> = Result<T, Box<Failure>>;

/// An engine with the whole scenario API. It can compile; to run it needs `attach`.
pub fn engine() -> Engine {
    let mut engine = script::engine();
    script::track_calls(&mut engine);
    api::install(&mut engine, api::Users::Scenarios);
    engine
}

/// An engine for replay policies, which compare two outputs and reach nothing else.
pub fn policy_engine() -> Engine {
    let mut engine = script::engine();
    api::install(&mut engine, api::Users::Policies);
    engine
}

pub fn attach(engine: &mut Engine, session: &Rc<Session>) {
    engine.set_default_tag(Dynamic::from(session.clone()));
    let watched = session.clone();
    session.watchdog.guard(engine, move || watched.must_stop());
}

fn session(context: &NativeCallContext) -> Native<Rc<Session>> {
    context.engine().default_tag().clone().try_cast().ok_or_else(|| "this function needs a running scenario".into())
}

/// Runs the host's side of a function, and latches its failure so that no `catch` can undo it.
fn host<T>(context: &NativeCallContext, work: impl FnOnce(&Session) -> Step<T>) -> Native<T> {
    let session = session(context)?;
    session.work(work).map_err(|failure| {
        let message = failure.message.clone();
        session.stop_with(failure, session.trace(context));
        message.into()
    })
}
