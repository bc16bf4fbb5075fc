//! `spectacles replay prompt`.

use super::{Sources, warn_of_unresolved};
use crate::cli::exit::{Exit, Outcome, usage};
use crate::cli::output;
use crate::ghaw::prompt::{Resolver, agent_name};
use crate::project::{Project, Revision};

#[derive(clap::Args)]
pub struct Args {
    /// The name of the agent's `.md` file
    agent: String,

    /// The commit to read [default: the working tree]
    #[arg(long = "ref", value_name = "REV")]
    revision: Option<String>,

    #[command(flatten)]
    sources: Sources,
}

pub fn main(args: &Args, project: &Project) -> Outcome {
    let (revision, sources) =
        (Revision::open(&project.root, args.revision.as_deref()).map_err(usage)?, args.sources.names(project));
    let folder = project.config.replay.prompts();
    let agent = agent_name(&args.agent, &folder);
    let workflow = Resolver::new(&revision, &folder, &sources).resolve(agent).map_err(usage)?;
    warn_of_unresolved(&workflow.unresolved);
    output::out(workflow.prompt.trim_end());
    Ok(Exit::Passed)
}
