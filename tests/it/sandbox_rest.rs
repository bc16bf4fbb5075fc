//! The awkward parts of GitHub's REST API, as the sandbox reproduces them.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::server::Server;

const REPO: &str = "/repos/sandbox/staging";

fn github() -> Server {
    Server::start(&["--no-pipeline"])
}

fn status(server: &Server, role: &str, method: &str, path: &str, body: Value) -> u16 {
    server.request(role, method, &format!("{REPO}{path}"), Some(body)).status
}

#[test]
fn callers_are_told_apart() {
    let server = github();
    let anonymous = || server.bare("GET", "/user");
    assert_eq!(server.send(anonymous().bearer_auth(server.token("admin"))).unwrap().status, 403);
    assert_eq!(server.send(anonymous().header("user-agent", "tests").bearer_auth("other")).unwrap().status, 401);
    assert_eq!(server.request("app", "GET", "/user", None).status, 403);
    assert_eq!(server.request("no_workflows", "GET", "/user", None).header("x-oauth-scopes"), "repo");
    assert_eq!(server.get(&format!("{REPO}/collaborators/sandbox-other-app[bot]/permission"))["permission"], "none");
    assert_eq!(status(&server, "writer", "PUT", "/topics", json!({ "names": [] })), 403);

    let issue = json!({ "title": "Hello", "labels": ["bug"] });
    assert_eq!(server.request("reader", "POST", &format!("{REPO}/issues"), Some(issue)).body["labels"], json!([]));
    assert_eq!(status(&server, "reader", "POST", "/issues/1/labels", json!(["bug"])), 403);
}

#[test]
fn an_etag_changes_only_with_its_reply_and_a_304_is_free() {
    let server = github();
    let path = format!("{REPO}/issues/1");
    server.write("POST", &format!("{REPO}/issues"), json!({ "title": "One" }));
    let etag = server.request("admin", "GET", &path, None).header("etag").to_owned();
    let poll = |role| server.send(server.prepare(role, "GET", &path).header("if-none-match", &etag)).unwrap();

    server.write("POST", &format!("{REPO}/issues"), json!({ "title": "Two" }));
    for reply in [poll("admin"), poll("admin")] {
        assert_eq!((reply.status, reply.header("x-ratelimit-used")), (304, "3"));
    }
    assert_eq!(poll("writer").status, 200);
    server.write("POST", &format!("{path}/labels"), json!({ "labels": ["bug"] }));
    assert_eq!(poll("admin").status, 200);
}

#[test]
fn pages_link_through_the_repository_id() {
    let server = github();
    for title in ["One", "Two", "Three"] {
        server.write("POST", &format!("{REPO}/issues"), json!({ "title": title }));
    }
    let first = server.request("admin", "GET", &format!("{REPO}/issues?per_page=2"), None);
    let next = first.header("link").split(['<', '>']).nth(1).unwrap();
    assert!(next.starts_with(&format!("{}/repositories/", server.url)), "{next}");
    assert_eq!((&first.body[0]["title"], &server.get(next)[0]["title"]), (&json!("Three"), &json!("One")));
    assert_eq!(server.get(&format!("{REPO}/issues?page=18446744073709551615")), json!([]));
}

#[test]
fn issues_keep_their_history_and_their_limits() {
    let server = github();
    server.write("POST", &format!("{REPO}/issues"), json!({ "title": "Parent", "labels": ["Needs Work"] }));
    let child = server.write("POST", &format!("{REPO}/issues"), json!({ "title": "Child", "body": "See #1." }));
    assert_eq!(status(&server, "admin", "DELETE", "/issues/1/labels/needs%20work", json!({})), 200);
    assert_eq!(status(&server, "admin", "DELETE", "/issues/1/labels/needs%20work", json!({})), 404);
    assert_eq!(status(&server, "admin", "POST", "/issues/1/sub_issues", json!({ "sub_issue_id": 2 })), 404);
    server.write("POST", &format!("{REPO}/issues/1/sub_issues"), json!({ "sub_issue_id": child["id"] }));
    assert_eq!(server.get(&format!("{REPO}/issues/2/parent"))["number"], 1);
    assert_eq!(status(&server, "admin", "POST", "/issues/1/comments", json!({ "body": "é".repeat(65_536) })), 201);
    assert_eq!(status(&server, "admin", "POST", "/issues/1/comments", json!({ "body": "e".repeat(65_537) })), 422);

    let kinds = |list: &str| -> Value {
        let items = server.get(&format!("{REPO}/issues/1/{list}"));
        items.as_array().unwrap().iter().map(|item| item["event"].clone()).collect()
    };
    assert_eq!(kinds("events"), json!(["labeled", "unlabeled", "sub_issue_added"]));
    assert_eq!(kinds("timeline"), json!(["labeled", "cross-referenced", "unlabeled", "sub_issue_added", "commented"]));
}

#[test]
fn secrets_are_really_unsealed() {
    let server = github();
    let key = server.get(&format!("{REPO}/actions/secrets/public-key"));
    let public = crypto_box::PublicKey::from_slice(&BASE64_STANDARD.decode(key["key"].as_str().unwrap()).unwrap());
    let sealed = public.unwrap().seal(&mut crypto_box::aead::OsRng, b"dummy value").unwrap();
    let put = |bytes: &[u8]| {
        let body = json!({ "key_id": key["key_id"], "encrypted_value": BASE64_STANDARD.encode(bytes) });
        status(&server, "admin", "PUT", "/actions/secrets/my_key", body)
    };
    assert_eq!([put(b"dummy value"), put(&sealed), put(&sealed)], [422, 201, 204]);
    assert_eq!(server.get("/_sandbox/secrets/sandbox/staging"), json!({ "MY_KEY": "dummy value" }));
    assert_eq!(server.request("writer", "GET", "/_sandbox/secrets/sandbox/staging", None).status, 403);
}

#[test]
fn variables_have_no_upsert() {
    let server = github();
    let variable = || json!({ "name": "limit", "value": "0" });
    assert_eq!(status(&server, "admin", "PATCH", "/actions/variables/LIMIT", variable()), 404);
    assert_eq!(status(&server, "admin", "POST", "/actions/variables", variable()), 201);
    assert_eq!(status(&server, "admin", "POST", "/actions/variables", variable()), 409);
    assert_eq!(server.get(&format!("{REPO}/actions/variables"))["variables"][0]["name"], "LIMIT");
}
