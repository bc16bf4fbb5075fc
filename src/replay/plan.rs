//! Chooses the cases to replay, and checks them before anything is spent.

use std::collections::BTreeSet;
use std::fmt::Display;

use super::affected::{Affected, Change};
use super::fixture::{self, Case};
use super::policy::Policy;
use super::record;
use super::result::NotReplayed;
use super::review::Reviewed;
use super::sample::Agent;
use crate::ghaw::prompt::{Resolver, UNRESOLVED};
use crate::script::Diagnostic;
use crate::text;

pub enum Selection<'a> {
    Named(&'a [String]),
    /// Every agent that has fixtures.
    All,
    Affected(&'a Affected),
}

/// One case, for one agent.
pub struct Job {
    pub name: String,
    pub agent: Agent,
    pub prompt: String,
    pub case: Case,
}

#[derive(Default)]
pub struct Plan {
    pub jobs: Vec<Job>,
    /// One for each job.
    pub policies: Vec<Policy>,
    pub not_replayed: Vec<NotReplayed>,
    pub missing_fixtures: Vec<String>,
}

impl Job {
    pub fn is_edited(&self) -> bool {
        fixture::prompt_hash(&self.prompt) != fixture::prompt_hash(&self.case.prompt)
    }
}

impl Plan {
    pub fn new(project: &Reviewed, selection: &Selection, only_case: Option<&str>) -> Result<Self, Vec<Diagnostic>> {
        only_case
            .map_or(Ok(()), |case| check_case_name(project, case))
            .map_err(|reason| vec![Diagnostic::new(reason)])?;
        let resolver = Resolver::new(project.revision, &project.config.prompts(), project.sources);
        let names = match selection {
            Selection::Named(names) => names.to_vec(),
            Selection::All => resolver.agents().map_err(|error| vec![Diagnostic::new(error.to_string())])?,
            Selection::Affected(affected) => [affected.changed.as_slice(), &affected.added].concat(),
        };
        let (mut plan, mut problems) = (Self::default(), Vec::new());
        for (_, name) in names.iter().enumerate().filter(|(index, name)| !names[..*index].contains(name)) {
            match plan.jobs_of(name, project, &resolver, selection, only_case) {
                Ok(jobs) => plan.jobs.extend(jobs),
                Err(problem) => problems.push(Diagnostic::new(problem)),
            }
        }
        // The cheapest go first, so that a tight budget covers as many agents as it can.
        plan.jobs.sort_by(|a, b| {
            a.case.input.about.usd.unwrap_or(f64::MAX).total_cmp(&b.case.input.about.usd.unwrap_or(f64::MAX))
        });
        for job in &plan.jobs {
            match check_policy(project, &job.case) {
                Ok(policy) => plan.policies.push(policy),
                Err(found) => problems.extend(found),
            }
        }
        problems.dedup_by(|a, b| a.to_string() == b.to_string());
        if problems.is_empty() { Ok(plan) } else { Err(problems) }
    }

    /// Has `provide` find or fetch each commit that stands for a case's files.
    pub fn require_commits<T, E: Display>(&self, provide: impl Fn(&str) -> Result<T, E>) -> Result<(), String> {
        for case in self.jobs.iter().map(|job| &job.case) {
            let Some(commit) = case.input.needed_commit() else { continue };
            provide(commit).map_err(|error| {
                format!(
                    "{} has no files in input/workspace/, and its commit {commit} is not in this checkout; \
                     fetch that commit, or put the files there ({error})",
                    case.folder
                )
            })?;
        }
        Ok(())
    }

    /// Leaves out the jobs that are `settled`, and lists an agent that has no other with `reason`.
    pub fn skip(&mut self, settled: impl Fn(&Job) -> bool, reason: &str) {
        let pairs = self.jobs.drain(..).zip(self.policies.drain(..));
        let (skipped, kept): (Vec<_>, Vec<_>) = pairs.partition(|(job, _)| settled(job));
        (self.jobs, self.policies) = kept.into_iter().unzip();
        let mut agents: BTreeSet<String> = skipped.into_iter().map(|(job, _)| job.name).collect();
        agents.retain(|agent| self.jobs.iter().all(|job| job.name != *agent));
        self.not_replayed.extend(agents.into_iter().map(|agent| NotReplayed { agent, reason: reason.to_owned() }));
    }

    fn jobs_of(
        &mut self,
        name: &str,
        project: &Reviewed,
        resolver: &Resolver,
        selection: &Selection,
        only_case: Option<&str>,
    ) -> Result<Vec<Job>, String> {
        let workflow = resolver.resolve(name).map_err(|error| error.to_string())?;
        let mut cases =
            fixture::cases(project.revision, project.config, project.config.set_of(name), project.checkout)?;
        cases.retain(|case| only_case.is_none_or(|only| case.name == only));
        let lacks = format!(
            "it has no {}; record one with `{}`",
            only_case.map_or("fixture".to_owned(), |case| format!("case `{case}`")),
            record::command(name)
        );
        let is_accepted = |case: &Case| fixture::prompt_hash(&case.prompt) == fixture::prompt_hash(&workflow.prompt);
        let reason = match selection {
            Selection::Named(_) if cases.is_empty() => return Err(format!("cannot replay {name}: {lacks}")),
            Selection::Named(_) => None,
            _ if project.config.is_exempt(name) => Some("the config exempts it".to_owned()),
            Selection::Affected(affected) if cases.is_empty() => {
                let is_new = affected
                    .agents
                    .iter()
                    .any(|agent| agent.name == name && agent.change == Change::Added && agent.lacks_fixtures);
                self.missing_fixtures.extend(is_new.then(|| name.to_owned()));
                Some(lacks)
            }
            Selection::Affected(_) => {
                cases.retain(|case| !is_accepted(case));
                cases.is_empty().then(|| "its baselines were made with this very prompt".to_owned())
            }
            Selection::All => cases.is_empty().then_some(lacks),
        };
        if let Some(reason) = reason {
            self.not_replayed.push(NotReplayed { agent: name.to_owned(), reason });
            return Ok(Vec::new());
        }
        if workflow.prompt.contains(UNRESOLVED) {
            let reason = format!(
                "part of its prompt is not at hand: {}. If that is this repository, pass --source",
                workflow.unresolved.join(", ")
            );
            if matches!(selection, Selection::Named(_)) {
                return Err(format!("cannot replay {name}: {reason}"));
            }
            self.not_replayed.push(NotReplayed { agent: name.to_owned(), reason });
            return Ok(Vec::new());
        }
        let agent = Agent::of(name, &workflow)?;
        Ok(cases
            .into_iter()
            .map(|case| Job { name: name.to_owned(), agent: agent.clone(), prompt: workflow.prompt.clone(), case })
            .collect())
    }
}

/// A name that no set has would select nothing, which must not pass for a clean replay.
fn check_case_name(project: &Reviewed, name: &str) -> Result<(), String> {
    let mut folders = Vec::new();
    for set in fixture::sets(project.revision, project.config)? {
        folders.extend(fixture::case_folders(project.revision, project.config, &set)?);
    }
    let names: Vec<&str> = folders.iter().filter_map(|folder| folder.rsplit('/').next()).collect();
    if names.contains(&name) {
        return Ok(());
    }
    let advice = text::nearest(name, names).map(|near| format!("; the nearest is `{near}`")).unwrap_or_default();
    Err(format!("there is no case `{name}` in {}{advice}", project.config.fixtures()))
}

/// Compiles a case's policy and tries it on the baseline alone, where a broken one costs nothing.
pub fn check_policy(project: &Reviewed, case: &Case) -> Result<Policy, Vec<Diagnostic>> {
    let (policy, baseline) = (Policy::new(project.checkout, case.policy.as_ref())?, case.baseline.clone().into());
    policy.compare(&baseline, &baseline).map_err(|problem| vec![problem])?;
    Ok(policy)
}
