//! Keeps finished samples, so that a push which leaves a prompt alone costs nothing.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::sample::Sample;
use crate::diff::Output;
use crate::project::files::{File, Tree};
use crate::project::json::{load, save};
use crate::{ghaw, text};

const SCHEMA: u32 = 1;

/// A sample as it is kept. Its output is in a fixture's form, so what is compared is what would be accepted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Kept {
    schema: u32,
    pub output: BTreeMap<String, String>,
    pub usd: Option<f64>,
    pub tokens: u64,
    pub model: Option<String>,
    pub engine_version: Option<String>,
    pub misses: Vec<String>,
}

pub struct Cache {
    pub folder: PathBuf,
    /// Makes every look-up miss. What is sampled is still kept.
    pub refresh: bool,
}

impl Kept {
    pub fn new(sample: Sample) -> Self {
        let Sample { output, usd, tokens, model, engine_version, misses } = sample;
        let output = ghaw::output::to_tree(&output).into_iter().map(|(path, file)| (path, text::decode(&file.bytes)));
        Self { schema: SCHEMA, output: output.collect(), usd, tokens, model, engine_version, misses }
    }

    pub fn tree(&self) -> Tree {
        self.output.iter().map(|(path, text)| (path.clone(), File::plain(text.as_str()))).collect()
    }

    pub fn read(&self, trigger: Option<u64>, checkout: &Path) -> Result<Output, String> {
        Ok(Output { trigger, ..ghaw::output::read(&self.tree(), true, checkout)? })
    }
}

impl Cache {
    /// An entry that cannot be read only costs a new sample.
    pub fn get(&self, key: &str) -> Option<Kept> {
        load::<Kept>(&self.path(key)).ok().filter(|kept| kept.schema == SCHEMA && !self.refresh)
    }

    pub fn put(&self, key: &str, kept: &Kept) {
        if let Err(error) = save(&self.path(key), kept) {
            tracing::warn!("cannot cache a sample: {error}");
        }
    }

    fn path(&self, key: &str) -> PathBuf {
        self.folder.join(format!("{key}.json"))
    }
}
