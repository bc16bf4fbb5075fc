//! `replay diff` by the default policy, on outputs in a fixture's stored form.

use serde_json::{Value, json};

use crate::project::Project;

pub const SPEC: &str = "files/docs/specs/01-spec-a/01-spec-a.md";
pub const CALLS: &str = "safeoutputs.jsonl";
const RECORD: &str = "files/docs/specs/01-spec-a/architecture.md";

const OUTPUT: [(&str, &str); 4] = [
    (
        CALLS,
        r###"{"type":"create_pull_request","title":"docs(spec-a): add it","branch":"spec/a-1f"}
{"type":"add_comment","body":"[sdd-spec:plan] Done. <!-- bot:mark -->"}
{"type":"add_labels","item_number":7,"labels":["ready","small"]}
{"type":"remove_labels","item_number":7,"labels":["draft"]}
{"type":"create_issue","temporary_id":"aw_one","body":"## Task","labels":["task"]}
"###,
    ),
    ("commits.txt", "docs(spec-a): add it\n"),
    (
        SPEC,
        "---\nid: a\nstatus: new\n---\n# A\n## Goals\nText.\n## Security Considerations\n### Unit 2: Greet\n### Demo Step 1b: Run\n",
    ),
    (RECORD, "# A\nCovers R1.1 and R1.2.\n"),
];

/// The same output in `old` and `new`.
pub fn twins() -> Project {
    let project = Project::empty();
    for (side, (path, text)) in ["old", "new"].into_iter().flat_map(|side| OUTPUT.map(|file| (side, file))) {
        project.write(&format!("{side}/{path}"), text);
    }
    project
}

/// Each difference between `old` and `new` as `KIND CHANGE SUBJECT`, joined by `|`.
#[track_caller]
pub fn found(project: &Project, flags: &str) -> String {
    let json = project.run(&format!("replay diff old new --json {flags}")).exits(0).json();
    let words = |found: &Value| ["kind", "change", "subject"].map(|key| found[key].as_str().unwrap()).join(" ");
    json["differences"].as_array().unwrap().iter().map(words).collect::<Vec<_>>().join("|")
}

#[test]
fn each_structural_change_is_named() {
    for (path, from, to, expected) in [
        (CALLS, "add_comment", "noop", "output removed add_comment|output added noop"),
        (CALLS, "{\"type\":\"add_l", "{\"type\":\"add_comment\"}\n{\"type\":\"add_l", "output added add_comment"),
        (SPEC, "## Goals", "**Goals**", "heading removed Goals"),
        (SPEC, "## Goals", "```\n## Goals\n```", "heading removed Goals"),
        (SPEC, "Unit 2", "Unit 3", "heading removed Unit 2: Greet|heading added Unit 3: Greet"),
        (CALLS, "## Task", "Task", "heading removed Task"),
        (RECORD, "R1.2", "R1.20", "requirement removed R1.2|requirement added R1.20"),
        (CALLS, ",\"small\"", "", "label removed small"),
        (CALLS, "7,\"labels\":[\"draft", "8,\"labels\":[\"draft", "label removed draft|label added draft"),
        (CALLS, "[\"task\"]", "[]", "label removed task"),
        (CALLS, "docs(spec-a): add it", "Add it", "title changed Add it"),
        ("commits.txt", "docs(spec-a)", "feat(a)", "commit changed feat(a): add it"),
        (SPEC, "status: new\n", "", "frontmatter removed status"),
        (CALLS, "[sdd-spec:plan]", "", "sentinel removed sdd-spec:plan"),
        (CALLS, "<!-- bot:mark -->", "", "sentinel removed bot:mark"),
    ] {
        assert_eq!(found(twins().edit(&format!("new/{path}"), from, to), ""), expected);
    }
    assert_eq!(
        found(twins().edit(&format!("old/{CALLS}"), "## Task", "## Task\\n# Proof"), ""),
        "heading removed Proof"
    );
    assert_eq!(found(twins().write("new/files/src/a.rs", ""), ""), "file added src/a.rs");
    assert_eq!(found(twins().write("old/files/docs/specs/02/b.md", ""), ""), "file removed docs/specs/02/b.md");
    twins().edit("new/commits.txt", "it", &"x".repeat(72)).run("replay diff old new").says("longer than 72");
}

#[test]
fn drift_is_no_difference() {
    for (path, from, to) in [
        (SPEC, "Text.", "Other words, and R9.9."),
        (SPEC, "## Goals\nText.\n## Security Considerations", "## SECURITY   considerations\n\nGoals\n-----"),
        (SPEC, "# A", "# Another title"),
        (SPEC, "Unit 2: Greet", "unit 2 — Wave"),
        (SPEC, "Demo Step 1b: Run", "DEMO STEP 1B: Walk"),
        (SPEC, "\n", "\r\n"),
        (SPEC, "---\nid: a\nstatus: new", "\u{feff}---\nstatus: old\nid: b"),
        (RECORD, "R1.1 and R1.2", "R1.2, R1.1 and R1.2"),
        (CALLS, "aw_one", "aw_two"),
        (CALLS, "a-1f", "b-9c"),
        (CALLS, "docs(spec-a): add it", "(spec-b): write it"),
        (CALLS, ":7,", ":\"#7\","),
        (CALLS, "\"ready\",\"small\"", "\"Small\",\"ready\",\"ready\""),
        (CALLS, "add_comment", "add-comment"),
        (CALLS, "Done.", "See [sdd-spec](a.md)."),
        (CALLS, "\n", "\r\n\r\n"),
    ] {
        assert_eq!(found(twins().edit(&format!("new/{path}"), from, to), ""), "", "{to}");
    }
    let project = twins();
    std::fs::rename(project.path("new/files/docs/specs/01-spec-a"), project.path("new/files/docs/specs/07-b")).unwrap();
    project.write("new/agent-stdio.log", "Other reasoning.");
    assert_eq!(project.run("replay diff old new --fail-on-change").exits(0).stdout, "No structural difference.\n");
}

#[test]
fn a_difference_is_one_sentence_and_fails_only_on_request() {
    let project = twins();
    project.edit(&format!("new/{SPEC}"), "## Security Considerations\n", "");
    let ran = project.run("replay diff old new").exits(0);
    assert_eq!(ran.stdout, "- the spec no longer has the section \"Security Considerations\"\n");
    assert_eq!(project.run("replay diff old new --fail-on-change --json").exits(1).json()["changed"], true);
    project.edit(&format!("new/{CALLS}"), "docs(spec-a): add it", "Two\\nlines");
    assert_eq!(project.run("replay diff old new").stdout.lines().count(), 2);
}

#[test]
fn an_omitted_target_is_the_trigger_and_a_guess_at_it_is_declared() {
    let project = twins();
    project.edit(&format!("new/{CALLS}"), "\"item_number\":7,", "");
    for sides in ["old new", "new old"] {
        project
            .run(&format!("replay diff {sides} --fail-on-change"))
            .exits(0)
            .says("whether #7 is the triggering item");
    }
    project.write("new/aw-prompts/prompt.txt", "- **issue-number**: #7\n");
    assert_eq!(project.run("replay diff old new").stdout, "No structural difference.\n");
    project.write("new/aw-prompts/prompt.txt", "- **issue-number**: #3\n");
    project.run("replay diff old new --fail-on-change").exits(1).says("no longer adds the label \"ready\" to #7");

    // Two numbers cannot both be the trigger.
    std::fs::remove_dir_all(project.path("new/aw-prompts")).unwrap();
    project.edit(&format!("old/{CALLS}"), "7,\"labels\":[\"draft", "8,\"labels\":[\"draft");
    project.run("replay diff old new --fail-on-change").exits(1);
}

#[test]
fn sanitised_calls_are_compared_without_html_markers() {
    let project = twins();
    let calls = project.read(&format!("new/{CALLS}")).replace("<!-- bot:mark -->", "");
    let items: Vec<Value> = calls.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    std::fs::remove_file(project.path(&format!("new/{CALLS}"))).unwrap();
    project.write("new/agent_output.json", json!({ "items": items, "errors": [] }).to_string());
    project.run("replay diff old new --fail-on-change").exits(0).says("HTML markers were not compared");
    assert_eq!(found(project.edit("new/agent_output.json", ",\"small\"", ""), ""), "label removed small");
}

#[test]
fn what_is_missing_is_never_plainly_unchanged() {
    let project = Project::empty();
    project.write("crash/agent_output.json", r#"{"items":[]}"#);
    project.run("replay diff crash crash").says("what a crashed agent leaves").says("difference in the rest.");
    project.write("bare/safeoutputs.jsonl", r#"{"type":"create_pull_request"}"#);
    project.run("replay diff bare bare").says("bare has no patch or bundle");
}

#[test]
fn bad_input_is_refused_with_the_cause() {
    for (path, text, cause) in [
        (CALLS, "{\"type\":\"noop\"}\n{\"type\":", "line 2"),
        (CALLS, "{}", "call 1: it has no `type`"),
        (CALLS, "[]", "not a JSON object"),
        ("more/safeoutputs.jsonl", "", "more than one agent's output"),
        ("aw-x.patch", "Hello", "not a git patch"),
        ("aw-x.patch", "diff --git a/x b/x\n@@ -0,0 +1,2 @@\n+one\n", "cut short"),
        ("aw-x.patch", "diff --git a/../x b/../x\n", "outside the repository"),
        ("aw-x.bundle", "Hello", "not a git bundle"),
    ] {
        twins().write(&format!("new/{path}"), text).run("replay diff old new").exits(2).says(cause);
    }
    let project = twins();
    project.write("case/output/safeoutputs.jsonl", "").write("case/output/files/a.md", "");
    for (folder, cause) in [
        ("none", "the output in none"),
        ("new/files", "it has no safeoutputs.jsonl"),
        ("new/safeoutputs.jsonl", "not a folder"),
        ("case", "name case/output"),
    ] {
        project.run(&format!("replay diff old {folder}")).exits(2).says(cause);
    }
}

#[test]
fn one_new_issue_of_several_that_loses_a_section_or_a_marker_is_named() {
    let task = "## Task\n[sdd-task] <!-- bot:task -->";
    let with = |bodies: &[&str]| {
        let project = Project::empty();
        for (side, bodies) in [("old", &["## Unit", task, task][..]), ("new", bodies)] {
            let calls = bodies.iter().map(|body| format!("{}\n", json!({ "type": "create_issue", "body": body })));
            project.write(&format!("{side}/{CALLS}"), calls.collect::<String>());
        }
        project
    };
    let lost = "heading removed Task|sentinel removed sdd-task|sentinel removed bot:task";
    for (bodies, expected) in [
        (&[task, "## Unit", task][..], ""),
        (&["## Unit", task, "Task"], lost),
        (&["## Unit", &format!("{task}\n\n{task}"), "Task"], lost),
        (&["## Unit", task], "output removed create_issue"),
        (&["## Unit", task, task, task], "output added create_issue"),
        (&["## Unit", task, "Task", "Task"], &format!("output added create_issue|{lost}")),
    ] {
        assert_eq!(found(&with(bodies), ""), expected, "{bodies:?}");
    }
    with(&["## Unit", task, ""]).run("replay diff old new").says("section \"Task\" in 1 of 3 cases, not 2 of 3");
}

#[test]
fn a_fixture_knows_its_trigger() {
    let project = twins();
    project
        .edit(&format!("new/{CALLS}"), "\"item_number\":7,", "")
        .write("case/input/case.yml", "{schema: 1, trigger: 7}");
    std::fs::rename(project.path("old"), project.path("case/output")).unwrap();
    assert_eq!(project.run("replay diff case/output new").stdout, "No structural difference.\n");
    project.edit("case/input/case.yml", "7", "3");
    for sides in ["case/output new", "new case/output"] {
        project.run(&format!("replay diff {sides} --fail-on-change")).exits(1).says("\"ready\" to #7");
    }
}
