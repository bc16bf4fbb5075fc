//! The form in which a fixture keeps an output: readable in a diff, writable by hand, and free of hashes and dates.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::patch::Changes;
use super::{CALLS_FILE, SANITISED_FILE};
use crate::diff::{FileChange, Output, Status};
use crate::project::files::{File, Tree};
use crate::{secret, text};

/// Holds each new file whole.
const FILES_FOLDER: &str = "files/";
/// Holds one commit subject on each line.
const COMMITS_FILE: &str = "commits.txt";
/// Holds the edits and deletions of files that were there before.
const EDITS_FILE: &str = "aw-edits.patch";

/// What gh-aw's server adds to a call, and which differs from run to run.
const INCIDENTAL: [&str; 7] =
    ["base_commit", "patch_path", "bundle_path", "diff_size", "repo_cwd", "secrecy", "integrity"];

static TEMPORARY_ID: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\baw_[A-Za-z0-9_]{3,12}\b").expect("the pattern is valid"));

pub fn is_part(path: &str) -> bool {
    path.starts_with(FILES_FOLDER) || path == COMMITS_FILE
}

/// Whether `folder` has an output's commits in this form.
pub fn is_at(folder: &Path) -> bool {
    folder.join(FILES_FOLDER).is_dir() || folder.join(COMMITS_FILE).is_file()
}

pub fn read(tree: &Tree, changes: &mut Changes) {
    for (path, file) in tree {
        if let Some(path) = path.strip_prefix(FILES_FOLDER) {
            changes.create(path, &text::decode(&file.bytes));
        } else if path == COMMITS_FILE {
            changes.subjects.extend(
                text::decode(&file.bytes).lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned),
            );
        }
    }
}

/// The files of an `output/` folder, with secrets masked.
pub fn to_tree(output: &Output) -> Tree {
    let (new, edited): (Vec<&FileChange>, Vec<&FileChange>) =
        output.files.iter().partition(|file| file.status == Status::Added);
    let mut texts: Vec<(String, String)> =
        new.iter().map(|file| (format!("{FILES_FOLDER}{}", file.path), file.added.clone())).collect();
    let commits = output.commits.iter().flat_map(|subject| [subject, "\n"]).collect();
    let optional = [(COMMITS_FILE, commits), (EDITS_FILE, edited.into_iter().map(edit).collect::<String>())];
    texts.extend(optional.into_iter().filter(|(_, text)| !text.is_empty()).map(|(name, text)| (name.to_owned(), text)));
    // Sanitised calls that passed for raw ones would seem to have lost their HTML markers.
    texts.push(match (calls(output), output.is_sanitised) {
        (calls, false) => (CALLS_FILE.to_owned(), calls.iter().flat_map(|call| [call, "\n"]).collect()),
        (calls, true) => {
            (SANITISED_FILE.to_owned(), format!("{{\"errors\":[],\"items\":[\n{}\n]}}\n", calls.join(",\n")))
        }
    });
    texts.into_iter().map(|(path, text)| (path, File::plain(secret::mask(&text)))).collect()
}

/// Temporary ids are random, so they are renamed in order of appearance.
fn calls(output: &Output) -> Vec<String> {
    let mut ids: HashMap<&str, String> = HashMap::new();
    for id in output.texts("*", "temporary_id") {
        let next = format!("aw_id{}", ids.len() + 1);
        ids.entry(id).or_insert(next);
    }
    let line = |call: &crate::diff::Call| {
        let fields = call.iter().filter(|(name, _)| !INCIDENTAL.contains(&name.as_str()));
        let mut fields: Vec<(String, Value)> = fields.map(|(name, value)| (name.clone(), value.clone())).collect();
        fields.sort_by_key(|(name, _)| (name != "type", name == "body", name.clone()));
        let json = Value::Object(fields.into_iter().collect()).to_string();
        TEMPORARY_ID
            .replace_all(&json, |id: &Captures| ids.get(&id[0]).map_or(&id[0], String::as_str).to_owned())
            .into_owned()
    };
    output.calls.iter().map(line).collect()
}

/// One hunk with no context: a comparison needs what was added and removed, not where.
fn edit(file: &FileChange) -> String {
    let marked = |mark: char, text: &str| text.lines().map(|line| format!("{mark}{line}\n")).collect::<String>();
    let mode = if file.status == Status::Deleted { "deleted file mode 100644\n" } else { "" };
    let (path, removed, added) =
        (file.path.replace('\n', " "), file.removed.lines().count(), file.added.lines().count());
    format!(
        "diff --git a/{path} b/{path}\n{mode}@@ -1,{removed} +1,{added} @@\n{}{}",
        marked('-', &file.removed),
        marked('+', &file.added)
    )
}
