//! Checks that a repository and a token are fit for a run. It only reads.

use serde::Serialize;

use super::{MARK, Result, candidate, is_marked};
use crate::github::{self, Repo, Repository, Viewer};
use crate::project::{RepoName, config};

/// Rules that stop a forced reset or a merge.
const BLOCKING_RULES: [&str; 8] = [
    "creation",
    "update",
    "non_fast_forward",
    "pull_request",
    "required_status_checks",
    "required_signatures",
    "required_deployments",
    "merge_queue",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Ok,
    Gap,
    /// The token may not look.
    Unknown,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub check: &'static str,
    pub status: Status,
    pub detail: String,
    pub fix: Option<String>,
}

impl Finding {
    fn ok(check: &'static str, detail: impl Into<String>) -> Self {
        Self { check, status: Status::Ok, detail: detail.into(), fix: None }
    }

    fn gap(check: &'static str, detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { check, status: Status::Gap, detail: detail.into(), fix: Some(fix.into()) }
    }

    fn unknown(check: &'static str, detail: impl Into<String>, fix: &str) -> Self {
        Self { status: Status::Unknown, ..Self::gap(check, detail, fix) }
    }
}

pub fn examine(repo: &Repo, settings: &config::Staging, sources: &[RepoName]) -> Result<Vec<Finding>> {
    let details = candidate(repo, sources)?;
    let setup = format!("run `spectacles staging setup --staging {}`", repo.name);
    let from_environment = format!("export each one, then {setup}");
    let branch = &details.default_branch;
    let mut findings = examine_token(repo.client.viewer()?, &details);

    findings.push(match is_marked(&details) {
        true => Finding::ok("mark", format!("has the topic {MARK}")),
        false => Finding::gap("mark", format!("is not marked as a staging repository by the topic {MARK}"), &setup),
    });
    findings.push(match details.has_issues {
        Some(false) => Finding::gap("issues", "issues are switched off", "switch them on in the repository's settings"),
        _ => Finding::ok("issues", "issues are switched on"),
    });
    findings.push(match repo.find_ref(&format!("heads/{branch}"))? {
        Some(_) => Finding::ok("branch", format!("{branch} exists")),
        None => Finding::gap("branch", "the repository is empty", &setup),
    });
    findings.push(all_present("labels", missing(&settings.labels, &repo.label_names()?), &setup));
    findings.push(match permitted(repo.variables())? {
        Some(present) => {
            let present: Vec<String> = present.into_keys().collect();
            all_present("variables", missing(settings.variables.keys(), &present), &from_environment)
        }
        None => Finding::gap("variables", "the token cannot read variables", "give it write access to variables"),
    });
    findings.push(match permitted(repo.secret_names())? {
        Some(present) => all_present("secrets", missing(&settings.secrets, &present), &from_environment),
        None => Finding::unknown("secrets", "the token cannot list secrets", "check with an admin's token"),
    });
    findings.push(match is_protected(repo, &details)? {
        Some(false) => Finding::ok("protection", format!("{branch} is not protected")),
        Some(true) => Finding::gap("protection", format!("{branch} is protected, so it cannot be reset"), &setup),
        None => {
            Finding::unknown("protection", "the token cannot read branch protection", "check with an admin's token")
        }
    });
    findings.push(examine_rules(repo, branch)?);
    Ok(findings)
}

fn examine_token(viewer: Option<Viewer>, details: &Repository) -> Vec<Finding> {
    let Some(Viewer { login, scopes }) = viewer else {
        let fix = "use a personal access token of a user, such as a machine user";
        return vec![Finding::gap("token", "the token is an App's, and agent workflows ignore what Apps do", fix)];
    };
    let access = match details.permissions.push {
        true => Finding::ok("token", format!("{login} is a user with write access")),
        false => Finding::gap("token", format!("{login} has no write access"), format!("give {login} the Write role")),
    };
    let workflows = match scopes.map(|scopes| scopes.iter().any(|scope| scope == "workflow")) {
        Some(true) => Finding::ok("workflows", "the token may write workflow files"),
        Some(false) => {
            Finding::gap("workflows", "the token may not write workflow files", "add the `workflow` scope to it")
        }
        None => Finding::unknown(
            "workflows",
            "a fine-grained token does not tell whether it may write workflow files",
            "make sure that it has write access to workflows",
        ),
    };
    vec![access, workflows]
}

/// `None` if the token cannot tell. Only an admin's 404 means that there is no protection.
pub(super) fn is_protected(repo: &Repo, details: &Repository) -> github::Result<Option<bool>> {
    if details.permissions.admin { permitted(repo.is_protected(&details.default_branch)) } else { Ok(None) }
}

pub(super) fn examine_rules(repo: &Repo, branch: &str) -> Result<Finding> {
    let Some(mut rules) = permitted(repo.rules(branch))? else {
        return Ok(Finding::unknown("rulesets", "the token cannot read rulesets", "check with an admin's token"));
    };
    rules.retain(|rule| BLOCKING_RULES.contains(&rule.as_str()));
    Ok(match rules.is_empty() {
        true => Finding::ok("rulesets", format!("no ruleset blocks {branch}")),
        false => Finding::gap(
            "rulesets",
            format!("a ruleset applies {} to {branch}", rules.join(", ")),
            "exempt this repository in its own or its organisation's rulesets",
        ),
    })
}

/// The wanted names that are not present, in any case.
pub(super) fn missing<'a>(wanted: impl IntoIterator<Item = &'a String>, present: &[String]) -> Vec<&'a str> {
    let is_absent = |name: &&String| !present.iter().any(|known| known.eq_ignore_ascii_case(name));
    wanted.into_iter().filter(is_absent).map(String::as_str).collect()
}

fn all_present(check: &'static str, missing: Vec<&str>, fix: &str) -> Finding {
    match missing.is_empty() {
        true => Finding::ok(check, format!("has all the configured {check}")),
        false => Finding::gap(check, format!("lacks the {check} {}", missing.join(", ")), fix),
    }
}

/// `None` where the token lacks the permission, or the plan lacks the feature.
fn permitted<T>(outcome: github::Result<T>) -> github::Result<Option<T>> {
    match outcome {
        Err(error) if matches!(error.status(), Some(403 | 404)) => Ok(None),
        outcome => outcome.map(Some),
    }
}
