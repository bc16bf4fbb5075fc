//! Recovers the values of `${{ }}` expressions, by laying a prompt's source over the text that a run was given.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};

const MAX_PATTERN_BYTES: usize = 256 << 20;
/// A line with fewer letters of its own could match any other.
const MIN_ANCHOR_LETTERS: usize = 4;

static TAG: LazyLock<Regex> = LazyLock::new(|| {
    let condition = r"\{\{#(?<open>if|else ?if) +(?:\$\{\{(?<wrapped>.*?)\}\} *|(?<bare>.*?))\}\}";
    Regex::new(&format!(
        r"{condition}|(?<else>\{{\{{#?else\}}\}})|\{{\{{(?:/if|#endif)\}}\}}|\$\{{\{{(?<value>.*?)\}}\}}"
    ))
    .expect("the pattern is valid")
});

static LINE_BREAK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[ \t\r]*\n[ \t\r\n]*").expect("the pattern is valid"));

pub struct Alignment {
    /// Whether the recorded text is the source with nothing but its expressions and conditions worked out.
    pub matches: bool,
    pub values: BTreeMap<String, String>,
    /// The source's expressions that have no value.
    pub unknown: BTreeSet<String>,
}

/// What a group of the pattern stands for.
enum Slot<'a> {
    Value(&'a str),
    /// It takes part in the match if the branch with this condition was kept.
    Branch(&'a str),
}

pub fn align(source: &str, recorded: &str) -> Alignment {
    let whole = overlay(source, recorded);
    let matches = whole.is_some();
    let values =
        whole.unwrap_or_else(|| source.lines().flat_map(|line| overlay_line(line, recorded)).flatten().collect());
    let named = TAG.captures_iter(source).filter_map(|tag| Some(tag.name("value")?.as_str().trim().to_owned()));
    Alignment { matches, unknown: named.filter(|name| !values.contains_key(name)).collect(), values }
}

/// The values in one line of a source that has changed elsewhere, if the recording leaves no doubt of them.
fn overlay_line(line: &str, recorded: &str) -> Option<BTreeMap<String, String>> {
    let letters = || TAG.split(line).flat_map(str::chars).filter(|c| c.is_alphanumeric()).count();
    let (pattern, slots) =
        (line.contains("${{") && letters() >= MIN_ANCHOR_LETTERS).then(|| compile(line.trim()))??;
    let readings: BTreeSet<_> = recorded.lines().filter_map(|line| values(&pattern, &slots, line)).collect();
    if readings.len() == 1 { readings.into_iter().next() } else { None }
}

fn overlay(source: &str, recorded: &str) -> Option<BTreeMap<String, String>> {
    let (pattern, slots) = compile(source.trim())?;
    values(&pattern, &slots, recorded)
}

fn compile(source: &str) -> Option<(Regex, Vec<Slot<'_>>)> {
    let (mut pattern, mut slots, mut done, mut has_else) = (String::new(), Vec::new(), 0, false);
    for tag in TAG.captures_iter(source) {
        let span = tag.get_match().range();
        pattern += &literal(&source[done..span.start]);
        done = span.end;
        if let Some(name) = tag.name("value").map(|name| name.as_str().trim()) {
            let before = source[..span.start].rsplit('\n').next().unwrap_or_default();
            let after = source[span.end..].split('\n').next().unwrap_or_default();
            // A value that may span lines could swallow a sentence that was deleted since, so few may.
            let is_long =
                name.ends_with(".text") || name.ends_with(".body") || format!("{before}{after}").trim().is_empty();
            pattern += if is_long { r"([^\n]*(?s:.*?))" } else { r"([^\n]*?)" };
            slots.push(Slot::Value(name));
        } else if let Some(condition) = tag.name("wrapped").or(tag.name("bare")) {
            pattern += if &tag["open"] == "if" { "(?:()" } else { "|()" };
            slots.push(Slot::Branch(condition.as_str().trim()));
        } else if tag.name("else").is_some() {
            (pattern, has_else) = (pattern + "|", true);
        } else {
            pattern += if std::mem::take(&mut has_else) { ")" } else { "|)" };
        }
    }
    let pattern = format!(r"\A\s*{pattern}{}\s*\z", literal(&source[done..]));
    Some((RegexBuilder::new(&pattern).size_limit(MAX_PATTERN_BYTES).build().ok()?, slots))
}

/// Blank lines and indentation do not survive gh-aw's compiler.
fn literal(text: &str) -> String {
    LINE_BREAK.split(text).map(regex::escape).collect::<Vec<_>>().join(r"[ \t\r]*(?m:$|^)[ \t\r\n]*")
}

fn values(pattern: &Regex, slots: &[Slot], recorded: &str) -> Option<BTreeMap<String, String>> {
    let (mut values, mut conditions) = (BTreeMap::new(), Vec::new());
    for (slot, group) in slots.iter().zip(pattern.captures(recorded)?.iter().skip(1)) {
        match (slot, group.map(|group| group.as_str().trim())) {
            (Slot::Value(name), Some(value)) => {
                if values.insert((*name).to_owned(), value.to_owned()).is_some_and(|earlier| earlier != value) {
                    return None;
                }
            }
            (Slot::Value(_), None) => {}
            (Slot::Branch(condition), kept) => conditions.push((*condition, kept.is_some())),
        }
    }
    // Any value that keeps the same branch will do for an expression that is only ever tested.
    conditions.sort_by_key(|(_, kept)| !kept);
    for (condition, kept) in conditions {
        let (name, value) = match condition.split_once("==") {
            Some((name, value)) if kept => (name.trim(), value.trim().trim_matches(['"', '\''])),
            _ => (condition, if kept { "true" } else { "" }),
        };
        if name.contains('.') && !name.contains(['=', ' ']) {
            values.entry(name.to_owned()).or_insert_with(|| value.to_owned());
        }
    }
    Some(values)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(source: &str, recorded: &str, matches: bool, values: &[(&str, &str)]) {
        let found = align(source, recorded);
        let pairs: Vec<_> = found.values.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
        assert_eq!((found.matches, pairs.as_slice()), (matches, values));
    }

    #[test]
    fn values_are_recovered_whatever_the_layout() {
        check(
            "Fix #${{ a.n }} (${{a.t}}).\n\n  Go.\n",
            "\nFix #7 (x (y)).\nGo.",
            true,
            &[("a.n", "7"), ("a.t", "x (y)")],
        );
        check("Limit: ${{ a.n }}\nGo.", "Limit: \nGo.", true, &[("a.n", "")]);
        check("Text:\n${{ a.t }}\nGo.", "Text:\none\n\ntwo\nGo.", true, &[("a.t", "one\n\ntwo")]);
    }

    #[test]
    fn conditions_get_a_value_that_keeps_their_branch() {
        let source = "{{#if a.x}}\nYes.\n{{#else}}\nNo.\n{{/if}}\n{{#if a.y == \"k\"}}\nKept.\n{{/if}}\nEnd.";
        check(source, "Yes.\n\nEnd.", true, &[("a.x", "true")]);
        check(source, "No.\nKept.\nEnd.", true, &[("a.x", ""), ("a.y", "k")]);
        check(source, "End.", false, &[]);
    }

    #[test]
    fn a_value_never_hides_an_edit() {
        check("Issue ${{ a.n }}\nGo.", "Issue 7\nBe brief.\nGo.", false, &[("a.n", "7")]);
        check("A ${{ a.n }}\nB ${{ a.n }}", "A 7\nB 7. Be brief.", false, &[]);
    }
}
