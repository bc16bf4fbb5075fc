//! One workflow or fragment file, split into frontmatter and body.

use std::fmt::Display;

use serde_json::Value;

use super::Error;
use crate::diff::markdown;
use crate::yaml;

pub struct Source {
    pub path: String,
    pub text: String,
    /// The frontmatter, or null.
    pub settings: Value,
    pub body: String,
}

impl Source {
    pub(super) fn parse(path: &str, text: String) -> Result<Self, Error> {
        let (frontmatter, body) = markdown::split_frontmatter(&text);
        if frontmatter.is_none() && text.lines().next().is_some_and(|line| line.trim() == "---") {
            return Err(Error(format!("{path}:1: the frontmatter has no closing `---`")));
        }
        // The blank line stands for the opening `---`, so that an error has the file's line number.
        let settings = frontmatter.map(|settings| yaml::parse(&format!("\n{settings}"), path)).transpose();
        let settings = settings.map_err(|error| Error(error.to_string()))?.unwrap_or_default();
        Ok(Self { path: path.to_owned(), body: body.to_owned(), settings, text })
    }

    pub(super) fn bare(path: &str, text: &str) -> Self {
        Self { path: path.to_owned(), text: text.to_owned(), settings: Value::Null, body: text.to_owned() }
    }

    pub(super) fn has_trigger(&self) -> bool {
        self.settings.get("on").is_some()
    }

    pub(super) fn folder(&self) -> &str {
        self.path.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    /// An error at the entry of `imports:` that is written as `entry`.
    pub(super) fn error_at_import(&self, entry: &str, message: impl Display) -> Error {
        let is_border = |c: Option<char>| c.is_none_or(|c| c.is_whitespace() || "\"'[]{},".contains(c));
        let has_entry = |line: &str| {
            line.match_indices(entry).any(|(at, _)| {
                is_border(line[..at].chars().next_back()) && is_border(line[at + entry.len()..].chars().next())
            })
        };
        let list = self.text.lines().position(|line| line.starts_with("imports:")).unwrap_or(0);
        let found = self
            .text
            .lines()
            .skip(list)
            .position(|line| has_entry(line.split(" #").next().unwrap_or(line)) && !line.starts_with('#'));
        self.error_on(list + found.unwrap_or(0), message)
    }

    /// An error at the first line of the body that has `directive`.
    pub(super) fn error_at(&self, directive: &str, message: impl Display) -> Error {
        let start = self.text.lines().count() - self.body.lines().count();
        self.error_on(start + self.body.lines().position(|line| line.contains(directive)).unwrap_or(0), message)
    }

    fn error_on(&self, index: usize, message: impl Display) -> Error {
        Error(format!("{}:{}: {message}", self.path, index + 1))
    }
}
