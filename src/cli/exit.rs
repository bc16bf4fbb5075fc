//! Exit codes, and errors that end a command.

use std::fmt::Display;
use std::process::ExitCode;

use crate::judge::{Cause, Failure};
use crate::replay::result::{self, CaseResult, ReplayResult};
use crate::scenario::RunResult;
use crate::script::Diagnostic;
use crate::{actions, github, staging};

/// How a command ended, in rising order of precedence when several scenarios ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Passed,
    NoVerdict,
    Failed,
    Usage,
    Signal(u8),
}

impl Exit {
    pub fn of_run(result: &RunResult) -> Self {
        result
            .scenarios
            .iter()
            .filter_map(|scenario| scenario.cause())
            .map(Self::of_cause)
            .max()
            .unwrap_or(Self::Passed)
    }

    /// Differences are for a reviewer to judge, so they fail only on request.
    pub fn of_replay(result: &ReplayResult, fail_on_change: bool) -> Self {
        let is = |outcome: result::Outcome| move |case: &CaseResult| case.outcome == outcome;
        let is_unfunded = !result.cases.is_empty() && result.cases.iter().all(is(result::Outcome::NotReplayed));
        if !result.missing_fixtures.is_empty() {
            Self::Usage
        } else if is_unfunded || result.cases.iter().any(is(result::Outcome::Error)) {
            Self::NoVerdict
        } else if result.changed && fail_on_change {
            Self::Failed
        } else {
            Self::Passed
        }
    }

    fn of_cause(cause: Cause) -> Self {
        match cause {
            Cause::Pipeline => Self::Failed,
            Cause::Setup => Self::Usage,
            Cause::Unobserved | Cause::NotStarted | Cause::Interrupted => Self::NoVerdict,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Passed => 0,
            Exit::Failed => 1,
            Exit::Usage => 2,
            Exit::NoVerdict => 3,
            Exit::Signal(number) => 128 + number,
        })
    }
}

#[derive(Debug)]
pub struct Error {
    pub exit: Exit,
    pub message: String,
}

pub type Outcome = Result<Exit, Error>;

pub fn usage(message: impl Display) -> Error {
    Error { exit: Exit::Usage, message: message.to_string() }
}

pub fn no_verdict(message: impl Display) -> Error {
    Error { exit: Exit::NoVerdict, message: message.to_string() }
}

impl Error {
    pub fn of_problems(problems: Vec<Diagnostic>) -> Self {
        usage(problems.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n\nerror: "))
    }
}

impl From<staging::Error> for Error {
    fn from(error: staging::Error) -> Self {
        let failure: Box<Failure> = error.into();
        Self { exit: Exit::of_cause(failure.cause), message: failure.message }
    }
}

impl From<github::Error> for Error {
    fn from(error: github::Error) -> Self {
        no_verdict(error)
    }
}

impl From<actions::Error> for Error {
    fn from(error: actions::Error) -> Self {
        match error {
            actions::Error::GitHub(error) => error.into(),
            other => usage(other),
        }
    }
}
