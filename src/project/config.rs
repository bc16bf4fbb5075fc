//! The settings in `spectacles.yml`. A key with no value counts as absent.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};

use super::{Actions, Glob, Replay, RepoName, files};
use crate::text;
use crate::yaml::{self, Scalar};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// This repository, as `uses:` lines and imports spell it. List old names too.
    #[serde(deserialize_with = "yaml::list")]
    pub source: Vec<RepoName>,
    /// How long a scenario may take unless it says otherwise, such as `45m`.
    #[serde(deserialize_with = "yaml::duration")]
    #[schemars(with = "Option<String>")]
    timeout: Option<Duration>,
    /// The folder of the scenarios.
    scenarios: Option<String>,
    /// The repositories that scenarios run in, and what they need.
    pub staging: Staging,
    /// Which workflows a run puts on staging.
    pub deploy: Deploy,
    /// How a run waits for the pipeline.
    pub watch: Watch,
    /// Limits and prices.
    pub cost: Cost,
    /// The simulated pipeline and model.
    pub sandbox: Sandbox,
    /// Where agents and their fixtures are, and what a replay may spend.
    pub replay: Replay,
    /// What the shipped workflows run.
    pub actions: Actions,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Staging {
    /// The pool. Each repository holds one scenario at a time.
    #[serde(deserialize_with = "yaml::list")]
    pub repositories: Vec<RepoName>,
    /// The folder that the default branch is reset to.
    app: Option<String>,
    /// The labels that the pipeline needs.
    #[serde(deserialize_with = "yaml::list")]
    pub labels: Vec<String>,
    /// Actions variables. `staging setup` reads one that has no value from the environment.
    #[schemars(with = "BTreeMap<String, serde_json::Value>")]
    pub variables: BTreeMap<String, Option<Scalar>>,
    /// Actions secrets, which `staging setup` reads from the environment.
    #[serde(deserialize_with = "yaml::list")]
    pub secrets: Vec<String>,
    /// How long a run waits for a free repository.
    #[serde(deserialize_with = "yaml::duration")]
    #[schemars(with = "Option<String>")]
    lease_wait: Option<Duration>,
    /// How many failed runs keep their tag.
    #[serde(deserialize_with = "yaml::parsed")]
    keep_tags: Option<usize>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Deploy {
    /// What is copied to staging.
    #[serde(deserialize_with = "yaml::parsed")]
    pub mode: Option<DeployMode>,
    /// The folder of wrapper workflows.
    wrappers: Option<String>,
    /// A shell command that compiles the lock files before they are copied.
    pub compile: Option<String>,
    /// Workflows to leave out, by file name, with or without its extension. `*` is a wildcard.
    #[serde(deserialize_with = "yaml::list")]
    pub exclude: Vec<Glob>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, JsonSchema)]
#[schemars(rename_all = "lowercase")]
pub enum DeployMode {
    /// Copy the wrappers, and pin what they use from this repository to the commit.
    Wrappers,
    /// Copy the lock files too, and point the wrappers at the copies.
    Locks,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Watch {
    /// The time between two looks at GitHub.
    #[serde(deserialize_with = "yaml::duration")]
    #[schemars(with = "Option<String>")]
    poll: Option<Duration>,
    /// How long nothing may run during a wait before the pipeline counts as dead.
    #[serde(deserialize_with = "yaml::duration")]
    #[schemars(with = "Option<String>")]
    settle: Option<Duration>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Cost {
    /// A scenario that costs more is flagged.
    #[serde(deserialize_with = "dollars")]
    warn_usd: Option<f64>,
    /// A scenario that costs more is stopped.
    #[serde(deserialize_with = "dollars")]
    cap_usd: Option<f64>,
    /// What the whole pool may spend in 24 hours.
    #[serde(deserialize_with = "dollars")]
    daily_usd: Option<f64>,
    /// Dollars per million tokens, by model name or prefix.
    pub prices: BTreeMap<String, Price>,
    /// Dollars per minute, by runner label or prefix.
    #[serde(deserialize_with = "rates")]
    pub runners: BTreeMap<String, f64>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Price {
    #[serde(deserialize_with = "rate")]
    pub input: f64,
    #[serde(deserialize_with = "rate")]
    pub output: f64,
    #[serde(deserialize_with = "rate")]
    pub cache_read: f64,
    #[serde(deserialize_with = "rate")]
    pub cache_write: f64,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Sandbox {
    /// The script that simulates the pipeline.
    pub pipeline: Option<String>,
    /// The script that stands in for the model.
    pub model: Option<String>,
    /// The workflows that a sandbox run deploys when no `--ref` is given.
    workflows: Option<String>,
}

impl Config {
    pub fn scenarios(&self) -> String {
        folder(self.scenarios.as_deref(), "scenarios")
    }

    pub fn timeout(&self) -> Duration {
        self.timeout.unwrap_or(Duration::from_mins(30))
    }
}

impl Staging {
    pub fn app(&self) -> &str {
        self.app.as_deref().unwrap_or("fixtures/staging")
    }

    pub fn lease_wait(&self) -> Duration {
        self.lease_wait.unwrap_or(Duration::from_hours(1))
    }

    pub fn keep_tags(&self) -> usize {
        self.keep_tags.unwrap_or(20).max(1)
    }
}

impl Deploy {
    pub fn wrappers(&self) -> &str {
        self.wrappers.as_deref().unwrap_or("wrappers")
    }
}

impl std::str::FromStr for DeployMode {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_lowercase().as_str() {
            "wrappers" => Ok(Self::Wrappers),
            "locks" => Ok(Self::Locks),
            _ => Err("expected `wrappers` or `locks`"),
        }
    }
}

impl Watch {
    pub fn poll(&self) -> Duration {
        self.poll.unwrap_or(Duration::from_secs(5)).max(Duration::from_secs(1))
    }

    pub fn settle(&self) -> Duration {
        self.settle.unwrap_or(Duration::from_secs(90))
    }
}

impl Cost {
    pub fn warn_usd(&self) -> f64 {
        self.warn_usd.unwrap_or(5.0)
    }

    pub fn cap_usd(&self) -> f64 {
        self.cap_usd.unwrap_or(20.0)
    }

    pub fn daily_usd(&self) -> f64 {
        self.daily_usd.unwrap_or(60.0)
    }
}

impl Sandbox {
    pub fn workflows(&self) -> &str {
        self.workflows.as_deref().unwrap_or("fixtures/sandbox/wrappers")
    }
}

pub(super) fn dollars<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<f64>, D::Error> {
    let spelled = yaml::parsed::<D, String>(deserializer)?;
    spelled.map(|spelled| text::parse_dollars(&spelled).map_err(de::Error::custom)).transpose()
}

/// A negative price, or one that is no number, would let a run slip under the cap.
fn rate<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    dollars(deserializer)?.ok_or_else(|| de::Error::custom("a price needs a value; write 0 for what is free"))
}

fn rates<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, f64>, D::Error> {
    #[derive(Deserialize)]
    struct Rate(#[serde(deserialize_with = "rate")] f64);
    Ok(BTreeMap::<String, Rate>::deserialize(deserializer)?.into_iter().map(|(name, rate)| (name, rate.0)).collect())
}

/// Spelt as git spells it. One that leads outside the project is left for the reader to refuse.
pub(super) fn folder(configured: Option<&str>, default: &str) -> String {
    let path = configured.unwrap_or(default);
    files::join("", path).unwrap_or_else(|| path.to_owned())
}
