//! Plays the human in the SDD pipeline. Each step waits until its move is safe, makes it, and checks the
//! effect. A step first takes the earlier ones that are still open, so a scenario names only those it needs.

import "./sdd/look" as look;
import "./sdd/documents" as documents;
import "./sdd/execution" as execution;

pipeline::describe(#{
    workflows: ["sdd-*"],
    ignore: ["sdd-status", "sdd-monitor"],
    halt_label: "needs-human",
    states: [
        "sdd:done", "needs-human", "sdd:review", "sdd:in-progress", "sdd:ready", "sdd:triage",
        "sdd:fastpath-review", "sdd:fastpath", "sdd:spec",
    ],
    pull_kinds: [
        #{ name: "spec", branch: "spec/**" },
        #{ name: "architecture", branch: "arch/**" },
        #{ name: "spike", branch: "sdd/**", files: "docs/spikes/**" },
        #{ name: "implementation", branch: "sdd/**" },
    ],
});

/// Opens the tracking issue from `#{title, body, labels}`, on the full path.
fn open_issue(draft) {
    open_issue(draft, #{})
}

/// The same, after setting the Actions `variables`. `SDD_AGILE_MAX` is 0 unless they say otherwise.
fn open_issue(draft, variables) {
    let variables = #{ SDD_AGILE_MAX: 0 } + variables;
    for name in variables.keys() {
        github::set_variable(name, variables[name]);
    }
    // The API applies no issue template, so its labels and title prefix are added here.
    let labels = (draft.get("labels") ?? []).map(|label| label.to_lower());
    if !labels.some(|label| label.starts_with("kind:")) { labels.push("kind:feature"); }
    if !labels.some(|label| label.starts_with("sdd:")) { labels.push("sdd:spec"); }
    let prefix = labels.find(|label| label.starts_with("kind:")).sub_string(5) + ": ";
    draft.labels = labels;
    if !draft.title.to_lower().starts_with(prefix) { draft.title = prefix + draft.title; }
    github::open_issue(draft)
}

/// The issue's pull requests of one kind: "spec", "architecture", "spike" or "implementation".
fn pulls(issue, kind) {
    look::pulls(issue, kind)
}

/// The issue's tasks, whether directly under it or inside a unit.
fn tasks(issue) {
    look::tasks(issue)
}

/// The tasks that `task` says it is blocked by.
fn blockers(task) {
    look::blockers(task)
}

/// Waits until `pr` may be merged, and gives the head commit that this holds for.
fn ready(pr) {
    documents::ready(pr)
}

/// Waits for the spec PR, checks it, and gives it once it is ready for review.
fn spec_pr(issue) {
    phase("spec", || open_spec_pr(issue))
}

/// Answers the proposal of the fast path with `/agile`.
fn accept_fast_path(issue) {
    phase("spec", || {
        wait_for("a proposal of the fast path, or a spec PR", || look::proposal(issue) ?? look::pulls(issue, "spec"));
        expect_eq(look::pulls(issue, "spec"), [], "spec PRs before the fast path is proposed");
        issue.comment("/agile");
    });
}

/// Merges the spec PR. On the fast path it approves first, which is the order with no race.
fn merge_spec(issue) {
    if look::is_merged(issue, "spec") { return; }
    phase("spec", || {
        let pr = open_spec_pr(issue);
        if look::is_fast(issue) {
            issue.comment("/approve");
            wait_for("sdd:approved", || look::label_time(issue, "sdd:approved"));
        }
        documents::merge(issue, pr, "spec");
        if !look::is_fast(issue) {
            wait_for("sdd:triage after the merge", || look::label_time(issue, "sdd:triage"));
        }
    });
}

/// Waits for the architecture PR, checks it and merges it.
fn merge_architecture(issue) {
    merge_spec(issue);
    if look::is_merged(issue, "architecture") { return; }
    phase("architecture", || {
        wait_for("the architecture PR", || look::pulls(issue, "architecture"));
        documents::merge(issue, documents::checked(issue, "architecture"), "architecture");
    });
}

/// Merges any spikes, and gives the plan comment once it is safe to approve.
fn plan(issue) {
    merge_architecture(issue);
    look::plan(issue) ?? phase("plan", || {
        execution::merge_spikes(issue);
        wait_for("the plan comment", || look::plan(issue))
    })
}

/// Approves the plan, and gives the tasks once they are safe to dispatch.
fn approve(issue) {
    plan(issue);
    if look::commanded(issue, "/approve") { return look::tasks(issue); }
    phase("tasks", || {
        issue.comment("/approve");
        wait_for("sdd:ready, at least one task, and their validation", || look::tasks_are_validated(issue));
        let titles = look::tasks(issue).map(|task| task.title.to_lower());
        let distinct = titles;
        distinct.sort();
        distinct.dedup();
        expect(distinct.len() == titles.len(), `no task to be created twice, but the tasks are ${titles}`);
        look::tasks(issue)
    })
}

/// Takes the issue from wherever it is to `sdd:done`, on either path.
fn finish(issue) {
    merge_spec(issue);
    if look::is_fast(issue) {
        phase("execute", || execution::fast_path(issue));
    } else {
        approve(issue);
        phase("execute", || execution::cascade(issue));
    }
}

/// Expects the spec agent to ask for a human, say why, and then stay halted.
fn expect_handoff(issue) {
    // A crash applies the same label, but its failed run ends the scenario by itself.
    pipeline::allow_halt(issue);
    phase("spec", || {
        wait_for("the spec agent's answer", || {
            issue.has_label("needs-human") || !look::pulls(issue, "spec").is_empty() || look::proposal(issue) != ()
        });
        wait_for("the spec run to finish", || !look::agent_runs("sdd-spec").is_empty());
        expect_eq(look::pulls(issue, "spec"), [], "spec PRs for an issue that needs a human");
        expect_contains(issue.labels, "needs-human", "the issue's labels");
        expect(issue.comments.some(|comment| look::is_from_agent(comment)), "a comment that says why a human is needed");

        let agents = look::agent_runs("sdd-").len();
        hold("the pipeline to stay halted", 3.minutes, || {
            issue.has_label("needs-human") && issue.has_label("sdd:spec") && issue.sub_issues.is_empty()
                && github::pulls().is_empty() && look::agent_runs("sdd-").len() == agents
        });
        wait_for("the pipeline to be idle", || pipeline::idle() > 0.seconds);
        expect_eq(look::agent_runs("sdd-").len(), agents, "agent runs");
    });
}

private fn open_spec_pr(issue) {
    wait_for("the spec PR", || look::proposal(issue) ?? look::pulls(issue, "spec"));
    // The classifier is a model, so it may propose the fast path whatever SDD_AGILE_MAX says.
    if look::pulls(issue, "spec").is_empty() {
        issue.comment("/spec");
        wait_for("the spec PR after /spec", || look::proposal(issue) ?? look::pulls(issue, "spec"));
        expect(!look::pulls(issue, "spec").is_empty(), "a spec PR after /spec, not another proposal of the fast path");
    }
    let pr = documents::checked(issue, "spec");
    documents::ready(pr);
    pr
}
