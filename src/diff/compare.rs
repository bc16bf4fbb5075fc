//! Compares two lists of facts, and says in a sentence how they differ.

use std::collections::{HashMap, HashSet};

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
    let differences = before.iter().chain(after).filter_map(|fact| {
        let [was, is] = counts.remove(fact.key.as_str()).filter(|[was, is]| was != is)?;
        Some(wording.difference(fact, [was, is], &format!("{}, not {}", times(is), times(was))))
    });
    differences.collect()
}

/// Compares how many of several items, such as new issues, have each fact. An item more or fewer explains one
/// more or fewer of a fact, unless that is its first or its last.
pub fn compare_each(wording: &Wording, before: &[Vec<Fact>], after: &[Vec<Fact>]) -> Vec<Difference> {
    let mut counts: HashMap<&str, [usize; 2]> = HashMap::new();
    for (side, items) in [before, after].into_iter().enumerate() {
        for key in items.iter().flat_map(|facts| facts.iter().map(|fact| fact.key.as_str()).collect::<HashSet<_>>()) {
            counts.entry(key).or_default()[side] += 1;
        }
    }
    let (fewer, more) = (before.len().saturating_sub(after.len()), after.len().saturating_sub(before.len()));
    let is_explained = |&[was, is]: &[usize; 2]| was > 0 && is > 0 && was <= is + fewer && is <= was + more;
    let differences = before.iter().chain(after).flatten().filter_map(|fact| {
        let [was, is] = counts.remove(fact.key.as_str()).filter(|counts| !is_explained(counts))?;
        let how_often = format!("in {is} of {} cases, not {was} of {}", after.len(), before.len());
        Some(wording.difference(fact, [was, is], &how_often))
    });
    differences.collect()
}

impl Wording<'_> {
    /// `how_often` ends the sentence about a fact that both sides have.
    fn difference(&self, fact: &Fact, [was, is]: [usize; 2], how_often: &str) -> Difference {
        let Self { kind, owner, verb } = self;
        let what = format!("{verb} \"{}\" {}", fact.text, fact.place);
        let message = match (was, is) {
            (_, 0) => format!("{owner} no longer {}", what.trim_end()),
            (0, _) => format!("{owner} now {}", what.trim_end()),
            _ => format!("{owner} {} {how_often}", what.trim_end()),
        };
        Difference {
            kind: (*kind).to_owned(),
            change: if is < was { Change::Removed } else { Change::Added },
            subject: fact.text.clone(),
            message,
            severity: Severity::Normal,
            key: format!("{owner} {verb} {}", fact.key),
        }
    }
}

fn times(count: usize) -> String {
    match count {
        1 => "once".to_owned(),
        2 => "twice".to_owned(),
        _ => format!("{count} times"),
    }
}
