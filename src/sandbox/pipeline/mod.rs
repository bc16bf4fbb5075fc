//! The pipeline script, which says what each event starts and what each job does.

mod github;
mod host;
mod switches;
pub mod text;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use jiff::Timestamp;
use rhai::{Dynamic, FuncArgs};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::actions::{self, Due, Outcome, RunPlan, Turn};
use super::model::{Event, PIPELINE_APP, Payload, Setting, after};
use super::world::Shared;
use super::{Error, Options, SECOND_STAGING, STAGING};
use crate::script::{self, Diagnostic, Script, Watchdog};
use host::Host;
use switches::Switches;

/// What the script's `describe` returns.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Description {
    faults: Vec<String>,
    variations: Vec<String>,
    schedule_minutes: Option<std::num::NonZeroU16>,
}

/// What the script's `set_up` returns.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Provisions {
    labels: Vec<String>,
    variables: BTreeMap<String, String>,
    secrets: BTreeMap<String, String>,
}

pub struct Pipeline {
    script: Script,
    watchdog: Watchdog,
    host: Rc<Host>,
}

impl Pipeline {
    /// Loads the script that `options` names, if any, and sets the staging repositories up for it.
    pub fn load(options: &Options, world: &Shared, stop: &CancellationToken) -> Result<Option<Self>, Error> {
        let Some(path) = &options.pipeline else {
            return if options.fault.is_none() && options.variations.is_empty() {
                Ok(None)
            } else {
                Err(Error::NoPipeline)
            };
        };
        let (mut engine, watchdog, host) = (script::engine(), Watchdog::new(), Rc::new(Host::new(world.clone())));
        let stop = stop.clone();
        watchdog.guard(&mut engine, move || stop.is_cancelled());
        engine.register_static_module("sandbox", host::module(&host, options.root.clone()).into());
        engine.register_static_module("github", github::module(&host).into());
        engine.register_static_module("text", text::module().into());
        let pipeline = Self { script: Script::load(engine, &options.root, path)?, watchdog, host };

        for (function, parameter) in [("on_event", "event"), ("on_job", "run")] {
            if !pipeline.script.defines(function, 1) {
                return Err(Diagnostic::new(format!("{path} must define `fn {function}({parameter})`")).into());
            }
        }
        let description: Description = pipeline.call_if_defined("describe")?;
        pipeline.host.switches.replace(Switches::new(options, description.faults, description.variations)?);
        pipeline.provision(&pipeline.call_if_defined("set_up")?)?;
        if let Some(minutes) = description.schedule_minutes {
            let every_seconds = u32::from(minutes.get()) * 60;
            for repo in &mut world.lock().repos {
                repo.agenda.add(after(repo.now, every_seconds), Due::Schedule { every_seconds });
            }
        }
        Ok(Some(pipeline))
    }

    fn provision(&self, provisions: &Provisions) -> Result<(), Diagnostic> {
        let mut world = self.host.world.lock();
        for repo in world.repos.iter_mut().filter(|repo| [STAGING, SECOND_STAGING].contains(&repo.full_name.as_str())) {
            let labels = repo.ensure_labels(&provisions.labels);
            labels.map_err(|refusal| Diagnostic::new(format!("`set_up` names a bad label: {}", refusal.reason())))?;
            let now = repo.now;
            let setting = |(name, value): (&String, &String)| (name.to_uppercase(), Setting::new(value.clone(), now));
            repo.variables.extend(provisions.variables.iter().map(setting));
            repo.secrets.extend(provisions.secrets.iter().map(setting));
        }
        Ok(())
    }

    /// Does all that is due up to `limit`. The world is unlocked while the script runs, so that it can read it.
    pub fn run_until(&self, limit: Timestamp) -> Result<(), Diagnostic> {
        loop {
            let Some((index, due)) = self.host.world.lock().take_due(limit) else { return Ok(()) };
            self.host.repo.set(index);
            match due {
                Due::Event(event) => self.deliver(&event)?,
                Due::Appear(event, plan) => self.host.with_repo(|repo| actions::appear(repo, event, *plan)),
                Due::Resume(turn) => self.resume(turn)?,
                Due::Schedule { every_seconds } => self.host.with_repo(|repo| {
                    repo.emit(&PIPELINE_APP, "schedule", "", Payload::default());
                    repo.agenda.add(after(repo.now, every_seconds), Due::Schedule { every_seconds });
                }),
            }
        }
    }

    fn deliver(&self, event: &Arc<Event>) -> Result<(), Diagnostic> {
        self.host
            .switches
            .borrow_mut()
            .deploy(&event.deployment)
            .map_err(|error| Diagnostic::new(error.to_string()))?;
        let plans: Vec<RunPlan> = self.call("on_event", (argument(&**event)?,))?;
        self.host.with_repo(|repo| plans.into_iter().for_each(|plan| actions::trigger(repo, event, plan)));
        Ok(())
    }

    fn resume(&self, turn: Turn) -> Result<(), Diagnostic> {
        let Some(job) = self.host.with_repo(|repo| actions::resume(repo, turn)) else { return Ok(()) };
        let (view, deployment) = self.host.with_repo(|repo| {
            let run = &repo.runs[turn.run];
            let view = json!({
                "workflow": run.workflow, "job": job.name, "input": job.input, "event": *run.event,
                "url": repo.run_url(run), "failed": run.has_failed_job(),
            });
            (view, run.event.deployment.clone())
        });
        self.host.switches.borrow_mut().deploy(&deployment).map_err(|error| Diagnostic::new(error.to_string()))?;
        let outcome: Outcome = self.call("on_job", (argument(&view)?,))?;
        self.host.with_repo(|repo| actions::answer(repo, turn, *job, outcome));
        Ok(())
    }

    fn call_if_defined<T: DeserializeOwned + Default>(&self, function: &str) -> Result<T, Diagnostic> {
        if self.script.defines(function, 0) { self.call(function, ()) } else { Ok(T::default()) }
    }

    /// Calls a function of the script and checks what it returns. `()` stands for the default.
    fn call<T: DeserializeOwned + Default>(&self, function: &str, arguments: impl FuncArgs) -> Result<T, Diagnostic> {
        self.watchdog.reset();
        let value = self.script.call(function, arguments)?;
        self.watchdog.check()?;
        // Through JSON, whose errors name the key that is wrong.
        let parsed = serde_json::to_value(&value).and_then(serde_json::from_value::<Option<T>>);
        let invalid = |error| Diagnostic::new(format!("`{function}` returned something invalid: {error}\n{value:?}"));
        parsed.map(Option::unwrap_or_default).map_err(invalid)
    }
}

fn argument(value: &impl Serialize) -> Result<Dynamic, Diagnostic> {
    rhai::serde::to_dynamic(value).map_err(|error| Diagnostic::new(error.to_string()))
}
