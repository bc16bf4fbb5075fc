//! Of three tasks, the blocked one is dispatched only when its blocker has been merged.
import "sdd" as sdd;

// Without these floors, work this small is folded into one task.
let issue = sdd::open_issue(fixture::issue(), #{ SDD_SPEC_MIN_UNIT: 0, SDD_TRIAGE_MIN_TASK: 0 });
let tasks = sdd::approve(issue);
let blocked = tasks.filter(|task| !sdd::blockers(task).is_empty());

phase("tasks", || {
    expect_eq(tasks.len(), 3, "tasks");
    expect_eq(blocked.len(), 1, "blocked tasks");
});

sdd::finish(issue);

phase("execute", || {
    let blocker = sdd::blockers(blocked[0])[0];
    let freed = sdd::pulls(issue, "implementation").find(|pr| pr.branch.starts_with(`sdd/${blocker.number}-`));
    let dispatch = blocked[0].comments.find(|comment| comment.body.starts_with("/execute"));
    expect_ge(dispatch?.created_at, freed?.merged_at ?? 0, "the time when the blocked task was dispatched");
});

expect(issue, fixture::expectations());
