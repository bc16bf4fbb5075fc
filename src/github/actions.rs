//! Workflow runs, their jobs, logs and artifacts.

use std::fs::File;
use std::rc::Rc;
use std::time::Duration;

use http::Method;
use jiff::Timestamp;
use serde::{Deserialize, Deserializer};

use super::error::Result;
use super::model::nullable;
use super::repo::Repo;

/// A run can appear this long after the event that caused it.
pub const LATE_RUNS: Duration = Duration::from_secs(15);

#[derive(Clone, Debug, Deserialize)]
pub struct Run {
    pub id: u64,
    #[serde(rename = "path", default, deserialize_with = "workflow_name")]
    workflow: String,
    #[serde(default, deserialize_with = "nullable")]
    pub event: String,
    #[serde(default, deserialize_with = "nullable")]
    pub status: String,
    #[serde(default, deserialize_with = "nullable")]
    pub conclusion: String,
    #[serde(default, deserialize_with = "nullable")]
    pub head_sha: String,
    #[serde(default)]
    pub html_url: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Job {
    pub id: u64,
    pub name: String,
    #[serde(default, deserialize_with = "nullable")]
    pub status: String,
    #[serde(default, deserialize_with = "nullable")]
    pub conclusion: String,
    pub html_url: Option<String>,
    pub started_at: Option<Timestamp>,
    pub completed_at: Option<Timestamp>,
    #[serde(default, deserialize_with = "nullable")]
    pub labels: Vec<String>,
    #[serde(default, deserialize_with = "nullable")]
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Step {
    pub name: String,
    #[serde(default, deserialize_with = "nullable")]
    pub conclusion: String,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Artifact {
    pub id: u64,
    pub name: String,
    #[serde(default)]
    pub expired: bool,
}

/// Actions lists come wrapped, under a key that names their kind.
#[derive(Clone, Deserialize)]
struct Wrapped<T> {
    #[serde(alias = "workflow_runs", alias = "jobs", alias = "artifacts")]
    items: Vec<T>,
}

fn workflow_name<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<String, D::Error> {
    let path: String = nullable(deserializer)?;
    let file = path.split('@').next().and_then(|path| path.rsplit('/').next()).unwrap_or_default();
    let without = |name, ending| str::strip_suffix(name, ending).unwrap_or(name);
    Ok([".yml", ".yaml", ".lock"].into_iter().fold(file, without).to_owned())
}

impl Run {
    /// The workflow file's name, without its folder or extensions.
    pub fn workflow(&self) -> &str {
        &self.workflow
    }

    pub fn is_live(&self) -> bool {
        self.status != "completed"
    }
}

impl Job {
    /// The job's own name, after the names of the jobs that called its workflow.
    pub fn own_name(&self) -> &str {
        self.name.rsplit(" / ").next().unwrap_or_default()
    }

    /// Whether a runner worked on it. A job cancelled in the queue has no steps.
    pub fn ran(&self) -> bool {
        match self.conclusion.as_str() {
            "skipped" => false,
            "" => self.status == "in_progress",
            "cancelled" => !self.steps.is_empty(),
            _ => true,
        }
    }
}

impl Repo {
    fn wrapped<T>(&self, rest: &str, enough: impl Fn(&[T]) -> bool) -> Result<Vec<T>>
    where
        T: serde::de::DeserializeOwned + Clone + 'static,
    {
        self.client.pages(&self.path(rest)?, |page: Wrapped<T>| page.items, enough)
    }

    /// The newest runs, back to the page that reaches `id`. Unfiltered, because filtered lists go stale.
    pub fn runs_back_to(&self, id: u64) -> Result<Vec<Rc<Run>>> {
        self.wrapped("actions/runs?per_page=50", |page: &[Rc<Run>]| page.iter().any(|run| run.id <= id))
    }

    /// Every run that has not completed, those in progress first.
    pub fn live_runs(&self) -> Result<Vec<Rc<Run>>> {
        let mut live = self.runs_back_to(u64::MAX)?;
        // A long run can lie under any number of newer ones. The filter finds it, but may be out of date.
        for status in ["in_progress", "queued", "pending", "waiting"] {
            let rest = format!("actions/runs?status={status}&per_page=100");
            for listed in self.wrapped(&rest, |page: &[Run]| !page.iter().any(Run::is_live))? {
                if listed.is_live() && live.iter().all(|run| run.id != listed.id) {
                    live.push(self.run(listed.id)?.into());
                }
            }
        }
        live.retain(|run| run.is_live());
        live.sort_by_key(|run| run.status != "in_progress");
        Ok(live)
    }

    pub fn run(&self, id: u64) -> Result<Run> {
        self.get(&format!("actions/runs/{id}"))
    }

    /// The jobs of every attempt.
    pub fn jobs(&self, run: u64) -> Result<Vec<Job>> {
        self.wrapped(&format!("actions/runs/{run}/jobs?filter=all&per_page=100"), |_| false)
    }

    /// Asks a run to stop. `force` also stops its `always()` jobs.
    pub fn cancel(&self, run: u64, force: bool) -> Result<()> {
        let action = if force { "force-cancel" } else { "cancel" };
        self.set(Method::POST, &format!("actions/runs/{run}/{action}"), None, &[409]).map(drop)
    }

    pub fn artifacts(&self, run: u64) -> Result<Vec<Artifact>> {
        self.wrapped(&format!("actions/runs/{run}/artifacts?per_page=100"), |_| false)
    }

    pub fn download_artifact(&self, artifact: u64) -> Result<Option<File>> {
        self.client.download(&self.path(&format!("actions/artifacts/{artifact}/zip"))?)
    }

    pub fn download_log(&self, job: u64) -> Result<Option<File>> {
        self.client.download(&self.path(&format!("actions/jobs/{job}/logs"))?)
    }
}
