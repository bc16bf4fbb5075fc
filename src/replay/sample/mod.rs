//! One sample: an agent runs once on a fixture's input, in scratch folders, against stand-ins for its tools.

mod agent;
mod engine;
mod expression;
pub mod process;
mod prompt;
mod scratch;
pub mod tools;
mod workspace;

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;

use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

pub use agent::Agent;

use super::fixture::Input;
use crate::cost::Prices;
use crate::diff::Output;
use crate::ghaw;
use crate::ghaw::usage::Usage;
use crate::project::Config;
use engine::{Engine, Job};
use scratch::Scratch;
use tools::Tools;
use workspace::Workspace;

/// Its methods block, and may be called from several threads at once.
#[derive(Clone)]
pub struct Runner {
    pub runtime: Handle,
    pub root: PathBuf,
    pub config: Config,
    pub stop: CancellationToken,
    /// With a URL: the built-in engine against that scripted model.
    /// Without: the real engine, whose key and base URL come from the environment.
    pub scripted_model: Option<String>,
}

pub struct Sample {
    pub output: Output,
    pub usd: Option<f64>,
    pub tokens: u64,
    pub model: Option<String>,
    pub engine_version: Option<String>,
    /// What the agent asked for and the fixture could not give, a line each.
    pub misses: Vec<String>,
}

#[derive(Debug)]
pub struct Failure {
    pub message: String,
    /// `Some(0.0)` if no model was called, `None` if unknown.
    pub usd: Option<f64>,
}

impl Failure {
    fn before_spending(message: impl Display) -> Self {
        Self { message: message.to_string(), usd: Some(0.0) }
    }
}

impl Runner {
    /// Whether the agent's engine is installed and has its key. It spends nothing.
    pub fn check(&self, agent: &Agent) -> Result<(), Failure> {
        Engine::find(self, agent).map(drop).map_err(Failure::before_spending)
    }

    /// Runs the authored `prompt` once.
    pub fn run(&self, agent: &Agent, prompt: &str, input: &Input, budget_usd: f64) -> Result<Sample, Failure> {
        let engine = Engine::find(self, agent).map_err(Failure::before_spending)?;
        let unprepared = |error| Failure::before_spending(format!("cannot prepare the scratch folders: {error}"));
        let scratch = Arc::new(Scratch::new(input).map_err(unprepared)?);
        let workspace = Workspace::new(&scratch, input, &self.root).map_err(Failure::before_spending)?;
        let tools = Arc::new(Tools::new(agent, input, workspace));
        let server = tools::Server::start(&self.runtime, &tools, &scratch).map_err(unprepared)?;
        let prompt = scratch.redirect(&prompt::build(agent, prompt, input));
        std::fs::write(scratch.prompt_file(), &prompt).map_err(unprepared)?;

        let model = agent.model(input);
        let job = Job { runner: self, agent, prompt: &prompt, model, budget_usd, scratch: &scratch, tools: &tools };
        let ran = engine.run(&job).map_err(Failure::before_spending)?;
        drop(server);

        let usd = ran.usage.as_deref().and_then(|usage| self.price(usage));
        let failed = |message: String| Failure { message: scratch.restore(&message), usd };
        if let Some(problem) = ran.problem {
            return Err(failed(problem));
        }
        let output = ghaw::output::read(&tools.artifact(), true, &self.root).map_err(failed)?;
        ran.misses.into_iter().for_each(|miss| tools.note_miss(&scratch.restore(&miss)));
        Ok(Sample {
            output: Output { trigger: input.about.trigger, ..output },
            usd,
            tokens: ran.usage.iter().flatten().map(|usage| usage.tokens.total()).fold(0, u64::saturating_add),
            model: ran.model.or(job.model),
            engine_version: ran.version,
            misses: tools.misses(),
        })
    }

    /// `None` if any of it has no price.
    fn price(&self, usage: &[Usage]) -> Option<f64> {
        let mut used = usage.iter().filter(|usage| usage.tokens.total() > 0 || usage.engine_usd.is_some());
        used.try_fold(0.0, |sum, usage| Some(sum + Prices(&self.config.cost).of_usage(usage)?.0))
    }
}
