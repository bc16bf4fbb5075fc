//! Takes the samples that the sampling rule asks for, within the budget.

use std::io;
use std::rc::Rc;

use super::cache::{Cache, Kept};
use super::candidate::Candidate;
use super::edits::Edit;
use super::evidence::{Confidence, Draw, Evidence};
use super::fixture;
use super::plan::{Job, Plan};
use super::policy::{self, Policy};
use super::purse::Purse;
use super::result::{CaseResult, Found, Outcome, outline};
use super::sample::Runner;
use crate::diff::Output;
use crate::ghaw::output::gaps;
use crate::script::workers;

pub struct Sampler<'a> {
    pub runner: Runner,
    pub cache: Cache,
    /// Tells samples of different model servers apart in the cache. Empty for the engine's own.
    pub model_source: String,
    pub samples: usize,
    pub budget_usd: f64,
    pub width: usize,
    pub announce: &'a (dyn Fn(&str) + Sync),
}

/// One case's state between rounds.
struct Trial {
    evidence: Evidence,
    kept: Vec<(Kept, Rc<Output>)>,
    result: CaseResult,
    is_over: bool,
}

enum Drawn {
    Cached(Kept),
    Fresh(Kept),
    Failed { message: String, usd: Option<f64> },
    OverBudget { usd: Option<f64> },
}

impl Sampler<'_> {
    /// Each job's result, and the candidate to review if it has one.
    pub fn run(&self, plan: &Plan) -> io::Result<Vec<(CaseResult, Option<Candidate>)>> {
        let purse = Purse::new(self.budget_usd, self.runner.config.replay.sample_usd());
        let jobs = plan.jobs.as_slice();
        let mut trials: Vec<Trial> = jobs.iter().map(|job| self.trial(job)).collect();
        while let round @ [_, ..] = next_round(jobs, &trials).as_slice() {
            let drawn = workers::map(round, self.width, |(index, draw)| self.draw(&jobs[*index], *draw, &purse))?;
            for ((index, draw), drawn) in round.iter().zip(drawn) {
                self.note(&mut trials[*index], &jobs[*index], &plan.policies[*index], *draw, drawn);
            }
        }
        Ok(jobs.iter().zip(trials).map(|(job, trial)| self.conclude(job, trial)).collect())
    }

    /// What `run` would do if it found no difference, priced by the baseline's recorded cost.
    pub fn estimate(&self, job: &Job) -> CaseResult {
        let cached = (1..=self.samples).filter(|n| self.cache.get(&self.key(job, Draw::Sample(*n))).is_some()).count();
        let usd = if cached == self.samples {
            Some(0.0)
        } else {
            job.case.input.about.usd.map(|usd| usd * (self.samples - cached) as f64)
        };
        CaseResult { outcome: Outcome::Planned, samples: self.samples, cached, usd, ..self.trial(job).result }
    }

    /// Whether replaying `job` has to start its engine.
    pub fn needs_engine(&self, job: &Job) -> bool {
        self.estimate(job).cached < self.samples
    }

    fn trial(&self, job: &Job) -> Trial {
        let result = CaseResult {
            agent: job.name.clone(),
            case: job.case.name.clone(),
            outcome: Outcome::NotReplayed,
            error: None,
            synthetic: job.case.input.about.synthetic,
            model: job.agent.model(&job.case.input),
            differences: Vec::new(),
            samples: 0,
            control: false,
            cut_short: false,
            cached: 0,
            misses: Vec::new(),
            gaps: Vec::new(),
            usd: Some(0.0),
            tokens: 0,
            prompt_hash: fixture::prompt_hash(&job.prompt),
            prompt_diff: Edit::between(&job.case.prompt, &job.prompt).unified,
            baseline_outline: outline(&job.case.baseline),
            candidate_outline: Vec::new(),
        };
        Trial { evidence: Evidence::new(self.samples, job.is_edited()), kept: Vec::new(), result, is_over: false }
    }

    fn key(&self, job: &Job, draw: Draw) -> String {
        let (prompt, number) = prompt_of(job, draw);
        let model = job.agent.model(&job.case.input).unwrap_or_default();
        let configured = self.runner.config.replay.engines.get(job.agent.engine_id());
        let command = configured.map(|entry| fixture::hash(entry.env.iter().chain([&entry.command])));
        fixture::hash([
            fixture::prompt_hash(prompt),
            job.case.input_hash(),
            model,
            job.agent.fingerprint(),
            self.model_source.clone(),
            command.unwrap_or_default(),
            number.to_string(),
        ])
    }

    fn draw(&self, job: &Job, draw: Draw, purse: &Purse) -> Drawn {
        let key = self.key(job, draw);
        if let Some(kept) = self.cache.get(&key) {
            return Drawn::Cached(kept);
        }
        let Some(grant) = purse.reserve(job.case.input.about.usd) else { return Drawn::OverBudget { usd: Some(0.0) } };
        if self.runner.stop.is_cancelled() {
            purse.settle(grant, Some(0.0));
            return Drawn::Failed { message: "interrupted".to_owned(), usd: Some(0.0) };
        }
        let (prompt, number) = prompt_of(job, draw);
        let what = if draw == Draw::Control {
            "the control, with the baseline's prompt".to_owned()
        } else {
            format!("sample {number}")
        };
        (self.announce)(&format!("[{}/{}] running {what}", job.name, job.case.name));
        let outcome = self.runner.run(&job.agent, prompt, &job.case.input, grant);
        purse.settle(grant, outcome.as_ref().map_or_else(|failure| failure.usd, |sample| sample.usd));
        match outcome {
            Ok(sample) => {
                let kept = Kept::new(sample);
                self.cache.put(&key, &kept);
                Drawn::Fresh(kept)
            }
            // It had less than a sample is allowed, so the budget stopped it and not a fault of its own.
            Err(failure)
                if grant < self.runner.config.replay.sample_usd() && failure.usd.is_some_and(|usd| usd >= grant) =>
            {
                Drawn::OverBudget { usd: failure.usd }
            }
            Err(failure) => Drawn::Failed { message: failure.message, usd: failure.usd },
        }
    }

    fn note(&self, trial: &mut Trial, job: &Job, policy: &Policy, draw: Draw, drawn: Drawn) {
        let result = &mut trial.result;
        let (kept, usd) = match drawn {
            Drawn::Cached(kept) => {
                result.cached += 1;
                (Some(kept), Some(0.0))
            }
            Drawn::Fresh(kept) => {
                result.tokens += kept.tokens;
                let usd = kept.usd;
                (Some(kept), usd)
            }
            Drawn::Failed { message, usd } => {
                result.error = Some(message);
                (None, usd)
            }
            Drawn::OverBudget { usd } => (None, usd),
        };
        result.usd = result.usd.zip(usd).map(|(before, now)| before + now);
        let compared = kept.map(|kept| -> Result<(), String> {
            let output = Rc::new(kept.read(job.case.input.about.trigger, &self.runner.root)?);
            let differences = policy
                .compare(&job.case.baseline.clone().into(), &output)
                .map_err(|problem| format!("the policy failed: {problem}"))?;
            trial.evidence.add(draw, differences);
            trial.kept.extend((draw != Draw::Control).then_some((kept, output)));
            Ok(())
        });
        trial.is_over = !matches!(compared, Some(Ok(())));
        trial.result.error = trial.result.error.take().or(compared.and_then(Result::err));
    }

    fn conclude(&self, job: &Job, Trial { evidence, mut kept, result, .. }: Trial) -> (CaseResult, Option<Candidate>) {
        let edit = Edit::between(&job.case.prompt, &job.prompt);
        let differences = evidence.findings().into_iter().map(|finding| Found {
            prompt_lines: if finding.confidence == Confidence::Caused {
                edit.suspects(&finding.difference)
            } else {
                Vec::new()
            },
            difference: finding.difference,
            confidence: finding.confidence,
            seen: finding.seen,
        });
        let outcome = match evidence.samples.as_slice() {
            _ if result.error.is_some() => Outcome::Error,
            [] => Outcome::NotReplayed,
            samples if samples.iter().any(|sample| policy::is_changed(sample)) => Outcome::Changed,
            _ => Outcome::Unchanged,
        };
        let misses = kept.iter().flat_map(|(kept, _)| kept.misses.clone()).collect();
        let reviewed = evidence.representative().map(|index| kept.swap_remove(index));
        let result = CaseResult {
            outcome,
            differences: differences.collect(),
            samples: evidence.samples.len(),
            control: evidence.control.is_some(),
            cut_short: result.error.is_none() && evidence.next().is_some(),
            misses,
            gaps: reviewed
                .as_ref()
                .map(|(_, output)| gaps([(&job.case.baseline, "the baseline"), (output, "the sample")]))
                .unwrap_or_default(),
            model: reviewed.as_ref().and_then(|(kept, _)| kept.model.clone()).or(result.model.clone()),
            candidate_outline: reviewed.as_ref().map(|(_, output)| outline(output)).unwrap_or_default(),
            ..result
        };
        let is_reviewable = outcome == Outcome::Changed || (outcome == Outcome::Unchanged && job.is_edited());
        let (is_scripted, is_real) = (self.runner.scripted_model.is_some(), self.model_source.is_empty());
        (result, reviewed.filter(|_| is_reviewable).map(|(kept, _)| Candidate::new(job, kept, is_scripted, is_real)))
    }
}

fn prompt_of(job: &Job, draw: Draw) -> (&str, usize) {
    match draw {
        Draw::Sample(number) => (&job.prompt, number),
        // No sample has this number. The baseline may itself be an accepted sample, which would control nothing.
        Draw::Control => (&job.case.prompt, 0),
    }
}

/// The draws that are due. While an agent has had none, only such agents get one, so that every agent is
/// covered once before any is repeated.
fn next_round(jobs: &[Job], trials: &[Trial]) -> Vec<(usize, Draw)> {
    let runs = |trial: &Trial| trial.evidence.samples.len() + usize::from(trial.evidence.control.is_some());
    let mut waiting: Vec<(usize, Draw)> = trials
        .iter()
        .enumerate()
        .filter(|(_, trial)| !trial.is_over)
        .filter_map(|(index, trial)| Some((index, trial.evidence.next()?)))
        .collect();
    let is_covered = |name: &str| jobs.iter().zip(trials).any(|(job, trial)| job.name == name && runs(trial) > 0);
    if waiting.iter().any(|(index, _)| !is_covered(&jobs[*index].name)) {
        let mut chosen: Vec<&str> = Vec::new();
        waiting.retain(|(index, _)| {
            let name = jobs[*index].name.as_str();
            let is_first = !is_covered(name) && !chosen.contains(&name);
            chosen.push(name);
            is_first
        });
    }
    waiting.sort_by_key(|(index, _)| runs(&trials[*index]));
    waiting
}
