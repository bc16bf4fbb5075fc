//! A /revise on the spec PR changes that same PR, and the feature still ships.
import "sdd" as sdd;

let issue = sdd::open_issue(fixture::issue());
let pr = sdd::spec_pr(issue);

phase("revise", || {
    let before = pr.head_sha;
    let path = pr.files.map(|file| file.path).find(|path| path.matches_glob("docs/specs/*/*-spec-*.md"));
    pr.comment("/revise Also say what happens when the name is empty.");
    wait_for("a new commit on the spec PR", || pr.head_sha != before || sdd::pulls(issue, "spec").len() > 1);
    sdd::ready(pr);
    expect_eq(sdd::pulls(issue, "spec"), [pr], "spec PRs");

    let old = github::file(path, before);
    let revised = github::file(path, pr.head_sha) ?? "";
    expect(revised != old, "the revision to change the spec");
    let lost = diff::sections("the spec", old, revised).filter(|found| found.change == "removed");
    expect_eq(lost.map(|found| found.subject), [], "sections that the revision lost");
});

sdd::finish(issue);
expect(issue, fixture::expectations());
