//! Markdown for comments and job summaries. Outside text enters it only through `text`, `code` and `fence`.

mod replay;
mod run;

pub use replay::replay;
pub use run::{badge, run};

use crate::secret;

/// GitHub refuses a comment of over 65,536 characters.
pub const COMMENT_BYTES: usize = 60_000;

const INVISIBLE: char = '\u{200b}';
const MAX_INLINE_CHARACTERS: usize = 1000;
const MAX_FENCE_CHARACTERS: usize = 6000;

/// Blocks that each close what they open, so that any of them can be left out.
#[derive(Default)]
pub struct Document {
    blocks: Vec<(bool, String)>,
}

impl Document {
    /// Adds a block that is kept while anything is.
    pub fn add(&mut self, block: impl Into<String>) -> &mut Self {
        self.blocks.push((true, block.into()));
        self
    }

    /// Adds a block that is the first to go when space is short.
    pub fn add_detail(&mut self, block: impl Into<String>) -> &mut Self {
        self.blocks.push((false, block.into()));
        self
    }

    /// At most `limit` bytes. Where not everything fits, short blocks are preferred to long ones.
    pub fn render(&self, limit: usize) -> String {
        const CUT: &str = "_Some of this did not fit. The job summary has more._";
        let mut by_worth: Vec<usize> = (0..self.blocks.len()).collect();
        by_worth.sort_by_key(|index| (!self.blocks[*index].0, self.blocks[*index].1.len() > 500));
        let mut room = limit.saturating_sub(CUT.len());
        by_worth.retain(|index| room.checked_sub(self.blocks[*index].1.len() + 2).map(|left| room = left).is_some());
        by_worth.sort_unstable();
        let kept = by_worth.iter().map(|index| self.blocks[*index].1.as_str());
        kept.chain((by_worth.len() < self.blocks.len()).then_some(CUT)).collect::<Vec<_>>().join("\n\n")
    }
}

/// Outside text on one line, as plain words: no markup, mention, link or reference.
pub fn text(outside: &str) -> String {
    let mut plain = String::new();
    for (index, c) in one_line(outside).chars().enumerate() {
        match c {
            '<' => plain.push_str("&lt;"),
            '&' => plain.push_str("&amp;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '>' => plain.extend(['\\', c]),
            // GitHub finds these after it has rendered the Markdown, so no escape stops it.
            '@' | '#' => plain.extend(['\\', c, INVISIBLE]),
            '/' if index == 0 || plain.ends_with(':') => plain.extend([INVISIBLE, c]),
            '.' if plain.to_lowercase().ends_with("www") => plain.extend([INVISIBLE, c]),
            '-' if plain.ends_with(['h', 'H']) && plain[..plain.len() - 1].ends_with(['g', 'G']) => {
                plain.extend([INVISIBLE, c]);
            }
            '-' | '+' | '=' if index == 0 => plain.extend(['\\', c]),
            _ => plain.push(c),
        }
    }
    plain
}

/// Outside text as inline code, which is safe in a table's cell too.
pub fn code(outside: &str) -> String {
    let inside = defused(&one_line(outside)).replace('|', "¦");
    let ticks = "`".repeat(longest_ticks(&inside) + 1);
    let pad = if inside.contains('`') || inside.is_empty() { " " } else { "" };
    format!("{ticks}{pad}{inside}{pad}{ticks}")
}

/// Outside text as a fenced block that it cannot close.
pub fn fence(language: &str, outside: &str) -> String {
    let inside = defused(&crate::text::truncate(outside.trim_end(), MAX_FENCE_CHARACTERS));
    let ticks = "`".repeat((longest_ticks(&inside) + 1).max(3));
    format!("{ticks}{language}\n{inside}\n{ticks}")
}

/// `label` is Markdown already. Anything but a web address gives the label alone.
pub fn link(label: &str, url: &str) -> String {
    match url::Url::parse(&secret::mask(url)) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => {
            let target = url
                .as_str()
                .replace('(', "%28")
                .replace(')', "%29")
                .replace('|', "%7C")
                .replace('`', "%60")
                .replace('\\', "%5C");
            format!("[{label}]({target})")
        }
        _ => label.to_owned(),
    }
}

/// A block that is folded away under `summary`, which must be our own words.
pub fn details(summary: &str, block: &str) -> String {
    format!("<details><summary>{summary}</summary>\n\n{block}\n\n</details>")
}

pub fn table<const N: usize>(head: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows = rows.into_iter().map(|row| format!("\n| {} |", row.join(" | ")));
    format!("| {} |\n|{}{}", head.join(" | "), "---|".repeat(N), rows.collect::<String>())
}

pub fn short(sha: &str) -> String {
    code(sha.get(..12).unwrap_or(sha))
}

fn one_line(outside: &str) -> String {
    let words = secret::mask(outside).split_whitespace().collect::<Vec<_>>().join(" ");
    crate::text::truncate(&words, MAX_INLINE_CHARACTERS).replace(char::is_control, "\u{fffd}")
}

/// Code is not rendered, but a search for one of our markers would still find it there.
fn defused(text: &str) -> String {
    text.replace("<!--", &format!("<{INVISIBLE}!--"))
        .replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{fffd}")
}

fn longest_ticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}
