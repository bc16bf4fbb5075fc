//! Everything that one sandbox knows.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;

use super::actions::Due;
use super::api::Gateway;
use super::model::{self, Repo};
use super::storage::Storage;
use super::trouble::Troubles;

pub struct World {
    pub now: Timestamp,
    pub real_time: bool,
    pub repos: Vec<Repo>,
    pub gateway: Gateway,
    pub storage: Storage,
    pub troubles: Troubles,
    /// Why the pipeline script stopped. From then on every request fails.
    pub error: Option<String>,
}

#[derive(Clone)]
pub struct Shared(Arc<Mutex<World>>);

impl Shared {
    pub fn new(world: World) -> Self {
        Self(Arc::new(Mutex::new(world)))
    }

    pub fn lock(&self) -> MutexGuard<'_, World> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl World {
    pub fn new(site: &str, storage_url: String, seed: u64, real_time: bool) -> Self {
        let now = model::whole_seconds(Timestamp::now());
        Self {
            now,
            real_time,
            repos: model::repositories(site, now, seed),
            gateway: Gateway::new(site),
            storage: Storage::new(storage_url),
            troubles: Troubles::default(),
            error: None,
        }
    }

    /// Time never goes back.
    pub fn move_to(&mut self, time: Timestamp) {
        self.now = self.now.max(time);
        for repo in &mut self.repos {
            repo.now = model::whole_seconds(self.now);
        }
    }

    /// In real time, catches up with the wall clock.
    pub fn tick(&mut self) {
        if self.real_time {
            self.move_to(Timestamp::now());
        }
    }

    /// Moves to the first thing that is due by `limit`, and takes it with its repository's index.
    pub fn take_due(&mut self, limit: Timestamp) -> Option<(usize, Due)> {
        let firsts = self.repos.iter().enumerate().filter_map(|(index, repo)| Some((repo.agenda.first()?, index)));
        let (time, index) = firsts.min().filter(|(time, _)| *time <= limit)?;
        self.move_to(time);
        Some((index, self.repos[index].agenda.take()?))
    }
}
