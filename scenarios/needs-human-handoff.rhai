//! An ambiguous issue is handed to a human, with a reason, and the pipeline stays halted.
import "sdd" as sdd;

let issue = sdd::open_issue(fixture::issue());
sdd::expect_handoff(issue);
expect(issue, fixture::expectations());
