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

    /// An error at the first line that has `needle` outside a YAML comment.
    pub(super) fn error_at(&self, needle: &str, message: impl Display) -> Error {
        let line = self.text.lines().position(|line| line.contains(needle) && !line.trim_start().starts_with("# "));
        Error(format!("{}:{}: {message}", self.path, line.map_or(1, |index| index + 1)))
    }
}
