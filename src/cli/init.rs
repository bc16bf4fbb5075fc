//! `spectacles init`.

use super::exit::{Exit, Outcome, no_verdict, usage};
use super::output;
use crate::adopt::{self, Setup};
use crate::project::Project;

pub fn main(project: &Project) -> Outcome {
    let setup = Setup::new(project).map_err(usage)?;
    let written = adopt::write_new(&project.root, &setup.files).map_err(no_verdict)?;
    output::out(&setup.summary(&project.root, &written).map_err(no_verdict)?);
    Ok(Exit::Passed)
}
