//! The files that a project or a scenario starts with, out of the binary.

use std::collections::BTreeMap;
use std::io;

use include_dir::include_dir;
use serde::Deserialize;

use super::schema;
use crate::project::Project;
use crate::project::files::{self, Embedded, File, Tree};
use crate::scenario::EXPECTATIONS_FILE;
use crate::{text, yaml};

static STARTERS: &Embedded = &[
    ("templates", include_dir!("$CARGO_MANIFEST_DIR/templates")),
    ("scenarios", include_dir!("$CARGO_MANIFEST_DIR/scenarios")),
    ("fixtures/prompt-replay", include_dir!("$CARGO_MANIFEST_DIR/fixtures/prompt-replay")),
];

/// `templates/starters.yml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Starters {
    pub scenarios: Vec<String>,
    pub demo: Demo,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Demo {
    pub agent: String,
    /// Where its sources are in the binary, by their path in the project's folder of prompts.
    sources: BTreeMap<String, String>,
}

impl Starters {
    pub fn read() -> Result<Self, yaml::Error> {
        yaml::parse(include_str!("../../templates/starters.yml"), "templates/starters.yml")
    }

    pub fn scenario_files(&self, project: &Project) -> Tree {
        let folder = project.config.scenarios();
        let files = |name| embedded_scenario(&format!("scenarios/{name}"), &format!("{folder}/{name}"));
        with_pointers(self.scenarios.iter().flat_map(files).collect())
    }
}

impl Demo {
    pub fn files(&self, project: &Project) -> Tree {
        let (config, agent) = (&project.config.replay, &self.agent);
        let cases = files::embedded_tree(STARTERS, &format!("fixtures/prompt-replay/{agent}"));
        let mut tree = moved(cases, &format!("{}/{agent}", config.fixtures()));
        for (path, source) in &self.sources {
            tree.extend(moved(files::embedded_tree(files::BUILT_IN, source), &format!("{}/{path}", config.prompts())));
        }
        tree
    }
}

/// The template's script and fixture folder, at `stem`.
pub fn scenario(project: &Project, stem: &str) -> Tree {
    let tree = embedded_scenario("templates/scenario", stem);
    if project.root.join(schema::EXPECTATIONS_PATH).exists() { with_pointers(tree) } else { tree }
}

/// The project's scenario at `from`, at `stem`. Either its script or its folder may be absent.
pub fn copy(project: &Project, from: &str, stem: &str) -> io::Result<Tree> {
    let mut tree = Tree::new();
    for ending in ["", ".rhai"] {
        let path = project.root.join(format!("{from}{ending}"));
        if path.exists() {
            tree.extend(moved(files::read_tree(&path)?, &format!("{stem}{ending}")));
        }
    }
    Ok(tree)
}

fn embedded_scenario(from: &str, stem: &str) -> Tree {
    let part = |ending| moved(files::embedded_tree(STARTERS, &format!("{from}{ending}")), &format!("{stem}{ending}"));
    ["", ".rhai"].into_iter().flat_map(part).collect()
}

/// Puts a folder's files, or a single file with the empty path, at `to`.
fn moved(tree: Tree, to: &str) -> Tree {
    tree.into_iter().map(|(path, file)| (format!("{to}/{path}").trim_matches('/').to_owned(), file)).collect()
}

fn with_pointers(mut tree: Tree) -> Tree {
    for (path, file) in tree.iter_mut().filter(|(path, _)| path.ends_with(EXPECTATIONS_FILE)) {
        *file = File::plain(schema::pointer(schema::EXPECTATIONS_PATH, path) + text::decode(&file.bytes).as_str());
    }
    tree
}
