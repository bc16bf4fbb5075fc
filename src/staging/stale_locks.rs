//! Finds the deployed agents whose lock file holds another prompt than the commit's sources.

use super::{Deployment, Error, Result};
use crate::ghaw::prompt::Resolver;
use crate::ghaw::{WORKFLOWS_FOLDER, lock};
use crate::project::{RepoName, Revision};
use crate::text;

impl Deployment {
    /// Why `stale`, which `stale_locks` gave, stops a run, and the way out.
    pub fn stale_refusal(stale: &[String]) -> String {
        format!(
            "these agents would run with another prompt than this commit's, so a pass would prove nothing:\n- {}\n\
             An import such as `OWNER/REPO/PATH@main` compiles to main's text, not this commit's. To compile against \
             this commit, set `mode: locks` and `compile: gh aw compile` under `deploy` in the config",
            stale.join("\n- ")
        )
    }

    /// Each such agent, with the first difference. Running one would test a prompt that the commit has replaced.
    pub fn stale_locks(&self, commit: &Revision, sources: &[RepoName]) -> Result<Vec<String>> {
        let resolver = Resolver::new(commit, WORKFLOWS_FOLDER, sources);
        let workflows: Vec<String> = self
            .files
            .iter()
            .filter(|(path, _)| !path.ends_with(".md"))
            .map(|(_, file)| text::decode(&file.bytes))
            .collect();
        let setup = |error: &dyn std::error::Error| Error::Setup(error.to_string());
        let mut stale = Vec::new();
        for agent in resolver.agents().map_err(|error| setup(&error))? {
            let path = format!("{WORKFLOWS_FOLDER}/{agent}.lock.yml");
            let lock = match self.files.get(&path) {
                Some(deployed) => Some(text::decode(&deployed.bytes)),
                None if workflows.iter().any(|workflow| workflow.contains(&path)) => {
                    commit.text(&path).map_err(|error| setup(&error))?
                }
                None => continue,
            };
            let workflow = resolver.resolve(&agent).map_err(|error| setup(&error))?;
            for reference in &workflow.unresolved {
                tracing::warn!(
                    "{agent} imports {reference}, which is not at hand, so that part of its lock is unchecked"
                );
            }
            let reason = lock.map_or(Some("it has no lock file".to_owned()), |lock| {
                lock::staleness(&lock, &path, &workflow, &resolver)
            });
            stale.extend(reason.map(|reason| format!("{agent}: {reason}")));
        }
        Ok(stale)
    }
}
