//! A tiny issue takes the fast path: one light spec, one PR, and a human is asked to close it.
import "sdd" as sdd;

let issue = sdd::open_issue(fixture::issue(), #{ SDD_AGILE_MAX: 800 });
sdd::accept_fast_path(issue);
sdd::finish(issue);
expect(issue, fixture::expectations());
