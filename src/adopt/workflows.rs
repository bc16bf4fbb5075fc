//! The workflows and the action that this repository itself uses, fitted to another.

use std::collections::BTreeSet;

use regex::{Captures, Regex};

use crate::project::files::{File, Tree};

macro_rules! shipped {
    ($($path:literal),*) => {
        [$(($path, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", $path)))),*]
    };
}

const SHIPPED: [(&str, &str); 4] = shipped!(
    ".github/workflows/e2e-dispatch.yml",
    ".github/workflows/prompt-replay.yml",
    ".github/workflows/replay-review.yml",
    ".github/actions/spectacles/action.yml"
);

/// The shipped files, with a path filter that covers the folder `prompts` and the `fragments`.
pub fn fitted(prompts: &str, fragments: &BTreeSet<String>) -> Tree {
    let filter = Regex::new(r"(?m)^( +)paths:\n(?: +- .*\n)+").expect("the pattern is valid");
    let patterns = patterns(prompts, fragments);
    let list = |found: &Captures| {
        let entries = patterns.iter().map(|pattern| format!("{}  - {}\n", &found[1], serde_json::json!(pattern)));
        format!("{}paths:\n{}", &found[1], entries.collect::<String>())
    };
    SHIPPED
        .iter()
        .map(|(path, text)| ((*path).to_owned(), File::plain(filter.replace(text, list).into_owned())))
        .collect()
}

/// The names of the shipped workflows, without extension.
pub fn names() -> impl Iterator<Item = &'static str> {
    SHIPPED.iter().filter_map(|(path, _)| path.strip_prefix(".github/workflows/")?.strip_suffix(".yml"))
}

/// A fragment's whole folder is covered, so that the filter also sees the next one that is added there.
fn patterns(prompts: &str, fragments: &BTreeSet<String>) -> BTreeSet<String> {
    let folder_of = |path: &'_ str| Some(path.strip_suffix(".md")?.rsplit_once('/')?.0.to_owned());
    let folders: Vec<String> =
        fragments.iter().filter_map(|path| folder_of(path)).chain([prompts.to_owned()]).collect();
    let is_outermost = |folder: &&String| !folders.iter().any(|outer| folder.starts_with(&format!("{outer}/")));
    let whole = folders.iter().filter(is_outermost).map(|folder| format!("{folder}/**.md"));
    whole.chain(fragments.iter().filter(|path| folder_of(path).is_none()).cloned()).collect()
}
