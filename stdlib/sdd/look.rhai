//! Reads the state of the SDD pipeline. Nothing here waits or writes.

/// A staging repository holds one scenario, so every newer pull request belongs to its issue.
fn pulls(issue, kind) {
    github::pulls().filter(|pr| pr.number > issue.number && pr.kind == kind)
}

fn is_merged(issue, kind) {
    pulls(issue, kind).some(|pr| pr.merged_at != ())
}

/// The event that first gave `item` the label, or `()`.
fn label_time(item, label) {
    item.label_history.find(|event| event.added && event.label == label)
}

fn is_fast(issue) {
    let path = issue.label_history.filter(|event| {
        event.added && event.label in ["sdd:spec", "sdd:fastpath", "sdd:fastpath-review"]
    });
    !path.is_empty() && path[-1].label != "sdd:spec"
}

fn commanded(issue, command) {
    issue.comments.some(|comment| !comment.from_app && comment.body.starts_with(command))
}

/// The status comment comes from the same App, whatever the agents do.
fn is_from_agent(comment) {
    comment.from_app && !comment.body.contains("<!-- sdd-status")
}

/// Whether the runs of `workflow` that could have written something at `time` have finished.
/// Later ones are left out: most are woken by that very write, and will be skipped.
fn settled(workflow, time) {
    !github::runs(workflow).some(|run| run.live && run.created_at <= time)
}

/// Whether `workflow` has had its turn at `event` since `time`, with nothing more of that kind to come.
fn has_answered(workflow, event, time) {
    let runs = github::runs(workflow).filter(|run| run.event == event && run.created_at >= time);
    !runs.is_empty() && runs.all(|run| !run.live)
}

fn agent_runs(workflow) {
    github::runs(workflow).filter(|run| run.agent != ())
}

/// Whether `workflow` is done with the commit `sha`. Its concurrency group drops a run when several PRs
/// open together, and none follows until the next push, so a cancelled run also counts.
fn has_judged(workflow, sha) {
    let runs = github::runs(workflow).filter(|run| run.event == "pull_request" && run.head_sha == sha);
    runs.all(|run| !run.live) && runs.some(|run| run.agent != () || run.conclusion == "cancelled")
}

/// The proposal of the fast path that nobody has answered, or `()`.
fn proposal(issue) {
    if !pulls(issue, "spec").is_empty() { return; }
    let open = ();
    for comment in issue.comments {
        if !comment.from_app {
            open = ();
        } else if comment.body.matches("/(agile|fastpath)") && !comment.body.contains("[sdd-spec:fastpath-plan]") {
            open = comment;
        }
    }
    if open != () && settled("sdd-spec", open.created_at) { open }
}

/// The newest plan comment once its run has finished, or `()`. gh-aw may strip the plan's sentinel,
/// which is an HTML comment, so the invitation to approve identifies it too.
fn plan(issue) {
    let since = pulls(issue, "architecture")[0].merged_at;
    let plan = issue.comments.filter(|comment| {
        comment.from_app && comment.created_at > since && comment.body.matches("sdd-triage:plan|/approve")
    }).pop();
    if plan != () && settled("sdd-triage", plan.created_at) && settled("sdd-spike-reentry", plan.created_at) { plan }
}

fn spikes(issue) {
    issue.sub_issues.filter(|child| "kind:spike" in child.labels)
}

fn tasks(issue) {
    let tasks = [];
    for child in issue.sub_issues {
        if child.body.matches("(?m)^## Task") {
            tasks.push(child);
        } else if !child.title.matches("^(spec|architecture|spike):") {
            tasks += child.sub_issues;
        }
    }
    tasks
}

fn blockers(task) {
    let numbers = task.body.find_all("(?m)^[ \\t*-]*blocked by [^ #]*#([0-9]+)");
    numbers.map(|number| github::item(parse_int(number))).filter(|blocker| blocker != ())
}

/// `/dispatch` before the tasks exist ends in a false `sdd:done`, and before validation it may be refused.
fn tasks_are_validated(issue) {
    let ready = label_time(issue, "sdd:ready");
    ready != ()
        && settled("sdd-triage", ready.at)
        && !tasks(issue).is_empty()
        && has_answered("sdd-validate", "issues", ready.at)
        && agent_runs("sdd-validate").some(|run| run.created_at >= ready.at)
}

/// The open pull request that works on `task`, or `()`.
fn pull_of(task) {
    github::pulls().find(|pr| pr.branch.starts_with(`sdd/${task.number}-`) && pr.state == "open")
}

/// The numbers of the issues that merging `pr` closes. GitHub ignores a keyword inside code.
fn closed_by(pr) {
    let prose = pr.body;
    for code in prose.find_all("(?s)```.*?```|`[^`\\n]*`") {
        prose.replace(code, "");
    }
    let keyword = "(?i-u)\\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\\s+(?:[\\w.-]+/[\\w.-]+)?#([0-9]+)";
    prose.find_all(keyword).map(|number| parse_int(number))
}
