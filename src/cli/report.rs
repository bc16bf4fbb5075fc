//! `spectacles report`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::exit::{Error, Exit, Outcome, no_verdict, usage};
use super::{Context, output, results};
use crate::project::json;
use crate::report::{Format, Saved};

#[derive(clap::Args)]
pub struct Args {
    /// Results of `run` or `replay run`, or folders of them [default: the newest in .spectacles/results/]
    #[arg(value_name = "RESULT.json")]
    paths: Vec<PathBuf>,

    /// [default: by the ending of --output (.html, .xml, .md, .json), or else terminal]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,

    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,

    /// Write the report to this file, and not to stdout
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn main(args: &Args, context: &Context) -> Outcome {
    let files = if args.paths.is_empty() { vec![results::newest(&context.root)?] } else { expand(&args.paths)? };
    let saved = merge(&files)?;
    let by_ending = || args.output.as_deref().and_then(format_of);
    let format = args.format.or(args.json.then_some(Format::Json)).or_else(by_ending).unwrap_or(Format::Terminal);
    match &args.output {
        Some(path) if files.iter().any(|file| is_same_file(file, path)) => {
            return Err(usage(format!("{} is one of the results; give --output another file", path.display())));
        }
        Some(path) => {
            write(&saved, format, path)?;
            output::err(&format!("Wrote {}.", path.display()));
        }
        None if format == Format::Json => output::json(&saved),
        None => output::out(saved.render(format).map_err(no_verdict)?.trim_end()),
    }
    Ok(Exit::Passed)
}

/// Writes the page and the JUnit file that a workflow uploads. They are not worth a job's verdict.
pub fn leave_in(folder: &Path, saved: &Saved) {
    // A replay's differences do not fail its job, and in JUnit they would.
    let junit = matches!(saved, Saved::Run(_)).then_some((Format::Junit, "junit.xml"));
    for (format, name) in [(Format::Html, "report.html")].into_iter().chain(junit) {
        if let Err(error) = write(saved, format, &folder.join(name)) {
            tracing::warn!("{}", error.message);
        }
    }
}

fn write(saved: &Saved, format: Format, path: &Path) -> Result<(), Error> {
    let report = saved.render(format).map_err(no_verdict)?;
    path.parent()
        .map_or(Ok(()), std::fs::create_dir_all)
        .and_then(|()| std::fs::write(path, format!("{}\n", report.trim_end())))
        .map_err(|error| no_verdict(format!("cannot write {}: {error}", path.display())))
}

fn format_of(path: &Path) -> Option<Format> {
    match path.extension()?.to_str()?.to_lowercase().as_str() {
        "html" | "htm" => Some(Format::Html),
        "xml" => Some(Format::Junit),
        "md" | "markdown" => Some(Format::Markdown),
        "json" => Some(Format::Json),
        _ => None,
    }
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    matches!((a.canonicalize(), b.canonicalize()), (Ok(a), Ok(b)) if a == b)
}

fn expand(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    for path in paths {
        let found = if path.is_dir() { results::in_folder(path) } else { Ok(vec![path.clone()]) };
        match found.map_err(|error| unreadable(path, error))? {
            found if found.is_empty() => return Err(usage(format!("{} has no .json file", path.display()))),
            found => files.extend(found),
        }
    }
    Ok(files)
}

/// A file that cannot be read is never left out: it may be the one that failed.
fn merge(files: &[PathBuf]) -> Result<Saved, Error> {
    let (mut merged, mut seen): (Option<Saved>, Vec<Value>) = (None, Vec::new());
    for file in files {
        let document: Value = json::load(file).map_err(|error| match error.kind() {
            ErrorKind::InvalidData | ErrorKind::UnexpectedEof => unreadable(file, format!("it is not JSON: {error}")),
            _ => unreadable(file, error),
        })?;
        if seen.contains(&document) {
            continue;
        }
        let saved = Saved::parse(&document).map_err(|error| unreadable(file, error))?;
        seen.push(document);
        match &mut merged {
            Some(merged) => merged.merge(saved).map_err(|mismatch| {
                usage(format!("cannot merge {} and {}: {mismatch}", files[0].display(), file.display()))
            })?,
            None => merged = Some(saved),
        }
    }
    merged.ok_or_else(|| usage("there is no result to report"))
}

fn unreadable(path: &Path, why: impl std::fmt::Display) -> Error {
    usage(format!("cannot read {}: {why}", path.display()))
}
