module policy;

/// Every structural difference between two outputs, by the default rules.
fn compare(baseline: ?, candidate: ?);

/// The same, by `rules`.
fn compare(baseline: ?, candidate: ?, rules: ?);

/// The rules that `compare` goes by. Change a copy of them to tighten or loosen it.
fn rules();
