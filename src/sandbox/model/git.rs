//! Git objects, hashed as git hashes them.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use serde::Serialize;
use sha1::{Digest, Sha1};

use super::Account;

pub const FILE_MODE: &str = "100644";
pub const TREE_MODE: &str = "040000";

pub type Sha = String;

/// A tree's files by their whole path.
pub type Files = BTreeMap<String, Entry>;

#[derive(Clone, PartialEq, Eq)]
pub struct Entry {
    pub mode: &'static str,
    pub sha: Sha,
}

#[derive(Clone, Serialize)]
pub struct Signature {
    pub name: String,
    pub email: String,
    pub date: Timestamp,
}

pub struct Commit {
    pub tree: Sha,
    pub parents: Vec<Sha>,
    pub author: Signature,
    pub committer: Signature,
    pub message: String,
}

pub enum Object {
    Blob(Vec<u8>),
    Tree(Vec<(String, Entry)>),
    Commit(Box<Commit>),
}

#[derive(Default)]
pub struct Store(HashMap<Sha, Object>);

impl Signature {
    pub fn of(account: &Account, date: Timestamp) -> Self {
        Self { name: account.login.to_owned(), email: format!("{}@sandbox.invalid", account.login), date }
    }

    fn line(&self, role: &str) -> String {
        format!("{role} {} <{}> {} +0000\n", self.name, self.email, self.date.as_second())
    }
}

impl Store {
    pub fn get(&self, sha: &str) -> Option<&Object> {
        self.0.get(sha)
    }

    pub fn blob(&self, sha: &str) -> Option<&[u8]> {
        if let Object::Blob(bytes) = self.get(sha)? { Some(bytes) } else { None }
    }

    pub fn tree(&self, sha: &str) -> Option<&[(String, Entry)]> {
        if let Object::Tree(entries) = self.get(sha)? { Some(entries) } else { None }
    }

    pub fn commit(&self, sha: &str) -> Option<&Commit> {
        if let Object::Commit(commit) = self.get(sha)? { Some(commit) } else { None }
    }

    /// The one commit whose hash starts with `prefix`.
    pub fn expand(&self, prefix: &str) -> Option<&Sha> {
        if prefix.len() < 7 {
            return None;
        }
        let mut matching = self.0.keys().filter(|sha| sha.starts_with(prefix) && self.commit(sha).is_some());
        matching.next().filter(|_| matching.next().is_none())
    }

    pub fn add_blob(&mut self, bytes: Vec<u8>) -> Sha {
        self.add(hash("blob", &bytes), Object::Blob(bytes))
    }

    pub fn add_commit(&mut self, commit: Commit) -> Sha {
        let parents: String = commit.parents.iter().map(|parent| format!("parent {parent}\n")).collect();
        let (author, committer) = (commit.author.line("author"), commit.committer.line("committer"));
        let text = format!("tree {}\n{parents}{author}{committer}\n{}", commit.tree, commit.message);
        self.add(hash("commit", text.as_bytes()), Object::Commit(Box::new(commit)))
    }

    /// Writes `files` as nested trees.
    pub fn add_tree(&mut self, files: &Files) -> Sha {
        let mut entries = Vec::new();
        let mut folders: BTreeMap<&str, Files> = BTreeMap::new();
        for (path, entry) in files {
            match path.split_once('/') {
                Some((folder, rest)) => drop(folders.entry(folder).or_default().insert(rest.to_owned(), entry.clone())),
                None => entries.push((path.clone(), entry.clone())),
            }
        }
        for (name, inside) in folders {
            entries.retain(|(file, _)| file != name);
            entries.push((name.to_owned(), Entry { mode: TREE_MODE, sha: self.add_tree(&inside) }));
        }
        // Git sorts a folder as if its name ended in a slash.
        entries.sort_by_cached_key(|(name, entry)| format!("{name}{}", if entry.mode == TREE_MODE { "/" } else { "" }));
        let mut bytes = Vec::new();
        for (name, entry) in &entries {
            bytes.extend(format!("{} {name}\0", entry.mode.trim_start_matches('0')).bytes());
            bytes.extend(hex::decode(&entry.sha).unwrap_or_default());
        }
        self.add(hash("tree", &bytes), Object::Tree(entries))
    }

    fn add(&mut self, sha: Sha, object: Object) -> Sha {
        self.0.insert(sha.clone(), object);
        sha
    }

    /// The tree of a commit. Any other hash is returned as it is.
    pub fn tree_of<'a>(&'a self, sha: &'a str) -> &'a str {
        self.commit(sha).map_or(sha, |commit| &commit.tree)
    }

    /// Every file and folder under a tree or commit, each folder before its contents.
    pub fn walk(&self, sha: &str) -> Vec<(String, Entry)> {
        let mut found = Vec::new();
        for (name, entry) in self.tree(self.tree_of(sha)).unwrap_or_default() {
            found.push((name.clone(), entry.clone()));
            if entry.mode == TREE_MODE {
                found.extend(self.walk(&entry.sha).into_iter().map(|(path, entry)| (format!("{name}/{path}"), entry)));
            }
        }
        found
    }

    pub fn files(&self, sha: &str) -> Files {
        self.walk(sha).into_iter().filter(|(_, entry)| entry.mode != TREE_MODE).collect()
    }

    /// The file or folder at `path` in a tree or commit. The empty path is the root.
    pub fn find(&self, sha: &str, path: &str) -> Option<Entry> {
        let root = Entry { mode: TREE_MODE, sha: self.tree_of(sha).to_owned() };
        path.split('/').filter(|name| !name.is_empty()).try_fold(root, |folder, name| {
            self.tree(&folder.sha)?.iter().find(|(candidate, _)| candidate == name).map(|(_, entry)| entry.clone())
        })
    }

    pub fn text(&self, blob: &str) -> String {
        String::from_utf8_lossy(self.blob(blob).unwrap_or_default()).into_owned()
    }
}

fn hash(kind: &str, bytes: &[u8]) -> Sha {
    hex::encode(Sha1::new().chain_update(format!("{kind} {}\0", bytes.len())).chain_update(bytes).finalize())
}
