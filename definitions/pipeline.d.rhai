module pipeline;

/// Says that the halt label is expected on `item`. Anywhere else it fails the scenario.
fn allow_halt(item: Item);

/// Describes the pipeline, as `#{workflows, ignore, halt_label, states, pull_kinds}`. Every key is
/// optional. Call it before the first move, so that it holds even if the script is cut off.
fn describe(profile: map);

/// For how long the pipeline has done nothing. Zero while a run is queued or running.
fn idle() -> Duration;

/// Sets how long the pipeline may do nothing during a wait before it counts as stalled.
fn stall_after(duration: Duration);
