//! Which agents' prompts differ between two revisions.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::ghaw::DEFAULT_ENGINE;
use crate::ghaw::prompt::{Error, Part, Resolver, Workflow, significant_lines};
use crate::project::{Replay, RepoName, Revision};

/// Frontmatter that changes what an agent does, though not what it is told.
const REMARKS: [(&str, &[&str]); 3] = [
    ("the engine changed", &["engine"]),
    ("the model changed", &["model"]),
    ("the tools changed", &["tools", "mcp-servers", "mcp-scripts", "safe-inputs", "safe-outputs"]),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Changed,
    SettingsOnly,
    Added,
    Removed,
}

#[derive(Clone, Debug, Serialize)]
pub struct Agent {
    pub name: String,
    pub change: Change,
    pub reason: String,
    pub remarks: Vec<String>,
    /// Whether it is new or changed, has no fixtures, and is not exempt.
    pub lacks_fixtures: bool,
    /// Imports that are not at hand, and were compared by their reference alone.
    pub unresolved_imports: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Affected {
    schema: u32,
    pub changed: Vec<String>,
    pub settings_only: Vec<String>,
    pub added: Vec<String>,
    pub removed: Vec<String>,
    pub missing_fixtures: Vec<String>,
    pub agents: Vec<Agent>,
    /// Of every agent, affected or not: an edit to one of these cannot be seen.
    pub unresolved_imports: BTreeSet<String>,
}

pub fn compare(base: &Revision, head: &Revision, config: &Replay, sources: &[RepoName]) -> Result<Affected, Error> {
    let [before, after] = [base, head].map(|revision| Resolver::new(revision, &config.prompts(), sources));
    let (old_names, new_names) = (before.agents()?, after.agents()?);
    if old_names.is_empty() && new_names.is_empty() {
        tracing::warn!("neither revision has an agent in {}; see `replay.prompts` in the config", config.prompts());
    }
    let fixtures = head.paths(&config.fixtures()).unwrap_or_default();
    let (mut agents, mut unresolved_imports) = (Vec::new(), BTreeSet::new());
    for name in &new_names {
        let new = after.resolve(name)?;
        unresolved_imports.extend(new.unresolved.iter().cloned());
        let (change, reason, remarks) = match old_names.contains(name).then(|| before.resolve(name)) {
            None => (Change::Added, format!("{} is new", after.path_of(name)), Vec::new()),
            // An edit that mends a broken prompt must not be blocked by it.
            Some(Err(error)) => (Change::Changed, format!("its prompt did not resolve before ({error})"), Vec::new()),
            Some(Ok(old)) => match difference(&old, &new) {
                Some((change, reason)) => (change, reason, remarks(&old, &new)),
                None => continue,
            },
        };
        let has_fixtures = fixtures.iter().any(|path| is_case_file(path, config.set_of(name)));
        let lacks_fixtures = change != Change::SettingsOnly && !has_fixtures && !config.is_exempt(name);
        agents.push(Agent {
            name: name.clone(),
            change,
            reason,
            remarks,
            lacks_fixtures,
            unresolved_imports: new.unresolved,
        });
    }
    agents.extend(old_names.iter().filter(|name| !new_names.contains(name)).map(|name| Agent {
        name: name.clone(),
        change: Change::Removed,
        reason: format!("{} is gone, or has no trigger", before.path_of(name)),
        remarks: Vec::new(),
        lacks_fixtures: false,
        unresolved_imports: Vec::new(),
    }));

    let names =
        |is: &dyn Fn(&Agent) -> bool| agents.iter().filter(|agent| is(agent)).map(|agent| agent.name.clone()).collect();
    Ok(Affected {
        schema: 1,
        changed: names(&|agent| agent.change == Change::Changed),
        settings_only: names(&|agent| agent.change == Change::SettingsOnly),
        added: names(&|agent| agent.change == Change::Added),
        removed: names(&|agent| agent.change == Change::Removed),
        missing_fixtures: names(&|agent| agent.lacks_fixtures),
        agents,
        unresolved_imports,
    })
}

/// Whether `path`, inside the fixtures folder, is the baseline of a case of `set`.
fn is_case_file(path: &str, set: &str) -> bool {
    matches!(path.split('/').collect::<Vec<_>>()[..], [found, _, "output", _, ..] if found == set)
}

fn difference(old: &Workflow, new: &Workflow) -> Option<(Change, String)> {
    if !significant_lines(&old.prompt).eq(significant_lines(&new.prompt)) {
        return Some((Change::Changed, prompt_reason(old, new)));
    }
    let texts = |workflow: &Workflow| workflow.parts.iter().map(|part| part.source.text.clone()).collect::<Vec<_>>();
    let (before, after) = (old.settings_by_key(), new.settings_by_key());
    let keys: BTreeSet<&str> =
        before.keys().chain(after.keys()).copied().filter(|key| before.get(key) != after.get(key)).collect();
    let reason = match keys.is_empty() {
        false => format!("its frontmatter changed: {}", keys.into_iter().collect::<Vec<_>>().join(", ")),
        true if texts(old) != texts(new) => "only comments, spacing or text that it does not import changed".to_owned(),
        true => return None,
    };
    Some((Change::SettingsOnly, reason))
}

fn prompt_reason(old: &Workflow, new: &Workflow) -> String {
    let find = |workflow: &Workflow, part: &Part| {
        workflow.parts.iter().position(|other| other.source.path == part.source.path)
    };
    let has_text = |part: &&Part| significant_lines(&part.text).next().is_some();
    let mut reasons: Vec<String> = Vec::new();
    for (index, part) in new.parts.iter().enumerate() {
        let path = &part.source.path;
        let is_same = |other: &Part| {
            other.source.path == *path && significant_lines(&other.text).eq(significant_lines(&part.text))
        };
        reasons.extend(match find(old, part) {
            _ if old.parts.iter().any(is_same) => None,
            Some(at) if old.parts[at].source.body == part.source.body && old.is_inlined != new.is_inlined => {
                Some(format!("`inlined-imports` changes which HTML comments of {path} reach the model"))
            }
            Some(at) if old.parts[at].source.body == part.source.body => {
                Some(format!("it imports {path} with other inputs, or another part of it"))
            }
            Some(_) if index == 0 => Some(format!("{path} was edited")),
            Some(_) => Some(format!("its import {path} changed")),
            None => has_text(&part).then(|| format!("it now imports {path}")),
        });
    }
    let dropped = old.parts.iter().filter(has_text).filter(|part| find(new, part).is_none());
    reasons.extend(dropped.map(|part| format!("it no longer imports {}", part.source.path)));
    for (these, others, words) in [(new, old, "now"), (old, new, "no longer")] {
        let only = these.unresolved.iter().filter(|reference| !others.unresolved.contains(reference));
        reasons.extend(only.map(|reference| format!("it {words} imports {reference}")));
    }
    reasons.dedup();
    if reasons.is_empty() { "the order or the inputs of its imports changed".to_owned() } else { reasons.join("; ") }
}

fn remarks(old: &Workflow, new: &Workflow) -> Vec<String> {
    let aspects = |workflow: &Workflow| {
        let settings = workflow.settings_by_key();
        let mut aspects = REMARKS.map(|(_, keys)| {
            keys.iter().flat_map(|key| settings.get(key)).flatten().map(|value| (*value).clone()).collect::<Vec<_>>()
        });
        // `engine: claude` and `engine: {id: claude, model: ...}` name the same engine.
        let [engines, models, _] = &mut aspects;
        if engines.is_empty() {
            engines.push(DEFAULT_ENGINE.into());
        }
        for engine in engines {
            models.extend(engine.as_object_mut().and_then(|engine| engine.shift_remove("model")));
            if let Some(id) = engine.as_object().filter(|engine| engine.len() == 1).and_then(|engine| engine.get("id"))
            {
                *engine = id.clone();
            }
        }
        aspects
    };
    let changed =
        REMARKS.iter().zip(aspects(old).into_iter().zip(aspects(new))).filter(|(_, (before, after))| before != after);
    changed.map(|((remark, _), _)| (*remark).to_owned()).collect()
}
