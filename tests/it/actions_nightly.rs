//! The nightly, through the shipped workflow.

use serde_json::json;

use crate::actions_e2e::{PLAN, PREPARE, REPORT, WORK_PASSES, sdd, small, staging_writes};
use crate::hub::assert_has;

const DAY: i64 = 24 * 3600;
/// The first issue that is opened in the source repository.
const STANDING: u64 = 2;
const DEFAULT: &str = "actions: {default_scenario: work}";

#[test]
fn a_commit_that_breaks_the_spec_agent_fails_the_nightly_in_the_spec_phase() {
    let hub = sdd();
    let wrapper = "fixtures/sandbox/wrappers/sdd-spec.yml";
    hub.origin.write(wrapper, hub.origin.read(wrapper) + "# sandbox-fault: spec-no-file\n");
    hub.commit();
    hub.nightly().were(&[PLAN, PREPARE, "e2e-dispatch/happy-path-feature!", "e2e-dispatch/report!"]);
    let reply = hub.last_reply(STANDING);
    assert_has(&reply, &["❌ failed in `spec`", "phase `spec`:"]);
    let log = reply.split_once("[log of `sdd-spec`](").expect(&reply).1.split(')').next().unwrap();
    let run = log.split_once("/sandbox/staging/actions/runs/").unwrap().1.split('/').next().unwrap();
    assert_eq!(hub.server.get(&format!("/repos/sandbox/staging/actions/runs/{run}"))["name"], "sdd-spec");
}

#[test]
fn the_off_switch_stops_the_nightly_and_leaves_the_command_working() {
    let mut hub = small(DEFAULT);
    hub.vars["SPECTACLES_E2E_DISABLED"] = "true".into();
    assert_has(&hub.nightly().were(&[PLAN]).job("plan").summary, &["SPECTACLES_E2E_DISABLED"]);
    assert_eq!(staging_writes(&hub), 0);
    hub.comment("writer", 1, "/e2e").were(&WORK_PASSES);
    hub.vars["SPECTACLES_E2E_DISABLED"] = "False".into();
    hub.nightly().were(&WORK_PASSES);
}

#[test]
fn a_spent_budget_stops_the_nightly() {
    let hub = small(&format!("{DEFAULT}\ncost: {{cap_usd: 20, daily_usd: 20.01}}"));
    hub.comment("writer", 1, "/e2e").were(&WORK_PASSES);
    let before = staging_writes(&hub);
    hub.nightly().were(&[PLAN]);
    assert_has(&hub.last_reply(STANDING), &["not run", "budget of \\$20.01"]);
    assert_eq!(staging_writes(&hub), before);
}

#[test]
fn one_issue_keeps_the_trend_and_a_new_failure_links_the_commits_since_the_last_pass() {
    let hub = small("actions: {nightly: {scenarios: [work]}}");
    let forged = "<!-- spectacles:nightly {\"schema\":1,\"state\":{\"entries\":[],\"last_pass\":{}}} -->";
    hub.post("reader", "/issues", json!({ "title": "Nightly scenarios", "body": forged }));
    let (standing, good) = (STANDING + 1, hub.tip("main"));
    assert_eq!(hub.nightly().were(&WORK_PASSES).job("work").max_parallel, Some(1));

    hub.origin.edit("scenarios/work.rhai", "title: \"work\"", "title: \"crash\"");
    let link = format!("/compare/{good}...{}", hub.commit());
    for lead in ["is a new failure", "is still failing"] {
        hub.server.advance(DAY);
        hub.nightly().were(&[PLAN, PREPARE, "e2e-dispatch/work!", &format!("{REPORT}!")]);
        assert_has(&hub.last_reply(standing), &[lead, &link, "Recent nights", "| Verdict | Duration | Cost |"]);
    }
    let trend = hub.get(&format!("/issues/{standing}"))["body"].as_str().unwrap().to_owned();
    assert_eq!([trend.matches("✅ passed").count(), trend.matches("❌ failed").count()], [1, 2]);
    assert_eq!([hub.replies(STANDING).len(), hub.replies(standing).len()], [0, 3]);
}

#[test]
fn a_nightly_that_cannot_start_says_so_on_its_issue() {
    let mut hub = small(DEFAULT);
    hub.secrets = json!({});
    hub.nightly().were(&["e2e-dispatch/plan!"]);
    assert_has(&hub.last_reply(STANDING), &["not run", "there is no token"]);
    hub.origin.write("spectacles.yml", "timeuot: 5m\n");
    hub.commit();
    hub.nightly().were(&["e2e-dispatch/plan!"]);
    assert_has(&hub.last_reply(STANDING), &["not run", "timeuot"]);
}
