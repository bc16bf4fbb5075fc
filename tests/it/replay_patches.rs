//! `replay diff` on patches and bundles that git made.

use crate::project::Project;
use crate::replay_diff::found;

/// Prints the candidate's commits and files, and the text of its documents.
const SHOW: &str = r#"fn compare(baseline, candidate) {
    let facts = candidate.commits + candidate.written([]).map(|file| "+" + file.text) + candidate.deleted([]).map(|file| "-" + file.text)
        + documents(candidate, candidate, []).map(|pair| `${pair.after.is_new} ${pair.after.text}`);
    facts.map(|fact| diff::difference("is", "added", fact, ""))
}"#;

fn repository() -> Project {
    let project = Project::empty();
    project.write(".gitignore", "/old\n/new\n/show.rhai\n/.spectacles\n").write("show.rhai", SHOW);
    project
        .write("guide.md", "# Guide\n\n## Usage\n\nText.\n\n## Limits\n")
        .write("gone.sh", "-- \n")
        .write("from.txt", "Moved\n");
    project.write("old/safeoutputs.jsonl", "").write("new/safeoutputs.jsonl", "").commit();
    project.git(&["tag", "base"]);
    project
}

fn commit(project: &Project, message: &str) {
    project.git(&["add", "--all"]);
    project.git(&["commit", "--quiet", "--message", message]);
}

/// Saves the commits since `base` as the patch of `side`, and takes them back.
fn export(project: &Project, side: &str) {
    project.git(&["format-patch", "base", &format!("--output={side}/aw-x.patch")]);
    project.git(&["reset", "--quiet", "--hard", "base"]);
}

fn shown(project: &Project) -> String {
    found(project, "--policy show.rhai").replace("is added ", "")
}

#[test]
fn a_series_gives_its_net_effect_as_a_patch_or_a_bundle() {
    let project = repository();
    let long = format!("docs: café {}end", "word ".repeat(20));
    project.write("docs/dräft \"1\".md", "\u{feff}# T\r\n## One\r\n## Two\r\n## Three\r\n").write("tmp.log", "x");
    commit(&project, &format!("{long}\n\ndiff --git a/quoted.c b/quoted.c"));
    project.git(&["mv", "docs/dräft \"1\".md", "docs/a b é.md"]);
    project.git(&["mv", "from.txt", "to.txt"]);
    project.git(&["rm", "--quiet", "gone.sh", "tmp.log"]);
    commit(&project, "[draft] move");
    project
        .edit("docs/a b é.md", "## Two", "diff --git a/x b/x")
        .edit("guide.md", "Text.", "More.")
        .write("a.bin", [0, 1, 2]);
    commit(&project, "edit");
    project.git(&["bundle", "create", "--quiet", "new/aw-x.bundle", "base..main"]);
    export(&project, "new");

    let expected = format!(
        "{long}|[draft] move|edit|+a.bin|+docs/a b é.md|+guide.md|+to.txt|-from.txt|-gone.sh|false More.\n\
         |true # T\n## One\ndiff --git a/x b/x\n## Three\n"
    );
    assert_eq!(shown(&project), expected, "both forms");
    std::fs::remove_file(project.path("new/aw-x.patch")).unwrap();
    project.write(
        ".spectacles/home/.gitconfig",
        "[format]\nsubjectPrefix = RFC\ncoverLetter = true\n[diff]\nnoprefix = true\n",
    );
    assert_eq!(shown(&project), expected, "the bundle alone");
}

#[test]
fn a_bundle_without_its_base_gives_its_files_and_says_what_is_unknown() {
    let (origin, elsewhere) = (repository(), Project::empty());
    commit(origin.write("docs/a.md", "## One\n"), "add");
    // This checkout has the same file already, as one with a stored baseline would.
    elsewhere.write("old/safeoutputs.jsonl", "").write("new/safeoutputs.jsonl", "").write("show.rhai", SHOW);
    elsewhere.write("old/files/docs/a.md", "## One\n").commit();
    let bundle = elsewhere.path("new/aw-x.bundle");
    let create = ["-c", "pack.window=0", "bundle", "create", "--quiet", bundle.to_str().unwrap(), "base..main"];
    origin.git(&create);
    assert_eq!(shown(&elsewhere), "add|+docs/a.md|true ## One\n");
    elsewhere.run("replay diff old new --fail-on-change").exits(0).says("base commit is not at hand");

    // Git stores an edit of a large file as a delta, which cannot be read without the base.
    let text: String = (0..500).map(|n| format!("Line {n}\n")).collect();
    commit(origin.write("big.md", &text), "grow");
    origin.git(&["tag", "--force", "base"]);
    commit(origin.write("big.md", text + "More\n"), "edit");
    origin.git(&create[2..]);
    elsewhere.run("replay diff old new").exits(2).says("run this in a checkout that has");
}

#[test]
fn edits_are_compared_by_the_sections_they_add_and_remove() {
    let project = repository();
    commit(project.edit("guide.md", "Text.", "Words."), "one");
    export(&project, "old");
    commit(project.edit("guide.md", "Usage\n\nText.", "USAGE\n\nOthers."), "two");
    export(&project, "new");
    assert_eq!(found(&project, ""), "");
    commit(project.edit("guide.md", "## Limits\n", ""), "three");
    export(&project, "new");
    project.run("replay diff old new").says("the edit of guide.md now removes the section \"Limits\"");
}

#[test]
fn an_edit_that_drops_a_requirement_is_named() {
    let (project, record) = (repository(), "docs/specs/a/architecture.md");
    commit(project.write(record, "R1.1 and R1.2\n"), "record");
    project.git(&["tag", "--force", "base"]);
    for (side, text) in [("old", "R1.2, R1.1\n"), ("new", "R1.1\n")] {
        commit(project.write(record, text), "revise");
        export(&project, side);
    }
    project.run("replay diff old new").says("now drops the requirement \"R1.2\"");
}

#[test]
fn a_new_document_is_paired_with_a_new_one() {
    let project = repository();
    commit(project.write("zoo.md", "Text.\n"), "more");
    project.git(&["tag", "--force", "base"]);
    for (side, new, edited) in [("old", "a.md", "zoo.md"), ("new", "z.md", "guide.md")] {
        commit(project.write(new, "## Goals\n").edit(edited, "Text.", "Words."), "write");
        export(&project, side);
    }
    assert_eq!(found(&project, ""), "");
}

#[test]
fn edits_are_compared_by_the_markers_they_add_and_drop() {
    let project = repository();
    commit(project.write("notes.md", "<!-- bot:kept --> One.\n"), "notes");
    project.git(&["tag", "--force", "base"]);
    commit(project.write("notes.md", "<!-- bot:kept --> Two.\n[sdd-spec:done]\n"), "revise");
    export(&project, "old");
    for (text, expected) in [
        ("<!-- bot:kept --> One.\nSee [sdd-spec:done] here.\n", ""),
        ("<!-- bot:kept --> Two.\n", "sentinel removed sdd-spec:done"),
        ("Two.\n[sdd-spec:done]\n", "sentinel added bot:kept"),
    ] {
        commit(project.write("notes.md", text), "revise");
        export(&project, "new");
        assert_eq!(found(&project, ""), expected);
    }
    project.run("replay diff old new").says("the edit of notes.md now drops the marker \"bot:kept\"");
}
