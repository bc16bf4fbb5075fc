//! The GitHub client, against a sandbox in another process that makes trouble.

use std::io::{BufRead, BufReader, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustix::process::Signal;
use serde_json::json;

use crate::project::Runnable;
use crate::relay::Relay;
use crate::rig::Running;
use crate::scripted::{OPEN_ISSUE, OPEN_PULL, STAGING, project, requests, staged, trouble};
use crate::server::Server;

const READ: &str = r#"expect_ne(github::file("greet.sh"), (), "the app");"#;
/// A full last page that then gets a successor is the case that an ETag hides.
const MANY_COMMENTS: &str = r#"
    for n in 0..100 {
        github::request("POST", `issues/${issue.number}/comments`, #{ body: `${n}` });
        if n % 5 == 0 { sleep(1.seconds); }
    }
    expect_eq(issue.comments.len(), 100, "one full page");
    github::request("POST", `issues/${issue.number}/comments`, #{ body: "last" });
    expect_eq([issue.comments.len(), issue.comments[-1].body], [101, "last"], "two pages");
"#;

fn server() -> Server {
    Server::start(&["--no-pipeline"])
}

#[test]
fn polls_that_find_no_change_are_not_charged() {
    let run = |time: &str| {
        let project = project(&format!(r#"{OPEN_ISSUE} hold("calm", {time}, || issue.comments.is_empty());"#));
        let requests = &project.run("run s.rhai --json").exits(0).json()["scenarios"][0]["requests"];
        (requests["total"].as_u64().unwrap(), requests["charged"].as_u64().unwrap())
    };
    let (short, long) = (run("20.seconds"), run("50.seconds"));
    assert!(long.0 >= short.0 + 12 && long.1 == short.1, "{short:?}, then {long:?}");
}

#[test]
fn a_read_outlasts_rate_limits_and_outages() {
    let rows = [
        ("primary-403", 1, 120),
        ("primary-429", 1, 120),
        ("secondary-403", 1, 60),
        ("secondary-429", 1, 30),
        ("server-error", 3, 1 + 2 + 4),
        ("drop", 2, 1),
        ("truncated", 1, 1),
    ];
    let (server, project) = (server(), project(READ));
    for (kind, times, least_seconds) in rows {
        let before = requests(&server, "GET", "/greet.sh").len();
        trouble(&server, "GET", "/greet.sh", kind, times);
        let result = staged(&project, &server, "--json").ran().exits(0).json();
        assert!(result["scenarios"][0]["duration_s"].as_u64().unwrap() >= least_seconds, "{kind}");
        assert_eq!(requests(&server, "GET", "/greet.sh").len() - before, times as usize + 1, "{kind}");
    }
}

#[test]
fn a_lasting_outage_gives_no_verdict() {
    let server = server();
    trouble(&server, "GET", "/greet.sh", "server-error", 100);
    staged(&project(READ), &server, "").ran().exits(3).says("status 502, in 7 attempts");
}

#[test]
fn a_write_is_sent_again_only_if_it_was_not_applied() {
    let project = project(&format!(
        r#"{OPEN_ISSUE} {OPEN_PULL}
        issue.comment("/go");
        issue.comment("/go");
        issue.add_label("ready");
        issue.remove_label("ready");
        expect(pr.merge(pr.head_sha), "a merge");
        expect_eq([github::issues().len(), issue.comments.len(), issue.label_history.len()], [1, 2, 2], "the writes");
        "#
    ));
    let writes = [
        ("POST", "/issues", 1),
        ("POST", "/issues/1/comments", 2),
        ("POST", "/issues/1/labels", 1),
        ("DELETE", "/labels/ready", 1),
        ("PUT", "/merge", 1),
    ];
    for (kind, resent) in [("lost-reply", 0), ("truncated", 0), ("server-error", 1), ("drop", 1)] {
        let server = server();
        for (method, path, count) in writes {
            let order = json!({ "method": method, "path": path, "kind": kind, "skip": count - 1 });
            server.write("POST", "/_sandbox/trouble", order);
        }
        staged(&project, &server, "--keep").ran().exits(0);
        for (method, path, count) in writes {
            assert_eq!(requests(&server, method, path).len(), count + resent, "{kind} on {method} {path}");
        }
    }
}

#[test]
fn a_raw_write_with_a_lost_reply_is_never_sent_again() {
    let server = server();
    trouble(&server, "POST", "/issues", "lost-reply", 1);
    let project = project(r#"github::request("POST", "issues", #{ title: "x" })"#);
    staged(&project, &server, "").ran().exits(3).says("never sent twice");
    assert_eq!(requests(&server, "POST", "/issues").len(), 1);
}

#[test]
fn pages_are_followed_under_an_enterprise_prefix() {
    let server = server();
    let relay = Relay::start(&server, |_, _, _| {});
    let project = project(&format!("{OPEN_ISSUE} {MANY_COMMENTS}"));
    staged(&project, &server, &format!("--api-url {}/", relay.api)).ran().exits(0);
}

#[test]
fn without_access_or_the_mark_nothing_is_written() {
    let (server, project) = (server(), project(READ));
    staged(&project, &server, "").env_remove("SPECTACLES_TOKEN").ran().exits(2).says("there is no token");
    let refused = staged(&project, &server, "-vv").env("SPECTACLES_TOKEN", "not-a-known-token").ran();
    let refused = refused.exits(2).says("the token is not valid");
    assert!(!(refused.stdout + &refused.stderr).contains("not-a-known-token"));
    project.against(&server, "run s.rhai --staging sandbox/fresh").ran().exits(2).says("is not marked");
    project.against(&server, "run s.rhai --staging sandbox/absent").ran().exits(2).says("does not exist");

    for method in ["POST", "PUT", "PATCH", "DELETE"] {
        assert_eq!(requests(&server, method, "").len(), 0, "{method}");
    }
    assert!(!requests(&server, "GET", STAGING).is_empty());
}

#[test]
fn only_a_local_api_takes_a_simulated_clock_and_every_sandbox_is_reported_as_one() {
    let (server, project) = (server(), project(READ));
    let secure = server.url.replace("http:", "https:");
    staged(&project, &server, &format!("--api-url {secure}")).ran().exits(2).says("cannot use a simulated clock");

    let in_real_time = Server::start(&["--no-pipeline", "--real-time"]);
    let result = project.against(&in_real_time, "run s.rhai --staging sandbox/fresh --json").ran().exits(2).json();
    assert_eq!(result["target"]["kind"], "sandbox");
}

#[test]
fn ctrl_c_ends_the_wait_for_a_clock_that_never_answers() {
    let (server, project) = (server(), project(READ));
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let flags =
        format!("staging cleanup --staging sandbox/staging --clock-url http://{}", silent.local_addr().unwrap());
    let running = Running::start(&mut project.against(&server, &flags));
    let _connection = silent.accept().unwrap();
    running.signal(Signal::INT);
    running.finish().exits(130);
}

#[test]
fn a_download_over_the_limit_is_asked_for_once() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let (api, downloads) = (format!("http://{}", listener.local_addr().unwrap()), Arc::new(AtomicUsize::new(0)));
    let counted = downloads.clone();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<String> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let at = "2026-01-01T00:00:00Z";
            let job = json!({ "id": 1, "name": "agent", "status": "completed", "conclusion": "success" });
            let body = json!({ "id": 1, "status": "completed", "created_at": at, "updated_at": at, "jobs": [job] })
                .to_string();
            let (start, body) = match &head[0] {
                line if line.contains("/huge") => {
                    counted.fetch_add(1, Ordering::Relaxed);
                    (format!("200 OK\r\ncontent-length: {}", 1 << 30), String::new())
                }
                line if line.contains("/zip") => ("302 Found\r\nlocation: /huge".to_owned(), String::new()),
                line if line.contains("/artifacts") => {
                    ("200 OK".to_owned(), json!({ "artifacts": [{ "id": 1, "name": "agent" }] }).to_string())
                }
                _ => ("200 OK".to_owned(), body),
            };
            write!(stream, "HTTP/1.1 {start}\r\nconnection: close\r\n\r\n{body}").unwrap();
        }
    });
    let project = project("");
    let mut cost = project.command(&format!("cost {api}/a/b/actions/runs/1 --api-url {api}"));
    cost.env("SPECTACLES_TOKEN", "a-test-token").ran().says("over the limit of 512 MiB");
    assert_eq!(downloads.load(Ordering::Relaxed), 1);
}
