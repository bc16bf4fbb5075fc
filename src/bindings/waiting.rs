//! What the host does while a script waits: it watches the pipeline and the deadlines.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use jiff::Timestamp;

use super::{Event, Session, Step};
use crate::cost::{Prices, dollars};
use crate::github::{Client, Issue, LATE_RUNS, Run};
use crate::judge::{Cause, Failure, diagnosis};
use crate::{clock, text};

/// When a move starts no run at all, GitHub may only be late, so it gets this many settle periods.
const UNANSWERED_PERIODS: u32 = 4;
/// The run that applies the halt label gets this long to finish, and so to show whether it crashed.
const HALT_PATIENCE: Duration = Duration::from_mins(1);
const MAX_DRAIN: Duration = Duration::from_mins(15);
const MAX_SEEN: usize = 10;

#[derive(Clone)]
pub enum Scope {
    Scenario,
    Phase(String),
    Wait,
}

#[derive(Clone)]
pub struct Deadline {
    scope: Scope,
    limit: Duration,
    since: Timestamp,
    /// The client's blind time at `since`.
    blind_before: Duration,
}

impl Deadline {
    fn blind(&self, client: &Client) -> Duration {
        client.blind_time().saturating_sub(self.blind_before)
    }

    /// Time spent waiting out GitHub does not count against the pipeline.
    fn at(&self, client: &Client) -> Timestamp {
        clock::later(self.since, self.limit.saturating_add(self.blind(client))).min(self.at_the_latest())
    }

    /// However GitHub behaves, the limit at most doubles.
    fn at_the_latest(&self) -> Timestamp {
        clock::later(self.since, self.limit.saturating_mul(2))
    }
}

impl Session {
    pub(super) fn push_deadline(&self, scope: Scope, limit: Duration) {
        let deadline = Deadline { scope, limit, since: self.now(), blind_before: self.client().blind_time() };
        self.change_deadlines(|deadlines| deadlines.push(deadline));
    }

    pub(super) fn pop_deadline(&self) {
        self.change_deadlines(|deadlines| drop(deadlines.pop()));
    }

    pub(super) fn set_timeout(&self, limit: Duration) {
        if self.settings.forced_timeout.is_none() {
            self.change_deadlines(|deadlines| deadlines.iter_mut().take(1).for_each(|scenario| scenario.limit = limit));
        }
    }

    pub fn clear_deadlines(&self) {
        self.change_deadlines(Vec::clear);
    }

    fn change_deadlines(&self, change: impl FnOnce(&mut Vec<Deadline>)) {
        let mut deadlines = self.deadlines.borrow_mut();
        change(&mut deadlines);
        self.client().set_deadline(deadlines.iter().map(Deadline::at_the_latest).min());
    }

    fn next_deadline(&self) -> Option<(Timestamp, Deadline)> {
        let deadlines = self.deadlines.borrow();
        let timed = deadlines.iter().map(|deadline| (deadline.at(self.client()), deadline));
        timed.min_by_key(|(at, _)| *at).map(|(at, deadline)| (at, deadline.clone()))
    }

    pub(super) fn check_deadlines(&self, slack: Duration) -> Step<()> {
        match self.next_deadline().filter(|(at, _)| self.now() >= clock::later(*at, slack)) {
            Some((_, deadline)) => Err(self.timed_out(&deadline)),
            None => Ok(()),
        }
    }

    /// Sleeps until the next poll, or for `at_most`, or until a deadline.
    pub(super) fn pause(&self, at_most: Duration) -> Step<()> {
        self.check_deadlines(Duration::ZERO)?;
        let poll = self.settings.config.watch.poll().max(self.client().min_poll_interval());
        let until_deadline = self.next_deadline().map_or(poll, |(at, _)| clock::between(self.now(), at));
        self.lease.sleep(poll.min(at_most).min(until_deadline).max(Duration::from_secs(1)))?;
        self.rested();
        Ok(())
    }

    /// Looks at the pipeline, and fails if it has failed, overspent or given up.
    pub(super) fn observe(&self) -> Step<()> {
        self.observe_runs()?;
        let Some((issue, label)) = self.unexpected_halt()? else { return Ok(()) };
        let give_up = self.client().clock().after(HALT_PATIENCE);
        let is_working = || self.runs.borrow().iter().any(|tracked| tracked.run.status == "in_progress");
        while is_working() && self.now() < give_up && self.check_deadlines(Duration::ZERO).is_ok() {
            self.pause(Duration::MAX)?;
            self.observe_runs()?;
        }
        Err(diagnosis::halted(self.repo(), &self.runs.borrow(), &issue, &label)?)
    }

    /// Brings the runs and their cost up to date, and gives the ids of those that have just finished.
    pub fn refresh_runs(&self) -> Step<Vec<u64>> {
        let prices = Prices(&self.settings.config.cost);
        // A run that appears between phases, or after the last, was set off by the one before.
        let phase = self.phase().or_else(|| self.journal.borrow().phases.last().map(|phase| phase.name.clone()));
        let changes = self.runs.borrow_mut().refresh(&self.scene, prices, phase.as_deref())?;
        self.quiet.borrow_mut().look(self.client(), &self.runs.borrow(), &changes, &self.profile.borrow());
        Ok(changes.finished)
    }

    pub(super) fn observe_runs(&self) -> Step<()> {
        if self.refresh_runs()?.is_empty() {
            return Ok(());
        }
        let (runs, profile) = (self.runs.borrow(), self.profile.borrow());
        if let Some(failed) =
            runs.iter().find(|tracked| tracked.has_failed() && profile.depends_on(tracked.run.workflow()))
        {
            return Err(diagnosis::failed_run(self.repo(), failed));
        }
        let cap = self.settings.config.cost.cap_usd();
        match runs.spent().usd().filter(|usd| *usd > cap) {
            Some(usd) => {
                Err(Failure::mismatch("the cost cap (cost.cap_usd)", format!("at most {}", dollars(cap)), dollars(usd)))
            }
            None => Ok(()),
        }
    }

    /// Reads this scenario's issues and pull requests, and notes the tracking issue's state.
    pub fn refresh_issues(&self) -> Step<Vec<Rc<Issue>>> {
        let issues = self.scene.issues()?;
        let mut journal = self.journal.borrow_mut();
        let tracking =
            journal.tracking_issue.as_ref().and_then(|(number, _)| issues.iter().find(|issue| issue.number == *number));
        // Between the removal of one label and the addition of the next there is no state.
        if let Some(state) = tracking.and_then(|issue| self.profile.borrow().state_of(issue)) {
            journal.state = Some(state);
        }
        Ok(issues)
    }

    fn unexpected_halt(&self) -> Step<Option<(Rc<Issue>, String)>> {
        let issues = self.refresh_issues()?;
        let Some(label) = self.profile.borrow().halt_label.clone() else { return Ok(None) };
        let allowed = self.allowed_halts.borrow();
        Ok(issues
            .into_iter()
            .find(|issue| issue.has_label(&label) && !allowed.contains(&issue.number))
            .map(|issue| (issue, label)))
    }

    pub(super) fn begin_wait(&self, what: &str) -> Step<()> {
        if self.waiting_for.borrow().is_some() {
            return Err(Failure::of_script("a condition must not wait: it only looks, and says whether it is met"));
        }
        self.waiting_for.replace(Some(what.to_owned()));
        (self.notify)(Event::Waiting(what));
        Ok(())
    }

    /// Fails if the wait for `what`, which began at `since`, can no longer be met.
    pub(super) fn check_stall(&self, what: &str, since: Timestamp) -> Step<()> {
        let (quiet, settle) = (self.quiet.borrow(), self.settle.get());
        let time = quiet.duration().min(self.client().clock().since(since));
        let failure = match &quiet.unanswered_move {
            Some(our_move) if time >= settle * UNANSWERED_PERIODS => diagnosis::unanswered(our_move, time),
            None if time >= settle => {
                let last_move = self.journal.borrow().moves.last().map_or(self.started_at, |made| made.at);
                diagnosis::stalled(self.repo(), &self.runs.borrow(), &self.profile.borrow(), what, time, last_move)
            }
            _ => return Ok(()),
        };
        Err(self.with_last_seen(failure))
    }

    pub(super) fn with_last_seen(&self, mut failure: Box<Failure>) -> Box<Failure> {
        failure.seen =
            self.seen.borrow().iter().take(MAX_SEEN).map(|(what, value)| format!("{what}: {value}")).collect();
        failure
    }

    /// Lets the runs that are still going finish, since they too can fail and cost money.
    pub fn drain(&self) -> Step<()> {
        let give_up = self.client().clock().after(MAX_DRAIN);
        let has_moved = !self.journal.borrow().moves.is_empty();
        self.observe()?;
        while has_moved && self.quiet.borrow().duration() < LATE_RUNS && self.now() < give_up {
            self.pause(Duration::MAX)?;
            self.observe()?;
        }
        let (runs, profile) = (self.runs.borrow(), self.profile.borrow());
        // A young run is only the latest of a steady stream, such as a schedule's.
        let is_overdue = |run: &&Rc<Run>| run.is_live() && self.client().clock().since(run.created_at) >= MAX_DRAIN / 2;
        let mut overdue = runs.iter().map(|tracked| &tracked.run).filter(is_overdue);
        match overdue.find(|run| has_moved && profile.depends_on(run.workflow())) {
            None => Ok(()),
            Some(run) => {
                let (workflow, time) = (run.workflow(), text::duration(MAX_DRAIN));
                let message = format!(
                    "{workflow} had not finished {time} after the script ended, and could still have failed. Wait \
                     for it in the script, or list it under `ignore` in `pipeline::describe`"
                );
                Err(Failure::new(Cause::Unobserved, message).at(&run.html_url))
            }
        }
    }

    fn timed_out(&self, deadline: &Deadline) -> Box<Failure> {
        let (subject, remedy) = match &deadline.scope {
            Scope::Scenario => ("the scenario".to_owned(), "raise `timeout` in expectations.yml, or pass --timeout"),
            Scope::Phase(name) => (format!("the phase {name}"), "raise the timeout given to `phase`"),
            Scope::Wait => ("the wait".to_owned(), "raise the timeout given to `wait_for`"),
        };
        let waiting =
            self.waiting_for.borrow().as_ref().map(|what| format!(" while waiting for {what}")).unwrap_or_default();
        let head = format!("{subject} timed out after {}{waiting}", text::duration(deadline.limit));
        let blind = deadline.blind(self.client());
        if blind > deadline.limit {
            let message =
                format!("{head}, but GitHub was unavailable for {}, so there is no verdict", text::duration(blind));
            return Failure::new(Cause::Unobserved, message);
        }
        let message = format!("{head}. {}.{} To allow more, {remedy}", self.progress(), self.time_by_phase());
        let mut failure = self.with_last_seen(Failure::of_pipeline(message));
        failure.expected.clone_from(&self.waiting_for.borrow());
        failure
    }

    fn progress(&self) -> String {
        let (runs, profile) = (self.runs.borrow(), self.profile.borrow());
        let counted =
            || runs.iter().filter(|tracked| !profile.ignores(tracked.run.workflow())).map(|tracked| &tracked.run);
        let with = |status: fn(&str) -> bool| counted().find(|run| run.is_live() && status(&run.status));
        match (with(|status| status == "in_progress"), with(|_| true)) {
            (Some(run), _) => format!("The pipeline was still progressing: {} was running", run.workflow()),
            (None, Some(run)) => format!("The pipeline was still progressing: {} was queued", run.workflow()),
            (None, None) => format!("Nothing had run for {}", text::duration(self.quiet.borrow().duration())),
        }
    }

    fn time_by_phase(&self) -> String {
        let journal = self.journal.borrow();
        let ended = journal.phases.iter().map(|phase| (phase.name.clone(), phase.started_at, phase.ended_at));
        let mut phases: BTreeMap<String, (Timestamp, Duration)> = BTreeMap::new();
        for (name, start, end) in
            ended.chain(self.open_phases().into_iter().map(|(name, start)| (name, start, self.now())))
        {
            phases.entry(name).or_insert((start, Duration::ZERO)).1 += clock::between(start, end);
        }
        let mut phases: Vec<_> = phases.into_iter().collect();
        phases.sort_by_key(|(_, (start, _))| *start);
        let spent: Vec<String> =
            phases.iter().map(|(name, (_, time))| format!("{name} {}", text::duration(*time))).collect();
        if spent.is_empty() { String::new() } else { format!(" The time went to {}.", spent.join(", ")) }
    }
}
