//! Prices one workflow run, or a folder of its artifacts.

use std::collections::HashSet;
use std::io;
use std::path::Path;

use super::bill::{Bill, ModelCost};
use super::prices::Prices;
use crate::clock;
use crate::ghaw::usage::{self, JobUsage, Pass};
use crate::ghaw::{AGENT_JOB, DETECTION_JOB, artifacts};
use crate::github::{self, Job, Repo};

pub fn price_folder(folder: &Path, prices: Prices) -> io::Result<Bill> {
    let mut reader = usage::Reader::default();
    artifacts::visit_folder(folder, &mut |path, file| reader.read(path, file))?;
    let jobs = reader.finish();
    let mut bill = price_usage(&jobs, prices, "");
    if jobs.is_empty() {
        bill.add_unknown("there is no agent, detection or proxy log".to_owned());
    }
    Ok(bill)
}

/// Prices the run `id`, whose jobs are `jobs`. Only an interruption is an error: the rest is unknown cost.
pub fn price_run(repo: &Repo, id: u64, jobs: &[Job], prices: Prices) -> github::Result<Bill> {
    // A partial re-run lists the untouched jobs again.
    let mut seen = HashSet::new();
    let jobs: Vec<&Job> =
        jobs.iter().filter(|job| job.ran() && seen.insert((&job.name, job.started_at, job.completed_at))).collect();
    let count = |name: &str| jobs.iter().filter(|job| job.own_name() == name).count();
    let expected = [(Pass::Agent, count(AGENT_JOB)), (Pass::Detection, count(DETECTION_JOB))];

    let mut bill = price_minutes(&jobs, prices);
    if expected.iter().all(|(_, count)| *count == 0) {
        return Ok(bill);
    }
    let mut reader = usage::Reader::default();
    match download_usage(repo, id, &mut reader) {
        Err(github::Error::Interrupted) => return Err(github::Error::Interrupted),
        Err(error) => bill.add_unknown(format!("the artifacts of run {id} could not be read: {error}")),
        Ok(()) => {}
    }
    let used = reader.finish();
    bill.add(&price_usage(&used, prices, &format!(" of run {id}")));
    for (pass, count) in expected {
        if used.iter().filter(|job| job.pass == pass).count() < count {
            bill.add_unknown(format!("the {} job of run {id} left no log, or it has expired", job_name(pass)));
        }
    }
    Ok(bill)
}

fn download_usage(repo: &Repo, run: u64, reader: &mut usage::Reader) -> github::Result<()> {
    for artifact in
        repo.artifacts(run)?.iter().filter(|artifact| !artifact.expired && usage::holds_usage(&artifact.name))
    {
        if let Some(zip) = repo.download_artifact(artifact.id)? {
            artifacts::visit_zip(&artifact.name, zip, &mut |path, file| reader.read(path, file))
                .map_err(|error| github::Error::Unusable(error.to_string()))?;
        }
    }
    Ok(())
}

fn price_usage(jobs: &[JobUsage], prices: Prices, of_run: &str) -> Bill {
    let mut bill = Bill::default();
    for job in jobs {
        if !job.complete {
            bill.add_unknown(format!("the {} log{of_run} has no exact total", job_name(job.pass)));
        }
        for usage in job.usage.iter().filter(|usage| usage.tokens.total() > 0) {
            let (usd, price_source) = prices.of_usage(usage).unzip();
            if usd.is_none() {
                bill.add_unknown(format!("the model `{}` has no price; add one under cost.prices", usage.model));
            }
            bill.add_model(&ModelCost { model: usage.model.clone(), tokens: usage.tokens, usd, price_source });
        }
    }
    bill
}

fn price_minutes(jobs: &[&Job], prices: Prices) -> Bill {
    let (mut bill, mut total) = (Bill::default(), 0);
    for job in jobs {
        let (Some(start), Some(end)) = (job.started_at, job.completed_at) else {
            bill.add_unknown(format!("the job `{}` has not finished", job.name));
            continue;
        };
        // GitHub rounds each job up to a whole minute.
        let minutes = clock::between(start, end).as_secs().div_ceil(60);
        total += minutes;
        match prices.of_minute(&job.labels) {
            Some(usd) => bill.actions_usd += usd * minutes as f64,
            None => bill.add_unknown(format!(
                "the runner `{}` has no price; add one under cost.runners",
                job.labels.join(", ")
            )),
        }
    }
    Bill { actions_minutes: Some(total), ..bill }
}

fn job_name(pass: Pass) -> &'static str {
    match pass {
        Pass::Agent => AGENT_JOB,
        Pass::Detection => DETECTION_JOB,
    }
}
