//! The JSON Schemas of the two YAML files, made from the types that read them.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

use crate::judge::Expectations;
use crate::project::{CONFIG_FILE, Config};
use crate::scenario::EXPECTATIONS_FILE;

pub const CONFIG_PATH: &str = "schemas/spectacles.schema.json";
pub const EXPECTATIONS_PATH: &str = "schemas/expectations.schema.json";

pub fn config() -> Value {
    of::<Config>(CONFIG_FILE)
}

pub fn expectations() -> Value {
    of::<Expectations>(EXPECTATIONS_FILE)
}

/// The comment that points an editor at `schema` from the YAML file at `path`. Both start at the root.
pub fn pointer(schema: &str, path: &str) -> String {
    format!("# yaml-language-server: $schema={}{schema}\n", "../".repeat(path.matches('/').count()))
}

fn of<T: JsonSchema>(title: &str) -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.with_transform(RecursiveTransform(loosen)).into_generator().into_root_schema_for::<T>();
    schema.insert("title".to_owned(), title.into());
    schema.to_value()
}

/// The reader takes one item for a list, and no value for an absent key.
fn loosen(schema: &mut Schema) {
    // These are the empty values of the Rust types, not the defaults that apply.
    schema.remove("default");
    schema.remove("format");
    let kinds = match schema.get("type").and_then(Value::as_str) {
        Some("array") => json!(["array", "string", "null"]),
        Some("object") => json!(["object", "null"]),
        _ => return,
    };
    schema.insert("type".to_owned(), kinds);
}
