//! What is due to happen in a repository, in order.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use super::RunPlan;
use crate::sandbox::model::Event;

pub enum Due {
    Event(Arc<Event>),
    Appear(Arc<Event>, Box<RunPlan>),
    Resume(Turn),
    Schedule { every_seconds: u32 },
}

/// A run's turn to go on. One that was given before the run was cancelled is void.
#[derive(Clone, Copy)]
pub struct Turn {
    pub run: usize,
    pub cancelling: bool,
}

/// Things due at the same time keep the order in which they were added.
#[derive(Default)]
pub struct Agenda {
    added: u64,
    items: BTreeMap<(Timestamp, u64), Due>,
}

impl Agenda {
    pub fn add(&mut self, at: Timestamp, due: Due) {
        self.added += 1;
        self.items.insert((at, self.added), due);
    }

    pub fn first(&self) -> Option<Timestamp> {
        self.items.first_key_value().map(|((at, _), _)| *at)
    }

    pub fn take(&mut self) -> Option<Due> {
        self.items.pop_first().map(|(_, due)| due)
    }
}
