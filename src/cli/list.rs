//! `spectacles list`.

use serde::Serialize;
use serde_json::json;

use super::exit::{Error, Exit, Outcome, usage};
use super::output;
use crate::project::{Project, Revision};
use crate::replay::fixture::{self, Case};
use crate::replay::record;
use crate::scenario;

#[derive(clap::Args)]
pub struct Args {
    /// Print the lists as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Entry {
    name: String,
    /// `None` if it has a problem.
    description: Option<String>,
    /// Of a fixture: whether its baseline came from anything but a real model.
    #[serde(skip_serializing_if = "Option::is_none")]
    synthetic: Option<bool>,
}

pub fn main(args: &Args, project: &Project) -> Outcome {
    let (scenarios, fixtures) = (scenarios(project), fixtures(project)?);
    if args.json {
        output::json(&json!({ "schema": 1, "scenarios": scenarios, "fixtures": fixtures }));
    } else {
        let config = &project.config;
        output::out(&section("Scenarios", &config.scenarios(), &scenarios, "spectacles new NAME"));
        output::out("");
        output::out(&section("Replay fixtures", &config.replay.fixtures(), &fixtures, &record::command("AGENT")));
    }
    Ok(Exit::Passed)
}

fn scenarios(project: &Project) -> Vec<Entry> {
    let folder = project.root.join(project.config.scenarios());
    let entry = |name: String| {
        let scenario = scenario::survey(project, &[folder.join(&name)]).scenarios.pop();
        Entry { name, description: scenario.map(|scenario| scenario.description), synthetic: None }
    };
    scenario::names_in(&folder).into_iter().map(entry).collect()
}

fn fixtures(project: &Project) -> Result<Vec<Entry>, Error> {
    let (revision, config) = (Revision::WorkingTree(project.root.clone()), &project.config.replay);
    let mut entries = Vec::new();
    for set in fixture::sets(&revision, config).map_err(usage)? {
        for folder in fixture::case_folders(&revision, config, &set).map_err(usage)? {
            let about = Case::read(&revision, &folder, &project.root).ok().map(|case| case.input.about);
            entries.push(Entry {
                name: format!("{set}/{}", folder.rsplit('/').next().unwrap_or_default()),
                synthetic: about.as_ref().map(|about| about.synthetic),
                description: about.map(|about| about.description.unwrap_or_default()),
            });
        }
    }
    Ok(entries)
}

fn section(title: &str, folder: &str, entries: &[Entry], command: &str) -> String {
    if entries.is_empty() {
        return format!("{title} in {folder}/: none. Add one with `{command}`.");
    }
    let width = entries.iter().map(|entry| entry.name.chars().count()).max().unwrap_or(0);
    let lines = entries.iter().map(|entry| {
        let description = entry.description.as_deref().unwrap_or("(has a problem: see `spectacles check`)");
        let mark = if entry.synthetic == Some(true) { " (synthetic)" } else { "" };
        format!("\n  {:width$}  {}{mark}", entry.name, description.trim().replace('\n', " ")).trim_end().to_owned()
    });
    format!("{title} in {folder}/:{}", lines.collect::<String>())
}
