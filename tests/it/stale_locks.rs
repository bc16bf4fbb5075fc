//! A lock file whose prompt lags behind the commit's sources stops `run`.

use crate::project::{Project, Ran};
use crate::prompts::agent;
use crate::scripted;

const FRAGMENT: &str = "shared/f.md";
const LOCK: &str = ".github/workflows/a.lock.yml";
const SOURCE: &str = ".github/workflows/a.md";
const COMPILED: &str = "<system>\nBuilt in.\n</system>\nBe brief.\nUse __GH_AW_INPUTS_SIZE__.\n{{#if __GH_AW_EXPR_1A2B3C4D__ }}Greet.{{/if}}\nBody.";

fn heredoc(prompt: &str) -> String {
    let script = format!("cat << 'GH_AW_PROMPT_1_EOF'\n{prompt}\nGH_AW_PROMPT_1_EOF").replace('\n', "\n          ");
    lock(&format!("        run: |\n          {script}\n"))
}

fn variables(prompt: &str) -> String {
    let chunks = prompt.split_inclusive('\n').enumerate();
    lock(&chunks.map(|(n, chunk)| format!("          GH_AW_PROMPT_CONTENT_{n:04}: {chunk:?}\n")).collect::<String>())
}

fn lock(rest: &str) -> String {
    let head = "on: workflow_call\njobs:\n  activation:\n    steps:\n      - env:\n";
    format!("{head}          GH_AW_INPUTS_SIZE: ${{{{ inputs.size }}}}\n{rest}")
}

fn project(lock: &str) -> Project {
    let project = scripted::project("expect(true, \"nothing\");");
    let wrapper = format!("on: workflow_dispatch\njobs:\n  a:\n    uses: sandbox/source/{LOCK}@main\n");
    project.write("wrappers/idle.yml", wrapper).write(LOCK, lock);
    project.write(SOURCE, agent("inlined-imports: true\nimports: [sandbox/source/shared/f.md@main]", "Body."));
    project.write(FRAGMENT, "Be brief.\n<!-- why -->\nUse ${{ inputs.size }}.\n\n{{#if github.actor}}Greet.{{/if}}\n");
    project
}

fn run(project: &Project, flags: &str) -> Ran {
    project.commit();
    project.run(&format!("run s.rhai --sandbox --ref HEAD {flags}"))
}

#[test]
fn a_fresh_lock_runs_and_an_edit_stops_it_in_either_form() {
    for lock in [heredoc(COMPILED), variables(COMPILED)] {
        run(&project(&lock), "").exits(0);
        for (path, from, to, reason) in [
            (FRAGMENT, "Be brief.\n", "Be brief.\nBe kind.\n", "a: its lock file lacks \"Be kind.\""),
            (FRAGMENT, "Be brief.\n", "", "a: its lock file still has \"Be brief.\""),
            (FRAGMENT, "Greet.", "Wave.", "Greet."),
            (FRAGMENT, "inputs.size", "inputs.limit", "lacks \"${{ inputs.limit }}\""),
            (SOURCE, "Body.", "", "still has \"Body.\""),
        ] {
            let ran = run(project(&lock).edit(path, from, to), "").exits(3).says(reason).says("gh aw compile");
            assert_eq!(ran.stdout, "", "no scenario may start");
        }
    }
}

#[test]
fn allowing_a_stale_lock_is_said_in_the_report() {
    let project = project(&heredoc(COMPILED));
    let ran = run(project.edit(FRAGMENT, "brief", "long"), "--allow-stale-lock").exits(0);
    assert!(ran.stdout.contains("stale lock files ran"), "{}", ran.stdout);
    let warnings = run(&project, "--allow-stale-lock --json").json()["scenarios"][0]["warnings"].to_string();
    assert!(warnings.contains("a: its lock file still has"), "{warnings}");
}

#[test]
fn a_runtime_import_lock_follows_edits_but_not_new_imports() {
    let project = project(&heredoc(&format!("</system>\n{{{{#runtime-import {SOURCE}}}}}")));
    run(project.write(SOURCE, agent("", "Anything, ${{ vars.NEW }}.")), "").exits(0);
    project.write(".github/workflows/g.md", "New rule.").write(SOURCE, agent("imports: [g.md]", "Anything."));
    run(&project, "").exits(3).says("lacks \"New rule.\"");
}

#[test]
fn text_from_another_repository_is_passed_over_with_a_warning() {
    let project = project(&heredoc(&COMPILED.replace("Body.", "Foreign.\nBody.")));
    run(project.edit(SOURCE, "@main]", "@main, other/lib/x.md@v1]"), "")
        .exits(0)
        .says("that part of its lock is unchecked");
    run(project.edit(SOURCE, "Body.", "Other."), "").exits(3);
}

#[test]
fn a_lock_that_cannot_be_checked_stops_the_run_unless_nothing_calls_it() {
    let project = project("jobs: {}");
    run(&project, "").exits(3).says("no prompt was found");
    std::fs::remove_file(project.path(LOCK)).unwrap();
    run(&project, "").exits(3).says("a: it has no lock file");
    run(project.write("wrappers/idle.yml", "on: workflow_dispatch\n"), "").exits(0);
}
