//! `spectacles check`.

use crate::project::Project;

const SCRIPT: &str = "scenarios/x.rhai";
const EXPECTED: &str = "scenarios/x/expectations.yml";
const AGENT: &str = ".github/workflows/sdd-spec.md";
const CASE: &str = "fixtures/prompt-replay/sdd-spec/feature";

fn sound() -> Project {
    let project = Project::empty();
    project.run("init").exits(0);
    project.run("new x").exits(0);
    project
}

/// Asserts that these are all the problems: each one's file, and a part of its line, message and suggestion.
#[track_caller]
fn finds(project: &Project, expected: &[[&str; 4]]) {
    let report = project.run("check --json").exits(2).json();
    let problems = report["problems"].as_array().unwrap();
    for [file, snippet, message, suggestion] in expected {
        let parts = [("snippet", snippet), ("message", message), ("suggestion", suggestion)];
        let found = problems.iter().find(|problem| {
            problem["file"] == *file && parts.iter().all(|(key, part)| problem[key].as_str().unwrap().contains(*part))
        });
        let found = found.unwrap_or_else(|| panic!("{file}: {message:?} is not in {report:#}"));
        let line = usize::try_from(found["line"].as_u64().unwrap()).unwrap();
        assert_eq!(project.read(file).lines().nth(line - 1), found["snippet"].as_str());
    }
    assert_eq!(problems.len(), expected.len(), "{report:#}");
}

#[test]
fn what_ships_has_no_problems() {
    let project = Project::with(&["spectacles.yml", "scenarios", "fixtures", "stdlib", ".github"]);
    let report = project.run("check --json").exits(0).json();
    assert!(report["checked"].as_object().unwrap().values().all(|count| count.as_u64() >= Some(7)), "{report}");
}

#[test]
fn an_empty_folder_is_no_pass() {
    Project::empty().run("check").exits(2).says("spectacles init");
}

#[test]
fn mistakes_in_scripts_come_all_at_once() {
    let project = sound();
    let dead = "if false {\nsdd::finnish(1);\nexpect_eq(1);\nfixture::read(\"gone.txt\");\n}\n";
    project.write(SCRIPT, project.read(SCRIPT) + dead).write("scenarios/syntax.rhai", "let a = 1\nlet b = 2;");
    project.write("scenarios/bare.rhai", "\nfixture::issue();").write("scenarios/lost.rhai", "import \"sd\" as sd;");
    project
        .write("scenarios/lazy.rhai", "let a = 1;\nlet b = 2;\n")
        .write("scenarios/lazy/expectations.yml", "adr: required");
    finds(
        &project,
        &[
            [SCRIPT, "finnish", "unknown function", "`sdd::finish`"],
            [SCRIPT, "expect_eq(1)", "takes 3", "with 3"],
            [SCRIPT, "gone.txt", "cannot read the fixture file", "scenarios/x/"],
            ["scenarios/syntax.rhai", "let b", "Expecting ';'", "`;`"],
            ["scenarios/bare.rhai", "fixture::issue", "issue.md does not exist", "create it"],
            ["scenarios/lost.rhai", "import", "stdlib/sd.rhai", "./x"],
            ["scenarios/lazy.rhai", "let b", "never checks", "expect(issue"],
        ],
    );
    project
        .run("check")
        .exits(2)
        .says("--> scenarios/syntax.rhai:2:1")
        .says("help: ")
        .says("7 problems in 7 scenarios");
}

#[test]
fn names_that_rhai_would_confuse_are_refused_by_check_and_by_run() {
    for (code, message) in [
        ("const K = 1; fn f() { global::K }", "`global::K`"),
        ("const K = [1]; let f = || global::K.len();", "`global::K`"),
        ("import \"./_helper\" as look;", "already means stdlib/sdd/look.rhai"),
        ("import \"./_helper\" as github;", "would hide the built-in"),
        ("fn fail(why) {}", "would replace the built-in"),
    ] {
        let project = sound();
        project.write("scenarios/_helper.rhai", "fn help() {}").write(SCRIPT, project.read(SCRIPT) + code);
        finds(&project, &[[SCRIPT, code, message, " "]]);
        project.run("run x").exits(2).says(message);
    }
    let project = sound();
    project.write(SCRIPT, project.read(SCRIPT) + "import \"sdd/look\" as look;").run("check").exits(0);
}

#[test]
fn every_bad_entry_of_a_yaml_file_is_found_however_it_was_saved() {
    let text = "terminal_lable: x\nartifcts:\n- a\n- b\ntimeout: 30\nprs:\n  opend_min: 1\n  all_merged: true\n";
    for text in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        let project = sound();
        project.write(EXPECTED, text);
        let problems = project.run("check --json").exits(2).json()["problems"].clone();
        let said: Vec<&str> =
            problems.as_array().unwrap().iter().map(|one| one["suggestion"].as_str().unwrap()).collect();
        assert_eq!(said.len(), 4, "{problems:#}");
        for (said, part) in said.iter().zip(["`terminal_label`", "`artifacts`", "`30m`", "`opened_min`"]) {
            assert!(said.contains(part), "{said}");
        }
    }
}

#[test]
fn a_bad_config_hides_no_other_problem() {
    let project = sound();
    project.write(EXPECTED, "artifacts: [*.md]\n");
    let broken = [EXPECTED, "*.md", "", "quote"];
    project.write("spectacles.yml", "timout: 4m\ncost:\n  cap_usd: lots\nactions:\n  default_scenario: happy\n");
    finds(
        &project,
        &[
            broken,
            ["spectacles.yml", "timout", "unknown key", "`timeout`"],
            ["spectacles.yml", "cap_usd", "dollars", " "],
            ["spectacles.yml", "default_scenario", "no scenario `happy`", "happy-path-feature"],
        ],
    );
    project.write("spectacles.yml", "replay:\n\tprompts: x\n");
    finds(&project, &[broken, ["spectacles.yml", "prompts", "", "spaces"]]);
    project.run("check").says("checked once spectacles.yml can be read");
}

#[test]
fn a_long_issue_fails_check_and_only_warns_in_run() {
    let project = sound();
    let issue = |length: usize| format!("# Add a flag\n\n{}.\n", "é".repeat(length - 1));
    project.write("scenarios/x/issue.md", issue(200)).run("check").exits(0);
    project.write("scenarios/x/issue.md", issue(201));
    finds(&project, &[["scenarios/x/issue.md", "éé", "estimated 51 tokens", "200 characters"]]);
    project.run("run x").exits(0).says("over the budget of 50");
}

#[test]
fn a_stale_prompt_lock_is_found_until_the_replay_is_accepted() {
    let project = sound();
    project.edit(AGENT, "## Delivery\n", "\n## Delivery  \r\n\n").run("check").exits(0);
    project.edit(AGENT, "Include a section \"Goals\".\n", "");
    let locks = [CASE, "fixtures/prompt-replay/sdd-spec/vague"].map(|case| format!("{case}/prompt.lock"));
    finds(&project, &locks.each_ref().map(|lock| [lock, "\"Goals\"", "no longer matches", "replay run sdd-spec"]));
    project.run("replay run sdd-spec --sandbox").exits(0);
    project.run("replay accept sdd-spec").exits(0);
    project.run("check").exits(0);
}

#[test]
fn mistakes_in_agents_fixtures_and_the_simulation_come_all_at_once() {
    let project = sound();
    let (policy, calls) = (format!("{CASE}/policy.rhai"), "fixtures/prompt-replay/sdd-spec/vague/input/calls.jsonl");
    project.edit(&policy, "policy::compare", "policy::compar").write(calls, "\n{bad\n");
    project.write(".github/workflows/b.md", "---\non: issues\nimports:\n  - shared/no.md\n---\n");
    let orphan = "fixtures/prompt-replay/old/a/input/case.yml";
    project.write(orphan, "schema: 1\ntriger: 1\n").write("mine.rhai", "fn on_event(event) {\nnope()\n}");
    project.write("spectacles.yml", "sandbox: { pipeline: mine.rhai }");
    finds(
        &project,
        &[
            [&policy, "compar", "unknown function", "`policy::compare`"],
            [calls, "{bad", "key must be a string", " "],
            [".github/workflows/b.md", "shared/no.md", "does not exist", "path"],
            [".github/workflows/b.md", "on:", "no replay fixture for 1 agent: b", "replay.exempt"],
            [orphan, "schema", "serves no agent", "replay.sets"],
            [orphan, "triger", "unknown key", "`trigger`"],
            ["mine.rhai", "nope", "unknown function", " "],
        ],
    );
}

#[test]
fn a_fragment_that_no_replay_would_see_is_found() {
    let (project, workflow) = (sound(), ".github/workflows/prompt-replay.yml");
    let original = project.read(workflow);
    let with_filter = |filter: &str| project.write(workflow, original.replace("\".github/workflows/**.md\"", filter));
    for filter in ["'**'", "'.github/**/*.md'", "'**/workflows/**/[a-z-]+.md'"] {
        with_filter(filter).run("check").exits(0);
    }
    for filter in ["'.github/workflows/*.md'", "'**'\n      - '!**/shared/**'"] {
        finds(with_filter(filter), &[[workflow, "paths:", "shared/conventions.md would start no replay", "`paths`"]]);
    }
    with_filter("'**'").edit(AGENT, "- shared/conventions.md", "- acme/lib/shared/conventions.md@v1");
    finds(&project, &[[AGENT, "acme/lib", "not at hand", "`source`"]]);
}

#[test]
fn a_method_is_told_from_a_function_when_its_arguments_are_counted() {
    let project = sound();
    let dead =
        "fn twice(n) { this * n }\nif false {\n3.twice(2);\n3.twice();\nissue.close(1);\nissue.timestamp();\n}\n";
    project.write(SCRIPT, project.read(SCRIPT) + dead);
    finds(
        &project,
        &[
            [SCRIPT, "3.twice()", "takes 1", "with 1"],
            [SCRIPT, "issue.close(1)", "takes 0", "with 0"],
            [SCRIPT, "issue.timestamp()", "is not a method", "`timestamp()`"],
        ],
    );
}

#[test]
fn settings_that_would_stop_or_mislead_every_run_are_found() {
    let prices = "cost:\n  prices:\n    m: { input: PRICE, output: 1, cache_read: 0, cache_write: $0.50 }";
    for (config, snippet, message, suggestion) in [
        ("deploy:\n  compile: make", "compile", "nothing compiled", "`mode: locks`"),
        ("staging:\n  app: no-such-app", "no-such-app", "cannot read the staging app", "name a folder"),
        ("cost:\n  daily_usd: 10", "daily_usd", "none can start", "raise `daily_usd`"),
        ("cost:\n  cap_usd: 100", "cap_usd", "none can start", "lower `cap_usd`"),
        ("staging:\n  variables:\n    PYTHON: 3.10", "3.10", "the number 3.1", "in quotes"),
        ("cost:\n  runners:\n    ubuntu: -1", "ubuntu", "not an amount of dollars", ""),
        (&prices.replace("PRICE", ".nan"), ".nan", "not an amount of dollars", ""),
        (&prices.replace("PRICE", "-3"), "-3", "not an amount of dollars", ""),
    ] {
        let project = Project::empty();
        project.write("spectacles.yml", config);
        finds(&project, &[["spectacles.yml", snippet, message, suggestion]]);
    }
}
