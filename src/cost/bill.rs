//! A sum of costs that remembers what it does not know.

use serde::{Deserialize, Serialize};

use super::amount;
use crate::ghaw::usage::Tokens;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PriceSource {
    Engine,
    Config,
    Table,
    Proxy,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ModelCost {
    pub model: String,
    pub tokens: Tokens,
    pub usd: Option<f64>,
    pub price_source: Option<PriceSource>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Bill {
    pub models: Vec<ModelCost>,
    /// `None` when no jobs were looked at.
    pub actions_minutes: Option<u64>,
    pub actions_usd: f64,
    /// What is missing from the sum, in plain words.
    pub unknown: Vec<String>,
}

impl Bill {
    pub fn tokens(&self) -> Tokens {
        let mut total = Tokens::default();
        self.models.iter().for_each(|model| total += model.tokens);
        total
    }

    /// Models and runners together. `None` when nothing is known, so that unknown never reads as zero.
    pub fn usd(&self) -> Option<f64> {
        let usd = self.models.iter().filter_map(|model| model.usd).sum::<f64>() + self.actions_usd;
        (usd > 0.0 || self.is_complete()).then_some(usd)
    }

    pub fn is_complete(&self) -> bool {
        self.unknown.is_empty()
    }

    pub(super) fn add_model(&mut self, cost: &ModelCost) {
        match self
            .models
            .iter_mut()
            .find(|known| (&known.model, known.price_source) == (&cost.model, cost.price_source))
        {
            Some(known) => {
                known.tokens += cost.tokens;
                known.usd = known.usd.zip(cost.usd).map(|(a, b)| a + b);
            }
            None => self.models.push(cost.clone()),
        }
    }

    pub fn add_unknown(&mut self, what: String) {
        if !self.unknown.contains(&what) {
            self.unknown.push(what);
        }
    }

    pub fn add(&mut self, other: &Self) {
        other.models.iter().for_each(|model| self.add_model(model));
        other.unknown.iter().for_each(|what| self.add_unknown(what.clone()));
        self.actions_minutes = self.actions_minutes.into_iter().chain(other.actions_minutes).reduce(|a, b| a + b);
        self.actions_usd += other.actions_usd;
    }

    pub fn amount(&self) -> String {
        amount(self.usd(), self.is_complete())
    }
}

impl PriceSource {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Engine => "the engine's own figure",
            Self::Config => "the prices in the config",
            Self::Table => "the built-in price table",
            Self::Proxy => "the proxy's credits",
        }
    }
}
