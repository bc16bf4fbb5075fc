//! Expectations. Each checks its arguments' types, since Rhai's own comparisons do not.

use std::cmp::Ordering;
use std::rc::Rc;

use rhai::plugin::*;
use rhai::{Array, FnPtr};

use super::item::Item;
use super::value::{equal, incomparable, magnitude, show};
use super::{Step, host, session, strings};
use crate::judge::{self, Expectations, Failure};
use crate::script::Native;

#[export_module]
pub mod api {
    /// Fails unless `condition` is true.
    #[rhai_fn(return_raw, volatile)]
    pub fn expect(context: NativeCallContext, condition: Dynamic, what: &str) -> Native<()> {
        check(&context, || match condition.as_bool() {
            Ok(holds) => Ok((!holds).then(|| Failure::of_pipeline(format!("expected {what}")))),
            Err(_) => Err(Failure::of_script(format!("`expect` needs true or false, not {}", show(&condition)))),
        })
    }

    /// Checks `issue` and the repository against an `expectations.yml`, and reports every failure.
    #[rhai_fn(name = "expect", return_raw, volatile)]
    pub fn expect_all(context: NativeCallContext, issue: Item, expectations: Rc<Expectations>) -> Native<()> {
        let failures = host(&context, |session| {
            session.check_pull_kinds()?;
            let verified = judge::verify(&session.scene, &session.profile.borrow(), issue.number, &expectations)?;
            session.asserted(verified.checks);
            session.journal.borrow_mut().has_verified = true;
            Ok(verified.failures)
        })?;
        report(&context, failures)
    }

    /// Fails unless `actual` equals `expected`. Arrays and maps are compared item by item.
    #[rhai_fn(return_raw, volatile)]
    pub fn expect_eq(context: NativeCallContext, actual: Dynamic, expected: Dynamic, what: &str) -> Native<()> {
        compare(&context, what, "", &actual, &expected, equal)
    }

    /// Fails if `actual` equals `other`.
    #[rhai_fn(return_raw, volatile)]
    pub fn expect_ne(context: NativeCallContext, actual: Dynamic, other: Dynamic, what: &str) -> Native<()> {
        compare(&context, what, "anything but ", &actual, &other, |a, b| Ok(!equal(a, b)?))
    }

    /// Fails unless the number or duration `actual` is at least `least`.
    #[rhai_fn(return_raw, volatile)]
    pub fn expect_ge(context: NativeCallContext, actual: Dynamic, least: Dynamic, what: &str) -> Native<()> {
        compare(&context, what, "at least ", &actual, &least, |a, b| Ok(order(a, b)?.is_some_and(Ordering::is_ge)))
    }

    /// Fails unless the number or duration `actual` is at most `most`.
    #[rhai_fn(return_raw, volatile)]
    pub fn expect_le(context: NativeCallContext, actual: Dynamic, most: Dynamic, what: &str) -> Native<()> {
        compare(&context, what, "at most ", &actual, &most, |a, b| Ok(order(a, b)?.is_some_and(Ordering::is_le)))
    }

    /// Fails unless the string or array `actual` contains `part`.
    #[rhai_fn(return_raw, volatile)]
    pub fn expect_contains(context: NativeCallContext, actual: Dynamic, part: Dynamic, what: &str) -> Native<()> {
        compare(&context, what, "it to contain ", &actual, &part, |whole, part| match whole.read_lock::<Array>() {
            Some(items) => items.iter().try_fold(false, |found, item| Ok(found || equal(item, part)?)),
            None if whole.is_string() && part.is_string() => Ok(whole.to_string().contains(&part.to_string())),
            None if whole.is_unit() => Ok(false),
            None => Err(incomparable(whole, part)),
        })
    }

    /// Fails unless the regular expression `pattern` matches somewhere in `actual`.
    #[rhai_fn(return_raw, volatile)]
    pub fn expect_match(context: NativeCallContext, actual: Dynamic, pattern: &str, what: &str) -> Native<()> {
        compare(&context, what, "it to match ", &actual, &pattern.into(), |text, shown_pattern| {
            let regex = strings::regex(pattern).map_err(Failure::of_script)?;
            match text.read_lock::<ImmutableString>() {
                Some(text) => Ok(regex.is_match(&text)),
                None if text.is_unit() => Ok(false),
                None => Err(incomparable(text, shown_pattern)),
            }
        })
    }

    /// Runs `body` with its expectations soft: each failure is recorded, and the script goes on.
    #[rhai_fn(return_raw, volatile)]
    pub fn soft(context: NativeCallContext, body: FnPtr) -> Native<Dynamic> {
        let session = session(&context)?;
        session.softness.set(session.softness.get() + 1);
        let outcome = body.call_within_context(&context, ());
        session.softness.set(session.softness.get() - 1);
        outcome
    }

    /// Fails the scenario at once, also inside `soft`.
    #[rhai_fn(return_raw, volatile)]
    pub fn fail(context: NativeCallContext, message: &str) -> Native<()> {
        host(&context, |_| Err(Failure::of_pipeline(message)))
    }
}

fn compare(
    context: &NativeCallContext,
    what: &str,
    relation: &str,
    actual: &Dynamic,
    other: &Dynamic,
    holds: impl Fn(&Dynamic, &Dynamic) -> Step<bool>,
) -> Native<()> {
    check(context, || {
        Ok((!holds(actual, other)?)
            .then(|| Failure::mismatch(what, format!("{relation}{}", show(other)), show(actual))))
    })
}

fn check(context: &NativeCallContext, failure: impl FnOnce() -> Step<Option<Box<Failure>>>) -> Native<()> {
    let failure = host(context, |session| {
        session.asserted(1);
        failure()
    })?;
    report(context, failure.map(|failure| *failure).into_iter().collect())
}

/// Records `failures`, and ends the scenario with the last of them unless they are soft.
fn report(context: &NativeCallContext, mut failures: Vec<Failure>) -> Native<()> {
    host(context, |session| {
        let fatal = if session.softness.get() == 0 { failures.pop() } else { None };
        failures.into_iter().for_each(|failure| session.record(Box::new(failure), session.trace(context)));
        fatal.map_or(Ok(()), |failure| Err(Box::new(failure)))
    })
}

/// `None` when `actual` is missing, which meets no bound.
fn order(actual: &Dynamic, bound: &Dynamic) -> Step<Option<Ordering>> {
    match (magnitude(actual), magnitude(bound)) {
        (Some(a), Some(b)) if a.0 == b.0 => Ok(a.1.partial_cmp(&b.1)),
        (None, Some(_)) if actual.is_unit() => Ok(None),
        _ => Err(incomparable(actual, bound)),
    }
}
