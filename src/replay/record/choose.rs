//! Finds the run to record, and the agent's own upload among those of the run.

use std::collections::HashSet;
use std::path::Path;

use super::artifacts::{self, Upload};
use super::{Agent, Error, align};
use crate::ghaw::lock;
use crate::ghaw::prompt::significant_lines;
use crate::github::{Repo, Run};

/// GitHub lists no more than 1,000 runs under a filter.
const MAX_PAGES: u32 = 10;

pub fn latest(repo: &Repo, agent: &Agent) -> Result<(Run, Upload), Error> {
    for page in 1..=MAX_PAGES {
        let runs = repo.successful_runs(page)?;
        if runs.is_empty() {
            break;
        }
        for listed in runs.into_iter().filter(|listed| listed.may_involve(agent.name)) {
            if let Some(upload) =
                artifacts::download(repo, listed.run.id)?.into_iter().rfind(|upload| agent.made(upload))
            {
                return Ok((listed.run, upload));
            }
        }
    }
    Err(Error::Refused(format!(
        "{} has no recent successful run of `{}` that still has its artifacts",
        repo.name, agent.name
    )))
}

/// A run that was started again has an upload for each attempt, and the last one counts.
pub fn of_run(repo: &Repo, run: &Run, agent: &Agent) -> Result<Upload, Error> {
    check(run)?;
    let place = format!("run {}", run.id);
    let mut own = agent.own(artifacts::download(repo, run.id)?, &place)?;
    Ok(own.swap_remove(own.len() - 1))
}

pub fn of_folder(folder: &Path, agent: &Agent) -> Result<Upload, Error> {
    let place = folder.display().to_string();
    let mut own = agent.own(artifacts::read(folder)?, &place)?;
    let attempt = |upload: &Upload| upload.info().run_attempt.and_then(|attempt| attempt.parse::<u32>().ok());
    let runs: HashSet<_> = own.iter().map(|upload| upload.info().run_id).collect();
    if runs.len() > 1 || own.iter().map(attempt).collect::<HashSet<_>>().len() < own.len() {
        return Err(Error::Refused(format!("{place} holds {} runs of `{}`; keep one", own.len(), agent.name)));
    }
    own.sort_by_cached_key(attempt);
    Ok(own.swap_remove(own.len() - 1))
}

pub fn check(run: &Run) -> Result<(), Error> {
    match run.conclusion.as_str() {
        _ if run.is_live() => Err(Error::Refused(format!("run {} has not finished", run.id))),
        "success" => Ok(()),
        other => Err(Error::failed(&format!("its conclusion is `{other}`"))),
    }
}

impl Agent<'_> {
    /// At least one upload.
    fn own(&self, uploads: Vec<Upload>, place: &str) -> Result<Vec<Upload>, Error> {
        let (own, others): (Vec<_>, Vec<_>) = uploads.into_iter().partition(|upload| self.made(upload));
        if !own.is_empty() {
            return Ok(own);
        }
        let name = |upload: &Upload| {
            let name = upload.info().workflow_name.or_else(|| Some(titles(&authored(upload)).last()?.to_owned()));
            name.map_or_else(|| "an unnamed agent".to_owned(), |name| format!("`{name}`"))
        };
        Err(Error::Refused(match others.iter().map(name).collect::<Vec<_>>().join(" and ") {
            names if names.is_empty() => format!("{place} has no agent's artifacts: none ran, or they have expired"),
            names => format!("{place} has the artifacts of {names}, and none of `{}`", self.name),
        }))
    }

    /// The artifact that names the workflow lasts a day. After that, the prompt has to tell.
    fn made(&self, upload: &Upload) -> bool {
        let own_text = self.workflow.parts.first().map_or("", |part| &part.text);
        let title = titles(own_text).next();
        if let Some(recorded) = upload.info().workflow_name {
            let names = [Some(self.name), self.workflow.settings()["name"].as_str(), title];
            return names.into_iter().flatten().any(|name| name.eq_ignore_ascii_case(recorded.trim()));
        }
        let recorded = authored(upload);
        if title.is_some_and(|title| titles(&recorded).any(|found| found == title)) {
            return true;
        }
        let lines: HashSet<&str> = significant_lines(&recorded).collect();
        let kept = significant_lines(own_text).filter(|line| lines.contains(line)).count();
        title.is_none() && kept * 2 > significant_lines(own_text).count()
            || align::align(&self.workflow.prompt, &recorded).matches
    }
}

fn authored(upload: &Upload) -> String {
    lock::authored(&upload.prompt().unwrap_or_default()).to_owned()
}

fn titles(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| line.strip_prefix("# ")).map(str::trim)
}
