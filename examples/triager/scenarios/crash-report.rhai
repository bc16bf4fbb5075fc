//! A crash report is labelled as a bug, with a reason, by one agent run.

pipeline::describe(#{ workflows: ["triager"], states: ["bug", "question", "enhancement"] });

let issue = github::open_issue(fixture::issue());

phase("triage", || {
    wait_for("the triager to finish", || github::runs("triager").some(|run| run.agent != ()));
    expect_eq(issue.comments.len(), 1, "comments");
    expect(issue, fixture::expectations());
});
