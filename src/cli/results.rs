//! Saves results, and finds them again for `spectacles report`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Serialize;

use super::exit::{Error, no_verdict, usage};
use crate::project::{Project, json};

/// Refuses a file that cannot be written, before anything is spent on what is to go there.
pub fn check_writable(asked_for: Option<&Path>) -> Result<(), Error> {
    let Some(path) = asked_for else { return Ok(()) };
    let draft = if path.is_dir() { Err(ErrorKind::IsADirectory.into()) } else { json::draft(path) };
    draft.map(drop).map_err(|error| usage(format!("cannot save the result to {}: {error}", path.display())))
}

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

/// The result that was saved last in the project at `root`.
pub fn newest(root: &Path) -> Result<PathBuf, Error> {
    let saved = in_folder(&root.join(".spectacles/results")).unwrap_or_default();
    saved.into_iter().max_by_key(|path| path.metadata().and_then(|file| file.modified()).ok()).ok_or_else(|| {
        usage("no result is saved in .spectacles/results/; run `spectacles run` first, or name a result's file")
    })
}

/// The JSON files directly in `folder`, by name.
pub fn in_folder(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut paths = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| path.is_file() && path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json")));
    paths.sort();
    Ok(paths)
}
