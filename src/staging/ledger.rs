//! What runs have spent, and the daily budget that it counts against.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::state::{Document, Stored};
use super::{Error, Lease, Result, Staging};
use crate::cost::dollars;
use crate::project::RepoName;
use crate::project::config::Cost;
use crate::text;

pub const DAY: Duration = Duration::from_hours(24);

/// Older entries stay in the state branch's history.
const MAX_ENTRIES: usize = 1000;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Ledger {
    entries: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub id: String,
    pub scenario: String,
    pub commit: Option<String>,
    pub started_at: Timestamp,
    pub reserved_usd: f64,
    /// Absent while the run lives, and for ever if it was killed.
    pub settled: Option<Settlement>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settlement {
    pub verdict: String,
    pub duration_s: u64,
    pub usd: Option<f64>,
    pub complete: bool,
}

/// A run's entry, waiting to be settled.
pub struct Reservation {
    id: String,
    ledger: Stored<Ledger>,
}

impl Document for Ledger {
    const FILE: &str = "ledger.json";
}

impl Entry {
    /// What the run counts for: its cost where all of it is known, and otherwise at least its cap.
    pub fn counted_usd(&self) -> f64 {
        match &self.settled {
            Some(Settlement { usd: Some(usd), complete: true, .. }) => *usd,
            settled => settled.as_ref().and_then(|settled| settled.usd).unwrap_or(0.0).max(self.reserved_usd),
        }
    }
}

/// The runs of the whole pool that started within `period`, oldest first.
pub fn recent(pool: &[Staging], period: Duration) -> Result<Vec<(RepoName, Entry)>> {
    let mut runs = Vec::new();
    for Staging { repo, .. } in pool {
        let entries = Stored::<Ledger>::read(repo)?.value.entries.into_iter();
        let entries = entries.filter(|entry| repo.client.clock().since(entry.started_at) < period);
        runs.extend(entries.map(|entry| (repo.name.clone(), entry)));
    }
    runs.sort_by_key(|(_, entry)| entry.started_at);
    Ok(runs)
}

pub fn total(runs: &[(RepoName, Entry)]) -> f64 {
    runs.iter().fold(0.0, |total, (_, entry)| total + entry.counted_usd())
}

pub fn has_room(spent: f64, limits: &Cost) -> bool {
    spent + limits.cap_usd() <= limits.daily_usd()
}

/// Refuses a run whose cap no longer fits in the day's budget. The entry `own` is that run's.
pub fn check_budget(pool: &[Staging], limits: &Cost, own: Option<&str>) -> Result<()> {
    let mut runs = recent(pool, DAY)?;
    runs.retain(|(_, entry)| Some(entry.id.as_str()) != own);
    let spent = total(&runs);
    if has_room(spent, limits) {
        return Ok(());
    }
    Err(Error::NotNow(format!(
        "the daily budget of {} (cost.daily_usd) has no room: {} in the last 24 hours spent or reserved {}, and this \
         one would reserve {} (cost.cap_usd). `spectacles budget` lists them",
        dollars(limits.daily_usd()),
        text::count(runs.len(), "run"),
        dollars(spent),
        dollars(limits.cap_usd()),
    )))
}

impl Lease {
    /// Reserves the cap. It is written before it is checked, so two runs cannot both take the last room.
    pub fn reserve(
        &self,
        pool: &[Staging],
        limits: &Cost,
        scenario: &str,
        commit: Option<&str>,
    ) -> Result<Reservation> {
        let repo = self.repo();
        let entry = Entry {
            id: format!("{:016x}", fastrand::u64(..)),
            scenario: scenario.to_owned(),
            commit: commit.map(str::to_owned),
            started_at: repo.client.clock().now(),
            reserved_usd: limits.cap_usd(),
            settled: None,
        };
        let mut reservation = Reservation { id: entry.id.clone(), ledger: Stored::read(repo)? };
        reservation.change(self, |entries| {
            entries.retain(|known| known.id != entry.id);
            entries.drain(..entries.len().saturating_sub(MAX_ENTRIES - 1));
            entries.push(entry.clone());
        })?;
        if let Err(refusal) = check_budget(pool, limits, Some(&entry.id)) {
            reservation.change(self, |entries| entries.retain(|known| known.id != entry.id))?;
            return Err(refusal);
        }
        Ok(reservation)
    }
}

impl Reservation {
    pub fn settle(mut self, lease: &Lease, settlement: &Settlement) -> Result<()> {
        let id = self.id.clone();
        self.change(lease, |entries| {
            entries
                .iter_mut()
                .filter(|entry| entry.id == id)
                .for_each(|entry| entry.settled = Some(settlement.clone()));
        })
    }

    fn change(&mut self, lease: &Lease, change: impl Fn(&mut Vec<Entry>)) -> Result<()> {
        lease.keep()?;
        self.ledger.update(lease.repo(), |ledger| {
            change(&mut ledger.entries);
            Ok(())
        })
    }
}
