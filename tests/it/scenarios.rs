//! The shipped scenarios, against the simulated pipeline.

use crate::project::{Project, Runnable};
use crate::server::Server;

#[test]
fn the_four_main_scenarios_pass() {
    let states = [
        ("happy-path-feature", "sdd:done"),
        ("happy-path-bug", "sdd:done"),
        ("revise-loop-spec", "sdd:done"),
        ("needs-human-handoff", "needs-human"),
    ];
    let paths = states.map(|(name, _)| format!("scenarios/{name}.rhai")).join(" ");
    let result = Project::with(&["spectacles.yml", "scenarios"]).run(&format!("run {paths} --json")).exits(0).json();
    for (index, (name, state)) in states.into_iter().enumerate() {
        let scenario = &result["scenarios"][index];
        assert_eq!([&scenario["name"], &scenario["verdict"], &scenario["final_state"]], [name, "passed", state]);
    }
}

#[test]
fn the_scenario_in_the_manual_runs_with_the_same_binary() {
    let manual = include_str!("../../docs/scenarios.md");
    let block = |language: &str| manual.split(&format!("```{language}\n")).nth(1).unwrap().split("```").next().unwrap();
    let project = Project::empty();
    project.write("new.rhai", block("rhai")).write("new/issue.md", block("markdown"));
    project.write("new/expectations.yml", block("yaml")).run("run new.rhai").exits(0).says("PASSED new");
}

#[test]
fn a_folder_with_no_script_goes_where_its_expectations_say() {
    let rows = [
        ("Add a `--quiet` flag to `greet.sh`. With it nothing is printed.", "terminal_label: sdd:done", "sdd:done"),
        ("Maybe improve it somehow? Not sure.", "terminal_label: null\nrequire_label: Needs-Human", "needs-human"),
    ];
    for (issue, expectations, state) in rows {
        let project = Project::empty();
        project.write("case/issue.md", issue).write("case/expectations.yml", expectations);
        assert_eq!(project.run("run case --json").exits(0).json()["scenarios"][0]["final_state"], state);
    }
}

#[test]
fn a_scenario_runs_against_a_server_in_another_process() {
    let project = Project::with(&["spectacles.yml", "scenarios", "fixtures/sandbox/wrappers"]);
    project.commit();
    let run = "run scenarios/needs-human-handoff.rhai --staging sandbox/staging --json";

    let healthy = project.against(&Server::start(&[]), run).ran().exits(0).json();
    assert_eq!(healthy["scenarios"][0]["final_state"], "needs-human");

    let broken = project.against(&Server::start(&["--fault", "powers-through"]), run).ran().exits(1).json();
    assert_eq!(broken["scenarios"][0]["failed_phase"], "spec");
}

#[test]
fn an_edited_expectation_fails_with_both_values() {
    let project = Project::with(&["scenarios"]);
    project.edit("scenarios/needs-human-handoff/expectations.yml", "opened: 0", "opened: 2");
    project.run("run scenarios/needs-human-handoff.rhai").exits(1).says("prs.kinds.spec.opened: expected 2, got 0");
}
