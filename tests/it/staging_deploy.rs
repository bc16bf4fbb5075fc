//! What a commit puts on staging.

use crate::project::{Project, Runnable};
use crate::rig::Rig;

const WRAPPER: &str = "\
jobs:
  route:
    steps:
      - uses: actions/checkout@v4
      - uses: sandbox/source-tools/lint@v1
      - uses: 'Sandbox/Source/.github/actions/route@v1.2'
  work:
    uses: sandbox/source/.github/workflows/worker.lock.yml@main # the agent
";

fn rig_with(deploy: &str) -> Rig {
    let rig = Rig::new();
    rig.project.edit("spectacles.yml", "deploy:\n", &format!("deploy:\n{deploy}\n"));
    rig.project.write("wrappers/worker.yml", WRAPPER).write(".github/workflows/worker.lock.yml", "committed");
    rig
}

fn deployed(rig: &Rig, name: &str) -> Option<String> {
    rig.file("main", &format!(".github/workflows/{name}"))
}

#[test]
fn wrappers_come_from_the_commit_and_are_pinned_to_it() {
    let rig = rig_with("  exclude: [side-*]");
    let sha = rig.project.write("wrappers/side-sync.yml", "on: push\n").commit();
    rig.project.write("wrappers/later.yml", "on: push\n").commit();
    rig.project.write("wrappers/worker.yml", "uncommitted");
    rig.play("work", "--keep --ref HEAD~1", 0);

    let pinned = WRAPPER.replace("@v1.2", &format!("@{sha}")).replace("@main", &format!("@{sha}"));
    assert_eq!(deployed(&rig, "worker.yml").unwrap(), pinned);
    assert_eq!(["side-sync.yml", "later.yml", "worker.lock.yml"].map(|name| deployed(&rig, name)), [None, None, None]);
}

#[test]
fn a_workflow_is_excluded_by_its_whole_name_with_or_without_the_extension() {
    let rig = rig_with("  exclude: [a.yml, b, c.v2, d.lock.yml]");
    let names = ["a.yml", "b.yaml", "b.v2.yml", "c.v2.yml", "c.yml", "d.yml"];
    for name in names {
        rig.project.write(&format!("wrappers/{name}"), "on: push\n");
    }
    rig.project.commit();
    rig.play("work", "--keep", 0);
    assert_eq!(
        names.into_iter().filter(|name| deployed(&rig, name).is_some()).collect::<Vec<_>>(),
        ["b.v2.yml", "c.yml"]
    );
}

#[test]
fn locks_are_copied_with_their_prompts_and_the_wrappers_call_the_copies() {
    let rig = rig_with("  mode: locks");
    rig.project
        .write(".github/workflows/worker.md", "prompt")
        .write(".github/workflows/release.yml", "on: push\n")
        .commit();
    rig.play("work", "--keep", 0);
    assert!(deployed(&rig, "worker.yml").unwrap().contains("uses: ./.github/workflows/worker.lock.yml # the agent"));
    assert_eq!(deployed(&rig, "worker.lock.yml").unwrap(), "committed");
    assert_eq!(deployed(&rig, "worker.md").unwrap(), "prompt");
    assert_eq!(deployed(&rig, "release.yml"), None);
}

#[test]
fn the_compiler_sees_pinned_imports_and_no_secrets() {
    let front = "imports:\n  - sandbox/source/shared/a.md@main\n  - other/repo/b.md@main\n";
    let source = format!("---\n{front}---\n- sandbox/source/prose.md@main\n");
    let rig = rig_with(
        "  mode: locks\n  compile: cd .github/workflows && { env; cat worker.md; } > worker.lock.yml && truncate -s 40M ../../tool",
    );
    let sha = rig.project.write(".github/workflows/worker.md", &source).commit();
    rig.command(&format!("run {} --keep", rig.script("work", ""))).env("MODEL_KEY", "hunter2").ran().exits(0);

    let lock = deployed(&rig, "worker.lock.yml").unwrap();
    assert!(lock.ends_with(&source.replace("a.md@main", &format!("a.md@{sha}"))), "{lock}");
    assert!(lock.contains("PATH=") && !lock.contains("hunter2") && !lock.contains("SPECTACLES_TOKEN"), "{lock}");
    assert_eq!(rig.project.read(".github/workflows/worker.lock.yml"), "committed");
}

#[test]
fn a_deployment_that_would_not_test_the_commit_is_refused_before_any_write() {
    let old_name = WRAPPER.replace("sandbox/source/.github/workflows", "sandbox/old-name/.github/workflows");
    for (deploy, wrapper, flags, message) in [
        ("  mode: locks\n  compile: echo bad frontmatter; false", WRAPPER, "", "bad frontmatter"),
        ("  compile: 'true'", WRAPPER, "", "needs `mode: locks`"),
        ("  exclude: ['*']", WRAPPER, "", "no workflow to deploy"),
        ("", "jobs:\n  work:\n    uses: ./.github/workflows/worker.lock.yml\n", "", "which is not deployed"),
        ("", &old_name, "", "add that name to `source`"),
        ("", WRAPPER, "--ref no-such-branch", "no-such-branch"),
    ] {
        let rig = rig_with(deploy);
        rig.project.write("wrappers/worker.yml", wrapper).commit();
        rig.run(&format!("run {} {flags}", rig.script("work", ""))).exits(2).says(message);
        assert_eq!(rig.writes(), [""; 0]);
    }
}

#[test]
fn a_broken_commit_fails_where_its_parent_passes() {
    let project = Project::with(&["spectacles.yml", "scenarios", "fixtures/sandbox/wrappers"]);
    project.commit();
    project.edit("fixtures/sandbox/wrappers/sdd-spec.yml", "name:", "# sandbox-fault: powers-through\nname:").commit();
    let run = |revision| project.run(&format!("run scenarios/needs-human-handoff.rhai --sandbox --ref {revision}"));
    run("HEAD").exits(1).says("in the phase spec");
    run("HEAD~1").exits(0);
}
