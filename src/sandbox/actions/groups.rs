//! Concurrency groups.

use std::collections::BTreeMap;

use super::plan::{Concurrency, Policy};
use super::{cancel, resume_in};
use crate::sandbox::model::{Repo, Status};

/// The runs in each group. The first holds it, and the others wait.
#[derive(Default)]
pub struct Groups(BTreeMap<String, Vec<usize>>);

/// Returns whether the run may go on. If not, it is resumed when the group is free.
pub fn acquire(repo: &mut Repo, run: usize, concurrency: Concurrency) -> bool {
    let line = repo.groups.0.entry(concurrency.group).or_default();
    let earlier = line.clone();
    line.push(run);
    let spared = match concurrency.policy {
        Policy::CancelRunning => 0,
        Policy::ReplaceWaiting => 1,
        Policy::Queue => earlier.len(),
    };
    earlier.iter().skip(spared).for_each(|other| cancel(repo, *other));
    if !earlier.is_empty() {
        repo.change_run(run).status = Status::Pending;
    }
    earlier.is_empty()
}

/// Takes the run out of one group, or out of all.
pub fn release(repo: &mut Repo, run: usize, only: Option<&str>) {
    let mut successors = Vec::new();
    repo.groups.0.retain(|group, line| {
        if only.is_none_or(|only| only == group) {
            successors.extend(line.get(1).filter(|_| line.first() == Some(&run)).copied());
            line.retain(|other| *other != run);
        }
        !line.is_empty()
    });
    for successor in successors {
        if !repo.runs[successor].execution.cancelling {
            repo.change_run(successor).status = Status::Queued;
            resume_in(repo, successor, 0);
        }
    }
}
