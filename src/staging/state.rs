//! Versioned JSON files on the staging repository's state branch, changed by compare-and-swap.

use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Error, Result};
use crate::github::{self, NewCommit, Repo};
use crate::project::files::{File, Tree};
use crate::secret;

/// An orphan branch that no reset touches.
pub const BRANCH: &str = "spectacles/state";

const SCHEMA: u64 = 1;
const SWAP_ATTEMPTS: u32 = 6;

pub trait Document: Clone + Default + PartialEq + Serialize + DeserializeOwned {
    const FILE: &str;
}

/// A document as it was last seen, with the hash that proves it is still the newest.
#[derive(Clone, Default)]
pub struct Stored<T> {
    pub value: T,
    blob: Option<String>,
}

#[derive(Serialize)]
struct Versioned<'a, T> {
    schema: u64,
    #[serde(flatten)]
    value: &'a T,
}

impl<T: Document> Stored<T> {
    pub fn read(repo: &Repo) -> Result<Self> {
        let Some(file) = repo.contents(T::FILE, BRANCH)? else { return Ok(Self::default()) };
        let unreadable =
            |reason: String| Error::Setup(format!("{} on the branch {BRANCH} of {} {reason}", T::FILE, repo.name));
        let damaged = |error: serde_json::Error| {
            unreadable(format!("is damaged ({error}); restore it from that branch's history"))
        };
        let document: Value = serde_json::from_slice(&file.bytes).map_err(damaged)?;
        if document["schema"] != SCHEMA {
            return Err(unreadable(format!("has format {}; upgrade spectacles", document["schema"])));
        }
        Ok(Self { value: serde_json::from_value(document).map_err(damaged)?, blob: Some(file.sha) })
    }

    /// Applies `change` and stores the result. If someone else wrote first, it is applied to their version.
    pub fn update<R>(&mut self, repo: &Repo, change: impl Fn(&mut T) -> Result<R>) -> Result<R> {
        for attempt in 0..SWAP_ATTEMPTS {
            let mut value = self.value.clone();
            let outcome = change(&mut value)?;
            if value == self.value {
                return Ok(outcome);
            }
            if self.blob.is_none() {
                ensure_branch(repo)?;
            }
            let text = secret::masked_json(&Versioned { schema: SCHEMA, value: &value }) + "\n";
            if let Some(blob) = repo.swap_contents(T::FILE, BRANCH, self.blob.as_deref(), text.as_bytes())? {
                *self = Self { value, blob: Some(blob) };
                return Ok(outcome);
            }
            repo.client.sleep(Duration::from_secs(attempt.into()))?;
            *self = Self::read(repo)?;
        }
        Err(github::Error::Unusable(format!("GitHub keeps refusing to update {} in {}", T::FILE, repo.name)).into())
    }
}

fn ensure_branch(repo: &Repo) -> Result<()> {
    let name = format!("heads/{BRANCH}");
    if repo.find_ref(&name)?.is_none() {
        let readme =
            File::plain("spectacles keeps this repository's lease and ledger here. Do not delete this branch.\n");
        let files = Tree::from([("README.md".to_owned(), readme)]);
        let commit =
            NewCommit { message: "Start the state branch", files: &files, parents: &[], date: Timestamp::UNIX_EPOCH };
        repo.ensure_ref(&name, &repo.create_commit(&commit)?)?;
    }
    Ok(())
}
