//! The values of a prompt's `${{ }}` expressions, as a fixture records them.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::scratch::recorded_workspace;
use crate::replay::fixture::Input;

static EXPRESSION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)\$\{\{(.*?)\}\}").expect("the pattern is valid"));

/// Expressions are a few terms long. This keeps a hostile one from exhausting the stack.
const MAX_BYTES: usize = 1024;

/// Replaces each expression in `text` with its value, which is not searched for more.
pub fn fill(text: &str, input: &Input) -> String {
    EXPRESSION.replace_all(text, |found: &Captures| value(&found[1], input)).into_owned()
}

/// Whether the condition of an `{{#if}}` holds. It may be written with or without `${{ }}`.
pub fn holds(condition: &str, input: &Input) -> bool {
    let bare = EXPRESSION.replace_all(condition, "($1)");
    let bare = bare.trim();
    let is_plain_word = bare.chars().all(char::is_alphanumeric);
    is_true(&if is_plain_word { bare.to_owned() } else { value(bare, input) })
}

fn is_true(value: &str) -> bool {
    !["", "false", "no", "0", "null", "undefined"].contains(&value.trim().to_lowercase().as_str())
}

/// The recorded value of the whole expression, else what follows from its parts. Unset is empty.
pub fn value(expression: &str, input: &Input) -> String {
    let expression = expression.trim();
    let is_same = |known: &&String| known.split_whitespace().eq(expression.split_whitespace());
    if let Some((_, recorded)) = input.about.expressions.iter().find(|(known, _)| is_same(known)) {
        return recorded.as_ref().map(|value| value.0.clone()).unwrap_or_default();
    }
    if expression.len() > MAX_BYTES {
        return String::new();
    }
    for operator in ["||", "&&", "==", "!="] {
        let Some((left, right)) = split(expression, operator) else { continue };
        let (left, right) = (value(left, input), value(right, input));
        let is_set = !["", "false", "0"].contains(&left.as_str());
        return match operator {
            "||" | "&&" if is_set == (operator == "||") => left,
            "||" | "&&" => right,
            _ => (left.eq_ignore_ascii_case(&right) == (operator == "==")).to_string(),
        };
    }
    let inside = |open: char, close: char| expression.strip_prefix(open)?.strip_suffix(close);
    if let Some(text) = inside('\'', '\'').or_else(|| inside('"', '"')) {
        text.replace("''", "'")
    } else if let Some(inner) = inside('(', ')') {
        value(inner, input)
    } else if let Some(negated) = expression.strip_prefix('!') {
        (!is_true(&value(negated, input))).to_string()
    } else if expression.parse::<i64>().is_ok() || expression.parse::<bool>().is_ok() {
        expression.to_owned()
    } else {
        implied(expression, input).unwrap_or_default()
    }
}

/// Splits at the first `operator` outside quotes and brackets.
fn split<'a>(expression: &'a str, operator: &str) -> Option<(&'a str, &'a str)> {
    let (mut quote, mut depth) = (None, 0);
    for (at, character) in expression.char_indices() {
        match (quote, character) {
            (Some(open), _) => quote = Some(open).filter(|open| *open != character),
            (None, '\'' | '"') => quote = Some(character),
            (None, '(') => depth += 1,
            (None, ')') => depth -= 1,
            _ if depth == 0 && expression[at..].starts_with(operator) => {
                return Some((&expression[..at], &expression[at + operator.len()..]));
            }
            _ => {}
        }
    }
    None
}

/// What the fixture says elsewhere, so that a case written by hand need not say it twice.
fn implied(name: &str, input: &Input) -> Option<String> {
    let about = &input.about;
    let is_pull = super::workspace::triggering_pull(input).is_some();
    match name {
        "github.repository" => about.repository.clone(),
        "github.workspace" => Some(recorded_workspace(input)),
        "github.event.issue.number" if !is_pull => about.trigger.map(|number| number.to_string()),
        "github.event.pull_request.number" if is_pull => about.trigger.map(|number| number.to_string()),
        _ => None,
    }
}
