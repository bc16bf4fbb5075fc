//! The imports that stand in a prompt's body.

use std::rc::Rc;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Map;

use super::imports::{Place, section};
use super::source::Source;
use super::{Assembly, Error, Part, comments};
use crate::diff::markdown;
use crate::project::files;

/// The old, whole-line form, which the compiler expands.
static INCLUDE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^[ \t]*@(?:include|import)(\??)[ \t]+([^ \t\n]+\.md[^\n]*?)[ \t]*$").expect("the pattern is valid")
});

/// The macros that the runner expands. The first branch passes over the old name inside inline code.
static MACRO: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"`\{\{#import[^`\n]*`|\{\{#(?:runtime-)?import(\??)(?::[ \t]*|[ \t]+)([^}\n]+?)[ \t]*\}\}")
        .expect("the pattern is valid")
});

static SYSTEM_TAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i-u)<(/?\s*system\s*)>").expect("the pattern is valid"));

impl Assembly<'_> {
    /// `text`, which comes from `source`, as the model gets it. `open` holds the files that led here.
    pub(super) fn body(
        &mut self,
        source: &Rc<Source>,
        text: &str,
        is_inlined: bool,
        open: &mut Vec<String>,
    ) -> Result<String, Error> {
        let own = match is_inlined {
            true => comments::strip_outside_fences(text),
            false => SYSTEM_TAG.replace_all(&comments::strip_everywhere(text), "($1)").into_owned(),
        };
        self.allowance = self.allowance.checked_sub(text.len().max(1024)).ok_or_else(|| {
            Error(format!("{}: the prompt grows past the limit of {} MiB", source.path, Self::MAX_BYTES >> 20))
        })?;
        self.parts.push(Part { source: source.clone(), text: own.clone() });
        open.push(source.path.clone());
        // Macros first, so that what an include brings in is not expanded twice.
        let expanded = self.macros(source, &own, open)?;
        let expanded = replace_all(&INCLUDE, &expanded, |found| self.include(source, found, is_inlined, open))?;
        open.pop();
        Ok(expanded)
    }

    pub(super) fn macros(&mut self, source: &Source, text: &str, open: &mut Vec<String>) -> Result<String, Error> {
        replace_all(&MACRO, text, |found| {
            let Some(written) = found.get(2).map(|written| written.as_str()) else { return Ok(found[0].to_owned()) };
            if written.starts_with("http://") || written.starts_with("https://") {
                return Ok(self.unresolved(written, &Map::new()));
            }
            let (path, range) = split_range(written);
            let path = self
                .runtime_path(path)
                .ok_or_else(|| source.error_at(&found[0], format!("`{written}` is outside .github/ and .agents/")))?;
            let Some(file) = self.open(source, found, &path, open)? else {
                return Ok(String::new());
            };
            let text = match range {
                None => file.body.clone(),
                Some((first, last)) if first >= 1 && first <= last && last <= file.text.lines().count() => {
                    let lines: Vec<&str> = file.text.lines().take(last).skip(first - 1).collect();
                    markdown::split_frontmatter(&lines.join("\n")).1.to_owned()
                }
                Some((first, last)) => {
                    return Err(source.error_at(&found[0], format!("{path} has no lines {first} to {last}")));
                }
            };
            Ok(self.body(&file, &text, false, open)?.trim_end().to_owned())
        })
    }

    fn include(
        &mut self,
        source: &Source,
        found: &Captures,
        is_inlined: bool,
        open: &mut Vec<String>,
    ) -> Result<String, Error> {
        let written = &found[2];
        let path = match self.place(source, written) {
            Some(Place::Here(path)) => path,
            Some(Place::Elsewhere(_)) => return Ok(self.unresolved(written, &Map::new())),
            None => return Err(source.error_at(&found[0], format!("`{written}` is outside the repository"))),
        };
        let Some(file) = self.open(source, found, &path, open)? else {
            return Ok(String::new());
        };
        let text = section(&file, written).map_err(|message| source.error_at(&found[0], message))?;
        Ok(self.body(&file, text, is_inlined, open)?.trim_end().to_owned())
    }

    /// Loads the file that a directive names. `None` if it is optional and absent.
    fn open(
        &self,
        importer: &Source,
        found: &Captures,
        path: &str,
        open: &[String],
    ) -> Result<Option<Rc<Source>>, Error> {
        let (directive, is_optional, written) = (&found[0], !found[1].is_empty(), &found[2]);
        if let Some(start) = open.iter().position(|known| known == path) {
            return Err(importer.error_at(directive, format!("import cycle: {} -> {path}", open[start..].join(" -> "))));
        }
        if open.len() > Self::MAX_DEPTH {
            return Err(
                importer.error_at(directive, format!("imports nest deeper than the limit of {}", Self::MAX_DEPTH))
            );
        }
        match self.resolver.load(path)? {
            None if !is_optional => {
                Err(importer.error_at(directive, format!("the import `{written}` does not exist: there is no {path}")))
            }
            file => Ok(file),
        }
    }

    fn runtime_path(&self, path: &str) -> Option<String> {
        let folder = format!("{}/", self.resolver.folder);
        let tops = [".github/", ".agents/", folder.as_str()];
        let is_allowed = |path: &str| tops.iter().any(|top| path.starts_with(top));
        let path = path.trim_start_matches('/').trim_start_matches("./");
        files::join(if is_allowed(path) { "" } else { &folder }, path).filter(|path| is_allowed(path))
    }
}

/// Splits `PATH:10-20`.
fn split_range(written: &str) -> (&str, Option<(usize, usize)>) {
    let ranged = written.rsplit_once(':').and_then(|(path, range)| {
        let (first, last) = range.split_once('-')?;
        Some((path, Some((first.parse().ok()?, last.parse().ok()?))))
    });
    ranged.unwrap_or((written, None))
}

fn replace_all(
    pattern: &Regex,
    text: &str,
    mut with: impl FnMut(&Captures) -> Result<String, Error>,
) -> Result<String, Error> {
    let (mut replaced, mut done) = (String::with_capacity(text.len()), 0);
    for found in pattern.captures_iter(text) {
        let whole = found.get_match();
        replaced.push_str(&text[done..whole.start()]);
        replaced.push_str(&with(&found)?);
        done = whole.end();
    }
    replaced.push_str(&text[done..]);
    Ok(replaced)
}
