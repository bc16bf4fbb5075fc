//! Pull requests: opening, reviewing and merging.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use super::{Account, DEFAULT_BRANCH, Happening, Issue, NewIssue, Payload, Refusal, Repo, Sha, closed_by, issue_view};

pub struct Pull {
    pub id: u64,
    pub head: String,
    /// The owner of the fork that `head` is in. The sandbox keeps a fork's branch with the repository's own.
    pub fork: Option<String>,
    pub base: String,
    /// Both follow their branches while the pull request is open.
    pub head_sha: Sha,
    pub base_sha: Sha,
    pub draft: bool,
    pub merge: Option<Merge>,
    /// The base and head for which mergeability has been asked, and so is known.
    pub checked: Option<(Sha, Sha)>,
    pub review_comments: Vec<ReviewComment>,
}

pub struct Merge {
    pub sha: Sha,
    pub by: &'static Account,
    pub at: Timestamp,
}

pub struct ReviewComment {
    pub id: u64,
    pub author: &'static Account,
    pub body: String,
    pub path: String,
    pub line: u64,
    pub commit: Sha,
    pub created_at: Timestamp,
}

#[derive(Deserialize)]
pub struct NewPull {
    pub title: String,
    pub body: Option<String>,
    pub head: String,
    pub base: String,
    #[serde(default)]
    pub draft: bool,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MergeMethod {
    #[default]
    Merge,
    Squash,
    Rebase,
}

impl Repo {
    pub fn pulls(&self) -> impl DoubleEndedIterator<Item = (&Issue, &Pull)> {
        self.issues.iter().filter_map(|issue| Some((issue, issue.pull.as_ref()?)))
    }

    pub fn pull(&self, number: u64) -> Result<(&Issue, &Pull), Refusal> {
        let issue = self.issue(number)?;
        Ok((issue, issue.pull.as_ref().ok_or_else(Refusal::not_found)?))
    }

    pub fn pull_mut(&mut self, number: u64) -> Result<&mut Pull, Refusal> {
        self.issue_mut(number)?.pull.as_mut().ok_or_else(Refusal::not_found)
    }

    fn tips(&self, base: &str, head: &str) -> Result<(Sha, Sha), Refusal> {
        let tip = |field: &str, branch: &str| {
            let missing = || Refusal::invalid("PullRequest", field, "invalid", &format!("No branch named {branch}"));
            self.branch(branch).cloned().ok_or_else(missing)
        };
        Ok((tip("base", base)?, tip("head", head)?))
    }

    pub fn open_pull(&mut self, author: &'static Account, new: NewPull) -> Result<u64, Refusal> {
        let head = new.head.rsplit(':').next().unwrap_or_default().to_owned();
        let owner = new.head.split_once(':').map(|(owner, _)| owner.to_owned());
        let fork = owner.filter(|owner| !owner.eq_ignore_ascii_case(self.owner_and_name().0));
        let base = new.base;
        let (base_sha, head_sha) = self.tips(&base, &head)?;
        let refuse = |message: String| Err(Refusal::invalid("PullRequest", "head", "custom", &message));
        if self.pulls().any(|(issue, pull)| issue.is_open() && pull.head == head && pull.base == base) {
            return refuse(format!("A pull request already exists for {head}."));
        }
        match self.git.merge_base(&base_sha, &head_sha) {
            None => return refuse(format!("The {head} branch has no history in common with {base}")),
            Some(shared) if shared == head_sha => return refuse(format!("No commits between {base} and {head}")),
            Some(_) => {}
        }
        let (id, draft, review_comments) = (self.next_id(), new.draft, Vec::new());
        let pull =
            Pull { id, head, fork, base, head_sha, base_sha, draft, merge: None, checked: None, review_comments };
        self.open_issue(author, NewIssue { title: new.title, body: new.body, labels: Vec::new(), pull: Some(pull) })
    }

    /// Catches a pull request up with its branches before it reopens. An issue needs nothing.
    pub(super) fn revive_pull(&mut self, number: u64) -> Result<(), Refusal> {
        let Ok((_, pull)) = self.pull(number) else { return Ok(()) };
        if pull.merge.is_some() {
            return Err(Refusal::invalid("PullRequest", "state", "custom", "A merged pull request cannot be reopened"));
        }
        let tips = self.tips(&pull.base, &pull.head)?;
        let pull = self.pull_mut(number)?;
        (pull.base_sha, pull.head_sha) = tips;
        Ok(())
    }

    /// Returns the new commit. A rebase is simulated as a squash.
    pub fn merge_pull(
        &mut self,
        actor: &'static Account,
        number: u64,
        method: MergeMethod,
        message: &str,
    ) -> Result<Sha, Refusal> {
        let (issue, pull) = self.pull(number)?;
        if pull.draft {
            return Err(Refusal::new(405, "Pull Request is still a draft"));
        }
        let merged = self.git.merge(&pull.base_sha, &pull.head_sha).filter(|_| issue.is_open());
        let files = merged.ok_or_else(|| Refusal::new(405, "Pull Request is not mergeable"))?;
        let (base, mut parents) = (pull.base.clone(), vec![pull.base_sha.clone()]);
        if matches!(method, MergeMethod::Merge) {
            parents.push(pull.head_sha.clone());
        }
        let closes = closed_by(&format!("{}\n{message}", issue.body.as_deref().unwrap_or_default()));

        let sha = self.commit_files(actor, parents, &files, message);
        self.pull_mut(number)?.merge = Some(Merge { sha: sha.clone(), by: actor, at: self.now });
        self.note(actor, number, Happening::Merged)?;
        self.close(actor, number, None)?;
        self.set_branch(actor, &base, &sha);
        for closed in closes {
            if base == DEFAULT_BRANCH && self.issue(closed).is_ok_and(|issue| issue.pull.is_none()) {
                self.close(actor, closed, None)?;
            }
        }
        Ok(sha)
    }

    /// Merges the base into an open pull request that has fallen behind it.
    pub fn update_pull_branch(&mut self, actor: &'static Account, number: u64) -> Result<(), Refusal> {
        let (issue, pull) = self.pull(number)?;
        if issue.is_open() && !self.git.is_ancestor(&pull.base_sha, &pull.head_sha) {
            let files = self.git.merge(&pull.head_sha, &pull.base_sha);
            let files = files.ok_or_else(|| Refusal::new(422, "merge conflict between base and head"))?;
            let (head, parents) = (pull.head.clone(), vec![pull.head_sha.clone(), pull.base_sha.clone()]);
            let message = format!("Merge branch '{}' into {head}", pull.base);
            let sha = self.commit_files(actor, parents, &files, &message);
            self.set_branch(actor, &head, &sha);
        }
        Ok(())
    }

    pub fn add_review_comment(
        &mut self,
        author: &'static Account,
        number: u64,
        (path, line): (String, u64),
        body: String,
    ) -> Result<(), Refusal> {
        let (id, created_at) = (self.next_id(), self.now);
        let comment = json!({ "id": id, "body": body, "path": path });
        let pull = self.pull_mut(number)?;
        let commit = pull.head_sha.clone();
        pull.review_comments.push(ReviewComment { id, author, body, path, line, commit, created_at });
        let payload = Payload { issue: issue_view(self, self.issue(number)?), comment, ..Payload::default() };
        self.emit(author, "pull_request_review_comment", "created", payload);
        Ok(())
    }
}
