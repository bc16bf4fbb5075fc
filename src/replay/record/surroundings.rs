//! The thread and the files that an agent saw. GitHub has them as they are now, so they are wound back.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use crate::ghaw::{AGENT_JOB, WORKFLOWS_FOLDER};
use crate::github::{self, Entry, Repo, Run};
use crate::project::files::{File, Tree};
use crate::replay::fixture::Input;
use crate::replay::fixture::input::{Comment, Item};

/// A repository beyond either limit is kept as a commit.
const MAX_FILES: usize = 200;
const MAX_BYTES: u64 = 1 << 20;
const MAX_RELATED_ITEMS: usize = 50;
const FOLDER_MODE: &str = "040000";
const EXECUTABLE_MODE: &str = "100755";
const FILE_MODES: [&str; 2] = ["100644", EXECUTABLE_MODE];

struct Past<'a> {
    repo: &'a Repo,
    run: &'a Run,
    /// When the agent's job started.
    time: Timestamp,
}

/// Adds them to `input`. What GitHub no longer has is named; any other failure is an error.
pub fn capture(repo: &Repo, run: &Run, agent: &str, input: &mut Input) -> github::Result<()> {
    let jobs = repo.jobs(run.id)?;
    let agents = jobs.iter().filter(|job| job.own_name() == AGENT_JOB && job.conclusion == "success");
    let job = agents.max_by_key(|job| (job.name.contains(agent), job.started_at));
    let past = Past { repo, run, time: job.and_then(|job| job.started_at).unwrap_or(run.created_at) };
    for (what, outcome) in [("the thread", past.thread(input)), ("the repository's files", past.files(input))] {
        match outcome {
            Err(error) if is_gone(&error) => input.about.not_captured.push(format!("{what}: {error}")),
            outcome => outcome?,
        }
    }
    Ok(())
}

pub fn is_gone(error: &github::Error) -> bool {
    matches!(error.status(), Some(404 | 410))
}

impl Past<'_> {
    fn thread(&self, input: &mut Input) -> github::Result<()> {
        let mut numbers = Vec::from_iter(input.about.trigger);
        while let Some(number) = numbers.get(input.thread.len()).copied() {
            if input.thread.len() > MAX_RELATED_ITEMS {
                input.about.not_captured.push(format!("the sub-issues after the first {MAX_RELATED_ITEMS}"));
                break;
            }
            let item = self.item(number)?;
            numbers.extend(&item.sub_issues);
            input.thread.push(item);
        }
        Ok(())
    }

    fn item(&self, number: u64) -> github::Result<Item> {
        let dated = self.repo.dated_issue(number)?;
        let mut labels: BTreeSet<String> = dated.issue.labels.iter().cloned().collect();
        for change in self.repo.label_history(number)?.into_iter().rev().filter(|change| change.at > self.time) {
            if change.added {
                labels.remove(&change.label)
            } else {
                labels.insert(change.label)
            };
        }
        let mut item = Item { number, closed: self.is_past(dated.closed_at), ..Item::default() };
        let mut comments = self.repo.comments(number)?;
        if dated.issue.is_pull() {
            let pull = self.repo.dated_pull(number)?;
            (item.branch, item.merged) = (Some(pull.head.branch), self.is_past(pull.merged_at));
            item.files = self.repo.pull_files(number)?.into_iter().map(|file| file.filename).collect();
            comments.extend(self.repo.review_comments(number)?);
        } else {
            let earlier = self.repo.sub_issues(number)?.into_iter().filter(|child| child.created_at <= self.time);
            item.sub_issues = earlier.map(|child| child.number).collect();
        }
        comments.retain(|comment| comment.created_at <= self.time);
        comments.sort_by_key(|comment| (comment.created_at, comment.id));
        let comments =
            comments.into_iter().map(|found| Comment { id: found.id, author: found.user.login, body: found.body });
        Ok(Item {
            title: dated.issue.title,
            body: dated.issue.body,
            author: dated.user.login,
            labels: labels.into_iter().collect(),
            comments: comments.collect(),
            ..item
        })
    }

    fn is_past(&self, time: Option<Timestamp>) -> bool {
        time.is_some_and(|time| time <= self.time)
    }

    /// The default branch's commit, and the head of the open pull request that started the run.
    fn commits(&self, trigger: Option<&Item>) -> github::Result<(String, Option<String>)> {
        let Some(item) = trigger.filter(|item| item.branch.is_some()) else {
            return Ok((self.run.head_sha.clone(), None));
        };
        let (pull, is_pull_event) = (self.repo.dated_pull(item.number)?, self.run.event.starts_with("pull_request"));
        if item.merged {
            return Ok((pull.merge_commit_sha.filter(|_| is_pull_event).unwrap_or(self.run.head_sha.clone()), None));
        }
        let head = match is_pull_event {
            true => self.run.head_sha.clone(),
            false => self.repo.head_at(item.number, self.time)?.unwrap_or(pull.head.sha),
        };
        Ok((self.repo.fork_point(&pull.base.sha, &head)?, Some(head)))
    }

    fn files(&self, input: &mut Input) -> github::Result<()> {
        let (base, head) = self.commits(input.thread.first())?;
        input.about.commit = Some(base.clone());
        let notes = &mut input.about.not_captured;
        let Some(before) = self.entries(&base)? else {
            notes.extend(head.map(|_| "the pull request's files: the repository is too large to list".to_owned()));
            return Ok(());
        };
        if let Some(after) = head.map(|head| self.entries(&head)).transpose()?.flatten() {
            let is_changed = |entry: &&Entry| before.get(&entry.path).is_none_or(|old| old.sha != entry.sha);
            let changed: Vec<&Entry> = after.values().filter(is_changed).collect();
            let deleted = || before.keys().filter(|path| !after.contains_key(*path));
            notes.extend(deleted().map(|path| format!("that the pull request deletes {path}")));
            // GitHub's own list includes what was pushed since.
            input.thread[0].files = changed.iter().map(|entry| &entry.path).chain(deleted()).cloned().collect();
            match self.fetch(&changed, notes)? {
                Some(files) => input.branch = files,
                None => notes.push("the pull request's files: they are too many or too large".to_owned()),
            }
        }
        let prefix = format!("{WORKFLOWS_FOLDER}/");
        let wanted: Vec<&Entry> = before.values().filter(|entry| !entry.path.starts_with(&prefix)).collect();
        if let Some(files) = self.fetch(&wanted, notes)? {
            (input.workspace, input.about.commit) = (files, None);
        }
        Ok(())
    }

    /// `None` if GitHub cannot list them all.
    fn entries(&self, commit: &str) -> github::Result<Option<BTreeMap<String, Entry>>> {
        let listing = self.repo.listing(commit)?;
        let files = listing.entries.into_iter().filter(|entry| entry.mode != FOLDER_MODE);
        Ok((!listing.truncated).then(|| files.map(|entry| (entry.path.clone(), entry)).collect()))
    }

    /// `None` if they are too many or too large.
    fn fetch(&self, entries: &[&Entry], notes: &mut Vec<String>) -> github::Result<Option<Tree>> {
        if entries.len() > MAX_FILES || entries.iter().map(|entry| entry.size).fold(0, u64::saturating_add) > MAX_BYTES
        {
            return Ok(None);
        }
        let mut tree = Tree::new();
        for entry in entries {
            if FILE_MODES.contains(&entry.mode.as_str()) {
                let file = File { bytes: self.repo.blob(&entry.sha)?, executable: entry.mode == EXECUTABLE_MODE };
                tree.insert(entry.path.clone(), file);
            } else {
                notes.push(format!("the link or submodule {}", entry.path));
            }
        }
        Ok(Some(tree))
    }
}
