//! Checks and merges the spec PR and the architecture PR, which follow the same rules.

import "./look" as look;

/// The issue's one pull request of `kind`, once its author has finished and its files are as they should be.
fn checked(issue, kind) {
    let pr = look::pulls(issue, kind)[0];
    let is_spec = kind == "spec";
    wait_for(`the ${kind} run to finish`, || look::settled(if is_spec { "sdd-spec" } else { "sdd-triage" }, pr.created_at));
    expect_eq(look::pulls(issue, kind), [pr], `${kind} PRs`);

    let document = if is_spec { "docs/specs/*/*-spec-*.md" } else { "docs/specs/*/architecture.md" };
    let allowed = if is_spec { "docs/specs/**" } else { "{docs/specs,decisions}/**" };
    let written = pr.files.filter(|file| file.status != "removed").map(|file| file.path);
    expect(written.some(|path| path.matches_glob(document)), `${pr} to write ${document}, but it writes ${written}`);
    let stray = pr.files.filter(|file| file.status == "removed" || !file.path.matches_glob(allowed));
    expect_eq(stray.map(|file| file.path), [], `files that ${pr} deletes, or changes outside ${allowed}`);
    pr
}

fn ready(pr) {
    wait_for(`the validation of ${pr}`, || {
        // Asked first, so that GitHub has worked it out by the time that the rest holds.
        let is_known = pr.mergeable != ();
        let is_sanitised = look::has_answered("sdd-pr-sanitize", "pull_request", pr.created_at);
        if look::has_judged("sdd-validate", pr.head_sha) && is_sanitised && is_known { pr.head_sha }
    })
}

fn merge(issue, pr, kind) {
    let tracker = issue.sub_issues.find(|child| child.title.starts_with(`${kind}:`));
    expect(tracker != (), `a sub-issue titled "${kind}: ..."`);
    loop {
        let head = ready(pr);
        let closed = look::closed_by(pr);
        expect(issue.number !in closed, `${pr} not to close the tracking issue, but its description has a keyword that does`);
        expect_contains(closed, tracker.number, `the issues that ${pr} closes`);
        if pr.merge(head) { break; }
    }
    wait_for(`the merge to close ${tracker}`, || tracker.state == "closed");
    expect_eq(issue.state, "open", "the tracking issue after the merge");
}
