//! A sandbox with the stand-in wrappers deployed, driven by hand.

use std::fs;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::server::Server;

pub const REPO: &str = "/repos/sandbox/staging";
/// Longer than any chain of runs that one move starts.
const SETTLE_SECONDS: i64 = 590;

pub struct Staging {
    pub server: Server,
}

impl Staging {
    /// Deploys every wrapper but the token-spending one.
    pub fn start(arguments: &[&str]) -> Self {
        let staging = Self { server: Server::start(arguments) };
        for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/sandbox/wrappers")).unwrap() {
            let name = entry.unwrap().file_name().into_string().unwrap();
            if name != "distillery-sync.yml" {
                staging.deploy(&name, "");
            }
        }
        staging
    }

    /// The same, with the fast path never proposed.
    pub fn for_full_path(arguments: &[&str]) -> Self {
        let staging = Self::start(arguments);
        staging.set("SDD_AGILE_MAX", "0");
        staging
    }

    pub fn deploy(&self, file: &str, text: &str) {
        let path = format!("{REPO}/contents/.github/workflows/{file}");
        let old = self.server.request("admin", "GET", &path, None).body;
        let upload = json!({ "message": "Deploy", "content": BASE64_STANDARD.encode(text), "sha": old["sha"] });
        self.server.write("PUT", &path, upload);
    }

    pub fn set(&self, variable: &str, value: &str) {
        self.server.write("POST", &format!("{REPO}/actions/variables"), json!({ "name": variable, "value": value }));
    }

    pub fn get(&self, path: &str) -> Value {
        self.server.get(&format!("{REPO}{path}"))
    }

    pub fn list(&self, path: &str) -> Vec<Value> {
        self.get(path).as_array().unwrap().clone()
    }

    pub fn settle(&self) {
        self.server.advance(SETTLE_SECONDS);
    }

    /// Advances a second at a time, so as to catch a state that does not last.
    #[track_caller]
    pub fn step_until(&self, condition: impl Fn() -> bool) {
        let reached = (0..SETTLE_SECONDS).any(|_| {
            self.server.advance(1);
            condition()
        });
        assert!(reached, "the condition never held");
    }

    pub fn open(&self, body: &str) {
        let issue = json!({ "title": "feature: Greeting", "body": body, "labels": ["sdd:spec"] });
        self.server.write("POST", &format!("{REPO}/issues"), issue);
    }

    pub fn say(&self, role: &str, number: u64, body: &str) {
        let path = format!("{REPO}/issues/{number}/comments");
        assert_eq!(self.server.request(role, "POST", &path, Some(json!({ "body": body }))).status, 201);
        self.settle();
    }

    /// Merges the oldest open pull request, and returns its branch.
    pub fn merge(&self) -> String {
        let pull = &self.get("/pulls?direction=asc")[0];
        let order = json!({ "sha": pull["head"]["sha"], "merge_method": "squash" });
        self.server.write("PUT", &format!("{REPO}/pulls/{}/merge", pull["number"]), order);
        self.settle();
        pull["head"]["ref"].as_str().unwrap().to_owned()
    }

    /// The labels of the first issue.
    pub fn labels(&self) -> Value {
        self.list("/issues/1/labels").iter().map(|label| label["name"].clone()).collect()
    }

    pub fn last_comment(&self, number: u64) -> String {
        let comments = self.list(&format!("/issues/{number}/comments?per_page=100"));
        comments.last().unwrap()["body"].as_str().unwrap().to_owned()
    }

    /// The newest hundred runs that match the query.
    pub fn runs(&self, query: &str) -> Vec<Value> {
        self.get(&format!("/actions/runs?per_page=100&{query}"))["workflow_runs"].as_array().unwrap().clone()
    }

    pub fn jobs(&self, run: &Value) -> Vec<Value> {
        self.get(&format!("/actions/runs/{}/jobs?filter=all", run["id"]))["jobs"].as_array().unwrap().clone()
    }
}
