//! The steps of the shipped workflows: events, comment commands, the write gate and sticky comments.

mod checkout;
mod checks;
mod command;
pub mod e2e;
mod job;
pub mod replay;
mod sticky;

pub use job::Job;

use crate::{github, staging};

/// The shipped workflows' names. Their checks never hold up a run.
const OWN_WORKFLOWS: [&str; 3] = ["e2e-dispatch", replay::WORKFLOW, "replay-review"];

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    GitHub(#[from] github::Error),
    /// A command that will not be carried out, and why, in Markdown. It is an answer, not a fault.
    #[error("{0}")]
    Refused(String),
    /// Wrong config, scripts or fixtures, or a step outside its workflow.
    #[error("{0}")]
    Setup(String),
}

impl From<staging::Error> for Error {
    fn from(error: staging::Error) -> Self {
        match error {
            staging::Error::GitHub(error) => Self::GitHub(error),
            other => setup(other),
        }
    }
}

fn setup(error: impl std::fmt::Display) -> Error {
    Error::Setup(error.to_string())
}

fn problems(problems: Vec<crate::script::Diagnostic>) -> Error {
    setup(problems.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n\n"))
}
