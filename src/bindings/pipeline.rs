//! `pipeline::`, what the runner knows of the pipeline as a whole.

use std::time::Duration;

use rhai::Map;
use rhai::plugin::*;

use super::item::Item;
use super::{Session, Step, host, session};
use crate::judge::Failure;
use crate::script::Native;
use crate::text;

#[export_module]
pub mod api {
    /// Describes the pipeline, as `#{workflows, ignore, halt_label, states, pull_kinds}`. Every key is
    /// optional. Call it before the first move, so that it holds even if the script is cut off.
    #[rhai_fn(return_raw, volatile)]
    pub fn describe(context: NativeCallContext, profile: Map) -> Native<()> {
        host(&context, |session| {
            session.profile.replace(rhai::serde::from_dynamic(&profile.into()).map_err(Failure::of_script)?);
            session.check_pull_kinds()
        })
    }

    /// Says that the halt label is expected on `item`. Anywhere else it fails the scenario.
    #[rhai_fn(return_raw, volatile)]
    pub fn allow_halt(context: NativeCallContext, item: Item) -> Native<()> {
        session(&context).map(|session| session.allowed_halts.borrow_mut().push(item.number))
    }

    /// For how long the pipeline has done nothing. Zero while a run is queued or running.
    #[rhai_fn(return_raw, volatile)]
    pub fn idle(context: NativeCallContext) -> Native<Duration> {
        host(&context, |session| {
            session.observe_runs()?;
            let idle = session.quiet.borrow().duration();
            session.saw("idle for".to_owned(), text::duration(idle));
            Ok(idle)
        })
    }

    /// Sets how long the pipeline may do nothing during a wait before it counts as stalled.
    #[rhai_fn(return_raw, volatile)]
    pub fn stall_after(context: NativeCallContext, duration: Duration) -> Native<()> {
        session(&context).map(|session| session.settle.set(duration))
    }
}

impl Session {
    /// A misspelt kind would count zero pull requests, and only at the end of a paid run.
    pub(super) fn check_pull_kinds(&self) -> Step<()> {
        let profile = self.profile.borrow();
        let known = || profile.pull_kinds.iter().map(|kind| kind.name.as_str());
        let mut expected = self.settings.fixture.expectations.iter().flat_map(|expected| expected.prs.kinds.keys());
        match expected.find(|kind| !known().any(|known| known.eq_ignore_ascii_case(kind))) {
            Some(kind) => Err(Failure::of_script(format!(
                "expectations.yml counts PRs of the unknown kind `{kind}`; {}",
                text::nearest(kind, known())
                    .map_or("`pipeline::describe` declared none".to_owned(), |name| format!("the nearest is `{name}`"))
            ))),
            None => Ok(()),
        }
    }
}
