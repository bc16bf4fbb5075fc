//! The lease, the pool, signals and `staging cleanup`.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::project::Runnable;
use crate::rig::{REPO, Rig, Running, assert_mentions, column};

fn job(name: &str) -> [(&str, &str); 5] {
    [
        ("GITHUB_REPOSITORY", "sandbox/source"),
        ("GITHUB_RUN_ID", "41"),
        ("GITHUB_RUN_ATTEMPT", "1"),
        ("GITHUB_JOB", name),
        ("RUNNER_NAME", "runner 1"),
    ]
}

fn kill(rig: &Rig, running: Running) {
    running.signal(Signal::KILL);
    running.finish();
    rig.release_clock();
}

#[test]
fn of_two_processes_that_race_for_a_lease_one_wins() {
    let rig = Rig::with("  lease_wait: 20s");
    // Both find the lease free and have their first write refused, so that they retry in the same instant.
    rig.trouble(json!({ "method": "PUT", "path": "/lease.json", "kind": "server-error", "times": 2 }));
    let run = format!("run {}", rig.script("work", ""));
    rig.hold_until(|| true);
    let racers = [(); 2].map(|()| Running::start(&mut rig.command(&run)));
    rig.hold_until(|| rig.writes().iter().filter(|write| write.ends_with("lease.json 502")).count() == 2);
    rig.release_clock();

    let mut ends = racers.map(Running::finish);
    ends.sort_by_key(|ran| ran.code);
    let [winner, loser] = ends;
    winner.exits(0);
    loser.exits(3).says("no staging repository became free in 20s").says("is leased to process");
    assert_eq!(column(&rig.get("/issues?state=all"), "title"), ["work"]);
    assert_eq!(rig.state("ledger.json")["entries"].as_array().unwrap().len(), 1);
}

#[test]
fn an_expired_lease_is_taken_over_and_the_wait_is_outside_the_timeout() {
    let rig = Rig::new();
    kill(&rig, rig.start_endless(&[]));
    let expiry = rig.state("lease.json")["holder"]["expires_at"].as_str().unwrap().to_owned();
    let result = rig.play("work", "--timeout 4m", 0);
    assert!(result["started_at"].as_str().unwrap() > expiry.as_str());
    rig.assert_clean();
}

#[test]
fn a_live_run_renews_its_lease_and_others_respect_it() {
    let rig = Rig::with("  lease_wait: 25m");
    let mut running = rig.start_endless(&[]);
    rig.run("staging cleanup").exits(0).says("left alone");
    let mut rival = Running::start(&mut rig.command(&format!("run {}", rig.script("work", ""))));
    rig.step_until(|| rival.has_ended());
    rival.finish().exits(3).says("for endless");
    assert!(!running.has_ended());
    assert_eq!(rig.statuses(), ["in_progress"]);
}

#[test]
fn a_repository_that_loses_its_mark_during_the_wait_is_left_alone() {
    let rig = Rig::new();
    kill(&rig, rig.start_endless(&[]));
    let looks = || crate::scripted::requests(&rig.server, "GET", "/lease.json").len();
    let before = looks();
    rig.hold_until(|| true);
    let waiting = Running::start(&mut rig.command(&format!("run {}", rig.script("work", ""))));
    rig.hold_until(|| looks() > before);
    rig.server.write("PUT", &format!("{REPO}/topics"), json!({ "names": [] }));
    let writes = rig.writes();
    rig.release_clock();

    waiting.finish().exits(2).says("is not marked");
    assert_eq!(rig.writes(), writes);
}

#[test]
fn cleanup_names_every_repository_that_it_could_not_clean() {
    let ran = Rig::new().run("staging cleanup --staging sandbox/fresh,sandbox/absent,sandbox/staging").exits(2);
    ran.says("sandbox/fresh is not marked").says("sandbox/absent does not exist").says("sandbox/staging ");
}

#[test]
fn a_run_that_loses_its_lease_stops_and_leaves_the_repository_alone() {
    let rig = Rig::new();
    let running = rig.start_endless(&[]);
    let mut lease = rig.state("lease.json");
    lease["holder"]["nonce"] = json!("another");
    rig.put_state("lease.json", &lease);
    let before = rig.writes().len();
    rig.release_clock();

    running.finish().exits(3).says("the lease on sandbox/staging was lost");
    assert!(rig.writes()[before..].iter().all(|write| write.ends_with("lease.json 409")), "{:?}", rig.writes());
    assert_eq!(rig.state("lease.json"), lease);
}

#[test]
fn a_signal_cancels_the_runs_and_leaves_a_partial_result() {
    for (signal, code) in [(Signal::INT, 130), (Signal::TERM, 143), (Signal::HUP, 129)] {
        let rig = Rig::new();
        let running = rig.start_endless(&[]);
        running.signal(signal);
        let printed = running.finish().exits(code).json();
        rig.release_clock();

        assert_eq!(printed, serde_json::from_str::<Value>(&rig.project.read("result.json")).unwrap());
        let result = &printed["scenarios"][0];
        assert_eq!((&result["verdict"], &result["failed_phase"]), (&json!("error"), &json!("work")));
        assert_eq!((&result["cost"]["usd"], &result["cost"]["complete"]), (&Value::Null, &json!(false)));
        rig.server.advance(30);
        assert_eq!(rig.statuses(), ["cancelled"]);
        assert_eq!(rig.state("lease.json")["holder"], Value::Null);
        assert_eq!(rig.run("budget --json").json()["spent_usd"], 20.0);
    }
}

#[test]
fn a_signal_ends_the_run_even_when_github_hangs() {
    let rig = Rig::new();
    let running = rig.start_endless(&[]);
    rig.trouble(json!({ "path": "/cancel", "kind": "hang", "times": 100 }));
    running.signal(Signal::TERM);
    assert_mentions(&running.finish().exits(143).json()["scenarios"][0]["warnings"], &["runs may still be going"]);
}

#[test]
fn cleanup_finishes_after_a_hard_kill_and_a_second_call_writes_nothing() {
    let rig = Rig::new();
    kill(&rig, rig.start_endless(&[]));
    rig.run("staging cleanup").exits(0).says("was restored");
    rig.assert_clean();
    assert_eq!(rig.statuses(), ["cancelled"]);

    let before = rig.writes();
    rig.run("staging cleanup").exits(0).says("is clean");
    assert_eq!(rig.writes(), before);
    rig.run("budget").exits(0).says("unsettled").says("$20.00 of the daily $60.00");
}

#[test]
fn only_a_step_of_the_same_job_inherits_its_lease() {
    let rig = Rig::new();
    kill(&rig, rig.start_endless(&job("test")));
    let before = rig.writes();
    rig.command("staging cleanup").envs(job("other")).ran().exits(0).says("run 41, attempt 1, job test");
    assert_eq!(rig.writes(), before);
    rig.command("staging cleanup").envs(job("test")).ran().exits(0).says("was restored");
    rig.assert_clean();
}

#[test]
fn a_pool_runs_scenarios_side_by_side_up_to_the_limit() {
    let pool = "--staging sandbox/staging,sandbox/staging-2";
    for (flags, repositories) in [(pool, 2), (&format!("{pool} --max-parallel 1"), 1), ("--max-parallel 9", 1)] {
        let rig = Rig::new();
        let scripts = ["one", "two", "three"].map(|title| rig.script(title, "")).join(" ");
        let result = rig.run(&format!("run {scripts} --json {flags}")).exits(0).json();
        let mut used = column(&result["scenarios"], "repository");
        used.sort();
        used.dedup();
        assert_eq!(used.len(), repositories, "{flags}");
        assert_eq!(rig.run(&format!("budget --json {pool}")).json()["runs"].as_array().unwrap().len(), 3);
    }
}
