//! The tokens that a run used, read from its artifacts.

mod engine_log;
mod proxy_log;

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::artifacts::split_name;
use engine_log::EngineLog;
use proxy_log::ProxyLog;

/// The artifacts that hold usage, over the versions of gh-aw.
const ARTIFACTS: [&str; 6] =
    ["agent", "agent-artifacts", "detection", "threat-detection.log", "firewall-audit-logs", "usage"];

pub const UNKNOWN_MODEL: &str = "unknown";

/// `input` leaves out what was read from or written to the cache.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
}

/// Some tokens of one model, and what they cost if the log says.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    pub model: String,
    pub tokens: Tokens,
    pub engine_usd: Option<f64>,
    pub proxy_usd: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pass {
    Agent,
    Detection,
}

/// What one job used. When it is not `complete`, `usage` is a lower bound.
pub struct JobUsage {
    pub pass: Pass,
    pub usage: Vec<Usage>,
    pub complete: bool,
}

/// Collects the usage in the files of one or more runs.
#[derive(Default)]
pub struct Reader {
    jobs: BTreeMap<(String, Pass), Sources>,
}

#[derive(Default)]
struct Sources {
    engine: Option<EngineLog>,
    proxy: ProxyLog,
    summary: Option<Usage>,
}

pub fn holds_usage(artifact: &str) -> bool {
    ARTIFACTS.contains(&split_name(artifact).1)
}

impl Reader {
    /// Reads one file, if its name is one that holds usage.
    pub fn read(&mut self, path: &str, file: &mut dyn Read) -> io::Result<()> {
        let folders: Vec<&str> = path.split('/').collect();
        let artifact = folders.iter().position(|folder| holds_usage(folder));
        let run = artifact.map_or_else(String::new, |at| folders[..at].join("/") + "/" + split_name(folders[at]).0);
        let is_detection = folders[artifact.unwrap_or(0)..].iter().any(|name| name.contains("detection"));
        let job = (run, if is_detection { Pass::Detection } else { Pass::Agent });
        match folders.last().copied().unwrap_or_default() {
            "agent-stdio.log" | "detection.log" => {
                self.jobs.entry(job).or_default().engine.get_or_insert_default().read(file)
            }
            // Newer versions upload these empty for a job that never ran.
            "token-usage.jsonl" | "token_usage.jsonl" => {
                let mut sources = self.jobs.remove(&job).unwrap_or_default();
                sources.proxy.read(file)?;
                if sources.engine.is_some() || sources.summary.is_some() || !sources.proxy.is_empty() {
                    self.jobs.insert(job, sources);
                }
                Ok(())
            }
            "agent_usage.json" => {
                self.jobs.entry(job).or_default().summary = proxy_log::summary(file);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// One entry for each job that left a log. The sources overlap, so only the best one counts.
    pub fn finish(self) -> Vec<JobUsage> {
        let jobs = self.jobs.into_iter().map(|((_, pass), Sources { engine, proxy, summary })| {
            let (usage, complete) = match (engine.unwrap_or_default(), summary) {
                (engine, _) if engine.is_complete() => (engine.usage(), true),
                _ if !proxy.is_empty() => (proxy.usage(), true),
                (_, Some(summary)) => (vec![summary], true),
                (engine, None) => (engine.usage(), false),
            };
            JobUsage { pass, usage, complete }
        });
        jobs.collect()
    }
}

impl Tokens {
    pub fn total(self) -> u64 {
        [self.input, self.output, self.cache_read, self.cache_write].into_iter().fold(0, u64::saturating_add)
    }
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
        self.cache_read = self.cache_read.saturating_add(other.cache_read);
        self.cache_write = self.cache_write.saturating_add(other.cache_write);
    }
}
