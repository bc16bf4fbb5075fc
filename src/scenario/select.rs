//! Finds scenarios on disk and checks them, before anything is spent.

use std::io;
use std::path::{Path, PathBuf};

use crate::bindings::{self, Fixture, IssueDraft};
use crate::diff::markdown;
use crate::judge::Expectations;
use crate::project::{Project, files, salvage};
use crate::script::{Diagnostic, Location, Modules, Script, Source};
use crate::text;

const ISSUE_FILE: &str = "issue.md";
pub const EXPECTATIONS_FILE: &str = "expectations.yml";
/// Drives a folder that has no script of its own.
const DEFAULT_SCRIPT: &str = "stdlib/default.rhai";
const MAX_TITLE_CHARACTERS: usize = 70;
const MAX_BODY_TOKENS: usize = 50;
const CHARACTERS_PER_TOKEN: usize = 4;

#[derive(Clone)]
pub struct Scenario {
    pub name: String,
    pub description: String,
    pub source: Source,
    pub fixture: Fixture,
}

/// What reading some scenarios brought up.
#[derive(Default)]
pub struct Survey {
    /// Those that can run.
    pub scenarios: Vec<Scenario>,
    pub problems: Vec<Diagnostic>,
    /// Issue bodies over the token budget. That is an estimate, so it stops no run.
    pub long_bodies: Vec<Diagnostic>,
}

/// The scenarios that `paths` name, or every problem that keeps any of them from running.
pub fn select(project: &Project, paths: &[PathBuf]) -> Result<Vec<Scenario>, Vec<Diagnostic>> {
    let Survey { scenarios, problems, long_bodies } = survey(project, paths);
    long_bodies.iter().for_each(|problem| tracing::warn!("{}", problem.message));
    if problems.is_empty() { Ok(scenarios) } else { Err(problems) }
}

pub fn survey(project: &Project, paths: &[PathBuf]) -> Survey {
    let (mut stems, mut survey) = (Vec::new(), Survey::default());
    for path in paths {
        match expand(project, path) {
            Ok(found) => stems.extend(found),
            Err(problem) => survey.problems.push(Diagnostic::new(problem)),
        }
    }
    for (index, stem) in stems.iter().enumerate() {
        if !stems[..index].contains(stem) {
            match Scenario::load(project, stem, &mut survey.long_bodies) {
                Ok(scenario) => survey.scenarios.push(scenario),
                Err(found) => survey.problems.extend(found),
            }
        }
    }
    survey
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
    let usual = project.root.join(project.config.scenarios());
    let find = |path: &Path| locate(path).or_else(|_| locate(&script_of(path)));
    // From any subfolder, a path from the root or a bare name will do.
    let places = [path.to_owned(), project.root.join(path), usual.join(path)];
    let mut real_places = places.iter().filter_map(|place| find(place).ok());
    // A folder that merely has the same name, such as `docs`, does not hide the scenario.
    let found = real_places.find(|real| !scenarios_at(real).is_empty()).map_or_else(|| find(path), Ok);
    let real = found.map_err(|error| {
        let folder = path.parent().filter(|folder| folder.is_dir()).map_or(usual, Path::to_owned);
        let names: Vec<String> = names_in(&folder);
        let advice = text::nearest(&name_of(&stem_of(path)), names.iter().map(String::as_str))
            .map(|name| format!(". The nearest is {}", display_name(project, &folder.join(name))));
        let reason = if error.kind() == io::ErrorKind::NotFound { String::new() } else { format!(": {error}") };
        format!("there is no scenario at {shown}{reason}{}", advice.unwrap_or_default())
    })?;
    let stems = scenarios_at(&real);
    if stems.is_empty() {
        return Err(format!("{shown} is no .rhai script, no folder of scenarios, and no folder with an {ISSUE_FILE}"));
    }
    Ok(stems)
}

/// The real path of something that exists. A symlink at its end is kept, for `confine` to judge.
fn locate(path: &Path) -> io::Result<PathBuf> {
    let (real, path) = (path.canonicalize()?, std::path::absolute(path)?);
    path.parent().zip(path.file_name()).map_or(Ok(real), |(folder, name)| Ok(folder.canonicalize()?.join(name)))
}

fn scenarios_at(path: &Path) -> Vec<PathBuf> {
    if is_scenario(&stem_of(path)) { vec![stem_of(path)] } else { stems_in(path) }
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
    fn load(project: &Project, stem: &Path, long_bodies: &mut Vec<Diagnostic>) -> Result<Self, Vec<Diagnostic>> {
        confine(project, stem).map_err(|problem| vec![problem])?;
        let mut problems = Vec::new();
        let fixture = load_fixture(project, stem, &mut problems);
        long_bodies.extend(fixture.issue.as_ref().and_then(|issue| long_body(project, stem, &issue.body)));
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
                let message = format!("{} does not exist; create it", display_name(project, &stem.join(file)));
                problems.push(Diagnostic::at(call, message));
            }
        }
        for (file, call) in script.literal_calls("fixture", "read") {
            if let Err(error) = files::confined(stem, &file) {
                let folder = display_name(project, stem);
                let message = format!("cannot read the fixture file {file}: {error}; put it in {folder}/");
                problems.push(Diagnostic::at(call, message));
            }
        }
        if fixture.expectations.as_ref().is_some_and(Expectations::has_checks)
            && !script.ever_calls("fixture", "expectations")
        {
            let message = format!(
                "{} never checks {}; end it with `expect(issue, fixture::expectations());`",
                source.name,
                display_name(project, &stem.join(EXPECTATIONS_FILE))
            );
            let end = source.text.trim_end().lines().count().max(1);
            problems.push(Diagnostic::at(Location::on_line(&source.name, &source.text, end), message));
        }
        let scenario = Self { name: name_of(stem), description: script.description(), source, fixture };
        if problems.is_empty() { Ok(scenario) } else { Err(problems) }
    }
}

/// Scenarios may share files by symlink. Any other file would be posted to GitHub, or quoted in an error.
fn confine(project: &Project, stem: &Path) -> Result<(), Diagnostic> {
    let folder = stem.parent().unwrap_or(stem);
    let is_outside = |path: &PathBuf| {
        path.canonicalize().is_ok_and(|real| folder.canonicalize().is_ok_and(|folder| !real.starts_with(folder)))
    };
    let own = [script_of(stem), stem.to_owned(), stem.join(ISSUE_FILE), stem.join(EXPECTATIONS_FILE)];
    own.into_iter().find(is_outside).map_or(Ok(()), |link| {
        let link = display_name(project, &link);
        Err(Diagnostic::new(format!(
            "{link} is a symlink that leads out of the scenarios' folder; replace it with a copy"
        )))
    })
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
        let read = salvage::read(&path, &display_name(project, &path));
        problems.extend(read.errors.iter().map(|error| Diagnostic::of_yaml(error, &read.text)));
        read.value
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

/// Every agent of the pipeline reads the issue, and a longer one makes for longer specs, plans and bills.
fn long_body(project: &Project, folder: &Path, body: &str) -> Option<Diagnostic> {
    let tokens =
        Some(body.chars().count().div_ceil(CHARACTERS_PER_TOKEN)).filter(|tokens| *tokens > MAX_BODY_TOKENS)?;
    let path = folder.join(ISSUE_FILE);
    let (name, document) = (display_name(project, &path), text::read(&path).ok()?);
    let line = document.trim_end().lines().count().saturating_sub(body.lines().count()) + 1;
    let message = format!(
        "the body of {name} has an estimated {tokens} tokens, over the budget of {MAX_BODY_TOKENS}; \
         shorten it to {} characters",
        MAX_BODY_TOKENS * CHARACTERS_PER_TOKEN
    );
    Some(Diagnostic::at(Location::on_line(&name, &document, line), message))
}

/// A leading `# Heading` is the title. Without one, the first sentence stands in for it.
fn draft(document: &str, labels: Vec<String>) -> Result<IssueDraft, String> {
    let document = document.trim();
    let (first, rest) = document.split_once('\n').unwrap_or((document, ""));
    if let Some(title) = first.strip_prefix("# ") {
        return Ok(IssueDraft { title: title.trim().to_owned(), body: rest.trim().to_owned(), labels });
    }
    let paragraph =
        markdown::first_paragraph(document).ok_or("the issue has no text; write a `# Title` and a sentence")?;
    let sentence = paragraph.split(". ").next().unwrap_or_default().trim_end_matches('.');
    Ok(IssueDraft { title: text::truncate(sentence, MAX_TITLE_CHARACTERS), body: document.to_owned(), labels })
}
