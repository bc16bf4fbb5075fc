//! The programs that play the agent.

mod builtin;
mod claude;
mod command;
mod copilot;
mod proxy;
mod transcript;

use std::fs::File;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use super::process::{self, End};
use super::scratch::{Scratch, search_path};
use super::tools::Tools;
use super::{Agent, Runner};
use crate::ghaw::usage::Usage;
use crate::{secret, text};
use transcript::Transcript;

pub enum Engine {
    BuiltIn(String),
    Claude(claude::Claude),
    Copilot(copilot::Copilot),
    Configured(command::Configured),
}

/// What an engine is asked to do.
pub struct Job<'a> {
    pub runner: &'a Runner,
    pub agent: &'a Agent,
    pub prompt: &'a str,
    pub model: Option<String>,
    pub budget_usd: f64,
    pub scratch: &'a Scratch,
    pub tools: &'a Tools,
}

/// What became of a job.
#[derive(Default)]
pub struct Ran {
    /// Why its output cannot be trusted.
    pub problem: Option<String>,
    /// `None` unless it is known in full.
    pub usage: Option<Vec<Usage>>,
    pub model: Option<String>,
    pub version: Option<String>,
    pub misses: Vec<String>,
}

impl Engine {
    pub fn find(runner: &Runner, agent: &Agent) -> Result<Self, String> {
        if let Some(url) = &runner.scripted_model {
            return Ok(Self::BuiltIn(url.clone()));
        }
        match (runner.config.replay.engines.get(&agent.engine), agent.engine.as_str()) {
            (Some(entry), id) => command::Configured::find(id, entry).map(Self::Configured),
            (None, "claude") => claude::Claude::find().map(Self::Claude),
            (None, "copilot") => copilot::Copilot::find().map(Self::Copilot),
            (None, id) => Err(format!(
                "{} uses the engine `{id}`; give its command under replay.engines.{id} in spectacles.yml",
                agent.name
            )),
        }
    }

    /// An error means that the engine never started.
    pub fn run(&self, job: &Job) -> Result<Ran, String> {
        let ran = match self {
            Self::BuiltIn(url) => builtin::run(url, job),
            Self::Claude(claude) => claude.run(job),
            Self::Copilot(copilot) => copilot.run(job),
            Self::Configured(command) => command.run(job),
        };
        ran.map_err(|error| format!("cannot start the engine: {error}"))
    }
}

impl Job<'_> {
    fn timeout(&self) -> Duration {
        self.agent.timeout.unwrap_or_else(|| self.runner.config.replay.timeout())
    }

    /// Why a run that did not end by itself has no result.
    fn cut_short(&self, end: End) -> Option<String> {
        match end {
            End::Exited(_) => None,
            End::TimedOut => Some(format!("the agent timed out after {}", text::duration(self.timeout()))),
            End::Stopped => Some("the agent was interrupted".to_owned()),
        }
    }

    /// Runs an engine on the prompt. It has failed unless its exit code and its transcript both say otherwise.
    fn execute(&self, name: &str, mut command: Command, needs_result: bool) -> io::Result<Ran> {
        let [log, errors] = ["engine/stdout", "engine/stderr"].map(|file| self.scratch.path(file));
        command.stdin(File::open(self.scratch.prompt_file())?);
        command.stdout(File::create(&log)?).stderr(File::create(&errors)?);
        let end = process::run(command, self.timeout(), &self.runner.runtime, &self.runner.stop)?;

        let transcript = match Transcript::read(|| File::open(&log)) {
            Ok(transcript) => transcript,
            Err(error) => {
                return Ok(Ran { problem: Some(format!("cannot read {name}'s output: {error}")), ..Ran::default() });
            }
        };
        let silent = match end {
            End::Exited(code @ 1..) => Some(format!("{name} exited with code {code}")),
            _ if needs_result && !transcript.outcome.has_result => Some(format!("{name} ended without a result")),
            _ => None,
        };
        let problem = (self.cut_short(end))
            .or_else(|| transcript.problem().map(|problem| format!("{name}: {problem}")))
            .or_else(|| Some([silent?, last_words(&text::read(&errors).unwrap_or_default())].concat()));
        let Transcript { outcome, usage, misses } = transcript;
        Ok(Ran { problem, usage, model: outcome.model, version: outcome.claude_version, misses })
    }
}

fn last_words(errors: &str) -> String {
    let errors = secret::mask(&text::without_colour(errors));
    let lines: Vec<&str> = errors.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let last = lines[lines.len().saturating_sub(4)..].join(" ");
    if last.is_empty() { last } else { format!(": {}", text::truncate(&last, 500)) }
}

/// Where `program` is on `PATH`, or how to install it.
fn installed(name: &str, program: &str, package: &str) -> Result<PathBuf, String> {
    let is_program =
        |path: &PathBuf| path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0);
    let found = search_path().into_iter().map(|folder| folder.join(program)).find(is_program);
    found.ok_or_else(|| {
        format!("{name} is not installed: there is no `{program}` on PATH. Run `npm install -g {package}`")
    })
}
