//! The artifacts of a gh-aw run. Token counts are made up; prices are Claude's list prices.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::plan::Agent;
use super::{Outcome, Step};
use crate::sandbox::model::Repo;

const DEFAULT_MODEL: &str = "claude-sonnet-4-6";
const DETECTION_EFFORT: u32 = 12;
/// An ordinary run's input, output, cache-read and cache-write tokens.
const ORDINARY_TOKENS: [u64; 4] = [3_000, 4_000, 250_000, 24_000];
/// The price of each of those, in hundredths of the input price.
const RELATIVE_PRICES: [u64; 4] = [100, 500, 10, 125];
const ACTIVATION_DAYS: u32 = 1;
const RETENTION_DAYS: u32 = 90;

pub struct Uploads {
    pub activation: Step,
    /// The `agent` artifact, and any that the script adds.
    pub agent: Vec<Step>,
    pub detection: Step,
}

impl Uploads {
    pub fn new(repo: &mut Repo, run: usize, agent: &Agent, outcome: &Outcome) -> Self {
        let model = outcome.model.as_deref().unwrap_or(DEFAULT_MODEL);
        let finished = outcome.error.is_none() && !outcome.cancelled;
        let agent_log = log(repo, model, finished.then(|| outcome.effort.unwrap_or(100)));
        let detection_log = log(repo, DEFAULT_MODEL, Some(DETECTION_EFFORT));
        let prompt = outcome.prompt.clone().unwrap_or_else(|| format!("# {}\n\nA simulated prompt.\n", agent.name()));
        let items: Vec<Value> = outcome.writes.iter().map(|write| without_nulls(json!(write))).collect();
        let output = if items.is_empty() { json!({ "items": [] }) } else { json!({ "items": items, "errors": [] }) };

        let prefix = repo.random.u32(..);
        let upload = |name: &str, days, usual: Vec<(&str, String)>| {
            let mut files: BTreeMap<_, _> = usual.into_iter().map(|(path, text)| (path.to_owned(), text)).collect();
            for (path, text) in outcome.artifacts.get(name).into_iter().flatten() {
                files.remove(path);
                files.extend(text.clone().map(|text| (path.clone(), text)));
            }
            Step::Upload { name: format!("{prefix:08x}-{name}"), files, days }
        };
        let activation_files = vec![
            ("aw_info.json", info(repo, run, agent, model).to_string()),
            ("aw-prompts/prompt.txt", prompt.clone()),
        ];
        let agent_files = vec![
            ("agent-stdio.log", agent_log),
            ("safeoutputs.jsonl", items.iter().map(|item| format!("{item}\n")).collect()),
            ("agent_output.json", output.to_string()),
            ("aw-prompts/prompt.txt", prompt),
        ];
        let added = outcome.artifacts.keys().filter(|name| !["activation", "agent", "detection"].contains(&&***name));
        let added = added.map(|name| upload(name, RETENTION_DAYS, Vec::new()));
        Self {
            activation: upload("activation", ACTIVATION_DAYS, activation_files),
            agent: [upload("agent", RETENTION_DAYS, agent_files)].into_iter().chain(added).collect(),
            detection: upload("detection", RETENTION_DAYS, vec![("detection.log", detection_log)]),
        }
    }
}

fn without_nulls(mut item: Value) -> Value {
    if let Some(fields) = item.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    item
}

fn info(repo: &Repo, run: usize, agent: &Agent, model: &str) -> Value {
    let run = &repo.runs[run];
    json!({
        "engine_id": "claude", "engine_name": "Claude Code", "model": model, "version": "", "agent_version": "2.1.156",
        "cli_version": "v0.77.5", "workflow_name": agent.name(), "experimental": false, "staged": false,
        "run_id": run.id, "run_number": run.number, "run_attempt": "1", "repository": repo.full_name,
        "ref": format!("refs/heads/{}", run.event.branch), "sha": run.event.sha, "actor": run.event.actor.login,
        "event_name": run.event.name, "firewall_enabled": true, "allowed_domains": [], "created_at": repo.now,
    })
}

/// Claude's stream-json among the other writers' lines. With no `effort` it stops short of a result.
fn log(repo: &mut Repo, model: &str, effort: Option<u32>) -> String {
    let session = format!("{:032x}", repo.random.u128(..));
    let init = json!({
        "type": "system", "subtype": "init", "session_id": session, "model": model, "cwd": "/home/runner/work",
        "tools": ["Bash", "Read", "Edit"], "mcp_servers": [{ "name": "safeoutputs", "status": "connected" }],
        "claude_code_version": "2.1.156", "simulated": true,
    });
    let ending = match effort {
        Some(effort) => {
            format!(
                "{}\n[INFO] Stopping containers\nProcess exiting with code: 0",
                result(repo, model, effort, &session)
            )
        }
        None => "[WARN] The engine stopped before it finished\nProcess exiting with code: 1".to_owned(),
    };
    let now = repo.now;
    format!(
        "[INFO] Starting containers (simulated)\n Container awf-agent  Started\n\
         [claude-harness] {now} attempt 1\n{init}\n{now} [DEBUG] Sending request {{\"stream\":true}}\n{ending}\n"
    )
}

fn result(repo: &mut Repo, model: &str, effort: u32, session: &str) -> Value {
    let tokens = ORDINARY_TOKENS.map(|ordinary| ordinary * u64::from(effort) / 100 * repo.random.u64(80..=120) / 100);
    let usd_per_million_input = match model {
        _ if model.contains("haiku") => 1.0,
        _ if model.contains("opus") => 5.0,
        _ => 3.0,
    };
    let weighted: u64 = tokens.iter().zip(RELATIVE_PRICES).map(|(count, price)| count * price).sum();
    let usd = weighted as f64 * usd_per_million_input / 1e8;
    let [input, output, read, write] = tokens;
    json!({
        "subtype": "success", "is_error": false, "type": "result", "num_turns": 8, "result": "Done.",
        "duration_ms": 60_000, "duration_api_ms": 50_000, "session_id": session, "total_cost_usd": usd,
        "usage": {
            "input_tokens": input, "output_tokens": output,
            "cache_read_input_tokens": read, "cache_creation_input_tokens": write,
        },
        "modelUsage": { model: {
            "inputTokens": input, "outputTokens": output,
            "cacheReadInputTokens": read, "cacheCreationInputTokens": write, "costUSD": usd,
        } },
        "permission_denials": [],
    })
}
