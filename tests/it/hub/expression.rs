//! The part of Actions' expression language that the shipped workflows use. Anything else panics.

use std::iter::Peekable;
use std::sync::LazyLock;
use std::vec::IntoIter;

use regex::{Captures, Regex};
use serde_json::Value;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"'(?:[^']|'')*'|[\w.*-]+|==|!=|&&|\|\||\S").unwrap());
static EMBEDDED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{\{(.*?)\}\}").unwrap());

/// Whether an `if` lets its job or step run. Without a status function it implies `success()`.
pub fn allows(condition: &Value, contexts: &Value, has_succeeded: bool) -> bool {
    let Some(condition) = condition.as_str() else { return has_succeeded };
    let condition = condition.trim().trim_start_matches("${{").trim_end_matches("}}");
    let has_status = condition.contains("always()") || condition.contains("cancelled()");
    (has_succeeded || has_status) && is_true(&evaluate(condition, contexts))
}

/// A field's value. One that is a single expression keeps that expression's type.
pub fn value(field: &Value, contexts: &Value) -> Value {
    let Some(template) = field.as_str() else { return field.clone() };
    match EMBEDDED.captures(template).filter(|found| found[0].len() == template.len()) {
        Some(whole) => evaluate(&whole[1], contexts),
        None => EMBEDDED.replace_all(template, |found: &Captures| string(&evaluate(&found[1], contexts))).into(),
    }
}

pub fn text(field: &Value, contexts: &Value) -> String {
    string(&value(field, contexts))
}

fn string(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(_) | Value::Object(_) => panic!("{value} is not text"),
        other => other.to_string(),
    }
}

fn is_true(value: &Value) -> bool {
    !(value.is_null() || *value == false || *value == 0 || *value == "")
}

fn same(left: &Value, right: &Value) -> bool {
    string(left).eq_ignore_ascii_case(&string(right))
}

fn evaluate(source: &str, contexts: &Value) -> Value {
    let tokens: Vec<&str> = TOKEN.find_iter(source).map(|token| token.as_str()).collect();
    let mut parser = Parser { tokens: tokens.into_iter().peekable(), contexts };
    let value = parser.binary(0);
    assert_eq!(parser.tokens.next(), None, "in `{source}`");
    value
}

struct Parser<'a> {
    tokens: Peekable<IntoIter<&'a str>>,
    contexts: &'a Value,
}

impl Parser<'_> {
    fn binary(&mut self, level: usize) -> Value {
        const LEVELS: [&[&str]; 3] = [&["||"], &["&&"], &["==", "!="]];
        let Some(operators) = LEVELS.get(level) else { return self.operand() };
        let mut left = self.binary(level + 1);
        while let Some(operator) = self.tokens.next_if(|token| operators.contains(token)) {
            let right = self.binary(level + 1);
            left = match operator {
                "==" | "!=" => (same(&left, &right) == (operator == "==")).into(),
                _ if is_true(&left) == (operator == "||") => left,
                _ => right,
            };
        }
        left
    }

    fn operand(&mut self) -> Value {
        match self.tokens.next().expect("an operand") {
            "!" => (!is_true(&self.operand())).into(),
            "(" => self.arguments().remove(0),
            quoted if quoted.starts_with('\'') => quoted[1..quoted.len() - 1].replace("''", "'").into(),
            name if self.tokens.next_if_eq(&"(").is_some() => call(name, &self.arguments()),
            path => {
                let path: Vec<&str> = path.split('.').collect();
                assert!(self.contexts.get(path[0]).is_some(), "there is no context `{}` here", path[0]);
                look_up(self.contexts, &path)
            }
        }
    }

    fn arguments(&mut self) -> Vec<Value> {
        let mut arguments = Vec::new();
        while self.tokens.next_if_eq(&")").is_none() {
            arguments.push(self.binary(0));
            self.tokens.next_if_eq(&",");
        }
        arguments
    }
}

fn call(name: &str, arguments: &[Value]) -> Value {
    match (name, arguments) {
        ("always", []) => true.into(),
        ("cancelled", []) => false.into(),
        ("fromJSON", [json]) => serde_json::from_str(&string(json)).unwrap(),
        ("contains", [Value::Array(items), item]) => items.iter().any(|other| same(other, item)).into(),
        ("contains", [whole, part]) => string(whole).to_lowercase().contains(&string(part).to_lowercase()).into(),
        _ => panic!("unknown function `{name}` of {} arguments", arguments.len()),
    }
}

fn look_up(value: &Value, path: &[&str]) -> Value {
    match path {
        [] => value.clone(),
        ["*", rest @ ..] => value.as_array().into_iter().flatten().map(|item| look_up(item, rest)).collect(),
        [key, rest @ ..] => look_up(&value[key], rest),
    }
}
