//! A tool's schema, and the check of a call against it.

use serde_json::{Value, json};

use super::{Arguments, text_of};

#[derive(Clone, Debug)]
pub struct Tool {
    pub name: String,
    pub description: String,
    pub schema: Arguments,
}

impl Tool {
    /// Reads an entry of `tools/list`. `None` if it has no schema.
    pub fn recorded(entry: &Value) -> Option<Self> {
        let mut schema = entry.get("inputSchema").or_else(|| entry.get("input_schema"))?.as_object()?.clone();
        schema.entry("type").or_insert_with(|| "object".into());
        let description = entry["description"].as_str().unwrap_or_default().to_owned();
        Some(Self { name: entry["name"].as_str()?.to_owned(), description, schema })
    }

    /// `fields` are words such as `title*` (required), `number#`, `labels[]`, `draft?` and `side=LEFT|RIGHT`.
    pub fn outlined(name: &str, description: &str, fields: &str) -> Self {
        let (mut properties, mut required) = (Arguments::new(), Vec::new());
        for field in fields.split_whitespace() {
            let (name, marks) = field.split_at(field.find(['*', '#', '[', '?', '=']).unwrap_or(field.len()));
            let schema = match marks.trim_start_matches('*') {
                "" => json!({"type": "string"}),
                "#" => json!({"type": ["number", "string"]}),
                "[]" => json!({"type": "array", "items": {"type": "string"}}),
                "?" => json!({"type": "boolean"}),
                choices => json!({"type": "string", "enum": choices[1..].split('|').collect::<Vec<_>>()}),
            };
            properties.insert(name.to_owned(), schema);
            required.extend(marks.starts_with('*').then_some(name));
        }
        let schema = [("type", "object".into()), ("properties", properties.into()), ("required", required.into())];
        let schema = schema.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
        Self { name: name.to_owned(), description: description.to_owned(), schema }
    }

    pub fn fields(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.schema.get("properties").and_then(Value::as_object).into_iter().flatten()
    }

    pub fn required(&self) -> impl Iterator<Item = &str> {
        self.schema.get("required").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
    }

    /// As in gh-aw, a field that the schema lacks is accepted.
    pub fn validate(&self, arguments: &Arguments) -> Result<(), String> {
        let given = |name: &str| arguments.get(name).filter(|value| !value.is_null());
        let missing = self.required().filter(|name| given(name).is_none_or(|value| text_of(value).trim().is_empty()));
        let missing = missing.map(|name| format!("`{name}` is missing or empty"));
        let wrong =
            self.fields().filter_map(|(name, schema)| Some(format!("`{name}` {}", fault(schema, given(name)?)?)));
        let faults: Vec<String> = missing.chain(wrong).collect();
        if faults.is_empty() {
            Ok(())
        } else {
            Err(format!("invalid arguments for {}: {}", self.name, faults.join("; ")))
        }
    }
}

/// The JSON types that a field's schema names.
pub fn types(schema: &Value) -> Vec<&str> {
    let named = schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
    named.iter().filter_map(Value::as_str).collect()
}

fn fault(schema: &Value, value: &Value) -> Option<String> {
    let text = text_of(value);
    let fits = |kind: &&str| match *kind {
        "string" => value.is_string(),
        "number" | "integer" => text.trim().parse::<f64>().is_ok(),
        "boolean" => value.is_boolean(),
        "array" => value.is_array(),
        "object" => value.is_object(),
        _ => false,
    };
    let types = types(schema);
    if !types.is_empty() && !types.iter().any(fits) {
        return Some(format!("must be of type {}", types.join(" or ")));
    }
    let choices: Vec<String> = schema["enum"].as_array().into_iter().flatten().map(text_of).collect();
    if !choices.is_empty() && !choices.iter().any(|choice| choice.eq_ignore_ascii_case(&text)) {
        return Some(format!("must be one of {}", choices.join(", ")));
    }
    let mut items = value.as_array().into_iter().flatten();
    items.find_map(|item| fault(&schema["items"], item)).map(|fault| format!("has an item that {fault}"))
}
