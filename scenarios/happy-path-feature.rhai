//! A small feature goes through spec, architecture, plan and implementation to sdd:done.
import "sdd" as sdd;

let issue = sdd::open_issue(fixture::issue());
sdd::finish(issue);
expect(issue, fixture::expectations());
