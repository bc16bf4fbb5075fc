//! The standing issue on which the nightly reports, and the trend that it keeps.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::actions::sticky::State;
use crate::actions::{Job, Result};
use crate::cost::amount;
use crate::report::markdown::{self, COMMENT_BYTES, Document, code, link, short, table, text};
use crate::scenario::{RunResult, Verdict};

const TITLE: &str = "Nightly scenarios";
const MAX_ENTRIES: usize = 60;
const NIGHTS_IN_A_COMMENT: usize = 7;

#[derive(Default, Serialize, Deserialize)]
struct History {
    /// Oldest first.
    entries: Vec<Entry>,
    /// The commit of each scenario's last pass, which outlives its entry.
    last_pass: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    at: Timestamp,
    run_id: u64,
    sha: String,
    scenario: String,
    verdict: Verdict,
    duration_s: u64,
    usd: Option<f64>,
    complete: bool,
}

impl State for History {
    const NAME: &str = "nightly";
}

/// Finds the issue, or opens one. Closing it starts a new trend.
pub fn standing_issue(job: &Job) -> Result<u64> {
    for issue in job.repo.open_issues_by(&job.login()?)? {
        if History::of(&issue.body)?.is_some() {
            return Ok(issue.number);
        }
    }
    Ok(job.repo.create_issue(TITLE, &body(job, &History::default()), &[])?.number)
}

/// Adds the night's result to the issue's trend, and the trend to the night's `comment`.
pub fn record(job: &Job, issue: u64, result: &RunResult, comment: &mut Document) -> Result<()> {
    let mut history = History::of(&job.repo.issue(issue)?.body)?.unwrap_or_default();
    let sha = result.commit.clone().unwrap_or_default();
    // A re-run of the job replaces its night.
    history.entries.retain(|entry| entry.run_id != job.run_id);
    for scenario in &result.scenarios {
        let decided = |entry: &&Entry| {
            entry.scenario == scenario.name && matches!(entry.verdict, Verdict::Passed | Verdict::Failed)
        };
        let is_new = history.entries.iter().rev().find(decided).is_none_or(|entry| entry.verdict == Verdict::Passed);
        if let (Verdict::Failed, Some(pass)) = (scenario.verdict, history.last_pass.get(&scenario.name)) {
            let lead =
                format!("{} {}", code(&scenario.name), if is_new { "is a new failure" } else { "is still failing" });
            comment.add(match *pass == sha {
                true => format!("{lead}, on the very commit that last passed."),
                false => format!(
                    "{lead}: {}.",
                    link("the commits since its last pass", &format!("{}/compare/{pass}...{sha}", job.url))
                ),
            });
        } else if scenario.verdict == Verdict::Passed {
            history.last_pass.insert(scenario.name.clone(), sha.clone());
        }
        history.entries.push(Entry {
            at: job.repo.client.clock().now(),
            run_id: job.run_id,
            sha: sha.clone(),
            scenario: scenario.name.clone(),
            verdict: scenario.verdict,
            duration_s: scenario.duration_s,
            usd: scenario.cost.usd,
            complete: scenario.cost.complete,
        });
    }
    history.entries.drain(..history.entries.len().saturating_sub(MAX_ENTRIES));
    comment.add_detail(format!(
        "Recent nights:\n\n{}",
        trend(job, &history, NIGHTS_IN_A_COMMENT * result.scenarios.len())
    ));
    Ok(job.repo.edit_issue(issue, &body(job, &history))?)
}

fn body(job: &Job, history: &History) -> String {
    let (marker, mut document) = (history.marker(), Document::default());
    document.add("The nightly run of the scenarios reports here, with a comment for each night. Closing this issue starts a new one.");
    if !history.entries.is_empty() {
        document.add(trend(job, history, MAX_ENTRIES));
    }
    format!("{marker}{}", document.render(COMMENT_BYTES.saturating_sub(marker.len())))
}

fn trend(job: &Job, history: &History, length: usize) -> String {
    let rows = history.entries.iter().rev().take(length).map(|entry| {
        [
            link(&entry.at.strftime("%Y-%m-%d").to_string(), &format!("{}/actions/runs/{}", job.url, entry.run_id)),
            short(&entry.sha),
            code(&entry.scenario),
            markdown::badge(entry.verdict).to_owned(),
            crate::text::duration(Duration::from_secs(entry.duration_s)),
            text(&amount(entry.usd, entry.complete)),
        ]
    });
    table(["Night", "Commit", "Scenario", "Verdict", "Duration", "Cost"], rows)
}
