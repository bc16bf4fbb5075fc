//! The `<github-context>` block of gh-aw's preamble.

/// An entry of the block.
#[derive(Clone, Copy)]
pub struct Entry {
    key: &'static str,
    /// What stands before the value.
    mark: &'static str,
    /// The `${{ }}` expression that gives the value.
    pub expression: &'static str,
}

pub const REPOSITORY: Entry = Entry { key: "repository", mark: "", expression: "github.repository" };
pub const WORKSPACE: Entry = Entry { key: "workspace", mark: "", expression: "github.workspace" };
pub const RUN_ID: Entry = Entry { key: "workflow-run-id", mark: "", expression: "github.run_id" };
const ACTOR: Entry = Entry { key: "actor", mark: "", expression: "github.actor" };
const ISSUE: Entry = Entry { key: "issue-number", mark: "#", expression: "github.event.issue.number" };
const PULL: Entry = Entry { key: "pull-request-number", mark: "#", expression: "github.event.pull_request.number" };
const COMMENT: Entry = Entry { key: "comment-id", mark: "", expression: "github.event.comment.id" };

/// In the block's order.
pub const ENTRIES: [Entry; 7] = [ACTOR, REPOSITORY, WORKSPACE, ISSUE, PULL, COMMENT, RUN_ID];

impl Entry {
    pub fn value_in(self, prompt: &str) -> Option<&str> {
        let label = format!("- **{}**:", self.key);
        let value = prompt.lines().find_map(|line| line.trim().strip_prefix(&label))?;
        Some(value.trim().trim_start_matches('#')).filter(|value| !value.is_empty())
    }

    pub fn line(self, value: &str) -> String {
        format!("- **{}**: {}{value}\n", self.key, self.mark)
    }
}

/// The issue or pull request that started the run.
pub fn trigger(prompt: &str) -> Option<u64> {
    [ISSUE, PULL].into_iter().find_map(|entry| entry.value_in(prompt)?.parse().ok())
}
