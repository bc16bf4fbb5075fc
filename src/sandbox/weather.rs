//! Trouble at a steady rate, drawn from a seed.

use std::collections::{HashMap, VecDeque};

use jiff::Timestamp;
use serde_json::Value;

use super::api::{Reply, Request};
use super::model::{Repo, after};
use super::trouble::Kind;

/// How far behind a stale read can be.
const LAG_SECONDS: u32 = 10;
/// How long an object counts as new.
const NEW_SECONDS: u32 = 5;
/// An expired token ends a run, so it is drawn once: its chance is the rate divided by this.
const TOKEN_RARITY: f64 = 50.0;
const TOKEN_LIFE_REQUESTS: std::ops::Range<u32> = 10..500;

/// Each kind's weight. A request draws among the kinds that can happen to it.
const MIX: [(Kind, u32); 12] = [
    (Kind::ServerError, 20),
    (Kind::Drop, 10),
    (Kind::LostReply, 10),
    (Kind::Truncated, 10),
    (Kind::Slow, 15),
    (Kind::Stale, 20),
    (Kind::NotFound, 20),
    (Kind::ExpiredArtifact, 10),
    (Kind::Primary403, 1),
    (Kind::Primary429, 1),
    (Kind::Secondary403, 1),
    (Kind::Secondary429, 1),
];

pub struct Weather {
    rate: f64,
    random: fastrand::Rng,
    /// How many more requests the token is good for.
    token_life: Option<u32>,
    /// The hashes of the git objects that were stored lately.
    stored: VecDeque<(Timestamp, String)>,
}

/// What each URL answered lately, oldest first, and when it last did.
#[derive(Default)]
pub struct Replica(HashMap<String, Vec<(Timestamp, Reply)>>);

impl Weather {
    pub fn new(rate: f64, seed: u64) -> Self {
        // Forked, so that it does not draw the same numbers as the pipeline.
        let mut random = fastrand::Rng::with_seed(seed).fork();
        let token_life = (random.f64() < rate / TOKEN_RARITY).then(|| random.u32(TOKEN_LIFE_REQUESTS));
        Self { rate, random, token_life, stored: VecDeque::new() }
    }

    pub fn draw(&mut self, request: &Request, repos: &[Repo], replica: &Replica, now: Timestamp) -> Option<Kind> {
        self.token_life = self.token_life.map(|life| life.saturating_sub(1));
        if self.token_life == Some(0) {
            return Some(Kind::ExpiredToken);
        }
        if self.random.f64() >= self.rate {
            return None;
        }
        let can_happen = |kind: &Kind| match kind {
            Kind::Stale => replica.lagging(request, now).is_some(),
            Kind::NotFound => request.method == "GET" && self.names_something_new(&request.path, repos, now),
            Kind::ExpiredArtifact => request.path.ends_with("/zip"),
            _ => true,
        };
        let possible = MIX.into_iter().filter(|(kind, _)| can_happen(kind));
        let lots: Vec<Kind> = possible.flat_map(|(kind, weight)| (0..weight).map(move |_| kind)).collect();
        self.random.choice(lots)
    }

    pub fn server_error(&mut self) -> u16 {
        [500, 502, 503, 504][self.random.usize(..4)]
    }

    pub fn delay_seconds(&mut self) -> u32 {
        self.random.u32(1..=10)
    }

    pub fn note(&mut self, reply: &Reply, now: Timestamp) {
        if reply.status == 201 {
            let made: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
            self.stored.retain(|(at, _)| is_new(*at, now));
            self.stored.extend(made["sha"].as_str().map(|sha| (now, sha.to_owned())));
        }
    }

    fn names_something_new(&self, path: &str, repos: &[Repo], now: Timestamp) -> bool {
        let segments: Vec<&str> = path.split('/').collect();
        let ["", "repos", owner, name, rest @ ..] = segments.as_slice() else { return false };
        let Some(repo) = repos.iter().find(|repo| repo.is_named(owner, name)) else { return false };
        let made_at = match rest {
            ["issues" | "pulls", number, ..] => {
                repo.issues.iter().find(|issue| number.parse() == Ok(issue.number)).map(|issue| issue.created_at)
            }
            ["actions", "runs", id, ..] => {
                repo.runs.iter().find(|run| id.parse() == Ok(run.id)).map(|run| run.created_at)
            }
            ["git", _, sha] => self.stored.iter().find(|(_, stored)| stored == sha).map(|(at, _)| *at),
            _ => None,
        };
        made_at.is_some_and(|at| is_new(at, now))
    }
}

fn is_new(made_at: Timestamp, now: Timestamp) -> bool {
    after(made_at, NEW_SECONDS) > now
}

impl Replica {
    pub fn note(&mut self, request: &Request, reply: &Reply, now: Timestamp) {
        if request.method != "GET" || !matches!(reply.status, 200 | 304 | 404) {
            return;
        }
        let versions = self.0.entry(key(request)).or_default();
        match versions.last_mut() {
            Some((at, last)) if etag(last) == etag(reply) => *at = now,
            _ if reply.status != 304 => versions.push((now, reply.clone())),
            _ => {}
        }
        versions.retain(|(at, _)| after(*at, LAG_SECONDS) > now);
    }

    /// The oldest answer that this request could have had within the lag.
    pub fn lagging(&self, request: &Request, now: Timestamp) -> Option<Reply> {
        let versions = self.0.get(&key(request)).filter(|_| request.method == "GET")?;
        let (_, reply) = versions.iter().find(|(at, _)| after(*at, LAG_SECONDS) > now)?;
        Some(match etag(reply).filter(|etag| request.holds(etag)) {
            Some(etag) => Reply::empty(304).header("etag", etag),
            None => reply.clone(),
        })
    }
}

fn key(request: &Request) -> String {
    format!("{} {} {}?{}", request.header("authorization"), request.wants_raw(), request.path, request.query)
}

fn etag(reply: &Reply) -> Option<&str> {
    reply.headers.iter().find(|(name, _)| *name == "etag").map(|(_, value)| value.as_str())
}
