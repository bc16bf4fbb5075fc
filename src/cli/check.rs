//! `spectacles check`.

use serde_json::json;

use super::exit::{Error, Exit, Outcome, no_verdict, usage};
use super::{Context, output};
use crate::check::{self, Findings};
use crate::project::{CONFIG_FILE, Project};
use crate::sandbox::{self, Model, ModelOptions, Sandbox};
use crate::text::count;

#[derive(clap::Args)]
pub struct Args {
    /// Print the problems as JSON
    #[arg(long)]
    json: bool,
}

pub fn main(args: &Args, context: &Context) -> Outcome {
    let (mut findings, project) = check::project(&context.root);
    if let Some(project) = &project {
        check_simulation(project, context, &mut findings)?;
    }
    let Findings { mut problems, scenarios, agents, cases, .. } = findings;
    if problems.is_empty() && scenarios + agents + cases == 0 {
        return Err(usage(format!(
            "{} has no scenarios or agents; start with `spectacles init`",
            context.root.display()
        )));
    }
    problems.sort_by(|a, b| (&a.file, a.line, a.column).cmp(&(&b.file, b.line, b.column)));
    if args.json {
        let checked = json!({ "scenarios": scenarios, "agents": agents, "fixtures": cases });
        output::json(&json!({ "schema": 1, "checked": checked, "problems": problems }));
    } else {
        problems.iter().for_each(|problem| output::out(&format!("{problem}\n")));
        let found = if problems.is_empty() { "No problems".to_owned() } else { count(problems.len(), "problem") };
        let rest = match project {
            Some(_) => format!(", {} and {}", count(agents, "agent"), count(cases, "replay fixture")),
            None => format!(". Agents and fixtures are checked once {CONFIG_FILE} can be read"),
        };
        output::out(&format!("{found} in {}{rest}.", count(scenarios, "scenario")));
    }
    Ok(if problems.is_empty() { Exit::Passed } else { Exit::Usage })
}

/// The sandbox checks its two scripts as it starts.
fn check_simulation(project: &Project, context: &Context, findings: &mut Findings) -> Result<(), Error> {
    let (root, config) = (&project.root, &project.config.sandbox);
    let pipeline = config.pipeline.as_deref().unwrap_or(sandbox::PIPELINE);
    let model = config.model.as_deref().unwrap_or(sandbox::MODEL);
    let options = sandbox::Options {
        root: root.clone(),
        pipeline: Some(pipeline.to_owned()),
        fault: None,
        variations: Vec::new(),
        seed: 0,
        real_time: false,
        port: 0,
    };
    let model_options = ModelOptions { root: root.clone(), script: model.to_owned(), seed: 0, noise: 0.0 };
    let failures = [
        (pipeline, Sandbox::start(context.runtime.handle(), options).err()),
        (model, Model::start(context.runtime.handle(), model_options).err()),
    ];
    for (script, failure) in failures {
        match failure {
            Some(sandbox::Error::Script(problem) | sandbox::Error::ModelScript(problem)) => {
                findings.add(problem, if root.join(script).exists() { script } else { CONFIG_FILE });
            }
            Some(error) => return Err(no_verdict(error)),
            None => {}
        }
    }
    Ok(())
}
