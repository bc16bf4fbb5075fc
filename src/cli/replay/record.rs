//! `spectacles replay record`.

use std::io;
use std::path::Path;

use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::{Sources, warn_of_unresolved};
use crate::cli::exit::{Error, Exit, Outcome, no_verdict, usage};
use crate::cli::target::{Api, Pool};
use crate::cli::{Context, cost, output};
use crate::ghaw::prompt::{Resolver, agent_name};
use crate::github::Repo;
use crate::project::files::{self, File};
use crate::project::{Project, RepoName, Revision};
use crate::replay::record::{self, Agent, Recording, Source};
use crate::replay::{fixture, policy};
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    /// The name of the agent's `.md` file
    agent: String,

    /// A workflow run, or a folder of its downloaded artifacts [default: the agent's latest successful run]
    #[arg(value_name = "RUN_URL|RUN_ID|DIR")]
    run: Option<String>,

    /// The repository that the run is in [default: the first staging repository]
    #[arg(long, value_name = "OWNER/REPO")]
    repo: Option<RepoName>,

    /// The name of the fixture's folder [default: run-ID]
    #[arg(long, value_name = "NAME", value_parser = case_name)]
    case: Option<String>,

    /// Replace a fixture of that name, keeping its policy
    #[arg(long)]
    force: bool,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    sources: Sources,

    #[command(flatten)]
    api: Api,
}

fn case_name(name: &str) -> Result<String, &'static str> {
    let is_plain = name.len() <= 100 && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    match is_plain && name.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        true => Ok(name.to_owned()),
        false => Err("use up to 100 letters, digits, `-`, `_` and `.`, and start with a letter or digit"),
    }
}

pub fn main(args: &Args, project: &Project, context: &Context) -> Outcome {
    let (config, revision, sources) =
        (&project.config.replay, Revision::WorkingTree(project.root.clone()), args.sources.names(project));
    let prompts = config.prompts();
    let name = agent_name(&args.agent, &prompts);
    let workflow = Resolver::new(&revision, &prompts, &sources).resolve(name).map_err(usage)?;
    warn_of_unresolved(&workflow.unresolved);
    let vacant = |case: &str| {
        let folder = files::join("", &format!("{}/{}/{case}", config.fixtures(), config.set_of(name)));
        let folder = folder.ok_or_else(|| usage("replay.fixtures leads outside the project"))?;
        match project.root.join(&folder).exists() && !args.force {
            true => Err(usage(format!("{folder} exists; pass --force to replace it, or --case to name another"))),
            false => Ok(folder),
        }
    };
    // A refusal is cheaper before the download.
    args.case.as_deref().map(vacant).transpose()?;

    let recording = record::record(project, &Agent { name, workflow: &workflow }, source(args, project, context)?);
    let recording = recording.map_err(|error| match error {
        record::Error::Refused(reason) => usage(reason),
        record::Error::GitHub(error) => no_verdict(error),
    })?;
    let case = args.case.clone().or(recording.run.map(|id| format!("run-{id}"))).unwrap_or("recorded".to_owned());
    let folder = vacant(&case)?;
    save(&recording, &project.root.join(&folder))
        .map_err(|error| no_verdict(format!("cannot write {folder}: {error}")))?;

    let about = &recording.input.about;
    if args.json {
        output::json(&json!({
            "schema": 1, "agent": name, "case": case, "folder": folder, "run": recording.run,
            "synthetic": about.synthetic, "prompt_is_current": recording.is_current, "not_captured": about.not_captured,
        }));
    } else {
        output::out(&summary(&recording, &folder));
    }
    Ok(Exit::Passed)
}

fn source<'a>(args: &'a Args, project: &Project, context: &Context) -> Result<Source<'a>, Error> {
    let client = || args.api.connect(context)?.client(&CancellationToken::new());
    let repo = || -> Result<Repo, Error> {
        let name = args.repo.clone().or(Pool { staging: Vec::new() }.names(project)?.into_iter().next());
        let name = name.ok_or_else(|| usage("pass --repo OWNER/REPO, or set staging.repositories in the config"))?;
        Ok(Repo::new(&client()?, &name))
    };
    let Some(run) = &args.run else { return Ok(Source::Latest(repo()?)) };
    if Path::new(run).exists() {
        return Ok(Source::Folder(Path::new(run), args.api.has_token().then(client).transpose()?));
    }
    if let Ok(id) = run.trim().parse() {
        return Ok(Source::Run(repo()?, id));
    }
    let (name, id) = cost::run_of(run, &args.api)?;
    match args.repo.as_ref().filter(|given| **given != name) {
        Some(given) => Err(usage(format!("that run is in {name}, but --repo says {given}"))),
        None => Ok(Source::Run(Repo::new(&client()?, &name), id)),
    }
}

fn save(recording: &Recording, folder: &Path) -> io::Result<()> {
    let policy = match std::fs::read(folder.join(policy::FILE)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => fixture::STARTER_POLICY.into(),
        kept => kept?,
    };
    let mut tree = fixture::to_tree(&recording.input, &recording.prompt, &recording.output);
    tree.insert(policy::FILE.to_owned(), File::plain(policy));
    fixture::replace(folder, &tree)
}

fn summary(Recording { input, output, is_current, .. }: &Recording, folder: &str) -> String {
    let counts = [(input.calls.len(), "tool call"), (output.calls.len(), "output"), (output.commits.len(), "commit")];
    let mut lines =
        vec![format!("Recorded {folder}: {}", counts.map(|(count, noun)| text::count(count, noun)).join(", "))];
    if input.about.synthetic {
        lines.push("The run was simulated, so the baseline is marked synthetic.".to_owned());
    }
    if !is_current {
        lines.push(
            "The source has changed since the run, so prompt.lock holds the text that the run was given.".to_owned(),
        );
    }
    lines.extend(input.about.not_captured.iter().map(|what| format!("Not captured: {what}")));
    lines.join("\n")
}
