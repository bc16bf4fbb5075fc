//! The part of a staging repository that belongs to this scenario. Leftovers are never in it.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Profile;
use crate::github::{Issue, Pull, Repo, Result};
use crate::staging::{Staging, Start};

#[derive(Clone)]
pub struct Scene {
    pub staging: Staging,
    pub start: Start,
}

impl Scene {
    pub fn repo(&self) -> &Repo {
        &self.staging.repo
    }

    /// Issues and pull requests, oldest first.
    pub fn issues(&self) -> Result<Vec<Rc<Issue>>> {
        self.repo().issues_after(self.start.last_number)
    }

    /// Taken from the list where possible, which is polled anyway.
    pub fn issue(&self, number: u64) -> Result<Rc<Issue>> {
        self.issues()?
            .into_iter()
            .find(|issue| issue.number == number)
            .map_or_else(|| self.repo().issue(number).map(Rc::new), Ok)
    }

    pub fn pulls(&self) -> Result<Vec<Rc<Pull>>> {
        self.repo().pulls_after(self.start.last_number)
    }

    pub fn pull(&self, number: u64) -> Result<Rc<Pull>> {
        self.pulls()?
            .into_iter()
            .find(|pull| pull.number == number)
            .map_or_else(|| self.repo().pull(number).map(Rc::new), Ok)
    }

    pub fn kind_of(&self, pull: &Pull, profile: &Profile) -> Result<Option<String>> {
        for kind in profile.pull_kinds.iter().filter(|kind| kind.branch.matches(&pull.head.branch)) {
            let fits = match &kind.files {
                None => true,
                Some(glob) => {
                    let files = self.repo().pull_files(pull.number)?;
                    !files.is_empty() && files.iter().all(|file| glob.matches(&file.filename))
                }
            };
            if fits {
                return Ok(Some(kind.name.clone()));
            }
        }
        Ok(None)
    }

    pub fn head(&self) -> Result<String> {
        self.repo().branch_head(&self.staging.details.default_branch)
    }

    /// The blobs of the files that were added or changed on the default branch since the start.
    pub fn changed_files(&self) -> Result<BTreeMap<String, String>> {
        let (before, mut now) = (self.repo().blobs(&self.start.commit)?, self.repo().blobs(&self.head()?)?);
        now.retain(|path, blob| before.get(path) != Some(blob));
        Ok(now)
    }
}
