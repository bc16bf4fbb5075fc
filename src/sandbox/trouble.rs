//! Failures on demand, for testing a client.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::api::{self, Reply, Request};
use super::model::{Refusal, after, whole_seconds};
use super::weather::{Replica, Weather};
use super::world::World;

const PRIMARY_SECONDS: u32 = 120;
const SECONDARY_SECONDS: u32 = 60;
const RETRY_AFTER_SECONDS: u32 = 30;
const SLOW_SECONDS: u32 = 10;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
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
    HangAfter,
    Slow,
    Stale,
    ExpiredArtifact,
    ExpiredToken,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trouble {
    kind: Kind,
    /// A method, or `write` for any but GET.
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
    weather: Option<Weather>,
    replica: Replica,
    has_token_expired: bool,
    made: BTreeMap<Kind, u64>,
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
    /// After this many seconds.
    Late(Reply, u32),
    Dropped,
    Hung,
}

impl Troubles {
    pub fn add(&mut self, trouble: Trouble) {
        self.pending.push(trouble);
    }

    pub fn set_rate(&mut self, rate: f64, seed: u64) {
        self.weather = Some(Weather::new(rate, seed));
    }

    /// Ends all trouble, and says how much there was of each kind.
    pub fn end(&mut self) -> BTreeMap<Kind, u64> {
        std::mem::take(self).made
    }

    fn take(&mut self, request: &Request) -> Option<Kind> {
        self.pending.retain(|trouble| trouble.times > 0);
        for trouble in &mut self.pending {
            let same_method = match trouble.method.as_str() {
                "" => true,
                "write" => request.method != "GET",
                method => method.eq_ignore_ascii_case(&request.method),
            };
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

/// Answers an API request, unless trouble was ordered or is drawn for it.
pub fn deliver(world: &mut World, request: &Request) -> Delivery {
    let (now, troubles) = (world.now, &mut world.troubles);
    let bad_credentials = || Reply::from(Refusal::new(401, "Bad credentials"));
    if troubles.has_token_expired {
        return Delivery::Whole(bad_credentials());
    }
    if let Some(limit) = troubles.limit.filter(|limit| limit.until > now) {
        return Delivery::Whole(limit.reply(now));
    }
    let ordered = troubles.take(request);
    let kind = ordered.or_else(|| troubles.weather.as_mut()?.draw(request, &world.repos, &troubles.replica, now));
    let Some(kind) = kind else { return Delivery::Whole(answer(world, request)) };
    *troubles.made.entry(kind).or_default() += 1;
    let weather = troubles.weather.as_mut();
    Delivery::Whole(match kind {
        Kind::Drop => return Delivery::Dropped,
        Kind::Hang => return Delivery::Hung,
        Kind::HangAfter => {
            answer(world, request);
            return Delivery::Hung;
        }
        Kind::Truncated => return Delivery::Truncated(answer(world, request)),
        Kind::Slow => {
            let seconds = weather.map_or(SLOW_SECONDS, Weather::delay_seconds);
            return Delivery::Late(answer(world, request), seconds);
        }
        Kind::ServerError => server_error(weather.map_or(502, Weather::server_error)),
        Kind::LostReply => {
            answer(world, request);
            server_error(502)
        }
        Kind::Stale => troubles.replica.lagging(request, now).unwrap_or_else(|| answer(world, request)),
        Kind::NotFound => Refusal::not_found().into(),
        Kind::ExpiredArtifact => Refusal::new(410, "Artifact has expired").into(),
        Kind::ExpiredToken => {
            troubles.has_token_expired = true;
            bad_credentials()
        }
        Kind::Primary403 | Kind::Primary429 => troubles.impose(kind, PRIMARY_SECONDS, now),
        Kind::Secondary403 => troubles.impose(kind, SECONDARY_SECONDS, now),
        Kind::Secondary429 => troubles.impose(kind, RETRY_AFTER_SECONDS, now),
    })
}

/// The true answer, remembered if later trouble may need it.
fn answer(world: &mut World, request: &Request) -> Reply {
    let reply = api::answer(world, request);
    let Troubles { weather, replica, pending, .. } = &mut world.troubles;
    if weather.is_some() || pending.iter().any(|trouble| trouble.kind == Kind::Stale) {
        replica.note(request, &reply, world.now);
    }
    if let Some(weather) = weather {
        weather.note(&reply, world.now);
    }
    reply
}

fn server_error(status: u16) -> Reply {
    Reply::bytes(status, "text/html", format!("<html><body><h1>{status}</h1></body></html>"))
}
