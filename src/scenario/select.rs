//! Finds scenarios on disk and checks them, before anything is spent.

use std::path::{Path, PathBuf};

use crate::bindings::{self, Fixture, IssueDraft};
use crate::diff::markdown;
use crate::judge::Expectations;
use crate::project::Project;
use crate::script::{Diagnostic, Modules, Script, Source};
use crate::{text, yaml};

const ISSUE_FILE: &str = "issue.md";
const EXPECTATIONS_FILE: &str = "expectations.yml";
/// Drives a folder that has no script of its own.
const DEFAULT_SCRIPT: &str = "stdlib/default.rhai";
const MAX_TITLE_CHARACTERS: usize = 70;

#[derive(Clone)]
pub struct Scenario {
    pub name: String,
    pub description: String,
    pub source: Source,
    pub fixture: Fixture,
}

/// The scenarios that `paths` name, or every problem that any of them has.
pub fn select(project: &Project, paths: &[PathBuf]) -> Result<Vec<Scenario>, Vec<Diagnostic>> {
    let (mut stems, mut scenarios, mut problems) = (Vec::new(), Vec::new(), Vec::new());
    for path in paths {
        match expand(project, path) {
            Ok(found) => stems.extend(found),
            Err(problem) => problems.push(Diagnostic::new(problem)),
        }
    }
    for (index, stem) in stems.iter().enumerate() {
        if !stems[..index].contains(stem) {
            match Scenario::load(project, stem) {
                Ok(scenario) => scenarios.push(scenario),
                Err(found) => problems.extend(found),
            }
        }
    }
    if problems.is_empty() { Ok(scenarios) } else { Err(problems) }
}

fn script_of(stem: &Path) -> PathBuf {
    stem.with_added_extension("rhai")
}

fn is_scenario(stem: &Path) -> bool {
    script_of(stem).is_file() || stem.join(ISSUE_FILE).is_file() || stem.join(EXPECTATIONS_FILE).is_file()
}

fn stem_of(path: &Path) -> PathBuf {
    if path.extension().is_some_and(|extension| extension == "rhai") {
        path.with_extension("")
    } else {
        path.to_owned()
    }
}

/// A scenario is known by its stem: the path of its fixture folder, which is its script's without `.rhai`.
fn expand(project: &Project, path: &Path) -> Result<Vec<PathBuf>, String> {
    let shown = path.display();
    let real = path.canonicalize().or_else(|_| script_of(path).canonicalize()).map_err(|error| {
        let folder = path
            .parent()
            .filter(|folder| folder.is_dir())
            .map_or(project.root.join(project.config.scenarios()), Path::to_owned);
        let names: Vec<String> = names_in(&folder);
        let advice = text::nearest(&name_of(&stem_of(path)), names.iter().map(String::as_str))
            .map(|name| format!(". The nearest is {}", display_name(project, &folder.join(name))));
        format!("there is no scenario at {shown}: {}{}", error.kind(), advice.unwrap_or_default())
    })?;
    let stems = if is_scenario(&stem_of(&real)) { vec![stem_of(&real)] } else { stems_in(&real) };
    if stems.is_empty() {
        return Err(format!("{shown} is no .rhai script, no folder of scenarios, and no folder with an {ISSUE_FILE}"));
    }
    Ok(stems)
}

/// The names of the scenarios in `folder`, sorted.
pub fn names_in(folder: &Path) -> Vec<String> {
    stems_in(folder).iter().map(|stem| name_of(stem)).collect()
}

fn stems_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut stems: Vec<PathBuf> = entries.map(|entry| stem_of(&entry.path())).collect();
    stems.retain(|stem| is_scenario(stem) && !name_of(stem).starts_with(['.', '_']));
    stems.sort();
    stems.dedup();
    stems
}

fn name_of(stem: &Path) -> String {
    stem.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn display_name(project: &Project, path: &Path) -> String {
    path.strip_prefix(&project.root).unwrap_or(path).to_string_lossy().into_owned()
}

impl Scenario {
    fn load(project: &Project, stem: &Path) -> Result<Self, Vec<Diagnostic>> {
        let mut problems = Vec::new();
        let fixture = load_fixture(project, stem, &mut problems);
        let compiled = read_source(project, stem).and_then(|source| {
            Ok((Script::compile(bindings::engine(), &Modules::new(&project.root), &source)?, source))
        });
        let (script, source) = match compiled {
            Ok(compiled) => compiled,
            Err(problem) => return Err(problems.into_iter().chain([problem]).collect()),
        };
        problems.extend(script.lint());
        for (function, file) in [("issue", ISSUE_FILE), ("expectations", EXPECTATIONS_FILE)] {
            if let (Some(call), false) = (script.first_call("fixture", function), stem.join(file).is_file()) {
                let message = format!("{} does not exist", display_name(project, &stem.join(file)));
                problems.push(Diagnostic { message, trace: vec![call] });
            }
        }
        if fixture.expectations.as_ref().is_some_and(Expectations::has_checks)
            && !script.ever_calls("fixture", "expectations")
        {
            problems.push(Diagnostic::new(format!(
                "{} never checks {}; end it with `expect(issue, fixture::expectations());`",
                source.name,
                display_name(project, &stem.join(EXPECTATIONS_FILE))
            )));
        }
        let scenario = Self { name: name_of(stem), description: script.description(), source, fixture };
        if problems.is_empty() { Ok(scenario) } else { Err(problems) }
    }
}

fn read_source(project: &Project, stem: &Path) -> Result<Source, Diagnostic> {
    let (path, name) = (script_of(stem), display_name(project, &script_of(stem)));
    match path.is_file().then(|| text::read(&path)) {
        None => Source::read(&project.root, DEFAULT_SCRIPT),
        Some(Ok(text)) => Ok(Source { name, text }),
        Some(Err(error)) => Err(Diagnostic::new(format!("cannot read {name}: {error}"))),
    }
}

fn load_fixture(project: &Project, folder: &Path, problems: &mut Vec<Diagnostic>) -> Fixture {
    let existing = |file: &str| Some(folder.join(file)).filter(|path| path.is_file());
    let expectations: Option<Expectations> = existing(EXPECTATIONS_FILE).and_then(|path| {
        yaml::read(&path, &display_name(project, &path))
            .map_err(|error| problems.push(Diagnostic::new(error.to_string())))
            .ok()
    });
    let labels = expectations.as_ref().map(|expected| expected.seed_labels.clone()).unwrap_or_default();
    let issue = existing(ISSUE_FILE).and_then(|path| {
        let draft = text::read(&path).map_err(|error| error.to_string()).and_then(|body| draft(&body, labels));
        draft
            .map_err(|reason| problems.push(Diagnostic::new(format!("{}: {reason}", display_name(project, &path)))))
            .ok()
    });
    Fixture { folder: folder.to_owned(), issue, expectations }
}

/// A leading `# Heading` is the title. Without one, the first sentence stands in for it.
fn draft(document: &str, labels: Vec<String>) -> Result<IssueDraft, String> {
    let document = document.trim();
    let (first, rest) = document.split_once('\n').unwrap_or((document, ""));
    if let Some(title) = first.strip_prefix("# ") {
        return Ok(IssueDraft { title: title.trim().to_owned(), body: rest.trim().to_owned(), labels });
    }
    let paragraph = markdown::first_paragraph(document).ok_or("the issue has no text")?;
    let sentence = paragraph.split(". ").next().unwrap_or_default().trim_end_matches('.');
    Ok(IssueDraft { title: text::truncate(sentence, MAX_TITLE_CHARACTERS), body: document.to_owned(), labels })
}
