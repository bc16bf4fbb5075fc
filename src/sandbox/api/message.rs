//! Requests and replies, free of the HTTP server's types.

use std::hash::{DefaultHasher, Hash, Hasher};

use bytes::Bytes;
use http::{HeaderMap, Method, Uri};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::sandbox::model::Refusal;

pub const JSON: &str = "application/json; charset=utf-8";

pub type Answer = Result<Reply, Refusal>;

pub struct Request {
    pub method: String,
    pub path: String,
    pub query: String,
    pub headers: HeaderMap,
    pub body: Bytes,
}

#[derive(Clone, Default)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub link: Option<String>,
    pub body: Bytes,
    /// A hash of the body, where one is cheaper to come by than hashing it.
    pub digest: Option<u64>,
    /// Whether the reply can change although nothing was written.
    pub fleeting: bool,
}

impl Request {
    pub fn new(method: &Method, uri: &Uri, headers: HeaderMap, body: Bytes) -> Self {
        let (path, query) = (uri.path().to_owned(), uri.query().unwrap_or_default().to_owned());
        Self { method: method.to_string(), path, query, headers, body }
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    pub fn wants_raw(&self) -> bool {
        self.header("accept").contains(".raw")
    }

    pub fn holds(&self, etag: &str) -> bool {
        let held = self.header("if-none-match").split(',');
        held.map(|tag| tag.trim().trim_start_matches("W/")).any(|tag| tag == etag.trim_start_matches("W/"))
    }
}

impl Reply {
    pub fn empty(status: u16) -> Self {
        Self { status, ..Self::default() }
    }

    pub fn bytes(status: u16, content_type: &str, body: impl Into<Bytes>) -> Self {
        Self { body: body.into(), ..Self::empty(status) }.header("content-type", content_type)
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::bytes(status, JSON, serde_json::to_vec(&body).unwrap_or_default())
    }

    pub fn ok(body: Value) -> Self {
        Self::json(200, body)
    }

    pub fn created(body: Value) -> Self {
        Self::json(201, body)
    }

    pub fn header(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }

    pub fn fleeting(self) -> Self {
        Self { fleeting: true, ..self }
    }

    pub fn fingerprint(&self) -> u64 {
        self.digest.unwrap_or_else(|| digest(&self.body))
    }
}

impl From<Refusal> for Reply {
    fn from(refusal: Refusal) -> Self {
        let mut body = json!({
            "message": refusal.message,
            "documentation_url": "https://docs.github.com/rest",
            "status": refusal.status.to_string(),
        });
        if let Some(detail) = refusal.detail {
            body["errors"] = json!([detail]);
        }
        Self::json(refusal.status, body)
    }
}

pub fn digest(content: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    content.hash(&mut hasher);
    hasher.finish()
}

pub fn token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get("authorization")?.to_str().ok()?.split_once(' ')?;
    (scheme.eq_ignore_ascii_case("bearer") || scheme.eq_ignore_ascii_case("token")).then_some(token)
}

/// Reads a JSON body. No body counts as an empty object.
pub fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Refusal> {
    serde_json::from_slice(if body.is_empty() { b"{}" } else { body }).map_err(|error| match error.is_data() {
        true => Refusal::new(422, format!("Invalid request.\n\n{error}")),
        false => Refusal::new(400, "Problems parsing JSON"),
    })
}
