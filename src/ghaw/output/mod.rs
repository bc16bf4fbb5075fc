//! Reads what an agent produced, from its unzipped artifact or from a fixture's `output/` folder.

mod bundle;
mod calls;
mod patch;
mod stored;

use std::io;
use std::path::Path;

pub use bundle::WITHOUT_BASE;
pub use stored::to_tree;

use super::artifacts::name_of;
use super::context::trigger;
use crate::diff::Output;
use crate::project::files::{self, Tree};
use crate::text;

pub const CALLS_FILE: &str = "safeoutputs.jsonl";
const SANITISED_FILE: &str = "agent_output.json";
const MAX_FILE_BYTES: u64 = 32 << 20;

/// Whether a file of an artifact is part of the agent's output.
pub fn is_part(path: &str) -> bool {
    let name = name_of(path);
    [CALLS_FILE, "outputs.jsonl", SANITISED_FILE, "prompt.txt"].contains(&name)
        || is_commits(name, ".patch")
        || is_commits(name, ".bundle")
}

/// Reads the files of `folder` that matter, leaving its logs alone.
pub fn gather(folder: &Path) -> io::Result<Tree> {
    if !folder.metadata()?.is_dir() {
        return Err(io::Error::other("it is not a folder; name the folder that holds it, or unzip it"));
    }
    let mut tree = Tree::new();
    for entry in walkdir::WalkDir::new(folder) {
        let entry = entry?;
        let path = entry.path().strip_prefix(folder).unwrap_or(entry.path()).to_string_lossy().into_owned();
        if entry.file_type().is_file() && (is_part(&path) || stored::is_part(&path)) {
            tree.insert(path, files::File::plain(text::read_bytes(entry.path(), MAX_FILE_BYTES)?));
        }
    }
    // Its calls would be found from further up, but its documents would go uncompared.
    let calls = named(&tree, |name| name == CALLS_FILE || name == SANITISED_FILE);
    let mut inner = calls.filter_map(|(path, _)| Some(folder.join(path.rsplit_once('/')?.0)));
    if let Some(inner) = inner.find(|inner| stored::is_at(inner)) {
        return Err(io::Error::other(format!("the output is further down; name {}", inner.display())));
    }
    drop(inner);
    Ok(tree)
}

/// Whether the calls are there as the agent made them.
pub fn has_raw_calls(tree: &Tree) -> bool {
    named(tree, |name| name == CALLS_FILE || name == "outputs.jsonl").next().is_some()
}

/// Reads an output, preferring the `raw` calls or else the sanitised ones. `checkout` may hold a bundle's base.
pub fn read(tree: &Tree, raw: bool, checkout: &Path) -> Result<Output, String> {
    let sanitised: Vec<_> = named(tree, |name| name == SANITISED_FILE).collect();
    let is_sanitised = !(has_raw_calls(tree) && (raw || sanitised.is_empty()));
    let found = if is_sanitised {
        sanitised
    } else {
        named(tree, |name| name == CALLS_FILE || name == "outputs.jsonl").collect()
    };
    let mut output = match found[..] {
        [] => return Err(format!("it has no {CALLS_FILE} and no {SANITISED_FILE}")),
        [(path, bytes)] => calls::parse(path, &text::decode(bytes), is_sanitised)?,
        [(first, _), (second, _), ..] => {
            return Err(format!("it holds more than one agent's output: {first} and {second}"));
        }
    };

    let mut changes = patch::Changes::default();
    for (path, bytes) in named(tree, |name| is_commits(name, ".patch")) {
        changes.read(&text::decode(bytes)).map_err(|reason| format!("{path}: {reason}"))?;
    }
    // Some versions write the same commits in both forms.
    for (path, bytes) in named(tree, |name| is_commits(name, ".bundle")) {
        if !tree.contains_key(&path.replace(".bundle", ".patch")) {
            output
                .gaps
                .extend(bundle::read(bytes, checkout, &mut changes).map_err(|reason| format!("{path}: {reason}"))?);
        }
    }
    stored::read(tree, &mut changes);
    (output.commits, output.files) = changes.finish();
    output.trigger = named(tree, |name| name == "prompt.txt").find_map(|(_, prompt)| trigger(&text::decode(prompt)));
    Ok(output)
}

/// Whether a safe output of this type comes with the agent's commits.
pub fn carries_commits(kind: &str) -> bool {
    ["create_pull_request", "push_to_pull_request_branch"].contains(&kind)
}

/// What a comparison of two outputs cannot cover. Each comes with the words that name it.
pub fn gaps(sides: [(&Output, &str); 2]) -> Vec<String> {
    let mut gaps: Vec<String> = sides.iter().flat_map(|(output, _)| output.gaps.clone()).collect();
    for (output, name) in sides.iter().filter(|(output, _)| output.files.is_empty() && output.commits.is_empty()) {
        let call = output.types().find(|kind| carries_commits(kind));
        gaps.extend(call.map(|call| format!("the files of {call}, as {name} has no patch or bundle")));
    }
    if sides[0].0.is_sanitised != sides[1].0.is_sanitised {
        gaps.push("one side is sanitised, so HTML markers were not compared".to_owned());
    }
    gaps.dedup();
    gaps
}

fn named(tree: &Tree, wanted: fn(&str) -> bool) -> impl Iterator<Item = (&str, &[u8])> {
    let found = tree.iter().filter(move |(path, _)| !stored::is_part(path) && wanted(name_of(path)));
    found.map(|(path, file)| (path.as_str(), file.bytes.as_slice()))
}

fn is_commits(name: &str, ending: &str) -> bool {
    name.strip_suffix(ending).is_some_and(|stem| stem == "aw" || stem.starts_with("aw-"))
}
