//! Reads commits through the `git` program.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use super::files::{File, Tree};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot run git: {0}")]
    Io(#[from] io::Error),
    #[error("git {command} failed: {message}")]
    Failed { command: String, message: String },
    #[error("git does not know the revision `{revision}`{advice}")]
    UnknownRevision { revision: String, advice: String },
}

pub struct Git {
    folder: PathBuf,
}

/// The files of one commit, below the project's root. Their content is read on demand.
pub struct Commit {
    pub sha: String,
    entries: BTreeMap<String, Entry>,
    reader: RefCell<(Child, BufReader<ChildStdout>)>,
}

struct Entry {
    blob: String,
    executable: bool,
}

impl Git {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned() }
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.arg("-C").arg(&self.folder).args(arguments).env("GIT_TERMINAL_PROMPT", "0");
        // Inside a git hook these are set, and would override the folder.
        command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE");
        command
    }

    pub fn bytes(&self, arguments: &[&str]) -> Result<Vec<u8>, Error> {
        self.finish(arguments, Stdio::null())
    }

    /// Runs git with `input` on its standard input.
    pub fn feed(&self, arguments: &[&str], input: &[u8]) -> Result<(), Error> {
        let mut file = tempfile::tempfile()?;
        file.write_all(input)?;
        file.rewind()?;
        self.finish(arguments, file.into()).map(drop)
    }

    fn finish(&self, arguments: &[&str], input: Stdio) -> Result<Vec<u8>, Error> {
        let output = self.command(arguments).stdin(input).output()?;
        output.status.success().then_some(output.stdout).ok_or_else(|| Error::Failed {
            command: arguments.first().copied().unwrap_or_default().to_owned(),
            message: String::from_utf8_lossy(&output.stderr).trim().to_owned(),
        })
    }

    pub fn text(&self, arguments: &[&str]) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&self.bytes(arguments)?).trim().to_owned())
    }

    /// The commit that `revision` names.
    pub fn resolve(&self, revision: &str) -> Result<String, Error> {
        self.text(&["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")]).or_else(|_| {
            let advice = match self.text(&["rev-parse", "--is-shallow-repository"])?.as_str() {
                "true" => format!(
                    ". This clone is shallow: run `git fetch --unshallow` or `git fetch origin {revision}`, \
                     or give actions/checkout `fetch-depth: 0`"
                ),
                _ => String::new(),
            };
            Err(Error::UnknownRevision { revision: revision.to_owned(), advice })
        })
    }

    /// Like `resolve`, but asks `origin` for what is not here, such as `pull/12/head`.
    pub fn resolve_or_fetch(&self, revision: &str) -> Result<String, Error> {
        self.resolve(revision).or_else(|unknown| {
            let is_refspec = revision.contains(':') || revision.starts_with('+');
            if is_refspec || self.bytes(&["fetch", "--quiet", "--end-of-options", "origin", revision]).is_err() {
                return Err(unknown);
            }
            self.resolve("FETCH_HEAD")
        })
    }

    pub fn commit(&self, sha: &str) -> Result<Commit, Error> {
        let listing = self.bytes(&["ls-tree", "-r", "-z", sha])?;
        let entries = String::from_utf8_lossy(&listing).split('\0').filter_map(parse_entry).collect();
        let mut child = self.command(&["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let replies = BufReader::new(child.stdout.take().ok_or_else(|| io::Error::other("no pipe from git"))?);
        Ok(Commit { sha: sha.to_owned(), entries, reader: RefCell::new((child, replies)) })
    }
}

/// Parses `MODE TYPE HASH\tPATH`, leaving out symlinks and submodules.
fn parse_entry(line: &str) -> Option<(String, Entry)> {
    let (details, path) = line.split_once('\t')?;
    let (mode, blob) = details.split_once(" blob ").filter(|(mode, _)| mode.starts_with("100"))?;
    Some((path.to_owned(), Entry { blob: blob.to_owned(), executable: mode == "100755" }))
}

impl Commit {
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    pub fn read(&self, path: &str) -> io::Result<Option<File>> {
        let Some(entry) = self.entries.get(path) else { return Ok(None) };
        let (child, replies) = &mut *self.reader.borrow_mut();
        let requests = child.stdin.as_mut().ok_or_else(|| io::Error::other("no pipe to git"))?;
        requests.write_all(format!("{}\n", entry.blob).as_bytes())?;
        let mut header = String::new();
        replies.read_line(&mut header)?;
        let size = header.trim().rsplit(' ').next().and_then(|size| size.parse::<usize>().ok());
        let mut bytes = vec![0; size.ok_or_else(|| io::Error::other(format!("git cannot read {path}")))? + 1];
        replies.read_exact(&mut bytes)?;
        bytes.pop();
        Ok(Some(File { bytes, executable: entry.executable }))
    }

    /// The files whose path `wanted` accepts.
    pub fn tree(&self, wanted: impl Fn(&str) -> bool) -> io::Result<Tree> {
        let mut tree = Tree::new();
        for path in self.paths().filter(|path| wanted(path)) {
            tree.extend(self.read(path)?.map(|file| (path.to_owned(), file)));
        }
        Ok(tree)
    }
}

impl Drop for Commit {
    fn drop(&mut self) {
        // `wait` closes git's input first, which ends it.
        let _ = self.reader.get_mut().0.wait();
    }
}
