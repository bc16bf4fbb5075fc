//! Compares two lists of facts, and says in a sentence how they differ.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Added,
    Removed,
    Changed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Shown, but not counted as a change.
    Note,
    #[default]
    Normal,
    /// Shown first, and marked.
    High,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Difference {
    pub kind: String,
    pub change: Change,
    /// The text as its author wrote it.
    pub subject: String,
    pub message: String,
    #[serde(default)]
    pub severity: Severity,
    /// The same for the same difference in another sample, whose wording may differ.
    #[serde(default)]
    pub key: String,
}

/// Something that an output has, such as a heading or a label.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Fact {
    pub text: String,
    /// Two facts with the same key are the same.
    pub key: String,
    /// Words that follow the text in a sentence, such as `to #7`.
    pub place: String,
}

/// The parts of `the spec no longer has the section "Goals"`.
pub struct Wording<'a> {
    pub kind: &'a str,
    pub owner: &'a str,
    pub verb: &'a str,
}

impl Fact {
    pub fn plain(text: &str) -> Self {
        Self { text: text.to_owned(), key: text.to_owned(), place: String::new() }
    }
}

/// What `after` lacks or has besides. With `by_count`, having something another number of times differs too.
pub fn compare(wording: &Wording, before: &[Fact], after: &[Fact], by_count: bool) -> Vec<Difference> {
    let mut counts: HashMap<&str, [usize; 2]> = HashMap::new();
    for (side, facts) in [before, after].into_iter().enumerate() {
        for fact in facts {
            let count = &mut counts.entry(&fact.key).or_default()[side];
            *count = if by_count { *count + 1 } else { 1 };
        }
    }
    let Wording { kind, owner, verb } = wording;
    let differences = before.iter().chain(after).filter_map(|fact| {
        let [was, is] = counts.remove(fact.key.as_str()).filter(|[was, is]| was != is)?;
        let what = format!("{verb} \"{}\" {}", fact.text, fact.place);
        let message = match (was, is) {
            (_, 0) => format!("{owner} no longer {}", what.trim_end()),
            (0, _) => format!("{owner} now {}", what.trim_end()),
            _ => format!("{owner} {} {}, not {}", what.trim_end(), times(is), times(was)),
        };
        Some(Difference {
            kind: (*kind).to_owned(),
            change: if is < was { Change::Removed } else { Change::Added },
            subject: fact.text.clone(),
            message,
            severity: Severity::Normal,
            key: format!("{owner} {verb} {}", fact.key),
        })
    });
    differences.collect()
}

fn times(count: usize) -> String {
    match count {
        1 => "once".to_owned(),
        2 => "twice".to_owned(),
        _ => format!("{count} times"),
    }
}
