//! Runs, artifacts and pipeline scripts in general.

use std::io::{Cursor, Read};
use std::process::Command;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::sandbox_staging::{REPO, Staging};
use crate::server::Server;

/// A sandbox whose pipeline is `script`, with the workflow `greeter` deployed.
fn scripted(script: &str) -> Staging {
    let root = tempfile::tempdir().unwrap();
    std::fs::write(root.path().join("spectacles.yml"), "").unwrap();
    std::fs::write(root.path().join("own.rhai"), script).unwrap();
    let staging = Staging { server: Server::start_in(root.path(), &["--pipeline", "own.rhai"]) };
    staging.deploy("greeter.yml", "");
    staging
}

/// The pipeline that the manual shows.
fn greeter() -> Staging {
    let example = include_str!("../../docs/sandbox.md").split("```rhai").nth(1).unwrap();
    scripted(example.split("```").next().unwrap())
}

fn time(value: &Value) -> i64 {
    value.as_str().unwrap().parse::<Timestamp>().unwrap().as_second()
}

#[test]
fn the_example_pipeline_greets_within_the_stated_delays() {
    let staging = greeter();
    staging.open("Hello");
    staging.settle();
    assert!(staging.last_comment(1).starts_with("Thank you for #1."));
    let run = &staging.runs("")[0];
    let [created, started, ended] = ["created_at", "run_started_at", "updated_at"].map(|key| time(&run[key]));
    assert!((3..=10).contains(&(created - time(&staging.get("/issues/1")["created_at"]))), "{run}");
    assert!((5..=20).contains(&(started - created)) && (90..=150).contains(&(ended - started)), "{run}");
}

#[test]
fn a_third_run_displaces_the_one_that_waits() {
    let staging = greeter();
    (0..3).for_each(|_| staging.open("Hello"));
    staging.settle();
    assert_eq!([staging.runs("status=success").len(), staging.runs("status=cancelled").len()], [2, 1]);
}

#[test]
fn a_cancelled_run_makes_no_more_writes() {
    let staging = greeter();
    staging.open("Hello");
    staging.server.advance(45);
    let path = format!("{REPO}/actions/runs/{}", staging.runs("")[0]["id"]);
    let cancel = || staging.server.request("writer", "POST", &format!("{path}/cancel"), None).status;
    assert_eq!((cancel(), &staging.server.get(&path)["status"]), (202, &json!("in_progress")));
    staging.settle();
    assert_eq!((cancel(), &staging.server.get(&path)["conclusion"]), (409, &json!("cancelled")));
    assert!(staging.list("/issues/1/comments").is_empty());
}

#[test]
fn artifacts_sit_behind_a_short_lived_link_that_takes_no_token() {
    let staging = greeter();
    let server = &staging.server;
    staging.open("Hello");
    staging.settle();
    let artifacts = staging.get(&format!("/actions/runs/{}/artifacts", staging.runs("")[0]["id"]))["artifacts"].clone();
    let names: Vec<_> = artifacts.as_array().unwrap().iter().map(|each| &each["name"].as_str().unwrap()[8..]).collect();
    assert_eq!(names, ["-activation", "-agent", "-detection"]);

    let ask =
        |index: usize| server.request("admin", "GET", artifacts[index]["archive_download_url"].as_str().unwrap(), None);
    let redirect = ask(1);
    let link = redirect.header("location");
    assert_eq!((redirect.status, server.request("admin", "GET", link, None).status), (302, 400));
    let mut zip = zip::ZipArchive::new(Cursor::new(server.send(server.bare("GET", link)).unwrap().bytes)).unwrap();
    let mut log = String::new();
    zip.by_name("agent-stdio.log").unwrap().read_to_string(&mut log).unwrap();
    let result: Value = serde_json::from_str(log.lines().find(|line| line.contains("modelUsage")).unwrap()).unwrap();
    let usage = |key: &str| result["modelUsage"]["claude-sonnet-4-6"][key].as_f64().unwrap();
    let prices = [
        ("inputTokens", 3.0),
        ("outputTokens", 15.0),
        ("cacheReadInputTokens", 0.3),
        ("cacheCreationInputTokens", 3.75),
    ];
    let listed: f64 = prices.iter().map(|(key, price)| usage(key) * price / 1e6).sum();
    assert!(listed > 0.1 && (listed - usage("costUSD")).abs() < 1e-9, "{result}");

    server.advance(24 * 3600);
    assert_eq!(server.send(server.bare("GET", link)).unwrap().status, 403);
    assert_eq!([ask(0).status, ask(1).status], [410, 302]);
}

#[test]
fn the_seed_decides_the_delays() {
    let history = |seed| {
        let staging = Staging::start(&["--seed", seed, "--variation", "random"]);
        staging.open("Add `--shout`.");
        staging.settle();
        let start = time(&staging.get("/issues/1")["created_at"]);
        staging.runs("").iter().map(|run| json!([run["name"], time(&run["updated_at"]) - start])).collect::<Value>()
    };
    assert_eq!(history("1"), history("1"));
    assert_ne!(history("1"), history("2"));
}

#[test]
fn a_script_error_fails_every_later_request() {
    let staging = scripted("fn on_job(run) {}\nfn on_event(event) { event.missing }\n");
    let server = &staging.server;
    let until = server.sleep("tests", None) + jiff::SignedDuration::from_secs(1);
    let sleep = json!({ "participant": "tests", "until": until });
    for reply in [
        server.request("admin", "POST", &server.clock("sleep"), Some(sleep)),
        server.request("admin", "GET", REPO, None),
    ] {
        assert_eq!(reply.status, 500);
        assert!(reply.body["message"].as_str().unwrap().contains("own.rhai:2"), "{}", reply.body);
    }
}

#[test]
fn an_unknown_fault_or_variation_lists_the_valid_ones() {
    for (option, valid) in [("--fault", "spec-crash"), ("--variation", "slow-runners")] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_spectacles"));
        let output = command.args(["sandbox", "serve", option, "typo"]).env_clear().output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(message.contains("`typo`") && message.contains(valid), "{message}");
    }
}
