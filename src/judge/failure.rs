//! One thing that went wrong, as plain data.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use crate::script::{Diagnostic, Location};
use crate::{github, staging};

/// Whose fault a failure is, which decides the verdict and the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Pipeline,
    /// The script, a fixture, the config or the staging repository's set-up.
    Setup,
    /// The pipeline could not be observed, or the repository not restored.
    Unobserved,
    /// The run did not start, because the pool was busy or the budget spent.
    NotStarted,
    Interrupted,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub cause: Cause,
    pub message: String,
    pub url: Option<String>,
    pub phase: Option<String>,
    pub expected: Option<String>,
    pub actual: Option<String>,
    /// What the condition of a wait last read.
    pub seen: Vec<String>,
    /// The script's calls, the innermost first.
    pub trace: Vec<Location>,
    pub run: Option<RunEvidence>,
}

/// The workflow run that best explains a failure.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunEvidence {
    pub workflow: String,
    pub conclusion: String,
    pub job: Option<String>,
    pub step: Option<String>,
    pub url: String,
    pub log_excerpt: Vec<String>,
}

impl Failure {
    pub fn new(cause: Cause, message: impl Display) -> Box<Self> {
        Box::new(Self {
            cause,
            message: message.to_string(),
            url: None,
            phase: None,
            expected: None,
            actual: None,
            seen: Vec::new(),
            trace: Vec::new(),
            run: None,
        })
    }

    pub fn of_pipeline(message: impl Display) -> Box<Self> {
        Self::new(Cause::Pipeline, message)
    }

    pub fn of_script(message: impl Display) -> Box<Self> {
        Self::new(Cause::Setup, message)
    }

    pub fn mismatch(what: impl Display, expected: impl Display, actual: impl Display) -> Box<Self> {
        let mut failure = Self::of_pipeline(format!("{what}: expected {expected}, got {actual}"));
        failure.expected = Some(expected.to_string());
        failure.actual = Some(actual.to_string());
        failure
    }

    pub fn at(mut self: Box<Self>, url: &str) -> Box<Self> {
        self.url = Some(url.to_owned());
        self
    }

    pub fn because(mut self: Box<Self>, run: Option<RunEvidence>) -> Box<Self> {
        self.url = self.url.or_else(|| Some(run.as_ref()?.url.clone()));
        self.run = run;
        self
    }
}

impl From<github::Error> for Box<Failure> {
    fn from(error: github::Error) -> Self {
        Failure::new(
            if matches!(error, github::Error::Interrupted) { Cause::Interrupted } else { Cause::Unobserved },
            error,
        )
    }
}

impl From<staging::Error> for Box<Failure> {
    fn from(error: staging::Error) -> Self {
        match error {
            staging::Error::GitHub(error) => error.into(),
            staging::Error::Setup(_) => Failure::new(Cause::Setup, error),
            staging::Error::NotNow(_) => Failure::new(Cause::NotStarted, error),
            staging::Error::LeaseLost(_) => Failure::new(Cause::Unobserved, error),
        }
    }
}

impl From<Diagnostic> for Box<Failure> {
    fn from(diagnostic: Diagnostic) -> Self {
        let mut failure = Failure::of_script(diagnostic.message);
        failure.trace = diagnostic.trace;
        failure
    }
}
