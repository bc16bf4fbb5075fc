//! Everything the program prints goes through here, masked.

use std::io::{self, Write};

use serde::Serialize;

use crate::secret;

/// Prints to stdout. A closed pipe is the reader's choice, not an error.
pub fn out(text: &str) {
    let _ = writeln!(io::stdout(), "{}", printable(text));
}

pub fn err(text: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(text));
}

pub fn json(document: &impl Serialize) {
    // An Actions runner obeys `##[` anywhere in a line. It can only be inside a string, where an escape is the same text.
    let _ = writeln!(io::stdout(), "{}", secret::masked_json(document).replace("##[", r"##\u005b"));
}

/// An annotation on the Actions job. Escaped as the runner asks, the text stays on the command's one line.
pub fn annotate_error(text: &str) {
    let _ = writeln!(io::stdout(), "::error::{}", printable(text).replace('%', "%25").replace('\n', "%0A"));
}

/// Masks secrets, and defuses what a terminal or an Actions runner would take for a command.
pub fn printable(text: &str) -> String {
    let text = secret::mask(text).replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{fffd}");
    let lines = text.split('\n').map(|line| match line.trim_start().starts_with("::") {
        true => line.replacen("::", ": :", 1),
        false => line.to_owned(),
    });
    lines.collect::<Vec<_>>().join("\n").replace("##[", "## [")
}
