//! A stand-in for a hosted model: Anthropic's Messages API on 127.0.0.1, answered by a Rhai script.

mod request;
mod response;
mod script;

use std::io;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock, mpsc};
use std::thread;

use axum::extract::{DefaultBodyLimit, State};
use axum::response::Response;
use axum::routing::post;
use axum::serve::ListenerExt;
use axum::{Json, Router};
use bytes::Bytes;
use http::StatusCode;
use serde_json::json;
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::Error;
use request::Request;
use script::{Behaviour, Turn};

pub const MODEL: &str = "fixtures/sandbox/model.rhai";
const MAX_REQUEST_BYTES: usize = 32 << 20;

pub struct ModelOptions {
    pub root: PathBuf,
    /// The script's path in the project.
    pub script: String,
    pub seed: u64,
    /// The chance that a conversation is told to slip.
    pub noise: f64,
}

/// A running model. It stops when dropped.
pub struct Model {
    url: String,
    error: Arc<OnceLock<String>>,
    _stop: DropGuard,
}

type Question = (Arc<Request>, oneshot::Sender<Result<Turn, String>>);

impl Model {
    /// Blocks until the script has loaded, so never call it inside a task.
    pub fn start(runtime: &Handle, options: ModelOptions) -> Result<Self, Error> {
        let (listener, url) = super::listen(0)?;
        let stop = CancellationToken::new();
        let model = Self { url, error: Arc::default(), _stop: stop.clone().drop_guard() };
        let routes = Router::new()
            .route("/v1/messages", post(answer))
            .route(
                "/v1/messages/count_tokens",
                post(async |body: Bytes| Json(json!({ "input_tokens": tokens(body.len()) }))),
            )
            .layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES))
            .with_state(start_script(options, model.error.clone(), stop.clone())?);
        let _inside = runtime.enter();
        let listener = tokio::net::TcpListener::from_std(listener)?.tap_io(|stream| drop(stream.set_nodelay(true)));
        let server = axum::serve(listener, routes.into_make_service());
        runtime.spawn(server.with_graceful_shutdown(stop.cancelled_owned()).into_future());
        Ok(model)
    }

    /// The base URL, without `/v1`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Why the script first failed, if it has.
    pub fn error(&self) -> Option<String> {
        self.error.get().cloned()
    }
}

/// The script has a thread of its own, since Rhai values cannot change threads.
fn start_script(
    options: ModelOptions,
    first_error: Arc<OnceLock<String>>,
    stop: CancellationToken,
) -> Result<mpsc::Sender<Question>, Error> {
    let (questions, inbox) = mpsc::channel::<Question>();
    let (report, loaded) = mpsc::channel();
    thread::Builder::new().name("model".to_owned()).stack_size(crate::script::STACK_BYTES).spawn(move || {
        let mut behaviour = match Behaviour::load(&options, stop) {
            Ok(behaviour) => behaviour,
            Err(error) => return drop(report.send(Err(error))),
        };
        let _ = report.send(Ok(()));
        for (request, answer) in inbox {
            let turn = behaviour.turn(&request).map_err(|error| error.to_string());
            let _ = answer.send(turn.inspect_err(|error| drop(first_error.set(error.clone()))));
        }
    })?;
    loaded.recv().map_err(io::Error::other)?.map_err(Error::ModelScript)?;
    Ok(questions)
}

async fn answer(State(questions): State<mpsc::Sender<Question>>, body: Bytes) -> Response {
    let request = match serde_json::from_slice::<Request>(&body) {
        Ok(request) => Arc::new(request),
        Err(error) => return response::refusal(StatusCode::BAD_REQUEST, &error.to_string()),
    };
    let (answer, answered) = oneshot::channel();
    let _ = questions.send((request.clone(), answer));
    match answered.await {
        Ok(Ok(turn)) => response::message(&request, tokens(body.len()), &turn),
        // Engines retry a server error for minutes, and a script fails the same way each time.
        Ok(Err(error)) => response::refusal(StatusCode::BAD_REQUEST, &format!("the model's script failed: {error}")),
        Err(_) => response::refusal(StatusCode::SERVICE_UNAVAILABLE, "the model has stopped"),
    }
}

fn tokens(bytes: usize) -> usize {
    bytes.div_ceil(4)
}
