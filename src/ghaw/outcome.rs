//! How an engine's run ended, by the JSON records of Claude Code, Copilot or Codex.
//!
//! Claude Code says `success` after an API error, and exits 0 after a failed MCP server or an interrupt.

use std::collections::BTreeMap;

use serde_json::Value;

#[derive(Debug, Default)]
pub struct Outcome {
    pub has_result: bool,
    /// Why the run did not succeed. A later success does not clear it.
    pub failure: Option<String>,
    pub model: Option<String>,
    pub claude_version: Option<String>,
    /// Each MCP server's latest status.
    pub servers: BTreeMap<String, String>,
}

impl Outcome {
    pub fn note(&mut self, record: &Value) {
        let (data, owned) = (&record["data"], |value: &Value| value.as_str().map(str::to_owned));
        match record["type"].as_str().unwrap_or_default() {
            "system" if record["subtype"] == "init" => {
                (self.model, self.claude_version) = (owned(&record["model"]), owned(&record["claude_code_version"]));
                items(&record["mcp_servers"]).for_each(|server| self.note_server(&server["name"], &server["status"]));
            }
            "result" => {
                self.has_result = true;
                self.failure = self.failure.take().or_else(|| failure(record));
            }
            // Copilot's records.
            "session.mcp_server_status_changed" => self.note_server(&data["serverName"], &data["status"]),
            "session.mcp_servers_loaded" => {
                items(&data["servers"]).for_each(|server| self.note_server(&server["name"], &server["status"]));
            }
            "assistant.message" => self.model = self.model.take().or_else(|| owned(&data["model"])),
            "session.error" => self.failure = Some(word(&data["message"]).to_owned()),
            // Codex's.
            "turn.completed" => self.has_result = true,
            "turn.failed" => self.failure = Some(word(&record["error"]["message"]).to_owned()),
            _ => {}
        }
    }

    fn note_server(&mut self, name: &Value, status: &Value) {
        self.servers.insert(word(name).to_owned(), word(status).to_owned());
    }
}

/// Whether an engine writes this record when it takes up a prompt. gh-aw retries a failed engine into the same log.
pub fn starts_attempt(record: &Value) -> bool {
    match record["type"].as_str() {
        Some("system") => record["subtype"] == "init",
        kind => matches!(kind, Some("user.message" | "thread.started")),
    }
}

/// What is wrong with a run, by its `result` record.
fn failure(result: &Value) -> Option<String> {
    let said: Vec<&str> = items(&result["errors"]).chain([&result["result"]]).filter_map(Value::as_str).collect();
    let what = match (result["subtype"].as_str().unwrap_or("success"), &result["api_error_status"]) {
        ("error_max_turns", _) => "the agent reached its turn limit".to_owned(),
        ("error_max_budget_usd", _) => "the agent reached the sample's budget".to_owned(),
        (_, Value::Number(status)) => format!("API error {status}"),
        ("success", _) if result["is_error"] == true => "the run failed".to_owned(),
        ("success", _) => match (result["exitCode"].as_i64(), word(&result["stop_reason"])) {
            (Some(code), _) if code != 0 => format!("the run failed with code {code}"),
            (_, reason @ ("max_tokens" | "refusal")) => format!("the model stopped before it was done ({reason})"),
            _ => return None,
        },
        (other, _) => format!("the run failed ({other})"),
    };
    Some(if said.is_empty() { what } else { format!("{what}: {}", said.join("; ")) })
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub fn word(value: &Value) -> &str {
    value.as_str().unwrap_or("unknown")
}
