//! Seeded properties of the parsers: damaged input gives a result or an error, never a panic.

use std::path::Path;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::prompt::Resolver;
use super::{lock, output};
use crate::diff::markdown;
use crate::project::Revision;
use crate::project::files::{self, File, Tree};

const PATCH: &str = r#"From 0 Mon Sep 17 00:00:00 2001
Subject: [PATCH 1/2] =?UTF-8?q?caf=C3=A9?=

---
diff --git "a/caf\303\251.md" "b/caf\303\251.md"
new file mode 100644
@@ -0,0 +1,3 @@
+# Title
+## Unit 1: é
+text
From 1 Mon Sep 17 00:00:00 2001
Subject: [PATCH 2/2] move

---
diff --git "a/caf\303\251.md" b/b.md
rename from "caf\303\251.md"
rename to b.md
@@ -2,2 +2,2 @@
 ## Unit 1: é
-text
+more
\ No newline at end of file
"#;
const AGENT: &str = "---\non: push\ninlined-imports: true\nimports:\n  - f.md#Part\n  - { uses: o/r/w/f.md@v1, with: { k: é } }\n\
    ---\nText <!-- c -->\n```\n{{#runtime-import? f.md:1-2}}\n```\n@include f.md#Part\n";
const FRAGMENT: &str = "# Part\n${{ github.aw.inputs.k }}\n{{#import? none.md}}\n";
const LOCK: &str = "jobs:\n  agent:\n    steps:\n      - run: |\n          cat << 'PROMPT_EOF'\n          </system>\n          \
    {{#runtime-import f.md}}\n          PROMPT_EOF\n";
const PIECES: [&str; 18] = [
    "",
    "\n",
    "\r",
    "é",
    "\"",
    "\\",
    "#",
    "@",
    "/",
    "?",
    "0",
    "18446744073709551615",
    "---\n",
    "<!--",
    "}}",
    "../",
    "@@ -1 +1 @@\n",
    "{{#import a.md}}",
];

/// `text` with a few stretches cut out or replaced by pieces of syntax.
fn damaged(text: &'static str) -> impl Strategy<Value = Vec<u8>> {
    let edit = (any::<Index>(), 0..6_usize, prop::sample::select(&PIECES[..]));
    prop::collection::vec(edit, 0..4).prop_map(move |edits| {
        let mut bytes = text.as_bytes().to_vec();
        for (at, length, piece) in edits {
            let start = at.index(bytes.len());
            bytes.splice(start..bytes.len().min(start + length), piece.bytes());
        }
        bytes
    })
}

fn tree(files: [(&str, Vec<u8>); 2]) -> Tree {
    files.into_iter().map(|(path, bytes)| (path.to_owned(), File::plain(bytes))).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_patch_is_read_or_refused_by_name(patch in damaged(PATCH)) {
        let is_intact = patch == PATCH.as_bytes();
        match output::read(&tree([("safeoutputs.jsonl", Vec::new()), ("aw.patch", patch)]), true, Path::new("")) {
            Ok(output) => for file in output.files {
                prop_assert_eq!(files::join("", &file.path), Some(file.path.clone()));
                prop_assert!(markdown::headings(&file.added).len() == 2 || !is_intact);
            },
            Err(reason) => prop_assert!(!is_intact && reason.starts_with("aw.patch: "), "{}", reason),
        }
    }

    #[test]
    fn a_damaged_prompt_is_resolved_or_refused(agent in damaged(AGENT), fragment in damaged(FRAGMENT), lock in damaged(LOCK)) {
        let is_intact = agent == AGENT.as_bytes() && fragment == FRAGMENT.as_bytes();
        let folder = tempfile::tempdir().unwrap();
        files::write_tree(folder.path(), &tree([("w/a.md", agent), ("w/f.md", fragment)])).unwrap();
        let revision = Revision::WorkingTree(folder.path().to_owned());
        let resolver = Resolver::new(&revision, "w", &[]);
        match resolver.resolve("a") {
            Ok(workflow) => drop(lock::staleness(&String::from_utf8_lossy(&lock), "a.lock.yml", &workflow, &resolver)),
            Err(error) => prop_assert!(!is_intact, "{}", error),
        }
    }
}
