//! Provisions a staging repository. It plans first, so that a dry run shows exactly what a real one does.

use std::fmt;

use secrecy::SecretString;

use super::doctor::{Status, examine_rules, is_protected, missing};
use super::{Error, MARK, Result, candidate, is_marked};
use crate::github::{Repo, Repository};
use crate::project::{RepoName, config};
use crate::text;

/// What GitHub puts in a new repository.
const STARTER_FILES: [&str; 3] = ["README.md", "LICENSE", ".gitignore"];

pub struct Plan {
    details: Repository,
    pub steps: Vec<Step>,
    /// What only a person can do.
    pub manual: Vec<String>,
}

pub enum Step {
    Mark,
    FirstCommit,
    Unprotect,
    Label(String),
    Variable(String, String),
    Secret(String, SecretString),
}

/// Where the values that the config leaves out come from.
pub struct Values<'a> {
    pub variable: &'a dyn Fn(&str) -> Option<String>,
    pub secret: &'a dyn Fn(&str) -> Option<SecretString>,
}

impl Plan {
    /// `confirmed` says that the user has agreed to lose whatever the repository holds.
    pub fn new(
        repo: &Repo,
        settings: &config::Staging,
        sources: &[RepoName],
        values: &Values,
        confirmed: bool,
    ) -> Result<Self> {
        let details = candidate(repo, sources)?;
        let access = &details.permissions;
        if !(access.admin || access.push && is_marked(&details)) {
            return Err(Error::Setup(format!("setting up {} takes the token of one of its admins", repo.name)));
        }
        let branch = details.default_branch.clone();
        let head = repo.find_ref(&format!("heads/{branch}"))?;
        let (mut steps, mut manual) = (Vec::new(), Vec::new());

        if !is_marked(&details) {
            let work = if confirmed { Vec::new() } else { other_work(repo, head.as_deref())? };
            if !work.is_empty() {
                return Err(Error::Setup(format!(
                    "{name} holds other work ({}), which every run would erase. If it is disposable, add `--confirm {name}`",
                    work.join(", "),
                    name = repo.name
                )));
            }
            steps.push(Step::Mark);
        }
        steps.extend(head.is_none().then_some(Step::FirstCommit));
        match is_protected(repo, &details)? {
            Some(is_protected) => steps.extend(is_protected.then_some(Step::Unprotect)),
            None => manual.push(format!("make sure that {branch} is not protected, which this token cannot see")),
        }
        steps.extend(
            missing(&settings.labels, &repo.label_names()?).into_iter().map(|name| Step::Label(name.to_owned())),
        );

        let variables = repo.variables()?;
        for (name, configured) in &settings.variables {
            let wanted = configured.as_ref().map(|value| value.0.clone()).or_else(|| (values.variable)(name));
            match (wanted, variables.get(&name.to_uppercase())) {
                (Some(wanted), current) if current != Some(&wanted) => steps.push(Step::Variable(name.clone(), wanted)),
                (None, None) => manual.push(format!("export the variable {name} and run this again")),
                _ => {}
            }
        }
        // A secret cannot be read back, so one that is exported is always written.
        let secrets = repo.secret_names()?;
        for name in &settings.secrets {
            match (values.secret)(name) {
                Some(value) => steps.push(Step::Secret(name.clone(), value)),
                None if secrets.contains(&name.to_uppercase()) => {}
                None => manual.push(format!("export the secret {name} and run this again")),
            }
        }

        let rules = examine_rules(repo, &branch)?;
        manual.extend(rules.fix.filter(|_| rules.status == Status::Gap));
        manual.extend(
            (details.has_issues == Some(false)).then(|| "switch issues on in the repository's settings".to_owned()),
        );
        manual.push("if the pipeline acts as a GitHub App, install that App on the repository".to_owned());
        manual.push("if the pipeline's workflows are in a private repository, let this one use them".to_owned());
        Ok(Self { details, steps, manual })
    }

    pub fn apply(&self, repo: &Repo, step: &Step) -> Result<()> {
        let branch = &self.details.default_branch;
        match step {
            Step::Mark => repo.set_topics(&[self.details.topics.as_slice(), &[MARK.to_owned()]].concat())?,
            Step::FirstCommit => drop(repo.swap_contents("README.md", branch, None, b"# Staging\n")?),
            Step::Unprotect => repo.unprotect(branch)?,
            Step::Label(name) => repo.create_label(name)?,
            Step::Variable(name, value) => repo.set_variable(name, Some(value))?,
            Step::Secret(name, value) => repo.set_secret(name, value)?,
        }
        Ok(())
    }
}

/// Whatever sets the repository apart from one that was just created.
fn other_work(repo: &Repo, head: Option<&str>) -> Result<Vec<String>> {
    let mut work = Vec::new();
    work.extend((repo.last_number()? > 0).then(|| "issues or pull requests".to_owned()));
    if let Some(head) = head {
        let files = repo.blobs(head)?.into_keys().filter(|path| !STARTER_FILES.contains(&path.as_str())).count();
        work.extend((files > 0).then(|| text::count(files, "file")));
        work.extend((!repo.parents(head)?.is_empty()).then(|| "a history of commits".to_owned()));
        work.extend((repo.refs("heads/")?.len() > 1).then(|| "several branches".to_owned()));
    }
    Ok(work)
}

impl fmt::Display for Step {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Mark => write!(formatter, "mark the repository with the topic {MARK}"),
            Self::FirstCommit => write!(formatter, "make a first commit"),
            Self::Unprotect => write!(formatter, "switch off the default branch's protection"),
            Self::Label(name) => write!(formatter, "create the label {name}"),
            Self::Variable(name, _) => write!(formatter, "set the variable {name}"),
            Self::Secret(name, _) => write!(formatter, "seal and store the secret {name}"),
        }
    }
}
