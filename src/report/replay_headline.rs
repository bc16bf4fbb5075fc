//! A whole replay in a few words.

use crate::replay::result::{Outcome, ReplayResult};

pub struct Headline {
    pub words: &'static str,
    /// What stands before the words in Markdown.
    pub sign: &'static str,
    /// Their class on a page.
    pub tone: &'static str,
}

impl Headline {
    pub fn of(result: &ReplayResult) -> Self {
        let any = |outcome: Outcome| result.cases.iter().any(|case| case.outcome == outcome);
        let (tone, sign, words) = if any(Outcome::Error) || !result.missing_fixtures.is_empty() {
            ("bad", "⚠️ ", "Not everything could be replayed")
        } else if any(Outcome::Changed) {
            ("warn", "🔍 ", "The output changed")
        } else if any(Outcome::Unchanged) {
            ("good", "✅ ", "No structural difference in what was replayed")
        } else {
            ("idle", "", "Nothing was replayed")
        };
        Self { words, sign, tone }
    }
}
