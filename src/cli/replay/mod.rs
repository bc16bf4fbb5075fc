//! `spectacles replay`.

mod affected;
mod diff;
mod prompt;
mod record;
mod review;
mod run;
mod sampling;
mod tool;

pub use sampling::Sampling;

use super::Context;
use super::exit::Outcome;
use crate::ghaw::prompt::agent_name;
use crate::project::{Project, RepoName};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print an agent's authored prompt, with its imports resolved
    Prompt(prompt::Args),
    /// Say whose prompts differ between two revisions
    Affected(affected::Args),
    /// Compare the structure of two outputs
    Diff(diff::Args),
    /// Make a fixture from a finished run's artifacts
    Record(record::Args),
    #[command(subcommand, hide = true)]
    Tool(tool::Command),
    /// Run agents on their recorded inputs, and compare the output with the baselines
    Run(run::Args),
    /// Make the candidates that were reviewed the new baselines
    Accept(review::Args),
    /// Discard the candidates, and show how to revert the edit
    Reject(review::Args),
}

#[derive(clap::Args)]
pub struct Sources {
    /// This repository as imports spell it, besides `source` in the config; repeat it for old names
    #[arg(long, value_name = "OWNER/REPO")]
    source: Vec<RepoName>,
}

impl Sources {
    pub fn names(&self, project: &Project) -> Vec<RepoName> {
        [self.source.clone(), project.source_names()].concat()
    }
}

pub fn main(command: &Command, context: &Context) -> Outcome {
    match command {
        Command::Prompt(args) => prompt::main(args, &context.project()?),
        Command::Affected(args) => affected::main(args, &context.project()?),
        Command::Diff(args) => diff::main(args, &context.project()?),
        Command::Record(args) => record::main(args, &context.project()?, context),
        // It runs in an agent's workspace, whose config is none of its business.
        Command::Tool(command) => tool::main(command, context),
        Command::Run(args) => run::main(args, &context.project()?, context),
        Command::Accept(args) => review::accept(args, &context.project()?),
        Command::Reject(args) => review::reject(args, &context.project()?),
    }
}

fn agent_names(given: &[String], project: &Project) -> Vec<String> {
    given.iter().map(|agent| agent_name(agent, &project.config.replay.prompts()).to_owned()).collect()
}

fn warn_of_unresolved<'a>(references: impl IntoIterator<Item = &'a String>) {
    for reference in references {
        tracing::warn!(
            "{reference} is not at hand, so only its reference counts. If it is in this repository, pass --source"
        );
    }
}
