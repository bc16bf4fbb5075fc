//! Durations, written as `90.seconds`, `5.minutes` or `1.5.hours`.

use rhai::plugin::*;

use super::value::magnitude;
use crate::script::Native;
use crate::text;

/// Anything longer is a mistake, and sums of these cannot overflow.
const MAX_SECONDS: f64 = 366.0 * 24.0 * 3600.0;

#[export_module]
pub mod api {
    pub type Duration = std::time::Duration;

    /// That many seconds, as in `90.seconds`.
    #[rhai_fn(get = "seconds", return_raw)]
    pub fn seconds(count: i64) -> Native<Duration> {
        duration(count as f64)
    }

    /// That many minutes, as in `5.minutes`.
    #[rhai_fn(get = "minutes", return_raw)]
    pub fn minutes(count: i64) -> Native<Duration> {
        duration(count as f64 * 60.0)
    }

    /// That many hours, as in `2.hours`.
    #[rhai_fn(get = "hours", return_raw)]
    pub fn hours(count: i64) -> Native<Duration> {
        duration(count as f64 * 3600.0)
    }

    #[rhai_fn(get = "seconds", return_raw)]
    pub fn fractional_seconds(count: f64) -> Native<Duration> {
        duration(count)
    }

    #[rhai_fn(get = "minutes", return_raw)]
    pub fn fractional_minutes(count: f64) -> Native<Duration> {
        duration(count * 60.0)
    }

    #[rhai_fn(get = "hours", return_raw)]
    pub fn fractional_hours(count: f64) -> Native<Duration> {
        duration(count * 3600.0)
    }

    #[rhai_fn(name = "+", return_raw)]
    pub fn add(a: Duration, b: Duration) -> Native<Duration> {
        duration((a + b).as_secs_f64())
    }

    #[rhai_fn(name = "*", return_raw)]
    pub fn multiply(a: Duration, times: i64) -> Native<Duration> {
        duration(a.as_secs_f64() * times as f64)
    }

    #[rhai_fn(name = "==", return_raw)]
    pub fn equal(a: Duration, b: Dynamic) -> Native<bool> {
        Ok(a.as_secs_f64() == other(&b)?)
    }

    #[rhai_fn(name = "!=", return_raw)]
    pub fn unequal(a: Duration, b: Dynamic) -> Native<bool> {
        Ok(a.as_secs_f64() != other(&b)?)
    }

    #[rhai_fn(name = "<", return_raw)]
    pub fn less(a: Duration, b: Dynamic) -> Native<bool> {
        Ok(a.as_secs_f64() < other(&b)?)
    }

    #[rhai_fn(name = "<=", return_raw)]
    pub fn at_most(a: Duration, b: Dynamic) -> Native<bool> {
        Ok(a.as_secs_f64() <= other(&b)?)
    }

    #[rhai_fn(name = ">", return_raw)]
    pub fn greater(a: Duration, b: Dynamic) -> Native<bool> {
        Ok(a.as_secs_f64() > other(&b)?)
    }

    #[rhai_fn(name = ">=", return_raw)]
    pub fn at_least(a: Duration, b: Dynamic) -> Native<bool> {
        Ok(a.as_secs_f64() >= other(&b)?)
    }

    #[rhai_fn(name = "to_string", name = "to_debug")]
    pub fn to_string(duration: Duration) -> String {
        text::duration(duration)
    }
}

fn duration(seconds: f64) -> Native<std::time::Duration> {
    match (0.0..=MAX_SECONDS).contains(&seconds) {
        true => Ok(std::time::Duration::from_secs_f64(seconds)),
        false => Err("a duration must be between zero and a year".into()),
    }
}

fn other(value: &Dynamic) -> Native<f64> {
    match magnitude(value) {
        Some(("duration", seconds)) => Ok(seconds),
        _ => Err(format!("cannot compare a duration with {value}; give it a unit, as in `5.seconds`").into()),
    }
}
