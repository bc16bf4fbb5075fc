//! The Actions job that a step runs in: its event, its outputs, and its way of answering.

use std::collections::BTreeMap;
use std::fs::OpenOptions;
use std::io::Write;
use std::path::Path;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::command::{self, Command};
use super::{Error, Result, setup};
use crate::github::{Proposal, Repo};
use crate::project::{Project, json};
use crate::report::markdown::{self, Document};
use crate::{secret, text};

/// GitHub drops a step summary of over 1 MiB.
const SUMMARY_BYTES: usize = 1_000_000;
/// A shorter prefix of a hash could be matched by a commit made for the purpose.
const FULL_SHA: usize = 40;
const PLAN_VARIABLE: &str = "SPECTACLES_PLAN";
const PROBLEM_FILE: &str = "problem.txt";

pub struct Job {
    /// The repository that the workflow runs in.
    pub repo: Repo,
    pub project: Project,
    pub(super) event_name: String,
    pub(super) event: Event,
    pub(super) run_id: u64,
    /// The repository's web page.
    pub(super) url: String,
}

#[derive(Deserialize)]
pub(super) struct Event {
    action: Option<String>,
    issue: Option<Thread>,
    pull_request: Option<Thread>,
    comment: Option<Comment>,
    inputs: Option<BTreeMap<String, Value>>,
}

#[derive(Deserialize)]
struct Thread {
    number: u64,
    /// What makes an issue a pull request.
    pull_request: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Comment {
    id: u64,
    body: Option<String>,
    user: Option<Login>,
}

#[derive(Deserialize)]
struct Login {
    login: String,
}

fn required(name: &str) -> Result<String> {
    let value = std::env::var(name).ok().filter(|value| !value.is_empty());
    value.ok_or_else(|| setup(format!("{name} is not set; `spectacles actions` runs inside the shipped workflows")))
}

impl Job {
    pub fn new(project: Project, client: &std::rc::Rc<crate::github::Client>) -> Result<Self> {
        let repo = Repo::new(client, &required("GITHUB_REPOSITORY")?.parse().map_err(setup)?);
        let path = required("GITHUB_EVENT_PATH")?;
        Ok(Self {
            event_name: required("GITHUB_EVENT_NAME")?,
            event: json::load(Path::new(&path))
                .map_err(|error| setup(format!("cannot read the event in {path}: {error}")))?,
            run_id: required("GITHUB_RUN_ID")?.parse().map_err(setup)?,
            url: format!("{}/{}", required("GITHUB_SERVER_URL")?.trim_end_matches('/'), repo.name),
            repo,
            project,
        })
    }

    pub(super) fn run_url(&self) -> String {
        format!("{}/actions/runs/{}", self.url, self.run_id)
    }

    pub(super) fn run_link(&self) -> String {
        markdown::link("Workflow run", &self.run_url())
    }

    /// The issue or pull request of the event.
    pub(super) fn thread(&self) -> Option<u64> {
        self.event.issue.as_ref().or(self.event.pull_request.as_ref()).map(|thread| thread.number)
    }

    /// The event's pull request as it is now. Call it once: its head can move at any time.
    pub(super) fn proposal(&self) -> Result<Option<Proposal>> {
        let on_issue = self.event.issue.as_ref().filter(|issue| issue.pull_request.is_some());
        Ok(on_issue.or(self.event.pull_request.as_ref()).map(|pull| self.repo.proposal(pull.number)).transpose()?)
    }

    pub(super) fn input(&self, name: &str) -> Option<&str> {
        self.event.inputs.as_ref()?.get(name)?.as_str().map(str::trim).filter(|value| !value.is_empty())
    }

    /// Carries out a new comment's command, if it has one of `names` and its author may write.
    /// Whatever stops it is explained to that writer.
    pub(super) fn obey(&self, names: &[&'static str], work: impl FnOnce(&Command) -> Result<()>) -> Result<()> {
        let comment = self.event.comment.as_ref().filter(|_| self.event.action.as_deref() == Some("created"));
        let Some((comment, command)) =
            comment.and_then(|comment| Some((comment, command::find(comment.body.as_deref()?, names)?)))
        else {
            return self.summarise(Document::default().add("The comment holds no command."));
        };
        if !comment.user.as_ref().map_or(Ok(false), |user| self.repo.can_write(&user.login))? {
            return self.summarise(
                Document::default().add(format!("`{}` was ignored: its author has no write access.", command.name)),
            );
        }
        if let Err(error) = self.repo.react(comment.id, "eyes") {
            tracing::warn!("cannot react to the comment: {error}");
        }
        let Err(error) = work(&command) else { return Ok(()) };
        let mut answer = Document::default();
        answer.add(format!("`{}` was not carried out.", command.name));
        match &error {
            Error::Refused(reason) => answer.add(reason),
            fault => answer.add(markdown::fence("text", &fault.to_string())).add(self.run_link()),
        };
        self.say(self.thread(), None, "", &answer)?;
        if matches!(error, Error::Refused(_)) { Ok(()) } else { Err(error) }
    }

    /// Answers a writer's command with the fault that keeps any command from being carried out.
    pub fn cannot_obey(&self, names: &[&'static str], fault: &str) -> Result<()> {
        self.obey(names, |_| Err(setup(fault)))
    }

    /// A fork's commit gets secrets only when a writer names it, since the head can move after they have looked.
    pub(super) fn vouched(&self, proposal: &Proposal, command: &Command, risk: &str) -> Result<()> {
        let head = &proposal.head.sha;
        let again = markdown::code(
            &[&[command.name.to_owned()], command.arguments.as_slice(), &[format!("sha={head}")]].concat().join(" "),
        );
        let reason = match &command.sha {
            _ if proposal.state != "open" => return Err(Error::Refused("This pull request is closed.".to_owned())),
            Some(sha) if sha == head || (!proposal.is_from_fork() && sha.len() >= 7 && head.starts_with(sha)) => {
                return Ok(());
            }
            None if !proposal.is_from_fork() => return Ok(()),
            None => format!("This pull request is from a fork, and {risk}."),
            Some(sha) if head.starts_with(sha) && sha.len() < FULL_SHA => "`sha=` needs the whole hash.".to_owned(),
            Some(sha) => format!("The head of this pull request is not {}.", markdown::code(sha)),
        };
        Err(Error::Refused(format!("{reason} Review the commit {}, and then comment {again}.", markdown::short(head))))
    }

    /// Writes `document` to the job summary, and below `marker` to the comment `existing` or a new one on
    /// `thread`. Gives the comment's id; a fork's token may not comment, and then the summary must do.
    pub(super) fn say(
        &self,
        thread: Option<u64>,
        existing: Option<u64>,
        marker: &str,
        document: &Document,
    ) -> Result<Option<u64>> {
        self.summarise(document)?;
        let Some(thread) = thread else { return Ok(None) };
        let body = format!("{marker}{}", document.render(markdown::COMMENT_BYTES.saturating_sub(marker.len())));
        let post = || self.repo.comment(thread, &body).map(|comment| comment.id);
        let posted = match existing.map(|id| self.repo.edit_comment(id, &body).map(|()| id)) {
            Some(Err(deleted)) if deleted.status() == Some(404) => post(),
            edited => edited.unwrap_or_else(post),
        };
        match posted {
            Err(error) if error.status() == Some(403) => {
                tracing::warn!("cannot comment, so the report is only in the job summary: {error}");
                Ok(None)
            }
            posted => Ok(Some(posted?)),
        }
    }

    pub(super) fn summarise(&self, document: &Document) -> Result<()> {
        append("GITHUB_STEP_SUMMARY", &format!("{}\n\n", document.render(SUMMARY_BYTES)))
    }

    /// Sets a step output. JSON has no line breaks, so no value can start another.
    pub(super) fn output(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let text = match serde_json::to_value(value).map_err(setup)? {
            Value::String(text) if !text.contains(char::is_control) => text,
            other => other.to_string(),
        };
        append("GITHUB_OUTPUT", &format!("{name}={text}\n"))
    }

    /// What the workflow's first job decided.
    pub(super) fn plan<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&required(PLAN_VARIABLE)?)
            .map_err(|error| setup(format!("{PLAN_VARIABLE} is not a plan: {error}")))
    }

    /// Leaves the reason why a job has no result in `folder`, for the job that reports.
    pub fn leave_problem(folder: &Path, message: &str) {
        let written = std::fs::create_dir_all(folder)
            .and_then(|()| std::fs::write(folder.join(PROBLEM_FILE), secret::mask(message)));
        if let Err(error) = written {
            tracing::warn!("cannot pass the error on to the report: {error}");
        }
    }

    pub(super) fn problem_in(folder: &Path) -> Option<String> {
        text::read(&folder.join(PROBLEM_FILE)).ok()
    }
}

fn append(variable: &str, text: &str) -> Result<()> {
    let path = required(variable)?;
    let file = OpenOptions::new().create(true).append(true).open(&path);
    file.and_then(|mut file| file.write_all(secret::mask(text).as_bytes()))
        .map_err(|error| setup(format!("cannot write {path}: {error}")))
}
