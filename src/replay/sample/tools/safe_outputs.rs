//! The `safeoutputs` server, which only notes what the agent asks for.
//!
//! Like gh-aw's, it leaves `max` and `allowed` to a later stage, so that raw calls are compared with raw calls.

use serde_json::{Value, json};

use super::{Arguments, Reply};
use crate::ghaw::output::{CALLS_FILE, carries_commits};
use crate::project::files::{File, Tree};
use crate::replay::sample::workspace::Workspace;
use crate::secret;

#[derive(Default)]
pub struct Requests {
    calls: Vec<Value>,
    /// Each branch's commits, as they stood at its latest call.
    patches: Vec<(String, String)>,
}

impl Requests {
    pub fn add(&mut self, kind: &str, arguments: &Arguments, workspace: &Workspace) -> Reply {
        let (mut call, mut reply) = (Value::from(arguments.clone()), json!({"result": "success"}));
        call["type"] = kind.into();
        match kind {
            _ if carries_commits(kind) => {
                let (branch, patch) = commits(kind, &call, workspace)?;
                reply["patch"] = json!({"size": patch.len(), "lines": patch.lines().count()});
                call["branch"] = branch.clone().into();
                self.patches.retain(|(known, _)| *known != branch);
                self.patches.push((branch, secret::mask(&workspace.scratch.restore(&patch))));
            }
            "add_comment" => {
                let id =
                    call["temporary_id"].as_str().map_or_else(|| format!("aw_note{}", self.calls.len()), Into::into);
                reply["comment"] = format!("#{id}").into();
                reply["temporary_id"] = id.into();
            }
            _ => {}
        }
        self.calls.push(call);
        Ok(reply.to_string())
    }

    pub fn is_empty(&self) -> bool {
        self.calls.is_empty()
    }

    pub fn to_tree(&self) -> Tree {
        let calls: String = self.calls.iter().map(|call| format!("{call}\n")).collect();
        let patches = self.patches.iter().enumerate();
        let patches = patches.map(|(index, (_, patch))| (format!("aw-{index:04}.patch"), File::plain(patch.as_str())));
        patches.chain([(CALLS_FILE.to_owned(), File::plain(calls))]).collect()
    }
}

/// The branch that a call means, and its new commits as a patch.
fn commits(kind: &str, call: &Value, workspace: &Workspace) -> Result<(String, String), String> {
    let named = |field: &str| call[field].as_str().map(str::trim).filter(|name| !name.is_empty());
    let base = named("base").unwrap_or(&workspace.default_branch);
    let branch = match named("branch").filter(|branch| *branch != base) {
        Some(branch) => branch.to_owned(),
        None => workspace.current_branch()?,
    };
    let pushed = workspace.start_of(&branch).filter(|_| kind == "push_to_pull_request_branch");
    let since = pushed.or_else(|| workspace.start_of(base)).ok_or_else(|| format!("there is no branch `{base}`"))?;
    let patch = workspace.patch(since, &branch)?;
    if patch.is_empty() {
        return Err(format!("`{branch}` has no new commits; commit your changes, then call {kind} again"));
    }
    Ok((branch, patch))
}
