//! A commit's check runs and statuses.

use http::Method;
use serde::Deserialize;
use serde_json::json;

use super::error::Result;
use super::model::nullable;
use super::repo::{Repo, segment};

/// A check run, or a commit status in the same shape.
#[derive(Clone, Debug, Deserialize)]
pub struct Check {
    #[serde(alias = "context")]
    pub name: String,
    /// Empty or `pending` until it has finished.
    #[serde(default, alias = "state", deserialize_with = "nullable")]
    pub conclusion: String,
    #[serde(default, alias = "target_url", deserialize_with = "nullable")]
    pub details_url: String,
}

#[derive(Clone, Deserialize)]
struct Page {
    #[serde(alias = "statuses")]
    check_runs: Vec<Check>,
}

impl Check {
    pub fn has_passed(&self) -> bool {
        matches!(self.conclusion.as_str(), "success" | "neutral" | "skipped")
    }

    /// The workflow run that the check is a job of, if it is one.
    pub fn run_id(&self) -> Option<u64> {
        self.details_url.split_once("/actions/runs/")?.1.split('/').next()?.parse().ok()
    }
}

impl Repo {
    /// The latest of each check run and status.
    pub fn checks(&self, sha: &str) -> Result<Vec<Check>> {
        let list = |kind: &str| {
            let path = self.path(&format!("commits/{}/{kind}?per_page=100", segment(sha)))?;
            self.client.pages(&path, |page: Page| page.check_runs, |_| false)
        };
        Ok([list("check-runs")?, list("status")?].concat())
    }

    /// A later status of the same name replaces this one.
    pub fn set_status(&self, sha: &str, name: &str, passed: bool, description: &str, url: &str) -> Result<()> {
        let state = if passed { "success" } else { "failure" };
        let description = crate::text::truncate(description, 130);
        let body = json!({ "state": state, "context": name, "description": description, "target_url": url });
        self.set(Method::POST, &format!("statuses/{}", segment(sha)), Some(&body), &[]).map(drop)
    }
}
