//! A turn as the Messages API sends it: whole, or as server-sent events.

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use http::header::CONTENT_TYPE;
use serde_json::{Value, json};

use super::request::Request;
use super::script::Turn;
use super::tokens;

pub fn refusal(status: StatusCode, message: &str) -> Response {
    let kind = if status.is_client_error() { "invalid_request_error" } else { "api_error" };
    (status, Json(json!({ "type": "error", "error": { "type": kind, "message": message } }))).into_response()
}

pub fn message(request: &Request, request_tokens: usize, Turn { id, reply }: &Turn) -> Response {
    let text = Some(&reply.text).filter(|text| !text.is_empty()).map(|text| json!({ "type": "text", "text": text }));
    let calls = reply.calls.iter().enumerate().map(|(index, call)| {
        json!({ "type": "tool_use", "id": format!("toolu_{id}_{index}"), "name": call.name, "input": call.input })
    });
    let content: Value = text.into_iter().chain(calls).collect();
    // As with a real prompt cache, the first turn writes the context and later ones mostly read it.
    let written = if request.turn() == 0 { request_tokens } else { request_tokens / 20 };
    let message = json!({
        "id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": request.model,
        "stop_reason": if reply.calls.is_empty() { "end_turn" } else { "tool_use" }, "stop_sequence": null,
        "usage": {
            "input_tokens": 3, "output_tokens": tokens(content.to_string().len()),
            "cache_creation_input_tokens": written, "cache_read_input_tokens": request_tokens - written,
        },
        "content": content,
    });
    if !request.stream {
        return Json(message).into_response();
    }
    let frame = |event: Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap_or_default());
    ([(CONTENT_TYPE, "text/event-stream")], events(message).into_iter().map(frame).collect::<String>()).into_response()
}

fn events(mut message: Value) -> Vec<Value> {
    let content = std::mem::replace(&mut message["content"], json!([]));
    let closing = json!({
        "type": "message_delta",
        "delta": { "stop_reason": message["stop_reason"].take(), "stop_sequence": null },
        "usage": { "output_tokens": std::mem::replace(&mut message["usage"]["output_tokens"], json!(1)) },
    });
    let mut events = vec![json!({ "type": "message_start", "message": message })];
    for (index, mut block) in content.as_array().into_iter().flatten().cloned().enumerate() {
        let delta = if block["type"] == "text" {
            json!({ "type": "text_delta", "text": std::mem::replace(&mut block["text"], json!("")) })
        } else {
            let input = std::mem::replace(&mut block["input"], json!({}));
            json!({ "type": "input_json_delta", "partial_json": input.to_string() })
        };
        events.extend([
            json!({ "type": "content_block_start", "index": index, "content_block": block }),
            json!({ "type": "content_block_delta", "index": index, "delta": delta }),
            json!({ "type": "content_block_stop", "index": index }),
        ]);
    }
    events.extend([closing, json!({ "type": "message_stop" })]);
    events
}
