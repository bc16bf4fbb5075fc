//! `github::`, the staging repository. Lists hold only what was made since the scenario began.

use http::Method;
use rhai::plugin::*;
use rhai::{Array, Map};
use serde_json::{Value, json};

use super::item::Item;
use super::value::{array, from_json, show};
use super::{IssueDraft, Session, Step, host};
use crate::judge::{Failure, Tracked};
use crate::project::files;
use crate::script::Native;
use crate::{secret, text};

#[export_module]
pub mod api {
    /// Opens an issue from `#{title, body, labels}`. The first one is the scenario's tracking issue.
    #[rhai_fn(return_raw, volatile)]
    pub fn open_issue(context: NativeCallContext, draft: Map) -> Native<Item> {
        host(&context, |session| {
            let draft: IssueDraft = rhai::serde::from_dynamic(&draft.into())
                .map_err(|error| Failure::of_script(format!("an issue is #{{title, body, labels}}: {error}")))?;
            session.make_move(|repo| {
                let issue =
                    repo.create_issue(&secret::mask(&draft.title), &secret::mask(&draft.body), &draft.labels)?;
                session.journal.borrow_mut().tracking_issue.get_or_insert((issue.number, issue.html_url.clone()));
                match draft.labels.iter().find(|label| !issue.has_label(label)) {
                    Some(label) => {
                        Err(Failure::of_script(format!("GitHub dropped the label {label}; may the token write?")))
                    }
                    None => Ok((Item::of(&issue), Some(format!("opened issue #{}", issue.number)))),
                }
            })
        })
    }

    /// The issue or pull request with this number, or `()`.
    #[rhai_fn(return_raw, volatile)]
    pub fn item(context: NativeCallContext, number: i64) -> Native<Dynamic> {
        host(&context, |session| {
            let found = session.scene.issues()?.into_iter().find(|issue| issue.number.cast_signed() == number);
            Ok(found.map(|issue| Dynamic::from(Item::of(&issue))).unwrap_or_default())
        })
    }

    /// The issues, open or closed, oldest first.
    #[rhai_fn(return_raw, volatile)]
    pub fn issues(context: NativeCallContext) -> Native<Array> {
        host(&context, |session| {
            let issues = session.scene.issues()?;
            Ok(listed(session, "issues", issues.iter().map(|issue| Item::of(issue)).filter(|item| !item.is_pull)))
        })
    }

    /// The pull requests, open or closed, oldest first.
    #[rhai_fn(return_raw, volatile)]
    pub fn pulls(context: NativeCallContext) -> Native<Array> {
        host(&context, |session| {
            let pulls = session.scene.pulls()?;
            Ok(listed(session, "PRs", pulls.iter().map(|pull| Item { number: pull.number, is_pull: true })))
        })
    }

    /// The runs of the workflows whose file name starts with `prefix`, oldest first, as
    /// `#{id, workflow, event, status, conclusion, live, agent, head_sha, url, created_at}`. `agent` names
    /// the agent that a finished run started, or is `()`. Skipped runs are left out.
    #[rhai_fn(return_raw, volatile)]
    pub fn runs(context: NativeCallContext, prefix: &str) -> Native<Array> {
        host(&context, |session| {
            session.observe_runs()?;
            let runs = session.runs.borrow();
            let counts =
                |tracked: &&Tracked| tracked.run.workflow().starts_with(prefix) && tracked.run.conclusion != "skipped";
            let ends = runs.iter().filter(counts).map(|tracked| match tracked.run.is_live() {
                true => tracked.run.status.as_str(),
                false => tracked.run.conclusion.as_str(),
            });
            session
                .saw(format!("{prefix} runs").trim().to_owned(), format!("[{}]", ends.collect::<Vec<_>>().join(", ")));
            Ok(array(runs.iter().filter(counts).map(run_map)))
        })
    }

    /// The jobs of the run with this id, as `#{name, status, conclusion, url, steps: [#{name, conclusion}]}`.
    #[rhai_fn(return_raw, volatile)]
    pub fn jobs(context: NativeCallContext, run_id: i64) -> Native<Array> {
        host(&context, |session| {
            Ok(array(session.repo().jobs(run_id.cast_unsigned())?.iter().map(|job| {
                let steps: Vec<Value> = job.steps.iter().map(|step| json!({ "name": step.name, "conclusion": step.conclusion })).collect();
                from_json(json!({ "name": job.name, "status": job.status, "conclusion": job.conclusion, "url": job.html_url, "steps": steps }))
            })))
        })
    }

    /// The text of a file on the default branch, or `()`.
    #[rhai_fn(return_raw, volatile)]
    pub fn file(context: NativeCallContext, path: &str) -> Native<Dynamic> {
        host(&context, |session| read_file(session, path, &session.scene.head()?))
    }

    /// The text of a file at a branch or a commit, or `()`.
    #[rhai_fn(name = "file", return_raw, volatile)]
    pub fn file_at(context: NativeCallContext, path: &str, revision: &str) -> Native<Dynamic> {
        host(&context, |session| read_file(session, path, revision))
    }

    /// The paths that were added or changed on the default branch since the scenario began.
    #[rhai_fn(return_raw, volatile)]
    pub fn changed_files(context: NativeCallContext) -> Native<Array> {
        host(&context, |session| Ok(array(session.scene.changed_files()?.into_keys())))
    }

    /// The value of an Actions variable, or `()`.
    #[rhai_fn(return_raw, volatile)]
    pub fn variable(context: NativeCallContext, name: &str) -> Native<Dynamic> {
        host(&context, |session| Ok(from_json(session.repo().variables()?.remove(&name.to_uppercase()).into())))
    }

    /// Sets an Actions variable, or with `()` deletes it. The next reset puts it back.
    #[rhai_fn(return_raw, volatile)]
    pub fn set_variable(context: NativeCallContext, name: &str, value: Dynamic) -> Native<()> {
        let value = (!value.is_unit()).then(|| value.to_string());
        host(&context, |session| session.make_move(|_| Ok((session.lease.set_variable(name, value.as_deref())?, None))))
    }

    /// Sends a request to a path inside the staging repository, such as `"issues/1/reactions"`, and gives
    /// `#{status, body}`. A refusal is an answer like any other.
    #[rhai_fn(return_raw, volatile)]
    pub fn request(context: NativeCallContext, method: &str, path: &str) -> Native<Dynamic> {
        host(&context, |session| send(session, method, path, None))
    }

    /// The same, with a JSON body.
    #[rhai_fn(name = "request", return_raw, volatile)]
    pub fn request_with(context: NativeCallContext, method: &str, path: &str, body: Map) -> Native<Dynamic> {
        let body: Value = rhai::serde::from_dynamic(&body.into())?;
        host(&context, |session| send(session, method, path, Some(&body)))
    }
}

fn listed(session: &Session, what: &str, items: impl Iterator<Item = Item>) -> Array {
    let items = array(items.map(Dynamic::from));
    session.saw(what.to_owned(), show(&items.clone().into()));
    items
}

fn run_map(tracked: &Tracked) -> Dynamic {
    let run = &tracked.run;
    from_json(json!({
        "id": run.id, "workflow": run.workflow(), "event": run.event, "status": run.status,
        "conclusion": run.conclusion, "live": run.is_live(), "agent": tracked.agent(), "head_sha": run.head_sha,
        "url": run.html_url, "created_at": run.created_at.as_second(),
    }))
}

fn read_file(session: &Session, path: &str, revision: &str) -> Step<Dynamic> {
    let inside = files::join("", path).filter(|path| !path.is_empty());
    let inside = inside.ok_or_else(|| Failure::of_script(format!("`{path}` is not a path inside the repository")))?;
    if session.repo().is_folder(&inside, revision)? {
        return Err(Failure::of_script(format!("`{path}` is a folder, not a file")));
    }
    let file = session.repo().contents(&inside, revision)?;
    session.saw(inside, if file.is_some() { "exists" } else { "does not exist" }.to_owned());
    Ok(file.map(|file| text::decode(&file.bytes).into()).unwrap_or_default())
}

fn send(session: &Session, method: &str, path: &str, body: Option<&Value>) -> Step<Dynamic> {
    let known = [Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE];
    let method = (known.into_iter().find(|known| known.as_str().eq_ignore_ascii_case(method)))
        .ok_or_else(|| Failure::of_script(format!("`{method}` is not GET, POST, PUT, PATCH or DELETE")))?;
    if let Some(objection) = session.repo().objection(&method, path) {
        return Err(Failure::of_script(objection));
    }
    let words = format!("sent {method} {path}");
    let (status, body) = match method {
        Method::GET => session.repo().raw(method, path, None)?,
        _ => session.make_move(|repo| Ok((repo.raw(method, path, body)?, Some(words))))?,
    };
    Ok(from_json(json!({ "status": status, "body": body })))
}
