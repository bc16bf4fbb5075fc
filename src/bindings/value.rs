//! Script values as the host compares, shows and builds them.

use std::time::Duration;

use rhai::{Array, Dynamic, Map};
use serde_json::Value;

use super::Step;
use super::item::Item;
use crate::judge::Failure;
use crate::text;

/// Turns JSON into a script value. Null becomes `()`.
pub fn from_json(value: Value) -> Dynamic {
    rhai::serde::to_dynamic(value).unwrap_or_default()
}

pub fn array<T: Into<Dynamic>>(items: impl IntoIterator<Item = T>) -> Array {
    items.into_iter().map(Into::into).collect()
}

/// A value as a script would write it, cut to a readable length.
pub fn show(value: &Dynamic) -> String {
    let shown = if let Some(items) = value.read_lock::<Array>() {
        format!("[{}]", items.iter().map(show).collect::<Vec<_>>().join(", "))
    } else if let Some(item) = value.read_lock::<Item>() {
        item.to_string()
    } else if let Some(duration) = value.read_lock::<Duration>() {
        text::duration(*duration)
    } else {
        format!("{:?}", value.flatten_clone())
    };
    text::truncate(&shown, 400)
}

/// A number or a duration, on a scale that only values of the same kind share.
pub fn magnitude(value: &Dynamic) -> Option<(&'static str, f64)> {
    let number = value.as_float().or_else(|_| value.as_int().map(|int| int as f64)).ok();
    number.map(|number| ("number", number)).or_else(|| Some(("duration", value.read_lock::<Duration>()?.as_secs_f64())))
}

/// Deep equality. Rhai's `==` is silently false for values of different types; here that is an error.
pub fn equal(a: &Dynamic, b: &Dynamic) -> Step<bool> {
    if let (Some(a), Some(b)) = (a.read_lock::<Array>(), b.read_lock::<Array>()) {
        return Ok(a.len() == b.len() && all_equal(a.iter().zip(b.iter()))?);
    }
    if let (Some(a), Some(b)) = (a.read_lock::<Map>(), b.read_lock::<Map>()) {
        return Ok(a.keys().eq(b.keys()) && all_equal(a.values().zip(b.values()))?);
    }
    if let (Some(a), Some(b)) = (a.read_lock::<Item>(), b.read_lock::<Item>()) {
        return Ok(*a == *b);
    }
    let is_plain = a.is_string() || a.is_bool() || a.is_char() || a.is_int();
    match (magnitude(a), magnitude(b)) {
        // `()` stands for a value that is missing, which anything may turn out to be.
        _ if a.is_unit() || b.is_unit() => Ok(a.is_unit() && b.is_unit()),
        _ if is_plain && a.type_id() == b.type_id() => Ok(a.to_string() == b.to_string()),
        (Some(a), Some(b)) if a.0 == b.0 => Ok(a == b),
        _ => Err(incomparable(a, b)),
    }
}

fn all_equal<'a>(mut pairs: impl Iterator<Item = (&'a Dynamic, &'a Dynamic)>) -> Step<bool> {
    pairs.try_fold(true, |all, (a, b)| Ok(all && equal(a, b)?))
}

pub fn incomparable(a: &Dynamic, b: &Dynamic) -> Box<Failure> {
    let kind = |value: &Dynamic| value.type_name().rsplit("::").next().unwrap_or_default().to_owned();
    Failure::of_script(format!("cannot compare {} ({}) with {} ({})", show(a), kind(a), show(b), kind(b)))
}
