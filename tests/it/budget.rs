//! What a scenario costs: the report, the warning, the cap, the ledger and the daily budget.

use serde_json::{Value, json};

use crate::rig::{Rig, assert_mentions, column};

#[test]
fn a_scenario_its_run_and_the_ledger_agree_on_the_cost() {
    let rig = Rig::new();
    let result = rig.play("work", "", 0);
    let (cost, url) = (&result["cost"], result["runs"][0]["url"].as_str().unwrap());
    assert_eq!((&cost["complete"], &result["warnings"]), (&json!(true), &json!([])));
    assert_eq!([column(&cost["by_phase"], "name"), column(&cost["by_agent"], "name")], [["work"], ["worker/work"]]);

    // Of its five jobs, only the agent's takes more than a minute, and none takes three.
    let priced = rig.run(&format!("cost {url} --json")).exits(0).json();
    assert!((6..=7).contains(&priced["detail"]["actions_minutes"].as_u64().unwrap()), "{priced}");
    assert_eq!(priced["usd"], cost["usd"]);
    let spent = rig.run("budget --json").exits(0).json()["spent_usd"].as_f64().unwrap();
    assert!((spent - cost["usd"].as_f64().unwrap()).abs() < 1e-9);

    rig.configure("cost: {runners: {ubuntu: 1}}");
    let repriced = &rig.run(&format!("cost {url} --json")).json()["detail"];
    assert_eq!(repriced["actions_usd"].as_f64(), repriced["actions_minutes"].as_f64());
    rig.server.advance(91 * 24 * 3600);
    rig.run(&format!("cost {url}")).exits(0).says("has expired").says("total: at least");
}

#[test]
fn a_script_reads_the_cost_so_far() {
    let rig = Rig::new();
    let script = rig.script("work", r#"expect_eq(cost::tokens(), 0, "tokens");"#);
    let checks = r#"
        wait_for("the bill", || cost::tokens() > 0);
        expect(cost::usd() > 0.1 && cost::actions_minutes() >= 5 && cost::complete(), "a whole bill");"#;
    rig.project.write(&script, rig.project.read(&script) + checks);
    rig.run(&format!("run {script}")).exits(0);
}

#[test]
fn a_dear_scenario_passes_with_a_warning() {
    let rig = Rig::with("cost: {warn_usd: 0.05}");
    rig.run(&format!("run {}", rig.script("work", ""))).exits(0).says("warning: it cost $").says("cost.warn_usd");
}

#[test]
fn the_cap_cancels_what_still_runs_and_reports_what_was_spent() {
    let rig = Rig::with("cost: {cap_usd: 0.05}");
    let result = rig.play("busy", "", 1);
    assert_mentions(&result["failures"][0]["message"], &["the cost cap", "at most $0.05"]);
    assert!(result["cost"]["usd"].as_f64().unwrap() > 0.05);
    assert!(rig.statuses().contains(&"cancelled".to_owned()), "{:?}", rig.statuses());
}

#[test]
fn an_unpriced_run_counts_as_its_cap_until_a_day_has_passed() {
    let rig = Rig::with("cost: {daily_usd: 30}");
    assert_eq!(rig.play("unlogged", "", 0)["cost"]["complete"], false);
    let budget = rig.run("budget --json").exits(0).json();
    assert_eq!((&budget["spent_usd"], &budget["has_room"]), (&json!(20.0), &json!(false)));

    let before = rig.writes();
    let refused = rig.play("work", "--staging sandbox/staging-2,sandbox/staging", 3);
    assert_eq!(refused["verdict"], "skipped");
    assert_mentions(&refused["failures"][0]["message"], &["budget of $30.00", "reserved $20.00", "reserve $20.00"]);
    assert_eq!(rig.writes(), before);

    rig.server.advance(24 * 3600);
    rig.play("work", "", 0);
    rig.run("budget").says("1 run in the last");
    rig.run("budget --since 48h").says("2 runs in the last").says("at least $");
}

#[test]
fn a_newer_or_damaged_state_file_is_refused_and_kept() {
    let rig = Rig::new();
    rig.play("work", "", 0);
    for file in ["ledger.json", "lease.json"] {
        let good = rig.state(file);
        let damaged: Value = json!({ "schema": 1, "entries": 7, "holder": 7 });
        for (document, message) in [(json!({ "schema": 2 }), "upgrade spectacles"), (damaged, "is damaged")] {
            rig.put_state(file, &document);
            let before = rig.writes();
            rig.run("run scenarios/work.rhai").exits(2).says(file).says(message);
            assert_eq!(rig.writes(), before);
        }
        rig.put_state(file, &good);
    }
}
