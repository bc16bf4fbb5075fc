//! The script that decides each reply, and the seeded noise that it is handed.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};
use tokio_util::sync::CancellationToken;

use super::ModelOptions;
use super::request::{PREAMBLE_END, Request};
use crate::sandbox::pipeline::text;
use crate::script::{self, Diagnostic, Script, Watchdog};

const ENTRY: &str = "reply";

/// The lines in which gh-aw's preamble names the triggering item.
static TRIGGER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"-number\*\*: #[0-9]+").expect("the pattern is valid"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reply {
    #[serde(default)]
    pub text: String,
    #[serde(default)]
    pub calls: Vec<Call>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Call {
    pub name: String,
    pub input: Map<String, Value>,
}

pub struct Turn {
    /// `CONVERSATION_TURN`. The engine sends it back in call ids, which is how a conversation is known again.
    pub id: String,
    pub reply: Reply,
}

pub struct Behaviour {
    script: Script,
    watchdog: Watchdog,
    seed: u64,
    noise: f64,
    /// How many conversations each prompt has had, by its hash.
    begun: HashMap<u64, u64>,
}

impl Behaviour {
    pub fn load(options: &ModelOptions, stop: CancellationToken) -> Result<Self, Diagnostic> {
        let (mut engine, watchdog) = (script::engine(), Watchdog::new());
        watchdog.guard(&mut engine, move || stop.is_cancelled());
        engine.register_static_module("text", text::module().into());
        let script = Script::load(engine, &options.root, &options.script)?;
        if !script.defines(ENTRY, 1) {
            return Err(Diagnostic::new(format!("{} must define `fn {ENTRY}(conversation)`", options.script)));
        }
        Ok(Self { script, watchdog, seed: options.seed, noise: options.noise, begun: HashMap::new() })
    }

    pub fn turn(&mut self, request: &Request) -> Result<Turn, Diagnostic> {
        let conversation = self.conversation(request);
        let mut random = fastrand::Rng::with_seed(conversation);
        let view = json!({
            "prompt": request.prompt(),
            "model": request.model,
            "tools": request.tools.iter().map(|tool| tool.name.as_str()).collect::<Value>(),
            "turn": request.turn(),
            "results": request.results(),
            "slip": (random.f64() < self.noise).then(|| random.u32(..)),
        });
        let view = rhai::serde::to_dynamic(view).map_err(|error| Diagnostic::new(error.to_string()))?;
        self.watchdog.reset();
        let value = self.script.call(ENTRY, (view,))?;
        self.watchdog.check()?;
        let reply = serde_json::to_value(&value).and_then(serde_json::from_value);
        let reply = reply.map_err(|error| Diagnostic::new(format!("`{ENTRY}` returned something invalid: {error}")))?;
        Ok(Turn { id: format!("{conversation:016x}_{}", request.turn()), reply })
    }

    /// The number that a conversation's noise follows from.
    fn conversation(&mut self, request: &Request) -> u64 {
        let known = request.first_call_id().and_then(|id| u64::from_str_radix(id.split('_').nth(1)?, 16).ok());
        known.unwrap_or_else(|| {
            // The rest of the preamble holds a scratch path and the time, which no two samples share.
            let (preamble, authored) = request.prompt().split_once(PREAMBLE_END).unwrap_or(("", request.prompt()));
            let trigger: String = TRIGGER.find_iter(preamble).map(|found| found.as_str()).collect();
            let prompt = hash(&format!("{trigger} {authored}"));
            let begun = self.begun.entry(prompt).or_default();
            *begun += 1;
            hash(&format!("{} {prompt} {begun}", self.seed))
        })
    }
}

/// Unlike the standard hasher's, its values outlast a compiler upgrade, and so does what a seed means.
fn hash(text: &str) -> u64 {
    Sha256::digest(text).iter().take(8).fold(0, |hash, byte| hash << 8 | u64::from(*byte))
}
