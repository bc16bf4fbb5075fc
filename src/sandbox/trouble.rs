//! Failures on demand, for testing a client.

use jiff::Timestamp;
use serde::Deserialize;

use super::api::{self, Reply, Request};
use super::model::{Refusal, after, whole_seconds};
use super::world::World;

const PRIMARY_SECONDS: u32 = 120;
const SECONDARY_SECONDS: u32 = 60;
const RETRY_AFTER_SECONDS: u32 = 30;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    ServerError,
    LostReply,
    Drop,
    Truncated,
    #[serde(rename = "primary-403")]
    Primary403,
    #[serde(rename = "primary-429")]
    Primary429,
    #[serde(rename = "secondary-403")]
    Secondary403,
    #[serde(rename = "secondary-429")]
    Secondary429,
    NotFound,
    Hang,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trouble {
    kind: Kind,
    #[serde(default)]
    method: String,
    /// A suffix of the path.
    #[serde(default)]
    path: String,
    #[serde(default)]
    skip: u64,
    #[serde(default = "once")]
    times: u64,
}

fn once() -> u64 {
    1
}

#[derive(Default)]
pub struct Troubles {
    pending: Vec<Trouble>,
    limit: Option<Limit>,
}

/// A rate limit in force. It refuses every request until its time has passed.
#[derive(Clone, Copy)]
struct Limit {
    kind: Kind,
    until: Timestamp,
}

/// What reaches the client.
pub enum Delivery {
    Whole(Reply),
    Truncated(Reply),
    Dropped,
    Hung,
}

impl Troubles {
    pub fn add(&mut self, trouble: Trouble) {
        self.pending.push(trouble);
    }

    fn take(&mut self, request: &Request) -> Option<Kind> {
        self.pending.retain(|trouble| trouble.times > 0);
        for trouble in &mut self.pending {
            let same_method = trouble.method.is_empty() || trouble.method.eq_ignore_ascii_case(&request.method);
            if same_method && request.path.ends_with(&trouble.path) {
                if trouble.skip == 0 {
                    trouble.times -= 1;
                    return Some(trouble.kind);
                }
                trouble.skip -= 1;
            }
        }
        None
    }

    fn impose(&mut self, kind: Kind, seconds: u32, now: Timestamp) -> Reply {
        self.limit.insert(Limit { kind, until: after(whole_seconds(now), seconds) }).reply(now)
    }
}

impl Limit {
    fn reply(self, now: Timestamp) -> Reply {
        let secondary = |status| Reply::from(Refusal::new(status, "You have exceeded a secondary rate limit."));
        match self.kind {
            Kind::Primary403 => api::exhausted(403, self.until),
            Kind::Primary429 => api::exhausted(429, self.until),
            Kind::Secondary429 => secondary(429).header("retry-after", self.until.as_second() - now.as_second()),
            _ => secondary(403),
        }
    }
}

/// Answers an API request, unless trouble was ordered for it.
pub fn deliver(world: &mut World, request: &Request) -> Delivery {
    let now = world.now;
    if let Some(limit) = world.troubles.limit.filter(|limit| limit.until > now) {
        return Delivery::Whole(limit.reply(now));
    }
    let bad_gateway = || Reply::bytes(502, "text/html", "<html><body><h1>502 Bad Gateway</h1></body></html>");
    Delivery::Whole(match world.troubles.take(request) {
        None => api::answer(world, request),
        Some(Kind::Drop) => return Delivery::Dropped,
        Some(Kind::Hang) => return Delivery::Hung,
        Some(Kind::Truncated) => return Delivery::Truncated(api::answer(world, request)),
        Some(Kind::ServerError) => bad_gateway(),
        Some(Kind::LostReply) => {
            api::answer(world, request);
            bad_gateway()
        }
        Some(Kind::NotFound) => Refusal::not_found().into(),
        Some(kind @ (Kind::Primary403 | Kind::Primary429)) => world.troubles.impose(kind, PRIMARY_SECONDS, now),
        Some(kind @ Kind::Secondary403) => world.troubles.impose(kind, SECONDARY_SECONDS, now),
        Some(kind @ Kind::Secondary429) => world.troubles.impose(kind, RETRY_AFTER_SECONDS, now),
    })
}
