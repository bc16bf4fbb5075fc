//! Keeps a failed run's state where no reset reaches it.

use serde::Serialize;
use serde_json::{Value, json};

use super::{Lease, Result, Start};
use crate::github::NewCommit;
use crate::project::files::{File, Tree};
use crate::secret;

const TAGS: &str = "tags/spectacles/failed/";
const FOLDER: &str = "spectacles-evidence";

impl Lease {
    /// Tags a commit that holds the default branch, `report` and each issue's timeline, with every
    /// pull request's head as a parent. Gives the tag's name, and prunes all but the `keep` newest.
    pub fn keep_evidence(&self, start: &Start, scenario: &str, report: &impl Serialize, keep: usize) -> Result<String> {
        let repo = self.repo();
        let pulls = repo.pulls_after(start.last_number)?;
        let mut items: Vec<Value> = Vec::new();
        for issue in repo.issues_after(start.last_number)? {
            let head = pulls.iter().find(|pull| pull.number == issue.number).map(|pull| &pull.head);
            items.push(json!({
                "number": issue.number, "url": issue.html_url, "title": issue.title, "body": issue.body,
                "state": issue.state, "labels": issue.labels,
                "head": head.map(|head| json!({ "branch": head.branch, "sha": head.sha })),
                "timeline": repo.timeline(issue.number)?,
            }));
        }
        let files = Tree::from([
            (
                format!("{FOLDER}/result.json"),
                File::plain(secret::masked_json(&json!({ "schema": 1, "scenario": report }))),
            ),
            (
                format!("{FOLDER}/issues.json"),
                File::plain(secret::masked_json(&json!({ "schema": 1, "issues": items }))),
            ),
        ]);
        let mut parents = vec![repo.branch_head(&self.staging.details.default_branch)?];
        for pull in pulls {
            if !parents.contains(&pull.head.sha) {
                parents.push(pull.head.sha.clone());
            }
        }

        self.keep()?;
        let date = repo.client.clock().now();
        let message = format!("Keep the evidence of {scenario}");
        let commit = repo.create_commit(&NewCommit { message: &message, files: &files, parents: &parents, date })?;
        let slug = scenario.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let tag = format!("{TAGS}{}-{slug}", date.strftime("%Y%m%d-%H%M%S"));
        repo.ensure_ref(&tag, &commit)?;
        repo.refs(TAGS)?.iter().rev().skip(keep).try_for_each(|old| repo.delete_ref(old))?;
        Ok(tag.trim_start_matches("tags/").to_owned())
    }
}
