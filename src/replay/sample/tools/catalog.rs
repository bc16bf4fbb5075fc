//! Which tools each server offers: those that were recorded, and built-in ones where none were.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{GITHUB, SAFE_OUTPUTS, Tool, text_of};
use crate::replay::fixture::Input;
use crate::replay::sample::Agent;

/// A name, a description, and fields as `Tool::outlined` reads them.
type Outline = (&'static str, &'static str, &'static str);

#[rustfmt::skip]
const OUTPUTS: [Outline; 17] = [
    ("add_comment", "Comment on an issue or pull request, by default the triggering one.", "body* item_number# temporary_id reply_to_id"),
    ("add_labels", "Put labels on an issue or pull request, by default the triggering one.", "labels*[] item_number#"),
    ("close_issue", "Close an issue with a comment.", "body* issue_number# state_reason"),
    ("create_issue", "Open an issue. A temporary_id such as aw_abc1 lets other calls refer to it.", "title* body* labels[] parent# temporary_id"),
    ("create_pull_request", "Open a pull request from commits that are already on a local branch.", "title* body* branch base labels[] draft?"),
    ("create_pull_request_review_comment", "Comment on lines of a pull request's diff.", "path* line*# body* start_line# side=LEFT|RIGHT pull_request_number#"),
    ("hide_comment", "Collapse a comment, given its node id.", "comment_id* reason=SPAM|ABUSE|OFF_TOPIC|OUTDATED|RESOLVED|LOW_QUALITY"),
    ("link_sub_issue", "Make one issue a sub-issue of another.", "parent_issue_number*# sub_issue_number*#"),
    ("missing_data", "Say that the task needed data which was not there.", "data_type reason context alternatives"),
    ("missing_tool", "Say that the task needed a tool which was not there.", "reason* tool alternatives"),
    ("noop", "Say that nothing needs doing, and why.", "message*"),
    ("push_to_pull_request_branch", "Add local commits to an open pull request's branch.", "message* branch pull_request_number#"),
    ("remove_labels", "Take labels off an issue or pull request, by default the triggering one.", "labels*[] item_number#"),
    ("report_incomplete", "Say that the task could not be finished.", "reason* details"),
    ("submit_pull_request_review", "Submit a review, with the line comments made so far.", "body event=APPROVE|REQUEST_CHANGES|COMMENT"),
    ("update_issue", "Edit an issue.", "issue_number# status=open|closed title body operation=replace|append|prepend|replace-island labels[] assignees[] milestone#"),
    ("update_pull_request", "Edit a pull request.", "pull_request_number# title body operation=replace|append|prepend draft?"),
];

#[rustfmt::skip]
const GITHUB_READS: [Outline; 7] = [
    ("issue_read", "Read an issue, or its comments, sub-issues or labels.", "method*=get|get_comments|get_sub_issues|get_labels owner repo issue_number*#"),
    ("pull_request_read", "Read a pull request, or its diff, files, comments or reviews.", "method*=get|get_diff|get_files|get_comments|get_reviews|get_review_comments|get_status owner repo pullNumber*#"),
    ("get_file_contents", "Read a file or list a folder of the repository.", "owner repo path ref"),
    ("list_issues", "List the repository's issues.", "owner repo state labels[]"),
    ("list_pull_requests", "List the repository's pull requests.", "owner repo state head base"),
    ("search_issues", "Search for issues.", "query* owner repo"),
    ("search_pull_requests", "Search for pull requests.", "query* owner repo"),
];

/// The first words of gh-aw's other output types. The remaining keys of `safe-outputs` are settings.
#[rustfmt::skip]
const VERBS: [&str; 16] = [
    "add", "assign", "autofix", "close", "create", "hide", "link", "mark", "merge", "remove", "reply", "resolve", "set",
    "unassign", "update", "upload",
];

pub fn is_output_type(name: &str) -> bool {
    outlined(&OUTPUTS, name).is_some() || name.split_once('_').is_some_and(|(verb, _)| VERBS.contains(&verb))
}

pub fn offered(agent: &Agent, input: &Input) -> BTreeMap<String, Vec<Tool>> {
    let recorded = input.tools.keys().chain(input.calls.iter().map(|call| &call.server));
    let servers: BTreeSet<&String> = agent.servers.keys().chain(recorded).collect();
    let mut offered: BTreeMap<_, _> =
        servers.into_iter().map(|name| (name.clone(), reads(name, agent, input))).collect();
    offered.insert(SAFE_OUTPUTS.to_owned(), outputs(agent, input));
    offered.retain(|_, tools| !tools.is_empty());
    offered
}

/// The workflow as it is now decides which outputs there are, so that adding or removing one shows in a replay.
fn outputs(agent: &Agent, input: &Input) -> Vec<Tool> {
    let mut names: BTreeSet<&str> = agent.outputs.keys().map(String::as_str).collect();
    names.extend(recorded_names(input, SAFE_OUTPUTS).filter(|name| !agent.is_complete || !is_output_type(name)));
    let tool = |name: &str| {
        recorded(input, SAFE_OUTPUTS, name).unwrap_or_else(|| {
            let settings = agent.outputs.get(name).unwrap_or(&Value::Null);
            let mut tool = outlined(&OUTPUTS, name).unwrap_or_else(|| custom(name, settings));
            for (key, words) in [("max", "Limit"), ("allowed", "Allowed"), ("title-prefix", "Titles get the prefix")] {
                tool.description.extend(settings.get(key).map(|value| format!(" {words}: {}.", text_of(value))));
            }
            tool
        })
    };
    names.into_iter().map(tool).collect()
}

/// An output that has no outline here, such as a workflow's own job with its `inputs`.
fn custom(name: &str, settings: &Value) -> Tool {
    let inputs = settings["inputs"].as_object().into_iter().flatten();
    let fields = inputs.filter(|(name, _)| name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)));
    let fields = fields.map(|(name, input)| {
        let kind = match input["type"].as_str() {
            Some("boolean") => "?",
            Some("number") => "#",
            _ => "",
        };
        format!("{name}{}{kind} ", if input["required"] == true { "*" } else { "" })
    });
    let description = settings["description"].as_str().map_or_else(|| name.replace('_', " ") + ".", str::to_owned);
    Tool::outlined(name, &description, &fields.collect::<String>())
}

fn reads(server: &str, agent: &Agent, input: &Input) -> Vec<Tool> {
    let outlines: &[Outline] = if server == GITHUB { &GITHUB_READS } else { &[] };
    let names: BTreeSet<&str> = match agent.servers.get(server) {
        Some(Some(allowed)) => allowed.iter().map(String::as_str).collect(),
        None if server == GITHUB => BTreeSet::new(),
        _ => {
            let called = input.calls.iter().filter(|call| call.server == server).map(|call| call.tool.as_str());
            let common = outlines.iter().map(|outline| outline.0).filter(|_| !input.tools.contains_key(server));
            recorded_names(input, server).chain(called).chain(common).collect()
        }
    };
    let tool = |name: &str| {
        let known = recorded(input, server, name).or_else(|| outlined(outlines, name));
        known.unwrap_or_else(|| inferred(input, server, name))
    };
    names.into_iter().map(tool).collect()
}

/// A tool known only by name takes the fields that its recorded calls had.
fn inferred(input: &Input, server: &str, name: &str) -> Tool {
    let calls = input.calls.iter().filter(|call| call.server == server && call.tool == name);
    let fields = calls.filter_map(|call| call.arguments.as_object()).flat_map(|arguments| arguments.keys());
    let mut tool = Tool::outlined(name, &format!("The `{name}` tool of the {server} server."), "");
    tool.schema["properties"] = fields.map(|field| (field.clone(), serde_json::json!({}))).collect();
    tool
}

fn recorded_names<'a>(input: &'a Input, server: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    input.tools.get(server).into_iter().flatten().filter_map(|entry| entry["name"].as_str().or(entry.as_str()))
}

fn recorded(input: &Input, server: &str, name: &str) -> Option<Tool> {
    input.tools.get(server)?.iter().find(|entry| entry["name"] == name).and_then(Tool::recorded)
}

fn outlined(outlines: &[Outline], name: &str) -> Option<Tool> {
    let (name, description, fields) = outlines.iter().find(|outline| outline.0 == name)?;
    Some(Tool::outlined(name, description, fields))
}
