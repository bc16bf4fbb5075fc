//! The MCP gateway's log: the tools' schemas, and the calls of any engine.

use std::collections::{BTreeMap, HashMap, VecDeque};

use serde::Deserialize;
use serde_json::Value;

use super::transcript::text_of;
use crate::ghaw::records;
use crate::replay::fixture::input::RecordedCall;

#[derive(Default)]
pub struct Gateway {
    pub tools: BTreeMap<String, Vec<Value>>,
    pub exchanges: Vec<Exchange>,
}

pub struct Exchange {
    pub call: RecordedCall,
    /// Requests are logged without ids, so the replies to calls that overlap cannot be told apart.
    pub is_certain: bool,
}

#[derive(Deserialize)]
struct Line {
    /// `type` in the old shape, `event` in the new.
    #[serde(rename = "type")]
    kind: Option<String>,
    event: Option<String>,
    server_id: String,
    method: Option<String>,
    #[serde(default)]
    payload: Value,
    error: Option<String>,
}

struct Request {
    parameters: Option<Value>,
    overlaps: bool,
}

impl Gateway {
    pub fn read(mut log: &[u8]) -> Self {
        let (mut gateway, mut waiting) = (Self::default(), HashMap::new());
        // Reading from memory cannot fail.
        let _ = records::lines(&mut log, |line| {
            for line in records::parse::<Line>(line) {
                let queue = waiting.entry(line.server_id.clone()).or_default();
                match line.event.as_deref().or(line.kind.as_deref()) {
                    Some("REQUEST" | "rpc_request") => note_request(line, queue),
                    Some("RESPONSE" | "rpc_response") => gateway.note_response(line, queue.pop_front()),
                    _ => {}
                }
            }
        });
        gateway
    }

    fn note_response(&mut self, line: Line, request: Option<Request>) {
        let result = &line.payload["result"];
        if let Some(tools) = result["tools"].as_array() {
            let known = self.tools.entry(line.server_id).or_default();
            for mut tool in tools.iter().cloned() {
                // Inline images, which no model is shown.
                tool.as_object_mut().map(|fields| fields.shift_remove("icons"));
                known.retain(|other| other["name"] != tool["name"]);
                known.push(tool);
            }
        } else if let Some(Request { parameters: Some(mut parameters), overlaps }) = request
            && let Some(tool) = parameters["name"].as_str().map(str::to_owned)
        {
            let error = line.payload["error"]["message"].as_str().map(str::to_owned).or(line.error);
            self.exchanges.push(Exchange {
                // The gateway's masking can break a payload, which it then logs as raw text.
                is_certain: !overlaps && (result.is_object() || error.is_some()),
                call: RecordedCall {
                    server: line.server_id,
                    tool,
                    arguments: parameters["arguments"].take(),
                    is_error: error.is_some() || result["isError"] == true,
                    result: error.unwrap_or_else(|| text_of(&result["content"])).into(),
                },
            });
        }
    }
}

fn note_request(line: Line, queue: &mut VecDeque<Request>) {
    let method = line.method.as_deref().or(line.payload["method"].as_str()).unwrap_or_default();
    if !method.starts_with("notifications/") {
        queue.iter_mut().for_each(|earlier| earlier.overlaps = true);
        let parameters = (method == "tools/call").then(|| line.payload["params"].clone());
        queue.push_back(Request { parameters, overlaps: !queue.is_empty() });
    }
}
