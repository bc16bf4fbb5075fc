//! Any other engine, through the shell command that the config gives for it.

use std::io;

use secrecy::{ExposeSecret, SecretString};

use super::{Job, Ran};
use crate::ghaw::usage::UNKNOWN_MODEL;
use crate::project::EngineCommand;
use crate::replay::sample::process;
use crate::secret;

pub struct Configured {
    name: String,
    command: String,
    variables: Vec<(String, SecretString)>,
}

impl Configured {
    pub fn find(id: &str, entry: &EngineCommand) -> Result<Self, String> {
        let variables = entry.env.iter().map(|name| match secret::from_env(name) {
            Some(value) => Ok((name.clone(), value)),
            None => Err(format!("{name} is not set, and replay.engines.{id}.env asks for it")),
        });
        let variables = variables.collect::<Result<_, _>>()?;
        Ok(Self { name: format!("the `{id}` command"), command: entry.command.clone(), variables })
    }

    pub fn run(&self, job: &Job) -> io::Result<Ran> {
        let mut command = process::supervised(job.scratch, "sh")?;
        command.args(["-c", &self.command]);
        command.envs(self.variables.iter().map(|(name, value)| (name, value.expose_secret())));
        command.env("SPECTACLES_PROJECT", &job.runner.root).env("SPECTACLES_MCP_CONFIG", job.scratch.mcp_config());
        command.env("SPECTACLES_BUDGET_USD", job.budget_usd.to_string());
        command.envs(job.model.iter().map(|model| ("SPECTACLES_MODEL", model)));
        command.envs(job.agent.max_turns.map(|turns| ("SPECTACLES_MAX_TURNS", turns.to_string())));

        let mut ran = job.execute(&self.name, command, false)?;
        // With no transcript to trust, an output is the only sign that an agent ran at all.
        if ran.problem.is_none() && !job.tools.has_output() {
            ran.problem = Some(format!("{} ended without calling any `safeoutputs` tool", self.name));
        }
        for usage in ran.usage.iter_mut().flatten().filter(|usage| usage.model == UNKNOWN_MODEL) {
            usage.model = job.model.clone().unwrap_or_default();
        }
        Ok(ran)
    }
}
