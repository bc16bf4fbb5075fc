//! Gives a scenario a sandbox of its own.

use std::sync::Arc;

use secrecy::SecretString;
use tokio::runtime::Builder;
use tokio_util::sync::CancellationToken;

use super::exit::{Error, no_verdict, usage};
use super::sandbox::probability;
use super::target::Connection;
use crate::github::{Endpoint, Repo};
use crate::project::RepoName;
use crate::sandbox::{self, Sandbox};
use crate::scenario::{ScenarioResult, Setup, Verdict};
use crate::staging::setup::{Plan, Values};

const PLACEHOLDER: &str = "placeholder";

#[derive(clap::Args)]
#[command(next_help_heading = "Simulated pipeline")]
pub struct Simulation {
    /// Break the simulated pipeline in this way
    #[arg(long, value_name = "NAME")]
    fault: Option<String>,

    /// Vary the simulated pipeline in a harmless way; `random` picks by the seed
    #[arg(long = "variation", value_name = "NAME", value_delimiter = ',')]
    variations: Vec<String>,

    /// Make the simulated GitHub misbehave on this share of the requests, from 0 to 1
    #[arg(long, value_name = "P", value_parser = probability)]
    trouble: Option<f64>,

    /// The seed of its delays, costs and trouble [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl Simulation {
    pub fn is_asked_for(&self) -> bool {
        self.fault.is_some() || !self.variations.is_empty() || self.trouble.is_some() || self.seed.is_some()
    }
}

pub fn pool() -> Result<Vec<RepoName>, Error> {
    Ok(vec![sandbox::STAGING.parse().map_err(usage)?])
}

/// Starts a sandbox, provisions it as the config says, and lets `work` use it like any GitHub.
pub fn run(
    setup: &Setup,
    simulation: &Simulation,
    work: impl FnOnce(&Connection) -> ScenarioResult,
) -> Result<ScenarioResult, Error> {
    let seed = simulation.seed.unwrap_or(0);
    let config = &setup.project.config;
    let options = sandbox::Options {
        root: setup.project.root.clone(),
        pipeline: Some(config.sandbox.pipeline.clone().unwrap_or_else(|| sandbox::PIPELINE.to_owned())),
        fault: simulation.fault.clone(),
        variations: simulation.variations.clone(),
        seed,
        real_time: false,
        port: 0,
    };
    // This thread is the sandbox's only client, so it serves its own requests and wakes no other thread for them.
    let runtime = Arc::new(Builder::new_current_thread().enable_all().build().map_err(no_verdict)?);
    let sandbox = Sandbox::start(runtime.handle(), options).map_err(usage)?;
    let connection = Connection {
        runtime: runtime.clone(),
        endpoint: Endpoint::new(runtime.handle(), sandbox.url(), &sandbox.admin_token().into()).map_err(no_verdict)?,
        clock_url: sandbox.clock_url().map(str::to_owned),
    };
    let outcome = provision(&connection, setup).map(|()| {
        let Some(rate) = simulation.trouble else { return work(&connection) };
        sandbox.make_trouble(rate, seed);
        let mut result = work(&connection);
        if result.verdict != Verdict::Passed {
            result
                .warnings
                .push(format!("GitHub's trouble was simulated; `--trouble {rate} --seed {seed}` repeats it"));
        }
        result
    });
    match sandbox.error() {
        Some(error) => Err(usage(format!("the simulated pipeline's script failed: {error}"))),
        None => outcome,
    }
}

/// Real secrets have no business in a simulation, so whatever the sandbox lacks gets a placeholder.
fn provision(connection: &Connection, setup: &Setup) -> Result<(), Error> {
    let client = connection.client(&CancellationToken::new())?;
    for repo in setup.pool.iter().map(|name| Repo::new(&client, name)) {
        let (variables, secrets) = (repo.variables()?, repo.secret_names()?);
        let values = Values {
            variable: &|name| (!variables.contains_key(&name.to_uppercase())).then(|| PLACEHOLDER.to_owned()),
            secret: &|name| (!secrets.contains(&name.to_uppercase())).then(|| SecretString::from(PLACEHOLDER)),
        };
        let plan = Plan::new(&repo, &setup.project.config.staging, &setup.sources, &values, false)?;
        plan.steps.iter().try_for_each(|step| plan.apply(&repo, step))?;
    }
    Ok(())
}
