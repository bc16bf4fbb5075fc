//! A small project and a served sandbox whose pipeline does what an issue's title says.

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::SignedDuration;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::project::{Project, Ran, Runnable};
pub use crate::sandbox_staging::REPO;
use crate::server::Server;

pub const STATE: &str = "spectacles/state";
const SEAT: &str = "test";

const CONFIG: &str = "\
source: sandbox/source
deploy:
  wrappers: wrappers
staging:
  repositories: [sandbox/staging]
  app: app
";

const PIPELINE: &str = r#"
fn on_event(event) {
    if event.name != "issues" || event.action != "opened" || event.actor.is_app { return; }
    let agent = #{ workflow: "worker", job: #{ name: "work", agent: #{ id: "worker" } } };
    let endless = #{ workflow: "worker", job: #{ name: "spin", seconds: 900000 } };
    switch event.issue.title {
        "unheard" => [],
        "unwanted" => [#{ workflow: "worker" }],
        "invalid" => [#{ workflow: "worker", startup_failure: true }],
        "endless" => [endless],
        "busy" => [agent, endless],
        _ => [agent],
    }
}

fn on_job(run) {
    if run.job == "spin" { return; }
    let number = run.event.issue.number;
    let say = #{ type: "add_comment", item_number: number, body: "Here is why." };
    let done = #{ type: "add_labels", item_number: number, labels: ["done"] };
    let pull = #{
        type: "create_pull_request", title: "A change", body: "", branch: "change", temporary_id: "aw_pull",
        files: #{ "change.txt": "proposed" },
    };
    let task = #{ type: "create_issue", title: "A task", body: "", parent: number, labels: ["stuck"] };
    switch run.event.issue.title {
        "crash" => #{ error: "the model is overloaded" },
        "talk" | "busy" => #{ writes: [say] },
        "propose" => #{ writes: [say, pull] },
        "halt" => #{ writes: [say, #{ type: "add_labels", item_number: number, labels: ["stuck"] }] },
        "halt task" => #{ writes: [task] },
        "halt pull" => #{ writes: [pull, #{ type: "add_labels", item_number: "aw_pull", labels: ["stuck"] }] },
        "unlogged" => #{ writes: [done], artifacts: #{ agent: #{ "agent-stdio.log": () } } },
        _ => #{ writes: [done] },
    }
}
"#;

pub struct Rig {
    pub project: Project,
    pub server: Server,
}

/// The binary in the background. It does not outlive the test.
pub struct Running(Option<Child>);

impl Rig {
    pub fn new() -> Self {
        Self::with("")
    }

    /// `config` follows the `staging` section, so indented lines continue it.
    pub fn with(config: &str) -> Self {
        let project = Project::empty();
        project.write("pipeline.rhai", PIPELINE).write("app/README.md", "# App\n");
        project.write("wrappers/worker.yml", "on: issues\n").commit();
        let server = Server::start_in(&project.path(""), &["--pipeline", "pipeline.rhai"]);
        let rig = Self { project, server };
        rig.configure(config);
        rig
    }

    pub fn configure(&self, config: &str) {
        self.project.write("spectacles.yml", format!("{CONFIG}{config}\n"));
    }

    pub fn command(&self, arguments: &str) -> Command {
        self.project.against(&self.server, arguments)
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.command(arguments).ran()
    }

    /// Writes a scenario that runs `prelude`, opens an issue with this title and waits for it to be done.
    pub fn script(&self, title: &str, prelude: &str) -> String {
        let path = format!("scenarios/{}.rhai", title.replace(' ', "-"));
        let script = format!(
            r#"pipeline::describe(#{{ halt_label: "stuck", states: ["done", "stuck"] }});
            {prelude}
            let issue = github::open_issue(#{{ title: "{title}", body: "" }});
            phase("work", || wait_for("the label done", || issue.has_label("done")));"#
        );
        self.project.write(&path, script);
        path
    }

    /// Runs that scenario, expects the exit code, and gives its result.
    #[track_caller]
    pub fn play(&self, title: &str, flags: &str, code: i32) -> Value {
        self.run(&format!("run {} --json {flags}", self.script(title, ""))).exits(code).json()["scenarios"][0].take()
    }

    /// Starts a scenario that never ends, and holds the clock once its workflow runs.
    pub fn start_endless(&self, environment: &[(&str, &str)]) -> Running {
        let script = self.script("endless", r#"github::set_variable("MODE", "test");"#);
        let mut command = self.command(&format!("run {script} --json --timeout 100h --output result.json"));
        self.hold_until(|| true);
        let running = Running::start(command.envs(environment.iter().copied()));
        self.step_until(|| self.statuses().contains(&"in_progress".to_owned()));
        running
    }

    /// Keeps simulated time still until `condition` holds, and afterwards.
    #[track_caller]
    pub fn hold_until(&self, condition: impl FnMut() -> bool) {
        self.tick_until(0, condition);
    }

    /// Moves simulated time in step with the binary until `condition` holds, and then keeps it still.
    #[track_caller]
    pub fn step_until(&self, condition: impl FnMut() -> bool) {
        self.tick_until(5, condition);
    }

    #[track_caller]
    fn tick_until(&self, seconds: i64, mut condition: impl FnMut() -> bool) {
        let (started, mut now) = (Instant::now(), self.server.sleep(SEAT, None));
        while !condition() {
            assert!(started.elapsed() < Duration::from_mins(2), "the condition never held");
            std::thread::sleep(Duration::from_millis(10));
            now = self.server.sleep(SEAT, Some(now + SignedDuration::from_secs(seconds)));
        }
    }

    pub fn release_clock(&self) {
        self.server.leave(SEAT);
    }

    pub fn get(&self, path: &str) -> Value {
        self.server.get(&format!("{REPO}{path}"))
    }

    /// The status of each live workflow run, and the conclusion of each other.
    pub fn statuses(&self) -> Vec<String> {
        let status = |run: &Value| run["conclusion"].as_str().or(run["status"].as_str()).unwrap().to_owned();
        self.get("/actions/runs")["workflow_runs"].as_array().unwrap().iter().map(status).collect()
    }

    /// The names under `refs/heads` or `refs/tags`.
    pub fn refs(&self, kind: &str) -> Vec<String> {
        let names = column(&self.get(&format!("/git/matching-refs/{kind}")), "ref");
        names.iter().map(|name| name.splitn(3, '/').last().unwrap().to_owned()).collect()
    }

    pub fn file(&self, revision: &str, path: &str) -> Option<String> {
        let reply = self.server.request("admin", "GET", &format!("{REPO}/contents/{path}?ref={revision}"), None);
        let content = reply.body["content"].as_str()?.replace('\n', "");
        Some(String::from_utf8(BASE64_STANDARD.decode(content).unwrap()).unwrap())
    }

    pub fn state(&self, file: &str) -> Value {
        serde_json::from_str(&self.file(STATE, file).unwrap()).unwrap()
    }

    pub fn put_state(&self, file: &str, document: &Value) {
        let path = format!("{REPO}/contents/{file}");
        let old = self.server.get(&format!("{path}?ref={STATE}"));
        let content = BASE64_STANDARD.encode(document.to_string());
        self.server.write(
            "PUT",
            &path,
            json!({ "message": "Edit", "branch": STATE, "sha": old["sha"], "content": content }),
        );
    }

    /// Every API request so far that was not a read, as `METHOD PATH STATUS`.
    pub fn writes(&self) -> Vec<String> {
        let requests = self.server.get("/_sandbox/requests");
        let writes = requests.as_array().unwrap().iter().filter(|request| request["method"] != "GET");
        writes
            .map(|write| format!("{} {} {}", write["method"], write["path"], write["status"]).replace('"', ""))
            .collect()
    }

    pub fn trouble(&self, order: Value) {
        self.server.write("POST", "/_sandbox/trouble", order);
    }

    /// Asserts that nothing of any scenario is left.
    #[track_caller]
    pub fn assert_clean(&self) {
        assert_eq!(self.get("/issues"), json!([]));
        assert_eq!(self.refs("heads"), ["main", STATE]);
        assert_eq!(self.file("main", "README.md").unwrap(), "# App\n");
        assert_eq!(self.file("main", ".github/workflows/worker.yml"), None);
        assert_eq!(self.get("/actions/variables")["total_count"], 0);
        assert_eq!(self.state("lease.json")["holder"], Value::Null);
        assert!(self.statuses().iter().all(|status| status != "in_progress" && status != "queued"));
    }
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        Self(Some(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()))
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(self.0.as_ref().unwrap()), signal).unwrap();
    }

    pub fn has_ended(&mut self) -> bool {
        self.0.as_mut().unwrap().try_wait().unwrap().is_some()
    }

    pub fn finish(mut self) -> Ran {
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

/// The text under `key` in each object of a list.
pub fn column(list: &Value, key: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|row| row[key].as_str().unwrap().to_owned()).collect()
}

#[track_caller]
pub fn assert_mentions(text: &Value, parts: &[&str]) {
    let text = text.as_str().map_or_else(|| text.to_string(), str::to_owned);
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in: {text}");
    }
}
