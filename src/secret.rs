//! The one place that masks secrets. Everything printed, saved or posted passes through it.

use std::ops::Range;
use std::sync::{LazyLock, PoisonError, RwLock};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;
use secrecy::SecretString;
use serde::Serialize;
use serde_json::Value;

const MASK: &str = "***";

/// Masking anything shorter would blank ordinary words.
const MIN_LENGTH: usize = 6;

const URL_RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

static SPELLINGS: RwLock<Vec<String>> = RwLock::new(Vec::new());

/// Credentials that we were never told about, but that say what they are.
static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| {
    let shapes = [
        r"(?-u:\b)(?:gh[pousr]_[A-Za-z0-9][A-Za-z0-9_.-]{19,}|sk-ant-[A-Za-z0-9_-]{16,})",
        // A prefix also ends words, as in `walkthroughs_`. But a token can follow a letter, as in `\n` or `%3A`,
        // so there the rest has to look like one.
        r"gh[pousr]_(?:[A-Za-z0-9]{20}|[0-9]+_eyJ)[A-Za-z0-9_.-]*",
        r"sk-ant-(?:[A-Za-z0-9]{16}|[a-z]+[0-9]{2}-)[A-Za-z0-9_-]*",
        r"github_pat_[A-Za-z0-9_]{20,}",
    ];
    Regex::new(&shapes.join("|")).expect("the pattern is valid")
});

/// Reads a secret from the environment and masks it from then on. Blank counts as unset.
pub fn from_env(name: &str) -> Option<SecretString> {
    let value = std::env::var(name).ok()?;
    let value = value.trim();
    (!value.is_empty()).then(|| register(value))
}

/// Masks `value` from now on, in its common encodings too.
pub fn register(value: &str) -> SecretString {
    let mut known = SPELLINGS.write().unwrap_or_else(PoisonError::into_inner);
    known.extend(spellings(value).into_iter().filter(|spelling| spelling.len() >= MIN_LENGTH));
    known.sort();
    known.dedup();
    SecretString::from(value)
}

fn spellings(value: &str) -> Vec<String> {
    let json = Value::from(value).to_string();
    let mut spellings = vec![
        value.to_owned(),
        json[1..json.len() - 1].to_owned(),
        utf8_percent_encode(value, URL_RESERVED).to_string(),
        hex::encode(value),
    ];
    spellings.extend(value.lines().map(|line| line.trim().to_owned()));
    // Inside a longer base64 text the value can start at any of three offsets.
    for offset in 0..3 {
        let rest = value.as_bytes().get(offset..).unwrap_or_default();
        let whole_groups = &rest[..rest.len() / 3 * 3];
        spellings.extend([STANDARD_NO_PAD.encode(whole_groups), URL_SAFE_NO_PAD.encode(whole_groups)]);
    }
    spellings.push(STANDARD_NO_PAD.encode(value));
    spellings
}

/// Replaces every secret in `text` with `***`.
pub fn mask(text: &str) -> String {
    let mut found: Vec<Range<usize>> = CREDENTIAL.find_iter(text).map(|found| found.range()).collect();
    for spelling in SPELLINGS.read().unwrap_or_else(PoisonError::into_inner).iter() {
        found.extend(text.match_indices(spelling.as_str()).map(|(start, _)| start..start + spelling.len()));
    }
    // Ranges are joined first, so that masking one secret cannot expose the rest of another.
    found.sort_by_key(|range| range.start);
    let mut masked = String::with_capacity(text.len());
    let mut done = 0;
    for range in found {
        if range.start >= done {
            masked.push_str(&text[done..range.start]);
            masked.push_str(MASK);
        }
        done = done.max(range.end);
    }
    masked + &text[done..]
}

/// The same for a file that need not be UTF-8. Its other bytes stay as they are.
pub fn mask_bytes(bytes: &[u8]) -> Vec<u8> {
    let mut masked = Vec::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        masked.extend(mask(chunk.valid()).bytes());
        masked.extend(chunk.invalid());
    }
    masked
}

/// Writes a document as indented JSON, with every string in it masked.
pub fn masked_json(document: &impl Serialize) -> String {
    let mut value = serde_json::to_value(document).unwrap_or_default();
    mask_json(&mut value);
    format!("{value:#}")
}

fn mask_json(value: &mut Value) {
    match value {
        Value::String(text) => *text = mask(text),
        Value::Array(items) => items.iter_mut().for_each(mask_json),
        Value::Object(entries) => entries.values_mut().for_each(mask_json),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_secrets_leave_nothing() {
        register("alpha-beta-gamma");
        register("beta-gamma-delta");
        assert_eq!(mask("<alpha-beta-gamma-delta>"), "<***>");
    }

    #[test]
    fn encoded_secrets_are_masked() {
        let value = "open sesame/\"now\"+please";
        register(value);
        assert_eq!(mask("?q=open%20sesame%2F%22now%22%2Bplease"), "?q=***");
        assert_eq!(mask(&Value::from(value).to_string()), "\"***\"");
        for prefix in ["", "x", "xy"] {
            let masked = mask(&STANDARD_NO_PAD.encode(format!("{prefix}{value}")));
            assert!(masked.contains(MASK) && masked.len() <= 10, "{masked}");
        }
    }
}
