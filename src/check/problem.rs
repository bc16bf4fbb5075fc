//! A mistake, with its place and what to do about it.

use std::fmt;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use crate::project::files;
use crate::script::{Diagnostic, Location};

/// How this program's messages start when they are about a file: `PATH: ` or `PATH:LINE: `.
static PLACE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^([^:`]+\.\w+)(?::([0-9]+))?: ").expect("the pattern is valid"));

/// How `serde_json` ends its messages.
static JSON_LINE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r" at line ([0-9]+) column [0-9]+$").expect("the pattern is valid"));

/// Advice for messages that bring none, most of them a library's, by a phrase in them.
const ADVICE: [(&str, &str); 12] = [
    ("reserved keyword", "choose another name; for a key, write `map[\"key\"]`"),
    ("Undefined variable", "declare it with `let` above; a `fn` sees only its own arguments"),
    ("Undefined module", "correct the name, or add `import \"NAME\" as NAME;` above"),
    ("Expecting ';'", "end the statement before this place with `;`"),
    ("import cycle", "move what both files need into a third"),
    (".rhai: No such file", "`import \"x\"` means stdlib/x.rhai, and `import \"./x\"` a file beside this one"),
    ("import", "correct the import's path, or remove the import"),
    ("duplicate key", "keep one of the two"),
    ("is not a duration", "write a number and a unit, such as `45m`"),
    ("must define", "add that function"),
    ("has no prompt.lock", "record the case again with `spectacles replay record`"),
    ("is missing or empty", "restore the file, or record the case again with `spectacles replay record`"),
];

/// What the YAML parser says when it cannot make out the text.
const SYNTAX_PHRASES: [&str; 5] =
    ["not find expected", "not allowed in", "found character", "found unexpected", "anchor"];

#[derive(PartialEq, Eq, Serialize)]
pub struct Problem {
    pub file: String,
    pub line: usize,
    pub column: usize,
    /// The text of that line.
    snippet: String,
    message: String,
    suggestion: String,
}

impl Problem {
    pub(super) fn new(diagnostic: Diagnostic, root: &Path, file: &str) -> Self {
        let Diagnostic { message, trace } = diagnostic;
        let place = PLACE.captures(&message).filter(|place| files::confined(root, &place[1]).is_ok());
        let location = trace.into_iter().next().unwrap_or_else(|| {
            let file = place.as_ref().map_or(file, |place| &place[1]);
            let line = place.as_ref().and_then(|place| place.get(2).or_else(|| JSON_LINE.captures(&message)?.get(1)));
            let line = line.and_then(|line| line.as_str().parse().ok()).unwrap_or(1);
            Location::on_line(file, &files::read(root, file).unwrap_or_default(), line)
        });
        let said =
            place.filter(|place| place[1] == location.file).map_or(&*message, |place| &message[place[0].len()..]);
        let (message, suggestion) = split_advice(said).unwrap_or_else(|| (said, advice(said, &location.file)));
        Self {
            message: message.to_owned(),
            suggestion: suggestion.to_owned(),
            file: location.file,
            line: location.line,
            column: location.column,
            snippet: location.text,
        }
    }
}

/// This program's messages read `what is wrong; what to do`.
fn split_advice(message: &str) -> Option<(&str, &str)> {
    let is_unquoted = |at: &usize| message[..*at].matches('`').count().is_multiple_of(2);
    let at = message.match_indices("; ").map(|(at, _)| at).find(is_unquoted)?;
    Some((&message[..at], &message[at + 2..]))
}

fn advice(message: &str, file: &str) -> &'static str {
    match (ADVICE.iter().find(|(phrase, _)| message.contains(phrase)), file.rsplit('.').next()) {
        (Some((_, advice)), _) => advice,
        (None, Some("rhai")) => "correct the script here; an unclosed bracket or quote can be further up",
        (None, Some("yml" | "md")) if SYNTAX_PHRASES.iter().any(|phrase| message.contains(phrase)) => {
            "look at the indentation, brackets and quotes here and just above, and quote text that has `: ` or starts with `*`"
        }
        (None, Some("yml")) => "give this key a value of the kind that it expects",
        (None, _) => "correct the file, or restore it from git",
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let place =
            Location { file: self.file.clone(), line: self.line, column: self.column, text: self.snippet.clone() };
        write!(formatter, "error: {}\n{}\nhelp: {}", self.message, place.snippet(), self.suggestion)
    }
}
