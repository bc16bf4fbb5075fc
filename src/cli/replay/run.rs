//! `spectacles replay run`.

use std::path::PathBuf;

use super::sampling::Sampling;
use super::{Sources, affected, agent_names};
use crate::cli::exit::{Error, Exit, Outcome, no_verdict, usage};
use crate::cli::{Context, output, results};
use crate::project::git::Git;
use crate::project::{Project, Revision};
use crate::replay::plan::{Plan, Selection};
use crate::replay::review::Reviewed;
use crate::replay::{candidate, record};
use crate::report;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("which").required(true))]
pub struct Args {
    /// The agents to replay
    #[arg(value_name = "AGENT", group = "which")]
    agents: Vec<String>,

    /// Replay the agents whose prompts have changed since this revision
    #[arg(long, value_name = "REV", group = "which")]
    base: Option<String>,

    /// Replay every agent that has fixtures
    #[arg(long, group = "which")]
    all: bool,

    /// The commit whose prompts and fixtures are used [default: the working tree]
    #[arg(long, value_name = "REV")]
    head: Option<String>,

    /// Replay only the case of this name
    #[arg(long, value_name = "NAME")]
    case: Option<String>,

    /// Exit 1 if there is a difference
    #[arg(long)]
    fail_on_change: bool,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,

    /// Where to save the result [default: a new file in .spectacles/results/]
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    sources: Sources,

    #[command(flatten)]
    sampling: Sampling,
}

pub fn main(args: &Args, project: &Project, context: &Context) -> Outcome {
    let (head, sources) =
        (Revision::open(&project.root, args.head.as_deref()).map_err(usage)?, args.sources.names(project));
    let affected = args.base.as_ref().map(|base| affected::between(project, base, &head, &sources)).transpose()?;
    let agents = agent_names(&args.agents, project);
    let selection = match &affected {
        Some(affected) => Selection::Affected(affected),
        None if args.all => Selection::All,
        None => Selection::Named(&agents),
    };
    let reviewed =
        Reviewed { revision: &head, config: &project.config.replay, sources: &sources, checkout: &project.root };
    let plan = Plan::new(&reviewed, &selection, args.case.as_deref()).map_err(Error::of_problems)?;
    plan.require_commits(|commit| Git::new(&project.root).resolve(commit)).map_err(usage)?;
    if args.all && plan.jobs.is_empty() {
        return Err(usage(format!("no agent has fixtures; record one with `{}`", record::command("AGENT"))));
    }

    results::check_writable(args.output.as_deref())?;
    let candidates = project.scratch(candidate::FOLDER).map_err(no_verdict)?;
    let (result, signal) = args.sampling.run(plan, &head, project, &candidates, context)?;
    if args.json {
        output::json(&result)
    } else {
        output::out(&report::replay_terminal::summary(&result))
    }
    if !args.sampling.dry_run {
        results::save(project, args.output.as_deref(), &result)?;
    }
    Ok(signal.unwrap_or_else(|| Exit::of_replay(&result, args.fail_on_change)))
}
