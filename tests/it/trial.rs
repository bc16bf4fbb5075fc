//! A project with one agent, `bot`, and one case whose baseline is a `noop`.

use std::ops::Deref;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::project::{Project, Ran, Runnable};

const CASE: &str = "fixtures/prompt-replay/bot/one";
pub const CASE_FILE: &str = "schema: 1\nrepository: acme/app\ntrigger: 7\nmodel: claude-sonnet-4-6\n";
pub const THREAD: &str = "- {number: 7, title: Add a widget, author: reporter, body: Please., labels: [bug]}\n";
pub const NOOP: &str = "safeoutputs noop --message done";

pub struct Trial(Project);

impl Deref for Trial {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.0
    }
}

impl Trial {
    pub fn new(settings: &str) -> Self {
        let trial = Self(Project::empty());
        trial.write("spectacles.yml", "").write("tmp/.keep", "");
        trial.write(&format!("{CASE}/output/safeoutputs.jsonl"), r#"{"type": "noop", "message": "done"}"#);
        trial.input("case.yml", CASE_FILE).input("thread.yml", THREAD).input("workspace/README.md", "# App\n");
        trial.agent(settings, "Do the task.\n");
        trial
    }

    /// An agent whose engine is a shell script, which finds the project in `$P`.
    pub fn scripted(settings: &str, script: &str) -> Self {
        let trial = Self::new(&format!("engine: own\n{settings}"));
        trial.write(
            "spectacles.yml",
            "replay:\n  engines:\n    own:\n      command: sh -e \"$SPECTACLES_PROJECT/own.sh\"\n",
        );
        trial.script(script);
        trial
    }

    pub fn script(&self, script: &str) -> &Self {
        self.write("own.sh", format!("P=$SPECTACLES_PROJECT\n{script}\n"));
        self
    }

    pub fn agent(&self, settings: &str, prompt: &str) -> &Self {
        self.write(".github/workflows/bot.md", format!("---\non: issues\n{settings}\n---\n{prompt}"));
        self.write(&format!("{CASE}/prompt.lock"), prompt);
        self
    }

    pub fn input(&self, path: &str, content: &str) -> &Self {
        self.write(&format!("{CASE}/input/{path}"), content);
        self
    }

    pub fn executable(&self, path: &str, script: &str) {
        self.write(path, format!("#!/bin/sh\n{script}\n"));
        std::fs::set_permissions(self.path(path), std::fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn replay(&self) -> Command {
        let mut command = self.command("replay run bot --json --no-cache");
        command.env("TMPDIR", self.path("tmp"));
        command
    }

    /// Replays, accepts what came of it, and gives the new baseline's calls.
    #[track_caller]
    pub fn accepted_calls(&self) -> Vec<Value> {
        assert_eq!(case(&self.replay().ran().exits(0))["outcome"], "changed");
        self.run("replay accept").exits(0);
        let calls = self.output("safeoutputs.jsonl");
        serde_json::Deserializer::from_str(&calls).into_iter().map(Result::unwrap).collect()
    }

    pub fn output(&self, path: &str) -> String {
        self.read(&format!("{CASE}/output/{path}"))
    }

    /// A shell command that leaves a process in a session of its own, with no parent and no environment.
    pub fn stray(&self) -> String {
        let file = self.path("stray").display().to_string();
        format!(
            "(env -i setsid sh -c 'echo $$ > {file}.new; mv {file}.new {file}; exec sleep 120' >/dev/null 2>&1 &); \
             until [ -e {file} ]; do sleep 0.05; done"
        )
    }

    pub fn stray_is_alive(&self) -> bool {
        Path::new("/proc").join(self.read("stray").trim()).exists()
    }

    #[track_caller]
    pub fn assert_nothing_is_left(&self) {
        assert!(!self.stray_is_alive(), "a process outlived the sample");
        assert_eq!(std::fs::read_dir(self.path("tmp")).unwrap().count(), 1, "a scratch folder outlived the sample");
    }

    /// Sends `signal` to `replay` once the stray process is there.
    pub fn interrupt(&self, mut replay: Command, signal: Signal) -> Ran {
        let running = replay.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        until("the stray process has started", || self.path("stray").exists());
        assert!(self.stray_is_alive());
        kill_process(Pid::from_child(&running), signal).unwrap();
        running.wait_with_output().unwrap().into()
    }
}

pub fn case(ran: &Ran) -> Value {
    ran.json()["cases"][0].clone()
}

#[track_caller]
pub fn assert_unchanged(ran: Ran) -> Value {
    let case = case(&ran.exits(0));
    assert_eq!(case["outcome"], "unchanged", "{case:#}");
    case
}

#[track_caller]
pub fn assert_error(ran: Ran, words: &str) -> Value {
    let case = case(&ran.exits(3));
    assert_eq!(case["outcome"], "error", "{case:#}");
    assert!(case["error"].as_str().unwrap().contains(words), "{words:?} is not in {}", case["error"]);
    case
}

#[track_caller]
pub fn until(what: &str, holds: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(90);
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
