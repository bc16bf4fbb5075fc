//! Reads an engine's JSON lines for signs that its run cannot be trusted.

use std::io::{self, Read};

use serde_json::Value;

use crate::ghaw::outcome::{Outcome, items, word};
use crate::ghaw::records;
use crate::ghaw::usage::{self, Usage};
use crate::{secret, text};

#[derive(Debug, Default)]
pub struct Transcript {
    pub outcome: Outcome,
    /// `None` unless the engine gave its total.
    pub usage: Option<Vec<Usage>>,
    pub misses: Vec<String>,
}

impl Transcript {
    pub fn read<R: Read>(open: impl Fn() -> io::Result<R>) -> io::Result<Self> {
        let mut transcript = Self::default();
        records::lines(&mut open()?, |line| records::parse(line).iter().for_each(|record| transcript.note(record)))?;
        let mut reader = usage::Reader::default();
        reader.read("agent-stdio.log", &mut open()?)?;
        let total = reader.finish().pop().filter(|job| job.complete).map(|job| job.usage);
        // Copilot's result has a `usage` with no tokens in it, which is not a total of zero.
        transcript.usage =
            total.filter(|usage| transcript.outcome.claude_version.is_some() || usage.iter().any(is_stated));
        Ok(transcript)
    }

    pub fn problem(&self) -> Option<String> {
        let mut down =
            self.outcome.servers.iter().filter(|(_, status)| !["connected", "disabled"].contains(&status.as_str()));
        let down = down.next().map(|(name, status)| format!("the MCP server `{name}` did not connect ({status})"));
        self.outcome.failure.clone().or(down).map(|problem| text::truncate(&secret::mask(&problem), 500))
    }

    fn note(&mut self, record: &Value) {
        self.outcome.note(record);
        match record["type"].as_str().unwrap_or_default() {
            "user" => {
                let failed = items(&record["message"]["content"]).filter(|block| block["is_error"] == true);
                let unknown =
                    failed.filter_map(|block| block["content"].as_str()?.split_once("No such tool available: "));
                let names = unknown.filter_map(|(_, rest)| rest.split(['<', ' ', '.']).next());
                self.misses.extend(names.map(|name| format!("{name} is not among the tools on offer")));
            }
            "result" => {
                let denied = items(&record["permission_denials"]);
                self.misses
                    .extend(denied.map(|it| format!("{} {} was denied", word(&it["tool_name"]), it["tool_input"])));
            }
            _ => {}
        }
    }
}

fn is_stated(usage: &Usage) -> bool {
    usage.tokens.total() > 0 || usage.engine_usd.is_some()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(log: &[u8]) -> Transcript {
        Transcript::read(|| Ok(log)).unwrap()
    }

    fn is_trusted(transcript: &Transcript) -> bool {
        transcript.outcome.has_result && transcript.problem().is_none()
    }

    /// A good run, or one with the fault of that number, among lines that mean nothing.
    fn log(random: &mut fastrand::Rng, fault: Option<usize>) -> String {
        let mut init = json!({"type": "system", "subtype": "init", "model": "m", "claude_code_version": "1",
                              "mcp_servers": [{"name": "github", "status": "connected"}]});
        let mut result = json!({"type": "result", "subtype": "success", "is_error": false, "api_error_status": null,
                                "modelUsage": {"m": {"inputTokens": 7, "costUSD": 0.5}}});
        let mut quoted = json!({"type": "assistant", "message": {"content": [{"text": result.to_string()}]}});
        match fault {
            Some(0) => init["mcp_servers"][0]["status"] = random.choice(["failed", "pending", "new"]).into(),
            Some(1) => result["is_error"] = true.into(),
            Some(2) => result["api_error_status"] = random.u16(400..600).into(),
            Some(3) => result["subtype"] = random.choice(["error_max_turns", "error_max_budget_usd", "new"]).into(),
            Some(4) => result["stop_reason"] = "max_tokens".into(),
            Some(5) => result = json!({"type": "result", "exitCode": random.i8(1..)}),
            Some(6) => quoted = json!({"type": "session.error", "data": {"message": "no"}}),
            Some(_) => result = Value::Null,
            None => {}
        }
        let mut lines = vec![init.to_string(), quoted.to_string(), result.to_string()];
        for _ in 0..random.usize(..6) {
            let noise = match random.usize(..4) {
                0 => (0..random.usize(..40)).map(|_| random.char(..)).collect(),
                1 => json!({"type": "rate_limit_event", "is_error": true}).to_string(),
                2 => json!({"type": "user", "message": {"content": random.u8(..)}}).to_string(),
                _ => "\x1b[31mwarning\x1b[0m {".to_owned(),
            };
            lines.insert(random.usize(..=lines.len()), noise);
        }
        lines.join(if random.bool() { "\n" } else { "\r\n" })
    }

    #[test]
    fn noise_hides_no_fault_and_invents_none() {
        for seed in 0..500 {
            let mut random = fastrand::Rng::with_seed(seed);
            let good = read(log(&mut random, None).as_bytes());
            assert!(is_trusted(&good), "seed {seed}: {good:?}");
            assert_eq!(good.usage.unwrap()[0].engine_usd, Some(0.5), "seed {seed}");
            for fault in 0..8 {
                assert!(!is_trusted(&read(log(&mut random, Some(fault)).as_bytes())), "seed {seed}, fault {fault}");
            }
        }
    }

    #[test]
    fn a_transcript_cut_before_its_result_ends_is_never_trusted() {
        for seed in 0..500 {
            let mut random = fastrand::Rng::with_seed(seed);
            let log = log(&mut random, None);
            let end = log.rfind("0.5}}}").unwrap() + "0.5}}}".len();
            let cut = read(&log.as_bytes()[..random.usize(..end)]);
            assert!(!is_trusted(&cut) && cut.usage.is_none(), "seed {seed}: {cut:?}");
        }
    }
}
