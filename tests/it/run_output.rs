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
