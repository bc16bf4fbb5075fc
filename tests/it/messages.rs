//! A loopback Messages API that plays fixed turns, and keeps what it was sent.

use std::sync::{Arc, Mutex};

use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use http::{HeaderMap, StatusCode};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

pub struct Messages {
    pub url: String,
    requests: Arc<Mutex<Vec<(HeaderMap, Value)>>>,
    _runtime: Runtime,
}

#[derive(Clone)]
pub enum Turn {
    Shell(String),
    /// The end of a tool's name, which each engine begins in its own way, and its arguments.
    Call(&'static str, Value),
    Refuse(u16),
}

impl Turn {
    pub fn noop() -> Self {
        Self::Call("noop", json!({"message": "nothing to do"}))
    }
}

impl Messages {
    /// After the last of `turns` the model says that it is done.
    pub fn start(turns: &[Turn]) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (turns, requests) = (turns.to_vec(), Arc::new(Mutex::new(Vec::new())));
        let seen = requests.clone();
        let answer = post(async move |headers: HeaderMap, Json(request): Json<Value>| {
            let reply = reply(&turns, &request);
            seen.lock().unwrap().push((headers, request));
            reply
        });
        runtime.spawn(axum::serve(listener, Router::new().route("/v1/messages", answer)).into_future());
        Self { url, requests, _runtime: runtime }
    }

    /// The headers and the body of the latest request, which holds the whole conversation.
    pub fn last(&self) -> (HeaderMap, Value) {
        self.requests.lock().unwrap().last().cloned().expect("the model was called")
    }

    /// The text of each tool result that the model got.
    pub fn results(&self) -> Vec<String> {
        let request = self.last().1;
        let blocks = request["messages"].as_array().unwrap().iter().filter_map(|it| it["content"].as_array()).flatten();
        let text = |content: &Value| content.as_str().or(content[0]["text"].as_str()).unwrap().to_owned();
        blocks.filter(|block| block["type"] == "tool_result").map(|block| text(&block["content"])).collect()
    }
}

fn reply(turns: &[Turn], request: &Value) -> Response {
    let turn = request["messages"].as_array().unwrap().iter().filter(|message| message["role"] == "assistant").count();
    let call = |ending: &str, input: &Value| {
        let mut names = request["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap());
        let is_meant =
            |name: &&str| name.to_lowercase().rsplit("__").next().unwrap().rsplit('-').next() == Some(ending);
        let name = names.find(is_meant).unwrap_or(ending);
        let block = json!({"type": "tool_use", "id": format!("toolu_{turn}"), "name": name, "input": {}});
        (block, json!({"type": "input_json_delta", "partial_json": input.to_string()}), "tool_use")
    };
    let (block, delta, stop_reason) = match turns.get(turn) {
        Some(Turn::Shell(command)) => call("bash", &json!({"command": command, "description": "A step"})),
        Some(Turn::Call(name, input)) => call(name, input),
        Some(Turn::Refuse(status)) => {
            let error = json!({"type": "error", "error": {"type": "api_error", "message": "the mock says no"}});
            return (StatusCode::from_u16(*status).unwrap(), [("x-should-retry", "false")], Json(error))
                .into_response();
        }
        None => (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": "Done."}), "end_turn"),
    };
    let message = json!({"id": format!("msg_{turn}"), "type": "message", "role": "assistant", "content": [],
                         "model": request["model"], "usage": {"input_tokens": 1000, "output_tokens": 1}});
    let events = [
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": 100}}),
        json!({"type": "message_stop"}),
    ];
    let body = events.map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())).concat();
    ([("content-type", "text/event-stream")], body).into_response()
}
