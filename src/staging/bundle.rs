//! A deployment as a file, so that one job can compile it and another, which has the secrets, can deploy it.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

use super::{Deployment, Error, Result};
use crate::project::files::{self, File};

const SCHEMA: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Bundle {
    schema: u32,
    commit: Option<String>,
    files: BTreeMap<String, Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    base64: String,
    executable: bool,
}

impl Deployment {
    pub fn to_bundle(&self) -> Bundle {
        let entry = |file: &File| Entry { base64: STANDARD.encode(&file.bytes), executable: file.executable };
        Bundle {
            schema: SCHEMA,
            commit: self.commit.clone(),
            files: self.files.iter().map(|(path, file)| (path.clone(), entry(file))).collect(),
        }
    }

    /// `commit` is the one that the bundle must have been made from, if that is known.
    pub fn from_bundle(bundle: Bundle, commit: Option<&str>) -> Result<Self> {
        let refuse = |reason: String| Error::Setup(format!("the prepared workflows {reason}"));
        if bundle.schema != SCHEMA {
            return Err(refuse(format!("have format {}; upgrade spectacles", bundle.schema)));
        }
        if let Some(commit) = commit.filter(|commit| bundle.commit.as_deref() != Some(commit)) {
            return Err(refuse(format!("are not those of the commit {commit}")));
        }
        let file = |(path, entry): (String, Entry)| {
            let is_in_place = files::join("", &path).as_ref() == Some(&path)
                && [".github/", ".agents/"].iter().any(|top| path.starts_with(top));
            let bytes = STANDARD
                .decode(entry.base64)
                .ok()
                .filter(|_| is_in_place)
                .ok_or_else(|| refuse(format!("hold a bad file, {path}")))?;
            Ok((path, File { bytes, executable: entry.executable }))
        };
        Ok(Self { commit: bundle.commit, files: bundle.files.into_iter().map(file).collect::<Result<_>>()? })
    }
}
