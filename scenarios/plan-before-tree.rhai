//! The plan is only a comment: no task exists until a human approves it.
import "sdd" as sdd;

let issue = sdd::open_issue(fixture::issue());
sdd::plan(issue);

phase("plan", || {
    hold("no task before /approve", 1.minutes, || sdd::tasks(issue).is_empty() && issue.has_label("sdd:triage"));
});

sdd::finish(issue);
expect(issue, fixture::expectations());
