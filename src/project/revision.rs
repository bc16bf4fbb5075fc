//! A project's files at one point in time.

use std::io;
use std::path::{Path, PathBuf};

use super::files::{self, Tree};
use super::git::{self, Commit, Git};
use crate::text;

pub enum Revision {
    WorkingTree(PathBuf),
    Commit(Commit),
}

impl Revision {
    /// The commit that `name` names, or without one the working tree.
    pub fn open(root: &Path, name: Option<&str>) -> Result<Self, git::Error> {
        let git = Git::new(root);
        Ok(match name {
            Some(name) => Self::Commit(git.commit(&git.resolve(name)?)?),
            None => Self::WorkingTree(root.to_owned()),
        })
    }

    /// `None` if there is no such file.
    pub fn text(&self, path: &str) -> io::Result<Option<String>> {
        match self {
            Self::Commit(commit) => Ok(commit.read(path)?.map(|file| text::decode(&file.bytes))),
            Self::WorkingTree(root) => absent_is_none(files::read(root, path)),
        }
    }

    /// The files under `folder`, by their paths inside it.
    pub fn tree(&self, folder: &str) -> io::Result<Tree> {
        match self {
            Self::WorkingTree(root) => Ok(absent_is_none(files::tree(root, folder))?.unwrap_or_default()),
            Self::Commit(commit) => {
                let found = commit.tree(|path| inside(folder, path).is_some())?.into_iter();
                Ok(found.filter_map(|(path, file)| Some((inside(folder, &path)?.to_owned(), file))).collect())
            }
        }
    }

    /// The paths inside `folder`, sorted.
    pub fn paths(&self, folder: &str) -> io::Result<Vec<String>> {
        match self {
            Self::WorkingTree(root) => {
                let Some(folder) = absent_is_none(files::confined(root, folder))? else { return Ok(Vec::new()) };
                let mut paths = Vec::new();
                for entry in walkdir::WalkDir::new(&folder) {
                    let entry = entry?;
                    let path = entry.path().strip_prefix(&folder).ok().filter(|_| entry.file_type().is_file());
                    paths.extend(path.map(|path| path.to_string_lossy().into_owned()));
                }
                paths.sort();
                Ok(paths)
            }
            Self::Commit(commit) => {
                Ok(commit.paths().filter_map(|path| inside(folder, path)).map(str::to_owned).collect())
            }
        }
    }
}

fn inside<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    path.strip_prefix(folder)?.strip_prefix('/')
}

fn absent_is_none<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}
