//! A clear request gets a spec PR, and merging it moves the issue on.
// The line above is what `spectacles list` shows. `spectacles check` finds mistakes without running anything.
import "sdd" as sdd;

// The title and body come from issue.md, and the labels from expectations.yml.
let issue = sdd::open_issue(fixture::issue());

// A phase names a step in reports. `|| ...` is a function, which `wait_for` calls until it gives something.
phase("spec", || {
    let pulls = wait_for("a pull request", || github::pulls());
    expect_eq(pulls.len(), 1, "pull requests");
});

// Play the human. `sdd::finish(issue)` would go all the way.
sdd::merge_spec(issue);

expect(issue, fixture::expectations());
