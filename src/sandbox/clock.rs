//! Moves time: with the wall clock, or in jumps while everyone seated at the clock is asleep.

use std::collections::HashMap;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::pipeline::Pipeline;
use super::world::Shared;

const SILENCE_LIMIT: Duration = Duration::from_secs(5);
const IDLE_CHECK: Duration = Duration::from_millis(50);

pub enum Message {
    Sleep {
        participant: String,
        until: Option<Timestamp>,
        wake: oneshot::Sender<Timestamp>,
    },
    Leave {
        participant: String,
    },
    /// A slow reply. Its caller is awake but can do nothing, so this time passes whoever is seated.
    Delay {
        until: Timestamp,
        wake: oneshot::Sender<Timestamp>,
    },
}

enum Seat {
    Awake { since: Instant },
    Asleep { until: Timestamp, wake: oneshot::Sender<Timestamp> },
}

#[derive(Default)]
struct Seats {
    seats: HashMap<String, Seat>,
    delays: Vec<(Timestamp, oneshot::Sender<Timestamp>)>,
}

impl Seats {
    fn receive(&mut self, message: Message, now: Timestamp) {
        match message {
            Message::Sleep { participant, until, wake } => {
                self.seats.insert(participant, Seat::Asleep { until: until.unwrap_or(now), wake });
                self.wake_due(now);
            }
            Message::Delay { until, wake } => self.delays.push((until, wake)),
            Message::Leave { participant } => drop(self.seats.remove(&participant)),
        }
    }

    /// Wakes those whose time has come or whose connection dropped, and unseats the silent.
    fn wake_due(&mut self, now: Timestamp) {
        for (_, wake) in self.delays.extract_if(.., |(until, _)| *until <= now) {
            let _ = wake.send(now);
        }
        self.seats.retain(|_, seat| !matches!(seat, Seat::Awake { since } if since.elapsed() >= SILENCE_LIMIT));
        for seat in self.seats.values_mut() {
            if matches!(seat, Seat::Asleep { until, wake } if *until <= now || wake.is_closed())
                && let Seat::Asleep { wake, .. } = std::mem::replace(seat, Seat::Awake { since: Instant::now() })
            {
                let _ = wake.send(now);
            }
        }
    }

    /// The earliest waking time, provided that everyone is asleep, or else the end of a delay.
    fn next_alarm(&self) -> Option<Timestamp> {
        let alarms = self.seats.values().map(|seat| match seat {
            Seat::Awake { .. } => None,
            Seat::Asleep { until, .. } => Some(*until),
        });
        // `None` sorts first, so one participant who is awake holds the clock.
        alarms.min().flatten().into_iter().chain(self.delays.iter().map(|(until, _)| *until)).min()
    }
}

/// Runs until the sandbox stops or its script fails. Either way the sleepers' requests end with it.
pub fn keep_time(world: &Shared, pipeline: Option<&Pipeline>, inbox: &Receiver<Message>, stop: &CancellationToken) {
    let real_time = world.lock().real_time;
    let mut seats = Seats::default();
    while !stop.is_cancelled() {
        let first = match inbox.recv_timeout(IDLE_CHECK) {
            Err(RecvTimeoutError::Disconnected) => return,
            received => received.ok(),
        };
        let now = world.lock().now;
        first.into_iter().chain(inbox.try_iter()).for_each(|message| seats.receive(message, now));
        seats.wake_due(now);
        let Some(target) = (if real_time { Some(Timestamp::now()) } else { seats.next_alarm() }) else { continue };
        if let Some(Err(error)) = pipeline.map(|pipeline| pipeline.run_until(target)) {
            world.lock().error = Some(error.to_string());
            return;
        }
        world.lock().move_to(target);
        seats.wake_due(target);
    }
}
