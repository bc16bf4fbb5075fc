//! GitHub's REST API. This file does what all endpoints share: tokens, rate limits and ETags.

mod call;
mod checks;
mod comments;
mod commits;
mod contents;
mod git;
mod issues;
mod labels;
mod message;
mod pulls;
mod render;
mod repos;
mod routes;
mod runs;
mod settings;
mod timeline;

use std::collections::HashMap;

use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use serde::Serialize;
use serde_json::json;

use super::model::{CREDENTIALS, Credential, Refusal, Repo, after, whole_seconds};
use super::world::World;
use call::Call;
pub use message::{Answer, Reply, Request, parse, token};

const HOURLY_LIMIT: u32 = 5_000;

/// What the API remembers about its callers.
pub struct Gateway {
    site: String,
    pub unabridged: bool,
    pub log: Vec<Logged>,
    allowances: HashMap<&'static str, Allowance>,
    /// By role, media type and URL. It spares rendering a reply only to find that it has not changed.
    memos: HashMap<String, Memo>,
}

#[derive(Serialize)]
pub struct Logged {
    at: Timestamp,
    method: String,
    path: String,
    query: String,
    /// `None` when no reply was sent.
    status: Option<u16>,
}

#[derive(Clone, Copy, Default)]
struct Allowance {
    used: u32,
    reset: Timestamp,
}

struct Memo {
    version: u64,
    etag: String,
    link: Option<String>,
}

impl Gateway {
    pub fn new(site: &str) -> Self {
        Self {
            site: site.to_owned(),
            unabridged: false,
            log: Vec::new(),
            allowances: HashMap::new(),
            memos: HashMap::new(),
        }
    }

    pub fn record(&mut self, at: Timestamp, request: &Request, status: Option<u16>) {
        let (method, path, query) = (request.method.clone(), request.path.clone(), request.query.clone());
        self.log.push(Logged { at, method, path, query, status });
    }

    fn allowance(&mut self, credential: &Credential, now: Timestamp) -> &mut Allowance {
        let allowance = self.allowances.entry(credential.role).or_default();
        if allowance.reset <= now {
            *allowance = Allowance { used: 0, reset: after(whole_seconds(now), 3600) };
        }
        allowance
    }

    /// Answers a GET, with 304 if the caller's copy is current. `version` is that of the state it reads.
    fn read(&mut self, request: &Request, role: &str, version: u64, render: impl FnOnce() -> Answer) -> Answer {
        let key = format!("{role} {} {}?{}", request.wants_raw(), request.path, request.query);
        if let Some(memo) = self.memos.get(&key).filter(|memo| memo.version == version && request.holds(&memo.etag)) {
            return Ok(memo.not_modified());
        }
        let reply = render()?;
        if reply.status != 200 {
            return Ok(reply);
        }
        let etag = format!("W/\"{:016x}\"", message::digest(&(role, reply.fingerprint())));
        let memo = Memo { version, etag, link: reply.link.clone() };
        let lasting = !reply.fleeting;
        let reply = if request.holds(&memo.etag) { memo.not_modified() } else { reply.header("etag", &memo.etag) };
        if lasting {
            self.memos.insert(key, memo);
        }
        Ok(reply)
    }
}

impl Memo {
    fn not_modified(&self) -> Reply {
        Reply { link: self.link.clone(), ..Reply::empty(304) }.header("etag", &self.etag)
    }
}

impl Allowance {
    fn stamp(self, reply: Reply) -> Reply {
        reply
            .header("x-ratelimit-limit", HOURLY_LIMIT)
            .header("x-ratelimit-remaining", HOURLY_LIMIT - self.used)
            .header("x-ratelimit-used", self.used)
            .header("x-ratelimit-reset", self.reset.as_second())
            .header("x-ratelimit-resource", "core")
    }

    fn report(self) -> Reply {
        let (used, reset) = (self.used, self.reset.as_second());
        let core = json!({ "limit": HOURLY_LIMIT, "remaining": HOURLY_LIMIT - used, "used": used, "reset": reset });
        let search = json!({ "limit": 30, "remaining": 30, "used": 0, "reset": reset });
        Reply::ok(json!({ "resources": { "core": core, "search": search }, "rate": core })).fleeting()
    }
}

/// The refusal of a caller who has used up the primary rate limit.
pub fn exhausted(status: u16, reset: Timestamp) -> Reply {
    Allowance { used: HOURLY_LIMIT, reset }.stamp(Refusal::new(status, "API rate limit exceeded").into())
}

pub fn answer(world: &mut World, request: &Request) -> Reply {
    let credential = match authenticate(request) {
        Ok(credential) => credential,
        Err(refusal) => return refusal.into(),
    };
    let is_free = request.path == "/rate_limit";
    let allowance = *world.gateway.allowance(credential, world.now);
    if allowance.used >= HOURLY_LIMIT && !is_free {
        return exhausted(403, allowance.reset);
    }
    let mut reply = dispatch(world, request, credential, allowance).unwrap_or_else(Reply::from);
    reply.headers.extend(reply.link.take().map(|link| ("link", link)));
    if !credential.account.is_app() {
        reply = reply.header("x-oauth-scopes", if credential.may_change_workflows { "repo, workflow" } else { "repo" });
    }
    let allowance = world.gateway.allowance(credential, world.now);
    allowance.used += u32::from(reply.status != 304 && !is_free);
    allowance.stamp(reply)
}

fn authenticate(request: &Request) -> Result<&'static Credential, Refusal> {
    if request.header("user-agent").is_empty() {
        return Err(Refusal::new(403, "Request forbidden by administrative rules: it has no User-Agent header."));
    }
    let token = token(&request.headers).ok_or_else(|| Refusal::new(401, "Requires authentication"))?;
    CREDENTIALS.iter().find(|known| known.token == token).ok_or_else(|| Refusal::new(401, "Bad credentials"))
}

fn dispatch(world: &mut World, request: &Request, credential: &'static Credential, allowance: Allowance) -> Answer {
    let decoded: Vec<_> = request.path.split('/').map(|part| percent_decode_str(part).decode_utf8_lossy()).collect();
    let segments: Vec<&str> = decoded.iter().skip(1).map(AsRef::as_ref).collect();
    let World { repos, gateway, storage, .. } = world;
    let is_read = request.method == "GET";
    let (repo, path): (Option<&mut Repo>, _) = match segments.as_slice() {
        ["rate_limit"] if is_read => return gateway.read(request, credential.role, 0, || Ok(allowance.report())),
        ["user"] if is_read => {
            let user = repos::user(&gateway.site, credential.account);
            return gateway.read(request, credential.role, 0, || user);
        }
        ["repos", owner, name, path @ ..] => (repos.iter_mut().find(|repo| repo.is_named(owner, name)), path),
        ["repositories", id, path @ ..] => (repos.iter_mut().find(|repo| id.parse() == Ok(repo.id)), path),
        _ => return Err(Refusal::not_found()),
    };
    let repo = repo.filter(|repo| credential.confined_to.is_none_or(|name| name == repo.full_name));
    let repo = repo.ok_or_else(Refusal::not_found)?;
    if credential.is_read_only && !is_read {
        return Err(Refusal::new(403, "Resource not accessible by integration"));
    }
    let version =
        if matches!(path, ["actions", "runs" | "jobs", ..]) { repo.runs_version } else { repo.content_version };
    repo.content_version += u64::from(!is_read);
    let mut call = Call { repo, storage, request, credential, depth: path.len(), unabridged: gateway.unabridged };
    if is_read {
        gateway.read(request, credential.role, version, || routes::route(&mut call, path))
    } else {
        routes::route(&mut call, path)
    }
}
