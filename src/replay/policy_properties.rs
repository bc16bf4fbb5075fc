//! Seeded properties of the default policy and of the stored form, on generated outputs.

use std::path::Path;
use std::rc::Rc;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use super::policy::Policy;
use crate::diff::{Change, Output};
use crate::ghaw::output;
use crate::project::files::{File, Tree};

const SECTIONS: [&str; 7] =
    ["Context", "Goals", "Non-Goals", "Introduction / Overview", "Open Questions", "Unit 1", "Unit 2"];
const IDS: [&str; 5] = ["R1.1", "R1.2", "R1.10", "R2.1", "R11.1"];
const LABELS: [&str; 4] = ["bug", "needs-review", "size:small", "good first issue"];
const TYPES: [&str; 4] = ["noop", "add_comment", "hide_comment", "close_issue"];

/// What an output must keep.
#[derive(Clone, Debug)]
struct Structure {
    sections: Vec<&'static str>,
    ids: Vec<&'static str>,
    labels: Vec<&'static str>,
    issue_labels: Vec<&'static str>,
    types: Vec<&'static str>,
}

fn structures() -> impl Strategy<Value = Structure> {
    let some = |all: &[&'static str]| prop::sample::subsequence(all.to_vec(), 1..=all.len());
    (some(&SECTIONS), some(&IDS), some(&LABELS), some(&LABELS), some(&TYPES)).prop_map(
        |(sections, ids, labels, issue_labels, types)| Structure { sections, ids, labels, issue_labels, types },
    )
}

/// Everything else, which is drawn at random.
struct Style(fastrand::Rng);

impl Style {
    fn word(&mut self) -> String {
        (0..self.0.usize(3..9)).map(|_| self.0.lowercase()).collect()
    }

    fn shuffled<T: Clone>(&mut self, items: &[T]) -> Vec<T> {
        let mut items = items.to_vec();
        self.0.shuffle(&mut items);
        items
    }

    fn heading(&mut self, name: &str) -> String {
        let name = if name.starts_with("Unit") { format!("{name}: {}", self.word()) } else { name.to_owned() };
        match self.0.u8(..7) {
            0 => format!("## {}", name.to_uppercase()),
            1 => format!("##   {} ##", name.replace(" / ", "/").replace(' ', "  ")),
            2 => format!("{name}\n---"),
            3 => format!("### **{name}**"),
            4 => format!("## {}. {name}", self.0.u8(1..20)),
            _ => format!("## {name}"),
        }
    }

    fn document(&mut self, sections: &[&str], ids: &[&str]) -> String {
        let keys = self.shuffled(&["id", "title", "status"]);
        let frontmatter: String = keys.iter().map(|key| format!("{key}: {}\n", self.word())).collect();
        let mut blocks = vec![format!("---\n{frontmatter}---\n# {}", self.word())];
        for section in self.shuffled(sections) {
            blocks.extend([self.heading(section), self.word(), format!("```\n## {}\n```", self.word())]);
        }
        for id in self.shuffled(ids) {
            blocks.push(format!("- **{id}** {}", self.word()).repeat(self.0.usize(1..3)).replace("- ", "\n- "));
        }
        let bom = if self.0.bool() { "\u{feff}" } else { "" };
        format!("{bom}{}\n", blocks.join("\n\n")).replace('\n', if self.0.bool() { "\r\n" } else { "\n" })
    }

    fn artifact(&mut self, structure: &Structure) -> Tree {
        let (slug, number) = (self.word(), self.0.u8(..));
        let title = format!("{}(spec-{slug}): {}", if self.0.bool() { "docs" } else { "" }, self.word());
        let target = if self.0.bool() { json!(7) } else { json!("7") };
        let mut calls = vec![
            json!({ "type": "create_pull_request", "title": title, "branch": format!("spec/{}", self.word()) }),
            json!({ "type": "add_labels", "item_number": target, "labels": self.shuffled(&structure.labels) }),
            json!({ "type": "create_issue", "temporary_id": format!("aw_{}", self.word()), "labels": self.shuffled(&structure.issue_labels) }),
        ];
        calls.extend(structure.types.iter().map(|kind| json!({ "type": kind, "body": self.word() })));
        let calls: Vec<String> = self.shuffled(&calls).iter().map(Value::to_string).collect();

        let mut patch =
            format!("From 0 Mon Sep 17 00:00:00 2001\nSubject: [PATCH] docs(spec-{slug}): {}\n\n---\n", self.word());
        let spec = (format!("{number}-spec-{slug}.md"), self.document(&structure.sections, &[]));
        for (name, text) in [spec, ("architecture.md".to_owned(), self.document(&[], &structure.ids))] {
            let path = format!("docs/specs/{number}-{slug}/{name}");
            patch += &format!(
                "diff --git a/{path} b/{path}\nnew file mode 100644\n@@ -0,0 +1,{} @@\n",
                text.lines().count()
            );
            patch.extend(text.split_inclusive('\n').flat_map(|line| ["+", line]));
        }
        patch += &format!("diff --git a/a b.md b/a b.md\n@@ -3 +3,2 @@\n-{}\n+## Usage\n+\n", self.word());
        patch += "diff --git a/old.sh b/old.sh\ndeleted file mode 100644\n@@ -1 +0,0 @@\n-- \n";
        let calls = match self.0.bool() {
            true => ("safeoutputs.jsonl", calls.join("\n")),
            false => ("agent_output.json", format!("{{\"items\":[{}]}}", calls.join(","))),
        };
        [calls, ("aw-x.patch", patch)].into_iter().map(|(name, text)| (name.to_owned(), File::plain(text))).collect()
    }
}

fn read(tree: &Tree) -> Rc<Output> {
    Rc::new(output::read(tree, true, Path::new("")).unwrap())
}

fn written(structure: &Structure, seed: u64) -> Rc<Output> {
    read(&Style(fastrand::Rng::with_seed(seed)).artifact(structure))
}

fn check<S: Strategy>(strategy: S, property: impl Fn(&Policy, S::Value)) {
    let policy = Policy::new(Path::new(env!("CARGO_MANIFEST_DIR")), None).ok().unwrap();
    let config = Config { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&strategy, |value| {
        property(&policy, value);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn harmless_rewrites_give_no_difference() {
    check((structures(), any::<[u64; 2]>()), |policy, (structure, seeds)| {
        let found = policy.compare(&written(&structure, seeds[0]), &written(&structure, seeds[1]));
        assert_eq!(found.ok().unwrap(), []);
    });
}

#[test]
fn removing_one_thing_names_exactly_that() {
    check((structures(), any::<[u64; 2]>(), 0..5, any::<Index>()), |policy, (whole, seeds, part, index)| {
        let mut less = whole.clone();
        let (kind, list) = match part {
            0 => ("heading", &mut less.sections),
            1 => ("requirement", &mut less.ids),
            2 => ("label", &mut less.labels),
            3 => ("label", &mut less.issue_labels),
            _ => ("output", &mut less.types),
        };
        let gone = list.remove(index.index(list.len()));
        let (whole, less) = (written(&whole, seeds[0]), written(&less, seeds[1]));
        for (before, after, change) in [(&whole, &less, Change::Removed), (&less, &whole, Change::Added)] {
            let found = policy.compare(before, after).ok().unwrap();
            let [only] = &found[..] else { panic!("{found:#?}") };
            assert_eq!((only.kind.as_str(), only.change), (kind, change));
            let letters = |text: &str| text.to_lowercase().replace(' ', "");
            let is_named =
                if kind == "heading" { letters(&only.subject).contains(&letters(gone)) } else { only.subject == gone };
            assert!(is_named, "{gone}: {only:?}");
        }
    });
}

#[test]
fn storing_an_output_changes_nothing() {
    check((structures(), any::<u64>()), |policy, (structure, seed)| {
        let original = written(&structure, seed);
        let tree = output::to_tree(&original);
        let stored = read(&tree);
        let kept =
            |output: &Output| format!("{:?}", (&output.files, &output.commits, output.is_sanitised, &output.gaps));
        assert_eq!(kept(&stored), kept(&original));
        assert_eq!(policy.compare(&original, &stored).ok().unwrap(), []);
        assert_eq!(output::to_tree(&stored), tree);
    });
}
