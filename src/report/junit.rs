//! JUnit XML. Many viewers show a test without its suite, so each test's class says what was simulated.

use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::{replay_terminal, terminal};
use crate::cost::amount;
use crate::replay::result::{CaseResult, Outcome, ReplayResult, Target};
use crate::scenario::{RunResult, ScenarioResult, TargetKind, Verdict};

pub fn run(result: &RunResult) -> Report {
    let class = if result.target.kind == TargetKind::Sandbox { "scenarios (simulated)" } else { "scenarios" };
    let tests = result.scenarios.iter().map(|scenario| scenario_test(scenario, class));
    report(format!("Scenarios in {}", super::target(result)), result.commit.as_deref(), tests)
}

pub fn replay(result: &ReplayResult) -> Report {
    let class = if result.target == Target::Sandbox { "replay (simulated)" } else { "replay" };
    let cases = result.cases.iter().filter(|case| case.outcome != Outcome::NotReplayed);
    let missing = result.missing_fixtures.iter().map(|agent| test(agent, class, error(), "it has no fixtures"));
    let skips = result.not_replayed.iter().filter(|skip| !result.missing_fixtures.contains(&skip.agent));
    let skips = skips.map(|skip| test(&skip.agent, class, TestCaseStatus::skipped(), &skip.reason));
    let tests = cases.map(|case| case_test(case, class)).chain(missing).chain(skips);
    report(format!("Replay against {}", super::replay_target(result)), result.commit.as_deref(), tests)
}

fn report(title: String, commit: Option<&str>, tests: impl Iterator<Item = TestCase>) -> Report {
    let (mut report, mut suite) = (Report::new("spectacles"), TestSuite::new(title));
    suite.add_properties(commit.map(|sha| ("commit", sha))).add_test_cases(tests);
    report.add_test_suite(suite);
    report
}

fn scenario_test(scenario: &ScenarioResult, class: &str) -> TestCase {
    let status = match scenario.verdict {
        Verdict::Passed => TestCaseStatus::success(),
        Verdict::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Verdict::Error => error(),
        Verdict::Skipped => TestCaseStatus::skipped(),
    };
    let phase = scenario.failed_phase.as_ref().map(|phase| format!("in the phase {phase}: ")).unwrap_or_default();
    let message = scenario.failures.first().map_or("", |failure| &failure.message);
    let mut test = test(&scenario.name, class, status, &format!("{phase}{message}"));
    test.status.set_description(scenario.failures.iter().map(terminal::failure).collect::<Vec<_>>().join("\n\n"));
    test.time = scenario.started_at.map(|_| Duration::from_secs(scenario.duration_s));
    test.add_property(("cost", amount(scenario.cost.usd, scenario.cost.complete).as_str()))
        .add_properties(scenario.final_state.as_deref().map(|state| ("final_state", state)))
        .set_system_out(terminal::block(scenario, true));
    test
}

fn case_test(case: &CaseResult, class: &str) -> TestCase {
    let status = match case.outcome {
        Outcome::Unchanged => TestCaseStatus::success(),
        Outcome::Changed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Outcome::Error => error(),
        Outcome::NotReplayed | Outcome::Planned => TestCaseStatus::skipped(),
    };
    let name = format!("{}/{}{}", case.agent, case.case, if case.synthetic { " (synthetic baseline)" } else { "" });
    let mut test = test(&name, class, status, &case.headline());
    test.status.set_description(replay_terminal::block(case));
    test.add_property(("cost", amount(case.usd, true).as_str())).set_system_out(replay_terminal::block(case));
    test
}

fn test(name: &str, class: &str, mut status: TestCaseStatus, message: &str) -> TestCase {
    status.set_message(message);
    let mut test = TestCase::new(name, status);
    test.set_classname(class);
    test
}

fn error() -> TestCaseStatus {
    TestCaseStatus::non_success(NonSuccessKind::Error)
}
