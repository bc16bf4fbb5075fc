//! How a dead pipeline is explained, and that the timeout is not waited out.

use serde_json::{Value, json};

use crate::rig::{Rig, assert_mentions};

/// The failure of a scenario that had an hour and needed less than five minutes.
#[track_caller]
fn failure(rig: &Rig, title: &str) -> Value {
    let mut result = rig.play(title, "--timeout 1h", 1);
    assert_eq!(result["failed_phase"], "work");
    assert!(result["duration_s"].as_u64().unwrap() < 300, "{result}");
    result["failures"][0].take()
}

#[test]
fn a_failed_run_is_named_down_to_its_step_with_an_excerpt() {
    let rig = Rig::new();
    let failure = failure(&rig, "crash");
    assert_mentions(&failure["message"], &["worker", "work / agent", "Execute Claude Code CLI"]);
    assert_mentions(&failure["url"], &["/sandbox/staging/actions/runs/", "/job/"]);
    assert_mentions(&failure["run"]["log_excerpt"], &["Error: the model is overloaded"]);
    rig.run("run scenarios/crash.rhai").exits(1).says("FAILED crash in the phase work").says("| Error: the model is");
}

#[test]
fn a_log_that_cannot_be_had_costs_only_the_excerpt() {
    let rig = Rig::new();
    rig.trouble(json!({ "path": "/logs", "kind": "not-found", "times": 100 }));
    assert_eq!(failure(&rig, "crash")["run"]["log_excerpt"], json!([]));
}

#[test]
fn a_run_that_cannot_start_fails_at_once() {
    assert_mentions(&failure(&Rig::new(), "invalid")["message"], &["worker could not start"]);
}

#[test]
fn an_unexpected_halt_fails_wherever_it_lands() {
    for (title, place) in [("halt", "issue #1"), ("halt task", "issue #2: A task"), ("halt pull", "PR #2")] {
        let failure = failure(&Rig::new(), title);
        assert_mentions(&failure["message"], &[&format!("put stuck on {place}")]);
        assert_eq!(failure["seen"].to_string().contains("Here is why."), title == "halt");
    }
}

#[test]
fn a_stall_says_what_was_expected_and_seen_and_who_ran_last() {
    let silent = failure(&Rig::new(), "talk");
    assert_mentions(&silent["message"], &["stalled", "worker was the last to run an agent"]);
    assert_eq!(silent["expected"], "the label done");
    assert_mentions(&silent["seen"], &["#1"]);
    assert_mentions(&failure(&Rig::new(), "unwanted")["message"], &["stalled", "was skipped"]);
}

#[test]
fn a_move_that_starts_no_run_waits_longer_and_gives_no_verdict() {
    let result = Rig::new().play("unheard", "", 3);
    assert_eq!((&result["verdict"], &result["duration_s"]), (&json!("error"), &json!(360)));
    assert_mentions(&result["failures"][0]["message"], &["GitHub is late", "the trigger is broken"]);
}

#[test]
fn time_in_an_outage_does_not_count_toward_a_stall() {
    let usual = Rig::new().play("unwanted", "", 1)["duration_s"].as_u64().unwrap();
    let rig = Rig::new();
    // The limit lasts two minutes, which is longer than the settle period.
    rig.trouble(json!({ "path": "/actions/runs", "kind": "primary-403", "skip": 16 }));
    let delayed = rig.play("unwanted", "", 1)["duration_s"].as_u64().unwrap();
    assert!(delayed >= usual + 115, "{usual} s without the outage, and {delayed} s with it");
}

#[test]
fn a_timeout_during_an_outage_is_not_the_pipelines_fault() {
    let rig = Rig::new();
    rig.trouble(json!({ "path": "/actions/runs", "kind": "primary-403", "skip": 16 }));
    assert_mentions(&rig.play("endless", "--timeout 110s", 3)["failures"][0]["message"], &["GitHub was unavailable"]);
}

#[test]
fn a_timeout_says_what_still_ran_where_the_time_went_and_how_to_raise_it() {
    let rig = Rig::new();
    let message = &rig.play("endless", "--timeout 5m", 1)["failures"][0]["message"];
    assert_mentions(message, &["timed out after 5m", "still progressing: worker was running", "work 5m", "--timeout"]);
    assert_eq!(rig.statuses(), ["cancelled"]);
    assert_mentions(&rig.play("unwanted", "--timeout 1m", 1)["failures"][0]["message"], &["Nothing had run for"]);
}

#[test]
fn a_run_that_outlives_the_script_is_no_pass_unless_it_is_ignored() {
    let rig = Rig::with("watch: { poll: 1m }");
    let script = r#"github::open_issue(#{ title: "endless" }); expect(true, "x");"#;
    rig.project.write("s.rhai", script);
    rig.run("run s.rhai").exits(3).says("worker had not finished 15m after the script ended");
    rig.project.write("s.rhai", format!(r#"pipeline::describe(#{{ ignore: ["worker"] }}); {script}"#));
    rig.run("run s.rhai").exits(0);
}

#[test]
fn trouble_while_tidying_does_not_cost_the_evidence() {
    for (path, title, flags) in [("/cancel", "endless", "--timeout 2m"), ("/events", "crash", "")] {
        let rig = Rig::new();
        rig.trouble(json!({ "path": path, "kind": "server-error", "times": 100 }));
        let result = rig.play(title, flags, 1);
        assert_mentions(&result["warnings"], &[path]);
        assert_mentions(&result["evidence_url"], &["spectacles/failed/"]);
        assert_eq!(rig.refs("tags").len(), 1);
    }
}
