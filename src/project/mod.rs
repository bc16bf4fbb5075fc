//! `spectacles.yml`, and where things are on disk.

pub mod files;

use std::io;
use std::path::{Path, PathBuf};

pub const CONFIG_FILE: &str = "spectacles.yml";

/// The nearest folder, from the current one up, that has a config file or is a git checkout.
pub fn find_root() -> io::Result<PathBuf> {
    let here = std::env::current_dir()?;
    let is_root = |folder: &&Path| folder.join(CONFIG_FILE).exists() || folder.join(".git").exists();
    Ok(here.ancestors().find(is_root).unwrap_or(&here).to_owned())
}
