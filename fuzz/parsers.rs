//! Feeds the parsers that we wrote: the first byte picks one, and the rest is its input.
//! The main crate has no library, so its modules are included by path.

#![no_main]
#![allow(dead_code, unused_imports)]

#[path = "../src/actions/command.rs"]
mod command;
#[path = "../src/diff/mod.rs"]
mod diff;
#[path = "../src/ghaw/mod.rs"]
mod ghaw;
#[path = "../src/project/mod.rs"]
mod project;
#[path = "../src/secret.rs"]
mod secret;
#[path = "../src/text.rs"]
mod text;
#[path = "../src/replay/sample/engine/transcript.rs"]
mod transcript;
#[path = "../src/yaml.rs"]
mod yaml;

use std::path::Path;

use project::Revision;
use project::files::{self, File, Tree};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    match data {
        [b't', log @ ..] => drop(transcript::Transcript::read(|| Ok(log)).map(|transcript| transcript.problem())),
        [b'p', patch @ ..] => read_patch(patch),
        [b'w', source @ ..] => resolve_prompt(source),
        [b'c', comment @ ..] => drop(command::find(&text::decode(comment), &["/e2e"])),
        _ => {}
    }
});

/// What is read must also survive being stored as a baseline.
fn read_patch(patch: &[u8]) {
    let tree = Tree::from([("safeoutputs.jsonl".to_owned(), File::plain("")), ("aw.patch".to_owned(), File::plain(patch))]);
    if let Ok(output) = ghaw::output::read(&tree, true, Path::new(".")) {
        output.files.iter().for_each(|file| drop(diff::markdown::headings(&file.added)));
        ghaw::output::read(&ghaw::output::to_tree(&output), true, Path::new(".")).expect("a stored output opens");
    }
}

/// A NUL parts the agent's source from a fragment that it can import as `b.md`.
fn resolve_prompt(sources: &[u8]) {
    let root = tempfile::tempdir().unwrap();
    let sources = ["w/a.md", "w/b.md"].into_iter().zip(sources.split(|byte| *byte == 0));
    files::write_tree(root.path(), &sources.map(|(path, source)| (path.to_owned(), File::plain(source))).collect()).unwrap();
    let (revision, own) = (Revision::WorkingTree(root.path().to_owned()), ["o/r".parse().unwrap()]);
    drop(ghaw::prompt::Resolver::new(&revision, "w", &own).resolve("a"));
}
