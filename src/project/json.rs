//! JSON files that one run leaves for another.

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use crate::{secret, text};

const MAX_BYTES: u64 = 64 << 20;

pub fn load<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
    Ok(serde_json::from_str(&text::decode(&text::read_bytes(path, MAX_BYTES)?))?)
}

/// Writes masked JSON, whole or not at all.
pub fn save(path: &Path, document: &impl Serialize) -> io::Result<()> {
    let mut draft = draft(path)?;
    writeln!(draft, "{}", secret::masked_json(document))?;
    draft.persist(path)?;
    Ok(())
}

/// An empty file beside `path`, which is deleted unless it is persisted.
pub fn draft(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    NamedTempFile::new_in(folder)
}
