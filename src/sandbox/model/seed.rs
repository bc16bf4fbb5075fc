//! The repositories that every sandbox starts with.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::accounts::ADMIN;
use super::{DEFAULT_BRANCH, NewIssue, Protection, Repo};
use crate::sandbox::{FRESH, SECOND_STAGING, SOURCE, STAGING};

const STAGING_TOPIC: &str = "spectacles-staging";
/// Ids start above 32 bits, as GitHub's do, and no two repositories share one.
const IDS_PER_REPO: u64 = 10_000_000_000;

pub fn repositories(site: &str, now: Timestamp, seed: u64) -> Vec<Repo> {
    let create = |(name, place): (&str, u64)| {
        let mut repo = Repo {
            id: 7000 + place,
            full_name: name.to_owned(),
            site: site.to_owned(),
            created_at: now,
            now,
            random: fastrand::Rng::with_seed(seed ^ (place << 56)),
            last_id: place * IDS_PER_REPO,
            ..Repo::default()
        };
        commit(&mut repo, "README.md", &format!("# {name}\n"), "Initial commit");
        match name {
            FRESH => drop(repo.protection.insert(DEFAULT_BRANCH.to_owned(), Protection::default())),
            SOURCE => add_work(&mut repo),
            _ => repo.topics.push(STAGING_TOPIC.to_owned()),
        }
        repo
    };
    [STAGING, SECOND_STAGING, FRESH, SOURCE].into_iter().zip(1..).map(create).collect()
}

fn add_work(repo: &mut Repo) {
    commit(repo, "docs/install.md", "# Installing\n\nCopy the workflows.\n", "Describe the installation");
    commit(repo, "scripts/lint.sh", "#!/bin/sh\nactionlint\n", "Lint the workflows");
    commit(repo, "CHANGELOG.md", "# Changes\n\n- First release.\n", "Start a changelog");
    let issue = NewIssue { title: "Explain how to upgrade".to_owned(), ..NewIssue::default() };
    repo.open_issue(&ADMIN, issue).expect("the issue is valid");
}

fn commit(repo: &mut Repo, path: &str, text: &str, message: &str) {
    let edits = BTreeMap::from([(path.to_owned(), Some(text.to_owned()))]);
    let sha = repo.commit_edits(&ADMIN, repo.branch(DEFAULT_BRANCH).cloned(), &edits, message);
    repo.set_branch(&ADMIN, DEFAULT_BRANCH, &sha);
}
