//! List prices for models and runners, and the config's overrides.

use super::PriceSource;
use crate::ghaw::usage::{Tokens, Usage};
use crate::project::config::{Cost, Price};

/// Dollars per million input and output tokens. Cache reads cost a tenth of input, and writes 1.25 times.
const MODELS: [(&str, f64, f64); 13] = [
    ("claude-3-5-haiku", 0.8, 4.0),
    ("claude-haiku-4-5", 1.0, 5.0),
    ("claude-sonnet-4", 3.0, 15.0),
    ("claude-sonnet-5", 2.0, 10.0),
    ("claude-opus-4-0", 15.0, 75.0),
    ("claude-opus-4-1", 15.0, 75.0),
    ("claude-opus-4-20250514", 15.0, 75.0),
    ("claude-opus-4-5", 5.0, 25.0),
    ("claude-opus-4-6", 5.0, 25.0),
    ("claude-opus-4-7", 5.0, 25.0),
    ("claude-opus-4-8", 5.0, 25.0),
    ("claude-opus-5", 5.0, 25.0),
    ("claude-fable-5", 10.0, 50.0),
];

/// Dollars per minute of GitHub's standard runners in a private repository.
const RUNNERS: [(&str, f64); 5] =
    [("ubuntu", 0.006), ("ubuntu-slim", 0.002), ("windows", 0.010), ("macos", 0.062), ("self-hosted", 0.0)];

#[derive(Clone, Copy)]
pub struct Prices<'a>(pub &'a Cost);

impl Prices<'_> {
    /// What `usage` cost and who says so, if anyone does.
    pub fn of_usage(self, usage: &Usage) -> Option<(f64, PriceSource)> {
        let configured = self.0.prices.iter().map(|(name, price)| (name.as_str(), *price));
        let listed = MODELS.map(|(name, input, output)| {
            (name, Price { input, output, cache_read: input / 10.0, cache_write: input * 1.25 })
        });
        let at = |price: Option<Price>, source: PriceSource| Some((apply(price?, usage.tokens), source));
        (usage.engine_usd.map(|usd| (usd, PriceSource::Engine)))
            .or_else(|| at(longest_prefix(&usage.model, configured), PriceSource::Config))
            .or_else(|| at(longest_prefix(&usage.model, listed), PriceSource::Table))
            .or_else(|| usage.proxy_usd.map(|usd| (usd, PriceSource::Proxy)))
    }

    /// The price of a minute on the runner with these labels.
    pub(super) fn of_minute(self, labels: &[String]) -> Option<f64> {
        let configured = || self.0.runners.iter().map(|(name, usd)| (name.as_str(), *usd));
        (labels.iter().find_map(|label| longest_prefix(label, configured())))
            .or_else(|| labels.iter().find_map(|label| longest_prefix(label, RUNNERS)))
    }
}

fn apply(price: Price, tokens: Tokens) -> f64 {
    (tokens.input as f64 * price.input
        + tokens.output as f64 * price.output
        + tokens.cache_read as f64 * price.cache_read
        + tokens.cache_write as f64 * price.cache_write)
        / 1e6
}

/// The value whose name is the longest whole-word prefix of `name`. Copilot writes `4.5` for `4-5`.
fn longest_prefix<'a, T>(name: &str, table: impl IntoIterator<Item = (&'a str, T)>) -> Option<T> {
    let words = |name: &str| name.to_lowercase().replace(['.', '[', '@'], "-") + "-";
    let name = words(name);
    let matches = table.into_iter().filter(|(prefix, _)| name.starts_with(&words(prefix)));
    matches.max_by_key(|(prefix, _)| prefix.len()).map(|(_, value)| value)
}
