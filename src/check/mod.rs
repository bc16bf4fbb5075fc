//! Finds, offline, the mistakes that would otherwise show only in a run.

mod path_filter;
mod problem;
mod replay;

use std::path::{Path, PathBuf};

pub use problem::Problem;

use crate::cost::dollars;
use crate::project::config::{Cost, DeployMode};
use crate::project::{CONFIG_FILE, Config, Project, files, salvage};
use crate::script::{Diagnostic, Location};
use crate::{scenario, text};

pub struct Findings {
    root: PathBuf,
    pub problems: Vec<Problem>,
    pub scenarios: usize,
    pub agents: usize,
    pub cases: usize,
}

/// Checks the project at `root`. Also gives that project, unless its config is beyond reading.
pub fn project(root: &Path) -> (Findings, Option<Project>) {
    let mut findings = Findings { root: root.to_owned(), problems: Vec::new(), scenarios: 0, agents: 0, cases: 0 };
    let config = findings.read_config();
    let is_readable = config.is_some();
    let project = Project { root: root.to_owned(), config: config.unwrap_or_default() };
    findings.check_scenarios(&project);
    // With the wrong folders and names, every agent and fixture would look broken.
    if is_readable {
        findings.check_settings(&project);
        replay::check(&project, &mut findings);
    }
    (findings, is_readable.then_some(project))
}

impl Findings {
    /// Notes a problem once, however many scripts import it. `file` stands in if it names no place.
    pub fn add(&mut self, diagnostic: Diagnostic, file: &str) {
        let problem = Problem::new(diagnostic, &self.root, file);
        if !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
    }

    fn add_at_word(&mut self, file: &str, word: &str, message: String) {
        let text = files::read(&self.root, file).unwrap_or_default();
        self.add(Diagnostic::at(Location::of_word(file, &text, word), message), file);
    }

    fn read_config(&mut self) -> Option<Config> {
        let path = self.root.join(CONFIG_FILE);
        if !path.exists() {
            return Some(Config::default());
        }
        let read = salvage::read(&path, CONFIG_FILE);
        read.errors.iter().for_each(|error| self.add(Diagnostic::of_yaml(error, &read.text), CONFIG_FILE));
        read.value
    }

    /// Settings that are valid one by one, but would stop every run.
    fn check_settings(&mut self, project: &Project) {
        let Config { deploy, staging, cost, .. } = &project.config;
        if deploy.compile.is_some() && deploy.mode != Some(DeployMode::Locks) {
            let message = "nothing compiled would be deployed; add `mode: locks`, or remove `compile`";
            self.add_at_word(CONFIG_FILE, "compile:", message.to_owned());
        }
        if let Err(problem) = project.staging_app() {
            let message = format!("{problem}; name a folder with the files that staging starts from");
            self.add_at_word(CONFIG_FILE, staging.app(), message);
        }
        if cost.daily_usd() < cost.cap_usd() {
            let (daily, cap) = (dollars(cost.daily_usd()), dollars(cost.cap_usd()));
            let message = format!(
                "a run reserves {cap} of a daily {daily}, so none can start; lower `cap_usd` or raise `daily_usd`"
            );
            let key = if cost.daily_usd() == Cost::default().daily_usd() { "cap_usd:" } else { "daily_usd:" };
            self.add_at_word(CONFIG_FILE, key, message);
        }
    }

    fn check_scenarios(&mut self, project: &Project) {
        let folder = project.config.scenarios();
        let names = scenario::names_in(&project.root.join(&folder));
        self.scenarios = names.len();
        for name in &names {
            let survey = scenario::survey(project, &[project.root.join(&folder).join(name)]);
            for problem in survey.problems.into_iter().chain(survey.long_bodies) {
                self.add(problem, &format!("{folder}/{name}.rhai"));
            }
        }
        let actions = &project.config.actions;
        for given in actions.default_scenario.iter().chain(&actions.nightly.scenarios) {
            let name = given.trim_start_matches(&format!("{folder}/")).trim_end_matches('/').trim_end_matches(".rhai");
            if !names.iter().any(|known| known.eq_ignore_ascii_case(name)) {
                let advice = match text::nearest(name, names.iter().map(String::as_str)) {
                    Some(nearest) => format!("the nearest is `{nearest}`"),
                    None => format!("write it with `spectacles new {name}`"),
                };
                self.add_at_word(CONFIG_FILE, given, format!("there is no scenario `{name}` in {folder}; {advice}"));
            }
        }
    }
}
