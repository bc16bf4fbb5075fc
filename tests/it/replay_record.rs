//! `replay record`, from runs of the sandbox's pipeline.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::project::{Project, Ran, Runnable};
use crate::sandbox_staging::{REPO, Staging};

pub const CASE: &str = "fixtures/prompt-replay/sdd-spec/case";
const PROMPT: &str = "fixtures/sandbox/agents/sdd-spec.md";
const REQUEST: &str = "Add a `--shout` flag that prints the greeting in capitals.";

pub fn project() -> Project {
    Project::with(&["spectacles.yml", "fixtures/sandbox/agents"])
}

pub fn files(project: &Project, folder: &str) -> BTreeMap<String, String> {
    let entries =
        walkdir::WalkDir::new(project.path(folder)).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let name = |path: &std::path::Path| path.strip_prefix(project.path(folder)).unwrap().to_str().unwrap().to_owned();
    entries.map(|entry| (name(entry.path()), std::fs::read_to_string(entry.path()).unwrap())).collect()
}

pub fn yaml(project: &Project, name: &str) -> Value {
    serde_yaml::from_str(&project.read(&format!("{CASE}/input/{name}"))).unwrap()
}

/// A sandbox in which the spec agent has answered an issue, and that run.
fn answered(arguments: &[&str], body: &str) -> (Staging, Value) {
    let staging = Staging::for_full_path(arguments);
    staging.open(body);
    staging.settle();
    let has_artifacts =
        |run: &Value| staging.get(&format!("/actions/runs/{}/artifacts", run["id"]))["total_count"] != 0;
    let run = staging.runs("").into_iter().rfind(|run| run["name"] == "sdd-spec" && has_artifacts(run));
    (staging, run.unwrap())
}

fn record(project: &Project, staging: &Staging, rest: &str) -> Ran {
    project.against(&staging.server, &format!("replay record sdd-spec --repo sandbox/staging --case case {rest}")).ran()
}

#[test]
fn a_fixture_recorded_over_http_replays_clean_and_shows_an_edit() {
    let ((staging, run), project) = (answered(&[], REQUEST), project());
    let result = record(&project, &staging, &format!("{} --json", run["html_url"].as_str().unwrap())).exits(0).json();
    assert_eq!((&result["synthetic"], &result["not_captured"]), (&json!(true), &json!([])));
    assert_eq!(project.read(&format!("{CASE}/prompt.lock")), project.run("replay prompt sdd-spec").stdout);

    let about = yaml(&project, "case.yml");
    assert_eq!((&about["model"], &about["engine_version"]), (&json!("claude-sonnet-4-6"), &json!("2.1.156")));
    assert_eq!(about["expressions"]["github.event.issue.number"], "1");
    let input: Vec<String> = files(&project, &format!("{CASE}/input")).into_keys().collect();
    assert_eq!(input, ["calls.jsonl", "case.yml", "preamble.md", "thread.yml", "tools.json", "workspace/README.md"]);

    project.run("replay run sdd-spec --sandbox --fail-on-change").exits(0).says("no difference");
    project.edit(PROMPT, "Include a section \"Goals\".\n", "");
    project.run("replay run sdd-spec --sandbox --fail-on-change").exits(1).says("Goals");
}

#[test]
fn the_same_run_gives_the_same_bytes_however_it_is_named_and_whatever_happened_since() {
    let ((staging, run), project) = (answered(&[], REQUEST), project());
    record(&project, &staging, "").exits(0);
    let first = files(&project, CASE);
    let issue = &yaml(&project, "thread.yml")[0];
    assert_eq!(
        (&issue["labels"], &issue["comments"], &issue["sub_issues"]),
        (&json!(["sdd:spec"]), &json!(null), &json!(null))
    );

    staging.merge();
    assert_eq!(staging.labels(), json!(["sdd:triage"]));
    staging.server.write("PATCH", &format!("{REPO}/issues/1"), json!({ "state": "closed" }));
    for artifact in staging.get(&format!("/actions/runs/{}/artifacts", run["id"]))["artifacts"].as_array().unwrap() {
        let link = staging.server.request("admin", "GET", artifact["archive_download_url"].as_str().unwrap(), None);
        let zip = staging.server.send(staging.server.bare("GET", link.header("location"))).unwrap().bytes;
        project.write(&format!("download/{}.zip", artifact["name"].as_str().unwrap()), zip);
    }
    for source in [run["id"].to_string(), "download".to_owned()] {
        record(&project, &staging, &format!("{source} --force")).exits(0);
        assert_eq!(files(&project, CASE), first, "from {source}");
    }

    // By now the `activation` artifact has expired.
    staging.server.advance(25 * 3600);
    record(&project, &staging, &format!("{} --force", run["id"])).exits(0);
    assert_eq!(files(&project, CASE), first);
}

#[test]
fn a_run_on_a_pull_request_keeps_its_branch_as_it_was() {
    let ((staging, _), project) = (answered(&[], REQUEST), project());
    staging.say("writer", 3, "/revise Mention empty names.");
    record(&project, &staging, "").exits(0);
    let pull = &yaml(&project, "thread.yml")[0];
    let spec = pull["files"][0].as_str().unwrap();
    assert_eq!(pull["comments"].as_array().unwrap().last().unwrap()["body"], "/revise Mention empty names.");
    assert!(!project.read(&format!("{CASE}/input/branch/{spec}")).contains("empty names"));
    assert!(!project.path(&format!("{CASE}/input/workspace/{spec}")).exists());
    assert!(project.read(&format!("{CASE}/output/aw-edits.patch")).contains("empty names"));
}

#[test]
fn a_large_repository_is_kept_as_a_commit() {
    let (staging, project) = (Staging::for_full_path(&[]), project());
    let upload = json!({ "message": "Grow", "content": "QUFB".repeat(400_000) });
    let commit = staging.server.write("PUT", &format!("{REPO}/contents/big.txt"), upload)["commit"]["sha"].clone();
    staging.open(REQUEST);
    staging.settle();
    record(&project, &staging, "").exits(0);
    assert_eq!(yaml(&project, "case.yml")["commit"], commit);
    assert!(!project.path(&format!("{CASE}/input/workspace")).exists());
}

#[test]
fn a_fixture_is_replaced_only_by_force_and_keeps_its_policy() {
    let ((staging, _), project) = (answered(&[], REQUEST), project());
    record(&project, &staging, "").exits(0);
    project.write(&format!("{CASE}/policy.rhai"), "// mine\n").write(&format!("{CASE}/output/stale.txt"), "x");
    let before = files(&project, CASE);
    record(&project, &staging, "").exits(2).says("--force");
    staging.server.write(
        "POST",
        "/_sandbox/trouble",
        json!({ "path": "/issues/1", "times": 100, "kind": "server-error" }),
    );
    record(&project, &staging, "--force").exits(3);
    assert_eq!(files(&project, CASE), before);

    let (staging, _) = answered(&[], REQUEST);
    project.edit(PROMPT, "a colleague", "a stranger");
    record(&project, &staging, "--force").exits(0).says("The source has changed");
    let after = files(&project, CASE);
    assert_eq!((after["policy.rhai"].as_str(), after.get("output/stale.txt")), ("// mine\n", None));
    assert!(after["prompt.lock"].contains("issue #1 of sandbox/staging into a spec that a colleague"));
}

#[test]
fn refusals_write_nothing() {
    let ((staging, run), project) = (answered(&["--fault", "spec-crash"], REQUEST), project());
    record(&project, &staging, &run["id"].to_string()).exits(2).says("a failed run makes no baseline");
    record(&project, &staging, "").exits(2).says("no recent successful run");
    record(&project, &staging, "404").exits(2).says("has no run 404");
    record(&project, &staging, "nowhere").exits(2).says("neither a folder nor");
    project.against(&staging.server, "replay record sdd-spec").ran().exits(2).says("--repo");
    project.run("replay record sdd-spek").exits(2).says("the nearest is `sdd-spec`");
    for name in ["../out", "/out", "a/b", ".hidden", "..", "", "-x", "a\\b"] {
        project.run(&format!("replay record sdd-spec . --case={name}")).exits(2).says("start with a letter");
    }
    assert!(!project.path("fixtures/prompt-replay").exists());
}

#[test]
fn secrets_are_masked_in_every_file() {
    let key = format!("sk-ant-{}", "k".repeat(24));
    let token = Staging::start(&[]).server.token("admin");
    let ((staging, _), project) = (answered(&[], &format!("{key} and {token} both fail. {REQUEST}")), project());
    record(&project, &staging, "").exits(0);
    let files = files(&project, CASE);
    assert!(files.values().all(|text| !text.contains(&key) && !text.contains(&token)));
    assert!(files.values().filter(|text| text.contains("*** and *** both fail")).count() >= 3, "{files:#?}");
    // A mask must leave the files readable.
    project.run("replay run sdd-spec --sandbox").exits(0);
}

#[test]
fn a_bundle_without_its_base_is_recorded_as_edits_of_the_files_that_the_agent_saw() {
    let ((staging, run), project, clone) = (answered(&[], REQUEST), project(), Project::empty());
    record(&project, &staging, "").exits(0);
    let recorded = |path: &str| project.read(&format!("{CASE}/{path}"));
    project.write("run/aw-prompts/prompt.txt", recorded("input/preamble.md") + &recorded("prompt.lock"));
    let info = json!({ "workflow_name": "sdd-spec", "repository": "sandbox/staging", "run_id": run["id"] });
    project.write("run/aw_info.json", info.to_string());
    project.write("run/safeoutputs.jsonl", recorded("output/safeoutputs.jsonl"));
    clone.write("README.md", recorded("input/workspace/README.md")).commit();
    clone
        .write("README.md", format!("{}\n## Usage\n", clone.read("README.md").trim_end()))
        .write("new.md", "## New\n")
        .commit();
    let bundle = project.path("run/aw-x.bundle");
    clone.git(&["-c", "pack.window=0", "bundle", "create", "--quiet", bundle.to_str().unwrap(), "main~..main"]);

    record(&project, &staging, "run --force").exits(0).says("Not captured: the files that the agent deleted");
    assert_eq!(json!(files(&project, &format!("{CASE}/output/files"))), json!({ "new.md": "## New\n" }));
    assert_eq!(recorded("output/aw-edits.patch"), "diff --git a/README.md b/README.md\n@@ -1,0 +1,1 @@\n+## Usage\n");
}
