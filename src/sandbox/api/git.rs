//! The git database: blobs, trees and refs.

use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use super::{Answer, Call, Reply, contents, render};
use crate::sandbox::model::{Entry, FILE_MODE, Files, Object, Refusal, Repo, Sha, Store, TREE_MODE};

const MODES: [&str; 4] = [FILE_MODE, "100755", "120000", TREE_MODE];

#[derive(Deserialize)]
struct NewTree {
    base_tree: Option<Sha>,
    tree: Vec<NewEntry>,
}

#[derive(Deserialize)]
struct NewEntry {
    path: String,
    mode: String,
    /// An explicit null deletes the path.
    #[serde(default, deserialize_with = "present")]
    sha: Option<Option<Sha>>,
    content: Option<String>,
}

fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Option<Sha>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

fn unprocessable(message: impl Into<String>) -> Refusal {
    Refusal::new(422, message)
}

pub fn create_blob(call: &mut Call) -> Answer {
    #[derive(Deserialize)]
    struct NewBlob {
        content: String,
        encoding: Option<String>,
    }
    let blob: NewBlob = call.body()?;
    let sha = call.repo.git.add_blob(match blob.encoding.as_deref() {
        None | Some("utf-8") => blob.content.into_bytes(),
        Some("base64") => contents::decode(&blob.content)?,
        Some(_) => return Err(unprocessable("encoding must be utf-8 or base64")),
    });
    Ok(Reply::created(json!({ "sha": sha, "url": format!("{}/git/blobs/{sha}", call.repo.api_url()) })))
}

pub fn blob(call: &Call, sha: &str) -> Answer {
    let bytes = call.repo.git.blob(sha).ok_or_else(Refusal::not_found)?;
    if call.request.wants_raw() {
        return Ok(Reply::bytes(200, contents::RAW, bytes.to_vec()));
    }
    Ok(Reply::ok(json!({
        "sha": sha, "node_id": render::node_id(sha), "url": format!("{}/git/blobs/{sha}", call.repo.api_url()),
        "size": bytes.len(), "encoding": "base64", "content": contents::encode(bytes),
    })))
}

pub fn create_tree(call: &mut Call) -> Answer {
    let new: NewTree = call.body()?;
    let git = &mut call.repo.git;
    let mut files = match &new.base_tree {
        Some(base) if git.tree(git.tree_of(base)).is_some() => git.files(base),
        Some(_) => return Err(unprocessable("base_tree is not a valid tree oid")),
        None if new.tree.is_empty() => return Err(unprocessable("Invalid tree info")),
        None => Files::new(),
    };
    new.tree.into_iter().try_for_each(|entry| apply(git, &mut files, entry))?;
    let sha = git.add_tree(&files);
    Ok(Reply::created(render_tree(call.repo, &sha, call.repo.git.tree(&sha).unwrap_or_default())))
}

fn apply(git: &mut Store, files: &mut Files, NewEntry { path, mode, sha, content }: NewEntry) -> Result<(), Refusal> {
    contents::check_path(&path)?;
    let mode = MODES.into_iter().find(|known| *known == mode);
    let mode = mode.ok_or_else(|| unprocessable("Must supply a valid tree.mode"))?;
    let (count, folder) = (files.len(), format!("{path}/"));
    files.retain(|other, _| *other != path && !other.starts_with(&folder));
    let sha = match (sha, content) {
        (None, Some(content)) => git.add_blob(content.into_bytes()),
        (Some(Some(sha)), None) => sha,
        (Some(None), None) if files.len() < count => return Ok(()),
        (Some(None), None) => return Err(unprocessable("GitRPC::BadObjectState")),
        _ => return Err(unprocessable("Must supply either tree.sha or tree.content, and not both")),
    };
    match git.get(&sha) {
        Some(Object::Blob(_)) if mode != TREE_MODE => drop(files.insert(path, Entry { mode, sha })),
        Some(Object::Tree(_)) if mode == TREE_MODE => {
            for (inside, entry) in git.files(&sha) {
                let path = format!("{folder}{inside}");
                contents::check_path(&path)?;
                files.insert(path, entry);
            }
        }
        _ => return Err(unprocessable(format!("tree.sha {sha} is not a valid object for mode {mode}"))),
    }
    Ok(())
}

pub fn tree(call: &Call, name: &str) -> Answer {
    let repo = &*call.repo;
    let named = repo.resolve(name).unwrap_or_else(|| name.to_owned());
    let sha = repo.git.tree_of(&named);
    let top = repo.git.tree(sha).ok_or_else(Refusal::not_found)?;
    Ok(Reply::ok(match call.query("recursive") {
        Some(_) => render_tree(repo, sha, &repo.git.walk(sha)),
        None => render_tree(repo, sha, top),
    }))
}

fn render_tree(repo: &Repo, sha: &str, entries: &[(String, Entry)]) -> Value {
    let api = repo.api_url();
    let entries = entries.iter().map(|(path, Entry { mode, sha })| {
        let kind = if *mode == TREE_MODE { "tree" } else { "blob" };
        let url = format!("{api}/git/{kind}s/{sha}");
        let size = repo.git.blob(sha).map(|bytes| json!({ "size": bytes.len() })).unwrap_or_default();
        render::extend(json!({ "path": path, "mode": mode, "type": kind, "sha": sha, "url": url }), size)
    });
    let url = format!("{api}/git/trees/{sha}");
    json!({ "sha": sha, "url": url, "tree": entries.collect::<Value>(), "truncated": false })
}

fn render_ref(repo: &Repo, name: &str, sha: &str) -> Value {
    let api = repo.api_url();
    json!({
        "ref": name, "node_id": render::node_id(name), "url": format!("{api}/git/{}", render::escape_path(name)),
        "object": { "type": "commit", "sha": sha, "url": format!("{api}/git/commits/{sha}") },
    })
}

pub fn reference(call: &Call, name: &str) -> Answer {
    Ok(Reply::ok(render_ref(call.repo, name, call.repo.refs.get(name).ok_or_else(Refusal::not_found)?)))
}

pub fn matching_refs(call: &Call, prefix: &str) -> Answer {
    let matching = call.repo.refs.iter().filter(|(name, _)| name.starts_with(prefix));
    Ok(Reply::ok(matching.map(|(name, sha)| render_ref(call.repo, name, sha)).collect()))
}

fn is_ref_name(name: &str) -> bool {
    let is_part = |part: &str| !part.is_empty() && !part.starts_with('.') && !part.ends_with(".lock");
    name.starts_with("refs/")
        && name.split('/').count() >= 3
        && name.split('/').all(is_part)
        && !name.contains("..")
        && !name.contains(|c: char| c.is_control() || " ~^:?*[\\".contains(c))
}

pub fn create_ref(call: &mut Call) -> Answer {
    #[derive(Deserialize)]
    struct NewRef {
        r#ref: String,
        sha: Sha,
    }
    let NewRef { r#ref: name, sha } = call.body()?;
    let nests = |outer: &str, inner: &str| inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with('/'));
    if !is_ref_name(&name) {
        return Err(unprocessable(format!("{name} is not a valid ref name.")));
    }
    if call.repo.refs.contains_key(&name) {
        return Err(unprocessable("Reference already exists"));
    }
    if call.repo.refs.keys().any(|other| nests(other, &name) || nests(&name, other)) {
        return Err(unprocessable("Reference update failed"));
    }
    call.repo.git.commit(&sha).ok_or_else(|| unprocessable("Object does not exist"))?;
    // A branch with no workflows at all brings none in.
    if call.repo.git.find(&sha, ".github/workflows").is_some() {
        call.guard_workflows(&call.repo.default_tip(), &sha)?;
    }
    call.repo.set_ref(call.actor(), &name, &sha);
    Ok(Reply::created(render_ref(call.repo, &name, &sha)))
}

pub fn update_ref(call: &mut Call, name: &str) -> Answer {
    #[derive(Deserialize)]
    struct Move {
        sha: Sha,
        #[serde(default)]
        force: bool,
    }
    let Move { sha, force } = call.body()?;
    let repo = &*call.repo;
    let current = repo.refs.get(name).ok_or_else(|| unprocessable("Reference does not exist"))?;
    repo.git.commit(&sha).ok_or_else(|| unprocessable("Object does not exist"))?;
    if !repo.git.is_ancestor(current, &sha) {
        if !force {
            return Err(unprocessable("Update is not a fast forward"));
        }
        let protection = name.strip_prefix("refs/heads/").and_then(|branch| repo.protection.get(branch));
        if protection.is_some_and(|protection| !protection.allow_force_pushes) {
            return Err(unprocessable("Cannot force-push to this protected branch"));
        }
    }
    call.guard_workflows(current, &sha)?;
    call.repo.set_ref(call.actor(), name, &sha);
    reference(call, name)
}

pub fn delete_ref(call: &mut Call, name: &str) -> Answer {
    call.repo.delete_ref(call.actor(), name).map(|()| Reply::empty(204))
}
