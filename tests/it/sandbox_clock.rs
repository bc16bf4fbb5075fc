//! The shared simulated clock.

use std::thread;
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::server::Server;

/// Long enough for the server to act on a request that another thread has sent.
const PAUSE: Duration = Duration::from_millis(300);

fn minutes(start: Timestamp, count: i64) -> Timestamp {
    start + SignedDuration::from_mins(count)
}

#[test]
fn time_moves_to_the_earliest_sleeper_once_all_sleep() {
    let server = Server::start(&["--no-pipeline"]);
    let start = server.sleep("early", None);
    thread::scope(|scope| {
        let late = scope.spawn(|| server.sleep("late", Some(minutes(start, 60))));
        thread::sleep(PAUSE);
        assert_eq!(server.sleep("early", None), start);
        assert_eq!(server.sleep("early", Some(minutes(start, 1))), minutes(start, 1));
        assert!(!late.is_finished());
        server.leave("early");
        assert_eq!(late.join().unwrap(), minutes(start, 60));
    });
}

#[test]
fn a_dropped_sleep_holds_the_clock_until_its_silence_unseats_it() {
    let server = Server::start(&["--no-pipeline"]);
    let start = server.sleep("patient", None);
    let sleep = json!({ "participant": "gone", "until": minutes(start, 60) });
    assert!(server.send(server.bare("POST", &server.clock("sleep")).json(&sleep).timeout(PAUSE)).is_err());
    thread::sleep(PAUSE);

    let waiting_since = Instant::now();
    assert_eq!(server.sleep("patient", Some(minutes(start, 1))), minutes(start, 1));
    assert!(waiting_since.elapsed() > Duration::from_secs(2));
}

#[test]
fn a_newer_call_replaces_a_sleep() {
    let server = Server::start(&["--no-pipeline"]);
    let start = server.sleep("awake", None);
    let sleep = json!({ "participant": "restless", "until": minutes(start, 60) });
    thread::scope(|scope| {
        let first = scope.spawn(|| server.request("admin", "POST", &server.clock("sleep"), Some(sleep)));
        thread::sleep(PAUSE);
        assert_eq!(server.sleep("restless", None), start);
        assert_eq!(first.join().unwrap().status, 409);
    });
}

#[test]
fn a_real_time_sandbox_has_no_clock_to_join() {
    let server = Server::start(&["--real-time"]);
    assert_eq!(server.clock_url, None);
    let call = json!({ "participant": "any", "until": null });
    assert_eq!(server.request("admin", "POST", "/_sandbox/clock/sleep", Some(call)).status, 404);
}
