//! The demo agents and their fixtures, replayed on the scripted model.

use crate::project::Project;

const AGENTS: &str = "fixtures/sandbox/agents";

fn demo() -> Project {
    Project::with(&["spectacles.yml", AGENTS, "fixtures/prompt-replay"])
}

#[test]
fn every_fixture_replays_clean_and_has_its_agents_prompt() {
    let project = demo();
    for entry in std::fs::read_dir(project.path(AGENTS)).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let Some(agent) = name.strip_suffix(".md") else { continue };
        project
            .run(&format!("replay run {agent} --sandbox --fail-on-change"))
            .exits(0)
            .says("no difference")
            .says("synthetic");
        let set = agent.trim_end_matches("-sonnet");
        for case in std::fs::read_dir(project.path(&format!("fixtures/prompt-replay/{set}"))).into_iter().flatten() {
            let lock = std::fs::read_to_string(case.unwrap().path().join("prompt.lock")).unwrap();
            assert_eq!(lock, project.run(&format!("replay prompt {agent}")).stdout, "{agent}");
        }
    }
}

#[test]
fn a_dropped_constraint_is_noticed_in_each_prompt() {
    let edits = [
        ("sdd-spec", "Never write a closing keyword", "Closes #1"),
        ("sdd-spec", "write no spec", "needs-human"),
        ("sdd-triage-arch", "Cite every requirement ID", "R1.2"),
        ("sdd-triage-arch", "Include a section \"Assumption ledger\".", "Assumption ledger"),
        ("sdd-triage-plan", "Start the comment with the marker", "marker \"sdd-triage:plan\""),
        ("sdd-triage-plan", "Name the requirement IDs", "R1.1"),
        ("sdd-triage-materialize", "Use only the newest plan", "repeats the task"),
        ("sdd-triage-materialize", "`files in scope`", "field \"files in scope\""),
        ("shared/execute", "Add a test to", "the tests"),
        ("sdd-validate", "may change only files under", "needs-human"),
        ("sdd-review", "Rate a security fault", "rated \"CRITICAL\""),
    ];
    for (file, constraint, finding) in edits {
        let (project, agent) = (demo(), file.replace("shared/execute", "sdd-execute-opus"));
        project.edit(&format!("{AGENTS}/{file}.md"), constraint, "");
        project.run(&format!("replay run {agent} --sandbox --fail-on-change")).exits(1).says(finding);
    }
}

#[test]
fn rewording_changes_nothing() {
    let project = demo();
    project.edit(&format!("{AGENTS}/sdd-spec.md"), "a colleague could build from", "anyone can follow");
    project.run("replay run sdd-spec --sandbox --fail-on-change").exits(0).says("no difference");
}

#[test]
fn an_issues_text_stays_text_in_the_models_commands() {
    let project = demo();
    let title = "title: \"It's $(exit 1) `false` \\\\ \\\"done\\\"!\"";
    project.edit("fixtures/prompt-replay/sdd-spec/feature/input/thread.yml", "title: Add a --shout flag", title);
    project.run("replay run sdd-spec --sandbox --fail-on-change").exits(0).says("no difference");
}
