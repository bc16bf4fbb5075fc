//! The example pipeline, which shares nothing with SDD but the binary.

use crate::project::Project;

#[test]
fn the_triager_passes_and_its_fault_is_caught() {
    let project = Project::of("examples/triager");
    let passed = project.run("run scenarios --json").exits(0).json();
    assert_eq!(passed["scenarios"][0]["final_state"], "bug");
    project
        .run("run scenarios --fault wrong-label")
        .exits(1)
        .says("in the phase triage")
        .says("expected bug, got enhancement");
}

#[test]
fn the_triager_replays_clean_until_its_label_changes() {
    let project = Project::of("examples/triager");
    project.run("replay run triager --sandbox --fail-on-change").exits(0);
    project.edit(".github/workflows/triager.md", "the label is `bug`", "the label is `question`");
    project.run("replay run triager --sandbox").exits(0).says(r#"the triager no longer adds the label "bug""#);
}
