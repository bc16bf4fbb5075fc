//! The flags that say how to sample, and the run that they lead to.

use std::num::NonZeroUsize;
use std::path::Path;

use crate::cli::exit::{Error, Exit, no_verdict, usage};
use crate::cli::signals::Signals;
use crate::cli::target::variable;
use crate::cli::{Context, output};
use crate::project::{Project, Revision, files, json};
use crate::replay::cache::Cache;
use crate::replay::candidate::Candidate;
use crate::replay::fixture;
use crate::replay::plan::Plan;
use crate::replay::result::{CaseResult, ReplayResult, Target};
use crate::replay::run::Sampler;
use crate::replay::sample::Runner;
use crate::sandbox::{self, Model, ModelOptions};
use crate::text;

#[derive(Default, clap::Args)]
pub struct Sampling {
    /// How many samples to take before calling a case unchanged [default: 1]
    #[arg(long, value_name = "N")]
    samples: Option<NonZeroUsize>,

    /// The most to spend, in dollars [default: replay.budget_usd, or 10]
    #[arg(long, value_name = "USD", value_parser = text::parse_dollars)]
    budget: Option<f64>,

    /// How many samples run at once, if the budget covers their caps [default: 4]
    #[arg(long, value_name = "N")]
    max_parallel: Option<NonZeroUsize>,

    /// Show the plan and an estimate, and run nothing
    #[arg(long)]
    pub dry_run: bool,

    /// Take new samples even where the cache has them
    #[arg(long)]
    no_cache: bool,

    /// Use the scripted model and the built-in engine
    #[arg(long, help_heading = "Scripted model")]
    sandbox: bool,

    /// The seed of its noise
    #[arg(long, value_name = "N", default_value_t = 0, requires = "sandbox", help_heading = "Scripted model")]
    seed: u64,

    /// How often it drops a random section, from 0 to 1
    #[arg(long, value_name = "P", default_value_t = 0.0, requires = "sandbox", help_heading = "Scripted model")]
    noise: f64,
}

impl Sampling {
    pub fn within(budget_usd: f64) -> Self {
        Self { budget: Some(budget_usd), ..Self::default() }
    }

    /// Replays `plan`, and leaves what can be accepted in `candidates`. Also gives the signal that cut it short.
    pub fn run(
        &self,
        plan: Plan,
        head: &Revision,
        project: &Project,
        candidates: &Path,
        context: &Context,
    ) -> Result<(ReplayResult, Option<Exit>), Error> {
        let signals = Signals::listen(context.runtime.handle()).map_err(no_verdict)?;
        let model = self.is_sandboxed(project).then(|| self.start_model(project, context)).transpose()?;
        let sampler = Sampler {
            runner: Runner {
                runtime: context.runtime.handle().clone(),
                root: project.root.clone(),
                config: project.config.clone(),
                stop: signals.stop.clone(),
                scripted_model: model.as_ref().map(|model| model.url().to_owned()),
            },
            cache: Cache { folder: project.scratch("cache").map_err(no_verdict)?, refresh: self.no_cache },
            model_source: self.model_source(project),
            samples: self.samples.map_or(1, NonZeroUsize::get),
            budget_usd: self.budget.unwrap_or(project.config.replay.budget_usd()),
            width: self.max_parallel.map_or(4, NonZeroUsize::get),
            announce: &output::err,
        };
        let cases = match self.dry_run {
            true => plan.jobs.iter().map(|job| sampler.estimate(job)).collect(),
            false => sample(&sampler, &plan, candidates)?,
        };
        if let Some(error) = model.as_ref().and_then(Model::error) {
            return Err(usage(format!("the scripted model's script failed: {error}")));
        }
        let target = if model.is_some() { Target::Sandbox } else { Target::Engine };
        Ok((ReplayResult::new(target, head, plan, cases, sampler.budget_usd), signals.exit()))
    }

    fn is_sandboxed(&self, project: &Project) -> bool {
        self.sandbox || project.config.replay.is_sandboxed()
    }

    fn start_model(&self, project: &Project, context: &Context) -> Result<Model, Error> {
        if !(0.0..=1.0).contains(&self.noise) {
            return Err(usage("--noise must be between 0 and 1"));
        }
        let options = ModelOptions {
            root: project.root.clone(),
            script: model_script(project),
            seed: self.seed,
            noise: self.noise,
        };
        Model::start(context.runtime.handle(), options).map_err(usage)
    }

    fn model_source(&self, project: &Project) -> String {
        if !self.is_sandboxed(project) {
            return variable("ANTHROPIC_BASE_URL").unwrap_or_default();
        }
        let script = model_script(project);
        let folder =
            files::tree(&project.root, script.rsplit_once('/').map_or("", |(folder, _)| folder)).unwrap_or_default();
        let scripts = folder.into_iter().filter(|(path, _)| path.ends_with(".rhai")).map(|(_, file)| file.bytes);
        format!("{script} {} {} {}", fixture::hash(scripts), self.seed, self.noise)
    }
}

fn model_script(project: &Project) -> String {
    project.config.sandbox.model.clone().unwrap_or_else(|| sandbox::MODEL.to_owned())
}

fn sample(sampler: &Sampler, plan: &Plan, folder: &Path) -> Result<Vec<CaseResult>, Error> {
    let mut uncached = plan.jobs.iter().filter(|job| sampler.needs_engine(job));
    uncached.try_for_each(|job| sampler.runner.check(&job.agent)).map_err(|failure| no_verdict(failure.message))?;
    let mut cases = Vec::new();
    for (case, candidate) in sampler.run(plan).map_err(no_verdict)? {
        // An older candidate must not outlive the report that it belonged to.
        let path = Candidate::path(folder, &case.agent, &case.case);
        match candidate {
            Some(candidate) => json::save(&path, &candidate),
            None if path.exists() => std::fs::remove_file(&path),
            None => Ok(()),
        }
        .map_err(|error| no_verdict(format!("cannot write {}: {error}", path.display())))?;
        cases.push(case);
    }
    Ok(cases)
}
