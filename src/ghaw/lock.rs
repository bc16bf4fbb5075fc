//! The prompt inside a compiled lock file, which can lag behind its sources.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::prompt::{Resolver, UNRESOLVED, Workflow};
use crate::yaml;

/// What the compiler rewrites: expressions become placeholders, and conditions are wrapped in them.
static EXPRESSION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\{\{#(?:else)?if (?:\$\{\{.*?\}\}|[^}])*\}\}|\$\{\{.*?\}\}|__GH_AW_[A-Z0-9_]+?__(?-u:\b)|\$\{GH_AW_[A-Z0-9_]+\}")
        .expect("the pattern is valid")
});

/// Values that the compiler passes on under their own names.
static NAMED_VALUE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\$\{\{\s*((?:inputs|vars|env)\.\w+)\s*\}\}").expect("the pattern is valid"));

static HEREDOC: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"cat << *'([A-Za-z0-9_]*PROMPT[A-Za-z0-9_]*)'").expect("the pattern is valid"));

/// Why the lock would not give the agent the prompt of `workflow`, if it would not.
pub fn staleness(lock: &str, path: &str, workflow: &Workflow, resolver: &Resolver) -> Option<String> {
    let compiled = match yaml::parse(lock, path).map(|lock| compiled_prompt(&lock)) {
        Err(error) => return Some(error.to_string()),
        Ok(None) => return workflow.is_inlined.then(|| "no prompt was found in its lock file".to_owned()),
        Ok(Some(prompt)) => prompt,
    };
    match resolver.expand(path, &compiled) {
        Ok(compiled) => first_difference(&comparable(&compiled), &comparable(&workflow.prompt)).or_else(|| {
            // Every expression compares as the same, but a lock cannot fill in a value that it never names.
            let mut values = NAMED_VALUE.captures_iter(&workflow.prompt);
            let unknown = values.find(|value| !lock.contains(&value[1]) && !compiled.contains(&value[1]))?;
            Some(format!("its lock file lacks \"{}\"", &unknown[0]))
        }),
        Err(error) => Some(error.to_string()),
    }
}

/// The authored part of what the lock's steps write: in heredocs, or in newer versions through variables.
fn compiled_prompt(lock: &Value) -> Option<String> {
    let steps =
        lock["jobs"].as_object()?.iter().filter(|(name, _)| matches!(name.as_str(), "activation" | super::AGENT_JOB));
    let mut prompt = String::new();
    for step in steps.filter_map(|(_, job)| job["steps"].as_array()).flatten() {
        let chunks =
            step["env"].as_object().into_iter().flatten().filter(|(name, _)| name.starts_with("GH_AW_PROMPT_CONTENT_"));
        prompt.extend(chunks.filter_map(|(_, chunk)| chunk.as_str()).flat_map(|chunk| [chunk, "\n"]));
        let mut lines = step["run"].as_str().unwrap_or_default().lines();
        while let Some(start) = lines.find_map(|line| HEREDOC.captures(line)) {
            prompt.extend(lines.by_ref().take_while(|line| line.trim() != &start[1]).flat_map(|line| [line, "\n"]));
        }
    }
    Some(authored(&prompt).to_owned()).filter(|prompt| !prompt.trim().is_empty())
}

/// What follows gh-aw's built-in `<system>` block.
pub fn authored(prompt: &str) -> &str {
    prompt.split_once("</system>\n").map_or(prompt, |(_, authored)| authored)
}

fn comparable(prompt: &str) -> Vec<Cow<'_, str>> {
    prompt
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .map(|line| EXPRESSION.replace_all(line, "…"))
        .collect()
}

/// Text that came from another repository is in the lock but not at hand, so anything may stand for it.
fn first_difference(mut compiled: &[Cow<str>], source: &[Cow<str>]) -> Option<String> {
    let quoted = |line: &str| format!("\"{}\"", crate::text::truncate(line, 80));
    let stretches: Vec<&[Cow<str>]> = source.split(|line| line.contains(UNRESOLVED)).collect();
    for (index, stretch) in stretches.iter().enumerate() {
        let latest = compiled.len().saturating_sub(stretch.len());
        let start = match index {
            0 => 0,
            _ if index == stretches.len() - 1 => latest,
            _ => (0..=latest).find(|start| compiled[*start..].starts_with(stretch)).unwrap_or(0),
        };
        compiled = &compiled[start..];
        if let Some((at, line)) = stretch.iter().enumerate().find(|(at, line)| compiled.get(*at) != Some(line)) {
            return Some(match compiled.get(at).filter(|found| !source.contains(found)) {
                Some(old) => format!("its lock file still has {}", quoted(old)),
                None => format!("its lock file lacks {}", quoted(line)),
            });
        }
        compiled = &compiled[stretch.len()..];
    }
    compiled.first().map(|old| format!("its lock file still has {}", quoted(old)))
}
