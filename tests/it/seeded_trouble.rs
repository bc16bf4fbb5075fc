//! What the runner makes of a GitHub that is slow, stale or refusing. `scripts/trouble-sweep.py` does this in bulk.

use serde_json::{Value, json};

use crate::project::Runnable;
use crate::rig::{REPO, Rig, assert_mentions};
use crate::scripted::{OPEN_ISSUE, project, requests, staged, trouble};
use crate::server::Server;

fn order(server: &Server, order: Value) {
    server.write("POST", "/_sandbox/trouble", order);
}

#[test]
fn a_seed_repeats_its_run_and_a_failure_prints_it() {
    let project = project(&format!(r#"{OPEN_ISSUE} issue.comment("/go"); sleep(1.minutes); fail("the end");"#));
    let run = |seed: u32| {
        let flags = format!("--trouble 0.2 --seed {seed}");
        let result = &project.run(&format!("run s.rhai --json {flags}")).exits(1).json()["scenarios"][0];
        assert_mentions(&result["warnings"], &[&flags]);
        json!([result["requests"], result["duration_s"]])
    };
    assert_eq!(run(1), run(1));
    assert_ne!(run(1), run(2));
}

#[test]
fn a_stale_read_is_at_most_ten_seconds_behind() {
    let (server, issues) = (Server::start(&["--no-pipeline"]), format!("{REPO}/issues"));
    order(&server, json!({ "method": "GET", "kind": "stale", "times": 9 }));
    server.get(&issues);
    server.write("POST", &issues, json!({ "title": "new" }));
    server.advance(9);
    assert_eq!(server.get(&issues), json!([]));
    server.advance(1);
    assert_eq!(server.get(&issues)[0]["title"], "new");
}

#[test]
fn a_slow_reply_takes_simulated_time() {
    let server = Server::start(&["--no-pipeline"]);
    let before = server.sleep("caller", None);
    trouble(&server, "GET", "/user", "slow", 1);
    server.get("/user");
    assert_eq!(server.sleep("caller", None).duration_since(before).as_secs(), 10);
}

#[test]
fn an_expectation_is_not_failed_by_a_stale_read() {
    let project = project(&format!(
        r#"{OPEN_ISSUE}
        expect_eq(issue.comments.len(), 0, "comments before");
        github::request("POST", "issues/1/comments", #{{ body: "one" }});
        expect_eq(issue.comments.len(), 1, "comments after");
        hold("the comment to stay", 8.seconds, || issue.comments.len() == 1);"#
    ));
    for skip in [2, 3, 4, 6, 7] {
        let server = Server::start(&["--no-pipeline"]);
        order(&server, json!({ "method": "GET", "path": "/comments", "kind": "stale", "skip": skip, "times": 2 }));
        staged(&project, &server, "--keep").ran().exits(0);
    }
}

#[test]
fn a_stale_list_does_not_hide_a_write_whose_reply_was_lost() {
    let server = Server::start(&["--no-pipeline"]);
    trouble(&server, "POST", "/comments", "lost-reply", 1);
    trouble(&server, "GET", "/comments", "stale", 100);
    staged(&project(&format!(r#"{OPEN_ISSUE} issue.comment("/go"); expect(true, "x");"#)), &server, "").ran().exits(0);
    assert_eq!(requests(&server, "POST", "/comments").len(), 1);
}

#[test]
fn waiting_out_github_extends_a_timeout_up_to_double() {
    let project = project(r#"github::file("greet.sh"); wait_for("luck", || false);"#);
    let run = |timeout: &str, code| {
        let server = Server::start(&["--no-pipeline"]);
        trouble(&server, "GET", "/greet.sh", "secondary-429", 1);
        let result = staged(&project, &server, &format!("--json --timeout {timeout}")).ran().exits(code).json();
        result["scenarios"][0]["duration_s"].as_u64().unwrap()
    };
    assert_eq!(run("40s", 1), 40 + 30);
    assert!(run("20s", 3) <= 2 * 20);
}

#[test]
fn the_lease_outlasts_a_wait_longer_than_its_term() {
    let rig = Rig::new();
    rig.trouble(json!({ "path": "/slow.md", "kind": "primary-403", "times": 5 }));
    let script = rig.script("work", r#"github::file("slow.md");"#);
    let result = rig.run(&format!("run {script} --json")).exits(0).json();
    assert!(result["scenarios"][0]["duration_s"].as_u64().unwrap() > 600);
    rig.assert_clean();
}

#[test]
fn a_token_that_expires_gives_no_verdict() {
    for skip in [3, 20, 60] {
        let rig = Rig::new();
        rig.trouble(json!({ "kind": "expired-token", "skip": skip }));
        assert_mentions(&rig.play("work", "", 3)["failures"][0]["message"], &["has expired or was revoked"]);
    }
}

#[test]
fn an_expired_artifact_leaves_the_cost_incomplete() {
    let rig = Rig::new();
    rig.trouble(json!({ "path": "/zip", "kind": "expired-artifact", "times": 100 }));
    assert_eq!(rig.play("work", "", 0)["cost"]["complete"], false);
}
