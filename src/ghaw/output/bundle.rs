//! Reads a git bundle, with or without the commit that it builds on.

use std::fs;
use std::path::Path;

use super::patch::Changes;
use crate::project::git::{Error, Git};
use crate::text;

pub const WITHOUT_BASE: &str =
    "the bundle's base commit is not at hand, so deletions are unknown and edited files count as new";
const MAX_DEPTH: usize = 64;
/// Spells out whatever the user's git config could change.
const FORMAT_PATCH: &str =
    "format-patch --stdout --root --src-prefix=a/ --dst-prefix=b/ --subject-prefix=PATCH --no-cover-letter --no-attach";

/// Adds the bundle's commits to `changes`. Gives a remark if part of their effect cannot be known.
pub fn read(bundle: &[u8], checkout: &Path, changes: &mut Changes) -> Result<Option<String>, String> {
    let end = bundle
        .windows(2)
        .position(|pair| pair == b"\n\n")
        .filter(|_| bundle.starts_with(b"# v"))
        .ok_or("it is not a git bundle")?;
    let header = String::from_utf8_lossy(&bundle[..end]);
    let hash = |line: &str| {
        line.split(' ').next().filter(|hash| hash.len() == 40 && hex::decode(hash).is_ok()).map(str::to_owned)
    };
    let bases: Vec<String> = header.lines().filter_map(|line| hash(line.strip_prefix('-')?)).collect();
    let tip = header.lines().find_map(hash).ok_or("it names no commit")?;

    let scratch = tempfile::tempdir().map_err(|error| error.to_string())?;
    let git = Git::new(scratch.path());
    // Git skips the objects that it can borrow, and `without_base` would miss those.
    let has_base = bases.iter().all(|base| Git::new(checkout).resolve(base).is_ok());
    unpack(&git, scratch.path(), &bundle[end + 2..], has_base.then_some(checkout)).map_err(|error| {
        format!(
            "git cannot unpack it, perhaps for want of its base; run this in a checkout that has {} ({error})",
            bases.join(" and ")
        )
    })?;
    if has_base {
        let excluded: Vec<String> = bases.iter().map(|base| format!("^{base}")).collect();
        let arguments = FORMAT_PATCH.split(' ').chain([tip.as_str()]).chain(excluded.iter().map(String::as_str));
        let patch = git.bytes(&arguments.collect::<Vec<_>>());
        return changes.read(&text::decode(&patch.map_err(|error| error.to_string())?)).map(|()| None);
    }
    without_base(&git, scratch.path(), &tip, changes).map_err(|error| error.to_string())?;
    Ok(Some(WITHOUT_BASE.to_owned()))
}

fn unpack(git: &Git, folder: &Path, pack: &[u8], checkout: Option<&Path>) -> Result<(), Error> {
    git.bytes(&["init", "--quiet", "--bare"])?;
    let find_objects = ["rev-parse", "--path-format=absolute", "--git-path", "objects"];
    if let Some(Ok(objects)) = checkout.map(|checkout| Git::new(checkout).text(&find_objects)) {
        fs::write(folder.join("objects/info/alternates"), objects + "\n")?;
    }
    git.feed(&["unpack-objects", "-q"], pack)
}

/// A bundle holds exactly the objects that its commits added, so the blobs that are there are the files written.
fn without_base(git: &Git, folder: &Path, tip: &str, changes: &mut Changes) -> Result<(), Error> {
    let is_there = |hash: &str| folder.join("objects").join(&hash[..2]).join(&hash[2..]).exists();
    let (mut subjects, mut next) = (Vec::new(), Some(tip.to_owned()));
    while let Some(commit) = next.take().filter(|commit| commit.len() == 40 && is_there(commit)) {
        let object = git.text(&["cat-file", "commit", &commit])?;
        let (headers, message) = object.split_once("\n\n").unwrap_or((&object, ""));
        subjects.push(message.lines().next().unwrap_or_default().to_owned());
        next = headers
            .lines()
            .find_map(|line| line.strip_prefix("parent "))
            .filter(|hash| hash.is_ascii())
            .map(str::to_owned);
    }
    changes.subjects.extend(subjects.into_iter().rev());

    let mut folders = vec![(String::new(), format!("{tip}^{{tree}}"))];
    while let Some((folder, tree)) = folders.pop().filter(|(folder, _)| folder.matches('/').count() < MAX_DEPTH) {
        for entry in git.text(&["ls-tree", "-z", &tree])?.split('\0') {
            let Some((details, name)) = entry.split_once('\t') else { continue };
            match details.split(' ').collect::<Vec<_>>()[..] {
                [_, "tree", hash] if is_there(hash) => folders.push((format!("{folder}{name}/"), hash.to_owned())),
                [_, "blob", hash] if is_there(hash) => {
                    changes.create(&format!("{folder}{name}"), &text::decode(&git.bytes(&["cat-file", "blob", hash])?));
                }
                _ => {}
            }
        }
    }
    Ok(())
}
