//! The shipped scenarios catch each fault of the simulated pipeline, and bear its harmless variations.

use crate::project::Project;
use crate::rig::assert_mentions;

/// The fault, the scenario that catches it, the phase that it names, and part of the explanation.
const FAULTS: [[&str; 4]; 16] = [
    ["spec-no-file", "happy-path-feature", "spec", "to write docs/specs/"],
    ["powers-through", "needs-human-handoff", "spec", "spec PRs for an issue that needs a human"],
    ["spec-crash", "needs-human-handoff", "spec", "sdd-spec failed in the job"],
    ["revise-no-push", "revise-loop-spec", "revise", "a new commit on the spec PR"],
    ["revise-second-pr", "revise-loop-spec", "revise", "spec PRs"],
    ["startup-failure", "happy-path-feature", "spec", "could not start"],
    ["spec-touches-code", "happy-path-feature", "spec", "greet.sh"],
    ["merge-closes-tracker", "happy-path-feature", "spec", "not to close the tracking issue"],
    ["agent-skipped", "happy-path-feature", "architecture", "its agent job was skipped"],
    ["sub-issue-left-open", "happy-path-feature", "architecture", "closes"],
    ["plan-silent", "happy-path-feature", "plan", "the plan comment"],
    ["duplicate-tasks", "happy-path-feature", "tasks", "created twice"],
    ["execute-empty-pr", "happy-path-bug", "execute", "it is empty"],
    ["execute-cancelled", "happy-path-bug", "execute", "no run took its place"],
    ["cascade-stall", "dispatch-cascade", "execute", "stalled"],
    ["approval-swallowed", "fast-path", "execute", "the approval to start the work"],
];

#[test]
fn every_fault_is_caught_in_its_phase() {
    let project = Project::with(&["scenarios"]);
    for (seed, [fault, scenario, phase, explanation]) in FAULTS.into_iter().enumerate() {
        let run = format!("run scenarios/{scenario}.rhai --sandbox --json --fault {fault} --seed {seed}");
        let result = &project.run(&run).exits(1).json()["scenarios"][0];
        assert_eq!(result["failed_phase"], phase, "{fault}");
        assert_mentions(&result["failures"][0]["message"], &[explanation]);
    }
}

#[test]
fn scenarios_pass_under_harmless_variations() {
    let project = Project::with(&["scenarios"]);
    for (seed, (scenario, variations)) in [
        ("revise-loop-spec", "sentinel-kept,review-skipped,spike,slow-runners"),
        ("happy-path-bug", "random"),
        ("plan-before-tree", "spike"),
        ("happy-path-feature", "review-comment,adr"),
        ("dispatch-cascade", "review-comment"),
        ("fast-path", "review-skipped,slow-runners"),
        ("needs-human-handoff", "slow-runners"),
    ]
    .into_iter()
    .enumerate()
    {
        let is_slow = ["slow-runners", "spike", "random"].iter().any(|slow| variations.contains(slow));
        let timeout = if is_slow { "--timeout 2h" } else { "" };
        let flags = format!("--sandbox --variation {variations} --seed {seed} {timeout}");
        project.run(&format!("run scenarios/{scenario}.rhai {flags}")).exits(0);
    }
}

#[test]
fn the_status_comment_does_not_say_why_a_human_is_needed() {
    let project = Project::with(&["scenarios", "fixtures/sandbox"]);
    let reason = r#"jobs::hand_off(issue.number, "I cannot write"#;
    let status = r#"#{ keep_html_comments: true } + jobs::hand_off(issue.number, "<!-- sdd-status -->"#;
    project.edit("fixtures/sandbox/spec.rhai", reason, status);
    project.run("run needs-human-handoff").exits(1).says("a comment that says why");
}
