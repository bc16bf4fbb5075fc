//! `spectacles replay affected`.

use super::{Sources, warn_of_unresolved};
use crate::cli::exit::{Error, Exit, Outcome, usage};
use crate::cli::output;
use crate::project::{Project, RepoName, Revision};
use crate::replay::affected::{self, Affected, Change};

#[derive(clap::Args)]
pub struct Args {
    /// The revision before the edit
    #[arg(long, value_name = "REV")]
    base: String,

    /// The revision after it [default: the working tree]
    #[arg(long, value_name = "REV")]
    head: Option<String>,

    #[command(flatten)]
    sources: Sources,

    /// Print the lists as JSON
    #[arg(long)]
    json: bool,
}

pub fn main(args: &Args, project: &Project) -> Outcome {
    let head = Revision::open(&project.root, args.head.as_deref()).map_err(usage)?;
    let affected = between(project, &args.base, &head, &args.sources.names(project))?;
    if args.json {
        output::json(&affected)
    } else {
        output::out(&describe(&affected))
    }
    Ok(Exit::Passed)
}

pub fn between(project: &Project, base: &str, head: &Revision, sources: &[RepoName]) -> Result<Affected, Error> {
    let base = Revision::open(&project.root, Some(base)).map_err(usage)?;
    let affected = affected::compare(&base, head, &project.config.replay, sources).map_err(usage)?;
    warn_of_unresolved(&affected.unresolved_imports);
    Ok(affected)
}

fn describe(affected: &Affected) -> String {
    let groups = [
        (Change::Changed, "Prompt changed"),
        (Change::Added, "Added"),
        (Change::Removed, "Removed"),
        (Change::SettingsOnly, "Settings only (nothing to replay)"),
    ];
    let mut lines = Vec::new();
    for (change, title) in groups {
        let mut agents = affected.agents.iter().filter(|agent| agent.change == change).peekable();
        lines.extend(agents.peek().map(|_| format!("{title}:")));
        for agent in agents {
            lines.push(format!("  {}: {}", agent.name, agent.reason));
            lines.extend(agent.remarks.iter().map(|remark| format!("    note: {remark}")));
        }
    }
    if !affected.missing_fixtures.is_empty() {
        lines.push(format!("No fixtures: {}", affected.missing_fixtures.join(", ")));
    }
    if lines.is_empty() { "No agent is affected.".to_owned() } else { lines.join("\n") }
}
