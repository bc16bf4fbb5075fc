//! Runs a scenario's script to its verdict.

use std::rc::Rc;

use super::{Scenario, ScenarioResult};
use crate::bindings::{self, Session};
use crate::judge::{Expectations, Failure};
use crate::script::{Diagnostic, Script};

pub fn play(scenario: &Scenario, session: &Rc<Session>, result: &mut ScenarioResult) {
    let repo = session.scene.repo();
    let mut engine = bindings::engine();
    bindings::attach(&mut engine, session);
    let outcome = Script::compile(engine, &session.modules, &scenario.source).and_then(|script| script.run());
    result.started_at = Some(session.started_at);
    result.duration_s = repo.client.clock().since(session.started_at).as_secs();
    session.clear_deadlines();

    // A loop's termination can be swallowed on the way out, so the script's own result is not trusted.
    if let Err(error) = outcome.and(session.watchdog.check()) {
        blame_script(session, error);
    } else if let Some(omission) = omission(scenario, session) {
        session.stop_with(Failure::of_script(omission), Vec::new());
    } else if session.journal.borrow().failures.is_empty()
        && let Err(mut failure) = session.drain()
    {
        failure.phase = session.journal.borrow().phases.last().map(|phase| phase.name.clone());
        result.duration_s = repo.client.clock().since(session.started_at).as_secs();
        session.stop_with(failure, Vec::new());
    }

    let journal = session.journal.borrow();
    result.final_state.clone_from(&journal.state);
    result.issue_url = journal.tracking_issue.as_ref().map(|(_, url)| url.clone());
    result.phases.clone_from(&journal.phases);
    result.moves.clone_from(&journal.moves);
    result.failures.clone_from(&journal.failures);
    result.conclude();
}

/// Why a script that ran to its end has still proved too little to pass.
fn omission(scenario: &Scenario, session: &Session) -> Option<&'static str> {
    let journal = session.journal.borrow();
    let has_expectations = scenario.fixture.expectations.as_ref().is_some_and(Expectations::has_checks);
    if journal.assertions == 0 {
        Some("the script asserts nothing: it needs a `wait_for`, a `hold` or an `expect`")
    } else if has_expectations && !journal.has_verified && journal.failures.is_empty() {
        Some(
            "the script ended without checking its expectations.yml: `expect(issue, fixture::expectations())` never ran",
        )
    } else {
        None
    }
}

fn blame_script(session: &Session, error: Diagnostic) {
    let mut journal = session.journal.borrow_mut();
    if session.has_stopped() {
        // What stopped the script between two host calls learns its place only now.
        journal.failures.last_mut().filter(|failure| failure.trace.is_empty()).into_iter().for_each(|failure| {
            failure.trace.clone_from(&error.trace);
        });
        return;
    }
    let mut failure: Box<Failure> = error.into();
    failure.phase = journal.unwound_phase.take();
    drop(journal);
    session.stop_with(failure, Vec::new());
}
