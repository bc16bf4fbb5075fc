//! Compares the end of a scenario with its expectations, and reports every difference.

use std::collections::BTreeMap;
use std::fmt::Display;

use super::expectations::{Adr, Pulls};
use super::{Expectations, Failure, Profile, Scene};
use crate::diff::markdown;
use crate::github::{Issue, Result};
use crate::text;

const ADR_FOLDER: &str = "decisions/";

pub struct Verified {
    pub checks: usize,
    pub failures: Vec<Failure>,
    url: String,
}

pub fn verify(scene: &Scene, profile: &Profile, issue: u64, expected: &Expectations) -> Result<Verified> {
    let issue = scene.issue(issue)?;
    let mut verified = Verified { checks: 0, failures: Vec::new(), url: issue.html_url.clone() };
    verified.labels(scene, &issue, expected)?;
    verified.pulls(scene, profile, &expected.prs)?;
    let changed = scene.changed_files()?;
    verified.files(&changed, expected);
    verified.headings(scene, &changed, expected)?;
    Ok(verified)
}

fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if items.is_empty() { "none".to_owned() } else { text::truncate(&items.join(", "), 600) }
}

impl Verified {
    fn check(&mut self, holds: bool, what: impl Display, expected: impl Display, actual: impl Display) {
        self.checks += 1;
        if !holds {
            self.failures.push(*Failure::mismatch(what, expected, actual).at(&self.url));
        }
    }

    fn labels(&mut self, scene: &Scene, issue: &Issue, expected: &Expectations) -> Result<()> {
        let labels = listed(&issue.labels);
        for (key, label) in [("terminal_label", &expected.terminal_label), ("require_label", &expected.require_label)] {
            label.iter().for_each(|label| self.check(issue.has_label(label), key, label, &labels));
        }
        for label in &expected.forbid_labels {
            self.check(!issue.has_label(label), "forbid_labels", format!("no {label}"), &labels);
        }
        if !expected.label_order.is_empty() {
            let history = scene.repo().label_history(issue.number)?;
            let added: Vec<&String> = history.iter().filter(|event| event.added).map(|event| &event.label).collect();
            let mut rest = added.iter();
            let in_order = expected.label_order.iter().all(|label| rest.any(|added| added.eq_ignore_ascii_case(label)));
            self.check(in_order, "label_order", expected.label_order.join(", then "), listed(added));
        }
        Ok(())
    }

    fn pulls(&mut self, scene: &Scene, profile: &Profile, expected: &Pulls) -> Result<()> {
        let pulls = scene.pulls()?;
        if let Some(least) = expected.opened_min {
            self.check(pulls.len() >= least, "prs.opened_min", format!("at least {least}"), pulls.len());
        }
        if expected.all_merged == Some(true) {
            let unmerged: Vec<String> =
                pulls.iter().filter(|pull| pull.merged_at.is_none()).map(|pull| format!("#{}", pull.number)).collect();
            self.check(unmerged.is_empty(), "prs.all_merged", "no unmerged PR", listed(&unmerged));
        }
        for (kind, counts) in &expected.kinds {
            let (mut opened, mut merged) = (0, 0);
            for pull in &pulls {
                if scene.kind_of(pull, profile)?.is_some_and(|found| found.eq_ignore_ascii_case(kind)) {
                    opened += 1;
                    merged += usize::from(pull.merged_at.is_some());
                }
            }
            for (key, wanted, actual) in [("opened", counts.opened, opened), ("merged", counts.merged, merged)] {
                wanted.iter().for_each(|wanted| {
                    self.check(actual == *wanted, format!("prs.kinds.{kind}.{key}"), wanted, actual)
                });
            }
        }
        Ok(())
    }

    fn files(&mut self, changed: &BTreeMap<String, String>, expected: &Expectations) {
        for glob in &expected.artifacts {
            let wanted = format!("a new or changed file that matches {}", glob.as_str());
            self.check(changed.keys().any(|path| glob.matches(path)), "artifacts", wanted, listed(changed.keys()));
        }
        let records: Vec<&str> =
            changed.keys().map(String::as_str).filter(|path| path.starts_with(ADR_FOLDER)).collect();
        let is_named_well = |path: &&str| {
            let number = path[ADR_FOLDER.len()..].split_once('-').map(|(number, _)| number);
            path.ends_with(".md") && number.is_some_and(|number| number.parse::<u32>().is_ok())
        };
        let record = format!("{ADR_FOLDER}NNNN-NAME.md");
        match expected.adr {
            Some(Adr::Required) => self.check(records.iter().any(is_named_well), "adr", record, listed(records)),
            Some(Adr::Optional) => {
                let holds = records.is_empty() || records.iter().any(is_named_well);
                self.check(holds, "adr", format!("none, or {record}"), listed(records));
            }
            Some(Adr::Forbidden) => self.check(records.is_empty(), "adr", "none", listed(records)),
            None => {}
        }
    }

    fn headings(&mut self, scene: &Scene, changed: &BTreeMap<String, String>, expected: &Expectations) -> Result<()> {
        for (glob, wanted) in &expected.headings {
            let files: Vec<(&String, &String)> = changed.iter().filter(|(path, _)| glob.matches(path)).collect();
            if !(expected.adr == Some(Adr::Optional) && glob.as_str().starts_with(ADR_FOLDER)) {
                let wanted = format!("a new or changed file that matches {}", glob.as_str());
                self.check(!files.is_empty(), "headings", wanted, listed(changed.keys()));
            }
            for (path, blob) in files {
                let found = markdown::headings(&text::decode(&scene.repo().blob(blob)?));
                for heading in &wanted.0 {
                    let holds =
                        found.iter().any(|found| markdown::normalise(&found.text) == markdown::normalise(heading));
                    let actual = listed(found.iter().map(|found| &found.text));
                    self.check(holds, format!("headings of {path}"), format!("\"{heading}\""), actual);
                }
            }
        }
        Ok(())
    }
}
