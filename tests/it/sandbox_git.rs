//! Git objects, refs, contents and merges in the sandbox.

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

fn tip(server: &Server, branch: &str) -> Value {
    server.get(&format!("{REPO}/git/ref/heads/{branch}"))["object"]["sha"].clone()
}

/// A commit on top of `main` that no branch points at yet.
fn commit(server: &Server, path: &str, content: &str) -> Value {
    let entry = json!({ "path": path, "mode": "100644", "type": "blob", "content": content });
    let main = tip(server, "main");
    let tree = server.write("POST", &format!("{REPO}/git/trees"), json!({ "base_tree": main, "tree": [entry] }));
    let commit = json!({ "message": "Edit", "tree": tree["sha"], "parents": [main] });
    server.write("POST", &format!("{REPO}/git/commits"), commit)["sha"].clone()
}

fn open_pull(server: &Server, branch: &str, path: &str, body: &str) {
    let sha = commit(server, path, branch);
    server.write("POST", &format!("{REPO}/git/refs"), json!({ "ref": format!("refs/heads/{branch}"), "sha": sha }));
    let pull = json!({ "title": branch, "head": branch, "base": "main", "body": body });
    server.write("POST", &format!("{REPO}/pulls"), pull);
}

#[test]
fn objects_have_the_hashes_that_git_gives_them() {
    let server = github();
    let entries = json!([
        { "path": "a/run.sh", "mode": "100755", "type": "blob", "content": "one\n" },
        { "path": "a.txt", "mode": "100644", "type": "blob", "content": "two\n" },
    ]);
    let tree = server.write("POST", &format!("{REPO}/git/trees"), json!({ "tree": entries }));
    let author = json!({ "name": "tests", "email": "tests@sandbox.invalid", "date": "2020-01-01T00:00:00Z" });
    let commit = json!({ "message": "Start\n", "tree": tree["sha"], "author": author });
    assert_eq!(
        server.write("POST", &format!("{REPO}/git/commits"), commit)["sha"],
        "4a28718e3ec11f3171aaf88d874d3426f95c3488"
    );

    let deletion =
        |path| json!({ "base_tree": tree["sha"], "tree": [{ "path": path, "mode": "100644", "sha": null }] });
    assert_eq!(status(&server, "admin", "POST", "/git/trees", deletion("missing")), 422);
    let smaller = server.write("POST", &format!("{REPO}/git/trees"), deletion("a/run.sh"));
    assert_eq!(smaller["tree"].as_array().unwrap().len(), 1);
}

#[test]
fn a_ref_moves_backwards_only_by_force_and_only_unprotected() {
    let server = github();
    let (one, other) = (commit(&server, "one", "1"), commit(&server, "other", "2"));
    let move_to = |sha: &Value, force| {
        status(&server, "admin", "PATCH", "/git/refs/heads/main", json!({ "sha": sha, "force": force }))
    };
    assert_eq!([move_to(&one, false), move_to(&other, false), move_to(&other, true)], [200, 422, 200]);
    server.write("PUT", &format!("{REPO}/branches/main/protection"), json!({}));
    assert_eq!(move_to(&one, true), 422);
    assert_eq!(status(&server, "admin", "POST", "/git/refs", json!({ "ref": "refs/heads/main", "sha": one })), 422);
    assert_eq!(status(&server, "admin", "DELETE", "/git/refs/heads/missing", json!({})), 422);
}

#[test]
fn workflows_need_their_own_scope() {
    let server = github();
    let (plain, workflow) = (commit(&server, "a", "a"), commit(&server, ".github/workflows/ci.yml", "on: push"));
    let move_to = |sha| status(&server, "no_workflows", "PATCH", "/git/refs/heads/main", json!({ "sha": sha }));
    assert_eq!([move_to(workflow), move_to(plain)], [403, 200]);
    let upload = json!({ "message": "Add", "content": "" });
    assert_eq!(status(&server, "no_workflows", "PUT", "/contents/.github/workflows/ci.yml", upload), 403);
}

#[test]
fn a_contents_write_is_a_compare_and_swap() {
    let server = github();
    let put = |text: &str, sha: &Value| {
        let upload = json!({ "message": "Save", "content": BASE64_STANDARD.encode(text), "sha": sha });
        status(&server, "writer", "PUT", "/contents/state/lease.json", upload)
    };
    assert_eq!(put("first", &Value::Null), 201);
    let sha = &server.get(&format!("{REPO}/contents/state/lease.json?ref=main"))["sha"];
    assert_eq!([put("blind", &Value::Null), put("second", sha), put("late", sha)], [422, 200, 409]);
}

#[test]
fn merging_is_three_way_and_closes_issues() {
    let server = github();
    for title in ["Closed by keyword", "Named in code"] {
        server.write("POST", &format!("{REPO}/issues"), json!({ "title": title }));
    }
    open_pull(&server, "first", "a.txt", "Fixes #1, but not `fixes #2`.");
    open_pull(&server, "beside", "b.txt", "");
    open_pull(&server, "against", "a.txt", "");
    let mergeable = |number: u64| server.get(&format!("{REPO}/pulls/{number}"))["mergeable"].clone();
    let merge = |number: u64, order| status(&server, "writer", "PUT", &format!("/pulls/{number}/merge"), order);

    assert_eq!([mergeable(5), mergeable(5)], [Value::Null, json!(true)]);
    assert_eq!(merge(3, json!({ "sha": tip(&server, "main") })), 409);
    assert_eq!(merge(3, json!({ "sha": tip(&server, "first") })), 200);
    assert_eq!(merge(4, json!({ "merge_method": "squash" })), 200);
    assert_eq!([mergeable(5), mergeable(5)], [Value::Null, json!(false)]);
    assert_eq!([merge(3, json!({})), merge(5, json!({}))], [405, 405]);

    let column = |path: &str, key: &str| -> Value {
        server.get(&format!("{REPO}{path}")).as_array().unwrap().iter().map(|item| item[key].clone()).collect()
    };
    assert_eq!(column("/contents", "name"), json!(["README.md", "a.txt", "b.txt"]));
    assert_eq!(column("/issues", "number"), json!([5, 2]));
    assert_eq!(column("/pulls/4/files", "filename"), json!(["b.txt"]));
    let comparison = server.get(&format!("{REPO}/compare/main...against"));
    assert_eq!((&comparison["status"], &comparison["behind_by"]), (&json!("diverged"), &json!(3)));
}
