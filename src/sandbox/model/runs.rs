//! Workflow runs, with their jobs and artifacts.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::io::{Cursor, Write};
use std::sync::Arc;

use bytes::Bytes;
use jiff::Timestamp;
use serde::Serialize;
use zip::write::{SimpleFileOptions, ZipWriter};

use super::{Event, Refusal, Repo};
use crate::sandbox::actions::Execution;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Queued,
    /// Waiting for a concurrency group.
    Pending,
    InProgress,
    Completed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Conclusion {
    Success,
    Failure,
    Cancelled,
    Skipped,
    StartupFailure,
}

pub struct Run {
    pub id: u64,
    pub number: usize,
    pub workflow: String,
    pub path: String,
    pub event: Arc<Event>,
    pub status: Status,
    pub conclusion: Option<Conclusion>,
    pub created_at: Timestamp,
    pub started_at: Option<Timestamp>,
    pub updated_at: Timestamp,
    pub jobs: Vec<Job>,
    pub artifacts: Vec<Artifact>,
    pub execution: Execution,
    /// The run's JSON and its hash, kept until the run changes.
    pub rendered: OnceCell<(Box<str>, u64)>,
}

pub struct Job {
    pub id: u64,
    pub name: String,
    /// The name of the step that does the job's work.
    pub step: &'static str,
    pub runner: &'static str,
    pub conclusion: Option<Conclusion>,
    pub error: Option<String>,
    pub started_at: Timestamp,
    pub completed_at: Option<Timestamp>,
}

pub struct Artifact {
    pub id: u64,
    pub name: String,
    pub files: BTreeMap<String, String>,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
    pub archive: OnceCell<Bytes>,
}

impl Conclusion {
    pub fn name(self) -> &'static str {
        match self {
            Self::Success => "success",
            Self::Failure => "failure",
            Self::Cancelled => "cancelled",
            Self::Skipped => "skipped",
            Self::StartupFailure => "startup_failure",
        }
    }
}

impl Run {
    pub fn has_failed_job(&self) -> bool {
        self.jobs.iter().any(|job| job.conclusion == Some(Conclusion::Failure))
    }
}

impl Artifact {
    /// Zips the files when first asked.
    pub fn zip(&self) -> Result<&Bytes, Refusal> {
        if let Some(archive) = self.archive.get() {
            return Ok(archive);
        }
        let archive = self.pack().map_err(|error| Refusal::new(500, format!("cannot zip {}: {error}", self.name)))?;
        Ok(self.archive.get_or_init(|| archive.into()))
    }

    fn pack(&self) -> zip::result::ZipResult<Vec<u8>> {
        let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
        for (path, text) in &self.files {
            writer.start_file(path, SimpleFileOptions::default())?;
            writer.write_all(text.as_bytes())?;
        }
        Ok(writer.finish()?.into_inner())
    }
}

impl Repo {
    /// The position in `runs` of the run with this id.
    pub fn find_run(&self, id: u64) -> Result<usize, Refusal> {
        self.runs.binary_search_by_key(&id, |run| run.id).map_err(|_| Refusal::not_found())
    }

    pub fn run_url(&self, run: &Run) -> String {
        format!("{}/actions/runs/{}", self.html_url(), run.id)
    }

    /// A run, for a change that the API will show.
    pub fn change_run(&mut self, index: usize) -> &mut Run {
        self.runs_version += 1;
        let run = &mut self.runs[index];
        run.updated_at = self.now;
        run.rendered.take();
        run
    }
}
