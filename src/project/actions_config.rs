//! The `actions` section of `spectacles.yml`.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Deserialize;

use super::Glob;
use crate::yaml;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Actions {
    /// What a bare `/e2e` runs, and the nightly unless it has its own list.
    pub default_scenario: Option<String>,
    /// How many of one `/e2e`'s scenarios run at once.
    #[serde(deserialize_with = "yaml::parsed")]
    max_parallel: Option<NonZeroUsize>,
    /// The checks that must pass before `/e2e` spends anything. None means all. `*` is a wildcard.
    #[serde(deserialize_with = "yaml::list")]
    pub checks: Vec<Glob>,
    /// The scheduled run.
    pub nightly: Nightly,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Nightly {
    /// What the nightly runs.
    #[serde(deserialize_with = "yaml::list")]
    pub scenarios: Vec<String>,
    /// How many of them run at once.
    #[serde(deserialize_with = "yaml::parsed")]
    max_parallel: Option<NonZeroUsize>,
}

impl Actions {
    pub fn max_parallel(&self) -> usize {
        self.max_parallel.map_or(2, NonZeroUsize::get)
    }
}

impl Nightly {
    pub fn max_parallel(&self) -> usize {
        self.max_parallel.map_or(1, NonZeroUsize::get)
    }
}
