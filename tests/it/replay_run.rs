//! `replay run`, `accept` and `reject`, with the scripted model.

use serde_json::{Value, json};

use crate::project::Project;

const AGENT: &str = ".github/workflows/triager.md";
const CASE: &str = "fixtures/prompt-replay/triager/crash";
const ASKS_FOR_COMMENT: &str = "Explain your choice in a comment.\n";

fn triager() -> Project {
    let project = Project::of("examples/triager");
    project.commit();
    project
}

/// Adds an agent with the triager's prompt, which the triager's fixtures serve.
fn with_twins(project: &Project, names: &[&str]) {
    for name in names {
        project.write(&format!(".github/workflows/{name}.md"), format!("{}You are {name}.\n", project.read(AGENT)));
    }
    let config =
        format!("{}replay: {{ sets: {{ triager: [{}] }} }}\n", project.read("spectacles.yml"), names.join(", "));
    project.write("spectacles.yml", config).commit();
}

fn replay(project: &Project, arguments: &str) -> Value {
    project.run(&format!("replay run --sandbox --json {arguments}")).exits(0).json()
}

/// Each difference of the first case, as `subject confidence`.
fn findings(result: &Value) -> Vec<String> {
    let line =
        |found: &Value| format!("{} {}", found["subject"].as_str().unwrap(), found["confidence"].as_str().unwrap());
    result["cases"][0]["differences"].as_array().unwrap().iter().map(line).collect()
}

fn runs(case: &Value) -> Value {
    json!([case["samples"], case["control"], case["cached"]])
}

#[test]
fn a_harmless_edit_takes_one_sample_and_then_none() {
    let project = triager();
    project.edit(AGENT, "give it one label", "pick exactly one label");
    project
        .run("replay run --base HEAD --sandbox")
        .exits(0)
        .says("no difference in 1 sample")
        .says("synthetic baseline");

    let again = replay(&project, "--base HEAD");
    assert_eq!((runs(&again["cases"][0]), &again["cost"]["usd"]), (json!([1, false, 1]), &json!(0.0)));
    assert_eq!(runs(&replay(&project, "--base HEAD --samples 3")["cases"][0]), json!([3, false, 1]));
    assert_eq!(runs(&replay(&project, "--base HEAD --no-cache")["cases"][0]), json!([1, false, 0]));
    project.edit(&format!("{CASE}/input/thread.yml"), "segmentation", "page");
    assert_eq!(runs(&replay(&project, "--base HEAD")["cases"][0]), json!([1, false, 0]));
}

#[test]
fn an_edit_is_confirmed_explained_and_accepted() {
    let project = triager();
    project.edit(AGENT, "give it one label", "pick exactly one label").edit(AGENT, ASKS_FOR_COMMENT, "");
    let result = replay(&project, "triager");
    assert_eq!(
        (findings(&result), runs(&result["cases"][0])),
        (vec!["add_comment caused".to_owned()], json!([2, true, 0]))
    );
    assert_eq!(result["cases"][0]["differences"][0]["prompt_lines"][0], format!("- {}", ASKS_FOR_COMMENT.trim()));
    project.run("replay run triager --sandbox --fail-on-change").exits(1);

    project.run("replay accept").exits(0);
    let changed = project.git(&["status", "--porcelain"]).replace(CASE, "CASE");
    assert_eq!(changed, format!("M {AGENT}\n M CASE/output/safeoutputs.jsonl\n M CASE/prompt.lock"));
    assert_eq!(replay(&project, "triager --no-cache")["changed"], false);
    let after = replay(&project, "--base HEAD");
    assert_eq!((&after["cases"], &after["not_replayed"][0]["agent"]), (&json!([]), &json!("triager")));
    project.run("replay accept").exits(2).says("no candidate");
}

#[test]
fn what_the_old_prompt_does_too_is_drift() {
    let project = triager();
    project.edit(&format!("{CASE}/output/safeoutputs.jsonl"), r#"["bug"]"#, r#"["bug","question"]"#);
    assert_eq!(findings(&replay(&project, "triager")), ["question drift"]);
    project.edit(AGENT, ASKS_FOR_COMMENT, "");
    assert_eq!(findings(&replay(&project, "triager")), ["add_comment caused", "question drift"]);
}

#[test]
fn noise_is_unstable_and_not_blamed_on_the_edit() {
    let project =
        Project::with(&["spectacles.yml", "fixtures/sandbox/agents", "fixtures/prompt-replay/sdd-spec/feature"]);
    project.edit("fixtures/sandbox/agents/sdd-spec.md", "a colleague", "a stranger");
    let found = findings(&replay(&project, "sdd-spec --noise 1 --samples 3"));
    assert!(found.iter().any(|line| line.ends_with(" unstable")), "{found:?}");
    assert!(!found.iter().any(|line| line.ends_with(" caused")), "{found:?}");
}

#[test]
fn a_tight_budget_covers_every_agent_before_it_repeats_any() {
    let project = triager();
    with_twins(&project, &["second", "third"]);
    for name in ["triager", "second", "third"] {
        project.edit(&format!(".github/workflows/{name}.md"), ASKS_FOR_COMMENT, "");
    }
    let each = replay(&project, "triager --samples 3")["cost"]["usd"].as_f64().unwrap() / 4.0;
    // A sample starts only while the baseline's recorded $0.01 is left.
    let within =
        |samples: f64| replay(&project, &format!("--base HEAD --no-cache --budget {}", 0.01 + each * (samples - 0.5)));

    let three = within(3.0);
    let samples: Vec<Value> = three["cases"].as_array().unwrap().iter().map(runs).collect();
    assert_eq!(samples, vec![json!([1, false, 0]); 3]);
    assert_eq!(findings(&three), ["add_comment unconfirmed"]);

    assert_eq!(three["cases"][0]["cut_short"], true);

    let two = within(2.0);
    assert_eq!(two["not_replayed"].as_array().unwrap().len(), 1);
    assert!(two["not_replayed"][0]["reason"].as_str().unwrap().contains("budget"));
    project.run("replay run --base HEAD --sandbox --no-cache --budget 0").exits(3).says("not replayed");
}

#[test]
fn a_dry_run_estimates_and_runs_nothing() {
    let project = triager();
    let plan = project.run("replay run triager --dry-run --samples 2 --json").exits(0).json();
    assert_eq!((&plan["cases"][0]["outcome"], &plan["cost"]["usd"]), (&json!("planned"), &json!(0.02)));
    assert_eq!(project.path(".spectacles/cache").read_dir().unwrap().count(), 0);
}

#[test]
fn a_candidate_that_is_out_of_date_or_out_of_place_is_refused() {
    let edits = [
        (AGENT.to_owned(), "one label", "a label", "the prompt of triager has changed"),
        (format!("{CASE}/input/thread.yml"), "segmentation", "page", "the input of triager/crash has changed"),
        (format!("{CASE}/input/case.yml"), "synthetic: true", "synthetic: false", "has a real baseline"),
    ];
    for (path, from, to, reason) in edits {
        let project = triager();
        project.edit(AGENT, ASKS_FOR_COMMENT, "");
        replay(&project, "triager");
        project.edit(&path, from, to).commit();
        project.run("replay accept triager").exits(2).says(reason);
        assert_eq!(project.git(&["status", "--porcelain"]), "");
    }
}

#[test]
fn rejecting_discards_the_candidate_and_its_advice_reverts_the_edit() {
    let project = triager();
    let before = project.read(AGENT);
    project.edit(AGENT, ASKS_FOR_COMMENT, "").commit();
    replay(&project, "--base HEAD~ --head HEAD");

    let advice = project.run("replay reject").exits(0).stdout;
    project.git(&advice.split_once("git ").unwrap().1.split_whitespace().collect::<Vec<_>>());
    assert_eq!(project.read(AGENT), before);
    project.run("replay accept").exits(2).says("no candidate");
}

#[test]
fn an_agent_without_fixtures_is_listed_and_a_new_one_fails() {
    let project = triager();
    project.write(".github/workflows/other.md", project.read(AGENT));
    project.run("replay run --base HEAD --sandbox").exits(2).says("spectacles replay record other --repo OWNER/REPO");
    project.run("replay run other --sandbox").exits(2).says("it has no fixture");
    project.commit();
    project.edit(".github/workflows/other.md", ASKS_FOR_COMMENT, "");
    project.run("replay run --base HEAD --sandbox").exits(0).says("other: not replayed");
}

#[test]
fn a_broken_fixture_stops_the_run_before_it_spends() {
    let rows = [
        ("policy.rhai", "fn compare(baseline, candidate) { throw \"no\"; }", "policy.rhai:1"),
        ("input/case.yml", "schema: 2", "has format 2"),
        ("input/thread.yml", "- numbr: 7", "the nearest valid key is `number`"),
        ("output/safeoutputs.jsonl", "{", "safeoutputs.jsonl"),
    ];
    for (file, content, reason) in rows {
        let project = triager();
        let ran =
            project.write(&format!("{CASE}/{file}"), content).run("replay run triager --sandbox").exits(2).says(reason);
        assert!(!ran.stderr.contains("running sample"));
    }
}

#[test]
fn a_policy_that_fails_on_the_candidate_is_no_verdict() {
    let project = triager();
    project.write(&format!("{CASE}/policy.rhai"), "fn compare(baseline, candidate) { candidate.types[1]; [] }");
    project.edit(AGENT, ASKS_FOR_COMMENT, "");
    project.run("replay run triager --sandbox").exits(3).says("the policy failed");
    project.run("replay accept").exits(2);
}

#[test]
fn a_case_that_does_not_exist_is_wrong_usage() {
    let project = triager();
    project.edit(AGENT, ASKS_FOR_COMMENT, "");
    for which in ["--base HEAD", "--base HEAD --head HEAD", "--all", "triager"] {
        project.run(&format!("replay run {which} --case crahs --sandbox")).exits(2).says("the nearest is `crash`");
    }
    assert_eq!(replay(&project, "--base HEAD --case crash")["changed"], true);
}

#[test]
fn a_result_that_could_not_be_saved_is_refused_before_sampling() {
    let project = triager();
    project.run("replay run triager --sandbox --output fixtures").exits(2).says("cannot save the result");
    assert_eq!(replay(&project, "triager")["cases"][0]["cached"], 0);
}

#[test]
fn a_thread_may_leave_its_texts_blank() {
    let thread = "- number: 7\n  title: 404\n  author:\n  body:\n  comments:\n    - body:\n      author:\n";
    let project = triager();
    project.write(&format!("{CASE}/input/thread.yml"), thread);
    assert_eq!(replay(&project, "triager")["changed"], true, "the agent no longer reads of a crash");
}

#[test]
fn every_report_says_what_was_not_compared() {
    let (project, raw) = (triager(), format!("{CASE}/output/safeoutputs.jsonl"));
    let items = project.read(&raw).trim().replace('\n', ",");
    project.write(&format!("{CASE}/output/agent_output.json"), format!(r#"{{"items":[{items}]}}"#));
    std::fs::remove_file(project.path(&raw)).unwrap();
    let gap = "one side is sanitised, so HTML markers were not compared";
    project.run("replay run triager --sandbox --output result.json").exits(0).says(gap);
    assert_eq!(replay(&project, "triager")["cases"][0]["gaps"], json!([gap]));
    for format in ["markdown", "html"] {
        project.run(&format!("report result.json --format {format}")).says(gap);
    }
}

#[test]
fn the_path_of_an_agents_source_names_it_in_every_command() {
    let project = triager();
    project.edit(AGENT, ASKS_FOR_COMMENT, "");
    for review in ["reject triager.md", &format!("accept {AGENT}")] {
        assert_eq!(replay(&project, &format!("./{AGENT} triager"))["cases"].as_array().unwrap().len(), 1);
        project.run(&format!("replay {review}")).exits(0);
    }
}
