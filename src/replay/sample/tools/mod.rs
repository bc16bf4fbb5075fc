//! Stand-ins for the agent's MCP servers. None of them reaches GitHub or any other host.

mod catalog;
mod github;
mod recording;
mod safe_outputs;
mod schema;
mod server;
pub mod shell;

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::{Map, Value};

pub use catalog::is_output_type;
pub use schema::Tool;
pub use server::Server;

use super::Agent;
use super::workspace::Workspace;
use crate::project::files::Tree;
use crate::replay::fixture::Input;
use crate::{secret, text};
use safe_outputs::Requests;

pub const SAFE_OUTPUTS: &str = "safeoutputs";
const GITHUB: &str = "github";

pub type Arguments = Map<String, Value>;

/// The text that the model gets: `Err` if it is marked as an error.
pub type Reply = Result<String, String>;

pub struct Tools {
    /// What each server offers.
    pub offered: BTreeMap<String, Vec<Tool>>,
    input: Input,
    workspace: Workspace,
    requests: Mutex<Requests>,
    misses: Mutex<Vec<String>>,
}

impl Tools {
    pub(super) fn new(agent: &Agent, input: &Input, workspace: Workspace) -> Self {
        let input = Input {
            about: input.about.clone(),
            tools: input.tools.clone(),
            calls: input.calls.clone(),
            thread: input.thread.clone(),
            ..Input::default()
        };
        let offered = catalog::offered(agent, &input);
        Self { offered, input, workspace, requests: Mutex::default(), misses: Mutex::default() }
    }

    pub fn call(&self, server: &str, name: &str, arguments: &Arguments) -> Reply {
        let scratch = &self.workspace.scratch;
        let arguments = &map_text(arguments, &|text| secret::mask(&scratch.restore(text)));
        let asked = format!("{server}.{name} {}", Value::from(arguments.clone()));
        tracing::debug!("{asked}");
        let Some(tool) = self.find(server, name) else {
            self.note_miss(&format!("{server}.{name} is not among the tools on offer"));
            return Err(format!("there is no tool `{name}`"));
        };
        if server == SAFE_OUTPUTS {
            tool.validate(arguments)?;
            return lock(&self.requests).add(&tool.name, arguments, &self.workspace);
        }
        let captured = || github::answer(&tool.name, arguments, &self.input, &self.workspace);
        match recording::answer(&self.input.calls, server, &tool.name, arguments)
            .or_else(|| (server == GITHUB).then(captured)?.map(Ok))
        {
            Some(reply) => reply.map(|text| scratch.redirect(&text)),
            None => {
                self.note_miss(&asked);
                Err("This run is a replay, and its recording has no answer to this call. Go on without it.".to_owned())
            }
        }
    }

    /// Like gh-aw's server, it takes a name in either case and with hyphens.
    fn find(&self, server: &str, name: &str) -> Option<&Tool> {
        let plain = |name: &str| name.to_lowercase().replace('-', "_");
        self.offered.get(server)?.iter().find(|tool| plain(&tool.name) == plain(name))
    }

    pub fn note_miss(&self, what: &str) {
        let line = text::truncate(&secret::mask(what).replace(char::is_control, " "), 240);
        let mut misses = lock(&self.misses);
        if !misses.contains(&line) {
            misses.push(line);
        }
    }

    pub fn misses(&self) -> Vec<String> {
        lock(&self.misses).clone()
    }

    pub fn has_output(&self) -> bool {
        !lock(&self.requests).is_empty()
    }

    /// What the agent asked for, laid out as in gh-aw's `agent` artifact.
    pub fn artifact(&self) -> Tree {
        lock(&self.requests).to_tree()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A string as it is, and anything else as its JSON.
fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn map_text(arguments: &Arguments, change: &impl Fn(&str) -> String) -> Arguments {
    fn mapped(value: &Value, change: &impl Fn(&str) -> String) -> Value {
        match value {
            Value::String(text) => change(text).into(),
            Value::Array(items) => items.iter().map(|item| mapped(item, change)).collect(),
            Value::Object(fields) => map_text(fields, change).into(),
            other => other.clone(),
        }
    }
    arguments.iter().map(|(key, value)| (key.clone(), mapped(value, change))).collect()
}
