//! Claude Code, started as gh-aw starts it, but deaf to the workspace's settings and hooks.

use std::io;
use std::path::PathBuf;

use super::proxy::{API_KEY, BASE_URL, OAUTH_TOKEN, PLACEHOLDER, Upstream};
use super::{Job, Ran, installed};
use crate::ghaw::output::carries_commits;
use crate::replay::sample::process;

const NAME: &str = "Claude Code";
const PACKAGE: &str = "@anthropic-ai/claude-code@2.1.156";

const FLAGS: &str = "--print --no-chrome --verbose --output-format stream-json --permission-mode acceptEdits \
                     --strict-mcp-config --no-session-persistence";

const ENVIRONMENT: [(&str, &str); 16] = [
    ("BASH_DEFAULT_TIMEOUT_MS", "60000"),
    ("BASH_MAX_TIMEOUT_MS", "60000"),
    ("MCP_TIMEOUT", "120000"),
    ("MCP_TOOL_TIMEOUT", "60000"),
    ("CLAUDE_CODE_DISABLE_FAST_MODE", "1"),
    ("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1"),
    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
    ("DISABLE_AUTOUPDATER", "1"),
    ("DISABLE_ERROR_REPORTING", "1"),
    ("DISABLE_TELEMETRY", "1"),
    // With `--add-dir`, this loads the repository's CLAUDE.md although its settings are off.
    ("CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD", "1"),
    // Otherwise it waits two seconds for a server, and goes on without the tools.
    ("MCP_CONNECTION_NONBLOCKING", "0"),
    ("MCP_CONNECT_TIMEOUT_MS", "30000"),
    // The default differs between versions, and with the base URL.
    ("ENABLE_TOOL_SEARCH", "false"),
    // The default of ten spends three minutes on a wrong key.
    ("CLAUDE_CODE_MAX_RETRIES", "4"),
    ("NO_COLOR", "1"),
];

const TOOLS: &str =
    "BashOutput Edit ExitPlanMode Glob Grep KillBash LS MultiEdit NotebookEdit NotebookRead Read Task TodoWrite Write";

/// What an agent with a list of shell commands may run besides.
const BASIC_COMMANDS: &str = "cat date echo grep head ls printf pwd safeoutputs sort tail uniq wc yq";

pub struct Claude {
    program: PathBuf,
    upstream: Upstream,
}

impl Claude {
    pub fn find() -> Result<Self, String> {
        let program = installed(NAME, "claude", PACKAGE)?;
        let upstream = Upstream::from_env(&[API_KEY, OAUTH_TOKEN])?;
        Ok(Self { program, upstream: upstream.ok_or(format!("{NAME} has no key: set {API_KEY} or {OAUTH_TOKEN}"))? })
    }

    pub fn run(&self, job: &Job) -> io::Result<Ran> {
        let (scratch, proxy) = (job.scratch, self.upstream.proxy(&job.runner.runtime)?);
        let shell_setup = scratch.path("engine/shell.sh");
        std::fs::write(&shell_setup, format!("unset {API_KEY} {OAUTH_TOKEN} {BASE_URL}\n"))?;

        let mut command = process::supervised(scratch, &self.program)?;
        command.envs(ENVIRONMENT).env(BASE_URL, proxy.url()).env(self.upstream.variable, PLACEHOLDER);
        command.env("CLAUDE_CODE_TMPDIR", scratch.path("tmp")).env("CLAUDE_ENV_FILE", shell_setup);
        command.args(FLAGS.split_whitespace()).args(["--setting-sources", ""]);
        command.arg("--mcp-config").arg(scratch.mcp_config());
        command.arg("--add-dir").arg(&scratch.workspace).arg(scratch.path("gh-aw"));
        command.arg("--allowed-tools").arg(allowed_tools(job).join(","));
        command.arg(format!("--max-budget-usd={}", job.budget_usd));
        command.args(job.model.iter().map(|model| format!("--model={model}")));
        command.args(job.agent.max_turns.map(|turns| format!("--max-turns={turns}")));
        Ok(proxy.settle(job.execute(NAME, command, true)?))
    }
}

fn allowed_tools(job: &Job) -> Vec<String> {
    let agent = job.agent;
    let mut tools: Vec<String> = TOOLS.split(' ').map(str::to_owned).collect();
    tools.extend(job.tools.offered.keys().map(|server| format!("mcp__{server}")));
    tools.extend(agent.may_fetch.then(|| "WebFetch".to_owned()));
    tools.extend(agent.may_search.then(|| "WebSearch".to_owned()));
    let Some(commands) = &agent.commands else { return [tools, vec!["Bash".to_owned()]].concat() };
    let commits = agent.outputs.keys().any(|kind| carries_commits(kind));
    let basic = BASIC_COMMANDS.split(' ').chain(commits.then_some("git"));
    tools.extend(basic.map(|command| format!("Bash({command}:*)")));
    tools.extend(commands.iter().map(|command| format!("Bash({command})")));
    tools
}
