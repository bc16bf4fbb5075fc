//! Policies that change what `replay diff` counts as a difference.

use crate::project::{Project, Ran};
use crate::replay_diff::{CALLS, SPEC, found, twins};

const DEFAULT: &str = "policy::compare(baseline, candidate)";

/// Outputs that differ in a heading and a label, and a policy whose `compare` is `body`.
fn project(body: &str) -> Project {
    let project = twins();
    project.edit(&format!("new/{SPEC}"), "## Goals\n", "R1.1\n").edit(&format!("new/{CALLS}"), ",\"small\"", "");
    project.write("p.rhai", format!("import \"policy\" as policy;\nfn compare(baseline, candidate) {{\n{body}\n}}\n"));
    project
}

fn judged(body: &str) -> Ran {
    project(body).run("replay diff old new --policy p.rhai --fail-on-change")
}

#[test]
fn a_policy_ignores_tightens_and_adds() {
    let both = "label removed small|heading removed Goals";
    let tighter = "let rules = policy::rules(); rules.ids[\"the spec\"] = `R\\d\\.\\d`; policy::compare(baseline, candidate, rules)";
    let check = r#"let bodies = [baseline, candidate].map(|output| output.calls.filter(|made| made.type == "add_labels")[0].labels.len());
        diff::sets("count", "the agent", "labels", [diff::mask(`n${bodies[0]}`, "^n", "")], [bodies[1]])"#;
    for (body, expected) in [
        (DEFAULT.to_owned(), both.to_owned()),
        (format!("{DEFAULT}.ignore(\"heading\", \"^goals$\")"), "label removed small".to_owned()),
        (format!("{DEFAULT}.ignore(\"label\", \"goals\")"), both.to_owned()),
        (tighter.to_owned(), format!("{both}|requirement added R1.1")),
        (check.to_owned(), "count removed 2|count added 1".to_owned()),
    ] {
        assert_eq!(found(&project(&body), "--policy p.rhai"), expected);
    }
}

#[test]
fn severity_orders_differences_and_a_note_is_no_change() {
    let ran = judged(&format!("{DEFAULT}.severity(\"heading\", \"\", \"high\")")).exits(1);
    assert!(ran.stdout.starts_with("- the spec no longer has the section \"Goals\" (high)\n"), "{}", ran.stdout);
    judged(&format!("{DEFAULT}.severity(\"*\", \"\", \"note\")")).exits(0).says("\"Goals\" (note)");
}

#[test]
fn a_failing_policy_is_an_error_and_never_unchanged() {
    for (body, cause) in [
        ("throw \"no idea\";", "p.rhai:3"),
        ("try { [1].map(|n| { loop {} }); } catch {} []", "is a loop endless?"),
        ("compare(baseline, candidate)", "p.rhai"),
        ("let found = [];", "it gave (); end the function"),
        ("[\"changed\"]", "must give an array of differences"),
        ("[#{ kind: \"x\" }]", "missing field"),
        ("[].ignore(\"*\", \"(\")", "regex"),
        ("[].severity(\"*\", \"\", \"loud\")", "loud"),
        ("github::item(1)", "github"),
        ("let", "p.rhai:"),
    ] {
        assert_eq!(judged(body).exits(2).says(cause).stdout, "", "{body}");
    }
    twins().write("p.rhai", "").run("replay diff old new --policy p.rhai").exits(2).says("must define `fn compare");
    twins().run("replay diff old new --policy p.rhai").exits(2).says("cannot read p.rhai");
}

#[test]
fn a_fixtures_own_policy_is_found_beside_its_output() {
    let project = project("[]");
    project.write("case/policy.rhai", project.read("p.rhai"));
    project.run("replay diff old new --fail-on-change").exits(1);
    std::fs::rename(project.path("old"), project.path("case/output")).unwrap();
    project.run("replay diff case/output/ new --fail-on-change").exits(0);
}

#[test]
fn the_examples_in_the_manual_run() {
    let examples: Vec<&str> = include_str!("../../docs/policies.md").split("```rhai\n").skip(1).collect();
    assert!(!examples.is_empty());
    for example in examples {
        let project = project("");
        project.write("p.rhai", example.split("```").next().unwrap());
        assert!(found(&project, "--policy p.rhai").contains("heading removed Goals"), "{example}");
    }
}
