//! A loopback proxy that adds the real key to an engine's requests, so that no child process ever holds it.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use http::header::{AUTHORIZATION, CONNECTION, CONTENT_LENGTH, HOST, TRANSFER_ENCODING};
use http::{HeaderName, HeaderValue, StatusCode};
use secrecy::ExposeSecret;
use tokio::runtime::Handle;
use url::{Host, Url};

use super::Ran;
use crate::replay::sample::tools::Server;
use crate::secret;

pub const API_KEY: &str = "ANTHROPIC_API_KEY";
pub const OAUTH_TOKEN: &str = "CLAUDE_CODE_OAUTH_TOKEN";
pub const BASE_URL: &str = "ANTHROPIC_BASE_URL";
/// What an engine is given in place of the key.
pub const PLACEHOLDER: &str = "added-by-the-proxy";

const DEFAULT_URL: &str = "https://api.anthropic.com";
const KEY_HEADER: &str = "x-api-key";
const MAX_REQUEST_BYTES: usize = 64 << 20;

/// The model's API, as our environment gives it.
#[derive(Clone)]
pub struct Upstream {
    /// The variable that the key came from, which decides how an engine presents it.
    pub variable: &'static str,
    header: (HeaderName, HeaderValue),
    url: String,
    is_local: bool,
}

pub struct Proxy {
    server: Server,
    was_used: Arc<AtomicBool>,
}

impl Upstream {
    /// Takes the key from the first of `variables` that is set. `None` if none is.
    pub fn from_env(variables: &[&'static str]) -> Result<Option<Self>, String> {
        let keys: Vec<_> = variables.iter().filter_map(|name| Some((*name, secret::from_env(name)?))).collect();
        let Some((variable, key)) = keys.first() else { return Ok(None) };
        let (name, value) = match *variable {
            OAUTH_TOKEN => (AUTHORIZATION, format!("Bearer {}", key.expose_secret())),
            _ => (HeaderName::from_static(KEY_HEADER), key.expose_secret().to_owned()),
        };
        let mut value = HeaderValue::try_from(value).map_err(|_| format!("{variable} holds a control character"))?;
        value.set_sensitive(true);

        let url = std::env::var(BASE_URL).ok().filter(|url| !url.trim().is_empty());
        let url = url.as_deref().unwrap_or(DEFAULT_URL).trim().trim_end_matches('/');
        let parsed = Url::parse(url).map_err(|error| format!("{BASE_URL} is not a URL: {error}"))?;
        let is_loopback = match parsed.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        };
        let is_local = is_loopback && parsed.scheme() == "http";
        if !is_local && parsed.scheme() != "https" {
            return Err(format!("{BASE_URL} must use https, or the key would travel unencrypted"));
        }
        Ok(Some(Self { variable, header: (name, value), url: url.to_owned(), is_local }))
    }

    pub fn proxy(&self, runtime: &Handle) -> io::Result<Proxy> {
        // A redirect would carry the key to another host.
        let client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
        let client = if self.is_local { client.no_proxy().tls_certs_only([]) } else { client };
        let client = client.connect_timeout(Duration::from_secs(30)).build().map_err(io::Error::other)?;
        let (upstream, was_used) = (self.clone(), Arc::new(AtomicBool::new(false)));
        let used = was_used.clone();
        let forward = post(async move |request: Request| {
            used.store(true, Ordering::Relaxed);
            upstream.forward(&client, request).await.unwrap_or_else(|error| {
                let cause = std::iter::successors(Some(&*error as &dyn std::error::Error), |error| error.source());
                let cause = cause.last().map(ToString::to_string).unwrap_or_default();
                (StatusCode::BAD_GATEWAY, format!("cannot reach the model: {cause}")).into_response()
            })
        });
        let routes = Router::new().route("/v1/messages", forward.clone()).route("/v1/messages/count_tokens", forward);
        Ok(Proxy { server: Server::listen(runtime, routes)?, was_used })
    }

    async fn forward(&self, client: &reqwest::Client, request: Request) -> Result<Response, axum::BoxError> {
        let (mut head, body) = request.into_parts();
        for name in
            [HOST, CONNECTION, CONTENT_LENGTH, TRANSFER_ENCODING, AUTHORIZATION, HeaderName::from_static(KEY_HEADER)]
        {
            head.headers.remove(name);
        }
        head.headers.insert(&self.header.0, self.header.1.clone());
        let path = head.uri.path_and_query().map_or("", |path| path.as_str());
        let body = axum::body::to_bytes(body, MAX_REQUEST_BYTES).await?;
        let reply = client.post(format!("{}{path}", self.url)).headers(head.headers).body(body).send().await?;
        let mut headers = reply.headers().clone();
        for name in [CONNECTION, TRANSFER_ENCODING] {
            headers.remove(name);
        }
        Ok((reply.status(), headers, Body::from_stream(reply.bytes_stream())).into_response())
    }
}

impl Proxy {
    pub fn url(&self) -> &str {
        &self.server.url
    }

    /// An engine that died before its first request left no total, but is known to have cost nothing.
    pub fn settle(self, ran: Ran) -> Ran {
        if self.was_used.load(Ordering::Relaxed) { ran } else { Ran { usage: ran.usage.or(Some(Vec::new())), ..ran } }
    }
}
