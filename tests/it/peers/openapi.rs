//! The traffic of other tests, validated against GitHub's OpenAPI description.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::node;
use crate::project::{Project, Runnable};
use crate::rig::Rig;
use crate::scripted::{OPEN_PULL, STAGING, project, staged};
use crate::server::{Server, TRAFFIC};

/// The tests that are run again behind the recording proxy, by parts of their names.
const RECORDED: &[&str] = &[
    "peers::openapi::traffic",
    "scenarios::a_scenario_runs_against_a_server",
    "budget::a_scenario_its_run",
    "actions_e2e::failing_and_pending_checks",
    "actions_e2e::manual_dispatch",
    "actions_nightly::one_issue_keeps_the_trend",
    "actions_replay::a_removed_constraint",
    "actions_replay::a_rejection_outlasts",
    "replay_record::",
    "staging_setup::",
    "staging_reset::",
    "sandbox_actions::",
    "sandbox_git::",
    "sandbox_rest::",
];

/// Where the sandbox departs from the description on purpose. `docs/peers.md` gives the reasons.
const DEPARTURES: [&str; 3] = [
    "actions/create-or-update-repo-secret: status 422 is not declared",
    "actions/create-repo-variable: status 409 is not declared",
    "repos/create-or-update-file-contents: reply 409 must match exactly one schema in oneOf",
];

/// No run of the sandbox outlasts a plain cancel. `src/github/peers.rs` validates this request.
const UNREACHED: &[&str] = &["actions/force-cancel-workflow-run"];

fn validate(folder: &Path) -> Value {
    node::script("validate").arg(folder).ran().exits(0).json()
}

fn texts(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|text| text.as_str().unwrap()).collect()
}

#[test]
#[ignore = "needs the peers"]
fn every_request_and_reply_fits_the_description() {
    let folder = tempfile::tempdir().unwrap();
    let mut tests = Command::new(std::env::current_exe().unwrap());
    tests.env(TRAFFIC, folder.path()).arg("--include-ignored").args(RECORDED);
    let (ran, report) = (tests.ran(), validate(folder.path()));
    println!("{report:#}");
    ran.exits(0);

    assert_eq!(texts(&report["faults"]), DEPARTURES);
    let mut unsent: Vec<_> = include_str!("../../peers/operations.txt").lines().collect();
    unsent.retain(|operation| !texts(&report["sent"]).contains(operation));
    assert_eq!(unsent, UNREACHED);
}

#[test]
#[ignore = "needs the peers"]
fn each_kind_of_mistake_is_noticed() {
    let label = json!({
        "id": 1, "node_id": "x", "url": "http://a.invalid/", "name": "a", "color": "ededed", "default": false,
        "description": null, "archived_at": null, "archived_by": null,
    });
    let good = json!({
        "from_client": true, "method": "POST", "url": "/repos/a/b/labels", "request": r#"{"name":"a"}"#,
        "status": 201, "reply": label.to_string(),
    });
    let reply = |from, to| json!({ "reply": label.to_string().replace(from, to) });
    let list = |url| json!({ "method": "GET", "url": url, "request": "", "status": 200, "reply": "[]" });
    let rows = [
        (json!({ "method": "PUT" }), "no such operation"),
        (json!({ "url": "/repos/a/b/label" }), "no such operation"),
        (list("/repos/a/b/issues/one/labels"), "path parameter issue_number must be integer"),
        (list("/repos/a/b/issues?status=open"), "query parameter status is not declared"),
        (list("/repos/a/b/issues?state=any"), "query parameter state must be equal to one of the allowed values"),
        (json!({ "request": "" }), "the request has no body"),
        (json!({ "request": r#"{"name":1}"# }), "request /name must be string"),
        (json!({ "request": r#"{"name":"a","colour":"ededed"}"# }), "request field colour is not declared"),
        (json!({ "status": 200, "reply": "" }), "status 200 is not declared"),
        (json!({ "reply": "" }), "reply 201 is not JSON"),
        (json!({ "status": 404, "reply": r#"{"message":1}"# }), "reply 404 /message must be string"),
        (reply("node_id", "node"), "must have required property 'node_id'"),
        (reply("false", "null"), "reply 201 /default must be boolean"),
        (reply(r#"tion":null"#, r#"tion":1"#), "reply 201 /description must be string"),
        (reply("http://a.invalid/", "a b"), "reply 201 /url must match format \"uri\""),
    ];
    let project = Project::empty();
    project.write("traffic.jsonl", good.to_string());
    assert_eq!(validate(&project.path(""))["faults"], json!([]));

    let lines = rows.iter().map(|(change, _)| {
        let mut exchange = good.clone();
        exchange.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
        format!("{exchange}\n")
    });
    let report = validate(&project.write("traffic.jsonl", lines.collect::<String>()).path(""));
    let faults = texts(&report["faults"]);
    assert_eq!(faults.len(), rows.len(), "{faults:#?}");
    for (_, expected) in rows {
        assert!(faults.iter().any(|fault| fault.ends_with(expected)), "{expected:?} is not in {faults:#?}");
    }
}

/// Runs that other tests make in a sandbox inside the binary, where no proxy can listen.
mod traffic {
    use super::*;

    #[test]
    #[ignore = "only of use when recorded"]
    fn a_whole_feature() {
        let project = Project::with(&["spectacles.yml", "scenarios", "fixtures/sandbox/wrappers"]);
        project.commit();
        let run = "run scenarios/happy-path-feature.rhai --staging sandbox/staging";
        project.against(&Server::start(&[]), run).ran().exits(0);
    }

    #[test]
    #[ignore = "only of use when recorded"]
    fn a_crashed_agent() {
        let rig = Rig::new();
        let run = rig.play("crash", "", 1)["runs"][0]["url"].take();
        let jobs = rig.get(&format!("/actions/runs/{}/jobs", run.as_str().unwrap().rsplit('/').next().unwrap()));
        rig.get(&format!("/actions/jobs/{}", jobs["jobs"][0]["id"]));
    }

    #[test]
    #[ignore = "only of use when recorded"]
    fn endpoints_for_raw_requests_with_names_that_need_escaping() {
        let server = Server::start(&["--no-pipeline"]);
        let write = |method, path: &str, body| server.write(method, &format!("{STAGING}/{path}"), body);
        let (base, branch, file) =
            (server.get(&format!("{STAGING}/commits/main"))["sha"].take(), "%C3%A9/a", "a%20b/%C3%A9");
        write("POST", "git/refs", json!({ "ref": "refs/heads/é/a", "sha": base }));
        write("PUT", &format!("contents/{file}"), json!({ "message": "Add", "content": "aGk=", "branch": "é/a" }));
        write("POST", "pulls", json!({ "title": "A PR", "head": "é/a", "base": "main" }));
        write("PUT", &format!("branches/{branch}/protection"), json!({}));
        write("POST", "labels", json!({ "name": "a" }));
        write("PATCH", "labels/a", json!({ "new_name": "b" }));
        write("POST", "issues/1/labels", json!(["b"]));
        write("PATCH", "issues/1", json!({ "title": "Renamed" }));
        write("POST", "actions/variables", json!({ "name": "A", "value": "b" }));
        let comment = format!("issues/comments/{}", write("POST", "issues/1/comments", json!({ "body": "a" }))["id"]);
        write("PATCH", &comment, json!({ "body": "b" }));
        for subject in ["issues/1", &comment] {
            write("POST", &format!("{subject}/reactions"), json!({ "content": "eyes" }));
        }
        let paths = format!(
            "topics branches branches/{branch} commits commits/{branch} compare/main...{branch} labels/b \
             contents/{file}?ref={branch} contents/a%20b?ref={branch} pulls/1/files pulls/1/commits issues/1/labels \
             issues/1/events issues/1/timeline issues/1/reactions {comment} {comment}/reactions actions/variables/A"
        );
        for path in paths.split(' ') {
            server.get(&format!("{STAGING}/{path}"));
        }
        for path in [&comment, "labels/b"] {
            write("DELETE", path, json!({}));
        }
        server.get("/rate_limit");
    }

    #[test]
    #[ignore = "only of use when recorded"]
    fn the_rest_of_the_script_api() {
        let project = project(&format!(
            r#"{OPEN_PULL}
            expect_eq(pr.review_comments, [], "review comments");
            let issue = github::open_issue(#{{ title: "Parent" }});
            issue.add_sub_issue(github::open_issue(#{{ title: "Child" }}));
            issue.add_label("a b/c");
            issue.remove_label("a b/c");
            expect_eq(github::file("large.txt").len(), 1100000, "a file too large to come inline");"#
        ));
        project.write("app/large.txt", "x".repeat(1_100_000)).write("app/not text.bin", [0xff, 0xfe, 0]);
        project.write(
            "spectacles.yml",
            project.read("spectacles.yml") + "staging: { app: app }\ndeploy: { wrappers: wrappers }\n",
        );
        staged(&project, &Server::start(&["--no-pipeline"]), "").ran().exits(0);
    }
}
