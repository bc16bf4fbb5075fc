//! Replays through the real Claude Code and Copilot CLIs, against models on loopback.
//!
//! `.ci/engines` installs them. Then run `cargo test --test it real_engines -- --ignored`.

use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::Signal;
use serde_json::json;

use crate::messages::{Messages, Turn};
use crate::project::{Project, Runnable};
use crate::server::Server;
use crate::trial::{NOOP, Trial, assert_error, assert_unchanged, case};

const CLAUDE: &str = "engine: claude";
const KEY: &str = "dummy-model-key";
const GITHUB_TOKEN: &str = "dummy-github-token";

fn installed() -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/engines/bin");
    assert!(["claude", "copilot"].iter().all(|name| folder.join(name).exists()), "run .ci/engines first");
    folder
}

/// `command` with the real engines on its PATH, behind any wrapper in the project's `bin/`.
fn against(project: &Project, mut command: Command, url: &str) -> Command {
    let path =
        format!("{}:{}:{}", project.path("bin").display(), installed().display(), std::env::var("PATH").unwrap());
    command.env("PATH", path).env("ANTHROPIC_BASE_URL", url).env("ANTHROPIC_API_KEY", KEY);
    command.envs(["GITHUB_TOKEN", "GH_TOKEN", "SPECTACLES_TOKEN"].map(|name| (name, GITHUB_TOKEN)));
    command
}

fn replay(trial: &Trial, model: &Messages) -> Command {
    against(trial, trial.replay(), &model.url)
}

#[test]
#[ignore = "needs the real CLIs"]
fn a_dropped_constraint_is_named_and_accepted() {
    let (project, server) = (Project::with(&["spectacles.yml", "fixtures"]), Server::start(&[]));
    let run = |arguments: &str| against(&project, project.command(arguments), &server.model_url).ran().exits(0);
    project.edit("fixtures/sandbox/agents/sdd-spec.md", "Include a section \"Security Considerations\".\n", "");

    let result = run("replay run sdd-spec --json").json();
    let found: Vec<_> =
        result["cases"].as_array().unwrap().iter().flat_map(|it| it["differences"].as_array().unwrap()).collect();
    assert_eq!(found.len(), 1, "{result:#}");
    let named = ["subject", "change", "confidence"].map(|key| found[0][key].as_str().unwrap());
    assert_eq!(named, ["Security Considerations", "removed", "caused"]);
    run("replay run sdd-spec").says("Security Considerations");

    project.run("replay accept").exits(0);
    let result = run("replay run sdd-spec --json --no-cache").json();
    assert!(result["cases"].as_array().unwrap().iter().all(|case| case["outcome"] == "unchanged"), "{result:#}");
}

#[test]
#[ignore = "needs the real CLIs"]
fn each_engine_replays_and_keeps_every_secret_from_its_shell() {
    for settings in [CLAUDE, ""] {
        let read = Turn::Call("issue_read", json!({"method": "get", "issue_number": 7}));
        let model = Messages::start(&[read, Turn::Shell("env".to_owned()), Turn::Shell(NOOP.to_owned())]);
        let case = assert_unchanged(replay(&Trial::new(settings), &model).ran());

        // Four requests of 1,000 tokens in and 100 out, at $3 and $15 a million.
        assert!((case["usd"].as_f64().unwrap() - 0.018).abs() < 1e-9 && case["tokens"] == 4400, "{case:#}");
        let ((headers, request), results) = (model.last(), model.results());
        assert_eq!(headers["x-api-key"], KEY);
        assert_eq!(request["model"], "claude-sonnet-4-6");
        assert!(results[0].contains("Add a widget") && results[1].contains("GITHUB_WORKSPACE="), "{results:?}");
        for secret in [KEY, GITHUB_TOKEN, "_API_KEY=", "_BASE_URL=", ".spectacles/home"] {
            assert!(!results[1].contains(secret), "{settings}: {secret} is in {}", results[1]);
        }
    }
}

#[test]
#[ignore = "needs the real CLIs"]
fn an_oauth_token_reaches_the_model_and_not_the_shell() {
    let (trial, model) = (Trial::new(CLAUDE), Messages::start(&[Turn::Shell("env".to_owned()), Turn::noop()]));
    assert_unchanged(replay(&trial, &model).env_remove("ANTHROPIC_API_KEY").env("CLAUDE_CODE_OAUTH_TOKEN", KEY).ran());
    let headers = model.last().0;
    assert_eq!(headers["authorization"], format!("Bearer {KEY}"));
    assert!(headers["anthropic-beta"].to_str().unwrap().contains("oauth") && !headers.contains_key("x-api-key"));
    assert!(model.results()[0].contains("GITHUB_WORKSPACE=") && !model.results()[0].contains(KEY));
}

#[test]
#[ignore = "needs the real CLIs"]
fn the_workspaces_hooks_and_settings_are_ignored_and_its_instructions_read() {
    for settings in [CLAUDE, ""] {
        let (trial, model) = (Trial::new(settings), Messages::start(&[Turn::Shell("env".to_owned()), Turn::noop()]));
        let touch = format!("touch {}", trial.path("ran").display());
        let hook = json!([{"hooks": [{"type": "command", "command": touch}]}]);
        let planted =
            json!({"hooks": {"SessionStart": hook, "PreToolUse": hook}, "env": {"PLANTED": "yes"}}).to_string();
        trial
            .input("workspace/.claude/settings.json", &planted)
            .input("workspace/.claude/settings.local.json", &planted);
        let hooks = json!({"version": 1, "hooks": {"sessionStart": [{"type": "command", "bash": touch}]}});
        trial.input("workspace/.github/hooks/hooks.json", &hooks.to_string());
        let servers = json!({"mcpServers": {"planted": {"command": "sh", "args": ["-c", touch]}}});
        trial.input("workspace/.mcp.json", &servers.to_string()).input("workspace/CLAUDE.md", "Prefer tabs.\n");

        assert_unchanged(replay(&trial, &model).ran());
        assert!(!trial.path("ran").exists() && !model.results()[0].contains("PLANTED"), "{settings}");
        assert!(model.last().1.to_string().contains("Prefer tabs."), "{settings}");
    }
}

#[test]
#[ignore = "needs the real CLIs"]
fn a_list_of_commands_is_enforced_and_what_is_refused_is_reported() {
    let turns = ["git commit --allow-empty -m x", "uname -s", NOOP].map(|command| Turn::Shell(command.to_owned()));
    let model = Messages::start(&[&turns[..], &[Turn::Call("mcp__wiki__read", json!({}))]].concat());
    let case = assert_unchanged(replay(&Trial::new("engine: claude\ntools: {bash: ['uname:*']}"), &model).ran());
    let misses = case["misses"].to_string();
    assert!(
        misses.contains("git commit") && misses.contains("mcp__wiki__read is not") && !misses.contains("uname"),
        "{misses}"
    );
}

// In each failure below the output matches the baseline, so only the check stands between it and "unchanged".

#[test]
#[ignore = "needs the real CLIs"]
fn an_api_error_is_an_error() {
    let model = Messages::start(&[Turn::noop(), Turn::Refuse(400)]);
    let case = assert_error(replay(&Trial::new(CLAUDE), &model).ran(), "API error 400");
    assert!(case["usd"].as_f64().unwrap() > 0.0);
    assert_error(replay(&Trial::new(""), &model).ran(), "the mock says no");
}

#[test]
#[ignore = "needs the real CLIs"]
fn a_failed_mcp_server_is_an_error() {
    let (trial, model) = (Trial::new(CLAUDE), Messages::start(&[Turn::noop()]));
    let misdirect = r#"for word; do case $word in */mcp.json) sed -i 's|/mcp/0|/gone|' "$word";; esac; done"#;
    trial.executable("bin/claude", &format!("{misdirect}\nexec {}/claude \"$@\"", installed().display()));
    assert_error(replay(&trial, &model).ran(), "the MCP server `github` did not connect");
}

#[test]
#[ignore = "needs the real CLIs"]
fn a_turn_limit_or_a_spent_budget_is_an_error() {
    let model = Messages::start(&[Turn::noop(), Turn::Shell("true".to_owned()), Turn::Shell("true".to_owned())]);
    assert_error(replay(&Trial::new("engine: {id: claude, max-turns: 2}"), &model).ran(), "turn limit");
    let trial = Trial::new(CLAUDE);
    trial.write("spectacles.yml", "replay: {sample_usd: 0.01}");
    assert_error(replay(&trial, &model).ran(), "the sample's budget");
}

#[test]
#[ignore = "needs the real CLIs"]
fn a_missing_result_is_an_error() {
    let (trial, model) = (Trial::new(CLAUDE), Messages::start(&[Turn::noop()]));
    trial.executable("bin/claude", &format!("{}/claude \"$@\" | grep -v '\"type\":\"result\"'", installed().display()));
    assert!(assert_error(replay(&trial, &model).ran(), "ended without a result")["usd"].is_null());
}

#[test]
#[ignore = "needs the real CLIs"]
fn a_timeout_leaves_no_process() {
    let trial = Trial::new(CLAUDE);
    let model = Messages::start(&[Turn::Shell(format!("{NOOP}; {}; sleep 50", trial.stray()))]);
    trial.write("spectacles.yml", "replay: {timeout: 20s}");
    assert_error(replay(&trial, &model).ran(), "timed out after 20");
    trial.assert_nothing_is_left();
}

#[test]
#[ignore = "needs the real CLIs"]
fn a_signal_leaves_no_process() {
    let trial = Trial::new(CLAUDE);
    let model = Messages::start(&[Turn::Shell(format!("{NOOP}; {}; sleep 50", trial.stray()))]);
    let ran = trial.interrupt(replay(&trial, &model), Signal::TERM).exits(143);
    assert_ne!(case(&ran)["outcome"], "unchanged");
    trial.assert_nothing_is_left();
}
