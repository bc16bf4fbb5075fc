//! Reads run artifacts, zipped or unzipped.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::project::files;

const MAX_ENTRIES: usize = 20_000;
const MAX_UNZIPPED_BYTES: u64 = 2 << 30;

/// Called with each file's path and content.
pub type Visitor<'a> = dyn FnMut(&str, &mut dyn Read) -> io::Result<()> + 'a;

/// Splits off the eight hex digits that tell a called workflow's artifacts from another's.
pub fn split_name(artifact: &str) -> (&str, &str) {
    match artifact.split_once('-') {
        Some((prefix, name)) if prefix.len() == 8 && prefix.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
            (prefix, name)
        }
        _ => ("", artifact),
    }
}

/// A file's name, which stays the same where versions of gh-aw move it between folders.
pub fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Visits the files of a zipped artifact, as `NAME/PATH`. Nothing is written to disk.
pub fn visit_zip(name: &str, zip: File, visit: &mut Visitor) -> io::Result<()> {
    let refuse = |reason: String| io::Error::other(format!("the artifact {name} {reason}"));
    let mut archive =
        zip::ZipArchive::new(io::BufReader::new(zip)).map_err(|error| refuse(format!("is no zip: {error}")))?;
    if archive.len() > MAX_ENTRIES {
        return Err(refuse(format!("has more than the limit of {MAX_ENTRIES} files")));
    }
    let sizes = (0..archive.len()).map(|index| Ok(archive.by_index_raw(index)?.size()));
    if sizes.collect::<io::Result<Vec<u64>>>()?.into_iter().fold(0, u64::saturating_add) > MAX_UNZIPPED_BYTES {
        return Err(refuse(format!("unzips to more than the limit of {} GiB", MAX_UNZIPPED_BYTES >> 30)));
    }
    for index in 0..archive.len() {
        let entry = archive.by_index(index)?;
        let size = entry.size();
        if entry.is_file() {
            let path = entry.enclosed_name().and_then(|path| files::join("", path.to_str()?));
            let path = path.ok_or_else(|| refuse("has a path that leads out of it".to_owned()))?;
            visit(&format!("{name}/{path}"), &mut entry.take(size))?;
        }
    }
    Ok(())
}

/// Visits the files under `folder`, and those in any zip there.
pub fn visit_folder(folder: &Path, visit: &mut Visitor) -> io::Result<()> {
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let entry = entry?;
        if !entry.file_type().is_file() {
            continue;
        }
        let inside = entry.path().strip_prefix(folder).ok().filter(|inside| !inside.as_os_str().is_empty());
        let path = inside.map_or(entry.file_name(), Path::as_os_str).to_string_lossy();
        let mut file = File::open(entry.path())?;
        match path.strip_suffix(".zip") {
            // Its unzipped twin is visited instead, or everything would count twice.
            Some(_) if entry.path().with_extension("").is_dir() => {}
            Some(name) => visit_zip(name, file, visit)?,
            None => visit(&path, &mut file)?,
        }
    }
    Ok(())
}
