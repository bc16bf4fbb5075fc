//! `spectacles report`. The inputs in `tests/results/` are sandbox results of format 1: never regenerate them.

use serde_json::{Value, json};

use crate::project::{Project, Runnable};
use crate::server::Server;

const FORMATS: [&str; 5] = ["terminal", "markdown", "json", "junit", "html"];

pub fn saved_run() -> Value {
    serde_json::from_str(include_str!("../results/run-1.json")).unwrap()
}

pub fn saved_replay() -> Value {
    serde_json::from_str(include_str!("../results/replay-1.json")).unwrap()
}

/// `result` with the value at each JSON pointer replaced.
pub fn with(mut result: Value, changes: &[(&str, Value)]) -> Value {
    for (pointer, value) in changes {
        *result.pointer_mut(pointer).unwrap_or_else(|| panic!("no {pointer}")) = value.clone();
    }
    result
}

/// A run and a replay that are live, have every optional part, and hold `text` in every field that takes any.
pub fn filled_with(text: &str) -> [Value; 2] {
    fn fill(value: &mut Value, key: &str, text: &str) {
        const FIXED: &str = "kind verdict cause price_source outcome change severity confidence at";
        const NUMBERS: &str = "usd actions_minutes";
        let is_in = |keys: &str| keys.split(' ').any(|known| known == key);
        match value {
            Value::String(_) | Value::Null if !is_in(FIXED) && !is_in(NUMBERS) && !key.ends_with("_at") => {
                *value = json!(text);
            }
            Value::Array(items) => {
                items.extend(items.is_empty().then_some(Value::Null));
                items.iter_mut().for_each(|item| fill(item, key, text));
            }
            Value::Object(entries) => entries.iter_mut().for_each(|(key, value)| fill(value, key, text)),
            _ => {}
        }
    }
    let mut run = with(saved_run(), &[("/target/kind", json!("github"))]);
    let first = run["scenarios"][0].clone();
    run["scenarios"].as_array_mut().unwrap().push(first);
    let skipped = json!([{"agent": "", "reason": ""}]);
    let mut replay = with(saved_replay(), &[("/target/kind", json!("engine")), ("/not_replayed", skipped)]);
    fill(&mut run, "", text);
    fill(&mut replay, "", text);
    replay["not_replayed"][0]["agent"] = json!(format!("{text}2"));
    [run, replay]
}

/// A project with the results as `0.json`, `1.json` and so on.
fn holding(results: &[Value]) -> Project {
    let project = Project::empty();
    for (index, result) in results.iter().enumerate() {
        project.write(&format!("{index}.json"), result.to_string());
    }
    project
}

#[track_caller]
pub fn render(result: &Value, format: &str) -> String {
    let project = holding(std::slice::from_ref(result));
    project.run(&format!("report 0.json --format {format} --output out")).exits(0);
    project.read("out")
}

#[test]
fn format_1_opens_in_every_format_with_its_labels() {
    for format in FORMATS {
        let label = if format == "json" { r#""kind": "sandbox""# } else { "simulated)" };
        let run = render(&saved_run(), format);
        for text in [label, "revise-loop-spec.rhai", "the pipeline stalled", "head_sha", "orphan processes"] {
            assert!(run.contains(text), "{format} lacks {text}:\n{run}");
        }
        let replay = render(&saved_replay(), format);
        for text in [label, "synthetic", "Non-Goals", "caused"] {
            assert!(replay.contains(text), "{format} lacks {text}:\n{replay}");
        }
        let planned = with(saved_replay(), &[("/cases/0/outcome", json!("planned"))]);
        assert!(render(&planned, format).contains("sandbox"), "{format}");
    }
}

#[test]
fn with_no_argument_it_repeats_what_the_newest_run_printed() {
    let project = Project::empty();
    project.run("report").exits(2).says("no result is saved");
    project.write("a.rhai", r#"expect(true, "x");"#).run("run a.rhai").exits(0);
    let printed = project.write("b.rhai", r#"fail("no");"#).run("run b.rhai").exits(1).stdout;
    assert_eq!(project.run("report").exits(0).stdout.trim(), printed.trim());
    assert_eq!(project.run("report --json").json()["scenarios"][0]["name"], "b");
    assert!(project.run("report --format html").exits(0).stdout.contains("1 failed"));
}

#[test]
fn the_output_s_ending_picks_the_format_and_no_result_is_overwritten() {
    let project = holding(&[saved_run()]);
    for (file, start) in [("a/r.HTML", "<!doctype"), ("r.xml", "<?xml"), ("r.md", "###"), ("r.txt", "FAILED")] {
        assert_eq!(project.run(&format!("report 0.json --output {file}")).exits(0).stdout, "");
        assert!(project.read(file).starts_with(start), "{file}");
    }
    project.run("report 0.json --format html --output ./0.json").exits(2).says("is one of the results");
    project.run("report 0.json --output r.md/r.html").exits(3).says("cannot write");
    assert_eq!(project.read("0.json"), saved_run().to_string());
}

#[test]
fn a_folder_is_merged_and_nothing_counts_twice() {
    let project = holding(&[saved_run(), with(saved_run(), &[("/scenarios/0/name", json!("other"))])]);
    project.write("copy.JSON", format!("\u{feff}{:#}", saved_run()).replace('\n', "\r\n")).write("notes.txt", "");
    project.run("report . 0.json").exits(0).says("FAILED other").says("2 failed, in the sandbox");
}

#[test]
fn merged_replays_add_up_and_remember_what_is_unknown() {
    let unknown = json!({"usd": null, "complete": false, "tokens": 0, "budget_usd": 1.0});
    let quiet = with(saved_replay(), &[("/changed", json!(false)), ("/cost", unknown)]);
    let merged = holding(&[quiet, saved_replay()]).run("report . --json").exits(0).json();
    assert_eq!((&merged["changed"], merged["cases"].as_array().unwrap().len()), (&json!(true), 2));
    assert_eq!(
        merged["cost"],
        with(saved_replay(), &[("/cost/complete", json!(false)), ("/cost/budget_usd", json!(11.0))])["cost"]
    );
}

#[test]
fn unlike_results_are_not_merged() {
    let live = |result, kind| with(result, &[("/target/kind", json!(kind))]);
    let at = |result, sha| with(result, &[("/commit", json!(sha))]);
    for (pair, why) in [
        ([saved_run(), saved_replay()], "a run of scenarios, and the second is a replay"),
        ([saved_run(), live(saved_run(), "github")], "simulated in the sandbox, and the second is live"),
        ([live(saved_replay(), "engine"), saved_replay()], "live, and the second is simulated"),
        ([at(saved_run(), "aaa"), at(saved_run(), "bbb")], "the commit aaa, and the second is of the commit bbb"),
        ([saved_replay(), at(saved_replay(), "bbb")], "of no commit"),
    ] {
        let ran = holding(&pair).run("report 0.json 1.json").exits(2).says("cannot merge 0.json and 1.json").says(why);
        assert_eq!(ran.stdout, "");
    }
}

#[test]
fn a_file_that_is_no_result_is_named_and_never_left_out() {
    let run = |pointer, value| with(saved_run(), &[(pointer, value)]).to_string();
    for (content, why) in [
        (String::new(), "it is not JSON"),
        (saved_run().to_string()[..200].to_owned(), "it is not JSON"),
        ("[]".to_owned(), "it is not a result"),
        (r#"{"schema": 1, "changed": true, "differences": []}"#.to_owned(), "it is not a result"),
        (r#"{"schema": 2, "anything": 0}"#.to_owned(), "it is in format 2, and this version reads format 1"),
        (run("/scenarios", json!([])), "it has no scenarios"),
        (run("/scenarios/0/verdict", json!("fine")), "the result is damaged"),
    ] {
        holding(&[saved_run()]).write("bad.json", content).run("report .").exits(2).says("bad.json").says(why);
    }
    Project::empty().run("report gone.json").exits(2).says("cannot read gone.json");
    Project::empty().run("report .").exits(2).says("has no .json file");
}

#[test]
fn an_unknown_cost_is_never_zero() {
    let zero = regex::Regex::new(r"\$0\.00\b").unwrap();
    let mut run = saved_run();
    let cost = &mut run["scenarios"][0]["cost"];
    (cost["usd"], cost["complete"]) = (Value::Null, json!(false));
    cost["detail"] = json!({"models": [], "actions_minutes": null, "actions_usd": 0.0, "unknown": ["a log"]});
    let unknown = [("/cost/usd", Value::Null), ("/cost/complete", json!(false)), ("/cases/0/usd", Value::Null)];
    for result in [run, with(saved_replay(), &unknown)] {
        for format in ["terminal", "markdown", "junit", "html"] {
            let report = render(&result, format);
            assert!(report.contains("unknown") && !zero.is_match(&report), "{report}");
        }
    }
}

#[test]
fn junit_counts_each_verdict() {
    for (mut result, list, key, verdicts) in [
        (saved_run(), "scenarios", "verdict", ["passed", "failed", "error", "skipped"]),
        (saved_replay(), "cases", "outcome", ["unchanged", "changed", "error", "planned"]),
    ] {
        let one = result[list][0].clone();
        let copies = verdicts.into_iter().enumerate().flat_map(|(index, verdict)| vec![verdict; index + 1]);
        result[list] = copies.map(|verdict| with(one.clone(), &[(&format!("/{key}"), json!(verdict))])).collect();
        let xml = render(&result, "junit");
        assert!(xml.contains(r#"tests="10" skipped="4" failures="2" errors="3""#), "{xml}");
        assert_eq!(xml.matches(r#" (simulated)""#).count(), 10, "{xml}");
    }
}

#[test]
fn no_format_shows_a_secret_or_a_control_character() {
    let token = format!("ghp_{}", "Zq7".repeat(12));
    for result in filled_with(&format!("{token} \x1b[2J\0\u{8}")) {
        for format in FORMATS {
            let report = render(&result, format);
            assert!(!report.contains("Zq7") && !report.contains(['\x1b', '\0', '\u{8}']), "{format}:\n{report}");
            assert!(report.contains("***"), "{format}");
        }
    }
}

#[test]
fn odd_times_and_empty_text_still_render() {
    let odd = [
        ("/scenarios/0/duration_s", json!(u64::MAX)),
        ("/scenarios/0/phases/0/ended_at", json!("1970-01-01T00:00:00Z")),
        ("/scenarios/0/runs/0/conclusion", Value::Null),
        ("/scenarios/0/failures/0/trace/0/column", json!(9999)),
    ];
    let unstarted = with(saved_run(), &[("/scenarios/0/started_at", Value::Null)]);
    for result in filled_with("").into_iter().chain([with(saved_run(), &odd), unstarted]) {
        for format in FORMATS {
            assert!(!render(&result, format).contains("NaN"), "{format}");
        }
    }
}

#[test]
fn the_workflows_steps_leave_the_page_in_the_folders_that_are_uploaded() {
    let (server, project) = (Server::start(&["--no-pipeline"]), Project::with(&["spectacles.yml", "fixtures"]));
    let sha = project.edit("spectacles.yml", "replay:\n", "replay:\n  sandbox: true\n").commit();
    project.write("event.json", "{}").write("summary.md", "").write("outputs", "");
    project.write("e2e/revise-loop-spec.json", with(saved_run(), &[("/commit", json!(sha))]).to_string());
    let step = |arguments: &str, plan: Value| {
        let mut step = project.against(&server, &format!("actions {arguments}"));
        step.envs([("GITHUB_TOKEN", server.token("admin").to_string()), ("SPECTACLES_PLAN", plan.to_string())]);
        step.envs([
            ("GITHUB_REPOSITORY", "sandbox/source"),
            ("GITHUB_SERVER_URL", &server.url),
            ("GITHUB_RUN_ID", "1"),
        ]);
        step.envs([("GITHUB_EVENT_NAME", "workflow_dispatch"), ("GITHUB_EVENT_PATH", "event.json")]);
        step.envs([("GITHUB_STEP_SUMMARY", "summary.md"), ("GITHUB_OUTPUT", "outputs")]).ran()
    };

    let plan =
        json!({"sha": sha, "scenarios": ["revise-loop-spec", "lost"], "has_own_scenarios": false, "is_nightly": false});
    step("e2e-report e2e", plan).exits(1);
    let page = project.read("e2e/merged/report.html");
    assert!(page.contains("1 failed, 1 without a verdict") && page.contains("Total cost: at least $0.87"), "{page}");
    assert!(project.read("e2e/merged/junit.xml").contains(r#"failures="1" errors="1""#));

    let plan = json!({
        "number": 1, "base": sha, "head": sha, "agents": ["sdd-spec"], "is_forced": true, "accepted": {}, "budget_usd": 1,
    });
    step("replay-run replay", plan).exits(0);
    assert!(project.read("replay/report.html").contains("No structural difference"));
}
