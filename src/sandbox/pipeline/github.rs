//! The `github` namespace: reads of the repository that the event or job belongs to.

use std::rc::Rc;

use rhai::serde::to_dynamic;
use rhai::{Dynamic, FuncRegistration, Module};
use serde_json::{Value, json};

use super::host::{Host, native};
use crate::sandbox::model::{Refusal, Repo, comment_view, issue_view};
use crate::script::Native;

pub fn module(host: &Rc<Host>) -> Module {
    let mut module = Module::new();
    add_issue_reads(&mut module, host);

    let this = host.clone();
    native("repository", &["String"], "The repository's full name.")
        .set_into_module(&mut module, move || this.with_repo(|repo| repo.full_name.clone()));

    let this = host.clone();
    native("variable", &["name: &str", "String"], "An Actions variable, or \"\" if it is not set.").set_into_module(
        &mut module,
        move |name: &str| {
            this.with_repo(|repo| repo.variables.get(name).map(|variable| variable.value.clone()).unwrap_or_default())
        },
    );

    let this = host.clone();
    native("has_secret", &["name: &str", "bool"], "Whether an Actions secret is set.")
        .set_into_module(&mut module, move |name: &str| this.with_repo(|repo| repo.secrets.contains_key(name)));

    let this = host.clone();
    native("pulls", &["Array"], "Every pull request, open or not, oldest first.").set_into_module(
        &mut module,
        move || {
            to_dynamic(this.with_repo(|repo| repo.pulls().map(|(issue, _)| issue_view(repo, issue)).collect::<Value>()))
        },
    );

    let this = host.clone();
    native("paths", &["revision: &str", "Array"], "The path of every file at a branch or commit.").set_into_module(
        &mut module,
        move |revision: &str| {
            let files = this.with_repo(|repo| repo.resolve(revision).map(|sha| repo.git.files(&sha)));
            files.unwrap_or_default().into_keys().map(Dynamic::from).collect::<rhai::Array>()
        },
    );

    let this = host.clone();
    native("file", &["revision: &str", "path: &str", "Dynamic"], "A file's text at a branch or commit, or ().")
        .set_into_module(&mut module, move |revision: &str, path: &str| {
            let text = this.with_repo(|repo| Some(repo.git.text(&repo.git.find(&repo.resolve(revision)?, path)?.sha)));
            text.map_or(Dynamic::UNIT, Dynamic::from)
        });
    module
}

/// The functions that take the number of an issue or pull request.
fn add_issue_reads(module: &mut Module, host: &Rc<Host>) {
    let mut add = |function: FuncRegistration, read: fn(&Repo, u64) -> Result<Value, Refusal>| {
        let host = host.clone();
        function.set_into_module(module, move |number: i64| -> Native<Dynamic> {
            let value = host.with_repo(|repo| read(repo, u64::try_from(number).unwrap_or_default()));
            to_dynamic(value.map_err(|refusal| format!("cannot read #{number}: {}", refusal.reason()))?)
        });
    };
    add(
        native("issue", &["number: i64", "Dynamic"], "An issue or pull request as it is now, or ()."),
        |repo, number| Ok(repo.issue(number).map(|issue| issue_view(repo, issue)).unwrap_or_default()),
    );
    add(native("sub_issues", &["number: i64", "Array"], "An issue's direct children."), |repo, number| {
        Ok(repo.children(number).map(|child| issue_view(repo, child)).collect())
    });
    add(native("comments", &["number: i64", "Array"], "The comments on an item, oldest first."), |repo, number| {
        Ok(repo.issue(number)?.comments.iter().map(comment_view).collect())
    });
    add(native("review_comments", &["number: i64", "Array"], "A pull request's inline comments."), |repo, number| {
        let comments = repo.pull(number)?.1.review_comments.iter();
        Ok(comments.map(|comment| json!({ "id": comment.id, "body": comment.body, "path": comment.path })).collect())
    });
    add(native("changed_paths", &["number: i64", "Array"], "The paths a pull request changes."), |repo, number| {
        let (_, pull) = repo.pull(number)?;
        Ok(repo.git.proposed(&pull.base_sha, &pull.head_sha).into_iter().map(|change| change.path).collect())
    });
    add(
        native("standing", &["number: i64", "String"], "\"current\", \"behind\" or \"conflicting\"."),
        |repo, number| {
            let (_, pull) = repo.pull(number)?;
            Ok(Value::from(match repo.git.merge(&pull.base_sha, &pull.head_sha) {
                None => "conflicting",
                Some(_) if repo.git.is_ancestor(&pull.base_sha, &pull.head_sha) => "current",
                Some(_) => "behind",
            }))
        },
    );
}
