//! Files by their path.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Answer, Call, Reply, commits, render};
use crate::sandbox::model::{DEFAULT_BRANCH, Entry, FILE_MODE, Refusal, Repo, TREE_MODE};

const MAX_INLINE_BYTES: usize = 1 << 20;
const MAX_PATH_DEPTH: usize = 64;
pub const RAW: &str = "application/vnd.github.raw";

/// Base64 in lines of 60 characters, as GitHub writes it.
pub fn encode(bytes: &[u8]) -> String {
    bytes.chunks(45).map(|chunk| BASE64_STANDARD.encode(chunk) + "\n").collect()
}

pub fn decode(text: &str) -> Result<Vec<u8>, Refusal> {
    BASE64_STANDARD.decode(text.replace(['\r', '\n'], "")).map_err(|_| Refusal::new(422, "content is not valid Base64"))
}

pub fn check_path(path: &str) -> Result<(), Refusal> {
    let malformed = |name: &str| matches!(name, "" | "." | ".." | ".git") || name.contains('\0');
    if path.split('/').any(malformed) || path.split('/').count() > MAX_PATH_DEPTH {
        return Err(Refusal::new(422, "path contains a malformed path component"));
    }
    Ok(())
}

pub fn get(call: &Call, path: &str) -> Answer {
    let repo = &*call.repo;
    let name = call.query("ref").unwrap_or_else(|| DEFAULT_BRANCH.to_owned());
    let commit = repo.resolve(&name).ok_or_else(|| Refusal::new(404, format!("No commit found for the ref {name}")))?;
    let entry = repo.git.find(&commit, path).ok_or_else(Refusal::not_found)?;
    if let Some(children) = repo.git.tree(&entry.sha) {
        let inside = |name: &str| format!("{path}/{name}").trim_start_matches('/').to_owned();
        return Ok(Reply::ok(
            children.iter().map(|(name, entry)| describe(repo, &commit, &inside(name), entry)).collect(),
        ));
    }
    let bytes = repo.git.blob(&entry.sha).unwrap_or_default();
    let content = match bytes.len() {
        _ if call.request.wants_raw() => return Ok(Reply::bytes(200, RAW, bytes.to_vec())),
        0..=MAX_INLINE_BYTES => json!({ "encoding": "base64", "content": encode(bytes) }),
        _ => json!({ "encoding": "none", "content": "" }),
    };
    Ok(Reply::ok(render::extend(describe(repo, &commit, path, &entry), content)))
}

pub fn put(call: &mut Call, path: &str) -> Answer {
    #[derive(Deserialize)]
    struct Upload {
        message: String,
        content: String,
        sha: Option<String>,
        branch: Option<String>,
    }
    check_path(path)?;
    let upload: Upload = call.body()?;
    let branch = upload.branch.as_deref().unwrap_or(DEFAULT_BRANCH);
    let tip = call.repo.branch(branch).ok_or_else(|| Refusal::new(404, format!("Branch {branch} not found")))?.clone();
    let existing = call.repo.git.find(&tip, path);
    match (&existing, &upload.sha) {
        (Some(old), _) if old.mode == TREE_MODE => return Err(Refusal::new(422, format!("{path} is a directory"))),
        (Some(_), None) => return Err(Refusal::new(422, "Invalid request.\n\n\"sha\" wasn't supplied.")),
        (old, Some(sha)) if old.as_ref().is_none_or(|old| old.sha != *sha) => {
            return Err(Refusal::new(409, format!("{path} does not match {sha}")));
        }
        _ => {}
    }
    let mode = existing.as_ref().map_or(FILE_MODE, |old| old.mode);
    let entry = Entry { mode, sha: call.repo.git.add_blob(decode(&upload.content)?) };
    let mut files = call.repo.git.files(&tip);
    files.insert(path.to_owned(), entry.clone());
    let commit = call.repo.commit_files(call.actor(), vec![tip.clone()], &files, &upload.message);
    call.guard_workflows(&tip, &commit)?;
    call.repo.set_branch(call.actor(), branch, &commit);
    let body = json!({ "content": describe(call.repo, &commit, path, &entry), "commit": commits::render_object(call.repo, &commit) });
    Ok(Reply::json(if existing.is_some() { 200 } else { 201 }, body))
}

fn describe(repo: &Repo, commit: &str, path: &str, entry: &Entry) -> Value {
    let (is_folder, escaped) = (entry.mode == TREE_MODE, render::escape_path(path));
    let object = if is_folder { "tree" } else { "blob" };
    let url = format!("{}/contents/{escaped}?ref={commit}", repo.api_url());
    let git = format!("{}/git/{object}s/{}", repo.api_url(), entry.sha);
    let page = |view: &str| format!("{}/{view}/{commit}/{escaped}", repo.html_url());
    json!({
        "type": if is_folder { "dir" } else { "file" }, "name": path.rsplit('/').next(), "path": path,
        "sha": entry.sha, "size": repo.git.blob(&entry.sha).map_or(0, <[u8]>::len),
        "url": url, "git_url": git, "html_url": page(object), "download_url": (!is_folder).then(|| page("raw")),
        "_links": { "self": url, "git": git, "html": page(object) },
    })
}
