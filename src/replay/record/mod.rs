//! Makes a fixture's content from the artifacts of a finished run.

mod align;
mod artifacts;
mod choose;
mod edits;
mod gateway;
mod logs;
mod surroundings;
mod transcript;

use std::path::Path;
use std::rc::Rc;

use super::fixture::Input;
use crate::cost::Prices;
use crate::diff::Output;
use crate::ghaw::prompt::Workflow;
use crate::ghaw::{context, lock};
use crate::github::{self, Client, Repo, Run};
use crate::project::{Project, RepoName};
use crate::yaml::Scalar;
use artifacts::Upload;
use logs::Logs;

pub struct Agent<'a> {
    pub name: &'a str,
    pub workflow: &'a Workflow,
}

pub enum Source<'a> {
    Run(Repo, u64),
    /// The agent's latest successful run.
    Latest(Repo),
    /// Downloaded artifacts. With a client, GitHub supplies what they lack.
    Folder(&'a Path, Option<Rc<Client>>),
}

pub struct Recording {
    pub run: Option<u64>,
    pub input: Input,
    pub prompt: String,
    /// Whether the run had the prompt that the source gives now.
    pub is_current: bool,
    pub output: Output,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    GitHub(#[from] github::Error),
}

impl Error {
    fn failed(reason: &str) -> Self {
        Self::Refused(format!("a failed run makes no baseline, and this one failed: {reason}"))
    }
}

/// What to type to record a fixture. Without `--repo` it would work only where staging is configured.
pub fn command(agent: &str) -> String {
    format!("spectacles replay record {agent} --repo OWNER/REPO")
}

pub fn record(project: &Project, agent: &Agent, source: Source) -> Result<Recording, Error> {
    let (upload, origin) = match source {
        Source::Run(repo, id) => {
            let run = repo.run(id).map_err(|error| match surroundings::is_gone(&error) {
                true => Error::Refused(format!("{} has no run {id} that this token can see", repo.name)),
                false => error.into(),
            })?;
            (choose::of_run(&repo, &run, agent)?, Ok((repo, run)))
        }
        Source::Latest(repo) => choose::latest(&repo, agent).map(|(run, upload)| (upload, Ok((repo, run))))?,
        Source::Folder(folder, client) => {
            let upload = choose::of_folder(folder, agent)?;
            let origin = origin(&upload, client.as_ref())?;
            (upload, origin)
        }
    };
    let logs = Logs::read(&upload)?;
    let sent = upload.prompt().ok_or_else(|| Error::Refused("the run's artifacts have no prompt.txt".to_owned()))?;
    let authored = lock::authored(&sent);
    let preamble = &sent[..sent.len() - authored.len()];

    let mut input = Input { preamble: Some(preamble.to_owned()).filter(|text| !text.is_empty()), ..Input::default() };
    let (mut repository, mut run) = identity(&upload);
    if let Ok((repo, found)) = &origin {
        (repository, run) = (Some(repo.name.clone()), Some(found.id));
    }
    let about = &mut input.about;
    about.description = run.map(|id| format!("Recorded from run {id}."));
    about.agent = Some(agent.name.to_owned());
    about.repository = repository.map(|name| name.to_string());
    about.trigger = context::trigger(&sent);
    about.commit = upload.info().sha;
    about.not_captured.extend(preamble.is_empty().then(|| "gh-aw's preamble".to_owned()));
    let mut output = logs.output(&project.root, &mut about.not_captured)?;
    let is_current = recover_expressions(&agent.workflow.prompt, authored, preamble, &mut input);
    logs.capture(authored, Prices(&project.config.cost), &mut input);
    match origin {
        Ok((repo, run)) => surroundings::capture(&repo, &run, agent.name, &mut input)?,
        Err(reason) => input.about.not_captured.push(format!("the thread and the repository's files: {reason}")),
    }
    edits::recover(&mut output, &mut input);
    let prompt = if is_current { agent.workflow.prompt.clone() } else { format!("{}\n", authored.trim()) };
    Ok(Recording { run, input, prompt, is_current, output })
}

/// The run that a folder's artifacts came from, or why it cannot be had.
fn origin(upload: &Upload, client: Option<&Rc<Client>>) -> Result<Result<(Repo, Run), String>, Error> {
    let Some(client) = client else { return Ok(Err("there is no token".to_owned())) };
    let (Some(name), Some(id)) = identity(upload) else {
        return Ok(Err("the artifacts do not name their run".to_owned()));
    };
    let repo = Repo::new(client, &name);
    match repo.run(id) {
        Ok(run) => choose::check(&run).map(|()| Ok((repo, run))),
        Err(error) if surroundings::is_gone(&error) => {
            Ok(Err(format!("{name} has no run {id} that the token can see")))
        }
        Err(error) => Err(error.into()),
    }
}

fn identity(upload: &Upload) -> (Option<RepoName>, Option<u64>) {
    let (info, sent) = (upload.info(), upload.prompt().unwrap_or_default());
    let name = info.repository.as_deref().or(context::REPOSITORY.value_in(&sent)).and_then(|name| name.parse().ok());
    (name, info.run_id.or_else(|| context::RUN_ID.value_in(&sent)?.parse().ok()))
}

/// Returns whether the source still gives the recorded text.
fn recover_expressions(source: &str, authored: &str, preamble: &str, input: &mut Input) -> bool {
    let mut found = align::align(source, authored);
    // These are kept even if unused, since the edit under test may be the first to use one.
    for entry in context::ENTRIES {
        if let Some(value) = entry.value_in(preamble) {
            found.values.entry(entry.expression.to_owned()).or_insert_with(|| value.to_owned());
        }
    }
    let unknown = found.unknown.iter().filter(|name| !found.values.contains_key(*name));
    input.about.not_captured.extend(unknown.map(|name| format!("the value of `{name}`")));
    input.about.expressions = found.values.into_iter().map(|(name, value)| (name, Some(Scalar(value)))).collect();
    found.matches
}
