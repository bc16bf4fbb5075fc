//! A project's files on disk, laid over the copies embedded in the binary.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use crate::text;

/// Folders in the binary, each with its path in the source tree.
pub type Embedded = [(&'static str, Dir<'static>)];

pub static BUILT_IN: &Embedded = &[
    ("stdlib", include_dir!("$CARGO_MANIFEST_DIR/stdlib")),
    ("fixtures/sandbox", include_dir!("$CARGO_MANIFEST_DIR/fixtures/sandbox")),
    ("fixtures/staging", include_dir!("$CARGO_MANIFEST_DIR/fixtures/staging")),
];

const MAX_TREE_FILE_BYTES: u64 = 32 << 20;

/// Files by their `/`-separated path.
pub type Tree = BTreeMap<String, File>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    pub bytes: Vec<u8>,
    pub executable: bool,
}

impl File {
    pub fn plain(bytes: impl Into<Vec<u8>>) -> Self {
        Self { bytes: bytes.into(), executable: false }
    }
}

/// Joins `path` to the folder `base`, both relative. `None` if the result is outside the root.
pub fn join(base: &str, path: &str) -> Option<String> {
    if path.starts_with('/') || path.contains(['\\', '\0']) {
        return None;
    }
    let mut segments: Vec<&str> = Vec::new();
    for segment in base.split('/').chain(path.split('/')) {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()?),
            name => segments.push(name),
        }
    }
    Some(segments.join("/"))
}

/// The real location of `path` under `root`, refusing `..` and symlinks that lead out of it.
pub fn confined(root: &Path, path: &str) -> io::Result<PathBuf> {
    let outside = || io::Error::other(format!("it is outside {}", root.display()));
    let real = root.join(join("", path).ok_or_else(outside)?).canonicalize()?;
    if real.starts_with(root.canonicalize()?) { Ok(real) } else { Err(outside()) }
}

/// The text of `path` under `root`, or else of the embedded file with that path.
pub fn read(root: &Path, path: &str) -> io::Result<String> {
    match confined(root, path) {
        Ok(real) => text::read(&real),
        Err(error) if error.kind() == io::ErrorKind::NotFound => BUILT_IN
            .iter()
            .find_map(|(prefix, dir)| dir.get_file(Path::new(path).strip_prefix(prefix).ok()?))
            .map(|file| text::decode(file.contents()))
            .ok_or(error),
        Err(error) => Err(error),
    }
}

/// Every file in the folder `path` under `root`, or else in the embedded folder with that path.
pub fn tree(root: &Path, path: &str) -> io::Result<Tree> {
    match confined(root, path) {
        Ok(real) => read_tree(&real),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            Some(embedded_tree(BUILT_IN, path)).filter(|tree| !tree.is_empty()).ok_or(error)
        }
        Err(error) => Err(error),
    }
}

/// Every regular file under `folder`, leaving out `.git` and symlinks.
pub fn read_tree(folder: &Path) -> io::Result<Tree> {
    read_some(folder, |_| true)
}

/// The same, but only the files whose path `wanted` accepts.
pub fn read_some(folder: &Path, wanted: impl Fn(&str) -> bool) -> io::Result<Tree> {
    let mut tree = Tree::new();
    for entry in walkdir::WalkDir::new(folder).into_iter().filter_entry(|entry| entry.file_name() != ".git") {
        let entry = entry?;
        if let (true, Ok(path)) = (entry.file_type().is_file(), entry.path().strip_prefix(folder))
            && wanted(&path.to_string_lossy())
        {
            let file = File {
                bytes: text::read_bytes(entry.path(), MAX_TREE_FILE_BYTES)?,
                executable: entry.path().metadata()?.permissions().mode() & 0o100 != 0,
            };
            tree.insert(path.to_string_lossy().into_owned(), file);
        }
    }
    Ok(tree)
}

/// Writes `tree` into `folder`.
pub fn write_tree(folder: &Path, tree: &Tree) -> io::Result<()> {
    for (path, file) in tree {
        let inside = join("", path).filter(|path| path.split('/').all(|name| !name.eq_ignore_ascii_case(".git")));
        let target = folder.join(inside.ok_or_else(|| io::Error::other(format!("`{path}` is not a safe path")))?);
        std::fs::create_dir_all(target.parent().unwrap_or(folder))?;
        std::fs::write(&target, &file.bytes)?;
        if file.executable {
            std::fs::set_permissions(&target, std::fs::Permissions::from_mode(0o755))?;
        }
    }
    Ok(())
}

/// The embedded files under `path`. If it names a file, that file has the empty path.
pub fn embedded_tree(embedded: &Embedded, path: &str) -> Tree {
    let mut tree = Tree::new();
    for (prefix, top) in embedded {
        let mut folders = vec![top];
        while let Some(folder) = folders.pop() {
            folders.extend(folder.dirs());
            for file in folder.files() {
                if let Ok(inside) = Path::new(prefix).join(file.path()).strip_prefix(path) {
                    tree.insert(inside.to_string_lossy().into_owned(), File::plain(file.contents()));
                }
            }
        }
    }
    tree
}
