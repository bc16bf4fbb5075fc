//! Requests with patience: ETags, paging, rate limits, back-off, and writes that never double.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::fs::File;
use std::rc::Rc;
use std::time::Duration;

use http::Method;
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::error::{Error, Result};
use super::freshness::Known;
use super::transport::{Endpoint, Reply};
use crate::clock::{self, Clock};
use crate::text;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(300);
/// A request that starts just before a deadline still gets this long.
const GRACE: Duration = Duration::from_secs(3);
const ATTEMPTS: u32 = 7;
/// A new object can be missing for a moment, so an unexpected 404 is retried this often.
const NOT_FOUND_RETRIES: u32 = 3;
const RATE_LIMIT_RETRIES: u32 = 5;
/// The primary limit resets every hour.
const MAX_RATE_LIMIT_WAIT: Duration = Duration::from_secs(65 * 60);
/// GitHub asks for a second between writes. A burst this long stays under its 80 a minute.
const WRITE_BURST: Duration = Duration::from_secs(15);
const MAX_PAGES: usize = 1000;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Requests {
    pub total: u64,
    /// Those that count against the rate limit: all but the 304s.
    pub charged: u64,
}

/// One thread's connection to GitHub. Between two sleeps or writes it keeps what each URL answered,
/// so a condition sees one consistent state however often it looks.
pub struct Client {
    endpoint: Endpoint,
    clock: Clock,
    stop: RefCell<CancellationToken>,
    deadline: Cell<Option<Timestamp>>,
    pub(super) cache: RefCell<HashMap<String, Known>>,
    pub(super) moment: Cell<u64>,
    pub(super) is_careful: Cell<bool>,
    was_admitted: Cell<bool>,
    requests: Cell<Requests>,
    blind: Cell<Duration>,
    poll_interval: Cell<Duration>,
    writes_drain_at: Cell<Timestamp>,
}

pub(super) struct Request<'a> {
    pub method: Method,
    pub path: &'a str,
    pub body: Option<&'a Value>,
    /// Statuses besides success that the caller handles itself.
    pub expected: &'a [u16],
}

/// A reply, or the reason why we cannot know what became of the request.
type Attempt = std::result::Result<Rc<Reply>, String>;

impl Client {
    pub fn new(endpoint: Endpoint, clock: Clock, stop: CancellationToken) -> Rc<Self> {
        Rc::new(Self {
            endpoint,
            clock,
            stop: RefCell::new(stop),
            deadline: Cell::default(),
            cache: RefCell::default(),
            moment: Cell::default(),
            is_careful: Cell::default(),
            was_admitted: Cell::default(),
            requests: Cell::default(),
            blind: Cell::default(),
            poll_interval: Cell::default(),
            writes_drain_at: Cell::new(Timestamp::UNIX_EPOCH),
        })
    }

    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    pub fn requests(&self) -> Requests {
        self.requests.get()
    }

    /// The time spent so far on outages and rate limits, during which nothing was observed.
    pub fn blind_time(&self) -> Duration {
        self.blind.get()
    }

    /// The shortest gap between polls that GitHub has asked for.
    pub fn min_poll_interval(&self) -> Duration {
        self.poll_interval.get()
    }

    /// Gives up on a hung or refused request at `deadline`.
    pub fn set_deadline(&self, deadline: Option<Timestamp>) {
        self.deadline.set(deadline);
    }

    pub fn is_stopped(&self) -> bool {
        self.stop.borrow().is_cancelled()
    }

    /// Lets a stopped client work for `time` more, in real time.
    pub fn reprieve(&self, time: Duration) {
        let stop = CancellationToken::new();
        self.stop.replace(stop.clone());
        self.deadline.set(None);
        self.writes_drain_at.set(Timestamp::UNIX_EPOCH);
        self.forget();
        self.clock.runtime().spawn(async move {
            tokio::time::sleep(time).await;
            stop.cancel();
        });
    }

    pub fn sleep(&self, duration: Duration) -> Result<()> {
        self.forget();
        Ok(self.clock.sleep_until(self.clock.after(duration), &self.stop.borrow())?)
    }

    /// Makes the next read of every URL ask GitHub again.
    pub fn forget(&self) {
        self.moment.set(self.moment.get() + 1);
    }

    /// Changes whenever the client forgets.
    pub fn moment(&self) -> u64 {
        self.moment.get()
    }

    /// Reads the pages of a list until `enough` says so of one, or they run out.
    pub(super) fn pages<P, T>(
        &self,
        path: &str,
        items: fn(P) -> Vec<T>,
        enough: impl Fn(&[T]) -> bool,
    ) -> Result<Vec<T>>
    where
        P: DeserializeOwned + Clone + 'static,
    {
        let (mut all, mut path) = (Vec::new(), path.to_owned());
        for _ in 0..MAX_PAGES {
            let reply = self.read(&path, &[])?;
            let page = items(reply.json()?);
            let next = reply.next_page().filter(|_| !enough(&page));
            // An ETag covers only the body, so a full last page would hide the page that comes to follow it.
            if reply.next_page().is_none()
                && path.split(['?', '&']).any(|part| part == format!("per_page={}", page.len()))
            {
                self.cache.borrow_mut().remove(&path);
            }
            all.extend(page);
            let Some(next) = next else { return Ok(all) };
            path = self.own_path(next)?;
        }
        Err(Error::Unusable(format!("GitHub's list at {path} goes on past {MAX_PAGES} pages")))
    }

    /// Sends a request that does no harm if it is applied twice.
    pub(super) fn repeatable(&self, request: &Request) -> Result<Rc<Reply>> {
        self.persist(request, |_| Ok(None::<Rc<Reply>>), Ok)
    }

    /// Sends a write that must not be applied twice. After a lost reply, `find` looks for its effect.
    pub(super) fn once<T>(
        &self,
        request: &Request,
        find: impl Fn() -> Result<Option<T>>,
        accept: impl FnOnce(Rc<Reply>) -> Result<T>,
    ) -> Result<T> {
        let look_twice = |reason: &str| match find()? {
            Some(found) => Ok(Some(found)),
            // GitHub works on a request for up to ten seconds, and its lists can lag.
            None => self.wait_out(request, reason, Duration::from_secs(10)).and_then(|()| find()),
        };
        self.persist(request, look_twice, accept)
    }

    /// Downloads what `path` redirects to. `None` if it has expired or does not exist.
    pub(super) fn download(&self, path: &str) -> Result<Option<File>> {
        let request = Request { method: Method::GET, path, body: None, expected: &[302, 410] };
        let mut attempt = 0;
        loop {
            let reply = match self.repeatable(&request) {
                Err(error) if error.status() == Some(404) => return Ok(None),
                reply => reply?,
            };
            let Some(location) = reply.header("location") else { return Ok(None) };
            match self.block(DOWNLOAD_TIMEOUT, self.endpoint.fetch(location))? {
                Ok(file) => return file.map(Some),
                Err(reason) => self.back_off(&request, &reason, attempt)?,
            }
            attempt += 1;
        }
    }

    fn persist<T>(
        &self,
        request: &Request,
        recover: impl Fn(&str) -> Result<Option<T>>,
        accept: impl FnOnce(Rc<Reply>) -> Result<T>,
    ) -> Result<T> {
        let (mut lost, mut missing) = (0, 0);
        loop {
            match self.within_limits(request)? {
                Ok(reply) if reply.status == 401 && self.was_admitted.get() => {
                    return Err(request.unavailable("the token worked earlier, so it has expired or was revoked"));
                }
                Ok(reply) if reply.is_success() || request.expected.contains(&reply.status) => {
                    self.was_admitted.set(self.was_admitted.get() || reply.is_success());
                    return accept(reply);
                }
                Ok(reply) if reply.status == 404 && missing < NOT_FOUND_RETRIES => {
                    self.back_off(request, "not found", missing)?;
                    missing += 1;
                }
                Ok(reply) => return Err(request.refused(&reply)),
                Err(reason) => {
                    self.back_off(request, &reason, lost)?;
                    lost += 1;
                    if let Some(found) = recover(&reason)? {
                        return Ok(found);
                    }
                }
            }
        }
    }

    /// A rate-limited request was not applied, so it is always safe to send again.
    fn within_limits(&self, request: &Request) -> Result<Attempt> {
        for refusals in 0..=RATE_LIMIT_RETRIES {
            let attempt = self.attempt(request)?;
            match attempt.as_ref().ok().and_then(|reply| rate_limit_wait(reply, self.clock.now(), refusals)) {
                None => return Ok(attempt),
                Some(wait) if wait > MAX_RATE_LIMIT_WAIT || refusals == RATE_LIMIT_RETRIES => break,
                Some(wait) => self.wait_out(request, "rate limited", wait)?,
            }
        }
        Err(request.unavailable("the rate limit does not lift"))
    }

    fn attempt(&self, request: &Request) -> Result<Attempt> {
        let is_read = request.method == Method::GET;
        if !is_read {
            self.pace_write()?;
        }
        let known = self.cache.borrow().get(request.path).filter(|_| is_read).map(|known| known.reply.clone());
        let etag = known.as_ref().filter(|reply| reply.is_success()).and_then(|reply| reply.header("etag"));
        let mut reply = self.exchange(request, request.path, etag)?;
        // A renamed repository redirects.
        if let Some(moved) = reply.as_ref().ok().filter(|reply| matches!(reply.status, 301 | 307 | 308)) {
            reply = self.exchange(request, &self.own_path(moved.header("location").unwrap_or_default())?, etag)?;
        }
        Ok(reply.and_then(|reply| match (reply.status, known) {
            (304, Some(known)) => Ok(known),
            (500.., _) => Err(format!("status {}", reply.status)),
            _ => Ok(Rc::new(reply)),
        }))
    }

    fn exchange(
        &self,
        request: &Request,
        path: &str,
        etag: Option<&str>,
    ) -> Result<std::result::Result<Reply, String>> {
        let reply = self.block(REQUEST_TIMEOUT, self.endpoint.send(&request.method, path, etag, request.body))?;
        let status = reply.as_ref().map(|reply| reply.status);
        tracing::debug!("{} {path} -> {}", request.method, status.map_or_else(String::clone, |code| code.to_string()));
        let Requests { total, charged } = self.requests.get();
        self.requests.set(Requests { total: total + 1, charged: charged + u64::from(status != Ok(304)) });
        if let Some(seconds) = reply.as_ref().ok().and_then(|reply| number(reply, "x-poll-interval")) {
            self.poll_interval.set(Duration::from_secs(seconds));
        }
        Ok(reply)
    }

    /// Runs `work` until it ends, its time or the deadline passes, or we are told to stop.
    fn block<T>(
        &self,
        timeout: Duration,
        work: impl Future<Output = std::result::Result<T, String>>,
    ) -> Result<std::result::Result<T, String>> {
        let started = self.clock.now();
        let limit = self.deadline.get().map_or(timeout, |at| clock::between(started, at).clamp(GRACE, timeout));
        let stop = self.stop.borrow().clone();
        let outcome =
            self.clock.runtime().block_on(stop.run_until_cancelled(async { tokio::time::timeout(limit, work).await }));
        let outcome = match outcome.ok_or(Error::Interrupted)? {
            Ok(outcome) => outcome,
            Err(_) => {
                // A simulated clock stood still meanwhile.
                self.clock.sleep_until(clock::later(started, limit), &stop)?;
                Err(format!("no reply in {}", text::duration(limit)))
            }
        };
        if outcome.is_err() {
            self.blind.set(self.blind.get() + self.clock.since(started));
        }
        Ok(outcome)
    }

    fn pace_write(&self) -> Result<()> {
        let backlog = clock::between(self.clock.now(), self.writes_drain_at.get());
        self.writes_drain_at.set(self.clock.after(backlog + Duration::from_secs(1)));
        self.forget();
        if backlog > WRITE_BURST { self.sleep(backlog - WRITE_BURST) } else { Ok(()) }
    }

    fn back_off(&self, request: &Request, reason: &str, attempt: u32) -> Result<()> {
        if attempt + 1 >= ATTEMPTS {
            return Err(request.unavailable(&format!("{reason}, in {ATTEMPTS} attempts")));
        }
        self.wait_out(request, reason, Duration::from_secs(1 << attempt))
    }

    fn wait_out(&self, request: &Request, reason: &str, wait: Duration) -> Result<()> {
        if self.deadline.get().is_some_and(|deadline| self.clock.after(wait) > deadline) {
            return Err(request.unavailable(&format!("{reason}, and the timeout leaves no time to try again")));
        }
        tracing::info!("{}: {reason}; waiting {}", request.name(), text::duration(wait));
        self.blind.set(self.blind.get() + wait);
        self.sleep(wait)
    }

    fn own_path(&self, url: &str) -> Result<String> {
        let foreign = || Error::Unusable("GitHub pointed to another host, where the token must not go".to_owned());
        self.endpoint.path_of(url).ok_or_else(foreign)
    }
}

impl Request<'_> {
    fn name(&self) -> String {
        format!("{} {}", self.method, self.path)
    }

    pub fn refused(&self, reply: &Reply) -> Error {
        Error::Refused { request: self.name(), status: reply.status, message: reply.message() }
    }

    pub fn unavailable(&self, reason: &str) -> Error {
        Error::Unavailable { request: self.name(), reason: reason.to_owned() }
    }
}

/// How long a reply tells us to wait. Either kind of limit can come as 403 or 429.
fn rate_limit_wait(reply: &Reply, now: Timestamp, refusals: u32) -> Option<Duration> {
    if !matches!(reply.status, 403 | 429) {
        return None;
    }
    let reset = number(reply, "x-ratelimit-reset").filter(|_| number(reply, "x-ratelimit-remaining") == Some(0));
    let until_reset = reset.map(|reset| reset.saturating_sub(now.as_second().unsigned_abs()).saturating_add(1));
    let is_secondary = reply.status == 429 || reply.message().to_lowercase().contains("rate limit");
    let seconds = number(reply, "retry-after").or(until_reset).or(is_secondary.then_some(60 << refusals))?;
    Some(Duration::from_secs(seconds.max(1 << refusals)))
}

fn number(reply: &Reply, header: &str) -> Option<u64> {
    reply.header(header)?.trim().parse().ok()
}
