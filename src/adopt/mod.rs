//! Sets a repository up, and starts new scenarios. What is particular to a pipeline is in `templates/`.

pub mod schema;
pub mod starter;
mod survey;
mod workflows;

use std::io;
use std::path::Path;

use minijinja::value::Serde;
use serde_json::{Value, json};

use crate::project::files::{self, File, Tree};
use crate::project::{CONFIG_FILE, Project, Revision};
use crate::replay::fixture;
use crate::scenario;
use starter::Starters;
use survey::Survey;

/// What `init` would write, and the facts that it rests on.
pub struct Setup {
    pub files: Tree,
    facts: Value,
}

impl Setup {
    pub fn new(project: &Project) -> Result<Self, String> {
        let (config, starters) = (&project.config, Starters::read().map_err(|error| error.to_string())?);
        let survey = Survey::of(project).map_err(|error| error.to_string())?;
        let mut files = workflows::fitted(&config.replay.prompts(), &survey.fragments);
        for (path, schema) in
            [(schema::CONFIG_PATH, schema::config()), (schema::EXPECTATIONS_PATH, schema::expectations())]
        {
            files.insert(path.to_owned(), File::plain(format!("{schema:#}\n")));
        }

        let mut scenarios = scenario::names_in(&project.root.join(config.scenarios()));
        let has_starters = scenarios.is_empty();
        if has_starters {
            files.extend(starters.scenario_files(project));
            scenarios.clone_from(&starters.scenarios);
        }
        let demo = survey.agents.is_empty().then_some(&starters.demo);
        files.extend(demo.into_iter().flat_map(|demo| demo.files(project)));

        let sets = fixture::sets(&Revision::WorkingTree(project.root.clone()), &config.replay)?;
        let is_bare = |agent: &&String| !sets.contains(config.replay.set_of(agent)) && !config.replay.is_exempt(agent);
        let facts = json!({
            "pointer": schema::pointer(schema::CONFIG_PATH, CONFIG_FILE).trim_end(),
            "prompts": config.replay.prompts(),
            "scenario": scenarios.first(),
            "has_starters": has_starters,
            "demo": demo.map(|demo| &demo.agent),
            "without_fixtures": survey.agents.iter().filter(is_bare).collect::<Vec<_>>(),
            "found": survey,
        });
        let config = render(include_str!("../../templates/spectacles.yml.jinja"), &facts)?;
        files.insert(CONFIG_FILE.to_owned(), File::plain(config + "\n"));
        Ok(Self { files, facts })
    }

    /// What was found and written, and the next steps.
    pub fn summary(&self, root: &Path, written: &[String]) -> Result<String, String> {
        // A fixture has many files, and its folder says enough.
        let mut shown: Vec<String> =
            written.iter().map(|path| path.split_inclusive('/').take(4).collect::<String>()).collect();
        shown.dedup();
        let mut facts = self.facts.clone();
        facts["root"] = json!(root.to_string_lossy());
        facts["written"] = json!(shown);
        facts["kept"] = json!(self.files.keys().filter(|path| !written.contains(path)).collect::<Vec<_>>());
        render(include_str!("../../templates/next-steps.txt.jinja"), &facts)
    }
}

/// Writes those of `files` that do not exist, and gives their paths.
pub fn write_new(root: &Path, files: &Tree) -> Result<Vec<String>, String> {
    // A dangling symlink counts as there, since writing would follow it.
    let absent = files.iter().filter(|(path, _)| root.join(path).symlink_metadata().is_err());
    let write = |(path, file): (&String, &File)| {
        let written = files::write_tree(root, &Tree::from([(path.clone(), file.clone())]));
        written.map(|()| path.clone()).map_err(|error: io::Error| format!("cannot write {path}: {error}"))
    };
    absent.map(write).collect()
}

fn render(template: &str, facts: &Value) -> Result<String, String> {
    let mut templates = minijinja::Environment::new();
    // JSON is YAML too, so a name stays one value whatever it holds.
    templates.add_filter("yaml", |value: minijinja::Value| {
        let is_plain = |text: &&str| {
            text.chars().all(|c| c.is_ascii_alphanumeric() || "./_-".contains(c)) && text.contains(['/', '-'])
        };
        let text = value.to_string();
        Some(text.as_str()).filter(is_plain).map_or_else(|| json!(text).to_string(), str::to_owned)
    });
    let rendered = templates.render_str(template, Serde(facts)).map_err(|error| error.to_string())?;
    Ok(rendered.trim_end().to_owned())
}
