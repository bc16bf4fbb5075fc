//! The expiring lease that gives one run a staging repository to itself.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::state::{Document, Stored};
use super::{Error, Owner, Result, Staging};
use crate::github::Repo;
use crate::{clock, text};

const TERM: Duration = Duration::from_mins(10);
const RENEW_AFTER: Duration = Duration::from_mins(3);
const RETRY_EVERY: Duration = Duration::from_secs(15);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct LeaseFile {
    holder: Option<Holder>,
    /// What each variable was before a script changed it. It outlives the holder, in case of a kill.
    pub variables: BTreeMap<String, Option<String>>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Holder {
    owner: String,
    purpose: String,
    nonce: String,
    expires_at: Timestamp,
}

impl Document for LeaseFile {
    const FILE: &str = "lease.json";
}

/// The right to change a staging repository.
pub struct Lease {
    pub staging: Staging,
    nonce: String,
    file: RefCell<Stored<LeaseFile>>,
}

impl Lease {
    /// Takes the first repository of `pool` that is or becomes free, waiting at most `patience`.
    pub fn acquire(
        pool: &[Staging],
        owner: &Owner,
        purpose: &str,
        patience: Duration,
        waiting: impl Fn(&str),
    ) -> Result<Self> {
        let client =
            &pool.first().ok_or_else(|| Error::Setup("no staging repository is configured".to_owned()))?.repo.client;
        let give_up = client.clock().after(patience);
        loop {
            let mut holders = Vec::new();
            for staging in pool {
                match Self::take(staging, owner, purpose, |_| false) {
                    Err(Error::NotNow(holder)) => holders.push(holder),
                    outcome => return outcome,
                }
            }
            let (holders, left) = (holders.join("; "), clock::between(client.clock().now(), give_up));
            if left.is_zero() {
                let waited = text::duration(patience);
                return Err(Error::NotNow(format!(
                    "no staging repository became free in {waited} (staging.lease_wait): {holders}"
                )));
            }
            waiting(&holders);
            client.sleep(RETRY_EVERY.min(left))?;
            // The wait can be an hour long, in which someone may withdraw the mark.
            pool.iter().try_for_each(|staging| Staging::open(staging.repo.clone(), &[]).map(drop))?;
        }
    }

    /// Takes the lease to clean up, also from an earlier step of this job or from a dead process.
    pub fn inherit(staging: &Staging, owner: &Owner) -> Result<Self> {
        Self::take(staging, owner, "clean-up", |holder| owner.inherits_from(holder))
    }

    /// Whether a run holds the lease, or left something for the next holder to undo.
    pub(super) fn is_open(staging: &Staging) -> Result<bool> {
        Ok(Stored::<LeaseFile>::read(&staging.repo)?.value != LeaseFile::default())
    }

    fn take(staging: &Staging, owner: &Owner, purpose: &str, yields: impl Fn(&str) -> bool) -> Result<Self> {
        let (repo, nonce) = (&staging.repo, format!("{:016x}", fastrand::u64(..)));
        let clock = repo.client.clock();
        let mut file = Stored::<LeaseFile>::read(repo)?;
        file.update(repo, |file| match &file.holder {
            Some(Holder { owner, purpose, nonce: theirs, expires_at })
                if *theirs != nonce && *expires_at > clock.now() && !yields(owner) =>
            {
                Err(Error::NotNow(format!("{} is leased to {owner} for {purpose}", repo.name)))
            }
            _ => {
                let (owner, purpose, nonce) = (owner.0.clone(), purpose.to_owned(), nonce.clone());
                file.holder = Some(Holder { owner, purpose, nonce, expires_at: clock.after(TERM) });
                Ok(())
            }
        })?;
        Ok(Self { staging: staging.clone(), nonce, file: RefCell::new(file) })
    }

    pub fn repo(&self) -> &Repo {
        &self.staging.repo
    }

    /// Renews the lease if that is due. Call it before every write and at every poll.
    pub fn keep(&self) -> Result<()> {
        let soon = self.repo().client.clock().after(TERM - RENEW_AFTER);
        let is_fresh = |holder: &Holder| holder.nonce == self.nonce && holder.expires_at > soon;
        if self.file.borrow().value.holder.as_ref().is_some_and(is_fresh) { Ok(()) } else { self.change(|_| ()) }
    }

    /// Like `keep`, but also notices a lease that was taken before it expired. Call it before anything destructive.
    pub fn confirm(&self) -> Result<()> {
        let current = Stored::<LeaseFile>::read(self.repo())?;
        // Only a write can tell another holder from a stale read.
        if current.value == self.file.borrow().value { self.keep() } else { self.change(|_| ()) }
    }

    /// Sleeps, and keeps the lease.
    pub fn sleep(&self, duration: Duration) -> Result<()> {
        self.repo().client.sleep(duration)?;
        self.keep()
    }

    /// Sets a variable, or with `None` deletes it, until the next reset.
    pub fn set_variable(&self, name: &str, value: Option<&str>) -> Result<()> {
        let name = name.to_uppercase();
        let before = self.repo().variables()?.remove(&name);
        if before.as_deref() != value {
            self.change(|file| {
                file.variables.entry(name.clone()).or_insert(before.clone());
            })?;
            self.repo().set_variable(&name, value)?;
        }
        Ok(())
    }

    pub(super) fn restore_variables(&self) -> Result<()> {
        let changed = self.file.borrow().value.variables.clone();
        for (name, value) in &changed {
            self.repo().set_variable(name, value.as_deref())?;
        }
        if changed.is_empty() { Ok(()) } else { self.change(|file| file.variables.clear()) }
    }

    pub fn release(&self) -> Result<()> {
        self.change(|file| file.holder = None)
    }

    /// Renews the lease and changes its file in one write, provided that it is still ours.
    fn change(&self, change: impl Fn(&mut LeaseFile)) -> Result<()> {
        let repo = self.repo();
        self.file.borrow_mut().update(repo, |file| {
            let ours = file.holder.as_mut().filter(|holder| holder.nonce == self.nonce);
            let ours = ours.ok_or_else(|| Error::LeaseLost(repo.name.clone()))?;
            // Always later than before, so that there is always something to swap.
            ours.expires_at =
                repo.client.clock().after(TERM).max(clock::later(ours.expires_at, Duration::from_secs(1)));
            change(file);
            Ok(())
        })
    }
}
