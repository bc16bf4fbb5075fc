//! Failures on demand.

use std::time::Duration;

use serde_json::{Value, json};

use crate::server::Server;

const ISSUES: &str = "/repos/sandbox/staging/issues";

#[test]
fn only_some_failed_writes_are_applied() {
    let server = Server::start(&["--no-pipeline"]);
    let cases = [
        ("server-error", Some(502), false),
        ("lost-reply", Some(502), true),
        ("not-found", Some(404), false),
        ("drop", None, false),
        ("truncated", None, true),
        ("hang", None, false),
    ];
    for (kind, status, applied) in cases {
        server.write("POST", "/_sandbox/trouble", json!({ "method": "POST", "path": "/issues", "kind": kind }));
        let request = server.prepare("admin", "POST", ISSUES).json(&json!({ "title": kind }));
        let reply = server.send(request.timeout(Duration::from_secs(1)));
        assert_eq!(reply.as_ref().ok().map(|reply| reply.status), status, "{kind}");
        if let Err(error) = reply {
            assert_eq!((error.is_timeout(), error.is_decode()), (kind == "hang", kind == "truncated"), "{error:?}");
        }
        assert_eq!(server.get(ISSUES)[0]["title"] == kind, applied, "{kind}");
    }
}

#[test]
fn trouble_skips_and_repeats_as_ordered() {
    let server = Server::start(&["--no-pipeline"]);
    server.write("POST", "/_sandbox/trouble", json!({ "skip": 1, "times": 2, "kind": "server-error" }));
    for _ in 0..4 {
        server.request("admin", "GET", "/user", None);
    }
    let log = server.get("/_sandbox/requests");
    let statuses: Value = log.as_array().unwrap().iter().map(|entry| entry["status"].clone()).collect();
    assert_eq!(statuses, json!([200, 502, 502, 200]));
}

#[test]
fn a_rate_limit_lasts_until_its_time() {
    let server = Server::start(&["--no-pipeline"]);
    let cases = [
        ("primary-403", 403, 120, ("0", "")),
        ("primary-429", 429, 120, ("0", "")),
        ("secondary-403", 403, 60, ("", "")),
        ("secondary-429", 429, 30, ("", "30")),
    ];
    for (kind, status, seconds, headers) in cases {
        server.write("POST", "/_sandbox/trouble", json!({ "kind": kind }));
        let ask = || server.request("admin", "GET", "/user", None);
        let refusal = ask();
        assert_eq!((refusal.header("x-ratelimit-remaining"), refusal.header("retry-after")), headers, "{kind}");
        server.advance(seconds - 1);
        assert_eq!(ask().status, status, "{kind}");
        server.advance(1);
        assert_eq!(ask().status, 200, "{kind}");
    }
}
