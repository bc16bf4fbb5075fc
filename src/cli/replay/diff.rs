//! `spectacles replay diff`.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde_json::json;

use crate::cli::exit::{Error, Exit, Outcome, usage};
use crate::cli::output;
use crate::diff::{Difference, Severity, share_trigger};
use crate::ghaw;
use crate::project::Project;
use crate::replay::fixture;
use crate::replay::fixture::input::{About, CASE_FILE};
use crate::replay::policy::{self, Policy};
use crate::script::Source;
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    /// A fixture's output/ folder, or an unzipped `agent` artifact
    baseline: PathBuf,

    /// The output to compare with it
    candidate: PathBuf,

    /// The Rhai policy [default: the baseline fixture's policy.rhai, or else stdlib's]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,

    /// Exit 1 if there is a difference
    #[arg(long)]
    fail_on_change: bool,

    /// Print the differences as JSON
    #[arg(long)]
    json: bool,
}

pub fn main(args: &Args, project: &Project) -> Outcome {
    let beside = case_of(&args.baseline).map(|case| case.join(policy::FILE)).filter(|file| file.is_file());
    let source = args.policy.clone().or(beside).map(|file| read_policy(&file, project)).transpose()?;
    let policy = Policy::new(&project.root, source.as_ref()).map_err(Error::of_problems)?;

    let unreadable =
        |folder: &Path, reason: String| usage(format!("cannot read the output in {}: {reason}", folder.display()));
    let gather = |folder: &Path| ghaw::output::gather(folder).map_err(|error| unreadable(folder, error.to_string()));
    let (before, after) = (gather(&args.baseline)?, gather(&args.candidate)?);
    // Sanitising changes text, so both sides are read in the same form where they can be.
    let raw = ghaw::output::has_raw_calls(&before) && ghaw::output::has_raw_calls(&after);
    let mut baseline =
        ghaw::output::read(&before, raw, &project.root).map_err(|reason| unreadable(&args.baseline, reason))?;
    let mut candidate =
        ghaw::output::read(&after, raw, &project.root).map_err(|reason| unreadable(&args.candidate, reason))?;
    baseline.trigger = recorded_trigger(&args.baseline)?.or(baseline.trigger);
    candidate.trigger = recorded_trigger(&args.candidate)?.or(candidate.trigger);
    let mut gaps = ghaw::output::gaps([
        (&baseline, &args.baseline.to_string_lossy()),
        (&candidate, &args.candidate.to_string_lossy()),
    ]);
    gaps.extend(share_trigger(&mut baseline, &mut candidate));

    let differences = policy.compare(&Rc::new(baseline), &Rc::new(candidate)).map_err(usage)?;
    let changed = policy::is_changed(&differences);
    if args.json {
        output::json(&json!({ "schema": 1, "changed": changed, "differences": differences, "gaps": gaps }));
    } else {
        let lines = differences.iter().map(line).chain(gaps.iter().map(|gap| format!("not compared: {gap}")));
        let verdict = (!changed)
            .then(|| format!("No structural difference{}.", if gaps.is_empty() { "" } else { " in the rest" }));
        output::out(&lines.chain(verdict).collect::<Vec<_>>().join("\n"));
    }
    Ok(if changed && args.fail_on_change { Exit::Failed } else { Exit::Passed })
}

/// The folder of the case whose baseline `output` is.
fn case_of(output: &Path) -> Option<PathBuf> {
    let output = output.canonicalize().ok().filter(|folder| folder.ends_with(fixture::OUTPUT_FOLDER))?;
    output.parent().map(Path::to_owned)
}

fn recorded_trigger(output: &Path) -> Result<Option<u64>, Error> {
    let file = case_of(output).map(|case| case.join(fixture::INPUT_FOLDER).join(CASE_FILE));
    let Some(file) = file.filter(|file| file.is_file()) else { return Ok(None) };
    let about = text::read(&file).map_err(|error| usage(format!("cannot read {}: {error}", file.display())))?;
    Ok(About::parse(&about, &file.to_string_lossy()).map_err(usage)?.trigger)
}

fn read_policy(file: &Path, project: &Project) -> Result<Source, Error> {
    let unreadable = |error: std::io::Error| usage(format!("cannot read {}: {error}", file.display()));
    let real = file.canonicalize().map_err(unreadable)?;
    let name = real.strip_prefix(&project.root).unwrap_or(&real).to_string_lossy().into_owned();
    Ok(Source { name, text: text::read(&real).map_err(unreadable)? })
}

fn line(difference: &Difference) -> String {
    let mark = match difference.severity {
        Severity::High => " (high)",
        Severity::Normal => "",
        Severity::Note => " (note)",
    };
    format!("- {}{mark}", difference.message.replace('\n', " "))
}
