//! The versioned, plain result that every report is made from.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Scenario;
use crate::bindings::{Move, Phase};
use crate::cost::Bill;
use crate::github::{LabelEvent, Requests};
use crate::judge::{Cause, Failure, RunLog, Tracked};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunResult {
    pub schema: u32,
    pub target: Target,
    /// The commit whose workflows were deployed.
    pub commit: Option<String>,
    pub scenarios: Vec<ScenarioResult>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Target {
    pub kind: TargetKind,
    /// The pool's first repository. Each scenario names the one that it used.
    pub repository: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TargetKind {
    /// Its agents, times and costs are simulated.
    Sandbox,
    GitHub,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Passed,
    Failed,
    Error,
    Skipped,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScenarioResult {
    pub name: String,
    pub description: String,
    pub verdict: Verdict,
    pub final_state: Option<String>,
    pub failed_phase: Option<String>,
    pub failures: Vec<Failure>,
    pub warnings: Vec<String>,
    pub started_at: Option<Timestamp>,
    /// From the script's start to its end, on the run's clock.
    pub duration_s: u64,
    pub cost: CostSummary,
    pub requests: Requests,
    pub repository: Option<String>,
    pub issue_url: Option<String>,
    /// The tag that keeps a failed run's state.
    pub evidence_url: Option<String>,
    pub phases: Vec<Phase>,
    pub moves: Vec<Move>,
    pub labels: Vec<LabelEvent>,
    /// The workflow runs that were not skipped.
    pub runs: Vec<WorkflowRun>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CostSummary {
    pub actions_minutes: u64,
    pub tokens: u64,
    pub usd: Option<f64>,
    pub complete: bool,
    pub by_phase: Vec<Share>,
    pub by_agent: Vec<Share>,
    pub detail: Bill,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Share {
    pub name: String,
    pub runs: usize,
    pub actions_minutes: u64,
    pub tokens: u64,
    pub usd: Option<f64>,
    pub complete: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WorkflowRun {
    pub workflow: String,
    pub agent: Option<String>,
    pub phase: Option<String>,
    /// `None` while the run has not finished.
    pub conclusion: Option<String>,
    pub url: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub usd: Option<f64>,
    /// Whether `usd` leaves something out.
    #[serde(default)]
    pub partial: bool,
}

impl RunResult {
    pub const SCHEMA: u32 = 1;
}

impl Verdict {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Error => "error",
            Self::Skipped => "skipped",
        }
    }
}

impl ScenarioResult {
    /// The result of a scenario that has not started.
    pub fn new(scenario: &Scenario) -> Self {
        Self { description: scenario.description.clone(), ..Self::named(&scenario.name) }
    }

    pub fn named(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            description: String::new(),
            verdict: Verdict::Skipped,
            final_state: None,
            failed_phase: None,
            failures: Vec::new(),
            warnings: Vec::new(),
            started_at: None,
            duration_s: 0,
            cost: CostSummary::of(Bill::default()),
            requests: Requests::default(),
            repository: None,
            issue_url: None,
            evidence_url: None,
            phases: Vec::new(),
            moves: Vec::new(),
            labels: Vec::new(),
            runs: Vec::new(),
        }
    }

    /// The cause that decides the verdict, if anything went wrong.
    pub fn cause(&self) -> Option<Cause> {
        let by_weight = [Cause::Interrupted, Cause::Setup, Cause::Pipeline, Cause::Unobserved, Cause::NotStarted];
        by_weight.into_iter().find(|cause| self.failures.iter().any(|failure| failure.cause == *cause))
    }

    pub fn add_failure(&mut self, failure: Failure) {
        self.failures.push(failure);
        self.conclude();
    }

    pub(super) fn conclude(&mut self) {
        self.failed_phase = self.failures.iter().find_map(|failure| failure.phase.clone());
        self.verdict = match self.cause() {
            None => Verdict::Passed,
            Some(Cause::Pipeline) => Verdict::Failed,
            Some(Cause::NotStarted | Cause::Interrupted) if self.started_at.is_none() => Verdict::Skipped,
            Some(_) => Verdict::Error,
        };
    }

    /// Takes the runs and their cost. `is_current` says that none can have been missed.
    pub(super) fn take_runs(&mut self, runs: &RunLog, is_current: bool) {
        let mut total = runs.spent();
        if !is_current || runs.iter().any(|tracked| tracked.run.is_live()) {
            total.add_unknown("some runs were not seen to finish".to_owned());
        }
        self.cost = CostSummary {
            by_phase: shares(runs, |tracked| Some(tracked.phase.clone().unwrap_or_else(|| "other".to_owned()))),
            by_agent: shares(runs, Tracked::agent),
            ..CostSummary::of(total)
        };
        let shown = runs.iter().filter(|tracked| tracked.did_work() || tracked.run.is_live());
        self.runs = shown.map(WorkflowRun::of).collect();
    }
}

impl CostSummary {
    fn of(bill: Bill) -> Self {
        let Share { actions_minutes, tokens, usd, complete, .. } = Share::of(String::new(), 0, &bill);
        Self { actions_minutes, tokens, usd, complete, by_phase: Vec::new(), by_agent: Vec::new(), detail: bill }
    }
}

impl Share {
    fn of(name: String, runs: usize, bill: &Bill) -> Self {
        let (actions_minutes, tokens) = (bill.actions_minutes.unwrap_or(0), bill.tokens().total());
        Self { name, runs, actions_minutes, tokens, usd: bill.usd(), complete: bill.is_complete() }
    }
}

impl WorkflowRun {
    fn of(tracked: &Tracked) -> Self {
        let run = &tracked.run;
        Self {
            workflow: run.workflow().to_owned(),
            agent: tracked.agent(),
            phase: tracked.phase.clone(),
            conclusion: (!run.is_live()).then(|| run.conclusion.clone()),
            url: run.html_url.clone(),
            created_at: run.created_at,
            updated_at: run.updated_at,
            usd: tracked.bill.as_ref().and_then(Bill::usd),
            partial: tracked.bill.as_ref().is_some_and(|bill| !bill.is_complete()),
        }
    }
}

/// The priced runs grouped by `key`, in order of first appearance.
fn shares(runs: &RunLog, key: impl Fn(&Tracked) -> Option<String>) -> Vec<Share> {
    let mut groups: Vec<(String, usize, Bill)> = Vec::new();
    for (name, bill) in runs.iter().filter_map(|tracked| Some((key(tracked)?, tracked.bill.as_ref()?))) {
        match groups.iter_mut().find(|(known, ..)| *known == name) {
            Some((_, count, total)) => {
                *count += 1;
                total.add(bill);
            }
            None => groups.push((name, 1, bill.clone())),
        }
    }
    groups.into_iter().map(|(name, count, bill)| Share::of(name, count, &bill)).collect()
}
