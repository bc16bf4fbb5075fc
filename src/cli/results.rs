//! Saves a run's result, for `spectacles report`.

use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;

use super::exit::{Error, no_verdict};
use crate::project::{Project, json};

/// Only a file that was asked for is worth failing over.
pub fn save(project: &Project, asked_for: Option<&Path>, result: &impl Serialize) -> Result<(), Error> {
    if let Some(path) = asked_for {
        return json::save(path, result)
            .map_err(|error| no_verdict(format!("cannot save the result to {}: {error}", path.display())));
    }
    let name = format!("{}-{}.json", Timestamp::now().strftime("%Y%m%d-%H%M%S"), std::process::id());
    match project
        .scratch("results")
        .map(|folder| folder.join(name))
        .and_then(|path| json::save(&path, result).map(|()| path))
    {
        Ok(path) => tracing::info!("saved the result to {}", path.display()),
        Err(error) => tracing::warn!("cannot save the result: {error}"),
    }
    Ok(())
}
