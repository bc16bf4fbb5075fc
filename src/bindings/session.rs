//! The host's state while one script runs. The verdict comes from here, never from the script's result.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use rhai::NativeCallContext;

use super::waiting::{Deadline, Scope};
use super::{Event, Fixture, Journal, Move, Phase, Step};
use crate::github::{Client, Repo};
use crate::judge::{Cause, Failure, Profile, Quiet, RunLog, Scene, diagnosis};
use crate::project::Config;
use crate::script::{Location, Modules, Watchdog};
use crate::staging::Lease;

/// A script that does this much without a pause is looping, though it computes little.
const FLOOD_REQUESTS: u64 = 500;
const FLOOD_MOVES: (usize, Duration) = (10, Duration::from_secs(8));

pub struct Settings {
    pub config: Config,
    pub fixture: Fixture,
    pub script: String,
    /// A timeout from the command line, which nothing overrides.
    pub forced_timeout: Option<Duration>,
}

pub struct Session {
    pub scene: Scene,
    pub modules: Modules,
    pub journal: RefCell<Journal>,
    pub runs: RefCell<RunLog>,
    pub profile: RefCell<Profile>,
    pub started_at: Timestamp,
    pub(super) settings: Settings,
    pub(super) lease: Rc<Lease>,
    pub(super) notify: Rc<dyn Fn(Event)>,
    pub watchdog: Watchdog,
    pub(super) quiet: RefCell<Quiet>,
    pub(super) settle: Cell<Duration>,
    pub(super) deadlines: RefCell<Vec<Deadline>>,
    pub(super) allowed_halts: RefCell<Vec<u64>>,
    pub(super) waiting_for: RefCell<Option<String>>,
    pub(super) seen: RefCell<Vec<(String, String)>>,
    pub(super) softness: Cell<usize>,
    open_phases: RefCell<Vec<(String, Timestamp)>>,
    stretch: Cell<Stretch>,
    /// Also counts the moves that are too small for the journal.
    moves: Cell<usize>,
    has_stopped: Cell<bool>,
}

/// Where things stood at the script's last pause.
#[derive(Clone, Copy)]
struct Stretch {
    since: Instant,
    requests: u64,
    blind: Duration,
    moves: usize,
}

impl Session {
    pub fn new(
        lease: Rc<Lease>,
        scene: Scene,
        modules: Modules,
        settings: Settings,
        notify: Rc<dyn Fn(Event)>,
    ) -> Rc<Self> {
        let client = scene.repo().client.clone();
        let own_timeout = settings.fixture.expectations.as_ref().and_then(|expected| expected.timeout);
        let timeout = settings.forced_timeout.or(own_timeout).unwrap_or(settings.config.timeout());
        let session = Self {
            modules,
            journal: RefCell::default(),
            runs: RefCell::new(RunLog::new(&scene)),
            profile: RefCell::default(),
            started_at: client.clock().now(),
            lease,
            notify,
            watchdog: Watchdog::new(),
            quiet: RefCell::new(Quiet::new(&client)),
            settle: Cell::new(settings.config.watch.settle()),
            deadlines: RefCell::default(),
            allowed_halts: RefCell::default(),
            waiting_for: RefCell::default(),
            seen: RefCell::default(),
            softness: Cell::default(),
            open_phases: RefCell::default(),
            stretch: Cell::new(Stretch::new(&client, 0)),
            moves: Cell::default(),
            has_stopped: Cell::default(),
            scene,
            settings,
        };
        session.push_deadline(Scope::Scenario, timeout);
        Rc::new(session)
    }

    pub(super) fn repo(&self) -> &Repo {
        self.scene.repo()
    }

    pub(super) fn client(&self) -> &Client {
        &self.repo().client
    }

    pub(super) fn now(&self) -> Timestamp {
        self.client().clock().now()
    }

    pub(super) fn phase(&self) -> Option<String> {
        self.open_phases.borrow().last().map(|(name, _)| name.clone())
    }

    pub(super) fn open_phases(&self) -> Vec<(String, Timestamp)> {
        self.open_phases.borrow().clone()
    }

    pub fn has_stopped(&self) -> bool {
        self.has_stopped.get()
    }

    /// Asked before each operation of the script.
    pub(super) fn must_stop(&self) -> bool {
        if !self.has_stopped() && self.client().is_stopped() {
            self.stop_with(Failure::new(Cause::Interrupted, "interrupted"), Vec::new());
        }
        // A wait notices its deadline by itself, after one last look; this catches a script that is computing.
        if let (false, Err(failure)) = (self.has_stopped(), self.check_deadlines(Duration::from_secs(2))) {
            self.stop_with(failure, Vec::new());
        }
        self.has_stopped()
    }

    /// Runs host code for the script. Time spent on GitHub is not the script's own.
    pub(super) fn work<T>(&self, work: impl FnOnce(&Self) -> Step<T>) -> Step<T> {
        if self.has_stopped() {
            return Err(Failure::of_script("the scenario has ended"));
        }
        self.journal.borrow_mut().unwound_phase = None;
        let (started, requests) = (Instant::now(), self.client().requests().total);
        // A wait looks again, but what is read outside one is judged or acted on as it is.
        let is_waiting = self.waiting_for.borrow().is_some();
        let outcome = if is_waiting { work(self) } else { self.client().carefully(|| work(self)) };
        if self.client().requests().total > requests {
            self.watchdog.excuse(started.elapsed());
        }
        outcome.and_then(|value| self.check_flood().map(|()| value))
    }

    fn check_flood(&self) -> Step<()> {
        let (then, now) = (self.stretch.get(), Stretch::new(self.client(), self.moves.get()));
        let time = then.since.elapsed().saturating_sub(now.blind - then.blind);
        if now.requests - then.requests > FLOOD_REQUESTS
            || (now.moves - then.moves > FLOOD_MOVES.0 && time > FLOOD_MOVES.1)
        {
            return Err(Failure::of_script("the script keeps calling GitHub without waiting; is a loop endless?"));
        }
        Ok(())
    }

    /// Notes that the script has really waited.
    pub(super) fn rested(&self) {
        self.watchdog.reset();
        self.stretch.set(Stretch::new(self.client(), self.moves.get()));
    }

    pub(super) fn trace(&self, context: &NativeCallContext) -> Vec<Location> {
        Location::of_call(context, &self.settings.script, &self.modules)
    }

    /// Records a failure that ends the scenario. Only the first counts: the rest are its echoes.
    pub fn stop_with(&self, failure: Box<Failure>, trace: Vec<Location>) {
        if !self.has_stopped.replace(true) {
            self.record(failure, trace);
        }
    }

    /// Records a failure, with its phase and the best link that there is.
    pub(super) fn record(&self, mut failure: Box<Failure>, trace: Vec<Location>) {
        if failure.cause == Cause::Pipeline && failure.url.is_none() {
            failure = failure.because(diagnosis::last_agent(&self.runs.borrow()));
        }
        let mut journal = self.journal.borrow_mut();
        let page = journal.tracking_issue.as_ref().map_or(&self.scene.staging.details.html_url, |(_, url)| url);
        failure.url.get_or_insert_with(|| page.clone());
        failure.phase = failure.phase.or_else(|| self.phase());
        failure.trace.extend(trace);
        journal.failures.push(*failure);
    }

    pub(super) fn asserted(&self, count: usize) {
        self.journal.borrow_mut().assertions += count;
    }

    /// Notes something that a condition read, for the message of a wait that expires.
    pub(super) fn saw(&self, what: String, value: String) {
        let mut seen = self.seen.borrow_mut();
        if self.waiting_for.borrow().is_some() && seen.iter().all(|(known, _)| *known != what) {
            seen.push((what, value));
        }
    }

    /// Makes a move in the human's place. `write` gives its result, and the words that describe it.
    pub(super) fn make_move<T>(&self, write: impl FnOnce(&Repo) -> Step<(T, Option<String>)>) -> Step<T> {
        self.check_deadlines(Duration::ZERO)?;
        self.lease.keep()?;
        self.moves.set(self.moves.get() + 1);
        let (result, text) = write(self.repo())?;
        if let Some(text) = text {
            self.quiet.borrow_mut().moved(self.client(), &text);
            let made = Move { at: self.now(), phase: self.phase(), text };
            (self.notify)(Event::Moved(&made));
            self.journal.borrow_mut().moves.push(made);
        }
        Ok(result)
    }

    pub(super) fn enter_phase(&self, name: &str) {
        self.journal.borrow_mut().unwound_phase = None;
        self.open_phases.borrow_mut().push((name.to_owned(), self.now()));
        (self.notify)(Event::PhaseStarted(name));
    }

    pub(super) fn leave_phase(&self, passed: bool) {
        let Some((name, started_at)) = self.open_phases.borrow_mut().pop() else { return };
        let phase = Phase { name, started_at, ended_at: self.now(), passed };
        (self.notify)(Event::PhaseEnded(&phase));
        self.journal.borrow_mut().phases.push(phase);
    }
}

impl Stretch {
    fn new(client: &Client, moves: usize) -> Self {
        Self { since: Instant::now(), requests: client.requests().charged, blind: client.blind_time(), moves }
    }
}
