//! `spectacles staging`.

use serde_json::json;

use super::exit::{Error, Exit, Outcome, no_verdict, usage};
use super::signals::Signals;
use super::target::{Api, Pool, variable};
use super::{Context, output};
use crate::github::Repo;
use crate::project::{Project, RepoName};
use crate::secret;
use crate::staging::doctor::{self, Status};
use crate::staging::setup::{Plan, Values};
use crate::staging::{self, Lease, Owner, Staging};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Provision a repository for staging: mark, labels, variables, secrets and protection
    Setup {
        #[command(flatten)]
        target: Target,

        /// Print the steps without taking them
        #[arg(long)]
        dry_run: bool,

        /// Agree that runs will erase the work which this repository holds
        #[arg(long, value_name = "OWNER/REPO")]
        confirm: Vec<RepoName>,
    },
    /// Check the repository and the token, and name the fix for each gap
    Doctor {
        #[command(flatten)]
        target: Target,

        /// Print the findings as JSON
        #[arg(long)]
        json: bool,
    },
    /// Restore the repository after a run that was killed, failed or kept
    Cleanup {
        #[command(flatten)]
        target: Target,
    },
}

#[derive(clap::Args)]
pub struct Target {
    #[command(flatten)]
    pool: Pool,

    #[command(flatten)]
    api: Api,
}

pub fn main(command: &Command, context: &Context) -> Outcome {
    let (Command::Setup { target, .. } | Command::Doctor { target, .. } | Command::Cleanup { target }) = command;
    let project = context.project()?;
    let names = target.pool.required(&project)?;
    let signals = Signals::listen(context.runtime.handle()).map_err(no_verdict)?;
    let outcome = target.api.connect(context)?.client(&signals.stop).and_then(|client| {
        let pool: Vec<Repo> = names.iter().map(|name| Repo::new(&client, name)).collect();
        match command {
            Command::Setup { dry_run, confirm, .. } => setup(&pool, &project, *dry_run, confirm),
            Command::Doctor { json, .. } => examine(&pool, &project, *json),
            Command::Cleanup { .. } => cleanup(&pool, &project),
        }
    });
    signals.exit().map_or(outcome, Ok)
}

fn setup(pool: &[Repo], project: &Project, dry_run: bool, confirmed: &[RepoName]) -> Outcome {
    let (values, sources) = (Values { variable: &variable, secret: &secret::from_env }, project.source_names());
    let plan =
        |repo: &Repo| Plan::new(repo, &project.config.staging, &sources, &values, confirmed.contains(&repo.name));
    let plans = pool.iter().map(plan).collect::<staging::Result<Vec<Plan>>>()?;
    for (repo, plan) in pool.iter().zip(plans) {
        output::out(&format!("{}{}", repo.name, if plan.steps.is_empty() { " is set up already" } else { "" }));
        for step in &plan.steps {
            if !dry_run {
                plan.apply(repo, step)?;
            }
            output::out(&format!("  {} {step}", if dry_run { "would" } else { "done:" }));
        }
        plan.manual.iter().for_each(|step| output::out(&format!("  by hand: {step}")));
    }
    Ok(Exit::Passed)
}

fn examine(pool: &[Repo], project: &Project, as_json: bool) -> Outcome {
    let (mut reports, mut lines, mut is_ready) = (Vec::new(), Vec::new(), true);
    for repo in pool {
        let findings = doctor::examine(repo, &project.config.staging, &project.source_names())?;
        lines.push(repo.name.to_string());
        for finding in &findings {
            is_ready &= finding.status != Status::Gap;
            let status = match finding.status {
                Status::Ok => "ok",
                Status::Gap => "GAP",
                Status::Unknown => "unknown",
            };
            lines.push(format!("  {status:<8}{}", finding.detail));
            lines.extend(finding.fix.as_ref().map(|fix| format!("          fix: {fix}")));
        }
        reports.push(json!({ "repository": repo.name, "findings": findings }));
    }
    if as_json {
        output::json(&json!({ "schema": 1, "ready": is_ready, "repositories": reports }))
    } else {
        output::out(&lines.join("\n"))
    }
    if is_ready { Ok(Exit::Passed) } else { Err(usage("staging is not ready")) }
}

/// One repository's trouble must not leave the others dirty.
fn cleanup(pool: &[Repo], project: &Project) -> Outcome {
    let app = project.staging_app().map_err(usage)?;
    let clean = |repo: &Repo| -> staging::Result<String> {
        let staging = Staging::open(repo.clone(), &project.source_names())?;
        if !staging.needs_cleanup()? {
            return Ok(format!("{} is clean", repo.name));
        }
        match Lease::inherit(&staging, &Owner::current()) {
            Err(staging::Error::NotNow(holder)) => Ok(format!("{holder}, so it was left alone")),
            lease => {
                let lease = lease?;
                lease.reset(&app, &project.config.staging).and(lease.release())?;
                Ok(format!("{} was restored", repo.name))
            }
        }
    };
    let mut worst = Exit::Passed;
    for repo in pool {
        match clean(repo).map_err(Error::from) {
            Ok(said) => output::out(&said),
            Err(Error { exit, message }) => {
                output::err(&format!("error: cannot clean {} up: {message}", repo.name));
                worst = worst.max(exit);
            }
        }
    }
    Ok(worst)
}
