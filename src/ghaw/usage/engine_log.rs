//! Usage as the engine itself logged it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{self, Read};
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::{Tokens, UNKNOWN_MODEL, Usage};
use crate::ghaw::records;

/// Saves parsing the many lines that cannot hold usage.
static RELEVANT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""(usage|modelUsage|init)""#).expect("the pattern is valid"));

/// Copilot's closing line for a model, rounded: `claude-sonnet-4.5  73.1k in, 1.1k out, 48.2k cached`.
static ROUNDED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)^\s*([\w.-]+)\s+([\d.]+[kmKM]?) in, ([\d.]+[kmKM]?) out, ([\d.]+[kmKM]?) cached")
        .expect("the pattern is valid")
});

#[derive(Default)]
pub struct EngineLog {
    model: Option<String>,
    finished: Vec<Usage>,
    has_result: bool,
    /// The messages of an attempt that has no result yet, by id: a message spans several records.
    unfinished: HashMap<String, Usage>,
    /// What is known of attempts that were cut off.
    partial: Vec<Usage>,
    seen: HashSet<String>,
}

#[derive(Deserialize)]
struct Record {
    #[serde(rename = "type")]
    kind: String,
    subtype: Option<String>,
    uuid: Option<String>,
    model: Option<String>,
    message: Option<Message>,
    usage: Option<ApiUsage>,
    total_cost_usd: Option<f64>,
    #[serde(rename = "modelUsage")]
    by_model: Option<BTreeMap<String, ModelUsage>>,
}

#[derive(Deserialize)]
struct Message {
    id: Option<String>,
    model: Option<String>,
    usage: Option<ApiUsage>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ApiUsage {
    input_tokens: u64,
    output_tokens: u64,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    /// Codex counts these inside `input_tokens`.
    cached_input_tokens: u64,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ModelUsage {
    input_tokens: u64,
    output_tokens: u64,
    cache_read_input_tokens: u64,
    cache_creation_input_tokens: u64,
    #[serde(rename = "costUSD")]
    cost_usd: Option<f64>,
}

impl EngineLog {
    pub fn read(&mut self, log: &mut dyn Read) -> io::Result<()> {
        records::lines(log, |line| {
            if RELEVANT.is_match(line) {
                records::parse(line).into_iter().for_each(|record| self.note(record));
            } else if let Some(usage) = rounded(line) {
                self.partial.push(usage);
            }
        })
    }

    /// Whether every attempt ended with the engine's own exact total.
    pub fn is_complete(&self) -> bool {
        self.has_result && self.unfinished.is_empty() && self.partial.is_empty()
    }

    pub fn usage(self) -> Vec<Usage> {
        self.finished.into_iter().chain(self.partial).chain(self.unfinished.into_values()).collect()
    }

    fn note(&mut self, record: Record) {
        match record.kind.as_str() {
            "system" if record.subtype.as_deref() == Some("init") => {
                self.model = record.model;
                self.partial.extend(self.unfinished.drain().map(|(_, usage)| usage));
            }
            "assistant" => {
                if let Some(Message { id: Some(id), model, usage: Some(usage) }) = record.message {
                    self.unfinished.insert(id, usage.of(model, None));
                }
            }
            "result" | "turn.completed" if record.uuid.clone().is_none_or(|uuid| self.seen.insert(uuid)) => {
                // The top-level `usage` misses subagents and side requests, so it is the last resort.
                match (record.by_model.filter(|models| !models.is_empty()), record.usage) {
                    (Some(models), _) => {
                        let whole = record.total_cost_usd.filter(|_| models.len() == 1);
                        self.finished.extend(models.into_iter().map(|(model, usage)| usage.of(model, whole)));
                    }
                    (None, Some(usage)) => self.finished.push(usage.of(self.model.clone(), record.total_cost_usd)),
                    (None, None) => return,
                }
                self.has_result = true;
                self.unfinished.clear();
            }
            _ => {}
        }
    }
}

impl ApiUsage {
    fn of(self, model: Option<String>, engine_usd: Option<f64>) -> Usage {
        let tokens = Tokens {
            input: self.input_tokens.saturating_sub(self.cached_input_tokens),
            output: self.output_tokens,
            cache_read: self.cache_read_input_tokens.unwrap_or(self.cached_input_tokens),
            cache_write: self.cache_creation_input_tokens.unwrap_or(0),
        };
        Usage { model: model.unwrap_or_else(|| UNKNOWN_MODEL.to_owned()), tokens, engine_usd, proxy_usd: None }
    }
}

impl ModelUsage {
    fn of(self, model: String, fallback_usd: Option<f64>) -> Usage {
        let tokens = Tokens {
            input: self.input_tokens,
            output: self.output_tokens,
            cache_read: self.cache_read_input_tokens,
            cache_write: self.cache_creation_input_tokens,
        };
        Usage { model, tokens, engine_usd: self.cost_usd.or(fallback_usd), proxy_usd: None }
    }
}

fn rounded(line: &str) -> Option<Usage> {
    let (_, [model, input, output, cached]) = ROUNDED.captures(line)?.extract();
    let number = |digits: &str| {
        let digits = digits.to_lowercase().replace('k', "e3").replace('m', "e6");
        digits.parse::<f64>().ok().map(|count| count.round() as u64)
    };
    let cache_read = number(cached)?;
    let tokens = Tokens {
        input: number(input)?.saturating_sub(cache_read),
        output: number(output)?,
        cache_read,
        cache_write: 0,
    };
    Some(Usage { model: model.to_owned(), tokens, ..Usage::default() })
}
