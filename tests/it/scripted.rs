//! Small scripts, run in a scratch project.

use serde_json::{Value, json};

use crate::project::{Project, Ran};
use crate::server::Server;

pub const STAGING: &str = "/repos/sandbox/staging";
pub const OPEN_ISSUE: &str = r#"let issue = github::open_issue(#{ title: "An issue" });"#;
/// Opens `pr`, which adds `notes/new.md`.
pub const OPEN_PULL: &str = r#"
    let base = github::request("GET", "git/ref/heads/main").body.object.sha;
    github::request("POST", "git/refs", #{ ref: "refs/heads/topic/one", sha: base });
    github::request("PUT", "contents/notes/new.md", #{ message: "Add", content: "IyMgR29hbHMK", branch: "topic/one" });
    let pr = github::item(github::request("POST", "pulls", #{ title: "A PR", head: "topic/one", base: "main" }).body.number);
"#;

/// A project whose scenario `s` is `script`, and whose one workflow no pipeline reacts to.
pub fn project(script: &str) -> Project {
    let project = Project::empty();
    project.write("spectacles.yml", "source: sandbox/source\nsandbox: { workflows: wrappers, pipeline: idle.rhai }\n");
    project.write("idle.rhai", "fn on_event(event) {}\nfn on_job(run) {}\n");
    project.write("wrappers/idle.yml", "on: workflow_dispatch\n").write("s.rhai", script);
    project
}

/// Runs `script` in a sandbox where nothing happens by itself.
pub fn play(script: &str) -> Ran {
    project(script).run("run s.rhai --sandbox")
}

/// Each row is a script, its exit code, and something that the run must say.
#[track_caller]
pub fn play_all(rows: &[(&str, i32, &str)]) {
    for (script, code, text) in rows {
        println!("script: {script}");
        play(script).exits(*code).says(text);
    }
}

/// The command that runs a committed `project` against `server`.
pub fn staged(project: &Project, server: &Server, flags: &str) -> std::process::Command {
    project.commit();
    project.against(server, &format!("run s.rhai --staging sandbox/staging {flags}"))
}

pub fn trouble(server: &Server, method: &str, path: &str, kind: &str, times: u32) {
    server.write("POST", "/_sandbox/trouble", json!({ "method": method, "path": path, "kind": kind, "times": times }));
}

/// The requests that `server` got with this method and this end of a path.
pub fn requests(server: &Server, method: &str, path: &str) -> Vec<Value> {
    let fits = |request: &&Value| request["method"] == method && request["path"].as_str().unwrap().ends_with(path);
    server.get("/_sandbox/requests").as_array().unwrap().iter().filter(fits).cloned().collect()
}
