//! Expectations, and the diagnosis of a failed or stalled pipeline.

pub mod diagnosis;
mod expectations;
mod failure;
mod profile;
mod quiet;
mod runs;
mod scene;
mod verify;

pub use expectations::Expectations;
pub use failure::{Cause, Failure, RunEvidence};
pub use profile::Profile;
pub use quiet::Quiet;
pub use runs::{RunLog, Tracked};
pub use scene::Scene;
pub use verify::verify;
