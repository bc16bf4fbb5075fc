//! Ancestry, differences and merges.

use std::collections::{BTreeSet, HashSet};

use super::{Entry, Files, Sha, Store};

pub struct Change {
    pub path: String,
    pub before: Option<Entry>,
    pub after: Option<Entry>,
}

impl Change {
    pub fn status(&self) -> &'static str {
        match (&self.before, &self.after) {
            (None, _) => "added",
            (_, None) => "removed",
            _ => "modified",
        }
    }
}

impl Store {
    /// `tip` and its ancestors, each before its parents.
    pub fn log(&self, tip: &str) -> Vec<Sha> {
        let (mut order, mut seen) = (Vec::new(), HashSet::new());
        let mut stack = vec![(tip, false)];
        while let Some((sha, parents_done)) = stack.pop() {
            if parents_done {
                order.push(sha.to_owned());
            } else if let Some(commit) = self.commit(sha).filter(|_| seen.insert(sha)) {
                stack.push((sha, true));
                stack.extend(commit.parents.iter().rev().map(|parent| (parent.as_str(), false)));
            }
        }
        order.reverse();
        order
    }

    pub fn is_ancestor(&self, ancestor: &str, tip: &str) -> bool {
        self.log(tip).iter().any(|sha| sha == ancestor)
    }

    pub fn merge_base(&self, one: &str, other: &str) -> Option<Sha> {
        let shared: HashSet<Sha> = self.log(one).into_iter().collect();
        self.log(other).into_iter().find(|sha| shared.contains(sha))
    }

    /// The commits that `head` has and `base` lacks, oldest first.
    pub fn ahead(&self, base: &str, head: &str) -> Vec<Sha> {
        let known: HashSet<Sha> = self.log(base).into_iter().collect();
        self.log(head).into_iter().rev().filter(|sha| !known.contains(sha)).collect()
    }

    pub fn changes(&self, from: Option<&str>, to: &str) -> Vec<Change> {
        let (old, new) = (from.map(|sha| self.files(sha)).unwrap_or_default(), self.files(to));
        let paths: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
        let changed = paths.into_iter().filter(|path| old.get(*path) != new.get(*path));
        changed
            .map(|path| Change { path: path.clone(), before: old.get(path).cloned(), after: new.get(path).cloned() })
            .collect()
    }

    /// What `head` changed since it left `base`.
    pub fn proposed(&self, base: &str, head: &str) -> Vec<Change> {
        self.changes(self.merge_base(base, head).as_deref(), head)
    }

    /// A three-way merge of whole files. `None` if both sides changed one, or share no history.
    pub fn merge(&self, ours: &str, theirs: &str) -> Option<Files> {
        let mut merged = self.files(ours);
        for change in self.changes(Some(&self.merge_base(ours, theirs)?), theirs) {
            let current = merged.remove(&change.path);
            if current != change.before && current != change.after {
                return None;
            }
            merged.extend(change.after.map(|entry| (change.path, entry)));
        }
        Some(merged)
    }
}
