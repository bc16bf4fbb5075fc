//! Answers a call with what the same call got when the baseline was recorded.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Arguments, Reply, text_of};
use crate::replay::fixture::input::RecordedCall;

/// A call that failed and then worked is answered with what worked.
pub fn answer(calls: &[RecordedCall], server: &str, tool: &str, arguments: &Arguments) -> Option<Reply> {
    let wanted = normalise(arguments);
    let same = calls.iter().filter(|call| call.server == server && call.tool == tool);
    let same = same.filter(|call| call.arguments.as_object().map(normalise).unwrap_or_default() == wanted);
    let call = same.min_by_key(|call| call.is_error)?;
    Some(if call.is_error { Err(text_of(&call.result)) } else { Ok(text_of(&call.result)) })
}

/// Arguments without what two runs of a model spell differently and mean the same by.
pub fn normalise(arguments: &Arguments) -> BTreeMap<String, String> {
    let normal = arguments.iter().filter_map(|(key, value)| {
        let (key, value) = (key.to_lowercase().replace(['_', '-'], ""), spelling(value));
        match (key.as_str(), value.as_str()) {
            (_, "" | "[]" | "{}") | ("perpage", _) | ("page", "1") | ("method", "get") => None,
            ("owner" | "repo" | "state" | "query", _) => Some((key, value.to_lowercase())),
            _ => Some((key, value)),
        }
    });
    normal.collect()
}

fn spelling(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.split_whitespace().collect::<Vec<_>>().join(" "),
        Value::Number(number) => number.to_string().trim_end_matches(".0").to_owned(),
        Value::Bool(flag) => flag.to_string(),
        Value::Array(items) => format!("{:?}", items.iter().map(spelling).collect::<Vec<_>>()),
        Value::Object(fields) => format!("{:?}", normalise(fields)),
    }
}
