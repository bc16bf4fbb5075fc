//! The HTTP side: the API, the `/_sandbox` controls and the download host.

use std::io;
use std::net::TcpListener;
use std::sync::mpsc;

use axum::Router;
use axum::body::Body;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use bytes::Bytes;
use http::header::{AUTHORIZATION, CONTENT_LENGTH};
use http::{HeaderMap, Method, StatusCode, Uri};
use http_body_util::{BodyExt, Full, Limited};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::api::{self, Answer, Reply, Request};
use super::clock::Message;
use super::model::{ADMIN_TOKEN, Refusal, Repo, after};
use super::outside_runs;
use super::trouble::{self, Delivery};
use super::world::Shared;

const MAX_REQUEST_BYTES: usize = 64 << 20;
/// Scheduled workflows fire all through a sleep, so an endless one would never return.
const MAX_SLEEP_SECONDS: u32 = 366 * 24 * 3600;

#[derive(Clone)]
pub struct Context {
    pub world: Shared,
    pub clock: mpsc::Sender<Message>,
    pub stop: CancellationToken,
}

pub fn spawn(runtime: &Handle, api: TcpListener, downloads: TcpListener, context: Context) -> io::Result<()> {
    let api_routes = Router::new()
        .route("/_sandbox/clock/sleep", post(sleep))
        .route("/_sandbox/clock/leave", post(leave))
        .route("/_sandbox/trouble", post(order_trouble).delete(end_trouble))
        .route("/_sandbox/requests", get(requests))
        .route("/_sandbox/secrets/{owner}/{repo}", get(secrets))
        .route("/_sandbox/runs/{owner}/{repo}", post(add_run))
        .route("/_sandbox/artifacts/{owner}/{repo}", post(add_artifact))
        .fallback(rest)
        .layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES));
    let _inside = runtime.enter();
    for (listener, routes) in [(api, api_routes), (downloads, Router::new().fallback(download))] {
        let listener = tokio::net::TcpListener::from_std(listener)?.tap_io(|stream| drop(stream.set_nodelay(true)));
        // As a ready service the router is not rebuilt for each connection.
        let server = axum::serve(listener, routes.with_state(context.clone()).into_make_service());
        runtime.spawn(server.with_graceful_shutdown(context.stop.clone().cancelled_owned()).into_future());
    }
    Ok(())
}

impl Context {
    async fn delay(&self, seconds: u32) {
        let (wake, woken) = oneshot::channel();
        let until = after(self.world.lock().now, seconds);
        let _ = self.clock.send(Message::Delay { until, wake });
        let _ = woken.await;
    }

    fn check_script(&self) -> Result<(), Refusal> {
        self.world.lock().error.as_deref().map_or(Ok(()), |error| Err(script_failure(error)))
    }
}

fn script_failure(error: &str) -> Refusal {
    Refusal::new(500, format!("the sandbox's pipeline script failed: {error}"))
}

async fn rest(State(context): State<Context>, method: Method, uri: Uri, headers: HeaderMap, body: Bytes) -> Response {
    let request = Request::new(&method, &uri, headers, body);
    match deliver(&context.world, &request) {
        Delivery::Whole(reply) => reply.into_response(),
        Delivery::Truncated(reply) => truncated(reply),
        Delivery::Late(reply, seconds) => {
            context.delay(seconds).await;
            reply.into_response()
        }
        Delivery::Dropped => dropped(),
        Delivery::Hung => {
            context.stop.cancelled().await;
            dropped()
        }
    }
}

fn deliver(world: &Shared, request: &Request) -> Delivery {
    let mut world = world.lock();
    world.tick();
    let now = world.now;
    let mut delivery = match &world.error {
        Some(error) => Delivery::Whole(script_failure(error).into()),
        None => trouble::deliver(&mut world, request),
    };
    let status = match &mut delivery {
        Delivery::Whole(reply) | Delivery::Truncated(reply) | Delivery::Late(reply, _) => {
            reply.headers.push(("date", now.strftime("%a, %d %b %Y %H:%M:%S GMT").to_string()));
            // So that no report mistakes a run in real time for a live one.
            reply.headers.push(("server", "spectacles-sandbox".to_owned()));
            Some(reply.status)
        }
        Delivery::Dropped | Delivery::Hung => None,
    };
    world.gateway.record(now, request, status);
    delivery
}

/// Promises the whole body and sends half. `map_frame` hides the true size from the HTTP layer.
fn truncated(reply: Reply) -> Response {
    let (length, half) = (reply.body.len(), reply.body.slice(..reply.body.len() / 2));
    // The pause lets that half out before the connection is closed.
    let pause = async {
        tokio::task::yield_now().await;
        None
    };
    let body = Body::new(Full::new(half).with_trailers(pause).map_frame(|frame| frame));
    let mut response = reply.into_response().map(|_| body);
    response.headers_mut().insert(CONTENT_LENGTH, length.into());
    response
}

/// A body that fails at once makes the HTTP layer close the connection before it has sent anything.
fn dropped() -> Response {
    Response::new(Body::new(Limited::new(Full::new(Bytes::from_static(b"-")), 0).map_frame(|frame| frame)))
}

#[derive(Deserialize)]
struct ClockCall {
    participant: String,
    until: Option<Timestamp>,
}

async fn sleep(State(context): State<Context>, body: Bytes) -> Answer {
    let ClockCall { participant, until } = clock_call(&context, &body)?;
    let (wake, woken) = oneshot::channel();
    let _ = context.clock.send(Message::Sleep { participant, until, wake });
    let now = woken.await;
    context.check_script()?;
    let now = now.map_err(|_| Refusal::new(409, "this sleep was replaced, or its participant left"))?;
    Ok(Reply::ok(json!({ "now": now })))
}

async fn leave(State(context): State<Context>, body: Bytes) -> Answer {
    let ClockCall { participant, .. } = clock_call(&context, &body)?;
    let _ = context.clock.send(Message::Leave { participant });
    Ok(Reply::ok(json!({})))
}

fn clock_call(context: &Context, body: &[u8]) -> Result<ClockCall, Refusal> {
    context.check_script()?;
    let call: ClockCall = api::parse(body)?;
    let world = context.world.lock();
    if world.real_time {
        return Err(Refusal::new(404, "this sandbox runs in real time"));
    }
    if call.until > Some(after(world.now, MAX_SLEEP_SECONDS)) {
        return Err(Refusal::new(422, "cannot sleep for more than a year"));
    }
    Ok(call)
}

async fn order_trouble(State(context): State<Context>, body: Bytes) -> Answer {
    context.world.lock().troubles.add(api::parse(&body)?);
    Ok(Reply::ok(json!({})))
}

async fn end_trouble(State(context): State<Context>) -> Reply {
    Reply::ok(json!(context.world.lock().troubles.end()))
}

async fn requests(State(context): State<Context>) -> Reply {
    Reply::ok(json!(context.world.lock().gateway.log))
}

async fn secrets(
    State(context): State<Context>,
    Path((owner, name)): Path<(String, String)>,
    headers: HeaderMap,
) -> Answer {
    if api::token(&headers) != Some(ADMIN_TOKEN) {
        return Err(Refusal::new(403, "only the admin token may read secrets"));
    }
    let world = context.world.lock();
    let repo = world.repos.iter().find(|repo| repo.is_named(&owner, &name)).ok_or_else(Refusal::not_found)?;
    let plaintexts = repo.secrets.iter().map(|(name, secret)| (name.clone(), Value::from(secret.value.as_str())));
    Ok(Reply::ok(plaintexts.collect::<Map<_, _>>().into()))
}

async fn add_run(State(context): State<Context>, Path(name): Path<(String, String)>, body: Bytes) -> Answer {
    add_to(&context, &name, |repo| outside_runs::add_run(repo, api::parse(&body)?))
}

async fn add_artifact(State(context): State<Context>, Path(name): Path<(String, String)>, body: Bytes) -> Answer {
    add_to(&context, &name, |repo| outside_runs::add_artifact(repo, api::parse(&body)?))
}

fn add_to(
    context: &Context,
    (owner, name): &(String, String),
    add: impl FnOnce(&mut Repo) -> Result<u64, Refusal>,
) -> Answer {
    let mut world = context.world.lock();
    world.tick();
    let repo = world.repos.iter_mut().find(|repo| repo.is_named(owner, name)).ok_or_else(Refusal::not_found)?;
    Ok(Reply::created(json!({ "id": add(repo)? })))
}

async fn download(State(context): State<Context>, uri: Uri, headers: HeaderMap) -> Reply {
    if headers.contains_key(AUTHORIZATION) {
        return Reply::bytes(400, "text/plain", "This host takes no Authorization header.");
    }
    let mut world = context.world.lock();
    world.tick();
    match world.storage.fetch(uri.path_and_query().map_or("", |target| target.as_str()), world.now) {
        Some(download) => Reply::bytes(200, download.content_type, download.bytes),
        None => Reply::bytes(403, "text/plain", "The link has expired."),
    }
}

impl IntoResponse for Reply {
    fn into_response(self) -> Response {
        let start = Response::builder().status(self.status);
        let head = self.headers.into_iter().fold(start, |head, (name, value)| head.header(name, value));
        head.body(self.body.into()).unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        Reply::from(self).into_response()
    }
}
