//! Follows the workflow runs of one scenario, and prices each as it finishes.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Scene;
use crate::cost::{self, Bill, Prices};
use crate::ghaw::{AGENT_JOB, GATE_JOB};
use crate::github::{Job, Result, Run};

pub struct Tracked {
    pub run: Rc<Run>,
    /// The phase in which the run was first seen.
    pub phase: Option<String>,
    /// Known once the run has finished. A skipped run has none.
    pub jobs: Vec<Job>,
    pub bill: Option<Bill>,
}

pub struct RunLog {
    runs: BTreeMap<u64, Tracked>,
    /// Runs are not always listed in the order of their ids, so paging overlaps the previous look.
    page_back_to: u64,
    /// The client's moment at the last look. Until it changes, another look would find the same.
    looked_at: Option<u64>,
}

/// The ids of the runs that one look found new or newly finished.
#[derive(Default)]
pub struct Changes {
    pub appeared: Vec<u64>,
    pub finished: Vec<u64>,
}

impl RunLog {
    pub fn new(scene: &Scene) -> Self {
        Self { runs: BTreeMap::new(), page_back_to: scene.start.last_run, looked_at: None }
    }

    /// Oldest first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Tracked> {
        self.runs.values()
    }

    pub fn get(&self, id: u64) -> Option<&Tracked> {
        self.runs.get(&id)
    }

    pub fn refresh(&mut self, scene: &Scene, prices: Prices, phase: Option<&str>) -> Result<Changes> {
        let (repo, moment) = (scene.repo(), Some(scene.repo().client.moment()));
        if self.looked_at == moment {
            return Ok(Changes::default());
        }
        let mut listed = repo.runs_back_to(self.page_back_to)?;
        self.page_back_to = self.runs.keys().next_back().copied().unwrap_or(self.page_back_to);
        for tracked in self.iter().filter(|tracked| tracked.run.is_live()) {
            if listed.iter().all(|run| run.id != tracked.run.id) {
                listed.push(repo.run(tracked.run.id)?.into());
            }
        }

        let mut changes = Changes::default();
        for run in listed.into_iter().rev().filter(|run| run.id > scene.start.last_run) {
            let known = self.runs.get(&run.id);
            // A finished run changes only when it is re-run; anything else is a stale reply.
            if known.is_some_and(|known| !known.run.is_live() && run.updated_at <= known.run.updated_at) {
                continue;
            }
            let phase = known.map_or_else(|| phase.map(str::to_owned), |known| known.phase.clone());
            changes.appeared.extend(known.is_none().then_some(run.id));
            changes.finished.extend((!run.is_live()).then_some(run.id));
            let mut tracked = Tracked { run, phase, jobs: Vec::new(), bill: None };
            if tracked.did_work() {
                tracked.jobs = repo.jobs(tracked.run.id)?;
                tracked.bill = Some(cost::price_run(repo, tracked.run.id, &tracked.jobs, prices)?);
            }
            self.runs.insert(tracked.run.id, tracked);
        }
        self.looked_at = moment;
        Ok(changes)
    }

    /// The cost of the runs that have finished.
    pub fn spent(&self) -> Bill {
        let mut total = Bill { actions_minutes: Some(0), ..Bill::default() };
        self.iter().filter_map(|tracked| tracked.bill.as_ref()).for_each(|bill| total.add(bill));
        total
    }
}

impl Tracked {
    /// Whether the run has finished and was more than an event that no job wanted.
    pub fn did_work(&self) -> bool {
        !self.run.is_live() && self.run.conclusion != "skipped"
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.run.conclusion.as_str(), "failure" | "startup_failure" | "timed_out")
    }

    pub fn was_cancelled(&self) -> bool {
        self.run.conclusion == "cancelled"
    }

    pub fn agent_job(&self) -> Option<&Job> {
        self.jobs.iter().rev().find(|job| job.own_name() == AGENT_JOB && job.ran())
    }

    /// The gate job, if it ran and let no agent through.
    pub fn refusing_gate(&self) -> Option<&Job> {
        let gate = self.jobs.iter().find(|job| job.own_name() == GATE_JOB && job.conclusion == "success");
        gate.filter(|_| self.run.conclusion == "success" && self.agent_job().is_none())
    }

    /// The agent that ran. A workflow that calls several tells them apart by the calling job.
    pub fn agent(&self) -> Option<String> {
        let workflow = self.run.workflow();
        Some(match self.agent_job()?.name.split_once(" / ") {
            Some((caller, _)) if caller != workflow => format!("{workflow}/{caller}"),
            _ => workflow.to_owned(),
        })
    }
}
