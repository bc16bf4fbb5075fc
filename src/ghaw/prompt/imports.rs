//! The `imports:` of the frontmatter.

use std::collections::{HashMap, VecDeque};
use std::rc::Rc;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Map, Value};

use super::source::Source;
use super::{Assembly, Error};
use crate::diff::markdown;
use crate::project::files;

static INPUT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\$\{\{\s*github\.aw\.(?:import-)?inputs\.([\w.-]+)\s*\}\}").expect("the pattern is valid")
});

/// Where the compiler keeps what it fetched from other repositories.
const CACHE: &str = ".github/aw/imports";

type Inputs = Map<String, Value>;

pub struct Import {
    importer: Rc<Source>,
    written: String,
    /// Without a trailing `?`, and with the repository that it is in.
    reference: String,
    /// `None` if the file is not at hand.
    source: Option<Rc<Source>>,
    inputs: Inputs,
}

/// What a path that a file names turns out to be.
pub enum Place {
    Here(String),
    /// In another repository, and perhaps in the compiler's cache.
    Elsewhere(String),
}

/// A file whose imports are still to be read.
struct Pending {
    source: Rc<Source>,
    /// As it was imported, which says what repository its own imports are in.
    reference: String,
    depth: usize,
}

impl Assembly<'_> {
    /// Breadth first: the direct imports as declared, then theirs. Each file comes once.
    pub(super) fn imports_of(&mut self, main: &Rc<Source>) -> Result<Vec<Import>, Error> {
        let mut found: Vec<Import> = Vec::new();
        let mut edges: HashMap<String, Vec<String>> = HashMap::new();
        let mut queue = VecDeque::from([Pending { source: main.clone(), reference: String::new(), depth: 1 }]);
        while let Some(Pending { source: importer, reference: via, depth }) = queue.pop_front() {
            for (written, inputs) in entries(&importer)? {
                let fail = |message: String| importer.error_at_import(&written, message);
                let reference = qualified(written.trim_end_matches('?'), &via);
                let place = self
                    .place(&importer, &reference)
                    .ok_or_else(|| fail(format!("the import `{written}` is outside the repository")))?;
                let (Place::Here(path) | Place::Elsewhere(path)) = &place;
                let source = self.resolver.load(path)?;
                if let (None, Place::Here(_)) = (&source, &place) {
                    if written.ends_with('?') {
                        continue;
                    }
                    return Err(fail(format!("the import `{written}` does not exist: there is no {path}")));
                }
                edges.entry(importer.path.clone()).or_default().push(path.clone());
                if let Some(way_back) = route(&edges, path, &importer.path) {
                    return Err(fail(format!("import cycle: {} -> {}", importer.path, way_back.join(" -> "))));
                }
                if depth > Self::MAX_DEPTH {
                    return Err(fail(format!("imports nest deeper than the limit of {}", Self::MAX_DEPTH)));
                }
                let import = Import { importer: importer.clone(), written: written.clone(), reference, source, inputs };
                match found.iter().find(|known| known.identity() == import.identity()) {
                    Some(known) if known.inputs != import.inputs => {
                        return Err(fail(format!("{path} is imported twice with different inputs")));
                    }
                    Some(_) => continue,
                    None => {}
                }
                if let Some(source) = import.source.clone() {
                    queue.push_back(Pending { source, reference: import.reference.clone(), depth: depth + 1 });
                }
                found.push(import);
            }
        }
        Ok(found)
    }

    /// The text that `import` adds to the prompt.
    pub(super) fn imported(&mut self, import: &Import, is_inlined: bool) -> Result<String, Error> {
        let Some(source) = &import.source else { return Ok(self.unresolved(&import.reference, &import.inputs)) };
        let body = section(source, &import.reference)
            .map_err(|message| import.importer.error_at_import(&import.written, message))?;
        let filled = INPUT.replace_all(body, |found: &Captures| {
            let mut keys = found[1].split('.');
            let first = keys.next().unwrap_or_default();
            let value = import.inputs.get(first).or(source.settings["import-schema"][first].get("default"));
            match value.and_then(|value| keys.try_fold(value, |value, key| value.get(key))) {
                Some(Value::String(text)) => text.clone(),
                Some(other) => other.to_string(),
                None => found[0].to_owned(),
            }
        });
        // Only the compiler can fill in inputs, so such a fragment is always inlined.
        let has_inputs = !import.inputs.is_empty() || filled != body;
        self.body(source, &filled, is_inlined || has_inputs, &mut Vec::new())
    }

    /// `None` if the reference leads outside the repository.
    pub(super) fn place(&self, importer: &Source, reference: &str) -> Option<Place> {
        let path = reference.split('#').next().unwrap_or_default();
        if let Some((name, path, at)) = split_remote(reference) {
            return Some(match self.resolver.own_names.iter().any(|own| own.is(name)) {
                true => Place::Here(files::join("", path)?),
                false => Place::Elsewhere(files::join(CACHE, &format!("{name}/{at}/{}", path.replace('/', "_")))?),
            });
        }
        let from_root = [".github/", ".agents/"].iter().any(|top| path.trim_start_matches('/').starts_with(top));
        let base = match path {
            _ if from_root => return files::join("", path.trim_start_matches('/')).map(Place::Here),
            _ if is_sibling(path) => importer.folder(),
            _ => &self.resolver.folder,
        };
        files::join(base, path).map(Place::Here)
    }
}

impl Import {
    fn identity(&self) -> (&str, Option<&str>) {
        (self.source.as_ref().map_or(&self.reference, |source| &source.path), section_name(&self.reference))
    }
}

/// The body of `source`, or the part of it that `reference` names after a `#`.
pub fn section<'a>(source: &'a Source, reference: &str) -> Result<&'a str, String> {
    match section_name(reference) {
        Some(name) => {
            markdown::section(&source.body, name).ok_or_else(|| format!("{} has no section \"{name}\"", source.path))
        }
        None => Ok(&source.body),
    }
}

/// The section can stand before or after the ref.
fn section_name(reference: &str) -> Option<&str> {
    let (before, name) = reference.split_once('#')?;
    Some(name.rsplit_once('@').filter(|_| !before.contains('@')).map_or(name, |(name, _)| name))
}

fn is_sibling(path: &str) -> bool {
    !path.contains('/') || path.starts_with("./")
}

/// Splits `OWNER/REPO/PATH@REF` into the repository, the path and the ref.
fn split_remote(reference: &str) -> Option<(&str, &str, &str)> {
    let (location, at) = reference.split_once('@').filter(|_| !reference.starts_with(['.', '/']))?;
    let (slash, _) = location.match_indices('/').nth(1)?;
    Some((&location[..slash], location[slash + 1..].split('#').next()?, at.split('#').next()?))
}

/// Inside a remote fragment, a plain path means that fragment's repository and ref.
fn qualified(reference: &str, via: &str) -> String {
    let Some((name, importer, at)) = split_remote(via).filter(|_| split_remote(reference).is_none()) else {
        return reference.to_owned();
    };
    let base = match reference {
        _ if is_sibling(reference) => importer.rsplit_once('/').map_or("", |(folder, _)| folder),
        _ if reference.trim_start_matches('/').starts_with(".github/") => "",
        _ => crate::ghaw::WORKFLOWS_FOLDER,
    };
    files::join(base, reference.trim_start_matches('/'))
        .map_or_else(|| reference.to_owned(), |path| format!("{name}/{path}@{at}"))
}

/// Each entry's path and inputs.
fn entries(source: &Source) -> Result<Vec<(String, Inputs)>, Error> {
    let imports = &source.settings["imports"];
    let entry = |entry: &Value| {
        let path = entry.as_str().or(entry["path"].as_str()).or(entry["uses"].as_str());
        let path = path.ok_or_else(|| source.error_at_import("imports:", format!("the import {entry} has no path")))?;
        let inputs = entry["inputs"].as_object().or(entry["with"].as_object());
        Ok((path.trim().to_owned(), inputs.cloned().unwrap_or_default()))
    };
    match if imports.is_object() { &imports["aw"] } else { imports } {
        Value::Null => Ok(Vec::new()),
        Value::Array(list) => list.iter().filter(|item| !item.is_null()).map(entry).collect(),
        single => Ok(vec![entry(single)?]),
    }
}

/// A chain of imports from `from` to `to`, both included.
fn route(edges: &HashMap<String, Vec<String>>, from: &str, to: &str) -> Option<Vec<String>> {
    let mut came_from: HashMap<&str, &str> = HashMap::new();
    let mut queue = VecDeque::from([from]);
    while let Some(path) = queue.pop_front() {
        if path == to {
            let back = std::iter::successors(Some(path), |step| came_from.get(step).copied());
            return Some(back.map(str::to_owned).collect::<Vec<_>>().into_iter().rev().collect());
        }
        for next in edges.get(path).into_iter().flatten() {
            if next != from && !came_from.contains_key(next.as_str()) {
                came_from.insert(next, path);
                queue.push_back(next);
            }
        }
    }
    None
}
