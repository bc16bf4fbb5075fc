//! What idling and a long history cost in charged requests.

use serde_json::json;

use crate::project::{Project, Runnable};
use crate::server::Server;

const STAGING: &str = "/repos/sandbox/staging";

/// The charged requests of one scenario.
fn charged(project: &Project, server: &Server, arguments: &str) -> u64 {
    let ran = project.against(server, &format!("run --staging sandbox/staging --json {arguments}")).ran();
    ran.exits(0).json()["scenarios"][0]["requests"]["charged"].as_u64().unwrap()
}

pub fn print() {
    let bare = Project::empty();
    bare.write("spectacles.yml", "source: sandbox/source").write("wrappers/idle.yml", "on: workflow_dispatch").commit();
    for minutes in [3, 33, 303] {
        bare.write("idle.rhai", format!(r#"hold("nothing", {minutes}.minutes, || github::issues().is_empty());"#));
        println!(
            "idling for {minutes} minutes: {}",
            charged(&bare, &Server::start(&["--no-pipeline"]), "idle.rhai --timeout 6h")
        );
    }

    let project = Project::with(&["spectacles.yml", "scenarios", "fixtures/sandbox/wrappers"]);
    project.write("deploy.rhai", r#"expect(true, "nothing");"#).commit();
    for issues in [0, 1_000, 10_000] {
        let server = Server::start(&[]);
        charged(&project, &server, "deploy.rhai --keep");
        let runs = age(&server, issues);
        project.against(&server, "staging cleanup --staging sandbox/staging").ran().exits(0);
        let count = charged(&project, &server, "scenarios/happy-path-feature.rhai");
        println!("happy-path-feature after {issues} issues and {runs} runs: {count}");
    }
}

/// Opens, comments on and closes issues, and gives the number of runs that the repository then has.
fn age(server: &Server, issues: u64) -> u64 {
    for index in 1..=issues {
        let number = &server.write("POST", &format!("{STAGING}/issues"), json!({ "title": "An old issue" }))["number"];
        server.write("POST", &format!("{STAGING}/issues/{number}/comments"), json!({ "body": "An old comment" }));
        server.write("PATCH", &format!("{STAGING}/issues/{number}"), json!({ "state": "closed" }));
        // The runs finish, and the hourly rate limit keeps up.
        if index % 10 == 0 {
            server.advance(60);
        }
    }
    server.advance(3600);
    server.get(&format!("{STAGING}/actions/runs?per_page=1"))["total_count"].as_u64().unwrap()
}
