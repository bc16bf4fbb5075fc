//! Takes a staging repository for one scenario, and leaves it safe whatever happens.

use std::rc::Rc;
use std::time::Duration;

use super::play::play;
use super::{Scenario, ScenarioResult, Verdict};
use crate::bindings::{Event, Session, Settings};
use crate::cost::dollars;
use crate::github::{Client, Repo};
use crate::judge::{Cause, Failure, Scene};
use crate::project::files::Tree;
use crate::project::{Project, RepoName};
use crate::script::Modules;
use crate::staging::doctor::{self, Status};
use crate::staging::ledger::{self, Reservation, Settlement};
use crate::staging::{self, Deployment, Lease, Owner, Staging};

/// Actions follows SIGINT with SIGTERM after 7.5 seconds.
const TIME_AFTER_SIGNAL: Duration = Duration::from_secs(5);
/// How long to keep trying to tidy up when GitHub has already failed us.
const TIME_AFTER_OUTAGE: Duration = Duration::from_mins(10);

/// What all the scenarios of one command share.
pub struct Setup {
    pub project: Project,
    pub pool: Vec<RepoName>,
    pub sources: Vec<RepoName>,
    pub app: Tree,
    pub deployment: Deployment,
    pub timeout: Option<Duration>,
    /// Skips the clean-up after a pass.
    pub keep: bool,
}

struct Run<'a> {
    scenario: &'a Scenario,
    setup: &'a Setup,
    client: &'a Rc<Client>,
    notify: Rc<dyn Fn(Event)>,
    result: ScenarioResult,
}

pub fn run(scenario: &Scenario, setup: &Setup, client: &Rc<Client>, notify: Rc<dyn Fn(Event)>) -> ScenarioResult {
    let mut run = Run { scenario, setup, client, notify, result: ScenarioResult::new(scenario) };
    match run.take_repository() {
        Ok((pool, lease)) => run.use_repository(&pool, &Rc::new(lease)),
        Err(error) => run.fail(error),
    }
    let (mut result, typical) = (run.result, setup.project.config.cost.warn_usd());
    if result.cost.usd.is_some_and(|usd| usd > typical) {
        let cost = result.cost.detail.amount();
        result
            .warnings
            .push(format!("it cost {cost}, over the {} that a scenario should (cost.warn_usd)", dollars(typical)));
    }
    ScenarioResult { requests: client.requests(), ..result }
}

impl Run<'_> {
    fn status(&self, text: &str) {
        (self.notify)(Event::Status(text));
    }

    fn fail(&mut self, error: staging::Error) {
        self.result.add_failure(*Box::<Failure>::from(error));
    }

    fn take_repository(&self) -> staging::Result<(Vec<Staging>, Lease)> {
        let config = &self.setup.project.config;
        self.status("checking the staging repository");
        let pool = self.setup.pool.iter().map(|name| self.open(name)).collect::<staging::Result<Vec<Staging>>>()?;
        ledger::check_budget(&pool, &config.cost, None)?;
        let waiting = |holders: &str| self.status(&format!("waiting for a staging repository: {holders}"));
        let lease =
            Lease::acquire(&pool, &Owner::current(), &self.scenario.name, config.staging.lease_wait(), waiting)?;
        Ok((pool, lease))
    }

    fn open(&self, name: &RepoName) -> staging::Result<Staging> {
        let staging = Staging::open(Repo::new(self.client, name), &self.setup.sources)?;
        let findings = doctor::examine(&staging.repo, &self.setup.project.config.staging, &self.setup.sources)?;
        let gaps = findings.into_iter().filter(|finding| finding.status == Status::Gap);
        let gaps: Vec<String> = gaps.map(|gap| format!("{}: {}", gap.detail, gap.fix.unwrap_or_default())).collect();
        match gaps.is_empty() {
            true => Ok(staging),
            false => Err(staging::Error::Setup(format!("{name} is not ready:\n- {}", gaps.join("\n- ")))),
        }
    }

    fn use_repository(&mut self, pool: &[Staging], lease: &Rc<Lease>) {
        let (config, commit) = (&self.setup.project.config, self.setup.deployment.commit.as_deref());
        self.result.repository = Some(lease.repo().name.to_string());
        match lease.reserve(pool, &config.cost, &self.scenario.name, commit) {
            Ok(reservation) => self.spend(lease, reservation),
            Err(error) => self.fail(error),
        }
        if !self.client.is_stopped() {
            let released = lease.release();
            self.tidied(released);
        }
        if self.client.is_stopped() {
            self.abandon(lease);
        }
    }

    fn spend(&mut self, lease: &Rc<Lease>, reservation: Reservation) {
        match self.prepare(lease) {
            Ok(session) => {
                play(self.scenario, &session, &mut self.result);
                self.result.take_runs(&session.runs.borrow(), self.result.verdict == Verdict::Passed);
                if self.result.cause() == Some(Cause::Unobserved) {
                    self.client.set_deadline(Some(self.client.clock().after(TIME_AFTER_OUTAGE)));
                }
                let tidied = self.tidy(lease, &session);
                self.tidied(tidied);
            }
            Err(error) => self.fail(error),
        }
        let result = &self.result;
        let settlement = Settlement {
            verdict: result.verdict.as_str().to_owned(),
            duration_s: result.duration_s,
            usd: result.cost.usd,
            complete: result.cost.complete,
        };
        let settled = reservation.settle(lease, &settlement);
        self.tidied(settled);
    }

    fn prepare(&self, lease: &Rc<Lease>) -> staging::Result<Rc<Session>> {
        let Setup { project, app, deployment, timeout, .. } = self.setup;
        self.status(&format!("resetting {}", lease.repo().name));
        let baseline = lease.reset(app, &project.config.staging)?;
        self.status("deploying the workflows");
        let scene = Scene { staging: lease.staging.clone(), start: lease.deploy(&baseline, deployment)? };
        let settings = Settings {
            config: project.config.clone(),
            fixture: self.scenario.fixture.clone(),
            script: self.scenario.source.name.clone(),
            forced_timeout: *timeout,
        };
        Ok(Session::new(lease.clone(), scene, Modules::new(&project.root), settings, self.notify.clone()))
    }

    /// Stops the spending, completes the result, and then keeps the evidence or cleans up.
    fn tidy(&mut self, lease: &Lease, session: &Session) -> staging::Result<()> {
        let settings = &self.setup.project.config.staging;
        let has_evidence = self.result.verdict != Verdict::Passed && !self.result.moves.is_empty();
        lease.confirm()?;
        if session.refresh_issues().is_ok() {
            self.result.final_state.clone_from(&session.journal.borrow().state);
        }
        self.status("stopping what still runs");
        let stopped = match lease.stop_runs_for_good(has_evidence) {
            // A run that will not stop must not cost a failure its evidence.
            Err(error @ staging::Error::GitHub(_)) if has_evidence && !self.client.is_stopped() => Err(error),
            stopped => Ok(stopped?),
        };
        let is_current = session.refresh_runs().is_ok();
        self.result.take_runs(&session.runs.borrow(), is_current);
        if let Some((number, _)) = session.journal.borrow().tracking_issue {
            match lease.repo().label_history(number) {
                Ok(labels) => self.result.labels = labels,
                Err(error) if self.client.is_stopped() => return Err(error.into()),
                Err(error) => self.result.warnings.push(format!("the report lacks the label changes: {error}")),
            }
        }

        if has_evidence {
            self.status("keeping the evidence");
            let tag =
                lease.keep_evidence(&session.scene.start, &self.scenario.name, &self.result, settings.keep_tags())?;
            self.result.evidence_url = Some(format!("{}/tree/{tag}", lease.staging.details.html_url));
        } else if !self.setup.keep {
            self.status("cleaning up");
            lease.reset(&self.setup.app, settings)?;
        }
        stopped
    }

    /// A pass that leaves the repository in doubt is no pass; any other verdict stands.
    fn tidied(&mut self, outcome: staging::Result<()>) {
        let Err(error) = outcome else { return };
        let is_told = |text: &String| text.contains(&error.to_string());
        let result = &mut self.result;
        if self.client.is_stopped()
            || result.failures.iter().map(|failure| &failure.message).chain(&result.warnings).any(is_told)
        {
            return;
        }
        let message = format!("the clean-up failed: {error}. `spectacles staging cleanup` finishes it");
        match result.verdict {
            Verdict::Passed => result.add_failure(*Failure::new(Cause::Unobserved, message)),
            _ => result.warnings.push(message),
        }
    }

    /// After a signal there is time only to stop the spending. The reservation stays, since the cost is unknown.
    fn abandon(&mut self, lease: &Lease) {
        self.client.reprieve(TIME_AFTER_SIGNAL);
        if self.result.cause() != Some(Cause::Interrupted) {
            self.result.add_failure(*Failure::new(Cause::Interrupted, "interrupted"));
        }
        let outcome = match lease.cancel_runs().and_then(|()| lease.release()) {
            Ok(()) => "the live runs were cancelled".to_owned(),
            Err(error) => format!("runs may still be going ({error})"),
        };
        self.result.warnings.push(format!("{outcome}; `spectacles staging cleanup` restores the repository"));
    }
}
