//! The little Markdown that GitHub and gh-aw act on.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Matches code first, so that `rest` is only ever captured outside it.
fn outside_code(rest: &str) -> Regex {
    Regex::new(&format!("(?s:```.*?```)|``.+?``|`[^`\n]*`|{rest}")).expect("the pattern is valid")
}

static CLOSING: LazyLock<Regex> =
    LazyLock::new(|| outside_code(r"(?i-u:\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?[ \t]+#(\d+)\b)"));
static MENTION: LazyLock<Regex> = LazyLock::new(|| outside_code(r"(?-u:#(\d+)\b)"));
static HTML_COMMENT: LazyLock<Regex> = LazyLock::new(|| outside_code("(?s:(<!--.*?-->))"));

fn numbers(pattern: &Regex, text: &str) -> Vec<u64> {
    pattern.captures_iter(text).filter_map(|found| found.get(1)?.as_str().parse().ok()).collect()
}

/// The issues that `text` names after a closing keyword.
pub fn closed_by(text: &str) -> Vec<u64> {
    numbers(&CLOSING, text)
}

pub fn mentioned(text: &str) -> Vec<u64> {
    numbers(&MENTION, text)
}

pub fn without_html_comments(text: &str) -> String {
    let keep_code = |found: &Captures| if found.get(1).is_some() { String::new() } else { found[0].to_owned() };
    HTML_COMMENT.replace_all(text, keep_code).trim().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keywords_in_code_close_nothing() {
        assert_eq!(closed_by("Fixes #1, `closes #2`\n```\nresolves #3\n```\nprefixes #4, CLOSED: #5, see #6"), [1, 5]);
    }

    #[test]
    fn html_comments_survive_only_in_code() {
        assert_eq!(without_html_comments("<!-- a\nb -->\nText `<!-- c -->`"), "Text `<!-- c -->`");
    }
}
