//! The git checkout that the agent works in, and its bare origin.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::expression;
use super::scratch::Scratch;
use crate::project::files::{self, Tree};
use crate::project::git::Git;
use crate::replay::fixture::Input;
use crate::replay::fixture::input::Item;

/// Fixed, so that every sample of a case starts from the same commits.
const DATE: &str = "2026-01-01T00:00:00Z";

pub struct Workspace {
    pub scratch: Arc<Scratch>,
    pub default_branch: String,
    /// Each branch's commit before the agent started, which a push to the origin does not move.
    starts: HashMap<String, String>,
}

pub fn triggering_pull(input: &Input) -> Option<&Item> {
    input.thread.iter().find(|item| Some(item.number) == input.about.trigger && item.branch.is_some())
}

impl Workspace {
    /// `checkout` is where a case that names a commit gets its files.
    pub fn new(scratch: &Arc<Scratch>, input: &Input, checkout: &Path) -> Result<Self, String> {
        let named = expression::value("github.event.repository.default_branch", input);
        let default = if named.is_empty() { "main".to_owned() } else { named };
        let mut workspace = Self { scratch: scratch.clone(), default_branch: default.clone(), starts: HashMap::new() };
        workspace.git(&["init", "--quiet", "--template=", &format!("--initial-branch={default}")])?;
        match input.needed_commit() {
            Some(commit) => workspace.fetch(commit, checkout)?,
            None => workspace.commit(&input.workspace, "Start from the recorded state")?,
        }

        // A merged pull request whose files are on the default branch has no branch left to check out.
        let pull = triggering_pull(input).filter(|pull| !pull.merged || !input.branch.is_empty());
        match pull.and_then(|pull| Some((pull, pull.branch.as_deref()?))) {
            Some((pull, branch)) => {
                let branch = if branch == default { format!("pull/{}", pull.number) } else { branch.to_owned() };
                workspace.git(&["switch", "--quiet", &format!("--create={branch}")])?;
                if !input.branch.is_empty() {
                    workspace.commit(&input.branch, &format!("Changes of #{}", pull.number))?;
                }
            }
            None if input.branch.is_empty() => {}
            None => return Err("input/branch/ has files, but the trigger has no `branch` in thread.yml".to_owned()),
        }

        let origin = scratch.path("origin.git").to_string_lossy().into_owned();
        workspace.git(&["clone", "--quiet", "--bare", "--template=", "--no-single-branch", ".", &origin])?;
        workspace.git(&["-C", &origin, "symbolic-ref", "HEAD", &format!("refs/heads/{default}")])?;
        workspace.git(&["remote", "add", "-m", &default, "origin", &origin])?;
        let heads = workspace.git(&["for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads"])?;
        for (branch, commit) in heads.lines().filter_map(|line| line.split_once(' ')) {
            workspace.git(&["update-ref", &format!("refs/remotes/origin/{branch}"), commit])?;
            workspace.starts.insert(branch.to_owned(), commit.to_owned());
        }
        Ok(workspace)
    }

    fn fetch(&self, commit: &str, checkout: &Path) -> Result<(), String> {
        let local = Git::new(checkout);
        let commit = local.resolve(commit).map_err(|error| error.to_string())?;
        let source = local.text(&["rev-parse", "--absolute-git-dir"]).map_err(|error| error.to_string())?;
        self.git(&["fetch", "--quiet", "--depth=1", "--no-tags", &source, &commit])?;
        self.git(&["reset", "--quiet", "--hard", &commit]).map(drop)
    }

    fn commit(&self, tree: &Tree, subject: &str) -> Result<(), String> {
        // A commit can hold a link that leads out of the workspace, and a write would follow it.
        let mut paths = tree.keys().flat_map(|path| Path::new(path).ancestors());
        if let Some(link) = paths.find(|path| self.scratch.workspace.join(path).is_symlink()) {
            return Err(format!("the case would write through the symbolic link {}", link.display()));
        }
        files::write_tree(&self.scratch.workspace, tree)
            .map_err(|error| format!("cannot write the workspace: {error}"))?;
        self.git(&["add", "--all", "--force"])?;
        self.git(&["commit", "--quiet", "--allow-empty", "--message", subject]).map(drop)
    }

    pub fn start_of(&self, branch: &str) -> Option<&str> {
        self.starts.get(branch).map(String::as_str)
    }

    pub fn current_branch(&self) -> Result<String, String> {
        Ok(self.git(&["rev-parse", "--abbrev-ref", "HEAD"])?.trim().to_owned())
    }

    /// The commits that `branch` has beyond the commit `since`. As in gh-aw, `HEAD` stands for a branch that is not there.
    pub fn patch(&self, since: &str, branch: &str) -> Result<String, String> {
        let tip = self.git(&["show-ref", "--verify", "--hash", &format!("refs/heads/{branch}")]);
        let range = format!("{since}..{}", tip.as_deref().map_or("HEAD", str::trim));
        self.git(&["format-patch", "--stdout", "--no-signature", "--src-prefix=a/", "--dst-prefix=b/", &range])
    }

    pub fn git(&self, arguments: &[&str]) -> Result<String, String> {
        let mut git = self.scratch.command("git");
        git.args(arguments).env("GIT_AUTHOR_DATE", DATE).env("GIT_COMMITTER_DATE", DATE);
        let output = git.output().map_err(|error| format!("cannot run git: {error}"))?;
        if !output.status.success() {
            let command = arguments.first().copied().unwrap_or_default();
            return Err(format!("git {command} failed: {}", String::from_utf8_lossy(&output.stderr).trim()));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}
