//! Reads a commit that is not checked out. The work tree stays at the default branch, which is trusted.

use std::process::Command;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use secrecy::ExposeSecret;

use super::{Job, Result, setup};
use crate::project::git::{Commit, Git};
use crate::{secret, text};

impl Job {
    pub(super) fn commit(&self, sha: &str) -> Result<Commit> {
        let git = Git::new(&self.project.root);
        if hex::decode(sha).is_err() {
            return Err(setup(format!("`{sha}` is not a commit hash")));
        }
        if git.resolve(sha).is_err() {
            self.fetch(sha)?;
        }
        git.commit(sha).map_err(setup)
    }

    /// The checkout keeps no credentials, so the token is lent to this one command, for this repository alone.
    fn fetch(&self, sha: &str) -> Result<()> {
        let mut git = Command::new("git");
        git.current_dir(&self.project.root).args(["fetch", "--quiet", "--no-tags", "--depth=1", "origin", sha]);
        if let Some(token) = secret::from_env("GITHUB_TOKEN") {
            let header = format!(
                "Authorization: basic {}",
                STANDARD.encode(format!("x-access-token:{}", token.expose_secret()))
            );
            git.env("GIT_CONFIG_COUNT", "1").env("GIT_CONFIG_KEY_0", format!("http.{}.extraheader", self.url));
            git.env("GIT_CONFIG_VALUE_0", header);
        }
        let output = git.env("GIT_TERMINAL_PROMPT", "0").output().map_err(setup)?;
        output
            .status
            .success()
            .then_some(())
            .ok_or_else(|| setup(format!("cannot fetch {sha}: {}", text::decode(&output.stderr).trim())))
    }
}
