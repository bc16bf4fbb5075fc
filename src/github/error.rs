//! Why a request gave no usable answer.

use crate::clock;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("interrupted")]
    Interrupted,
    #[error("GitHub refused {request} with {status}: {message}")]
    Refused { request: String, status: u16, message: String },
    #[error("GitHub gave no usable answer to {request}: {reason}")]
    Unavailable { request: String, reason: String },
    #[error("{0}")]
    Unusable(String),
}

impl Error {
    pub fn status(&self) -> Option<u16> {
        match self {
            Self::Refused { status, .. } => Some(*status),
            _ => None,
        }
    }
}

impl From<clock::Error> for Error {
    fn from(error: clock::Error) -> Self {
        match error {
            clock::Error::Interrupted => Self::Interrupted,
            other => Self::Unusable(other.to_string()),
        }
    }
}

/// The innermost cause, which is the one that names the problem in HTTP libraries' errors.
pub(super) fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}
