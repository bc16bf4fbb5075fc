//! `spectacles actions`.

use std::path::{Path, PathBuf};

use tokio_util::sync::CancellationToken;

use super::exit::{Error, Exit, Outcome, no_verdict};
use super::replay::Sampling;
use super::target::{Api, Pool, variable};
use super::{Context, output, run};
use crate::actions::{Job, e2e, replay};
use crate::github::Repo;
use crate::project::{Config, Project, json};
use crate::replay::candidate;
use crate::report;
use crate::staging::{self, Staging};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Decide from the event whether scenarios run, and start the summary comment
    E2ePlan,
    /// Work out the workflows to deploy, and save them as FOLDER/workflows.bundle
    E2ePrepare { folder: PathBuf },
    /// Bring in the scenarios of the commit under test, if it may have its own
    E2eScenarios,
    /// Merge the results in FOLDER, finish the comment, and exit with their status
    E2eReport { folder: PathBuf },
    /// Decide from the event whether prompts are replayed
    ReplayPlan,
    /// Replay them, and leave the result and the candidates in FOLDER
    ReplayRun { folder: PathBuf },
    /// Post the result in FOLDER, and exit with its status
    ReplayPost { folder: PathBuf },
    /// Carry out /accept-replay or /reject-replay, or judge a rejection again after a push
    ReplayReview,
}

pub fn main(command: &Command, context: &Context) -> Outcome {
    step(command, context).inspect_err(|error| {
        if let Command::E2ePrepare { folder } | Command::ReplayRun { folder } = command {
            Job::leave_problem(folder, &error.message);
        }
        output::annotate_error(&error.message);
    })
}

fn step(command: &Command, context: &Context) -> Outcome {
    let client = Api::default().connect_with(context, &["GITHUB_TOKEN"])?.client(&CancellationToken::new())?;
    let project = context.project().inspect_err(|error| {
        let without_config = Project { root: context.root.clone(), config: Config::default() };
        // The step fails with the config's error whether or not anyone could be told.
        let _ = Job::new(without_config, &client).and_then(|job| match command {
            Command::E2ePlan => e2e::cannot_plan(&job, is_disabled(), &error.message),
            Command::ReplayPlan => job.cannot_obey(&[replay::REPLAY], &error.message),
            Command::ReplayReview => job.cannot_obey(&[replay::ACCEPT, replay::REJECT], &error.message),
            _ => Ok(()),
        });
    })?;
    let job = Job::new(project, &client)?;
    match command {
        Command::E2ePlan => plan_scenarios(&job, context)?,
        Command::E2ePrepare { folder } => e2e::prepare(&job, &folder.join("workflows.bundle"))?,
        Command::E2eScenarios => e2e::scenarios(&job)?,
        Command::E2eReport { folder } => {
            let result = e2e::report(&job, folder)?;
            json::save(&folder.join("merged/result.json"), &result).map_err(no_verdict)?;
            super::report::leave_in(&folder.join("merged"), &report::Saved::Run(result.clone()));
            output::out(&report::terminal::summary(&result));
            for scenario in &result.scenarios {
                scenario
                    .failures
                    .iter()
                    .for_each(|failure| output::annotate_error(&format!("{}: {}", scenario.name, failure.message)));
            }
            return Ok(Exit::of_run(&result));
        }
        Command::ReplayPlan => replay::plan(&job)?,
        Command::ReplayRun { folder } => return run_replay(&job, folder, context),
        Command::ReplayPost { folder } => {
            let has_started = variable("SPECTACLES_STARTED").is_some();
            let result =
                replay::post(&job, folder, has_started)?.ok_or_else(|| no_verdict("the replay left no result"))?;
            output::out(&report::replay_terminal::summary(&result));
            return Ok(Exit::of_replay(&result, false));
        }
        Command::ReplayReview if replay::review(&job)? => {}
        Command::ReplayReview => return Ok(Exit::Failed),
    }
    Ok(Exit::Passed)
}

fn plan_scenarios(job: &Job, context: &Context) -> Result<(), Error> {
    let names = Pool::default().names(&job.project)?;
    let pool = || {
        let client = Api::default()
            .connect_with(context, &["SPECTACLES_TOKEN"])
            .and_then(|connection| connection.client(&CancellationToken::new()));
        let (client, sources) =
            (client.map_err(|error| staging::Error::Setup(error.message))?, job.project.source_names());
        names.iter().map(|name| Staging::open(Repo::new(&client, name), &sources)).collect()
    };
    let settings = e2e::Settings {
        is_disabled: is_disabled(),
        has_token: variable("SPECTACLES_HAS_TOKEN").is_none_or(|has| has != "false"),
        has_pool: !names.is_empty(),
        timeout: run::timeout_variable()?,
        pool: &pool,
    };
    Ok(e2e::plan(job, &settings)?)
}

fn is_disabled() -> bool {
    let is_off = |value: String| ["0", "false", "no", "off"].contains(&value.to_lowercase().as_str());
    !variable("SPECTACLES_E2E_DISABLED").is_none_or(is_off)
}

/// The job that posts takes the replay's status, so this one fails only if it has no result to hand over.
fn run_replay(job: &Job, folder: &Path, context: &Context) -> Outcome {
    let order = replay::start(job)?;
    let candidates = folder.join(candidate::FOLDER);
    let (result, signal) =
        Sampling::within(order.budget_usd).run(order.cases, &order.head, &job.project, &candidates, context)?;
    json::save(&folder.join("replay.json"), &result).map_err(no_verdict)?;
    super::report::leave_in(folder, &report::Saved::Replay(result.clone()));
    output::out(&report::replay_terminal::summary(&result));
    Ok(signal.unwrap_or(Exit::Passed))
}
