//! The GitHub client, against a sandbox in another process that makes trouble.

use axum::body::Bytes;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use serde_json::json;

use crate::project::Runnable;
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
    let (server, runtime) = (server(), tokio::runtime::Runtime::new().unwrap());
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let api = format!("http://{}/api/v3", listener.local_addr().unwrap());
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let (inner, outer) = (server.url.clone(), api.clone());
    let forward = move |method: Method, uri: Uri, headers: HeaderMap, body: Bytes| async move {
        let Some(path) = uri.to_string().strip_prefix("/api/v3").map(str::to_owned) else {
            return (StatusCode::IM_A_TEAPOT, HeaderMap::new(), Bytes::new());
        };
        let reply = client.request(method, format!("{inner}{path}")).headers(headers).body(body).send().await.unwrap();
        let mut headers = reply.headers().clone();
        if let Some(link) = headers.get_mut("link") {
            *link = link.to_str().unwrap().replace(&inner, &outer).parse().unwrap();
        }
        (reply.status(), headers, reply.bytes().await.unwrap())
    };
    runtime.spawn(axum::serve(listener, axum::Router::new().fallback(forward)).into_future());

    let project = project(&format!("{OPEN_ISSUE} {MANY_COMMENTS}"));
    staged(&project, &server, &format!("--api-url {api}/")).ran().exits(0);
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
