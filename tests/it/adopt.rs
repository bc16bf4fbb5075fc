//! `init`, `new`, `list`, the schemas, completions and `--help`.

use serde_json::{Value, json};

use crate::project::{Project, Runnable};

const REPLAY_WORKFLOW: &str = ".github/workflows/prompt-replay.yml";

fn initialised() -> Project {
    let project = Project::empty();
    project.run("init").exits(0);
    project
}

fn agent(imports: &str) -> String {
    format!("---\non:\n  workflow_call:\n  roles: all\nimports: [{imports}]\n---\nBe useful.\n")
}

fn yaml(project: &Project, path: &str) -> Value {
    serde_yaml::from_str(&project.read(path)).unwrap()
}

#[test]
fn in_an_empty_folder_the_next_steps_work_as_printed() {
    let project = Project::empty();
    let said = project.run("init").exits(0).stdout;
    let steps: Vec<&str> = said.lines().filter_map(|line| line.strip_prefix("  spectacles ")).collect();
    assert_eq!(steps.len(), 4, "{said}");
    for step in steps {
        project.run(step).exits(0);
    }
    project.run("run scenarios").exits(0).says("3 passed");
    project.edit(".github/workflows/sdd-spec.md", "Include a section \"Goals\".\n", "");
    project.run("replay run sdd-spec --sandbox --fail-on-change").exits(1).says("Goals");
}

#[test]
fn init_overwrites_nothing_and_a_second_one_writes_nothing() {
    let project = Project::empty();
    project.write(REPLAY_WORKFLOW, "mine").write("spectacles.yml", "scenarios: tests/e2e\n");
    project.run("init").exits(0).says("kept  spectacles.yml").says("wrote tests/e2e/happy-path-feature.rhai");
    assert_eq!(project.read(REPLAY_WORKFLOW), "mine");
    assert_eq!(project.read("spectacles.yml"), "scenarios: tests/e2e\n");
    project.commit();
    assert!(!project.run("init").exits(0).stdout.contains("wrote"));
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn init_finds_wrappers_old_names_and_fragments() {
    let project = Project::empty();
    project.write("lib/tone.md", "Be kind.\n").write(".github/workflows/triage.md", agent("old/name/lib/tone.md@main"));
    project.commit();
    let copied = "---\nsource: else/where/.github/workflows/copied.md@v1\non: issues\n---\nHello.\n";
    let wrapper = "jobs:\n  call:\n    uses: acme/bots/.github/workflows/triage.lock.yml@main\n";
    project.write(".github/workflows/triage.md", agent("acme/bots/lib/tone.md@main, other/repo/lib/x.md@v1"));
    project.write(".github/workflows/copied.md", copied).write("install/triage.yml", wrapper);

    let said = project.command("init").current_dir(project.path("lib")).ran().exits(0);
    said.says("other/repo/lib/x.md@v1 is not at hand").says("replay record copied --repo");
    let config = yaml(&project, "spectacles.yml");
    assert_eq!(config["source"], json!(["acme/bots", "old/name"]));
    assert_eq!(config["deploy"], json!({ "mode": "wrappers", "wrappers": "install" }));
    let filter = &yaml(&project, REPLAY_WORKFLOW)["on"]["pull_request"]["paths"];
    assert_eq!(*filter, json!([".github/workflows/**.md", "lib/**.md"]));
    assert!(!project.path("fixtures").exists(), "a repository with agents gets no demo");

    project.run("check").exits(2).says("no replay fixture for 2 agents: copied, triage").says("1 problem in");
    project.edit("spectacles.yml", "exempt: []", "exempt: [copied, triage]").run("check").exits(0);
}

#[test]
fn init_says_when_agents_lack_wrappers_and_keeps_other_workflows_off_staging() {
    let project = Project::empty();
    project.write(".github/workflows/triage.md", agent("")).run("init").exits(0).says("1 of them wait for");
    assert_eq!(yaml(&project, "spectacles.yml")["deploy"]["compile"], "gh aw compile");

    let project = Project::empty();
    project.write(".github/workflows/triage.md", agent("")).write(".github/workflows/triage.lock.yml", "on: push\n");
    project.write(".github/workflows/route.yml", "jobs:\n  a:\n    uses: ./.github/workflows/triage.lock.yml\n");
    project.write(".github/workflows/release.yml", "on: push\n").run("init").exits(0);
    let exclude = ["release", "e2e-dispatch", "prompt-replay", "replay-review"];
    let deploy = json!({ "mode": "locks", "wrappers": ".github/workflows", "exclude": exclude });
    assert_eq!(yaml(&project, "spectacles.yml")["deploy"], deploy);
}

#[test]
fn init_writes_the_shipped_workflows() {
    let (project, shipped) = (initialised(), Project::with(&[".github"]));
    for path in ["workflows/e2e-dispatch.yml", "workflows/replay-review.yml", "actions/spectacles/action.yml"] {
        assert_eq!(project.read(&format!(".github/{path}")), shipped.read(&format!(".github/{path}")));
    }
    assert_eq!(yaml(&project, REPLAY_WORKFLOW)["jobs"], yaml(&shipped, REPLAY_WORKFLOW)["jobs"]);
}

#[test]
fn new_needs_no_init_and_refuses_bad_and_taken_names() {
    let project = Project::empty();
    project.run("new first").exits(0);
    project.run("run first").exits(0);
    project.run("new FIRST").exits(2).says("already exists");
    for name in ["../out", "a/b", "_hidden", ".dot"] {
        project.run(&format!("new {name}")).exits(2).says("use letters");
    }
    project.run("new second --from none").exits(2).says("no scenario `none`");
}

#[test]
fn with_its_own_pipeline_new_copies_a_scenario() {
    let project = Project::empty();
    project.write("spectacles.yml", "sandbox: { pipeline: mine.rhai }");
    project.write("mine.rhai", "fn on_event(event) { [] }\nfn on_job(run) {}");
    project.write("scenarios/a.rhai", "expect(true, \"it\");").write("scenarios/a/note.txt", "hi");
    project.run("new b").exits(0);
    assert_eq!(project.read("scenarios/b.rhai"), project.read("scenarios/a.rhai"));
    assert_eq!(project.read("scenarios/b/note.txt"), "hi");
}

#[test]
fn commands_work_from_a_subfolder() {
    let project = initialised();
    let run = |arguments| project.command(arguments).current_dir(project.path(".github/workflows")).ran().exits(0);
    for arguments in ["new deep", "check", "run deep", "run scenarios/deep.rhai", "replay run --all --sandbox"] {
        run(arguments);
    }
    project.write("scenarios/broken.rhai", "let");
    let listed = run("list --json").json();
    assert_eq!(listed["scenarios"][0], json!({ "name": "broken", "description": null }));
    assert_eq!(listed["fixtures"][0]["name"], "sdd-spec/feature");
    run("list").says("A clear request gets a spec PR").says("becomes a full spec. (synthetic)").says("has a problem");
}

#[test]
fn the_committed_schemas_are_current_and_the_yaml_files_point_at_them() {
    let (project, committed) = (initialised(), Project::with(&["schemas"]));
    project.run("new x").exits(0);
    for (kind, schema, file) in [
        ("config", "schemas/spectacles.schema.json", "spectacles.yml"),
        ("expectations", "schemas/expectations.schema.json", "scenarios/x/expectations.yml"),
        ("expectations", "schemas/expectations.schema.json", "scenarios/happy-path-feature/expectations.yml"),
    ] {
        let printed = project.run(&format!("schema {kind}")).exits(0).stdout;
        assert!(printed == committed.read(schema), "stale: run `cargo run -- schema {kind} > {schema}`");
        let text = project.read(file);
        let pointer = text.lines().next().unwrap().strip_prefix("# yaml-language-server: $schema=").unwrap();
        assert_eq!(std::fs::read_to_string(project.path(file).with_file_name(pointer)).unwrap(), printed);
    }
}

#[test]
fn every_config_key_has_a_description_and_is_in_the_manual() {
    let project = Project::with(&["docs/configuration.md"]);
    let mut open = vec![(String::new(), project.run("schema config").json())];
    while let Some((prefix, schema)) = open.pop() {
        for (key, below) in schema["properties"].as_object().unwrap() {
            assert!(below["description"].is_string(), "{prefix}{key} has no doc comment");
            match below.get("properties") {
                Some(_) => open.push((format!("{prefix}{key}."), below.clone())),
                None => assert!(project.read("docs/configuration.md").contains(&format!("`{prefix}{key}`")), "{key}"),
            }
        }
    }
}

#[test]
fn every_command_has_exit_codes_and_examples_with_real_flags() {
    let (project, mut open, mut seen) = (Project::empty(), vec![String::new()], 0);
    while let Some(command) = open.pop() {
        let help = project.run(&format!("{command} --help")).exits(0).says("Exit codes:\n  0 ").stdout;
        let section = |title| help.split(title).nth(1).unwrap_or_default().split("\n\n").next().unwrap().lines();
        let names = section("Commands:\n").filter(|line| !line.starts_with("   "));
        let names = names.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help");
        open.extend(names.map(|name| format!("{command} {name}")));
        assert!(help.contains(&format!("Examples:\n  spectacles{command}")), "{help}");
        let options = help.split("Examples:").next().unwrap();
        let examples = section("Examples:\n").filter_map(|line| line.trim().split("  ").next());
        for flag in examples.flat_map(str::split_whitespace).filter(|word| word.starts_with("--")) {
            assert!(help.contains("Commands:") || options.contains(flag), "{command} has no {flag}");
        }
        seen += 1;
    }
    assert!(seen > 30, "only {seen} commands were found");
}

#[test]
fn bash_completes_commands() {
    let project = Project::empty();
    project.write("completions", project.run("completions bash").exits(0).stdout);
    let script = r#". ./completions; COMP_WORDS=(spectacles replay aff); COMP_CWORD=2
        _spectacles spectacles aff replay; echo "${COMPREPLY[@]}""#;
    assert_eq!(project.program("bash").args(["-c", script]).ran().exits(0).stdout, "affected\n");
    assert!(!project.run("completions zsh").exits(0).says("#compdef spectacles").stdout.contains("': :"));
}
