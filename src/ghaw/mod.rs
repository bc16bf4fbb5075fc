//! What gh-aw writes: workflow sources, prompts, artifacts and transcripts. No network.

pub mod artifacts;
pub mod context;
pub mod lock;
pub mod outcome;
pub mod output;
pub mod prompt;
#[cfg(test)]
mod properties;
pub mod records;
pub mod usage;

/// The job that runs the agent, in every lock file.
pub const AGENT_JOB: &str = "agent";
/// The second model run, which inspects what the agent produced.
pub const DETECTION_JOB: &str = "detection";
/// The gate that checks the actor's role. When it refuses, the run is green and the agent skipped.
pub const GATE_JOB: &str = "pre_activation";

pub const WORKFLOWS_FOLDER: &str = ".github/workflows";
/// Where a run's files are on a runner, and where steps leave files for the agent.
pub const RUN_FOLDER: &str = "/tmp/gh-aw";

/// The engine of a workflow that names none.
pub const DEFAULT_ENGINE: &str = "copilot";

/// Whether `model` is a model's name, and not one of the words that leave the choice to the engine.
pub fn names_a_model(model: &str) -> bool {
    !["", "agent", "auto", usage::UNKNOWN_MODEL].contains(&model.trim())
}
