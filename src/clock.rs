//! The run's clock: the real one, or a sandbox's simulated one.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;
use tokio::runtime::Runtime;
use tokio_util::sync::CancellationToken;

const JOIN_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("interrupted")]
    Interrupted,
    #[error("the sandbox's clock does not answer: {0}")]
    Unreachable(#[from] reqwest::Error),
}

/// One thread's view of time. Sleeping blocks that thread, so never use it inside a task.
pub struct Clock {
    runtime: Arc<Runtime>,
    simulated: Option<Simulated>,
}

/// A seat at a sandbox's clock, whose time moves only while everyone seated is asleep.
struct Simulated {
    http: reqwest::Client,
    url: String,
    participant: String,
    now: Cell<Timestamp>,
}

#[derive(Deserialize)]
struct Reading {
    now: Timestamp,
}

impl Clock {
    pub fn real(runtime: Arc<Runtime>) -> Self {
        Self { runtime, simulated: None }
    }

    /// Joins the simulated clock that a sandbox serves at `url`.
    pub fn simulated(runtime: Arc<Runtime>, url: &str, stop: &CancellationToken) -> Result<Self, Error> {
        let seat = Simulated {
            http: reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?,
            url: url.trim_end_matches('/').to_owned(),
            participant: format!("{:032x}", fastrand::u128(..)),
            now: Cell::new(Timestamp::UNIX_EPOCH),
        };
        runtime.block_on(stop.run_until_cancelled(seat.sleep_until(None))).ok_or(Error::Interrupted)??;
        Ok(Self { runtime, simulated: Some(seat) })
    }

    pub fn runtime(&self) -> &Runtime {
        &self.runtime
    }

    pub fn now(&self) -> Timestamp {
        self.simulated.as_ref().map_or_else(Timestamp::now, |seat| seat.now.get())
    }

    /// The time `duration` from now.
    pub fn after(&self, duration: Duration) -> Timestamp {
        later(self.now(), duration)
    }

    pub fn since(&self, earlier: Timestamp) -> Duration {
        between(earlier, self.now())
    }

    pub fn sleep_until(&self, until: Timestamp, stop: &CancellationToken) -> Result<(), Error> {
        let sleep = async {
            match &self.simulated {
                Some(seat) => seat.sleep_until(Some(until)).await?,
                None => tokio::time::sleep(between(Timestamp::now(), until)).await,
            }
            Ok(())
        };
        self.runtime.block_on(stop.run_until_cancelled(sleep)).unwrap_or(Err(Error::Interrupted))
    }
}

impl Simulated {
    async fn sleep_until(&self, until: Option<Timestamp>) -> Result<(), reqwest::Error> {
        let request = self.http.post(format!("{}/sleep", self.url));
        // Joining takes no simulated time, while a sleep lasts as long as anyone else is awake.
        let request = if until.is_none() { request.timeout(JOIN_TIMEOUT) } else { request };
        let reply = request.json(&json!({ "participant": self.participant, "until": until })).send().await?;
        self.now.set(reply.error_for_status()?.json::<Reading>().await?.now);
        Ok(())
    }
}

impl Drop for Clock {
    fn drop(&mut self) {
        if let Some(seat) = &self.simulated {
            let request = seat.http.post(format!("{}/leave", seat.url)).timeout(Duration::from_secs(1));
            // The sandbox unseats the silent by itself, so a failure here only delays the others.
            let _ =
                self.runtime.block_on(async { request.json(&json!({ "participant": seat.participant })).send().await });
        }
    }
}

/// The time from `earlier` to `later`, or zero if they are the other way round.
pub fn between(earlier: Timestamp, later: Timestamp) -> Duration {
    Duration::try_from(later.duration_since(earlier)).unwrap_or_default()
}

pub fn later(time: Timestamp, duration: Duration) -> Timestamp {
    time.checked_add(duration).unwrap_or(Timestamp::MAX)
}
