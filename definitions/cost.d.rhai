module cost;

/// Actions minutes, each job rounded up.
fn actions_minutes() -> int;

/// Whether every part of the cost is known. If not, the other figures are lower bounds.
fn complete() -> bool;

/// Tokens of every kind, cached ones included.
fn tokens() -> int;

/// Dollars for models and runners, or `()` when nothing is known.
fn usd() -> ?;
