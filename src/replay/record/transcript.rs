//! What the engine's log says: how the run ended and, for Claude Code, each tool call as the model saw it.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde_json::Value;

use crate::ghaw::outcome::{self, Outcome};
use crate::ghaw::{RUN_FOLDER, records};
use crate::replay::fixture::input::RecordedCall;
use crate::{secret, text};

const EXIT_LINE: &str = "Process exiting with code: ";
/// Claude Code logs a pointer in place of a result that is too large.
const POINTERS: [&str; 2] = ["<persisted-output>", "Error: result ("];

#[derive(Default)]
pub struct Transcript {
    /// Of the last attempt.
    pub outcome: Outcome,
    pub is_simulated: bool,
    has_started: bool,
    exit_code: Option<i32>,
    pub calls: Vec<RecordedCall>,
    /// The files under `RUN_FOLDER` that the agent read whole before it wrote to them.
    pub read: BTreeMap<String, String>,
    /// The paths and shell commands that it wrote with.
    writes: Vec<String>,
    pending: HashMap<String, (String, Value)>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Record {
    Assistant {
        message: Message,
    },
    User {
        message: Message,
        #[serde(default)]
        tool_use_result: Value,
    },
}

#[derive(Deserialize)]
struct Message {
    content: Vec<Block>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block {
    ToolUse {
        id: String,
        name: String,
        input: Value,
    },
    ToolResult {
        tool_use_id: String,
        #[serde(default)]
        content: Value,
        #[serde(default)]
        is_error: bool,
    },
    #[serde(other)]
    Other,
}

impl Transcript {
    pub fn read(mut log: &[u8]) -> Self {
        let mut transcript = Self::default();
        // Reading from memory cannot fail.
        let _ = records::lines(&mut log, |line| match line.trim().strip_prefix(EXIT_LINE) {
            Some(code) => transcript.exit_code = code.parse().ok(),
            None => records::parse(line).into_iter().for_each(|record| transcript.note(record)),
        });
        transcript
    }

    /// Why the last attempt did not succeed.
    pub fn failure(&self) -> Option<String> {
        match (&self.outcome.failure, self.exit_code) {
            (Some(reason), _) => Some(text::truncate(&secret::mask(reason), 200)),
            _ if self.has_started && !self.outcome.has_result => Some("its engine stopped without a result".to_owned()),
            (_, Some(code)) if code != 0 => Some(format!("its engine exited with code {code}")),
            _ => None,
        }
    }

    /// Whether the agent itself seems to have written `path`, which is under `RUN_FOLDER`.
    pub fn wrote(&self, path: &str) -> bool {
        let full = format!("{RUN_FOLDER}/{path}");
        let is_target = |before: &str| {
            let before = before.trim_end_matches([' ', '"', '\'']);
            before.is_empty() || before.ends_with('>') || before.ends_with("tee")
        };
        self.writes.iter().any(|write| write.match_indices(&full).any(|(at, _)| is_target(&write[..at])))
    }

    fn note(&mut self, record: Value) {
        if outcome::starts_attempt(&record) {
            (self.has_started, self.outcome.has_result, self.outcome.failure) = (true, false, None);
            self.is_simulated = record["simulated"] == true;
        }
        self.outcome.note(&record);
        let Ok(record) = serde_json::from_value(record) else { return };
        match record {
            Record::Assistant { message } => {
                for block in message.content {
                    if let Block::ToolUse { id, name, input } = block {
                        self.pending.insert(id, (name, input));
                    }
                }
            }
            Record::User { message, tool_use_result } => {
                for block in message.content {
                    if let Block::ToolResult { tool_use_id, content, is_error } = block
                        && let Some((name, input)) = self.pending.remove(&tool_use_id)
                    {
                        self.note_call(&name, input, (text_of(&content), is_error), &tool_use_result);
                    }
                }
            }
        }
    }

    fn note_call(&mut self, name: &str, arguments: Value, (text, is_error): (String, bool), detail: &Value) {
        let is_whole = !POINTERS.iter().any(|pointer| text.starts_with(pointer));
        if let Some((server, tool)) = name.strip_prefix("mcp__").and_then(|name| name.split_once("__")) {
            let (server, tool) = (server.to_owned(), tool.to_owned());
            self.calls.extend(is_whole.then(|| RecordedCall {
                server,
                tool,
                arguments,
                result: text.into(),
                is_error,
            }));
            return;
        }
        let subject = arguments["file_path"].as_str().or(arguments["command"].as_str()).unwrap_or_default().trim();
        let (file, is_one_word) = (&detail["file"], |path: &&str| !path.contains([' ', '\n', '*', ';', '|']));
        let read = match name {
            "Read" if file["numLines"] == file["totalLines"] => Some(subject).zip(file["content"].as_str()),
            "Bash" if is_whole => subject.strip_prefix("cat ").filter(is_one_word).zip(Some(text.as_str())),
            _ => None,
        };
        if let Some((path, content)) = read.filter(|_| !is_error)
            && let Some(path) = path.trim_matches(['"', '\'']).strip_prefix(&format!("{RUN_FOLDER}/"))
            && !self.wrote(path)
        {
            self.read.entry(path.to_owned()).or_insert_with(|| content.to_owned());
        } else if ["Bash", "Write"].contains(&name) && subject.contains(RUN_FOLDER) {
            self.writes.push(subject.to_owned());
        }
    }
}

/// The text of a tool's result, which is a string or a list of blocks.
pub fn text_of(content: &Value) -> String {
    let blocks = content.as_array().into_iter().flatten();
    let texts = blocks.filter_map(|block| block["text"].as_str().or(block["resource"]["text"].as_str()));
    content.as_str().into_iter().chain(texts).collect::<Vec<_>>().join("\n")
}
