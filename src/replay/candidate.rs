//! The sample that a reviewer saw, kept beside the baseline until it is accepted or rejected.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::cache::Kept;
use super::fixture::input::{About, CASE_FILE};
use super::fixture::{self, Case};
use super::plan::Job;
use crate::project::files::{self, File, Tree};
use crate::project::json;
use crate::yaml::{self, Scalar};

pub const FOLDER: &str = "candidates";
const SCHEMA: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Candidate {
    schema: u32,
    pub agent: String,
    pub case: String,
    pub prompt_hash: String,
    input_hash: String,
    /// Whether the sandbox's scripted model made it.
    is_scripted: bool,
    /// Whether a real model is known to have made it. Behind another base URL there could be anything.
    #[serde(default)]
    is_real: bool,
    engine: Option<String>,
    sample: Kept,
}

impl Candidate {
    pub fn new(job: &Job, sample: Kept, is_scripted: bool, is_real: bool) -> Self {
        Self {
            schema: SCHEMA,
            agent: job.name.clone(),
            case: job.case.name.clone(),
            prompt_hash: fixture::prompt_hash(&job.prompt),
            input_hash: job.case.input_hash(),
            is_scripted,
            is_real,
            engine: (!is_scripted).then(|| job.agent.engine_id().to_owned()),
            sample,
        }
    }

    pub fn path(folder: &Path, agent: &str, case: &str) -> PathBuf {
        folder.join(format!("{}.json", fixture::hash([agent, case])))
    }

    /// Every candidate in `folder`, by agent and case.
    pub fn all_in(folder: &Path) -> io::Result<Vec<Self>> {
        let mut candidates = Vec::new();
        for entry in folder.read_dir()? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "json") {
                let unreadable = |reason: String| io::Error::other(format!("{}: {reason}", path.display()));
                let document = json::load(&path).map_err(|error| unreadable(error.to_string()))?;
                candidates.push(Self::from_json(document).map_err(unreadable)?);
            }
        }
        candidates.sort_by(|a, b| (&a.agent, &a.case).cmp(&(&b.agent, &b.case)));
        Ok(candidates)
    }

    pub fn from_json(document: serde_json::Value) -> Result<Self, String> {
        match document["schema"] == SCHEMA {
            true => serde_json::from_value(document).map_err(|error| error.to_string()),
            false => Err(format!("the candidate has format {}; upgrade spectacles", document["schema"])),
        }
    }

    /// The files of `case` with this candidate as its baseline. `prompt` is the agent's prompt as it is now.
    pub fn promote(&self, case: &Case, prompt: &str) -> Result<Tree, String> {
        let (about, name) = (&case.input.about, format!("{}/{}", self.agent, self.case));
        if fixture::prompt_hash(prompt) != self.prompt_hash {
            return Err(format!("the prompt of {} has changed since {name} was replayed; replay it again", self.agent));
        }
        if case.input_hash() != self.input_hash {
            return Err(format!("the input of {name} has changed since it was replayed; replay it again"));
        }
        if self.is_scripted && !about.synthetic {
            return Err(format!(
                "{name} has a real baseline, which a sample of the sandbox's scripted model must not replace"
            ));
        }
        // The file may have come from a job in which an agent had a shell.
        let is_plain = |path: &String| {
            files::join("", path).as_ref() == Some(path) && !path.to_lowercase().split('/').any(|part| part == ".git")
        };
        if !self.sample.output.keys().all(is_plain) {
            return Err(format!("the candidate of {name} has a path that leads outside its fixture"));
        }

        let mut tree = case.files.clone();
        tree.retain(|path, _| !fixture::is_baseline(path));
        tree.extend(fixture::baseline_tree(prompt, &self.sample.tree()));
        // `case.yml` may be hand-written, so it is rewritten only when it would name the wrong author.
        let synthetic = about.synthetic && !self.is_real;
        let has_new_author = about.agent.as_ref().is_some_and(|agent| *agent != self.agent)
            || synthetic != about.synthetic
            || about.engine.as_ref().zip(self.engine.as_ref()).is_some_and(|(old, new)| !old.eq_ignore_ascii_case(new))
            || (!self.is_scripted && self.sample.model.is_some() && self.sample.model != about.model);
        if has_new_author {
            let Kept { model, usd, engine_version, .. } = self.sample.clone();
            let agent = about.agent.as_ref().map(|_| self.agent.clone());
            let (engine, engine_version) = (self.engine.clone().or(about.engine.clone()), engine_version.map(Scalar));
            let about = About { agent, synthetic, engine, engine_version, model, usd, ..about.clone() };
            tree.insert(format!("input/{CASE_FILE}"), File::plain(yaml::to_text(&about)));
        }
        Ok(tree)
    }
}
