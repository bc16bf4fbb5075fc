//! Usage as the firewall's metering proxy logged it.

use std::collections::HashSet;
use std::io::{self, Read};

use serde::Deserialize;

use super::{Tokens, UNKNOWN_MODEL, Usage};
use crate::ghaw::records;
use crate::text;

const USD_PER_CREDIT: f64 = 0.01;

#[derive(Default)]
pub struct ProxyLog {
    requests: Vec<Usage>,
    /// Newer versions upload the same log in two artifacts.
    seen: HashSet<(String, Option<String>)>,
}

#[derive(Deserialize)]
struct Line {
    #[serde(rename = "_schema")]
    schema: Option<String>,
    request_id: Option<String>,
    timestamp: Option<String>,
    provider: Option<String>,
    #[serde(alias = "primary_model")]
    model: Option<String>,
    input_tokens: u64,
    output_tokens: Option<u64>,
    cache_read_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
    #[serde(alias = "ai_credits")]
    ai_credits_this_response: Option<f64>,
}

impl ProxyLog {
    pub fn read(&mut self, log: &mut dyn Read) -> io::Result<()> {
        records::lines(log, |text| {
            for line in records::parse::<Line>(text) {
                if line.request_id.clone().is_none_or(|id| self.seen.insert((id, line.timestamp.clone()))) {
                    self.requests.push(line.usage());
                }
            }
        })
    }

    pub fn is_empty(&self) -> bool {
        self.requests.is_empty()
    }

    pub fn usage(self) -> Vec<Usage> {
        self.requests
    }
}

/// Reads `agent_usage.json`, the proxy log's total.
pub fn summary(file: &mut dyn Read) -> Option<Usage> {
    let mut bytes = Vec::new();
    file.take(text::MAX_FILE_BYTES).read_to_end(&mut bytes).ok()?;
    serde_json::from_str(&text::decode(&bytes)).ok().map(Line::usage)
}

impl Line {
    fn usage(self) -> Usage {
        let cache_read = self.cache_read_tokens.unwrap_or(0);
        // OpenAI counts cached tokens as input too, and so did Copilot in the logs that have no schema.
        let includes_cache = match self.provider.as_deref() {
            Some("openai") => true,
            Some("copilot") => self.schema.is_none(),
            _ => false,
        };
        let uncached = self.input_tokens.checked_sub(cache_read).filter(|_| includes_cache);
        Usage {
            model: self.model.unwrap_or_else(|| UNKNOWN_MODEL.to_owned()),
            tokens: Tokens {
                input: uncached.unwrap_or(self.input_tokens),
                output: self.output_tokens.unwrap_or(0),
                cache_read,
                cache_write: self.cache_write_tokens.unwrap_or(0),
            },
            engine_usd: None,
            proxy_usd: self.ai_credits_this_response.map(|credits| credits * USD_PER_CREDIT),
        }
    }
}
