//! `OWNER/REPO`.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A repository's name, safe to put in a URL. As on GitHub, case does not tell two names apart.
#[derive(Clone, Debug, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(description = "OWNER/REPO")]
pub struct RepoName(String);

impl RepoName {
    pub fn is(&self, name: &str) -> bool {
        self.0.eq_ignore_ascii_case(name)
    }
}

impl FromStr for RepoName {
    type Err = String;

    /// Takes `OWNER/REPO`, or the repository's web or clone URL.
    fn from_str(text: &str) -> Result<Self, String> {
        let trimmed = text.trim().trim_end_matches('/').trim_end_matches(".git");
        let path = match trimmed.split_once("://") {
            Some((_, rest)) => rest.split_once('/').map_or("", |(_, path)| path),
            None => trimmed.split_once(':').map_or(trimmed, |(_, path)| path),
        };
        let is_name = |part: &str| {
            !matches!(part, "" | "." | "..") && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        match path.split_once('/') {
            Some((owner, repo)) if is_name(owner) && is_name(repo) => Ok(Self(path.to_owned())),
            _ => Err(format!("`{text}` is not a repository; write OWNER/REPO")),
        }
    }
}

impl TryFrom<String> for RepoName {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl PartialEq for RepoName {
    fn eq(&self, other: &Self) -> bool {
        self.is(&other.0)
    }
}

impl fmt::Display for RepoName {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
