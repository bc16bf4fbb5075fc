//! `spectacles new`.

use super::exit::{Exit, Outcome, no_verdict, usage};
use super::output;
use crate::adopt::{self, starter};
use crate::project::{Project, files};
use crate::{sandbox, scenario};

#[derive(clap::Args)]
pub struct Args {
    /// The scenario's name: letters, digits, `-` and `_`
    #[arg(value_parser = plain_name)]
    name: String,

    /// Start from a copy of this scenario [default: a template; with a simulated pipeline of your own, your first scenario]
    #[arg(long, value_name = "NAME")]
    from: Option<String>,
}

/// A name also becomes a job's, an artifact's and a tag's.
fn plain_name(text: &str) -> Result<String, &'static str> {
    let name = text.trim_end_matches(".rhai");
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    is_plain.then(|| name.to_owned()).ok_or("use letters, digits, `-` and `_`, and start with a letter or a digit")
}

pub fn main(args: &Args, project: &Project) -> Outcome {
    let (folder, name) = (project.config.scenarios(), &args.name);
    let (stem, known) = (format!("{folder}/{name}"), scenario::names_in(&project.root.join(&folder)));
    if known.iter().any(|known| known.eq_ignore_ascii_case(name)) || project.root.join(&stem).exists() {
        return Err(usage(format!("{stem} already exists; choose another name")));
    }
    // The template drives the built-in pipeline, and would stall on any other.
    let model = args.from.as_ref().or(known.first().filter(|_| has_own_pipeline(project)));
    let files = match model {
        Some(model) if !known.contains(model) => {
            return Err(usage(format!("there is no scenario `{model}` in {folder}; `spectacles list` shows them")));
        }
        Some(model) => starter::copy(project, &format!("{folder}/{model}"), &stem).map_err(usage)?,
        None => starter::scenario(project, &stem),
    };
    for path in adopt::write_new(&project.root, &files).map_err(no_verdict)? {
        output::out(&format!("wrote {path}"));
    }
    output::out(&format!("\nRun it: spectacles run {name} --sandbox"));
    Ok(Exit::Passed)
}

fn has_own_pipeline(project: &Project) -> bool {
    let path = project.config.sandbox.pipeline.as_deref().unwrap_or(sandbox::PIPELINE);
    let built_in = files::embedded_tree(files::BUILT_IN, sandbox::PIPELINE);
    files::read(&project.root, path).is_ok_and(|own| built_in.values().all(|file| file.bytes != own.as_bytes()))
}
