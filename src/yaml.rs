//! The one place that parses YAML.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::fmt::{self, Display};
use std::path::Path;
use std::str::FromStr;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer};
pub use serde_yaml::Value;

use crate::text;

/// How large a document may grow as its aliases expand, counting a node as `NODE_BYTES`.
const MAX_EXPANDED_BYTES: usize = 16 << 20;
const NODE_BYTES: usize = 64;
/// Well above the parser's own 128, since brackets in quoted text count too.
const MAX_BRACKET_DEPTH: usize = 1000;

#[derive(Debug, thiserror::Error)]
#[error("{file}{}: {message}", line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct Error {
    pub file: String,
    pub line: Option<usize>,
    pub message: String,
}

/// Reads the file at `path`, which errors call `name`.
pub fn read<T: DeserializeOwned>(path: &Path, name: &str) -> Result<T, Error> {
    let text = text::read(path).map_err(|error| Error {
        file: name.to_owned(),
        line: None,
        message: format!("cannot be read: {error}"),
    })?;
    parse(&text, name)
}

/// Parses decoded text, refusing duplicate keys and applying `<<` merges.
pub fn parse<T: DeserializeOwned>(text: &str, name: &str) -> Result<T, Error> {
    let explain = |error: serde_yaml::Error| explain(&error, text, name);
    if let Some(line) = too_deep_at(text) {
        let message = format!("brackets nest deeper than the limit of {MAX_BRACKET_DEPTH}");
        return Err(Error { file: name.to_owned(), line: Some(line), message });
    }
    let budget = Budget { left: &Cell::new(MAX_EXPANDED_BYTES), sibling_keys: None };
    budget.deserialize(serde_yaml::Deserializer::from_str(text)).map_err(explain)?;
    let mut value: Value = serde_yaml::from_str(text).map_err(explain)?;
    value.apply_merge().map_err(explain)?;
    T::deserialize(value).map_err(|error| {
        // A `Value` has no positions, so ask the text where the same error is.
        let located = serde_yaml::from_str::<T>(text).err();
        explain(located.filter(|at| at.to_string().contains(&error.to_string())).unwrap_or(error))
    })
}

/// The line on which too many brackets are open. The parser takes quadratic time to reach its own limit.
fn too_deep_at(text: &str) -> Option<usize> {
    let mut depth: usize = 0;
    let is_too_deep = |line: &str| {
        line.bytes().any(|byte| {
            depth = (depth + usize::from(matches!(byte, b'[' | b'{')))
                .saturating_sub(usize::from(matches!(byte, b']' | b'}')));
            depth > MAX_BRACKET_DEPTH
        })
    };
    text.lines().position(is_too_deep).map(|index| index + 1)
}

/// `line` or the one before, if a no-break space from a web page indents it or follows its key or dash.
fn no_break_space_near(text: &str, line: usize) -> Option<usize> {
    static MISPLACED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^[ -]*([\w-]+:)?\u{a0}").expect("the pattern is valid"));
    let mut near = (1..=line).zip(text.lines()).skip(line.saturating_sub(2));
    near.find(|(_, text)| MISPLACED.is_match(text)).map(|(line, _)| line)
}

pub fn to_text(document: &impl serde::Serialize) -> String {
    serde_yaml::to_string(document).unwrap_or_default()
}

fn explain(error: &serde_yaml::Error, source: &str, name: &str) -> Error {
    let full = error.to_string();
    let message = full.split(" at line ").next().unwrap_or(&full);
    let line = error.location().map(|at| at.line());
    if let Some(line) = line.and_then(|line| no_break_space_near(source, line)) {
        let message = "a no-break space stands where YAML needs a plain one; type the space again".to_owned();
        return Error { file: name.to_owned(), line: Some(line), message };
    }
    let has_tab =
        line.and_then(|line| source.lines().nth(line.checked_sub(1)?)).is_some_and(|text| text.starts_with('\t'));
    let message = match message.split_once("unknown field ") {
        Some((_, rest)) => {
            let mut quoted = rest.split('`').skip(1).step_by(2);
            let key = quoted.next().unwrap_or_default();
            match text::nearest(key, quoted) {
                Some(nearest) => format!("unknown key `{key}`; the nearest valid key is `{nearest}`"),
                None => format!("unknown key `{key}`"),
            }
        }
        None if has_tab => format!("{message}; indent with spaces, not tabs"),
        None => message.to_owned(),
    };
    Error { file: name.to_owned(), line, message }
}

/// The text of a string, a whole number or a boolean.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Scalar(pub String);

impl<'de> Deserialize<'de> for Scalar {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Convert(|value| match value {
            Value::Number(number) if number.is_f64() => {
                Err(format!("YAML reads this as the number {number}, and drops any last zeros; put it in quotes"))
            }
            value => scalar(&value).map(Self),
        }))
    }
}

/// For `deserialize_with`: text that may be left blank.
pub fn prose<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(Option::<Scalar>::deserialize(deserializer)?.map(|text| text.0).unwrap_or_default())
}

/// For `deserialize_with`: a list, a single item, or nothing.
pub fn list<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    deserializer.deserialize_any(Convert(|value| match value {
        Value::Sequence(items) => items.iter().filter_map(|item| optional(item).transpose()).collect(),
        // Read as one item, `a, b` would match nothing, and so would forbid nothing. Braces are a glob's.
        Value::String(text) if text.contains(',') && !text.contains('{') => Err(format!(
            "`{text}` could be one item or several; write `[{text}]` for several, or `[\"{text}\"]` for one"
        )),
        single => Ok(optional(&single)?.into_iter().collect()),
    }))
}

/// For `deserialize_with`: an optional value, quoted or not.
pub fn parsed<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(deserializer: D) -> Result<Option<T>, D::Error> {
    deserializer.deserialize_any(Convert(|value| optional(&value)))
}

/// For `deserialize_with`: an optional `true` or `false`, or one of their older YAML spellings.
pub fn flag<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<bool>, D::Error> {
    let meaning = |word: String| match word.to_lowercase().as_str() {
        "true" | "yes" | "on" => Ok(true),
        "false" | "no" | "off" => Ok(false),
        _ => Err(format!("`{word}` is neither true nor false")),
    };
    deserializer.deserialize_any(Convert(|value| optional(&value)?.map(meaning).transpose()))
}

/// For `deserialize_with`: an optional duration such as `45m`.
pub fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    deserializer
        .deserialize_any(Convert(|value| optional::<String>(&value)?.as_deref().map(text::parse_duration).transpose()))
}

/// A blank value counts as absent.
fn optional<T: FromStr<Err: Display>>(value: &Value) -> Result<Option<T>, String> {
    let text = if value.is_null() { String::new() } else { scalar(value)? };
    let text = Some(text.trim()).filter(|text| !text.is_empty());
    let parse = |text: &str| {
        text.parse().map_err(|error| match format!("{error}") {
            named if named.contains(text) => named,
            reason => format!("`{text}`: {reason}"),
        })
    };
    text.map(parse).transpose()
}

fn scalar(value: &Value) -> Result<String, String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Number(number) => Ok(number.to_string()),
        Value::Bool(flag) => Ok(flag.to_string()),
        Value::Mapping(_) => Err("expected text, found a map; quote text that contains `: `".to_owned()),
        _ => Err("expected a single value".to_owned()),
    }
}

/// Converts a value while the parser still stands on it, so that an error gets its key and its line.
struct Convert<F>(F);

macro_rules! convert {
    ($($method:ident($kind:ty)),*) => {
        $(fn $method<E: de::Error>(self, value: $kind) -> Result<T, E> { self.0(value.into()).map_err(E::custom) })*
    };
}

impl<'de, T, F: FnOnce(Value) -> Result<T, String>> de::Visitor<'de> for Convert<F> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a value")
    }

    convert!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_unit<E: de::Error>(self) -> Result<T, E> {
        self.0(Value::Null).map_err(E::custom)
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<T, A::Error> {
        self.0(Value::deserialize(SeqAccessDeserializer::new(items))?).map_err(de::Error::custom)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, entries: A) -> Result<T, A::Error> {
        self.0(Value::deserialize(MapAccessDeserializer::new(entries))?).map_err(de::Error::custom)
    }
}

/// Walks a document without building it, and fails once its aliases have expanded too far. It also finds
/// repeated keys, which serde_yaml would report at the first line of their map.
#[derive(Clone, Copy)]
struct Budget<'a> {
    left: &'a Cell<usize>,
    sibling_keys: Option<&'a RefCell<HashSet<String>>>,
}

impl Budget<'_> {
    fn spend<E: de::Error>(self, bytes: usize) -> Result<(), E> {
        let left = self.left.get().checked_sub(bytes).ok_or_else(|| {
            E::custom(format!("the document expands past the limit of {} MiB", MAX_EXPANDED_BYTES >> 20))
        })?;
        self.left.set(left);
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Budget<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        self.spend(NODE_BYTES)?;
        deserializer.deserialize_any(self)
    }
}

macro_rules! accept {
    ($($method:ident($($kind:ty)?)),*) => {
        $(fn $method<E: de::Error>(self $(, _: $kind)?) -> Result<(), E> { Ok(()) })*
    };
}

impl<'de> de::Visitor<'de> for Budget<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("YAML without tags (quote text that starts with `!`)")
    }

    accept!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_unit(), visit_none());

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        if self.sibling_keys.is_some_and(|keys| !keys.borrow_mut().insert(text.to_owned())) {
            return Err(E::custom(format!("duplicate key `{text}`")));
        }
        self.spend(text.len())
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let keys = RefCell::default();
        while entries.next_entry_seed(Budget { sibling_keys: Some(&keys), ..self }, self)?.is_some() {}
        Ok(())
    }
}
