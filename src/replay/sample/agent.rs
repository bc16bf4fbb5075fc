//! What a workflow's frontmatter says about how its agent runs.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::Serialize;
use serde_json::Value;

use super::expression;
use crate::ghaw::prompt::Workflow;
use crate::ghaw::{DEFAULT_ENGINE, names_a_model};
use crate::replay::fixture::{self, Input};

/// gh-aw offers these to every agent that does not turn them off.
const STANDING_OUTPUTS: [&str; 4] = ["noop", "missing_tool", "missing_data", "report_incomplete"];

#[derive(Clone, Serialize)]
pub struct Agent {
    #[serde(skip)]
    pub(super) name: String,
    pub(super) engine: String,
    #[serde(skip)]
    pinned_model: Option<String>,
    pub(super) max_turns: Option<u64>,
    /// A sample that times out is an error and has no output, so this is no part of the fingerprint.
    #[serde(skip)]
    pub(super) timeout: Option<Duration>,
    /// The shell commands that it may run. `None` allows all.
    pub(super) commands: Option<BTreeSet<String>>,
    pub(super) may_fetch: bool,
    pub(super) may_search: bool,
    /// Its MCP servers, each with the tools that it may call. `None` allows all.
    pub(super) servers: BTreeMap<String, Option<BTreeSet<String>>>,
    /// The settings under `safe-outputs`, by the name of the tool.
    pub(super) outputs: BTreeMap<String, Value>,
    /// Whether every import was at hand, so that a setting which is absent is really absent.
    pub(super) is_complete: bool,
}

impl Agent {
    pub fn engine_id(&self) -> &str {
        &self.engine
    }

    pub fn of(name: &str, workflow: &Workflow) -> Result<Self, String> {
        let settings = workflow.settings_by_key();
        let all = |key: &str| settings.get(key).cloned().unwrap_or_default();
        let first = |key: &str| all(key).first().copied().unwrap_or(&Value::Null);
        let tool = |name: &str| all("tools").into_iter().filter_map(|tools| tools.get(name)).collect::<Vec<_>>();
        let is_on = |name: &str| tool(name).first().is_some_and(|setting| **setting != false);
        let engine = first("engine");
        let id = match engine.get("id").unwrap_or(engine) {
            Value::String(id) => id.trim().to_lowercase(),
            Value::Null | Value::Object(_) => DEFAULT_ENGINE.to_owned(),
            other => return Err(format!("{name}: `engine` must be a name or a map with an `id`, not {other}")),
        };
        let own_or_top = |key: &str| engine.get(key).unwrap_or_else(|| first(key));

        let mut servers = BTreeMap::new();
        if tool("github").first().is_none_or(|setting| **setting != false) {
            servers.insert("github".to_owned(), allowed(tool("github").iter().map(|github| &github["allowed"])));
        }
        for (server, setting) in all("mcp-servers").into_iter().filter_map(Value::as_object).flatten() {
            servers.insert(server.clone(), allowed([&setting["allowed"]]));
        }
        Ok(Self {
            name: name.to_owned(),
            engine: id,
            pinned_model: own_or_top("model").as_str().map(str::to_owned),
            max_turns: count(name, "max-turns", own_or_top("max-turns"))?,
            timeout: count(name, "timeout-minutes", first("timeout-minutes"))?
                .map(|minutes| Duration::from_secs(minutes.saturating_mul(60))),
            commands: match tool("bash").first() {
                Some(Value::Bool(false)) => Some(BTreeSet::new()),
                _ => allowed(tool("bash")),
            },
            may_fetch: is_on("web-fetch"),
            may_search: is_on("web-search"),
            servers,
            outputs: outputs(&all("safe-outputs")),
            is_complete: workflow.unresolved.is_empty(),
        })
    }

    /// The workflow's pin, else the model that really ran for the baseline, if it was this engine's.
    pub fn model(&self, input: &Input) -> Option<String> {
        let pinned = self.pinned_model.as_ref().map(|model| expression::fill(model, input));
        let is_same_engine = input.about.engine.as_ref().is_none_or(|engine| engine.eq_ignore_ascii_case(&self.engine));
        let recorded = input.about.model.clone().filter(|_| is_same_engine);
        pinned.into_iter().chain(recorded).find(|model| names_a_model(model))
    }

    /// A hash of everything but the model that can change the output.
    pub fn fingerprint(&self) -> String {
        let mut settings = serde_json::json!(self);
        settings.sort_all_objects();
        fixture::hash([settings.to_string()])
    }
}

/// The union of some lists of names. `None` if there is no list, or one has a wildcard.
fn allowed<'a>(lists: impl IntoIterator<Item = &'a Value>) -> Option<BTreeSet<String>> {
    let lists: Vec<_> = lists.into_iter().filter_map(Value::as_array).collect();
    let names: BTreeSet<String> = lists.iter().copied().flatten().filter_map(Value::as_str).map(Into::into).collect();
    (!lists.is_empty() && !names.contains("*") && !names.contains(":*")).then_some(names)
}

/// A limit that an expression sets is not known here, and counts as absent.
fn count(agent: &str, key: &str, value: &Value) -> Result<Option<u64>, String> {
    let text = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned());
    match text.parse() {
        Ok(count @ 1..) => Ok(Some(count)),
        _ if value.is_null() || text.contains("${{") => Ok(None),
        _ => Err(format!("{agent}: `{key}` must be a whole number above zero, not {text}")),
    }
}

/// For each type the workflow's own setting wins over an import's.
fn outputs(sections: &[&Value]) -> BTreeMap<String, Value> {
    let mut outputs = BTreeMap::new();
    let custom = sections.iter().filter_map(|section| section["jobs"].as_object()).flatten();
    let listed = sections.iter().filter_map(|section| section.as_object()).flatten();
    for (key, setting) in listed.filter(|(key, _)| super::tools::is_output_type(&key.replace('-', "_"))).chain(custom) {
        outputs.entry(key.replace('-', "_")).or_insert_with(|| setting.clone());
    }
    for name in STANDING_OUTPUTS {
        outputs.entry(name.to_owned()).or_default();
    }
    outputs.retain(|_, setting| *setting != false);
    outputs
}
