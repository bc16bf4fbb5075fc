//! Drives the issue as its expectations say: to a hand-off, or along the full path.
import "sdd" as sdd;

let expected = fixture::expectations();
let issue = sdd::open_issue(fixture::issue());

if (expected.terminal_label ?? expected.require_label) == "needs-human" {
    sdd::expect_handoff(issue);
} else {
    sdd::finish(issue);
}
expect(issue, expected);
