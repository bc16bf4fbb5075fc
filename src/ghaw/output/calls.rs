//! Safe-output calls, raw or sanitised.

use serde::Deserialize;
use serde_json::Value;

use crate::diff::{Call, Output};

#[derive(Deserialize)]
struct Ingested {
    items: Vec<Value>,
    errors: Option<Vec<Value>>,
}

pub fn parse(path: &str, text: &str, is_sanitised: bool) -> Result<Output, String> {
    let mut output = Output { is_sanitised, ..Output::default() };
    if is_sanitised {
        let Ingested { items, errors } = serde_json::from_str(text).map_err(|error| format!("{path}: {error}"))?;
        if items.is_empty() && errors.is_none() {
            output.gaps.push(format!("{path} is gh-aw's placeholder, which is also what a crashed agent leaves"));
        }
        let calls = items
            .into_iter()
            .enumerate()
            .map(|(index, item)| call(item).map_err(|reason| format!("{path}: item {}: {reason}", index + 1)));
        output.calls = calls.collect::<Result<_, _>>()?;
    } else {
        // A stream of values and not of lines, so that a call which was written by hand may span several.
        for (index, item) in serde_json::Deserializer::from_str(text).into_iter().enumerate() {
            let item = item.map_err(|error| format!("{path}: {error}"))?;
            output.calls.push(call(item).map_err(|reason| format!("{path}: call {}: {reason}", index + 1))?);
        }
    }
    Ok(output)
}

/// Spells the type as gh-aw's server does, whichever way the agent or an author did.
fn call(item: Value) -> Result<Call, &'static str> {
    let Value::Object(mut call) = item else { return Err("it is not a JSON object") };
    let kind = call.get("type").and_then(Value::as_str).ok_or("it has no `type`")?;
    call.insert("type".to_owned(), kind.trim().to_lowercase().replace('-', "_").into());
    Ok(call)
}
