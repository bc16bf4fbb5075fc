//! `replay affected`.

use serde_json::{Value, json};

use crate::project::{Project, Runnable};
use crate::prompts::{agent, workflows};

const A: &str = ".github/workflows/a.md";
const FRAGMENT: &str = ".github/workflows/shared/f.md";

/// `a` imports a fragment in its frontmatter, `b` at run time, and `c` not at all.
fn committed() -> Project {
    let project = workflows(&[
        ("a.md", &agent("engine: claude\nimports: [shared/f.md, other/lib/x.md@v1]", "A")),
        ("b.md", &agent("", "{{#runtime-import shared/f.md}}")),
        ("c.md", &agent("", "C")),
        ("shared/f.md", "---\ntools: { bash: [ls] }\n---\nShared\n"),
    ]);
    project.commit();
    project
}

#[track_caller]
fn affected(project: &Project) -> Value {
    project.run("replay affected --base HEAD --json").exits(0).json()
}

#[test]
fn a_shared_fragment_affects_its_importers_in_the_working_tree_and_in_a_commit() {
    let project = committed();
    project.run("replay affected --base HEAD").exits(0).says("No agent is affected.").says("x.md@v1 is not at hand");
    let uncommitted = affected(project.edit(FRAGMENT, "Shared", "Other"));
    assert_eq!((&uncommitted["changed"], &uncommitted["settings_only"]), (&json!(["a", "b"]), &json!([])));
    project.commit();
    project.edit(".github/workflows/c.md", "C", "Not committed");
    assert_eq!(project.run("replay affected --base HEAD~ --head HEAD --json").json(), uncommitted);
    project.run("replay affected --base HEAD~").says(&format!("  b: its import {FRAGMENT} changed"));
}

#[test]
fn each_change_has_its_reason() {
    for (from, to, reason) in [
        ("\nA", "\nB", "a.md was edited"),
        ("shared/f.md, ", "", "it no longer imports .github/workflows/shared/f.md"),
        ("shared/f.md, ", "shared/f.md, c.md, ", "it now imports .github/workflows/c.md"),
        ("@v1", "@v2", "it now imports other/lib/x.md@v2"),
        ("shared/f.md, other/lib/x.md@v1", "other/lib/x.md@v1, shared/f.md", "the order or the inputs"),
        ("other/lib/x.md@v1", "{ uses: other/lib/x.md@v1, with: { n: 1 } }", "the order or the inputs"),
    ] {
        let found = affected(committed().edit(A, from, to));
        assert_eq!(found["changed"], json!(["a"]), "{to}");
        assert!(found["agents"][0]["reason"].as_str().unwrap().contains(reason), "{found}");
    }
}

#[test]
fn settings_trigger_no_replay_and_get_their_remark() {
    for (path, from, to, remarks) in [
        (A, "claude", "copilot", json!(["the engine changed"])),
        (A, "claude", "{ id: claude, model: big }", json!(["the model changed"])),
        (A, "claude", "claude\nmodel: big", json!(["the model changed"])),
        (FRAGMENT, "ls", "cat", json!(["the tools changed"])),
        (A, "claude", "claude\nsecrets: { KEY: x }", json!([])),
        (A, "\nA", "\n\nA  <!-- why -->", json!([])),
        (".github/workflows/c.md", "push", "push\nengine: copilot", json!([])),
    ] {
        let found = affected(committed().edit(path, from, to));
        assert_eq!((&found["changed"], &found["missing_fixtures"]), (&json!([]), &json!([])), "{to}");
        assert_eq!(found["settings_only"][0], found["agents"][0]["name"]);
        assert_eq!(found["agents"][0]["remarks"], remarks, "{to}");
    }
}

#[test]
fn agents_come_and_go_but_fragments_are_not_agents() {
    let project = committed();
    project.git(&["mv", ".github/workflows/c.md", ".github/workflows/d.md"]);
    let found = affected(project.write(".github/workflows/README.md", "Notes"));
    assert_eq!(
        [&found["added"], &found["removed"], &found["missing_fixtures"]],
        [&json!(["d"]), &json!(["c"]), &json!(["d"])]
    );
}

#[test]
fn fixtures_can_be_own_shared_or_waived() {
    let project = committed();
    let missing = || affected(&project)["missing_fixtures"].clone();
    project.edit(FRAGMENT, "Shared", "Other").write("fixtures/prompt-replay/a/README.md", "No case yet");
    assert_eq!(missing(), json!(["a", "b"]));
    project.write("fixtures/prompt-replay/a/case/output/safeoutputs.jsonl", "");
    assert_eq!(missing(), json!(["b"]));
    for config in ["replay: { exempt: ['b*'] }", "replay: { sets: { a: [a, b] } }"] {
        project.write("spectacles.yml", config);
        assert_eq!(missing(), json!([]), "{config}");
    }
}

#[test]
fn a_broken_prompt_is_an_error_and_mending_it_is_a_change() {
    let project = committed();
    project.edit(A, "shared/f.md", "shared/no.md").run("replay affected --base HEAD").exits(2).says("a.md:4: ");
    project.commit();
    assert_eq!(affected(project.edit(A, "no.md", "f.md"))["changed"], json!(["a"]));
}

#[test]
fn a_folder_without_agents_is_pointed_out() {
    let project = committed();
    project.write("spectacles.yml", "replay: { prompts: typo }");
    project.run("replay affected --base HEAD").says("neither revision has an agent in typo");
}

#[test]
fn a_shallow_clone_is_told_how_to_fetch() {
    let (origin, clone) = (committed(), Project::empty());
    let base = origin.git(&["rev-parse", "HEAD"]);
    origin.commit();
    clone.git(&["clone", "--quiet", "--depth=1", &format!("file://{}", origin.path("").display()), "."]);
    let command = format!("replay affected --base {base}");
    clone.run(&command).exits(2).says("git fetch --unshallow").says("fetch-depth: 0");
    clone.git(&["fetch", "--unshallow"]);
    clone.command(&command).env("GIT_DIR", "set-by-a-hook").ran().exits(0);
    assert!(!clone.run("replay affected --base nope").exits(2).says("`nope`").stderr.contains("shallow"));
}
