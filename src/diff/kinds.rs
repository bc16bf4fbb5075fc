//! Sorts files into kinds, so that a slug or a number in a path is no difference.

use std::collections::{BTreeMap, VecDeque};

use super::{Fact, FileChange, Output, Status};
use crate::project::Glob;

/// Names by glob. The first that matches a path names its kind.
pub struct Kinds(pub Vec<(Glob, String)>);

impl Kinds {
    /// A file that no glob names is known by its top folder and its extension, as in `src/**.rs`.
    pub fn of(&self, path: &str) -> String {
        if let Some((_, name)) = self.0.iter().find(|(glob, _)| glob.matches(path)) {
            return name.clone();
        }
        let name = path.rsplit('/').next().unwrap_or(path);
        let ending = name.rfind('.').map_or("", |dot| &name[dot..]).to_lowercase();
        match path.split_once('/') {
            Some((top, _)) => format!("{top}/**{ending}"),
            None if ending.is_empty() => name.to_owned(),
            None => format!("*{ending}"),
        }
    }

    /// The files that `output` deletes, or else writes, keyed by their kind.
    pub fn touched(&self, output: &Output, deleted: bool) -> Vec<Fact> {
        let files = output.files.iter().filter(|file| (file.status == Status::Deleted) == deleted);
        let fact = |file: &FileChange| {
            let kind = self.of(&file.path);
            let place = if kind.contains('*') { format!("(a file of the kind {kind})") } else { format!("({kind})") };
            Fact { text: file.path.clone(), key: kind, place }
        };
        files.map(fact).collect()
    }

    /// The Markdown files of each kind that both outputs write, paired: by path where that is the same,
    /// and otherwise in order, new with new and edited with edited. One that has no partner is paired with nothing.
    pub fn pairs<'a>(&self, before: &'a Output, after: &'a Output) -> Vec<(String, [Option<&'a FileChange>; 2])> {
        let mut kinds: BTreeMap<String, [BTreeMap<&str, &FileChange>; 2]> = BTreeMap::new();
        for (side, output) in [before, after].into_iter().enumerate() {
            for file in output.files.iter().filter(|file| file.status != Status::Deleted && is_markdown(&file.path)) {
                kinds.entry(self.of(&file.path)).or_default()[side].insert(&file.path, file);
            }
        }
        let mut pairs = Vec::new();
        for (kind, [old, mut new]) in kinds.into_iter().filter(|(_, sides)| sides.iter().all(|files| !files.is_empty()))
        {
            let mut matched: Vec<_> = old.into_iter().map(|(path, file)| (file, new.remove(path))).collect();
            let (mut added, mut edited): (VecDeque<_>, VecDeque<_>) =
                new.into_values().partition(|file| file.status == Status::Added);
            for (file, partner) in matched.iter_mut().filter(|(_, partner)| partner.is_none()) {
                *partner = if file.status == Status::Added { added.pop_front() } else { edited.pop_front() };
            }
            let mut rest = added.into_iter().chain(edited);
            pairs.extend(
                matched.into_iter().map(|(file, same)| (kind.clone(), [Some(file), same.or_else(|| rest.next())])),
            );
            pairs.extend(rest.map(|file| (kind.clone(), [None, Some(file)])));
        }
        pairs
    }
}

fn is_markdown(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, ending)| ["md", "markdown", "mdx"].contains(&ending.to_lowercase().as_str()))
}
