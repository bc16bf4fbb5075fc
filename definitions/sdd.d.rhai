module sdd;

/// Answers the proposal of the fast path with `/agile`.
fn accept_fast_path(issue: ?);

/// Approves the plan, and gives the tasks once they are safe to dispatch.
fn approve(issue: ?);

/// The tasks that `task` says it is blocked by.
fn blockers(task: ?);

/// Expects the spec agent to ask for a human, say why, and then stay halted.
fn expect_handoff(issue: ?);

/// Takes the issue from wherever it is to `sdd:done`, on either path.
fn finish(issue: ?);

/// Waits for the architecture PR, checks it and merges it.
fn merge_architecture(issue: ?);

/// Merges the spec PR. On the fast path it approves first, which is the order with no race.
fn merge_spec(issue: ?);

/// Opens the tracking issue from `#{title, body, labels}`, on the full path.
fn open_issue(draft: ?);

/// The same, after setting the Actions `variables`. `SDD_AGILE_MAX` is 0 unless they say otherwise.
fn open_issue(draft: ?, variables: ?);

/// Merges any spikes, and gives the plan comment once it is safe to approve.
fn plan(issue: ?);

/// The issue's pull requests of one kind: "spec", "architecture", "spike" or "implementation".
fn pulls(issue: ?, kind: ?);

/// Waits until `pr` may be merged, and gives the head commit that this holds for.
fn ready(pr: ?);

/// Waits for the spec PR, checks it, and gives it once it is ready for review.
fn spec_pr(issue: ?);

/// The issue's tasks, whether directly under it or inside a unit.
fn tasks(issue: ?);
