//! The GitHub Copilot CLI, on Copilot's own models or on Anthropic's.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;

use super::proxy::{API_KEY, PLACEHOLDER, Upstream};
use super::{Job, Ran, installed};
use crate::ghaw::usage::{Tokens, Usage};
use crate::project::Project;
use crate::replay::sample::process;
use crate::secret;

const NAME: &str = "Copilot";
const PACKAGE: &str = "@github/copilot@1.0.102";
const TOKEN: &str = "COPILOT_GITHUB_TOKEN";

const FLAGS: &str = "--output-format json --allow-all-tools --allow-all-paths --disable-builtin-mcps --no-ask-user \
                     --no-auto-update --disable-client-telemetry";

pub struct Copilot {
    program: PathBuf,
    access: Access,
}

enum Access {
    /// The CLI exchanges it with GitHub itself, so it cannot go through the proxy.
    Token(SecretString),
    Anthropic(Upstream),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct UsageFile {
    model_metrics: BTreeMap<String, Metrics>,
}

#[derive(Deserialize)]
struct Metrics {
    usage: Counts,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Counts {
    /// With what was read from or written to the cache.
    input_tokens: u64,
    output_tokens: u64,
    #[serde(default)]
    cache_read_tokens: u64,
    #[serde(default)]
    cache_write_tokens: u64,
}

impl Copilot {
    pub fn find() -> Result<Self, String> {
        let program = installed(NAME, "copilot", PACKAGE)?;
        let access = match secret::from_env(TOKEN) {
            Some(token) => Some(Access::Token(token)),
            None => Upstream::from_env(&[API_KEY])?.map(Access::Anthropic),
        };
        Ok(Self { program, access: access.ok_or(format!("{NAME} has no key: set {TOKEN} or {API_KEY}"))? })
    }

    pub fn run(&self, job: &Job) -> io::Result<Ran> {
        let (scratch, usage_file) = (job.scratch, job.scratch.path("engine/usage.json"));
        // It unpacks over 200 MB into its cache, which a scratch HOME would make it do for every sample.
        let project = Project { root: job.runner.root.clone(), config: job.runner.config.clone() };
        std::fs::create_dir_all(scratch.path("home/.cache"))?;
        std::os::unix::fs::symlink(project.scratch("copilot")?, scratch.path("home/.cache/copilot"))?;

        let mut command = process::supervised(scratch, &self.program)?;
        command.args(FLAGS.split_whitespace()).arg("--usage-output-file").arg(&usage_file);
        command.arg(format!("--additional-mcp-config=@{}", scratch.mcp_config().display()));
        command.arg(format!("--secret-env-vars={TOKEN},COPILOT_PROVIDER_API_KEY,COPILOT_PROVIDER_BASE_URL"));
        command.envs(job.model.iter().map(|model| ("COPILOT_MODEL", model)));
        let ran = match &self.access {
            Access::Token(token) => {
                command.env(TOKEN, token.expose_secret());
                job.execute(NAME, command, true)?
            }
            Access::Anthropic(upstream) => {
                let unnamed =
                    format!("with {API_KEY}, {NAME} needs `engine.model` in the workflow or `model` in case.yml");
                let model = job.model.as_ref().ok_or_else(|| io::Error::other(unnamed))?;
                let proxy = upstream.proxy(&job.runner.runtime)?;
                command.envs([
                    ("COPILOT_OFFLINE", "true"),
                    ("COPILOT_PROVIDER_TYPE", "anthropic"),
                    ("COPILOT_PROVIDER_BASE_URL", proxy.url()),
                    ("COPILOT_PROVIDER_API_KEY", PLACEHOLDER),
                    // Copilot writes `4.5` where Anthropic writes `4-5`.
                    ("COPILOT_PROVIDER_WIRE_MODEL", &model.replace('.', "-")),
                ]);
                proxy.settle(job.execute(NAME, command, true)?)
            }
        };
        Ok(Ran { usage: usage(&usage_file).or(ran.usage), ..ran })
    }
}

fn usage(file: &Path) -> Option<Vec<Usage>> {
    let file: UsageFile = serde_json::from_slice(&std::fs::read(file).ok()?).ok()?;
    let models = file.model_metrics.into_iter().map(|(model, Metrics { usage })| {
        let (cache_read, cache_write) = (usage.cache_read_tokens, usage.cache_write_tokens);
        let input = usage.input_tokens.saturating_sub(cache_read).saturating_sub(cache_write);
        Usage {
            model,
            tokens: Tokens { input, output: usage.output_tokens, cache_read, cache_write },
            ..Usage::default()
        }
    });
    Some(models.collect())
}
