//! Owns a staging repository: set-up, lease, reset, deploy, evidence, clean-up and ledger.

mod bundle;
mod deploy;
pub mod doctor;
mod evidence;
mod lease;
pub mod ledger;
mod owner;
mod reset;
pub mod setup;
mod stale_locks;
mod state;

pub use deploy::Deployment;
pub use lease::Lease;
pub use owner::Owner;
pub use reset::Start;

use crate::github::{self, Repo, Repository};
use crate::project::RepoName;

/// The topic that marks a repository as disposable. Setting it takes an admin, and forks do not copy it.
pub const MARK: &str = "spectacles-staging";

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    GitHub(#[from] github::Error),
    /// The user has something to put right.
    #[error("{0}")]
    Setup(String),
    /// Nothing is wrong, but this is not the time: the pool is busy or the budget spent.
    #[error("{0}")]
    NotNow(String),
    #[error("the lease on {0} was lost to another run, so this one stopped and left the repository alone")]
    LeaseLost(RepoName),
}

/// A repository that carries the mark and is not the source. Everything destructive needs one.
#[derive(Clone)]
pub struct Staging {
    pub repo: Repo,
    pub details: Repository,
}

impl Staging {
    pub fn open(repo: Repo, sources: &[RepoName]) -> Result<Self> {
        let details = candidate(&repo, sources)?;
        if !is_marked(&details) {
            return Err(Error::Setup(format!(
                "{name} is not marked as a staging repository (it lacks the topic `{MARK}`). A run erases what the \
                 repository holds; if it is disposable, run `spectacles staging setup --staging {name}`",
                name = repo.name
            )));
        }
        Ok(Self { repo, details })
    }
}

/// The details of a repository that could serve for staging: it exists and is not the source.
fn candidate(repo: &Repo, sources: &[RepoName]) -> Result<Repository> {
    let details = match repo.repository() {
        Err(error) if error.status() == Some(401) => {
            return Err(Error::Setup(format!("the token is not valid: {error}")));
        }
        details => {
            details?.ok_or_else(|| Error::Setup(format!("{} does not exist, or the token cannot see it", repo.name)))?
        }
    };
    // GitHub's own name counts too: the source may be reached through an old one.
    if sources.iter().any(|source| *source == repo.name || source.is(&details.full_name)) {
        return Err(Error::Setup(format!("{} is the source repository; staging must be another one", repo.name)));
    }
    Ok(details)
}

fn is_marked(details: &Repository) -> bool {
    details.topics.iter().any(|topic| topic == MARK)
}
