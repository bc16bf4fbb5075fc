//! What `run` selects, where it runs, and what it prints.

use serde_json::json;

use crate::project::{Project, Runnable};
use crate::scripted::{OPEN_ISSUE, project, staged};
use crate::server::Server;

const PASS: &str = r#"expect(true, "x");"#;

#[test]
fn json_is_alone_on_stdout_and_progress_is_plain_lines() {
    let script =
        format!(r#"{OPEN_ISSUE} phase("outer", || {{ phase("inner", || ()); issue.comment("Hi"); {PASS} }});"#);
    let ran = project(&script).run("run s.rhai --json").exits(0);
    let result = ran.json();
    assert_eq!((&result["schema"], &result["target"]["kind"]), (&json!(1), &json!("sandbox")));
    assert_eq!(result["scenarios"][0]["verdict"], "passed");
    assert!(!ran.stderr.contains(['\x1b', '\r']));
    ran.says("[s] inner: done after 0s\n[s] outer: commented `Hi` on issue #1\n[s] outer: done");
}

#[test]
fn each_v_logs_more() {
    let project = project(&format!(r#"print("a note"); {PASS}"#));
    for (flag, shown) in [("", [false, false]), ("-v", [true, false]), ("-vv", [true, true])] {
        let log = project.run(&format!("run s.rhai {flag}")).exits(0).stderr;
        assert_eq!(["a note", "GET /repos/"].map(|text| log.contains(text)), shown, "{flag}");
    }
}

#[test]
fn the_sandbox_is_the_default_except_under_actions() {
    let project = Project::empty();
    project.write("s.rhai", PASS).run("run s.rhai").exits(0).says("so this runs in the sandbox").says("simulated");
    project.command("run s.rhai").env("GITHUB_ACTIONS", "true").ran().exits(2).says("pass --sandbox");
    project.command("run s.rhai --sandbox").env("GITHUB_ACTIONS", "true").ran().exits(0);
}

#[test]
fn a_folder_runs_each_scenario_and_exits_with_the_worst() {
    let project = project("");
    project.write("all/a.rhai", PASS).write("all/b.rhai", r#"fail("no")"#).write("all/_shared.rhai", "");
    project.run("run all all/a.rhai").exits(1).says("1 passed, 1 failed");
    project.run("run all/bb.rhai").exits(2).says("The nearest is all/b");
    project.run("run wrappers").exits(2).says("no folder of scenarios");
}

#[test]
fn neither_a_token_nor_a_command_gets_into_the_output() {
    let server = Server::start(&["--no-pipeline"]);
    let token = server.token("admin");
    let project = project(r#"print(fixture::read("text")); fail(fixture::read("text"));"#);
    project.write("s/text", format!("{token}\n::error::a\n##[error]b\x1b[2J"));
    for flags in ["-v", "-v --json"] {
        let ran = staged(&project, &server, flags).ran().exits(1).says("***");
        let said = ran.stdout + &ran.stderr;
        assert!(![&token, "##[", "\x1b"].iter().any(|text| said.contains(text)), "{said}");
        assert!(!said.lines().any(|line| line.trim_start().starts_with("::")), "{said}");
    }
}

#[test]
fn a_result_that_could_not_be_saved_is_refused_before_the_run() {
    let project = project(r#"print("begun"); expect(true, "x");"#);
    for output in ["wrappers", "s.rhai/result.json"] {
        let ran = project.run(&format!("run s.rhai -v --output {output}")).exits(2).says("cannot save the result");
        assert!(!ran.stderr.contains("begun"));
    }
}

#[test]
fn a_folder_of_the_same_name_does_not_hide_a_scenario() {
    let project = project("");
    project.write("scenarios/wrappers.rhai", r#"expect(true, "x");"#).run("run wrappers").exits(0);
}

#[test]
fn no_part_of_a_configured_secret_survives_a_message_that_is_cut() {
    let secret = format!("start-of-it-{}", "x".repeat(200));
    let script = format!(r#"{OPEN_ISSUE} issue.comment("say " + fixture::read("key")); fail(fixture::read("key"));"#);
    let project = project(&script);
    project
        .write("s/key", &secret)
        .write("spectacles.yml", project.read("spectacles.yml") + "staging: { secrets: [KEY] }");
    for flags in ["", "--json"] {
        let ran = project.command(&format!("run s.rhai {flags}")).env("KEY", &secret).ran().exits(1).says("say ***");
        assert!(!(ran.stdout + &ran.stderr).contains("start-of-it"));
    }
}
