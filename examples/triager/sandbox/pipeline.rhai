//! Simulates the triager on GitHub.

fn describe() {
    #{ faults: ["wrong-label"] }
}

fn on_event(event) {
    if event.name == "issues" && event.action == "opened" {
        [#{ workflow: "triager", job: #{ name: "triager", agent: #{ id: "triager" } } }]
    }
}

fn on_job(run) {
    let issue = run.event.issue;
    let is_bug = text::matches(issue.title + issue.body, "(?i)crash|error") && !sandbox::fault("wrong-label");
    let label = if is_bug { "bug" } else { "enhancement" };
    #{
        writes: [
            #{ type: "add_labels", item_number: issue.number, labels: [label] },
            #{ type: "add_comment", item_number: issue.number, body: `This reads as: ${label}.` },
        ],
    }
}
