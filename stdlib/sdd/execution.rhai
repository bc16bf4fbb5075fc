//! Sees spikes and implementation PRs through to their merge.

import "./look" as look;

fn merge_spikes(issue) {
    if look::spikes(issue).all(|spike| spike.state == "closed") { return; }
    // The plan run that the merge started must still find a spike open, or two runs would plan.
    let architecture = look::pulls(issue, "architecture")[0];
    wait_for("the plan run to defer to the spikes", || look::has_answered("sdd-triage", "pull_request", architecture.merged_at));
    for spike in look::spikes(issue) {
        while spike.state == "open" {
            wait_for(`the PR of the spike, ${spike}`, || spike.state == "closed" || is_ready(look::pull_of(spike)));
            let pr = look::pull_of(spike);
            if pr != () && merge(issue, pr) {
                wait_for(`the merge to close ${spike}`, || spike.state == "closed");
            }
        }
    }
}

fn cascade(issue) {
    if !look::commanded(issue, "/dispatch") {
        issue.comment("/dispatch");
    }
    while open_tasks(issue).len() > 0 {
        wait_for("a PR for every task that is not blocked", || all_in_flight(issue));
        wait_for("an implementation PR that is validated and reviewed", || {
            // A task whose work is there already is closed with no PR, which can free another.
            next_pull(issue) != () || !all_in_flight(issue) || open_tasks(issue).is_empty()
        });
        let pr = next_pull(issue);
        if pr != () && merge(issue, pr) {
            let task = github::item(parse_int(pr.branch.find_all("^sdd/([0-9]+)-")[0]));
            wait_for(`the merge to close ${task}`, || task.state == "closed");
            wait_for(`the dispatcher to see that ${task} is closed`, || look::has_answered("sdd-dispatch", "issues", pr.merged_at));
        }
    }
    wait_for("sdd:done", || issue.has_label("sdd:done"));
    wait_for("every sub-issue to be closed", || issue.sub_issues.all(|child| child.state == "closed"));
}

fn fast_path(issue) {
    wait_for("the approval to start the work", || look::label_time(issue, "sdd:in-progress"));
    let pr = wait_for("the implementation PR", || look::pull_of(issue));
    loop {
        wait_for(`${pr} to be validated and reviewed`, || is_ready(pr));
        if merge(issue, pr) { break; }
    }
    // This path ends by asking a human to close the issue.
    pipeline::allow_halt(issue);
    wait_for("sdd:done", || issue.has_label("sdd:done"));
    wait_for("the closing runs to finish", || look::has_answered("sdd-execute", "pull_request", pr.merged_at));
}

private fn open_tasks(issue) {
    look::tasks(issue).filter(|task| task.state == "open")
}

/// Each close dispatches again every free task that has no PR, which cancels the agent at work on it.
/// So nothing may be merged until they all have one.
private fn all_in_flight(issue) {
    let free = open_tasks(issue).filter(|task| look::blockers(task).all(|blocker| blocker.state == "closed"));
    free.all(|task| look::pull_of(task) != ())
}

private fn next_pull(issue) {
    if all_in_flight(issue) { open_tasks(issue).map(|task| look::pull_of(task)).find(|pr| is_ready(pr)) }
}

private fn is_ready(pr) {
    if pr == () { return false; }
    let is_mergeable = pr.mergeable == true;
    // Every comment queues the execute wrappers, nearly always to be skipped. Any other run may push.
    let is_working = github::runs("sdd-execute").some(|run| {
        run.live && (run.status == "in_progress" || run.event != "issue_comment")
    });
    is_mergeable && !is_working
        && look::has_judged("sdd-validate", pr.head_sha)
        && (pr.kind == "spike" || look::has_judged("sdd-review", pr.head_sha))
        // A review comment sends execute back in, through a run that takes a moment to appear.
        && (pr.review_comments.is_empty() || pipeline::idle() >= 15.seconds)
}

private fn merge(issue, pr) {
    expect(!pr.files.is_empty(), `${pr} to change something, but it is empty`);
    expect(issue.number !in look::closed_by(pr), `${pr} not to close the tracking issue`);
    pr.merge(pr.head_sha)
}
