//! `spectacles run`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::exit::{Error, Exit, Outcome, no_verdict, usage};
use super::progress::Progress;
use super::sandboxed::{self, Simulation};
use super::signals::Signals;
use super::target::{Api, Connection, Pool, variable};
use super::{Context, output, results};
use crate::github::Repo;
use crate::judge::{Cause, Failure};
use crate::project::git::Git;
use crate::project::{Project, RepoName, Revision, json};
use crate::scenario::{self, RunResult, Scenario, ScenarioResult, Setup, Target, TargetKind};
use crate::script::workers;
use crate::staging::Deployment;
use crate::{report, text};

#[derive(clap::Args)]
pub struct Args {
    /// A scenario's name or script, a folder of scenarios, or a folder with only issue.md and expectations.yml
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// Run against the built-in, simulated GitHub
    #[arg(long, conflicts_with_all = ["staging", "api_url", "clock_url"])]
    sandbox: bool,

    #[command(flatten)]
    pool: Pool,

    /// The commit whose workflows are deployed [default: HEAD; in the sandbox, its own workflows]
    #[arg(long = "ref", value_name = "REV")]
    revision: Option<String>,

    /// Deploy what `spectacles actions e2e-prepare` made of that commit
    #[arg(long, value_name = "FILE", hide = true)]
    workflows: Option<PathBuf>,

    /// How long each scenario may take, such as 45m [env: SPECTACLES_E2E_TIMEOUT_MIN]
    #[arg(long, value_name = "DURATION", value_parser = text::parse_duration)]
    timeout: Option<Duration>,

    /// How many scenarios run at once, at most one in each staging repository
    #[arg(long, value_name = "N", default_value = "2")]
    max_parallel: NonZeroUsize,

    /// Leave the staging repository as a passing scenario left it
    #[arg(long)]
    keep: bool,

    /// Run even if a lock file holds an older prompt than the commit's sources
    #[arg(long)]
    allow_stale_lock: bool,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,

    /// Where to save the result [default: a new file in .spectacles/results/]
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    simulation: Simulation,

    #[command(flatten)]
    api: Api,
}

pub fn main(args: &Args, context: &Context) -> Outcome {
    let project = context.project()?;
    let scenarios = scenario::select(&project, &args.paths).map_err(Error::of_problems)?;
    results::check_writable(args.output.as_deref())?;
    let pool = args.staging_pool(&project)?;
    let connection = pool.as_ref().map(|_| args.api.connect(context)).transpose()?;
    let (setup, warnings) = args.setup(project, pool)?;
    let signals = Signals::listen(context.runtime.handle()).map_err(no_verdict)?;

    let (kind, outcomes) = match &connection {
        Some(connection) => {
            warn_if_unpushed(connection, &setup, &signals.stop);
            let width = args.max_parallel.get().min(setup.pool.len());
            let outcomes =
                workers::map(&scenarios, width, |scenario| Ok(run_one(scenario, &setup, connection, &signals.stop)));
            let is_simulated = connection.clock_url.is_some() || connection.endpoint.is_sandbox();
            (if is_simulated { TargetKind::Sandbox } else { TargetKind::GitHub }, outcomes)
        }
        None => {
            let in_sandbox = |scenario: &Scenario| {
                sandboxed::run(&setup, &args.simulation, |connection| {
                    run_one(scenario, &setup, connection, &signals.stop)
                })
            };
            (TargetKind::Sandbox, workers::map(&scenarios, args.max_parallel.get(), in_sandbox))
        }
    };
    let mut result = RunResult {
        schema: RunResult::SCHEMA,
        target: Target { kind, repository: setup.pool.first().map(RepoName::to_string).unwrap_or_default() },
        commit: setup.deployment.commit.clone(),
        scenarios: outcomes.map_err(no_verdict)?.into_iter().collect::<Result<_, Error>>()?,
    };
    result.scenarios.iter_mut().for_each(|scenario| scenario.warnings.extend(warnings.iter().cloned()));

    if args.json {
        output::json(&result)
    } else {
        output::out(&format!("\n{}", report::terminal::summary(&result)))
    }
    results::save(&setup.project, args.output.as_deref(), &result)?;
    Ok(signals.exit().unwrap_or_else(|| Exit::of_run(&result)))
}

impl Args {
    /// `None` for the sandbox.
    fn staging_pool(&self, project: &Project) -> Result<Option<Vec<RepoName>>, Error> {
        let pool = if self.sandbox { Vec::new() } else { self.pool.names(project)? };
        if !pool.is_empty() {
            return match self.simulation.is_asked_for() {
                true => Err(usage("--fault, --variation, --trouble and --seed change the simulation; add --sandbox")),
                false => Ok(Some(pool)),
            };
        }
        if !self.sandbox {
            // A green check that tested only a simulation would mislead.
            if variable("GITHUB_ACTIONS").is_some() {
                return Err(usage("no staging repository is configured; name one, or pass --sandbox to simulate it"));
            }
            output::err("No staging repository is configured, so this runs in the sandbox.");
        }
        Ok(None)
    }

    fn setup(&self, project: Project, pool: Option<Vec<RepoName>>) -> Result<(Setup, Vec<String>), Error> {
        let (sources, mut warnings) = (project.source_names(), Vec::new());
        let deployment = match (&self.workflows, &self.revision, &pool) {
            (Some(file), revision, _) => {
                let bundle =
                    json::load(file).map_err(|error| usage(format!("cannot read {}: {error}", file.display())))?;
                Deployment::from_bundle(bundle, revision.as_deref())?
            }
            (None, None, None) => Deployment::of_sandbox(&project)?,
            (None, revision, _) => {
                let git = Git::new(&project.root);
                let sha = git.resolve_or_fetch(revision.as_deref().unwrap_or("HEAD")).map_err(usage)?;
                let commit = git.commit(&sha).map_err(usage)?;
                let deployment = Deployment::of_commit(&project, &commit, &sources)?;
                warnings.extend(self.check_locks(&deployment.stale_locks(&Revision::Commit(commit), &sources)?)?);
                deployment
            }
        };
        let setup = Setup {
            app: project.staging_app().map_err(usage)?,
            pool: pool.map_or_else(sandboxed::pool, Ok)?,
            timeout: if self.timeout.is_some() { self.timeout } else { timeout_variable()? },
            keep: self.keep,
            sources,
            deployment,
            project,
        };
        Ok((setup, warnings))
    }

    /// Refuses stale lock files, or gives the warning that every scenario's report must carry.
    fn check_locks(&self, stale: &[String]) -> Result<Option<String>, Error> {
        match (stale, self.allow_stale_lock) {
            ([], _) => Ok(None),
            (_, true) => {
                Ok(Some(format!("stale lock files ran, so the commit's prompts went untested ({})", stale.join("; "))))
            }
            (_, false) => {
                Err(no_verdict(Deployment::stale_refusal(stale) + ". To run anyway, pass --allow-stale-lock"))
            }
        }
    }
}

pub fn timeout_variable() -> Result<Option<Duration>, Error> {
    let timeout = variable("SPECTACLES_E2E_TIMEOUT_MIN").map(|minutes| {
        let spelled = if minutes.parse::<f64>().is_ok() { minutes + "m" } else { minutes };
        text::parse_duration(&spelled).map_err(|error| usage(format!("SPECTACLES_E2E_TIMEOUT_MIN: {error}")))
    });
    timeout.transpose()
}

fn run_one(scenario: &Scenario, setup: &Setup, connection: &Connection, stop: &CancellationToken) -> ScenarioResult {
    let progress = Progress::new(&scenario.name);
    match connection.client(stop) {
        Ok(client) => scenario::run(scenario, setup, &client, Rc::new(move |event| progress.show(event))),
        Err(error) => {
            let mut result = ScenarioResult::new(scenario);
            result.add_failure(*Failure::new(Cause::Unobserved, error.message));
            result
        }
    }
}

/// A `uses:` that names a commit which GitHub lacks would look like a broken pipeline.
fn warn_if_unpushed(connection: &Connection, setup: &Setup, stop: &CancellationToken) {
    let (Some(sha), Some(source), Ok(client)) =
        (&setup.deployment.commit, setup.sources.first(), connection.client(stop))
    else {
        return;
    };
    client.set_deadline(Some(client.clock().now()));
    if matches!(Repo::new(&client, source).has_commit(sha), Ok(false)) {
        tracing::warn!(
            "the token sees no commit {sha} in {source}; unless it is pushed, what the workflows use from it will not start"
        );
    }
}
