//! What a pipeline script says about runs and jobs. docs/sandbox.md describes each key.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::Write;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RunPlan {
    pub workflow: String,
    /// The first job. A run without one is skipped.
    pub job: Option<JobPlan>,
    /// Jobs to show as skipped if the run ends without them.
    #[serde(default)]
    pub other_jobs: Vec<String>,
    pub concurrency: Option<Concurrency>,
    #[serde(default = "number::<20>")]
    pub max_queue_seconds: u32,
    #[serde(default)]
    pub startup_failure: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct JobPlan {
    pub name: String,
    /// Handed back to the script when the job starts.
    #[serde(default)]
    pub input: Value,
    #[serde(default = "number::<10>")]
    pub seconds: u32,
    pub concurrency: Option<Concurrency>,
    /// Makes the job a call to a gh-aw workflow.
    pub agent: Option<Agent>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Agent {
    /// The stem of the lock file's name.
    pub id: String,
    name: Option<String>,
    /// The verdict of the role check. An agent without one has no `pre_activation` job.
    pub admitted: Option<bool>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Concurrency {
    pub group: String,
    #[serde(default)]
    pub policy: Policy,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Policy {
    #[default]
    ReplaceWaiting,
    CancelRunning,
    Queue,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Outcome {
    pub writes: Vec<Write>,
    pub error: Option<String>,
    pub cancelled: bool,
    pub next: Option<JobPlan>,
    /// Made when the whole run ends.
    pub on_success: Vec<Write>,
    pub on_failure: Vec<Write>,

    // Only agents use the rest.
    pub model: Option<String>,
    /// Tokens spent, as a percentage of an ordinary run's.
    pub effort: Option<u32>,
    pub prompt: Option<String>,
    pub keep_html_comments: bool,
    /// Files to add, replace or (with no text) remove, by artifact and path.
    pub artifacts: BTreeMap<String, BTreeMap<String, Option<String>>>,
}

fn number<const N: u32>() -> u32 {
    N
}

impl Agent {
    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.id)
    }
}
