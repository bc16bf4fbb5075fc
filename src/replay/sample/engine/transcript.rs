//! Reads an engine's JSON lines for signs that its run cannot be trusted.
//!
//! Claude Code says `success` after an API error, and exits 0 after a failed MCP server or an interrupt.

use std::collections::BTreeMap;
use std::io::{self, Read};

use serde_json::Value;

use crate::ghaw::records;
use crate::ghaw::usage::{self, Usage};
use crate::{secret, text};

#[derive(Debug, Default)]
pub struct Transcript {
    pub has_result: bool,
    /// `None` unless the engine gave its total.
    pub usage: Option<Vec<Usage>>,
    pub model: Option<String>,
    pub version: Option<String>,
    pub misses: Vec<String>,
    /// Each MCP server's latest status.
    servers: BTreeMap<String, String>,
    failure: Option<String>,
}

impl Transcript {
    pub fn read<R: Read>(open: impl Fn() -> io::Result<R>) -> io::Result<Self> {
        let mut transcript = Self::default();
        records::lines(&mut open()?, |line| records::parse(line).iter().for_each(|record| transcript.note(record)))?;
        let mut reader = usage::Reader::default();
        reader.read("agent-stdio.log", &mut open()?)?;
        let total = reader.finish().pop().filter(|job| job.complete).map(|job| job.usage);
        // Copilot's result has a `usage` with no tokens in it, which is not a total of zero.
        transcript.usage = total.filter(|usage| transcript.version.is_some() || usage.iter().any(is_stated));
        Ok(transcript)
    }

    pub fn problem(&self) -> Option<String> {
        let mut down = self.servers.iter().filter(|(_, status)| !["connected", "disabled"].contains(&status.as_str()));
        let down = down.next().map(|(name, status)| format!("the MCP server `{name}` did not connect ({status})"));
        self.failure.clone().or(down).map(|problem| text::truncate(&secret::mask(&problem), 500))
    }

    fn note(&mut self, record: &Value) {
        let (data, owned) = (&record["data"], |value: &Value| value.as_str().map(str::to_owned));
        match record["type"].as_str().unwrap_or_default() {
            "system" if record["subtype"] == "init" => {
                (self.model, self.version) = (owned(&record["model"]), owned(&record["claude_code_version"]));
                items(&record["mcp_servers"]).for_each(|server| self.note_server(&server["name"], &server["status"]));
            }
            "user" => {
                let failed = items(&record["message"]["content"]).filter(|block| block["is_error"] == true);
                let unknown =
                    failed.filter_map(|block| block["content"].as_str()?.split_once("No such tool available: "));
                let names = unknown.filter_map(|(_, rest)| rest.split(['<', ' ', '.']).next());
                self.misses.extend(names.map(|name| format!("{name} is not among the tools on offer")));
            }
            "result" => {
                self.has_result = true;
                self.failure = self.failure.take().or_else(|| failure(record));
                let denied = items(&record["permission_denials"]);
                self.misses
                    .extend(denied.map(|it| format!("{} {} was denied", word(&it["tool_name"]), it["tool_input"])));
            }
            // Copilot's records.
            "session.mcp_server_status_changed" => self.note_server(&data["serverName"], &data["status"]),
            "session.mcp_servers_loaded" => {
                items(&data["servers"]).for_each(|server| self.note_server(&server["name"], &server["status"]));
            }
            "assistant.message" => self.model = self.model.take().or_else(|| owned(&data["model"])),
            "session.error" => self.failure = Some(word(&data["message"]).to_owned()),
            // Codex's, which a configured command may print.
            "turn.failed" => self.failure = Some(word(&record["error"]["message"]).to_owned()),
            _ => {}
        }
    }

    fn note_server(&mut self, name: &Value, status: &Value) {
        self.servers.insert(word(name).to_owned(), word(status).to_owned());
    }
}

fn is_stated(usage: &Usage) -> bool {
    usage.tokens.total() > 0 || usage.engine_usd.is_some()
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

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn word(value: &Value) -> &str {
    value.as_str().unwrap_or("unknown")
}
