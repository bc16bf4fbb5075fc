//! One scenario, from its files to its verdict.

mod play;
mod result;
mod run;
mod select;

pub use result::{CostSummary, RunResult, ScenarioResult, Target, TargetKind, Verdict, WorkflowRun};
pub use run::{Setup, run};
pub use select::{EXPECTATIONS_FILE, Scenario, names_in, select, survey};
