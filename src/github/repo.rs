//! A client bound to one repository. The files beside this one add its resources.

use std::rc::Rc;

use http::Method;
use http::uri::PathAndQuery;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::client::{Client, Request};
use super::error::{Error, Result};
use super::transport::Reply;
use crate::project::RepoName;

const SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// What a raw request may write to. The rest could unmark the repository or reach beyond it.
const WRITABLE: [&str; 13] = [
    "actions",
    "check-runs",
    "comments",
    "commits",
    "contents",
    "dispatches",
    "git",
    "issues",
    "labels",
    "merges",
    "milestones",
    "pulls",
    "statuses",
];

#[derive(Clone)]
pub struct Repo {
    pub client: Rc<Client>,
    pub name: RepoName,
}

/// Escapes a name so that it stays one segment of a URL.
pub(super) fn segment(name: &str) -> String {
    utf8_percent_encode(name, SEGMENT).to_string()
}

/// Escapes a path of several segments, such as a file's or a branch's.
pub(super) fn segments(path: &str) -> String {
    path.split('/').map(segment).collect::<Vec<_>>().join("/")
}

impl Repo {
    pub fn new(client: &Rc<Client>, name: &RepoName) -> Self {
        Self { client: client.clone(), name: name.clone() }
    }

    /// The API path of `rest`, which cannot climb out of the repository.
    pub(super) fn path(&self, rest: &str) -> Result<String> {
        let decoded = percent_decode_str(rest.split('?').next().unwrap_or_default()).decode_utf8_lossy();
        let climbs = decoded.split(['/', '\\']).any(|segment| matches!(segment, "." | ".."));
        let is_url = rest.is_ascii() && !rest.contains('#') && format!("/{rest}").parse::<PathAndQuery>().is_ok();
        if climbs || !is_url {
            return Err(Error::Unusable(format!("`{rest}` is not a path inside {}", self.name)));
        }
        Ok(format!("/repos/{}{}{rest}", self.name, if rest.is_empty() { "" } else { "/" }))
    }

    pub(super) fn get<T: DeserializeOwned + Clone + 'static>(&self, rest: &str) -> Result<T> {
        self.client.read(&self.path(rest)?, &[])?.json()
    }

    /// Reads something that may not exist. An empty repository answers 409 to git reads.
    pub(super) fn find<T: DeserializeOwned + Clone + 'static>(&self, rest: &str) -> Result<Option<T>> {
        let reply = self.client.read(&self.path(rest)?, &[404, 409])?;
        reply.is_success().then(|| reply.json()).transpose()
    }

    pub(super) fn list<T: DeserializeOwned + Clone + 'static>(&self, rest: &str) -> Result<Vec<T>> {
        self.list_until(rest, |_| false)
    }

    /// Lists up to and including the first page that has an item for which `far_enough` holds.
    pub(super) fn list_until<T>(&self, rest: &str, far_enough: impl Fn(&T) -> bool) -> Result<Vec<T>>
    where
        T: DeserializeOwned + Clone + 'static,
    {
        self.client.pages(&self.path(rest)?, |page: Vec<T>| page, |page| page.iter().any(&far_enough))
    }

    /// A write that sets a state or stores content by its hash, so that a repeat changes nothing.
    pub(super) fn set(&self, method: Method, rest: &str, body: Option<&Value>, expected: &[u16]) -> Result<Rc<Reply>> {
        self.client.repeatable(&Request { method, path: &self.path(rest)?, body, expected })
    }

    /// A write that must happen once. After a lost reply `find` looks for its effect.
    pub(super) fn create<T>(&self, rest: &str, body: &Value, find: impl Fn() -> Result<Option<T>>) -> Result<T>
    where
        T: DeserializeOwned + Clone + 'static,
    {
        let request = Request { method: Method::POST, path: &self.path(rest)?, body: Some(body), expected: &[] };
        self.client.once(&request, find, |reply| reply.json())
    }

    /// Why a script may not make this raw request, if it may not.
    pub fn objection(&self, method: &Method, rest: &str) -> Option<String> {
        let resource = rest.split(['/', '?']).next().unwrap_or_default();
        if rest.starts_with('/') || resource.contains(':') || self.path(rest).is_err() {
            Some(format!("`{rest}` is not a path inside the staging repository, such as `issues/1/reactions`"))
        } else if method != Method::GET && !WRITABLE.contains(&resource) {
            Some(format!("a raw request may write only under {}", WRITABLE.join(", ")))
        } else {
            None
        }
    }

    /// Sends any request. A refusal is an answer; a write whose reply is lost is an error.
    pub fn raw(&self, method: Method, rest: &str, body: Option<&Value>) -> Result<(u16, Value)> {
        let (path, expected) = (&self.path(rest)?, &[302, 400, 403, 404, 405, 409, 410, 422]);
        let reply = if method == Method::GET {
            self.client.read(path, expected)?
        } else {
            let request = Request { method, path, body, expected };
            let unknown = || Err(request.unavailable("the reply was lost, and a raw write is never sent twice"));
            self.client.once(&request, unknown, Ok)?
        };
        Ok((reply.status, serde_json::from_slice(&reply.body).unwrap_or_default()))
    }
}
