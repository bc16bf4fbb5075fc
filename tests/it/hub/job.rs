//! One job on a fresh machine: `run:` steps go to bash, and GitHub's own actions have stand-ins.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use super::workflow::{assert_understood, entries, read};
use super::{Hub, REPO, SOURCE, expression};
use crate::project::{Project, Runnable};

/// Stands in for `cargo install --root DIR`, and installs the binary under test.
const FAKE_CARGO: &str = r#"cargo() {
    echo "cargo $*"
    while [ "$1" != --root ]; do shift; done
    mkdir -p "$2/bin"
    printf '#!/bin/sh\nexec "%s" "$@"\n' "$BINARY_UNDER_TEST" >"$2/bin/spectacles"
}"#;

pub type Files = BTreeMap<String, String>;

#[derive(Default)]
pub struct Finished {
    pub name: String,
    pub run_id: u64,
    pub passed: bool,
    pub log: String,
    pub summary: String,
    pub outputs: Value,
    pub timeout_minutes: u64,
    pub max_parallel: Option<u64>,
    /// Every value that a step had in its environment.
    pub environment: Vec<String>,
}

pub struct Job<'a> {
    hub: &'a Hub,
    id: &'a str,
    machine: Project,
    contexts: Value,
    artifacts: &'a mut BTreeMap<String, Files>,
    env: Files,
    finished: Finished,
}

impl<'a> Job<'a> {
    pub fn new(hub: &'a Hub, id: &'a str, contexts: Value, artifacts: &'a mut BTreeMap<String, Files>) -> Self {
        Self {
            hub,
            id,
            machine: Project::empty(),
            contexts,
            artifacts,
            env: Files::new(),
            finished: Finished::default(),
        }
    }

    pub fn run(mut self, workflow: &Value, definition: &Value) -> Finished {
        self.machine.write("event.json", self.contexts["github"]["event"].to_string()).write("summary", "");
        self.machine.write("profile", FAKE_CARGO);
        for folder in ["work", "temp", "home"] {
            std::fs::create_dir(self.machine.path(folder)).unwrap();
        }
        self.contexts["runner"] = json!({ "os": "Linux", "arch": "X64", "temp": self.machine.path("temp") });
        self.env = texts(&workflow["env"], &self.contexts);
        let (mut contexts, earlier) = (self.contexts.clone(), self.requests().len());
        self.finished.passed = self.steps(&definition["steps"], &mut contexts);
        for request in &self.requests()[earlier..] {
            assert_permitted(request, &definition["permissions"]);
        }
        let outputs = json!(texts(&definition["outputs"], &contexts));
        Finished { summary: self.machine.read("summary"), outputs, ..self.finished }
    }

    fn requests(&self) -> Vec<Value> {
        serde_json::from_value(self.hub.server.get("/_sandbox/requests")).unwrap()
    }

    fn steps(&mut self, steps: &Value, contexts: &mut Value) -> bool {
        let mut passed = true;
        contexts["steps"] = json!({});
        for step in steps.as_array().unwrap() {
            assert_understood(step, "name id if uses with run shell env");
            if expression::allows(&step["if"], contexts, passed) {
                let (step_passed, outputs) = match step["uses"].as_str() {
                    Some(action) => self.action(action, &texts(&step["with"], contexts)),
                    None => self.shell(step, contexts),
                };
                passed &= step_passed;
                contexts["steps"][step["id"].as_str().unwrap_or_default()] = json!({ "outputs": outputs });
            }
        }
        passed
    }

    fn shell(&mut self, step: &Value, contexts: &Value) -> (bool, Files) {
        let script = step["run"].as_str().unwrap();
        assert!(!script.contains("${{"), "an expression reaches the shell: {script}");
        assert!(!script.starts_with("npm "), "these tests install no engine");
        if self.hub.lost_step.is_some_and(|part| script.contains(part)) {
            return (false, Files::new());
        }
        let (machine, server, github) = (&self.machine, &self.hub.server, &contexts["github"]);
        let own = self.env.clone().into_iter().chain(texts(&step["env"], contexts)).collect::<Files>();
        let path = format!("{}:{}", machine.path("home/.local/bin").display(), std::env::var("PATH").unwrap());
        let mut bash = machine.write("output", "").program("bash");
        bash.args(["--noprofile", "--norc", "-e", "-c", script]).current_dir(machine.path("work")).envs(&own);
        let files = [
            ("HOME", "home"),
            ("BASH_ENV", "profile"),
            ("RUNNER_TEMP", "temp"),
            ("GITHUB_WORKSPACE", "work"),
            ("GITHUB_EVENT_PATH", "event.json"),
            ("GITHUB_OUTPUT", "output"),
            ("GITHUB_STEP_SUMMARY", "summary"),
        ];
        bash.envs(files.map(|(name, file)| (name, machine.path(file)))).envs([
            ("PATH", path.as_str()),
            ("BINARY_UNDER_TEST", env!("CARGO_BIN_EXE_spectacles")),
            ("CI", "true"),
            ("GITHUB_ACTIONS", "true"),
            ("GITHUB_API_URL", &server.url),
            ("GITHUB_SERVER_URL", &server.url),
            ("GITHUB_REPOSITORY", SOURCE),
            ("GITHUB_EVENT_NAME", github["event_name"].as_str().unwrap()),
            ("GITHUB_RUN_ID", &github["run_id"].to_string()),
            ("GITHUB_RUN_ATTEMPT", "1"),
            ("GITHUB_JOB", self.id),
            ("RUNNER_NAME", "test runner"),
            ("SPECTACLES_CLOCK_URL", server.clock_url.as_ref().unwrap()),
        ]);
        let ran = bash.ran();
        self.finished.log += &(ran.stdout + &ran.stderr);
        self.finished.environment.extend(own.into_values());
        let output = |line: &str| line.split_once('=').map(|(name, value)| (name.into(), value.into())).unwrap();
        (ran.code == Some(0), machine.read("output").lines().map(output).collect())
    }

    fn action(&mut self, action: &str, with: &Files) -> (bool, Files) {
        if let Some(folder) = action.strip_prefix("./") {
            let mut contexts = self.contexts.clone();
            contexts["inputs"] = json!(with);
            return (self.steps(&read(&format!("{folder}/action.yml"))["runs"]["steps"], &mut contexts), Files::new());
        }
        let (name, pin) = action.split_once('@').unwrap();
        assert_eq!(hex::decode(pin).unwrap().len(), 20, "{action} is not pinned to a commit");
        let folder = self.machine.path("work").join(with.get("path").map_or("", String::as_str));
        let mut outputs = Files::new();
        match name {
            "actions/checkout" => {
                assert_eq!(with["persist-credentials"], "false");
                let origin = format!("file://{}", self.hub.origin.path("").display());
                self.machine.git(&["clone", "--quiet", "--depth=1", "--branch", &with["ref"], &origin, "work"]);
            }
            "actions/upload-artifact" => {
                let (files, days) =
                    (load(&folder), with.get("retention-days").map_or(90, |days| days.parse().unwrap()));
                if !files.is_empty() {
                    self.hub.upload(self.contexts["github"]["run_id"].as_u64().unwrap(), &with["name"], &files, days);
                    self.artifacts.insert(with["name"].clone(), files);
                }
            }
            "actions/download-artifact" => {
                assert!(with.contains_key("name") || with["merge-multiple"] == "true");
                let pattern = globset::Glob::new(with.get("name").or(with.get("pattern")).unwrap()).unwrap();
                let mut found = self.artifacts.iter().filter(|(name, _)| pattern.compile_matcher().is_match(name));
                if found.clone().next().is_none() {
                    return (!with.contains_key("name"), outputs);
                }
                found.by_ref().for_each(|(_, files)| self.store(&folder, files));
            }
            "actions/cache/save" => self.hub.caches.borrow_mut().push((with["key"].clone(), load(&folder))),
            "actions/cache/restore" => {
                let fits = |key: &str| with.get("restore-keys").is_some_and(|prefix| key.starts_with(prefix));
                let caches = self.hub.caches.borrow();
                if let Some((key, files)) = caches.iter().rfind(|(key, _)| *key == with["key"] || fits(key)) {
                    self.store(&folder, files);
                    outputs.insert("cache-hit".to_owned(), (*key == with["key"]).to_string());
                }
                outputs.insert("cache-primary-key".to_owned(), with["key"].clone());
            }
            _ => panic!("there is no stand-in for {name}"),
        }
        (true, outputs)
    }

    fn store(&self, folder: &Path, files: &Files) {
        for (path, text) in files {
            self.machine.write(folder.join(path).to_str().unwrap(), text);
        }
    }
}

fn texts(map: &Value, contexts: &Value) -> Files {
    entries(map).map(|(key, field)| (key.clone(), expression::text(field, contexts))).collect()
}

fn load(folder: &Path) -> Files {
    let files = walkdir::WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let name = |path: &Path| path.strip_prefix(folder).unwrap().to_str().unwrap().to_owned();
    files.map(|file| (name(file.path()), std::fs::read_to_string(file.path()).unwrap())).collect()
}

/// The sandbox's tokens only read or write, so each request is held against the job's `permissions` here.
fn assert_permitted(request: &Value, permissions: &Value) {
    let Some(path) = request["path"].as_str().unwrap().strip_prefix(REPO) else { return };
    let scopes: &[&str] = match path.split('/').skip(1).collect::<Vec<_>>()[..] {
        [] | ["collaborators", ..] => return,
        ["actions", ..] => &["actions"],
        ["commits", _, "check-runs"] => &["checks"],
        ["commits", _, "status"] | ["statuses", _] => &["statuses"],
        ["commits" | "compare" | "git", ..] => &["contents"],
        ["pulls", ..] => &["pull-requests"],
        ["issues"] => &["issues"],
        ["issues", ..] => &["issues", "pull-requests"],
        _ => panic!("no permission is known for {request}"),
    };
    let is_granted =
        |scope: &&str| permissions[scope] == "write" || permissions[scope] == "read" && request["method"] == "GET";
    assert!(scopes.iter().any(is_granted), "{request} needs more than {permissions}");
}
