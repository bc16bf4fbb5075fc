//! The shipped scenarios, against the simulated pipeline.

use crate::project::{Project, Runnable};
use crate::server::Server;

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
