//! A repository that has adopted the shipped workflows: a sandbox for its API, a git origin with the same
//! commits, and a small Actions runner that reads the workflow files themselves.

mod expression;
mod job;
mod workflow;

use std::cell::RefCell;

use serde_json::{Value, json};

use crate::project::{Project, Runnable};
use crate::server::Server;
use job::Files;
use workflow::Event;
pub use workflow::Jobs;

pub const SOURCE: &str = "sandbox/source";
pub const REPO: &str = "/repos/sandbox/source";
const WORKFLOWS: [&str; 3] = ["e2e-dispatch", "prompt-replay", "replay-review"];

pub struct Hub {
    pub origin: Project,
    pub server: Server,
    pub vars: Value,
    pub secrets: Value,
    /// A step whose script holds this text dies without having done anything.
    pub lost_step: Option<&'static str>,
    caches: RefCell<Vec<(String, Files)>>,
}

impl Hub {
    /// `origin`'s files become the first commit of `main`.
    pub fn new(origin: Project, server: Server) -> Self {
        let vars = json!({
            "SPECTACLES_E2E_STAGING_REPO": "sandbox/staging",
            "SPECTACLES_SOURCE": format!("file:///spectacles#{}", "0".repeat(40)),
        });
        let secrets = json!({ "SPECTACLES_TOKEN": server.token("admin"), "ANTHROPIC_API_KEY": "dummy-model-key" });
        let hub = Self { origin, server, vars, secrets, lost_step: None, caches: RefCell::default() };
        hub.commit();
        hub
    }

    pub fn get(&self, path: &str) -> Value {
        self.server.get(&format!("{REPO}{path}"))
    }

    #[track_caller]
    pub fn post(&self, role: &str, path: &str, body: Value) -> Value {
        let reply = self.server.request(role, "POST", &format!("{REPO}{path}"), Some(body));
        assert_eq!(reply.status, 201, "POST {path}: {}", reply.body);
        reply.body
    }

    /// Starts a branch from `main`, and gives its files to edit.
    pub fn branch(&self, name: &str) -> &Project {
        self.origin.git(&["checkout", "--quiet", "-b", name, "main"]);
        self.post("admin", "/git/refs", json!({ "ref": format!("refs/heads/{name}"), "sha": self.tip("main") }));
        &self.origin
    }

    pub fn tip(&self, branch: &str) -> String {
        self.get(&format!("/git/ref/heads/{branch}"))["object"]["sha"].as_str().unwrap().to_owned()
    }

    /// Commits the origin's files on its current branch, and makes the very same commit in the sandbox.
    pub fn commit(&self) -> String {
        let (origin, sha) = (&self.origin, self.origin.commit());
        let entry = |line: &str| {
            let path = line.split_once('\t').unwrap().1;
            json!({ "path": path, "mode": line[..6], "content": origin.read(path) })
        };
        let files: Value = origin.git(&["ls-tree", "-r", "-z", "HEAD"]).split_terminator('\0').map(entry).collect();
        let facts = origin.git(&["show", "--no-patch", "--format=%aI %cI %P"]);
        let facts: Vec<&str> = facts.split(' ').collect();
        let person = |date| json!({ "name": "test", "email": "test@example.invalid", "date": date });
        let commit = json!({
            "tree": self.post("admin", "/git/trees", json!({ "tree": files }))["sha"], "message": "test\n",
            "author": person(facts[0]), "committer": person(facts[1]), "parents": facts[2..],
        });
        assert_eq!(self.post("admin", "/git/commits", commit)["sha"], sha);
        let branch = origin.git(&["branch", "--show-current"]);
        self.server.write("PATCH", &format!("{REPO}/git/refs/heads/{branch}"), json!({ "sha": sha, "force": true }));
        sha
    }

    /// The other way round: brings a commit that a workflow made into the origin. Gives the paths that it changed.
    pub fn pull(&self) -> Vec<String> {
        let (origin, sha) = (&self.origin, self.tip(&self.origin.git(&["branch", "--show-current"])));
        let (commit, mut paths) = (self.get(&format!("/commits/{sha}")), Vec::new());
        for file in commit["files"].as_array().unwrap() {
            let path = paths.push_mut(file["filename"].as_str().unwrap().to_owned());
            let blob = format!("{REPO}/git/blobs/{}", file["sha"].as_str().unwrap());
            let request = self.server.prepare("admin", "GET", &blob).header("accept", "application/vnd.github.raw");
            origin.write(path, self.server.send(request).unwrap().bytes);
            if file["status"] == "removed" {
                std::fs::remove_file(origin.path(path)).unwrap();
            }
        }
        origin.git(&["add", "--all"]);
        origin.write(".git/message", commit["commit"]["message"].as_str().unwrap());
        let mut git = origin.program("git");
        git.args(["commit", "--quiet", "--cleanup=verbatim", "--file=.git/message"]);
        for (role, field) in
            ["author", "committer"].iter().flat_map(|role| ["name", "email", "date"].map(|f| (role, f)))
        {
            git.env(format!("GIT_{role}_{field}").to_uppercase(), commit["commit"][role][field].as_str().unwrap());
        }
        git.ran().exits(0);
        assert_eq!(origin.git(&["rev-parse", "HEAD"]), sha, "it is one commit on the branch's old head");
        paths
    }

    /// Commits, and opens a pull request from `head`, which is `BRANCH` or a fork's `OWNER:BRANCH`.
    pub fn open_pull(&self, head: &str) -> (u64, Jobs) {
        self.commit();
        let pull = self.post("reader", "/pulls", json!({ "title": "A change", "head": head, "base": "main" }));
        let number = pull["number"].as_u64().unwrap();
        (number, self.pull_event(number, "opened"))
    }

    pub fn push(&self, number: u64) -> Jobs {
        self.commit();
        self.pull_event(number, "synchronize")
    }

    pub fn pull_event(&self, number: u64, action: &str) -> Jobs {
        let pull = self.get(&format!("/pulls/{number}"));
        self.raise(&Event {
            name: "pull_request",
            sha: pull["head"]["sha"].as_str().unwrap().to_owned(),
            paths: crate::rig::column(&self.get(&format!("/pulls/{number}/files?per_page=100")), "filename"),
            is_from_fork: pull["head"]["repo"]["full_name"] != SOURCE,
            payload: json!({ "action": action, "number": number, "sender": pull["user"], "pull_request": pull }),
        })
    }

    pub fn comment(&self, role: &str, number: u64, body: &str) -> Jobs {
        self.comment_event(role, number, body, "created")
    }

    pub fn comment_event(&self, role: &str, number: u64, body: &str, action: &str) -> Jobs {
        let comment = self.post(role, &format!("/issues/{number}/comments"), json!({ "body": body }));
        let issue = self.get(&format!("/issues/{number}"));
        self.on_main(
            "issue_comment",
            json!({ "action": action, "sender": comment["user"], "comment": comment, "issue": issue }),
        )
    }

    pub fn nightly(&self) -> Jobs {
        self.on_main("schedule", json!({ "schedule": "23 3 * * *" }))
    }

    pub fn dispatch(&self, inputs: Value) -> Jobs {
        self.on_main("workflow_dispatch", json!({ "inputs": inputs, "ref": "refs/heads/main" }))
    }

    fn on_main(&self, name: &'static str, payload: Value) -> Jobs {
        self.raise(&Event { name, payload, sha: self.tip("main"), paths: Vec::new(), is_from_fork: false })
    }

    fn raise(&self, event: &Event) -> Jobs {
        Jobs(WORKFLOWS.iter().flat_map(|name| workflow::run(self, name, event)).collect())
    }

    pub fn register_run(&self, workflow: &str, event: &str, sha: &str) -> u64 {
        let run = json!({ "path": format!(".github/workflows/{workflow}.yml"), "event": event, "head_sha": sha });
        self.server.write("POST", &format!("/_sandbox/runs/{SOURCE}"), run)["id"].as_u64().unwrap()
    }

    pub fn upload(&self, run_id: u64, name: &str, files: &Files, days: u32) {
        let artifact = json!({ "run_id": run_id, "name": name, "files": files, "retention_days": days });
        self.server.write("POST", &format!("/_sandbox/artifacts/{SOURCE}"), artifact);
    }

    pub fn check(&self, sha: &str, name: &str, conclusion: Option<&str>, url: &str) {
        let check = json!({ "name": name, "head_sha": sha, "conclusion": conclusion, "details_url": url });
        self.post("actions", "/check-runs", check);
    }

    /// The comments that the workflows have made on an issue or pull request.
    pub fn replies(&self, number: u64) -> Vec<Value> {
        let comments = self.get(&format!("/issues/{number}/comments?per_page=100"));
        let is_ours = |comment: &&Value| comment["user"]["login"] == "github-actions[bot]";
        comments.as_array().unwrap().iter().filter(is_ours).cloned().collect()
    }

    #[track_caller]
    pub fn last_reply(&self, number: u64) -> String {
        self.replies(number).last().expect("a reply")["body"].as_str().unwrap().to_owned()
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    crate::rig::assert_mentions(&text.into(), parts);
}
