//! The simulated SDD pipeline and its traps.

use serde_json::{Value, json};

use crate::sandbox_staging::{REPO, Staging};
use crate::server::Server;

const REQUEST: &str = "Add a `--shout` flag that prints the greeting in capitals.";

fn planned(staging: &Staging, body: &str) {
    staging.open(body);
    staging.settle();
    assert!(staging.merge().starts_with("spec/greeting-"));
    assert!(staging.merge().starts_with("arch/greeting-"));
}

#[test]
fn the_full_path_ends_done() {
    let staging = Staging::for_full_path(&[]);
    planned(&staging, REQUEST);
    let plan = staging.last_comment(1);
    assert!(plan.contains("/approve") && !plan.contains("sdd-triage:plan"), "{plan}");
    assert!(plan.contains("<!-- gh-aw-workflow-id: sdd-triage-plan -->"), "{plan}");
    assert_eq!(staging.list("/issues/1/sub_issues").len(), 2, "no task exists before the approval");

    staging.say("writer", 1, "/approve");
    assert_eq!(staging.labels(), json!(["sdd:ready"]));
    staging.say("writer", 1, "/dispatch");
    assert_eq!(staging.labels(), json!(["sdd:dispatched", "sdd:review"]));
    assert!(staging.merge().starts_with("sdd/6-"));

    let issue = staging.get("/issues/1");
    assert_eq!((staging.labels(), &issue["state"]), (json!(["sdd:done"]), &json!("open")));
    assert_eq!(issue["sub_issues_summary"]["percent_completed"], 100);
    assert_eq!(staging.list("/contents/docs/specs/01-spec-greeting").len(), 2);
    assert!(staging.runs("status=failure").is_empty());
}

#[test]
fn a_tiny_issue_waits_on_a_proposal_that_apps_and_readers_cannot_accept() {
    let staging = Staging::start(&[]);
    staging.open(REQUEST);
    staging.settle();
    assert!(staging.last_comment(1).contains("/agile"));
    staging.say("app", 1, "/agile");
    staging.say("reader", 1, "/agile");
    assert_eq!((staging.labels(), staging.list("/pulls").len()), (json!(["sdd:spec"]), 0));

    staging.say("writer", 1, "/agile");
    let comments = staging.list("/issues/1/comments");
    let rockets: Value = comments[1..4].iter().map(|comment| comment["reactions"]["rocket"].clone()).collect();
    assert_eq!(rockets, json!([0, 0, 1]));
    staging.say("writer", 1, "/approve");
    staging.merge();
    assert!(staging.merge().starts_with("sdd/1-"));
    assert_eq!(staging.labels(), json!(["sdd:done", "needs-human"]));
}

#[test]
fn only_a_vague_issue_is_handed_off() {
    let cases = [
        ("Make it better somehow.", true),
        ("## Summary\n\nThe output of `greet.sh` feels off. Maybe add something? Not sure.", true),
        ("The greeting would be better with `--loud`.", false),
        ("Not sure why, but an empty name prints a bare comma. Print the default instead.", false),
        ("Greetings in French, chosen by the LANG variable", false),
    ];
    for (body, vague) in cases {
        let staging = Staging::for_full_path(&[]);
        staging.open(body);
        staging.settle();
        let handed_off = staging.labels() == json!(["sdd:spec", "needs-human"]);
        assert_eq!((handed_off, staging.list("/pulls").is_empty()), (vague, vague), "{body}");
    }
}

#[test]
fn merging_before_the_sanitizer_closes_the_tracking_issue() {
    let staging = Staging::for_full_path(&[]);
    staging.open(REQUEST);
    staging.step_until(|| !staging.list("/pulls").is_empty());
    staging.merge();
    assert_eq!(
        (&staging.get("/issues/1")["state"], &staging.get("/issues/2")["state"]),
        (&json!("closed"), &json!("open"))
    );
}

#[test]
fn dispatch_is_refused_too_early_and_falsely_done_with_no_tasks() {
    let staging = Staging::for_full_path(&[]);
    planned(&staging, REQUEST);
    staging.say("writer", 1, "/dispatch");
    assert!(staging.last_comment(1).starts_with("Nothing was dispatched"));

    staging.server.write("PATCH", &format!("{REPO}/issues/1"), json!({ "labels": ["sdd:ready"] }));
    staging.say("writer", 1, "/dispatch\nplease");
    assert_eq!(staging.labels(), json!(["sdd:ready"]));
    staging.say("writer", 1, "/dispatch");
    assert_eq!(staging.labels(), json!(["sdd:done"]));
}

#[test]
fn a_merge_releases_the_blocked_task_and_moves_its_sibling() {
    let staging = Staging::for_full_path(&[]);
    staging.set("SDD_TRIAGE_MIN_TASK", "0");
    staging.set("SDD_SPEC_MIN_UNIT", "0");
    planned(&staging, "1. Add `--shout`\n2. Add `--twice`\n3. Add `--cheer`, after 1 and 2: shouts twice");
    staging.say("writer", 1, "/approve");
    staging.say("writer", 1, "/dispatch");
    let free = staging.list("/pulls?direction=asc");
    assert_eq!(free.len(), 2);

    staging.merge();
    let waiting = staging.list("/pulls");
    assert_eq!(waiting.len(), 1);
    assert_ne!(waiting[0]["head"]["sha"], free[1]["head"]["sha"]);
    staging.merge();
    assert!(staging.merge().starts_with("sdd/9-add-cheer"));
    assert_eq!(staging.labels(), json!(["sdd:done"]));
}

#[test]
fn an_undeployed_workflow_does_not_run() {
    let staging = Staging { server: Server::start(&[]) };
    staging.deploy("sdd-triage.lock.yml", "");
    staging.open(REQUEST);
    // Too late for the event.
    staging.deploy("sdd-spec.yml", "");
    staging.settle();
    let runs: Value = staging.runs("").iter().map(|run| json!([run["path"], run["conclusion"]])).collect();
    assert_eq!(runs, json!([[".github/workflows/sdd-triage.lock.yml", "skipped"]]));
}

#[test]
fn a_deployed_file_can_carry_a_fault() {
    let staging = Staging::for_full_path(&[]);
    staging.deploy("sdd-spec.yml", "name: sdd-spec\n# sandbox-fault: spec-crash\n");
    staging.open(REQUEST);
    staging.settle();
    assert_eq!(staging.labels(), json!(["sdd:spec", "needs-human"]));
    assert_eq!(staging.get("/issues/2")["title"], "[aw] sdd-spec failed");

    let jobs = staging.jobs(&staging.runs("status=failure")[0]);
    let failed = jobs.iter().find(|job| job["conclusion"] == "failure").unwrap();
    assert_eq!(failed["name"], "sdd-spec / agent");
    let redirect = staging.server.request("admin", "GET", &format!("{REPO}/actions/jobs/{}/logs", failed["id"]), None);
    let log = staging.server.send(staging.server.bare("GET", redirect.header("location"))).unwrap();
    let log = String::from_utf8(log.bytes).unwrap();
    assert!(log.starts_with('\u{feff}') && log.contains("Z ##[error]The engine exited"), "{log}");
}
