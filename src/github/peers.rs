//! The client against the example replies in GitHub's OpenAPI description. See `docs/peers.md`.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use super::{Client, Endpoint, NewCommit, Repo, Result};
use crate::clock::Clock;
use crate::project::files::{File, Tree};

/// Makes the client decode a reply, and says whether what we use of it arrived.
type Reading = fn(&Repo) -> Result<bool>;

fn all<T>(items: Vec<T>, is_whole: impl Fn(&T) -> bool) -> bool {
    !items.is_empty() && items.iter().all(is_whole)
}

fn commit(repo: &Repo) -> Result<bool> {
    let files = Tree::from([("a".to_owned(), File::plain([0xff]))]);
    Ok(!repo
        .create_commit(&NewCommit { message: "a", files: &files, parents: &[], date: Timestamp::UNIX_EPOCH })?
        .is_empty())
}

const READINGS: &[(&str, Reading)] = &[
    ("actions/force-cancel-workflow-run", |repo| repo.cancel(1, true).map(|()| true)),
    ("actions/get-repo-public-key", |repo| repo.set_secret("A", &"b".into()).map(|()| true)),
    ("actions/get-workflow-run", |repo| Ok(repo.run(1)?.workflow() == "build")),
    ("actions/list-jobs-for-workflow-run", |repo| Ok(all(repo.jobs(1)?, |job| job.ran() && !job.steps.is_empty()))),
    ("actions/list-repo-secrets", |repo| Ok(!repo.secret_names()?.is_empty())),
    ("actions/list-repo-variables", |repo| Ok(!repo.variables()?.is_empty())),
    ("actions/list-workflow-run-artifacts", |repo| Ok(all(repo.artifacts(1)?, |artifact| !artifact.expired))),
    ("actions/list-workflow-runs-for-repo", |repo| {
        Ok(all(repo.runs_back_to(0)?, |run| run.workflow() == "build") && !repo.successful_runs(1)?.is_empty())
    }),
    ("checks/list-for-ref", |repo| Ok(all(repo.checks("a")?, |check| check.has_passed()))),
    ("git/create-blob", commit),
    ("git/create-commit", commit),
    ("git/create-tree", commit),
    ("git/get-blob", |repo| Ok(!repo.blob("a")?.is_empty())),
    ("git/get-commit", |repo| Ok(!repo.parents("a")?.is_empty())),
    ("git/get-ref", |repo| Ok(repo.branch_head("a")?.len() == 40)),
    ("git/get-tree", |repo| Ok(!repo.blobs("a")?.is_empty() && !repo.listing("a")?.entries.is_empty())),
    ("git/list-matching-refs", |repo| Ok(!repo.refs("heads/")?.is_empty())),
    ("issues/create", |repo| Ok(repo.create_issue("a", "", &[])?.has_label("bug"))),
    ("issues/create-comment", |repo| Ok(repo.comment(1, "a")?.user.login == "octocat")),
    ("issues/get", |repo| Ok(repo.issue(1)?.has_label("bug") && repo.dated_issue(1)?.user.login == "octocat")),
    ("issues/list-comments", |repo| Ok(all(repo.comments(1)?, |comment| !comment.body.is_empty()))),
    ("issues/list-events", |repo| repo.label_history(1).map(|_| true)),
    ("issues/list-events-for-timeline", |repo| Ok(!repo.timeline(1)?.is_empty())),
    ("issues/list-for-repo", |repo| Ok(!repo.open_issues()?.is_empty() && !repo.open_issues_by("octocat")?.is_empty())),
    ("issues/list-labels-for-repo", |repo| Ok(!repo.label_names()?.is_empty())),
    ("issues/list-sub-issues", |repo| Ok(all(repo.sub_issues(1)?, |issue| issue.has_label("bug")))),
    ("issues/update-comment", |repo| repo.edit_comment(1, "a").map(|()| true)),
    ("pulls/get", |repo| {
        Ok(repo.pull(1)?.mergeable == Some(true)
            && !repo.proposal(1)?.is_from_fork()
            && repo.dated_pull(1)?.merged_at.is_some())
    }),
    ("pulls/list", |repo| Ok(all(repo.pulls_after(0)?, |pull| pull.merged_at.is_some()))),
    ("pulls/list-commits", |repo| Ok(repo.head_at(1, Timestamp::MAX)?.is_some())),
    ("pulls/list-files", |repo| Ok(all(repo.pull_files(1)?, |file| file.status == "added"))),
    ("pulls/list-review-comments", |repo| Ok(all(repo.review_comments(1)?, |comment| !comment.body.is_empty()))),
    ("reactions/create-for-issue-comment", |repo| repo.react(1, "eyes").map(|()| true)),
    ("repos/compare-commits", |repo| {
        Ok(repo.merge_base(&repo.proposal(1)?)?.len() == 40 && repo.fork_point("a", "b")?.len() == 40)
    }),
    ("repos/create-commit-status", |repo| repo.set_status("a", "b", true, "c", "https://a.invalid").map(|()| true)),
    ("repos/create-or-update-file-contents", |repo| Ok(repo.swap_contents("a", "b", None, b"c")?.is_some())),
    ("repos/get", |repo| Ok(repo.repository()?.is_some_and(|found| !found.topics.is_empty()))),
    ("repos/get-branch-rules", |repo| Ok(!repo.rules("a")?.is_empty())),
    ("repos/get-collaborator-permission-level", |repo| repo.can_write("a")),
    ("repos/get-combined-status-for-ref", |repo| Ok(all(repo.checks("a")?, |check| !check.details_url.is_empty()))),
    ("repos/get-commit", |repo| Ok(repo.resolve("a")?.is_some())),
    ("repos/get-content", |repo| Ok(repo.is_folder("a", "b")? || repo.contents("a", "b")?.is_some())),
    ("users/get-authenticated", |repo| Ok(repo.client.viewer()?.is_some_and(|viewer| viewer.login == "octocat"))),
];

/// Examples that decode, but whose made-up content must then be refused: a key of 33 bytes, and base64 with backslashes.
const UNUSABLE: [(&str, &str); 2] = [
    ("actions/get-repo-public-key default", "no usable key"),
    ("repos/get-content response-if-content-is-a-file", "not base64"),
];

#[test]
#[ignore = "needs the peers"]
fn every_example_reply_is_decoded() {
    let mut node = Command::new("node");
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/peers/examples.mjs"));
    let mut server = node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let url = BufReader::new(server.stdout.take().unwrap()).lines().next().expect("run .ci/peers first").unwrap();
    let runtime = std::sync::Arc::new(tokio::runtime::Runtime::new().unwrap());
    let client = |prefix: &str| {
        let endpoint = Endpoint::new(runtime.handle(), &format!("{url}{prefix}"), &"dummy".into()).unwrap();
        Client::new(endpoint, Clock::real(runtime.clone()), CancellationToken::new())
    };
    let names = |path: &str| client("").read(path, &[]).unwrap().json::<Vec<String>>().unwrap();

    let (mut decoded, mut faults) = (0, Vec::new());
    for (operation, reading) in READINGS {
        let examples = names(&format!("/{operation}"));
        assert!(!examples.is_empty(), "{operation} has no example");
        for (index, example) in examples.iter().enumerate() {
            let outcome = reading(&Repo::new(&client(&format!("/{operation}/{index}")), &"a/b".parse().unwrap()));
            let (name, served) = (format!("{operation} {example}"), names("/served"));
            match outcome {
                Ok(true) if served.iter().any(|served| served == operation) => decoded += 1,
                Err(error) if UNUSABLE.iter().any(|(known, why)| *known == name && error.to_string().contains(why)) => {
                    decoded += 1
                }
                outcome => faults.push(format!("{name}: {outcome:?} after {served:?}")),
            }
        }
    }
    server.wait().unwrap();
    println!("{decoded} examples of {} operations", READINGS.len());
    assert!(faults.is_empty(), "{faults:#?}");
}
