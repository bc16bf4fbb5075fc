//! A blocking REST client for GitHub, on octocrab.

mod actions;
mod checks;
mod client;
mod conversation;
mod error;
mod freshness;
mod git;
mod history;
mod issues;
mod model;
#[cfg(test)]
mod peers;
mod pulls;
mod repo;
mod settings;
mod transport;

pub use actions::{Job, LATE_RUNS, Run};
pub use checks::Check;
pub use client::{Client, Requests};
pub use conversation::Proposal;
pub use error::{Error, Result};
pub use git::{Entry, NewCommit};
pub use issues::{Comment, Issue, LabelEvent};
pub use pulls::{Merge, Pull};
pub use repo::Repo;
pub use settings::{Repository, Viewer};
pub use transport::Endpoint;
