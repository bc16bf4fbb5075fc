//! Phases, waits and timeouts.

use std::time::Duration;

use rhai::plugin::*;
use rhai::{Array, FnPtr};

use super::value::{magnitude, show};
use super::waiting::Scope;
use super::{Session, Step, host, session};
use crate::judge::Failure;
use crate::script::Native;
use crate::{clock, text};

#[export_module]
pub mod api {
    /// Runs `body` as the phase `name`, and gives its result. A failure inside names that phase.
    #[rhai_fn(return_raw, volatile)]
    pub fn phase(context: NativeCallContext, name: &str, body: FnPtr) -> Native<Dynamic> {
        let session = session(&context)?;
        let failures = session.journal.borrow().failures.len();
        session.enter_phase(name);
        let outcome = body.call_within_context(&context, ());
        let passed = outcome.is_ok() && session.journal.borrow().failures.len() == failures;
        session.leave_phase(passed);
        let unwound = &mut session.journal.borrow_mut().unwound_phase;
        *unwound = outcome.is_err().then(|| unwound.take().unwrap_or_else(|| name.to_owned()));
        outcome
    }

    /// The same, and fails if the phase takes longer than `timeout`.
    #[rhai_fn(name = "phase", return_raw, volatile)]
    pub fn phase_within(context: NativeCallContext, name: &str, timeout: Duration, body: FnPtr) -> Native<Dynamic> {
        let session = session(&context)?;
        session.push_deadline(Scope::Phase(name.to_owned()), timeout);
        let outcome = phase(context, name, body);
        session.pop_deadline();
        outcome
    }

    /// Polls `condition` until it is met, and gives its value. It is unmet while it gives `false`, `()` or an
    /// empty array or string. The wait fails when the pipeline does, or stalls.
    #[rhai_fn(return_raw, volatile)]
    pub fn wait_for(context: NativeCallContext, what: &str, condition: FnPtr) -> Native<Dynamic> {
        let since = session(&context)?.now();
        poll(&context, what, Some(&condition), |session, value| {
            if is_met(&value)? {
                session.asserted(1);
                return Ok(Some(value));
            }
            session.check_stall(what, since)?;
            session.pause(Duration::MAX).map(|()| None)
        })
    }

    /// The same, and fails if the condition is still unmet after `timeout`.
    #[rhai_fn(name = "wait_for", return_raw, volatile)]
    pub fn wait_within(context: NativeCallContext, what: &str, timeout: Duration, condition: FnPtr) -> Native<Dynamic> {
        let session = session(&context)?;
        session.push_deadline(Scope::Wait, timeout);
        let outcome = wait_for(context, what, condition);
        session.pop_deadline();
        outcome
    }

    /// Polls `condition` for `duration`, and fails the first time that it is unmet.
    #[rhai_fn(return_raw, volatile)]
    pub fn hold(context: NativeCallContext, what: &str, duration: Duration, condition: FnPtr) -> Native<()> {
        let since = session(&context)?.now();
        poll(&context, what, Some(&condition), |session, value| {
            session.asserted(1);
            if is_met(&value)? {
                return rest(session, clock::later(since, duration));
            }
            let held = text::duration(session.client().clock().since(since));
            Err(session.with_last_seen(Failure::mismatch(
                what,
                format!("it to hold for {}", text::duration(duration)),
                held,
            )))
        })
    }

    /// Lets `duration` pass, give or take a second, while the pipeline is watched for failures.
    #[rhai_fn(return_raw, volatile)]
    pub fn sleep(context: NativeCallContext, duration: Duration) -> Native<()> {
        let until = clock::later(session(&context)?.now(), duration);
        poll(&context, &format!("{} to pass", text::duration(duration)), None, |session, _| rest(session, until))
    }

    /// Sets the whole scenario's timeout, counted from its start. `--timeout` overrides it.
    #[rhai_fn(return_raw, volatile)]
    pub fn timeout(context: NativeCallContext, duration: Duration) -> Native<()> {
        session(&context).map(|session| session.set_timeout(duration))
    }
}

/// Looks at the pipeline, asks `condition`, and lets `next` end the wait or pause it.
fn poll<T>(
    context: &NativeCallContext,
    what: &str,
    condition: Option<&FnPtr>,
    next: impl Fn(&Session, Dynamic) -> Step<Option<T>>,
) -> Native<T> {
    host(context, |session| session.begin_wait(what))?;
    let session = session(context)?;
    let look = || {
        host(context, Session::observe)?;
        session.seen.borrow_mut().clear();
        let value = condition.map_or(Ok(Dynamic::UNIT), |condition| condition.call_within_context(context, ()))?;
        host(context, |session| next(session, value))
    };
    let outcome = loop {
        if let Some(outcome) = look().transpose() {
            break outcome;
        }
    };
    session.waiting_for.replace(None);
    outcome
}

fn rest(session: &Session, until: jiff::Timestamp) -> Step<Option<()>> {
    match clock::between(session.now(), until) {
        Duration::ZERO => Ok(Some(())),
        left => session.pause(left).map(|()| None),
    }
}

fn is_met(value: &Dynamic) -> Step<bool> {
    if magnitude(value).is_some() || value.is_fnptr() {
        let value = show(value);
        return Err(Failure::of_script(format!(
            "a condition gave {value}, which is neither met nor unmet; compare it"
        )));
    }
    let is_empty = value.read_lock::<Array>().is_some_and(|items| items.is_empty())
        || value.read_lock::<ImmutableString>().is_some_and(|text| text.is_empty());
    Ok(value.as_bool().unwrap_or(!value.is_unit() && !is_empty))
}
