//! The `replay` section of `spectacles.yml`.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::Glob;
use super::config::{dollars, folder};
use crate::yaml;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Replay {
    /// The folder of the agents' `.md` sources.
    prompts: Option<String>,
    /// The folder of the fixture sets.
    fixtures: Option<String>,
    /// Agents that need no fixtures. `*` is a wildcard.
    #[serde(deserialize_with = "yaml::list")]
    pub exempt: Vec<Glob>,
    /// The agents that a fixture set serves, where it is not only the agent of its own name.
    pub sets: BTreeMap<String, Agents>,
    /// Always use the sandbox's scripted model, as `--sandbox` does.
    #[serde(deserialize_with = "yaml::flag")]
    sandbox: Option<bool>,
    /// What one `replay run` may spend.
    #[serde(deserialize_with = "dollars")]
    budget_usd: Option<f64>,
    /// What one sample may spend.
    #[serde(deserialize_with = "dollars")]
    sample_usd: Option<f64>,
    /// How long one sample may take, unless its workflow sets `timeout-minutes`.
    #[serde(deserialize_with = "yaml::duration")]
    #[schemars(with = "Option<String>")]
    timeout: Option<Duration>,
    /// Shell commands, by engine id, for engines other than Claude Code and Copilot.
    pub engines: BTreeMap<String, EngineCommand>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Agents(#[serde(deserialize_with = "yaml::list")] pub Vec<Glob>);

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EngineCommand {
    /// Gets the prompt on its standard input.
    pub command: String,
    /// The environment variables that it is given, such as its key.
    #[serde(default, deserialize_with = "yaml::list")]
    pub env: Vec<String>,
}

impl Replay {
    pub fn is_sandboxed(&self) -> bool {
        self.sandbox == Some(true)
    }

    pub fn budget_usd(&self) -> f64 {
        self.budget_usd.unwrap_or(10.0)
    }

    pub fn sample_usd(&self) -> f64 {
        self.sample_usd.unwrap_or(5.0)
    }

    pub fn timeout(&self) -> Duration {
        self.timeout.unwrap_or(Duration::from_mins(20))
    }

    pub fn prompts(&self) -> String {
        folder(self.prompts.as_deref(), ".github/workflows")
    }

    pub fn fixtures(&self) -> String {
        folder(self.fixtures.as_deref(), "fixtures/prompt-replay")
    }

    pub fn is_exempt(&self, agent: &str) -> bool {
        self.exempt.iter().any(|glob| glob.matches(agent))
    }

    /// The name of the fixture set that serves `agent`.
    pub fn set_of<'a>(&'a self, agent: &'a str) -> &'a str {
        let shared = self.sets.iter().find(|(_, agents)| agents.0.iter().any(|glob| glob.matches(agent)));
        shared.map_or(agent, |(set, _)| set)
    }
}
