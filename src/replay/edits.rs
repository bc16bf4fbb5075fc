//! What changed in a prompt, and which of its lines best explain a difference.

use std::collections::HashSet;

use similar::{ChangeTag, TextDiff};

use crate::diff::{Change, Difference};
use crate::ghaw::prompt::significant_lines;
use crate::{secret, text};

const MAX_SUSPECTS: usize = 3;

pub struct Edit {
    /// A unified diff, without file names.
    pub unified: String,
    /// Each line that was removed or added, with its `-` or `+`.
    lines: Vec<String>,
}

impl Edit {
    pub fn between(old: &str, new: &str) -> Self {
        let [old, new] = [old, new]
            .map(|prompt| significant_lines(&secret::mask(prompt)).flat_map(|line| [line, "\n"]).collect::<String>());
        let diff = TextDiff::from_lines(&old, &new);
        let changed = diff.iter_all_changes().filter(|change| change.tag() != ChangeTag::Equal);
        let lines =
            changed.map(|change| format!("{} {}", change.tag(), text::truncate(change.value().trim(), 200))).collect();
        Self { unified: diff.unified_diff().context_radius(2).to_string(), lines }
    }

    /// The changed lines that share the most words with `difference`, the likeliest first.
    pub fn suspects(&self, difference: &Difference) -> Vec<String> {
        let (subject, message) = (words(&difference.subject), words(&difference.message));
        // Something goes missing when its instruction does, and appears when one is added.
        let sign = if difference.change == Change::Added { '+' } else { '-' };
        let mut lines = self.lines.clone();
        lines.sort_by_cached_key(|line| {
            let own = words(line);
            std::cmp::Reverse((
                own.intersection(&subject).count(),
                line.starts_with(sign),
                own.intersection(&message).count(),
            ))
        });
        lines.truncate(MAX_SUSPECTS);
        lines
    }
}

fn words(text: &str) -> HashSet<String> {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 1);
    words.map(|word| word.to_lowercase().trim_end_matches('s').to_owned()).collect()
}
