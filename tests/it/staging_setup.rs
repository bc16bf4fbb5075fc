//! `staging setup` and `staging doctor`, and the guards on everything destructive.

use axum::http::StatusCode;
use serde_json::json;

use crate::project::Runnable;
use crate::relay::Relay;
use crate::rig::{Rig, column};

const NEEDS: &str = "  labels: [todo, 'kind: bug']\n  variables: {FIXED: 7, REGION: }\n  secrets: [API_KEY]";
const SECRET: &str = "-----BEGIN KEY-----\nsécret-0123456789\n-----END KEY-----";
const FRESH: &str = "/repos/sandbox/fresh";

fn gaps(rig: &Rig, role: &str, repository: &str) -> Vec<String> {
    let mut doctor = rig.command(&format!("staging doctor --json --staging {repository}"));
    let ran = doctor.env("SPECTACLES_TOKEN", rig.server.token(role)).ran();
    let mut findings = ran.json()["repositories"][0]["findings"].take();
    findings.as_array_mut().unwrap().retain(|finding| finding["status"] == "gap");
    assert!(column(&findings, "fix").iter().all(|fix| !fix.is_empty()));
    ran.exits(if findings == json!([]) { 0 } else { 2 });
    column(&findings, "check")
}

#[test]
fn setup_closes_every_gap_that_doctor_names() {
    let rig = Rig::with(NEEDS);
    let setup = |flags: &str| {
        let mut command = rig.command(&format!("staging setup --staging sandbox/fresh {flags}"));
        command.env("REGION", "north").env("API_KEY", SECRET).ran().exits(0)
    };
    assert_eq!(gaps(&rig, "admin", "sandbox/fresh"), ["mark", "labels", "variables", "secrets", "protection"]);

    let planned = setup("--dry-run").says("would seal and store the secret API_KEY").says("by hand:");
    assert_eq!(rig.writes(), [""; 0]);
    let done = setup("");
    assert_eq!(done.stdout, planned.stdout.replace("  would ", "  done: "));
    assert!(!format!("{}{}", done.stdout, done.stderr).contains("0123456789"));

    assert_eq!(gaps(&rig, "admin", "sandbox/fresh"), [""; 0]);
    assert_eq!(rig.server.get("/_sandbox/secrets/sandbox/fresh"), json!({ "API_KEY": SECRET }));
    assert_eq!(column(&rig.server.get(&format!("{FRESH}/actions/variables"))["variables"], "value"), ["7", "north"]);

    let before = rig.writes();
    rig.run("staging setup --staging sandbox/fresh").exits(0).says("is set up already");
    assert_eq!(rig.writes(), before);
    rig.play("work", "--staging sandbox/fresh", 0);
}

#[test]
fn setup_prints_what_it_cannot_do() {
    let rig = Rig::with(NEEDS);
    let ran = rig.run("staging setup").exits(0);
    ran.says("by hand: export the variable REGION").says("by hand: export the secret API_KEY");
    assert_eq!(gaps(&rig, "admin", "sandbox/staging"), ["variables", "secrets"]);
    let as_writer = |command| rig.command(command).env("SPECTACLES_TOKEN", rig.server.token("writer")).ran();
    as_writer("staging setup").exits(0).says("by hand: make sure that main is not protected");
    as_writer("staging doctor").says("unknown the token cannot read branch protection");
}

#[test]
fn setup_names_the_access_that_it_lacks_before_it_writes() {
    let rig = Rig::with(NEEDS);
    for role in ["writer", "reader"] {
        let mut setup = rig.command("staging setup --staging sandbox/fresh");
        setup.env("SPECTACLES_TOKEN", rig.server.token(role)).ran().exits(2).says("admin");
    }
    assert_eq!(rig.writes(), [""; 0]);
}

#[test]
fn setup_marks_a_repository_with_other_work_only_when_that_one_is_confirmed() {
    let rig = Rig::new();
    rig.server.write("POST", &format!("{FRESH}/issues"), json!({ "title": "Real work" }));
    let before = rig.writes();
    for flags in ["", "--confirm sandbox/staging"] {
        let ran = rig.run(&format!("staging setup --staging sandbox/fresh {flags}"));
        ran.exits(2).says("holds other work").says("--confirm sandbox/fresh");
    }
    assert_eq!(rig.writes(), before);
    rig.run("staging setup --staging sandbox/fresh --confirm sandbox/fresh").exits(0);
    assert_eq!(rig.server.get(FRESH)["topics"], json!(["spectacles-staging"]));
}

#[test]
fn an_unfit_token_is_named_and_spends_nothing() {
    let rig = Rig::new();
    let run = format!("run {}", rig.script("work", ""));
    for (role, check, fix) in [
        ("app", "token", "personal access token"),
        ("reader", "token", "Write role"),
        ("no_workflows", "workflows", "`workflow` scope"),
    ] {
        assert_eq!(gaps(&rig, role, "sandbox/staging")[0], check);
        rig.command(&run).env("SPECTACLES_TOKEN", rig.server.token(role)).ran().exits(2).says(fix);
    }
    rig.command(&run).env("SPECTACLES_TOKEN", "not-a-known-token").ran().exits(2).says("the token is not valid");
    rig.run(&format!("{run} --staging sandbox/absent")).exits(2).says("does not exist");
    rig.configure(NEEDS);
    rig.run(&run).exits(2).says("lacks the labels todo, kind: bug").says("staging setup");
    assert_eq!(rig.writes(), [""; 0]);
}

#[test]
fn a_ruleset_an_empty_repository_and_issues_switched_off_are_gaps() {
    let rig = Rig::new();
    let relay = Relay::start(&rig.server, |path, status, body| match path {
        "/repos/sandbox/staging" => body["has_issues"] = json!(false),
        _ if path.contains("/rules/") => *body = json!([{ "type": "non_fast_forward" }, { "type": "code_quality" }]),
        _ if path.ends_with("/heads/main") => {
            (*status, *body) = (StatusCode::CONFLICT, json!({ "message": "Git Repository is empty." }));
        }
        _ => {}
    });
    for command in ["staging doctor".to_owned(), format!("run {}", rig.script("work", ""))] {
        let ran = rig.run(&format!("{command} --api-url {}", relay.api)).exits(2);
        ran.says("issues are switched off").says("is empty").says("a ruleset applies non_fast_forward to main");
    }
    assert_eq!(rig.writes(), [""; 0]);
}

#[test]
fn an_unmarked_repository_and_the_source_are_never_touched() {
    let rig = Rig::new();
    // Not even the mark makes the source fair game.
    rig.server.write("PUT", "/repos/sandbox/source/topics", json!({ "names": ["spectacles-staging"] }));
    let (before, run) = (rig.writes(), format!("run {}", rig.script("work", "")));
    for command in [run.as_str(), "staging cleanup"] {
        rig.run(&format!("{command} --staging sandbox/fresh")).exits(2).says("is not marked");
        rig.run(&format!("{command} --staging Sandbox/SOURCE")).exits(2).says("is the source repository");
        rig.command(command).env("GITHUB_REPOSITORY", "sandbox/staging").ran().exits(2).says("is the source");
    }
    rig.run("staging setup --staging sandbox/source --confirm sandbox/source").exits(2).says("is the source");
    assert_eq!(rig.writes(), before);
}
