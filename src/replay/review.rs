//! What accepting or rejecting candidates means for the project's files.

use std::path::Path;

use super::candidate::Candidate;
use super::fixture::{self, Case};
use super::policy;
use crate::ghaw::prompt::Resolver;
use crate::project::files::Tree;
use crate::project::{Replay, RepoName, Revision};
use crate::text;

/// A case's folder as it is and as it is to be.
pub struct Promotion {
    pub agent: String,
    pub case: Case,
    pub files: Tree,
}

/// The project at the revision that a review applies to.
pub struct Reviewed<'a> {
    pub revision: &'a Revision,
    pub config: &'a Replay,
    pub sources: &'a [RepoName],
    pub checkout: &'a Path,
}

impl Reviewed<'_> {
    fn resolver(&self) -> Resolver<'_> {
        Resolver::new(self.revision, &self.config.prompts(), self.sources)
    }

    /// All of the candidates or none: one that is out of date refuses the lot.
    pub fn promotions(&self, candidates: &[Candidate]) -> Result<Vec<Promotion>, String> {
        let (resolver, mut promotions) = (self.resolver(), Vec::<Promotion>::new());
        for candidate in candidates {
            let prompt = resolver.resolve(&candidate.agent).map_err(|error| error.to_string())?.prompt;
            let cases =
                fixture::cases(self.revision, self.config, self.config.set_of(&candidate.agent), self.checkout)?;
            let case = cases.into_iter().find(|case| case.name == candidate.case);
            let case = case.ok_or_else(|| format!("{} no longer has the case {}", candidate.agent, candidate.case))?;
            let promotion =
                Promotion { agent: candidate.agent.clone(), files: candidate.promote(&case, &prompt)?, case };
            // A case that serves several agents has one baseline, and its own author keeps it.
            match promotions.iter_mut().find(|known| known.case.folder == promotion.case.folder) {
                Some(known) if promotion.case.input.about.agent.as_ref() == Some(&promotion.agent) => {
                    *known = promotion
                }
                Some(_) => {}
                None => promotions.push(promotion),
            }
        }
        Ok(promotions)
    }

    /// The sources of the prompt of `agent` that differ from `base`.
    pub fn edited_files(&self, agent: &str, base: &Revision) -> Vec<String> {
        let before = Resolver::new(base, &self.config.prompts(), self.sources).resolve(agent);
        let parts = [self.resolver().resolve(agent), before].into_iter().flatten().flat_map(|workflow| workflow.parts);
        let mut paths: Vec<String> = parts.map(|part| part.source.path.clone()).collect();
        paths.retain(|path| self.revision.text(path).ok() != base.text(path).ok());
        paths.sort();
        paths.dedup();
        paths
    }

    /// The files of the cases that have taken the prompt of `agent` for their baseline since `base`, without their
    /// policies. A case that is newer than `base` has no earlier baseline to go back to.
    pub fn accepted_files(&self, agent: &str, base: &Revision) -> Vec<String> {
        let Ok(workflow) = self.resolver().resolve(agent) else { return Vec::new() };
        let has_prompt = |files: &Tree| {
            let locked = files.get(fixture::PROMPT_FILE)?;
            Some(fixture::prompt_hash(&text::decode(&locked.bytes)) == fixture::prompt_hash(&workflow.prompt))
        };
        let mut paths = Vec::new();
        for folder in fixture::case_folders(self.revision, self.config, self.config.set_of(agent)).unwrap_or_default() {
            let [old, new] = [base, self.revision].map(|revision| revision.tree(&folder).unwrap_or_default());
            if (has_prompt(&old), has_prompt(&new)) == (Some(false), Some(true)) {
                let changed = old.keys().chain(new.keys()).filter(|path| old.get(*path) != new.get(*path));
                paths.extend(changed.filter(|path| *path != policy::FILE).map(|path| format!("{folder}/{path}")));
            }
        }
        paths
    }
}

/// The command that puts `paths` back as they were at `commit`.
pub fn revert_command(commit: &str, paths: &[String]) -> String {
    let is_plain = |path: &str| path.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
    let quoted = paths
        .iter()
        .map(|path| if is_plain(path) { path.clone() } else { format!("'{}'", path.replace('\'', r"'\''")) });
    format!("git restore --source={} -- {}", commit.get(..12).unwrap_or(commit), quoted.collect::<Vec<_>>().join(" "))
}
