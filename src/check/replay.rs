//! Checks the agents, their fixtures and the policies.

use std::collections::BTreeMap;

use super::{Findings, path_filter};
use crate::ghaw::prompt::{Resolver, UNRESOLVED, Workflow, significant_lines};
use crate::project::{CONFIG_FILE, Project, Revision};
use crate::replay::fixture::{self, Case};
use crate::replay::review::Reviewed;
use crate::replay::{plan, policy, sample};
use crate::script::{Diagnostic, Location};
use crate::{secret, text};

/// The agents by name, each with its prompt if that resolves.
type Agents = BTreeMap<String, Option<Workflow>>;

pub fn check(project: &Project, findings: &mut Findings) {
    let (revision, sources) = (Revision::WorkingTree(project.root.clone()), project.source_names());
    let config = &project.config.replay;
    let reviewed = Reviewed { revision: &revision, config, sources: &sources, checkout: &project.root };
    let resolver = Resolver::new(&revision, &config.prompts(), &sources);
    let agents = resolve_all(&resolver, findings);
    let mut unlisted = |reason: String| findings.add(Diagnostic::new(reason), CONFIG_FILE);
    let sets = fixture::sets(&revision, config).map_err(&mut unlisted).unwrap_or_default();

    let mut with_cases = Vec::new();
    for set in &sets {
        let served: Vec<_> = agents.iter().filter(|(agent, _)| config.set_of(agent) == set).collect();
        let folders = fixture::case_folders(&revision, config, set).unwrap_or_else(|reason| {
            findings.add(Diagnostic::new(reason), CONFIG_FILE);
            Vec::new()
        });
        for folder in &folders {
            findings.cases += 1;
            let about = format!("{folder}/input/{}", fixture::input::CASE_FILE);
            if served.is_empty() {
                let nearest = text::nearest(set, agents.keys().map(String::as_str));
                let rename = nearest.map(|agent| format!("rename its folder to `{agent}`, ")).unwrap_or_default();
                let message = format!(
                    "the fixture set `{set}` serves no agent in {}; {rename}name its agents under `replay.sets`, or delete it",
                    config.prompts()
                );
                findings.add(Diagnostic::new(message), &about);
            }
            match Case::read(&revision, folder, &project.root) {
                Ok(case) => {
                    for problem in plan::check_policy(&reviewed, &case).err().unwrap_or_default() {
                        findings.add(problem, &format!("{folder}/{}", policy::FILE));
                    }
                    stale_prompt(&case, &served).into_iter().for_each(|problem| findings.add(problem, &about));
                }
                Err(reason) => findings.add(Diagnostic::new(reason), &about),
            }
        }
        with_cases.extend(served.into_iter().filter(|_| !folders.is_empty()));
    }
    let replayed = with_cases.iter().filter(|(agent, _)| !config.is_exempt(agent));
    for workflow in replayed.filter_map(|(_, workflow)| workflow.as_ref()) {
        check_imports(workflow, findings);
        path_filter::check(workflow, findings);
    }

    let is_bare = |agent: &&str| !config.is_exempt(agent) && with_cases.iter().all(|(name, _)| name != agent);
    let bare: Vec<&str> = agents.keys().map(String::as_str).filter(is_bare).collect();
    // One problem for all of them: a repository that has just been set up has no fixtures at all.
    if let Some(first) = bare.first() {
        let message = format!(
            "no replay fixture for {}: {}; record one from a past run with `spectacles replay record {first} --repo OWNER/REPO`, \
             or list the agents that need none under `replay.exempt` in {CONFIG_FILE}",
            text::count(bare.len(), "agent"),
            bare.join(", ")
        );
        findings.add_at_word(&resolver.path_of(first), "on:", message);
    }
}

fn resolve_all(resolver: &Resolver, findings: &mut Findings) -> Agents {
    let names = resolver.agents().map_err(|error| findings.add(Diagnostic::new(error.to_string()), CONFIG_FILE));
    let mut agents = Agents::new();
    for name in names.unwrap_or_default() {
        let workflow = resolver.resolve(&name).map_err(|error| error.to_string());
        let workflow = workflow.and_then(|workflow| sample::Agent::of(&name, &workflow).map(|_| workflow));
        let workflow = workflow.map_err(|reason| findings.add(Diagnostic::new(reason), &resolver.path_of(&name)));
        agents.insert(name, workflow.ok());
    }
    findings.agents = agents.len();
    agents
}

/// An agent cannot be replayed while part of its prompt is elsewhere.
fn check_imports(workflow: &Workflow, findings: &mut Findings) {
    let Some(reference) = workflow.unresolved.first().filter(|_| workflow.prompt.contains(UNRESOLVED)) else { return };
    let importer = workflow.parts.iter().find(|part| part.source.text.contains(reference)).or(workflow.parts.first());
    let message = format!(
        "{reference} is not at hand, so the agent cannot be replayed; if it is in this repository, add that name to \
         `source` in {CONFIG_FILE}, and otherwise commit the .github/aw/imports/ that `gh aw compile` writes"
    );
    findings.add_at_word(importer.map_or(CONFIG_FILE, |part| &part.source.path), reference, message);
}

/// A case that serves several agents holds the prompt of one of them.
fn stale_prompt(case: &Case, served: &[(&String, &Option<Workflow>)]) -> Option<Diagnostic> {
    let mut prompts = Vec::new();
    for (agent, workflow) in served {
        // A prompt that is not whole is a problem of its own, and says nothing about the lock.
        let prompt = &workflow.as_ref().filter(|workflow| !workflow.prompt.contains(UNRESOLVED))?.prompt;
        if fixture::prompt_hash(prompt) == fixture::prompt_hash(&case.prompt) {
            return None;
        }
        prompts.push((*agent, secret::mask(prompt)));
    }
    let author = prompts.iter().find(|(agent, _)| case.input.about.agent.as_ref() == Some(*agent));
    let (agent, prompt) = author.or(prompts.first())?;
    let mut current = significant_lines(prompt);
    let mut locked = case.prompt.lines().enumerate().filter(|(_, line)| !line.trim().is_empty());
    let differing = locked.find(|(_, line)| current.next() != Some(line.trim_end()));
    let line = differing.map_or(case.prompt.trim_end().lines().count().max(1), |(index, _)| index + 1);
    let message = format!(
        "{} no longer matches the prompt of {agent}, from this line on; see what the edit changes with \
         `spectacles replay run {agent}`, then `spectacles replay accept {agent}` or revert the edit",
        fixture::PROMPT_FILE
    );
    let file = format!("{}/{}", case.folder, fixture::PROMPT_FILE);
    Some(Diagnostic::at(Location::on_line(&file, &case.prompt, line), message))
}
