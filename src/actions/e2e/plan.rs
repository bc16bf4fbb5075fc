//! Decides whether scenarios run, which ones, and on what commit.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;

use super::{Plan, lay_scenarios, nightly};
use crate::actions::command::Command;
use crate::actions::{Error, Job, Result, problems, setup};
use crate::report::markdown::{Document, code, short, text};
use crate::scenario::{self, Scenario};
use crate::staging::{self, Staging, ledger};

const COMMAND: &str = "/e2e";
/// Reset, deploy, the pipeline's last runs and clean-up, around the scenario's own time.
const OVERHEAD: Duration = Duration::from_mins(30);
/// The longest that a hosted runner allows.
const MAX_JOB: Duration = Duration::from_hours(6);

/// What the environment adds to the config.
pub struct Settings<'a> {
    pub is_disabled: bool,
    pub has_pool: bool,
    /// Whether the jobs that run scenarios will have staging's token.
    pub has_token: bool,
    pub timeout: Option<Duration>,
    /// Opens the staging repositories, for the nightly's budget check.
    pub pool: &'a dyn Fn() -> staging::Result<Vec<Staging>>,
}

struct Request {
    sha: String,
    names: Vec<String>,
    has_own_scenarios: bool,
    is_nightly: bool,
}

pub fn plan(job: &Job, settings: &Settings) -> Result<()> {
    match job.event_name.as_str() {
        "issue_comment" => job.obey(&[COMMAND], |command| on_command(job, command, settings)),
        "schedule" if settings.is_disabled => {
            job.summarise(Document::default().add("The nightly is switched off by `SPECTACLES_E2E_DISABLED`."))
        }
        "schedule" => on_schedule(job, settings),
        "workflow_dispatch" => on_dispatch(job, settings),
        other => Err(setup(format!("the event `{other}` starts no scenarios"))),
    }
}

/// Tells whoever waits for a run that none can be planned.
pub fn cannot_plan(job: &Job, is_disabled: bool, fault: &str) -> Result<()> {
    match job.event_name.as_str() {
        "schedule" if !is_disabled => skip_night(job, nightly::standing_issue(job)?, &default_head(job)?, fault),
        _ => job.cannot_obey(&[COMMAND], fault),
    }
}

/// Nobody watches a nightly's log, so the issue must say that it has stopped working.
fn skip_night(job: &Job, issue: u64, sha: &str, reason: &str) -> Result<()> {
    let mut answer = Document::default();
    answer.add(format!("### Nightly: ⏭️ not run at {}", short(sha))).add(text(reason)).add(job.run_link());
    job.say(Some(issue), None, "", &answer).map(drop)
}

fn on_command(job: &Job, command: &Command, settings: &Settings) -> Result<()> {
    let proposal = job.proposal()?;
    let (sha, has_own_scenarios) = match &proposal {
        Some(proposal) => {
            job.vouched(proposal, command, "its workflows would run with the staging repository's secrets")?;
            (proposal.head.sha.clone(), !proposal.is_from_fork())
        }
        None if command.sha.is_some() => {
            return Err(Error::Refused(
                "`sha=` is for pull requests; on an issue the default branch is tested.".to_owned(),
            ));
        }
        None => (default_head(job)?, false),
    };
    let request = Request { sha, names: command.arguments.clone(), has_own_scenarios, is_nightly: false };
    let scenarios = choose(job, &request, settings)?;
    job.require_green(&request.sha)?;
    start(job, request, &scenarios, job.thread(), settings)
}

fn on_schedule(job: &Job, settings: &Settings) -> Result<()> {
    let config = &job.project.config;
    let request = Request {
        sha: default_head(job)?,
        names: config.actions.nightly.scenarios.clone(),
        has_own_scenarios: false,
        is_nightly: true,
    };
    let issue = nightly::standing_issue(job)?;
    let chosen = match (settings.pool)().and_then(|pool| ledger::check_budget(&pool, &config.cost, None)) {
        Err(staging::Error::NotNow(figures)) => return skip_night(job, issue, &request.sha, &figures),
        checked => checked.map_err(Error::from).and_then(|()| choose(job, &request, settings)),
    };
    match chosen {
        Ok(scenarios) => start(job, request, &scenarios, Some(issue), settings),
        Err(error) => skip_night(job, issue, &request.sha, &error.to_string()).and(Err(error)),
    }
}

fn on_dispatch(job: &Job, settings: &Settings) -> Result<()> {
    let names = job
        .input("scenario")
        .unwrap_or_default()
        .split([' ', ','])
        .filter(|name| !name.is_empty())
        .map(str::to_owned)
        .collect();
    let (sha, has_own_scenarios) = match job.input("ref") {
        None => (default_head(job)?, false),
        Some(revision) => {
            let sha = job
                .repo
                .resolve(revision)?
                .ok_or_else(|| setup(format!("there is no branch, tag or commit `{revision}`")))?;
            // A bare hash may be a fork's.
            (sha, job.repo.find_ref(&format!("heads/{}", revision.trim_start_matches("refs/heads/")))?.is_some())
        }
    };
    let request = Request { sha, names, has_own_scenarios, is_nightly: false };
    let scenarios = choose(job, &request, settings)?;
    start(job, request, &scenarios, None, settings)
}

fn default_head(job: &Job) -> Result<String> {
    let details = job.repo.repository()?.ok_or_else(|| setup(format!("the token cannot see {}", job.repo.name)))?;
    Ok(job.repo.branch_head(&details.default_branch)?)
}

/// The scenarios that the request names, checked, each with its path.
fn choose(job: &Job, request: &Request, settings: &Settings) -> Result<Vec<(Scenario, String)>> {
    if !settings.has_pool {
        return Err(Error::Refused("No staging repository is configured. Set the variable `SPECTACLES_E2E_STAGING_REPO`, or `staging.repositories` in the config.".to_owned()));
    }
    if !settings.has_token {
        return Err(Error::Refused("The secret `SPECTACLES_TOKEN`, which drives staging, is not set.".to_owned()));
    }
    if request.has_own_scenarios {
        lay_scenarios(job, &request.sha)?;
    }
    let (project, folder) = (&job.project, job.project.config.scenarios());
    // A name becomes a job's, an artifact's and a file's too.
    let is_plain = |name: &String| name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    let known: Vec<String> = scenario::names_in(&project.root.join(&folder)).into_iter().filter(is_plain).collect();
    let listed = || {
        format!(
            "The scenarios are:\n\n{}",
            known.iter().map(|name| format!("- {}", code(name))).collect::<Vec<_>>().join("\n")
        )
    };
    let names = match (&request.names[..], &project.config.actions.default_scenario, &known[..]) {
        ([], Some(name), _) | ([], None, [name]) => std::slice::from_ref(name),
        ([], None, _) => {
            return Err(Error::Refused(format!("Name a scenario, or set `actions.default_scenario`. {}", listed())));
        }
        (names, ..) => names,
    };

    let mut paths: Vec<String> = Vec::new();
    for given in names {
        let name = given.trim_start_matches(&format!("{folder}/")).trim_end_matches('/').trim_end_matches(".rhai");
        let name = known.iter().find(|known| known.eq_ignore_ascii_case(name));
        let stem = format!(
            "{folder}/{}",
            name.ok_or_else(|| Error::Refused(format!("There is no scenario {}. {}", code(given), listed())))?
        );
        let path = Some(format!("{stem}.rhai")).filter(|script| project.root.join(script).is_file()).unwrap_or(stem);
        paths.extend((!paths.contains(&path)).then_some(path));
    }
    let real: Vec<PathBuf> = paths.iter().map(|path| project.root.join(path)).collect();
    Ok(scenario::select(project, &real).map_err(problems)?.into_iter().zip(paths).collect())
}

fn start(
    job: &Job,
    request: Request,
    scenarios: &[(Scenario, String)],
    thread: Option<u64>,
    settings: &Settings,
) -> Result<()> {
    let config = &job.project.config;
    let own_timeout =
        |scenario: &Scenario| scenario.fixture.expectations.as_ref().and_then(|expected| expected.timeout);
    let longest = scenarios
        .iter()
        .map(|(scenario, _)| settings.timeout.or(own_timeout(scenario)).unwrap_or(config.timeout()))
        .max();
    // Time that GitHub makes a run wait can double its timeout.
    let job_timeout = (longest.unwrap_or_default() * 2 + config.staging.lease_wait() + OVERHEAD).min(MAX_JOB);
    let names: Vec<String> = scenarios.iter().map(|(scenario, _)| scenario.name.clone()).collect();

    let mut started = Document::default();
    let listed = names.iter().map(|name| code(name)).collect::<Vec<_>>().join(", ");
    started
        .add("### Scenarios: ⏳ running")
        .add(format!("{listed} at {}. This comment will have the result.", short(&request.sha)));
    let comment = job.say(thread, None, "", started.add(job.run_link()))?;

    let Request { sha, has_own_scenarios, is_nightly, .. } = request;
    let matrix: Vec<_> =
        scenarios.iter().map(|(scenario, path)| json!({ "name": scenario.name, "path": path })).collect();
    job.output("scenarios", &matrix)?;
    job.output(
        "max_parallel",
        &if is_nightly { config.actions.nightly.max_parallel() } else { config.actions.max_parallel() },
    )?;
    job.output("timeout_minutes", &job_timeout.as_secs().div_ceil(60))?;
    job.output("sha", &sha)?;
    job.output("plan", &Plan { sha, scenarios: names, has_own_scenarios, thread, comment, is_nightly })
}
