//! A repository, with its labels and settings.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use super::{CheckRun, CommitStatus, Deployment, Issue, Refusal, Run, Sha, Store};
use crate::sandbox::actions::{Agenda, Groups};

pub const DEFAULT_BRANCH: &str = "main";
const MAX_LABEL_CHARS: usize = 50;

#[derive(Default)]
pub struct Repo {
    pub id: u64,
    pub full_name: String,
    /// The sandbox's own address.
    pub site: String,
    pub created_at: Timestamp,
    pub now: Timestamp,
    /// Each repository has its own, so that work in one cannot change what happens in another.
    pub random: fastrand::Rng,
    pub last_id: u64,
    pub topics: Vec<String>,
    pub labels: Vec<Label>,
    pub variables: BTreeMap<String, Setting>,
    pub secrets: BTreeMap<String, Setting>,
    pub protection: BTreeMap<String, Protection>,
    pub git: Store,
    /// By full name, such as `refs/heads/main`.
    pub refs: BTreeMap<String, Sha>,
    pub deployment: Arc<Deployment>,
    /// Issues and pull requests, in the order of their numbers.
    pub issues: Vec<Issue>,
    /// Oldest first.
    pub runs: Vec<Run>,
    /// Oldest first.
    pub check_runs: Vec<CheckRun>,
    /// The latest of each commit and context.
    pub statuses: Vec<CommitStatus>,
    pub agenda: Agenda,
    pub groups: Groups,
    /// Counts changes to runs. They are counted apart because they change all the time.
    pub runs_version: u64,
    /// Counts all other changes.
    pub content_version: u64,
}

#[derive(Clone)]
pub struct Label {
    pub id: u64,
    pub name: String,
    pub color: String,
    pub description: Option<String>,
}

/// A variable or a secret.
pub struct Setting {
    pub value: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Clone, Copy, Default)]
pub struct Protection {
    pub allow_force_pushes: bool,
    pub allow_deletions: bool,
}

impl Setting {
    pub fn new(value: String, now: Timestamp) -> Self {
        Self { value, created_at: now, updated_at: now }
    }
}

impl Repo {
    pub fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    pub fn owner_and_name(&self) -> (&str, &str) {
        self.full_name.split_once('/').unwrap_or_default()
    }

    pub fn is_named(&self, owner: &str, name: &str) -> bool {
        let own = self.owner_and_name();
        own.0.eq_ignore_ascii_case(owner) && own.1.eq_ignore_ascii_case(name)
    }

    pub fn api_url(&self) -> String {
        format!("{}/repos/{}", self.site, self.full_name)
    }

    pub fn html_url(&self) -> String {
        format!("{}/{}", self.site, self.full_name)
    }

    pub fn label(&self, name: &str) -> Option<&Label> {
        let name = name.to_lowercase();
        self.labels.iter().find(|label| label.name.to_lowercase() == name)
    }

    /// Checks that the label with the id `owner`, or a new one, may be called `name`.
    pub fn check_label_name(&self, name: &str, owner: Option<u64>) -> Result<(), Refusal> {
        if name.trim().is_empty() || name.chars().count() > MAX_LABEL_CHARS {
            return Err(Refusal::invalid("Label", "name", "invalid", "name must have 1 to 50 characters"));
        }
        if self.label(name).is_some_and(|label| Some(label.id) != owner) {
            return Err(Refusal::invalid("Label", "name", "already_exists", "name has already been taken"));
        }
        Ok(())
    }

    pub fn create_label(&mut self, name: &str, color: Option<String>) -> Result<&mut Label, Refusal> {
        self.check_label_name(name, None)?;
        let color = color.unwrap_or_else(|| "ededed".to_owned());
        let label = Label { id: self.next_id(), name: name.to_owned(), color, description: None };
        Ok(self.labels.push_mut(label))
    }

    /// The labels with these names. Unknown ones are created, as they are when put on an issue.
    pub fn ensure_labels(&mut self, names: &[String]) -> Result<Vec<Label>, Refusal> {
        let ensure = |name: &String| match self.label(name) {
            Some(label) => Ok(label.clone()),
            None => self.create_label(name, None).cloned(),
        };
        names.iter().map(ensure).collect()
    }

    pub fn labels_of<'a>(&'a self, issue: &'a Issue) -> impl Iterator<Item = &'a Label> {
        issue.labels.iter().filter_map(|id| self.labels.iter().find(|label| label.id == *id))
    }
}
