//! A bug report takes the same path as a feature, and its fix changes the app.
import "sdd" as sdd;

let issue = sdd::open_issue(fixture::issue());
sdd::finish(issue);
expect(issue, fixture::expectations());
