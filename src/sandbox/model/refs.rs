//! Branches and tags, and what follows when one moves.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Account, Commit, DEFAULT_BRANCH, Deployment, Entry, FILE_MODE, Files, Payload, Refusal};
use super::{Repo, Sha, Signature};

impl Repo {
    pub fn branch(&self, name: &str) -> Option<&Sha> {
        self.refs.get(&format!("refs/heads/{name}"))
    }

    pub fn default_tip(&self) -> Sha {
        self.branch(DEFAULT_BRANCH).cloned().unwrap_or_default()
    }

    /// The commit that a hash, branch or tag names.
    pub fn resolve(&self, name: &str) -> Option<Sha> {
        if self.git.commit(name).is_some() {
            return Some(name.to_owned());
        }
        let name = if name == "HEAD" { DEFAULT_BRANCH } else { name };
        let mut prefixes = ["", "refs/", "refs/heads/", "refs/tags/"].into_iter();
        prefixes.find_map(|prefix| self.refs.get(&format!("{prefix}{name}"))).or_else(|| self.git.expand(name)).cloned()
    }

    pub fn commit_files(&mut self, author: &Account, parents: Vec<Sha>, files: &Files, message: &str) -> Sha {
        let (tree, author) = (self.git.add_tree(files), Signature::of(author, self.now));
        self.git.add_commit(Commit { tree, parents, committer: author.clone(), author, message: message.to_owned() })
    }

    /// A commit on top of `parent` that writes each path's text, or deletes the path if it has none.
    pub fn commit_edits(
        &mut self,
        author: &Account,
        parent: Option<Sha>,
        edits: &BTreeMap<String, Option<String>>,
        message: &str,
    ) -> Sha {
        let mut files = parent.as_ref().map(|sha| self.git.files(sha)).unwrap_or_default();
        for (path, text) in edits {
            let mode = files.remove(path).map_or(FILE_MODE, |entry| entry.mode);
            if let Some(text) = text {
                files.insert(path.clone(), Entry { mode, sha: self.git.add_blob(text.clone().into_bytes()) });
            }
        }
        self.commit_files(author, parent.into_iter().collect(), &files, message)
    }

    pub fn set_branch(&mut self, actor: &'static Account, branch: &str, sha: &str) {
        self.set_ref(actor, &format!("refs/heads/{branch}"), sha);
    }

    /// Creates or moves a ref, with no checks.
    pub fn set_ref(&mut self, actor: &'static Account, name: &str, sha: &str) {
        let before = self.refs.insert(name.to_owned(), sha.to_owned());
        let Some(branch) = name.strip_prefix("refs/heads/").filter(|_| before.as_deref() != Some(sha)) else { return };
        if branch == DEFAULT_BRANCH {
            self.deployment = Arc::new(Deployment::read(&self.git, sha));
            let paths = self.git.changes(before.as_deref(), sha).into_iter().map(|change| change.path).collect();
            self.emit(actor, "push", "", Payload { paths, ..Payload::default() });
        }
        let mut pushed = Vec::new();
        for issue in self.issues.iter_mut().filter(|issue| issue.is_open()) {
            match &mut issue.pull {
                Some(pull) if pull.base == branch => sha.clone_into(&mut pull.base_sha),
                Some(pull) if pull.head == branch => {
                    sha.clone_into(&mut pull.head_sha);
                    issue.updated_at = self.now;
                    pushed.push(issue.number);
                }
                _ => {}
            }
        }
        for number in pushed {
            self.emit_about(actor, number, "synchronize", Payload::default());
        }
    }

    /// Deleting a branch closes the pull requests from it and into it.
    pub fn delete_ref(&mut self, actor: &'static Account, name: &str) -> Result<(), Refusal> {
        let branch = name.strip_prefix("refs/heads/").unwrap_or_default();
        if branch == DEFAULT_BRANCH {
            return Err(Refusal::new(422, "Cannot delete the default branch"));
        }
        if self.protection.get(branch).is_some_and(|protection| !protection.allow_deletions) {
            return Err(Refusal::new(422, "Cannot delete this protected branch"));
        }
        self.refs.remove(name).ok_or_else(|| Refusal::new(422, "Reference does not exist"))?;
        let stranded = self.pulls().filter(|(_, pull)| pull.head == branch || pull.base == branch);
        let numbers: Vec<u64> = stranded.map(|(issue, _)| issue.number).collect();
        numbers.into_iter().try_for_each(|number| self.close(actor, number, None))
    }
}
