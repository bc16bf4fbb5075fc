//! Runs a shipped workflow file for an event: its triggers, then its jobs, one after another.

use std::collections::BTreeMap;
use std::path::Path;

use globset::GlobBuilder;
use serde_json::{Value, json};

use super::job::{Finished, Job};
use super::{Hub, REPO, SOURCE, expression};

pub struct Event {
    pub name: &'static str,
    pub payload: Value,
    /// The commit that the run's checks belong to.
    pub sha: String,
    /// What a pull request changes.
    pub paths: Vec<String>,
    /// A fork's `pull_request` gets no secrets, and a token that only reads.
    pub is_from_fork: bool,
}

/// The jobs that an event ran, in all workflows.
#[derive(Default)]
pub struct Jobs(pub Vec<Finished>);

pub fn read(path: &str) -> Value {
    serde_yaml::from_slice(&std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()).unwrap()
}

pub fn entries(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}

/// Fails on a key that this runner would otherwise ignore.
#[track_caller]
pub fn assert_understood(map: &Value, known: &str) {
    entries(map).for_each(|(key, _)| assert!(known.split(' ').any(|name| name == key), "unknown key `{key}`"));
}

fn names(field: &Value) -> Vec<&str> {
    field.as_array().into_iter().flatten().chain([field]).filter_map(Value::as_str).collect()
}

fn is_triggered(workflow: &Value, event: &Event) -> bool {
    let Some(trigger) = workflow["on"].get(event.name) else { return false };
    assert_understood(trigger, "types paths inputs");
    let types = match (names(&trigger["types"]), event.name) {
        (none, "pull_request") if none.is_empty() => vec!["opened", "synchronize", "reopened"],
        (types, _) => types,
    };
    // To Actions, `**.md` crosses folders although the stars are not a segment of their own.
    let matches = |pattern: &&str| {
        let glob = GlobBuilder::new(&pattern.replace("**.", "**/*.")).literal_separator(true).build().unwrap();
        event.paths.iter().any(|path| glob.compile_matcher().is_match(path))
    };
    (types.is_empty() || types.iter().any(|action| event.payload["action"] == *action))
        && trigger.get("paths").is_none_or(|paths| names(paths).iter().any(matches))
}

pub fn run(hub: &Hub, name: &str, event: &Event) -> Vec<Finished> {
    let path = format!(".github/workflows/{name}.yml");
    let workflow = read(&path);
    assert_understood(&workflow, "name on permissions env jobs");
    if !is_triggered(&workflow, event) {
        return Vec::new();
    }
    let run_id = hub.register_run(name, event.name, &event.sha);
    let mut payload = event.payload.clone();
    payload["repository"] = hub.server.get(REPO);
    let github = json!({
        "event_name": event.name, "event": payload, "repository": SOURCE, "run_id": run_id, "run_attempt": 1,
    });
    let secrets = if event.is_from_fork { json!({}) } else { hub.secrets.clone() };

    let (mut done, mut finished, mut artifacts) = (json!({}), Vec::new(), BTreeMap::new());
    for (id, definition) in entries(&workflow["jobs"]) {
        let known = "name needs if runs-on timeout-minutes permissions outputs strategy concurrency steps";
        assert_understood(definition, known);
        let needed = |need| (need, done.get(need).expect("a job comes after those that it needs").clone());
        let needs: Value = names(&definition["needs"]).into_iter().map(needed).collect();
        let has_succeeded = entries(&needs).all(|(_, need)| need["result"] == "success");
        let mut contexts = json!({ "github": github, "needs": needs, "vars": hub.vars });
        done[id] = json!({ "result": "skipped", "outputs": {} });
        if !expression::allows(&definition["if"], &contexts, has_succeeded) {
            continue;
        }
        let number = |field| expression::value(field, &contexts).as_u64();
        let timeout_minutes = number(&definition["timeout-minutes"]).expect("every job has a timeout");
        let max_parallel = number(&definition["strategy"]["max-parallel"]);
        let may_write = entries(&definition["permissions"]).any(|(_, level)| level == "write") && !event.is_from_fork;
        contexts["github"]["token"] = hub.server.token(if may_write { "actions" } else { "actions_read" }).into();
        contexts["secrets"] = secrets.clone();
        done[id]["result"] = "success".into();
        for row in matrix(&definition["strategy"], &contexts) {
            contexts["matrix"] = row;
            let title = definition.get("name").map_or(id.clone(), |name| expression::text(name, &contexts));
            let url = format!("{}/{SOURCE}/actions/runs/{run_id}/job/{}", hub.server.url, finished.len() + 1);
            hub.check(&event.sha, &title, None, &url);
            let job = Job::new(hub, id, contexts.clone(), &mut artifacts).run(&workflow, definition);
            let result = if job.passed { "success" } else { "failure" };
            hub.check(&event.sha, &title, Some(result), &url);
            if done[id]["result"] == "success" {
                done[id] = json!({ "result": result, "outputs": job.outputs });
            }
            finished.push(Finished { name: format!("{name}/{title}"), run_id, timeout_minutes, max_parallel, ..job });
        }
    }
    finished
}

fn matrix(strategy: &Value, contexts: &Value) -> Vec<Value> {
    assert_understood(strategy, "fail-fast max-parallel matrix");
    match entries(&strategy["matrix"]).collect::<Vec<_>>()[..] {
        [] => vec![json!({})],
        [(key, values)] if strategy["fail-fast"] == false => {
            expression::value(values, contexts).as_array().unwrap().iter().map(|value| json!({ key: value })).collect()
        }
        _ => panic!("a matrix has one dimension, and does not fail fast"),
    }
}

impl Jobs {
    /// Asserts which jobs ran, as `WORKFLOW/JOB`, with `!` after one that failed.
    #[track_caller]
    pub fn were(self, expected: &[&str]) -> Self {
        let ran: Vec<_> = self.0.iter().map(|job| job.name.clone() + if job.passed { "" } else { "!" }).collect();
        let logs: String = self.0.iter().map(|job| format!("== {}\n{}{}", job.name, job.log, job.summary)).collect();
        assert_eq!(ran, expected, "\n{logs}");
        self
    }

    #[track_caller]
    pub fn job(&self, name: &str) -> &Finished {
        self.0.iter().find(|job| job.name.ends_with(&format!("/{name}"))).expect("the job ran")
    }
}
