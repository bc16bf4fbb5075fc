//! The flags that say which GitHub to talk to.

use std::rc::Rc;
use std::sync::Arc;

use tokio::runtime::Runtime;
use tokio_util::sync::CancellationToken;

use super::Context;
use super::exit::{Error, no_verdict, usage};
use crate::clock::Clock;
use crate::github::{Client, Endpoint};
use crate::project::{Project, RepoName};
use crate::secret;

const TOKEN_VARIABLES: [&str; 3] = ["SPECTACLES_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"];

#[derive(Default, clap::Args)]
pub struct Api {
    /// GitHub's API, for Enterprise or `sandbox serve` [default: https://api.github.com] [env: GITHUB_API_URL]
    #[arg(long, value_name = "URL")]
    api_url: Option<String>,

    /// Share the simulated clock of a `sandbox serve` [env: SPECTACLES_CLOCK_URL]
    #[arg(long, value_name = "URL")]
    clock_url: Option<String>,
}

#[derive(Default, clap::Args)]
pub struct Pool {
    /// The staging repository; repeat it for a pool [env: SPECTACLES_E2E_STAGING_REPO]
    #[arg(long, value_name = "OWNER/REPO", value_delimiter = ',')]
    pub staging: Vec<RepoName>,
}

/// All that tells a live run from a sandbox run: the base URL, the token and the clock.
#[derive(Clone)]
pub struct Connection {
    pub runtime: Arc<Runtime>,
    pub endpoint: Endpoint,
    pub clock_url: Option<String>,
}

/// An environment variable, unless it is blank: Actions passes an unset variable as an empty one.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

impl Api {
    pub fn url(&self) -> Option<String> {
        self.api_url.clone().or_else(|| variable("GITHUB_API_URL"))
    }

    pub fn has_token(&self) -> bool {
        TOKEN_VARIABLES.into_iter().any(|name| variable(name).is_some())
    }

    pub fn connect(&self, context: &Context) -> Result<Connection, Error> {
        self.connect_with(context, &TOKEN_VARIABLES)
    }

    /// Takes the token from the first of `variables` that is set.
    pub fn connect_with(&self, context: &Context, variables: &[&str]) -> Result<Connection, Error> {
        // All are read, so that all are masked.
        let token = variables.iter().filter_map(|name| secret::from_env(name)).reduce(|first, _| first);
        let token = token.ok_or_else(|| usage(format!("there is no token: set {}", variables.join(" or "))))?;
        let url = self.url().unwrap_or_else(|| "https://api.github.com".to_owned());
        let endpoint = Endpoint::new(context.runtime.handle(), &url, &token).map_err(usage)?;
        let clock_url = self.clock_url.clone().or_else(|| variable("SPECTACLES_CLOCK_URL"));
        // On a clock that skips ahead, a real GitHub would be polled without a pause and its leases would look expired.
        if clock_url.is_some() && !endpoint.is_local() {
            return Err(usage(format!(
                "{url} is no sandbox, so it cannot use a simulated clock; drop --clock-url and SPECTACLES_CLOCK_URL"
            )));
        }
        Ok(Connection { runtime: context.runtime.clone(), endpoint, clock_url })
    }
}

impl Pool {
    /// From the flag, else the environment, else the config. It may be empty.
    pub fn names(&self, project: &Project) -> Result<Vec<RepoName>, Error> {
        let named = match variable("SPECTACLES_E2E_STAGING_REPO") {
            _ if !self.staging.is_empty() => self.staging.clone(),
            Some(list) => {
                let names = list.split([',', ' ', '\n']).filter(|name| !name.trim().is_empty());
                names
                    .map(str::parse)
                    .collect::<Result<_, String>>()
                    .map_err(|error| usage(format!("SPECTACLES_E2E_STAGING_REPO: {error}")))?
            }
            None => project.config.staging.repositories.clone(),
        };
        Ok(named
            .iter()
            .enumerate()
            .filter(|(index, name)| !named[..*index].contains(name))
            .map(|(_, name)| name.clone())
            .collect())
    }

    pub fn required(&self, project: &Project) -> Result<Vec<RepoName>, Error> {
        Some(self.names(project)?).filter(|names| !names.is_empty()).ok_or_else(|| {
            usage(
                "no staging repository is named: pass --staging OWNER/REPO, or set staging.repositories in the config",
            )
        })
    }
}

impl Connection {
    /// A client for the calling thread.
    pub fn client(&self, stop: &CancellationToken) -> Result<Rc<Client>, Error> {
        let clock = match &self.clock_url {
            Some(url) => Clock::simulated(self.runtime.clone(), url, stop).map_err(no_verdict)?,
            None => Clock::real(self.runtime.clone()),
        };
        Ok(Client::new(self.endpoint.clone(), clock, stop.clone()))
    }
}
