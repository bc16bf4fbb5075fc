//! `spectacles.yml`, and where things are on disk.

mod actions_config;
pub mod config;
pub mod files;
pub mod git;
mod glob;
pub mod json;
mod replay_config;
mod repo_name;
mod revision;
pub mod salvage;

use std::io;
use std::path::{Path, PathBuf};

pub use actions_config::Actions;
pub use config::Config;
pub use glob::Glob;
pub use replay_config::{EngineCommand, Replay};
pub use repo_name::RepoName;
pub use revision::Revision;

use crate::yaml;

pub const CONFIG_FILE: &str = "spectacles.yml";

/// The nearest folder, from the current one up, that has a config file or is a git checkout.
pub fn find_root() -> io::Result<PathBuf> {
    let here = std::env::current_dir()?;
    let is_root = |folder: &&Path| folder.join(CONFIG_FILE).exists() || folder.join(".git").exists();
    Ok(here.ancestors().find(is_root).unwrap_or(&here).to_owned())
}

#[derive(Clone)]
pub struct Project {
    pub root: PathBuf,
    pub config: Config,
}

impl Project {
    /// Opens the project at `root`. Without a config file every setting has its default.
    pub fn open(root: &Path) -> Result<Self, yaml::Error> {
        let file = root.join(CONFIG_FILE);
        let config = if file.exists() { yaml::read(&file, CONFIG_FILE)? } else { Config::default() };
        Ok(Self { root: root.to_owned(), config })
    }

    /// Every name of the repository under test: the configured ones, the workflow's and git's `origin`.
    pub fn source_names(&self) -> Vec<RepoName> {
        let origin = git::Git::new(&self.root).text(&["remote", "get-url", "origin"]).ok();
        let known = std::env::var("GITHUB_REPOSITORY").ok().into_iter().chain(origin);
        self.config.source.iter().cloned().chain(known.filter_map(|name| name.parse().ok())).collect()
    }

    /// What the staging repository is reset to.
    pub fn staging_app(&self) -> Result<files::Tree, String> {
        let folder = self.config.staging.app();
        match files::tree(&self.root, folder) {
            Ok(tree) if tree.is_empty() => Err(format!("the staging app {folder} has no files")),
            outcome => outcome.map_err(|error| format!("cannot read the staging app {folder}: {error}")),
        }
    }

    /// The folder for what runs leave behind. It keeps itself out of git.
    pub fn scratch(&self, name: &str) -> io::Result<PathBuf> {
        let top = self.root.join(".spectacles");
        std::fs::create_dir_all(top.join(name))?;
        std::fs::write(top.join(".gitignore"), "*\n")?;
        Ok(top.join(name))
    }
}
