//! The command line: the only place that picks a target or an exit code.

mod actions;
mod budget;
mod check;
mod completions;
mod cost;
mod exit;
mod help;
mod init;
mod list;
mod new;
mod output;
mod progress;
mod replay;
mod report;
mod results;
mod run;
mod sandbox;
mod sandboxed;
mod schema;
mod signals;
mod staging;
mod target;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{CommandFactory, FromArgMatches, Parser};
use tokio::runtime::Runtime;

use crate::project::Project;
use crate::secret;
use exit::{Error, Outcome, no_verdict, usage};

/// Tests agent pipelines that run on GitHub.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Log more: -v for notes and a script's `print`, -vv for every request
    #[arg(short, long, action = clap::ArgAction::Count, global = true)]
    verbose: u8,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Set this repository up: config, starter scenarios and workflows. It overwrites nothing
    Init,
    /// Write a scenario that passes in the sandbox, to edit from there
    New(new::Args),
    /// Show the scenarios and the replay fixtures
    List(list::Args),
    /// Find the mistakes in scenarios, policies, fixtures and config, offline and all at once
    Check(check::Args),
    /// Run scenarios against the sandbox or a staging repository
    Run(Box<run::Args>),
    /// Provision, diagnose and restore a staging repository
    #[command(subcommand)]
    Staging(staging::Command),
    /// Price one gh-aw run
    Cost(cost::Args),
    /// Total recent runs against the daily budget
    Budget(budget::Args),
    /// See what a prompt edit changes
    #[command(subcommand)]
    Replay(replay::Command),
    /// Render or merge saved results, without running again
    Report(report::Args),
    /// The steps that the shipped workflows call
    #[command(subcommand)]
    Actions(actions::Command),
    /// The simulated GitHub
    #[command(subcommand)]
    Sandbox(sandbox::Command),
    /// Print a JSON Schema, for completion in an editor
    Schema(schema::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
}

/// What every command starts from.
struct Context {
    runtime: Arc<Runtime>,
    root: PathBuf,
}

impl Context {
    fn project(&self) -> Result<Project, Error> {
        let project = Project::open(&self.root).map_err(usage)?;
        // Only `staging setup` needs their values, but a log or an agent can repeat one to any command.
        project.config.staging.secrets.iter().for_each(|name| drop(secret::from_env(name)));
        Ok(project)
    }
}

pub fn main() -> ExitCode {
    dispatch(Cli::from_arg_matches(&help::add(Cli::command()).get_matches()).unwrap_or_else(|error| error.exit()))
        .unwrap_or_else(|error| {
            output::err(&format!("error: {}", error.message));
            error.exit
        })
        .into()
}

fn dispatch(cli: Cli) -> Outcome {
    progress::start_logging(cli.verbose);
    // The runtime only moves bytes, and a second worker costs more in wake-ups than it saves.
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().map_err(no_verdict)?;
    let context = Context { runtime: Arc::new(runtime), root: crate::project::find_root().map_err(usage)? };
    match cli.command {
        Command::Init => init::main(&context.project()?),
        Command::New(args) => new::main(&args, &context.project()?),
        Command::List(args) => list::main(&args, &context.project()?),
        Command::Check(args) => check::main(&args, &context),
        Command::Schema(args) => schema::main(&args),
        Command::Completions(args) => completions::main(&args, Cli::command()),
        Command::Run(args) => run::main(&args, &context),
        Command::Staging(command) => staging::main(&command, &context),
        Command::Cost(args) => cost::main(&args, &context),
        Command::Budget(args) => budget::main(&args, &context),
        Command::Replay(command) => replay::main(&command, &context),
        Command::Report(args) => report::main(&args, &context),
        Command::Actions(command) => actions::main(&command, &context),
        Command::Sandbox(command) => sandbox::main(command, &context),
    }
}
