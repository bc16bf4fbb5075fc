//! Refs, commits, trees and file contents.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::Method;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::client::Request;
use super::error::{Error, Result};
use super::model::Sha;
use super::repo::{Repo, segment, segments};
use crate::project::files::{File, Tree};

/// The blob hash of every file in a commit, by path.
pub type Blobs = BTreeMap<String, String>;

/// A commit to be stored. The same values always give the same hash.
pub struct NewCommit<'a> {
    pub message: &'a str,
    /// Laid over the first parent's files.
    pub files: &'a Tree,
    pub parents: &'a [String],
    pub date: Timestamp,
}

/// A file's content, and the blob hash that a compare-and-swap needs.
pub struct Contents {
    pub bytes: Vec<u8>,
    pub sha: String,
}

#[derive(Clone, Deserialize)]
struct Ref {
    #[serde(rename = "ref")]
    name: String,
    object: Sha,
}

#[derive(Clone, Deserialize)]
struct Commit {
    tree: Sha,
    #[serde(default)]
    parents: Vec<Sha>,
}

#[derive(Clone, Deserialize)]
pub struct Listing {
    #[serde(rename = "tree")]
    pub entries: Vec<Entry>,
    #[serde(default)]
    pub truncated: bool,
}

#[derive(Clone, Deserialize)]
pub struct Entry {
    pub path: String,
    pub mode: String,
    #[serde(rename = "type")]
    kind: String,
    pub sha: String,
    #[serde(default)]
    pub size: u64,
}

#[derive(Clone, Deserialize)]
struct Encoded {
    sha: String,
    #[serde(default)]
    content: String,
    #[serde(default)]
    encoding: String,
}

impl Repo {
    /// The commit of a ref such as `heads/main`.
    pub fn find_ref(&self, name: &str) -> Result<Option<String>> {
        Ok(self.find::<Ref>(&format!("git/ref/{}", segments(name)))?.map(|found| found.object.sha))
    }

    fn has_ref(&self, name: &str) -> Result<bool> {
        Ok(self.client.carefully(|| self.find_ref(name))?.is_some())
    }

    pub fn branch_head(&self, branch: &str) -> Result<String> {
        Ok(self.get::<Ref>(&format!("git/ref/heads/{}", segments(branch)))?.object.sha)
    }

    /// The refs that start with `prefix`, without their `refs/`, sorted.
    pub fn refs(&self, prefix: &str) -> Result<Vec<String>> {
        // A path that ends in a slash is a 404.
        let refs: Vec<Ref> = self.list(&format!("git/matching-refs/{}", segments(prefix.trim_end_matches('/'))))?;
        let mut names: Vec<String> =
            refs.iter().map(|found| found.name.trim_start_matches("refs/").to_owned()).collect();
        names.retain(|name| name.starts_with(prefix));
        names.sort();
        Ok(names)
    }

    /// Creates a ref unless one of that name exists.
    pub fn ensure_ref(&self, name: &str, sha: &str) -> Result<()> {
        let body = json!({ "ref": format!("refs/{name}"), "sha": sha });
        match self.set(Method::POST, "git/refs", Some(&body), &[]) {
            Err(error) if error.status() == Some(422) && self.has_ref(name)? => Ok(()),
            outcome => outcome.map(drop),
        }
    }

    pub fn move_ref(&self, name: &str, sha: &str, force: bool) -> Result<()> {
        let body = json!({ "sha": sha, "force": force });
        self.set(Method::PATCH, &format!("git/refs/{}", segments(name)), Some(&body), &[]).map(drop)
    }

    pub fn delete_ref(&self, name: &str) -> Result<()> {
        match self.set(Method::DELETE, &format!("git/refs/{}", segments(name)), None, &[404]) {
            Err(error) if error.status() == Some(422) && !self.has_ref(name)? => Ok(()),
            outcome => outcome.map(drop),
        }
    }

    pub fn has_commit(&self, sha: &str) -> Result<bool> {
        Ok(self.find::<Commit>(&format!("git/commits/{sha}"))?.is_some())
    }

    pub fn parents(&self, sha: &str) -> Result<Vec<String>> {
        Ok(self.commit(sha)?.parents.into_iter().map(|parent| parent.sha).collect())
    }

    fn commit(&self, sha: &str) -> Result<Commit> {
        self.get(&format!("git/commits/{}", segment(sha)))
    }

    pub fn create_commit(&self, commit: &NewCommit) -> Result<String> {
        self.create_commit_without(commit, &[])
    }

    /// The same, with the files `deleted` taken out of the first parent's.
    pub fn create_commit_without(&self, commit: &NewCommit, deleted: &[String]) -> Result<String> {
        let deletions =
            deleted.iter().map(|path| Ok(json!({ "path": path, "mode": "100644", "type": "blob", "sha": null })));
        let entries = commit.files.iter().map(|(path, file)| self.tree_entry(path, file)).chain(deletions);
        let mut tree = json!({ "tree": entries.collect::<Result<Vec<Value>>>()? });
        if let Some(parent) = commit.parents.first() {
            tree["base_tree"] = self.commit(parent)?.tree.sha.into();
        }
        let date = commit.date.strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
        let author = json!({ "name": "spectacles", "email": "spectacles@example.invalid", "date": date });
        let body = json!({
            "message": commit.message,
            "tree": self.store("git/trees", &tree)?,
            "parents": commit.parents,
            "author": author,
            "committer": author,
        });
        self.store("git/commits", &body)
    }

    /// Text goes inline, which saves a request for each file.
    fn tree_entry(&self, path: &str, file: &File) -> Result<Value> {
        let mode = if file.executable { "100755" } else { "100644" };
        let mut entry = json!({ "path": path, "mode": mode, "type": "blob" });
        match std::str::from_utf8(&file.bytes) {
            Ok(text) => entry["content"] = text.into(),
            Err(_) => {
                let blob = json!({ "content": STANDARD.encode(&file.bytes), "encoding": "base64" });
                entry["sha"] = self.store("git/blobs", &blob)?.into();
            }
        }
        Ok(entry)
    }

    fn store(&self, rest: &str, object: &Value) -> Result<String> {
        Ok(self.set(Method::POST, rest, Some(object), &[])?.json::<Sha>()?.sha)
    }

    /// Every entry of a tree, or of a commit's, folders included.
    pub fn listing(&self, commit: &str) -> Result<Listing> {
        self.get(&format!("git/trees/{}?recursive=1", segment(commit)))
    }

    pub fn blobs(&self, commit: &str) -> Result<Blobs> {
        let listing = self.listing(&self.commit(commit)?.tree.sha)?;
        if listing.truncated {
            return Err(Error::Unusable(format!("{} has too many files for GitHub to list", self.name)));
        }
        Ok(listing
            .entries
            .into_iter()
            .filter(|entry| entry.kind == "blob")
            .map(|entry| (entry.path, entry.sha))
            .collect())
    }

    pub fn blob(&self, sha: &str) -> Result<Vec<u8>> {
        decode(&self.get::<Encoded>(&format!("git/blobs/{}", segment(sha)))?.content)
    }

    pub fn is_folder(&self, path: &str, reference: &str) -> Result<bool> {
        Ok(self.find::<Value>(&contents_path(path, reference))?.is_some_and(|found| found.is_array()))
    }

    /// A file at a branch or commit.
    pub fn contents(&self, path: &str, reference: &str) -> Result<Option<Contents>> {
        let found = self.find::<Encoded>(&contents_path(path, reference))?;
        let Some(file) = found else { return Ok(None) };
        // Over 1 MB the content is left out.
        let bytes = if file.encoding == "base64" { decode(&file.content)? } else { self.blob(&file.sha)? };
        Ok(Some(Contents { bytes, sha: file.sha }))
    }

    /// Writes a file if its blob is still `old`, and gives the new blob's hash. `None` if it has changed.
    pub fn swap_contents(&self, path: &str, branch: &str, old: Option<&str>, bytes: &[u8]) -> Result<Option<String>> {
        #[derive(Clone, Deserialize)]
        struct Written {
            content: Sha,
        }
        let mut body =
            json!({ "message": format!("Update {path}"), "content": STANDARD.encode(bytes), "branch": branch });
        if let Some(old) = old {
            body["sha"] = old.into();
        }
        let url = self.path(&format!("contents/{}", segments(path)))?;
        let request = Request { method: Method::PUT, path: &url, body: Some(&body), expected: &[409, 422] };
        let ours = || Ok(self.contents(path, branch)?.filter(|now| now.bytes == bytes).map(|now| now.sha));
        self.client.once(
            &request,
            || Ok(ours()?.map(Some)),
            |reply| match reply.is_success() {
                true => Ok(Some(reply.json::<Written>()?.content.sha)),
                false => ours(),
            },
        )
    }
}

fn contents_path(path: &str, reference: &str) -> String {
    format!("contents/{}?ref={}", segments(path), segment(reference))
}

fn decode(content: &str) -> Result<Vec<u8>> {
    STANDARD
        .decode(content.replace(['\n', '\r'], ""))
        .map_err(|error| Error::Unusable(format!("GitHub sent a file that is not base64: {error}")))
}
