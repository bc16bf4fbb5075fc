//! A run's artifacts, sorted by the agent that uploaded them.

use std::collections::HashSet;
use std::io::{self, Read};
use std::path::Path;

use serde::Deserialize;

use super::Error;
use crate::ghaw::artifacts::{self, name_of};
use crate::ghaw::output;
use crate::github::Repo;
use crate::project::files::{File, Tree};
use crate::text;

pub const LOG: &str = "agent-stdio.log";
pub const GATEWAY_LOG: &str = "rpc-messages.jsonl";
const INFO: &str = "aw_info.json";
const PROMPT: &str = "prompt.txt";
const USAGE: [&str; 3] = ["token-usage.jsonl", "token_usage.jsonl", "agent_usage.json"];
/// The one folder of `/tmp/gh-aw/` that is uploaded whatever it holds.
const SCRATCH: &str = "agent/";
const MAX_KEPT_BYTES: u64 = 512 << 20;

/// The artifacts that hold a part of a recording, over the versions of gh-aw.
const NAMES: [&str; 8] =
    ["activation", "agent", "info", "prompt", "agent-artifacts", "safe-output", "agent-output", "firewall-audit-logs"];

/// What one agent's jobs uploaded, by path inside its artifact.
pub struct Upload {
    key: String,
    pub files: Tree,
}

/// `aw_info.json`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Info {
    pub workflow_name: Option<String>,
    pub engine_id: Option<String>,
    pub agent_version: Option<String>,
    pub model: Option<String>,
    pub repository: Option<String>,
    pub sha: Option<String>,
    pub run_id: Option<u64>,
    pub run_attempt: Option<String>,
}

#[derive(Default)]
struct Collector {
    files: Vec<(String, Vec<u8>)>,
    bytes: u64,
}

/// The uploads of a run, oldest first.
pub fn download(repo: &Repo, run: u64) -> Result<Vec<Upload>, Error> {
    let (mut listed, mut collector) = (repo.artifacts(run)?, Collector::default());
    listed.retain(|artifact| !artifact.expired && NAMES.contains(&artifacts::split_name(&artifact.name).1));
    listed.sort_by_key(|artifact| artifact.id);
    for artifact in listed {
        if let Some(zip) = repo.download_artifact(artifact.id)? {
            artifacts::visit_zip(&artifact.name, zip, &mut |path, file| collector.keep(path, file))
                .map_err(|error| Error::Refused(error.to_string()))?;
        }
    }
    Ok(collector.sort())
}

pub fn read(folder: &Path) -> Result<Vec<Upload>, Error> {
    let mut collector = Collector::default();
    artifacts::visit_folder(folder, &mut |path, file| collector.keep(path, file))
        .map_err(|error| Error::Refused(format!("cannot read {}: {error}", folder.display())))?;
    Ok(collector.sort())
}

impl Collector {
    fn keep(&mut self, path: &str, file: &mut dyn Read) -> io::Result<()> {
        let name = name_of(path);
        let is_scratch = format!("/{path}").contains(&format!("/{SCRATCH}")) && !name.ends_with(".log");
        if is_scratch || output::is_part(path) || [LOG, GATEWAY_LOG, INFO].contains(&name) || USAGE.contains(&name) {
            let mut bytes = Vec::new();
            self.bytes += file.take(MAX_KEPT_BYTES + 1 - self.bytes).read_to_end(&mut bytes)? as u64;
            if self.bytes > MAX_KEPT_BYTES {
                return Err(io::Error::other(format!("the artifacts exceed {} MiB", MAX_KEPT_BYTES >> 20)));
            }
            self.files.push((format!("/{path}"), bytes));
        }
        Ok(())
    }

    /// A file belongs to the outermost folder that has an artifact's name or content, since a download may
    /// have been renamed or flattened, and an artifact has a folder `agent` of its own.
    fn sort(self) -> Vec<Upload> {
        let marks = [LOG, INFO, output::CALLS_FILE, "aw-prompts/prompt.txt"];
        let marked =
            |path: &str| Some(marks.iter().find_map(|mark| path.strip_suffix(mark))?.strip_suffix('/')?.to_owned());
        let roots: HashSet<String> = self.files.iter().filter_map(|(path, _)| marked(path)).collect();
        let key_of = |folder: &str| {
            let (parent, name) = folder.rsplit_once('/').unwrap_or_default();
            match artifacts::split_name(name) {
                (prefix, name) if NAMES.contains(&name) => Some(format!("{parent}/{prefix}")),
                _ => roots.contains(folder).then(|| format!("{folder}/")),
            }
        };
        let mut uploads: Vec<Upload> = Vec::new();
        for (path, bytes) in self.files {
            let place = path.match_indices('/').find_map(|(at, _)| Some((key_of(&path[..at])?, &path[at + 1..])));
            let Some((key, inside)) = place else { continue };
            let index = uploads.iter().position(|upload| upload.key == key).unwrap_or_else(|| {
                uploads.push(Upload { key, files: Tree::new() });
                uploads.len() - 1
            });
            uploads[index].files.insert(inside.to_owned(), File::plain(bytes));
        }
        uploads
    }
}

impl Upload {
    /// The file of that name, wherever this version of gh-aw puts it.
    pub fn file(&self, name: &str) -> Option<&[u8]> {
        let named = self.files.iter().filter(|(path, _)| name_of(path) == name);
        named.min_by_key(|(path, _)| (path.starts_with(SCRATCH), path.len())).map(|(_, file)| file.bytes.as_slice())
    }

    pub fn info(&self) -> Info {
        self.file(INFO).and_then(|bytes| serde_json::from_str(&text::decode(bytes)).ok()).unwrap_or_default()
    }

    pub fn prompt(&self) -> Option<String> {
        self.file(PROMPT).map(text::decode)
    }

    /// What the agent's scratch folder held at the end, by path under `/tmp/gh-aw/`.
    pub fn scratch(&self) -> impl Iterator<Item = (&String, &File)> {
        self.files.iter().filter(|(path, _)| self.is_scratch(path))
    }

    pub fn output_files(&self) -> Tree {
        let parts = self.files.iter().filter(|(path, _)| output::is_part(path) && !self.is_scratch(path));
        parts.map(|(path, file)| (path.clone(), file.clone())).collect()
    }

    fn is_scratch(&self, path: &str) -> bool {
        path.starts_with(SCRATCH) && !self.files.contains_key(&format!("{SCRATCH}{LOG}"))
    }
}
