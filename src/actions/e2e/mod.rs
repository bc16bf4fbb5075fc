//! `/e2e`, the nightly and manual dispatch.

mod nightly;
mod plan;
mod report;

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

pub use plan::{Settings, cannot_plan, plan};
pub use report::report;

use super::{Job, Result, setup};
use crate::project::{Revision, files, json};
use crate::staging::Deployment;

/// What the first job decided, as the later ones get it.
#[derive(Serialize, Deserialize)]
struct Plan {
    /// The commit under test, resolved once.
    sha: String,
    scenarios: Vec<String>,
    /// Whether the commit is trusted to bring its own scenarios.
    has_own_scenarios: bool,
    thread: Option<u64>,
    /// The summary comment, which the last job finishes.
    comment: Option<u64>,
    is_nightly: bool,
}

/// Works out the workflows to deploy, compiling them if the config says so, and saves them as `file`.
pub fn prepare(job: &Job, file: &Path) -> Result<()> {
    let (plan, sources) = (job.plan::<Plan>()?, job.project.source_names());
    let deployment = Deployment::of_commit(&job.project, &job.commit(&plan.sha)?, &sources)?;
    let stale = deployment.stale_locks(&Revision::Commit(job.commit(&plan.sha)?), &sources)?;
    if !stale.is_empty() {
        return Err(setup(Deployment::stale_refusal(&stale)));
    }
    json::save(file, &deployment.to_bundle())
        .map_err(|error| setup(format!("cannot write {}: {error}", file.display())))
}

/// Brings in the scenarios of the commit under test, if it may have its own.
pub fn scenarios(job: &Job) -> Result<()> {
    let plan: Plan = job.plan()?;
    if plan.has_own_scenarios { lay_scenarios(job, &plan.sha) } else { Ok(()) }
}

/// Each of the commit's scenarios replaces its namesake whole. One that the branch is too old to have stays.
fn lay_scenarios(job: &Job, sha: &str) -> Result<()> {
    let folder = job.project.config.scenarios();
    let own = Revision::Commit(job.commit(sha)?).tree(&folder).map_err(setup)?;
    let names: BTreeSet<&str> = own.keys().map(|path| scenario_of(path)).collect();
    for path in Revision::WorkingTree(job.project.root.clone()).paths(&folder).map_err(setup)? {
        if names.contains(scenario_of(&path)) {
            std::fs::remove_file(job.project.root.join(&folder).join(&path)).map_err(setup)?;
        }
    }
    files::write_tree(&job.project.root.join(folder), &own).map_err(setup)
}

/// `NAME` for `NAME.rhai` and for the files in `NAME/`.
fn scenario_of(path: &str) -> &str {
    path.split_once('/').map_or(path.trim_end_matches(".rhai"), |(name, _)| name)
}
