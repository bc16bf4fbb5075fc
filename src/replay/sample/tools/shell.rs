//! The `safeoutputs` shell command, which gh-aw's preamble prefers to the MCP tools.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::schema::types;
use super::{Arguments, Reply, SAFE_OUTPUTS, Tool, Tools};

/// In place of options, it says that the arguments are JSON on the standard input.
const FROM_INPUT: &str = ".";

#[derive(Serialize, Deserialize)]
pub struct Invocation {
    words: Vec<String>,
    input: String,
}

/// The script that the agent finds on its `PATH`.
pub fn script(program: &Path, url: &str) -> String {
    let program = program.to_string_lossy().replace('\'', r"'\''");
    format!("#!/bin/sh\nexec '{program}' replay tool call {url} -- \"$@\"\n")
}

/// The script's side: hands its words to the sample that is listening at `url`.
pub async fn forward(url: &str, words: &[String]) -> io::Result<Reply> {
    let reads_input = words.get(1).is_some_and(|word| word == FROM_INPUT);
    let input = if reads_input { io::read_to_string(io::stdin())? } else { String::new() };
    let send = async {
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?;
        client.post(url).json(&Invocation { words: words.to_vec(), input }).send().await?.json().await
    };
    send.await.map_err(io::Error::other)
}

/// The sample's side.
pub fn run(tools: &Tools, invocation: &Invocation) -> Reply {
    let is_help = |word: &String| word == "--help" || word == "-h";
    let Some((name, options)) = invocation.words.split_first().filter(|(name, _)| !is_help(name)) else {
        let offered = tools.offered.get(SAFE_OUTPUTS).into_iter().flatten();
        let list: String = offered.map(|tool| format!("\n  {}: {}", tool.name, tool.description)).collect();
        return Ok(format!("{}\n\nTools:{list}", usage("TOOL")));
    };
    let arguments = match (tools.find(SAFE_OUTPUTS, name), options) {
        (None, _) => Arguments::new(),
        (Some(tool), [word, ..]) if is_help(word) => return Ok(help(tool)),
        (Some(_), [word]) if word == FROM_INPUT => serde_json::from_str(&invocation.input)
            .map_err(|error| format!("the standard input must be one JSON object: {error}"))?,
        (Some(tool), _) => parse(tool, options)?,
    };
    tools.call(SAFE_OUTPUTS, name, &arguments)
}

fn usage(tool: &str) -> String {
    format!("Usage: {SAFE_OUTPUTS} {tool} --FIELD VALUE ...\n       {SAFE_OUTPUTS} {tool} . < ARGUMENTS.json")
}

fn help(tool: &Tool) -> String {
    let fields = tool.fields().map(|(name, schema)| {
        let required = if tool.required().any(|required| required == name) { ", required" } else { "" };
        let description = schema["description"].as_str().unwrap_or_default();
        format!("\n  --{name} ({}{required}) {description}", types(schema).join(" or "))
    });
    format!("{}\n\n{}\n\nFields:{}", tool.description, usage(&tool.name), fields.collect::<String>())
}

fn parse(tool: &Tool, options: &[String]) -> Result<Arguments, String> {
    // A body may well start with a Markdown rule.
    let is_option = |word: &str| word.strip_prefix("--").is_some_and(|name| name.starts_with(char::is_alphabetic));
    let (mut arguments, mut words) = (Arguments::new(), options.iter().map(String::as_str).peekable());
    while let Some(word) = words.next() {
        if !is_option(word) {
            return Err(format!("expected an option, not `{word}`\n{}", usage(&tool.name)));
        }
        let (key, text) = (word[2..].split_once('='))
            .unwrap_or_else(|| (&word[2..], words.next_if(|next| !is_option(next)).unwrap_or("true")));
        let key = key.replace('-', "_");
        let field = tool.fields().find(|(name, _)| name.replace('-', "_") == key);
        let (key, schema) = field.unwrap_or((&key, &Value::Null));
        match (arguments.entry(key).or_insert(Value::Null), typed(schema, text)) {
            (Value::Array(earlier), Value::Array(more)) => earlier.extend(more),
            (slot, value) => *slot = value,
        }
    }
    Ok(arguments)
}

/// A word as the type that its field has.
fn typed(schema: &Value, text: &str) -> Value {
    let takes = |kind: &str| types(schema).contains(&kind);
    match serde_json::from_str(text) {
        Ok(value @ Value::Number(_)) if takes("number") || takes("integer") => value,
        Ok(value @ Value::Bool(_)) if takes("boolean") => value,
        Ok(value @ Value::Object(_)) if takes("object") => value,
        Ok(value @ Value::Array(_)) if takes("array") => value,
        _ if takes("array") => text.split(',').map(str::trim).filter(|item| !item.is_empty()).collect(),
        _ => text.into(),
    }
}
