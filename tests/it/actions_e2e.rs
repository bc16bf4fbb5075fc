//! `/e2e` and manual dispatch, through the shipped workflows.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::hub::{Hub, Jobs, SOURCE, assert_has};
use crate::project::Project;
use crate::rig::Rig;
use crate::server::Server;

pub const PLAN: &str = "e2e-dispatch/plan";
pub const PREPARE: &str = "e2e-dispatch/prepare";
pub const REPORT: &str = "e2e-dispatch/report";
pub const WORK_PASSES: [&str; 4] = [PLAN, PREPARE, "e2e-dispatch/work", REPORT];
/// The issue that the sandbox's source repository starts with.
const ISSUE: u64 = 1;

/// This repository's own scenarios, against the simulated SDD pipeline.
pub fn sdd() -> Hub {
    let origin = Project::with(&["spectacles.yml", "scenarios", "fixtures/staging", "fixtures/sandbox/wrappers"]);
    Hub::new(origin, Server::start(&[]))
}

/// A far cheaper pipeline, in which the scenario `work` passes and `crash` fails.
pub fn small(config: &str) -> Hub {
    let rig = Rig::with(config);
    for title in ["work", "crash"] {
        rig.script(title, "");
    }
    std::fs::remove_dir_all(rig.project.path(".git")).unwrap();
    Hub::new(rig.project, rig.server)
}

pub fn staging_writes(hub: &Hub) -> usize {
    let requests = hub.server.get("/_sandbox/requests");
    let writes = requests.as_array().unwrap().iter().filter(|request| request["method"] != "GET");
    writes.filter(|request| request["path"].as_str().unwrap().contains("/staging")).count()
}

fn open_change(hub: &Hub, head: &str) -> u64 {
    hub.branch("change").write("notes.txt", "A change.\n");
    let (number, jobs) = hub.open_pull(head);
    jobs.were(&[]);
    number
}

#[track_caller]
fn assert_refused(hub: &Hub, number: u64, comment: &str, parts: &[&str]) -> Jobs {
    let jobs = hub.comment("writer", number, comment).were(&[PLAN]);
    assert_has(&hub.last_reply(number), &[&["was not carried out"], parts].concat());
    jobs
}

#[test]
fn a_writers_command_ships_a_feature_within_half_an_hour_and_a_readers_starts_nothing() {
    let hub = sdd();
    let number = open_change(&hub, "change");
    hub.comment("reader", number, "/e2e happy-path-feature").were(&[PLAN]);
    assert_eq!((hub.replies(number).len(), staging_writes(&hub)), (0, 0));

    let jobs = hub.comment("writer", number, "/e2e happy-path-feature");
    let jobs = jobs.were(&[PLAN, PREPARE, "e2e-dispatch/happy-path-feature", REPORT]);
    assert_eq!(jobs.job("happy-path-feature").max_parallel, Some(2));
    let comments = hub.get(&format!("/issues/{number}/comments"));
    let [by_reader, by_writer, summary] = &comments.as_array().unwrap()[..] else { panic!("{comments}") };
    assert_eq!([&by_reader["reactions"]["eyes"], &by_writer["reactions"]["eyes"]], [0, 1]);
    let time = |at: &serde_json::Value| at.as_str().unwrap().parse::<Timestamp>().unwrap();
    let took = time(&summary["updated_at"]).duration_since(time(&by_writer["created_at"]));
    assert!(took > SignedDuration::from_mins(5) && took < SignedDuration::from_mins(30), "{took:#}");

    let (body, sha) = (hub.last_reply(number), hub.tip("change"));
    assert_has(&body, &["✅ passed", "`sdd:done`", "/sandbox/staging/actions/runs/", &sha[..7], "spec ", "→ execute"]);
    let costs = regex::Regex::new(r"\| [1-9]\d* \| [1-9][\d,.]*[kM]? \| \\\$[1-9]\d*\.\d\d \|").unwrap();
    assert!(costs.is_match(&body), "{body}");
    assert!(!body.contains("| cancelled |"), "{body}");
}

#[test]
fn one_comment_merges_the_jobs_and_the_report_takes_their_status() {
    let hub = small("");
    let jobs = hub.comment("writer", ISSUE, "\r\n/E2E Work, crash.rhai work\r\nunheard of\r\n");
    let jobs = jobs.were(&[PLAN, PREPARE, "e2e-dispatch/work", "e2e-dispatch/crash!", "e2e-dispatch/report!"]);
    assert_eq!(hub.replies(ISSUE).len(), 1);
    let parts = ["`work` | ✅", "`crash` | ❌", "phase `work`", "[log of `worker`](", &hub.tip("main")[..7]];
    assert_has(&hub.last_reply(ISSUE), &parts);
    assert_has(&jobs.job("report").summary, &parts);
    assert_has(&jobs.job("report").log, &["::error::crash: "]);
    assert_eq!(jobs.0.iter().filter(|job| job.log.contains("cargo install --locked")).count(), 1, "it is cached");
}

#[test]
fn what_is_no_command_gets_no_answer() {
    let hub = small("");
    hub.comment("writer", ISSUE, "Looks good.").were(&[]);
    hub.comment_event("writer", ISSUE, "/e2e work", "edited").were(&[]);
    for body in ["> /e2e work", "```\n/e2e work\n```", "/e2etest", "Try /e2e work"] {
        hub.comment("writer", ISSUE, body).were(&[PLAN]);
    }
    hub.comment("app", ISSUE, "/e2e work").were(&[PLAN]);
    assert_eq!((hub.replies(ISSUE).len(), staging_writes(&hub)), (0, 0));
}

#[test]
fn a_refusal_says_why() {
    let mut hub = small("");
    assert_refused(&hub, ISSUE, "/e2e wrok", &["no scenario `wrok`", "- `crash`\n- `work`"]);
    assert_refused(&hub, ISSUE, "/e2e ../pipeline $(id)", &["no scenario `../pipeline`"]);
    assert_refused(&hub, ISSUE, "/e2e", &["Name a scenario", "- `work`"]);
    assert_refused(&hub, ISSUE, "/e2e work sha=abc", &["is for pull requests"]);
    hub.vars["SPECTACLES_E2E_STAGING_REPO"] = "".into();
    hub.origin.edit("spectacles.yml", "[sandbox/staging]", "[]");
    hub.commit();
    assert_refused(&hub, ISSUE, "/e2e work", &["No staging repository"]);

    hub.origin.write("spectacles.yml", "timeuot: 5m\n");
    hub.commit();
    hub.comment("writer", ISSUE, "/e2e work").were(&["e2e-dispatch/plan!"]);
    assert_has(&hub.last_reply(ISSUE), &["was not carried out", "unknown key `timeuot`"]);
    hub.comment("writer", ISSUE, "/accept-replay").were(&["replay-review/command!"]);
    assert_has(&hub.last_reply(ISSUE), &["`/accept-replay` was not carried out", "unknown key `timeuot`"]);
}

#[test]
fn a_fork_runs_only_at_the_commit_that_a_writer_names_and_with_our_scenarios() {
    let hub = small("");
    let script = "throw \"the fork's script ran\";";
    hub.branch("change").write("scenarios/work.rhai", script).write("scenarios/theirs.rhai", script);
    let (number, _) = hub.open_pull("stranger:change");
    let reviewed = hub.tip("change");
    assert_refused(&hub, number, "/e2e work", &["from a fork", &format!("`/e2e work sha={reviewed}`")]);
    assert_refused(&hub, number, &format!("/e2e work sha={}", &reviewed[..7]), &["the whole hash"]);
    assert_refused(&hub, number, &format!("/e2e theirs sha={reviewed}"), &["no scenario `theirs`"]);
    hub.origin.write("wrappers/worker.yml", "on: push\n");
    hub.push(number).were(&["replay-review/rejection"]);
    assert_refused(&hub, number, &format!("/e2e work sha={reviewed}"), &["head of this pull request is not"]);
    assert_eq!(staging_writes(&hub), 0);
    hub.comment("writer", number, &format!("/e2e work SHA={}", hub.tip("change").to_uppercase())).were(&WORK_PASSES);
}

#[test]
fn a_branch_brings_its_own_scenarios_but_not_its_config() {
    let hub = small("");
    let origin = hub.branch("change");
    origin.write("scenarios/mine.rhai", origin.read("scenarios/work.rhai")).write("spectacles.yml", "nonsense: 1\n");
    origin.write("scenarios/broken.rhai", "no_such_function();");
    let (number, _) = hub.open_pull("change");
    hub.comment("writer", number, "/e2e mine").were(&[PLAN, PREPARE, "e2e-dispatch/mine", REPORT]);
    hub.comment("writer", number, "/e2e broken").were(&["e2e-dispatch/plan!"]);
    assert_has(&hub.last_reply(number), &["no_such_function"]);
}

#[test]
fn a_folder_without_a_script_is_a_scenario() {
    let mut hub = sdd();
    std::fs::remove_file(hub.origin.path("scenarios/happy-path-bug.rhai")).unwrap();
    hub.commit();
    hub.vars["SPECTACLES_E2E_TIMEOUT_MIN"] = "1".into();
    let jobs = hub.comment("writer", ISSUE, "/e2e happy-path-bug");
    let jobs = jobs.were(&[PLAN, PREPARE, "e2e-dispatch/happy-path-bug!", "e2e-dispatch/report!"]);
    assert_has(&hub.last_reply(ISSUE), &["❌ failed in `spec`", "1m"]);
    assert_eq!(jobs.job("happy-path-bug").timeout_minutes, 2 + 60 + 30);
}

#[test]
fn failing_and_pending_checks_stop_the_run_but_our_own_never_do() {
    let hub = small("");
    let (number, sha) = (open_change(&hub, "change"), hub.tip("change"));
    let check = |workflow: &str, name: &str, conclusion| {
        let run = hub.register_run(workflow, "pull_request", &sha);
        hub.check(&sha, name, conclusion, &format!("{}/{SOURCE}/actions/runs/{run}/job/1", hub.server.url));
    };
    let status = |context: &str, state: &str| {
        hub.post("app", &format!("/statuses/{sha}"), json!({ "context": context, "state": state }));
    };
    check("ci", "lint", Some("failure"));
    check("ci", "unit", None);
    check("ci", "docs", Some("skipped"));
    check("prompt-replay", "post", Some("failure"));
    check("replay-review", "rejection", None);
    let manual =
        format!("{}/{SOURCE}/actions/runs/{}/job/1", hub.server.url, hub.register_run("ci", "workflow_dispatch", &sha));
    hub.check(&sha, "audit", Some("failure"), &manual);
    status("coverage", "pending");
    status("licence", "success");
    status("spectacles/replay-review", "failure");
    assert_refused(&hub, number, "/e2e work", &["[`lint`](", "did not pass", "[`unit`](", "`coverage` is pending"]);
    assert_eq!(hub.last_reply(number).matches("\n- ").count(), 3);

    hub.origin.git(&["checkout", "--quiet", "main"]);
    hub.origin
        .write("spectacles.yml", hub.origin.read("spectacles.yml") + "actions: {checks: [licence, build, audit]}\n");
    hub.commit();
    assert_refused(&hub, number, "/e2e work", &["`build` has not started", "[`audit`]("]);
    hub.check(&sha, "audit", Some("success"), &manual);
    status("build", "success");
    hub.comment("writer", number, "/e2e work").were(&WORK_PASSES);
}

#[test]
fn a_compile_command_runs_once_in_a_job_with_no_secret() {
    let hub = small("");
    let compile = "  mode: locks\n  compile: sh compile.sh\n  wrappers:";
    hub.origin.edit("spectacles.yml", "  wrappers:", compile).write("compile.sh", "true\n");
    hub.commit();
    hub.comment("writer", ISSUE, "/e2e work").were(&WORK_PASSES);

    hub.origin.write("compile.sh", "echo \"it saw $(env | cut -d= -f1 | sort | xargs)\" >&2; exit 1\n");
    hub.commit();
    let jobs = hub.comment("writer", ISSUE, "/e2e work").were(&[PLAN, "e2e-dispatch/prepare!", "e2e-dispatch/report!"]);
    let reply = hub.last_reply(ISSUE);
    assert_has(&reply, &["could not be prepared", "it saw HOME PATH"]);
    assert!(!reply.contains("TOKEN"), "{reply}");
    for job in &jobs.0 {
        assert!(!job.environment.contains(&hub.server.token("admin")), "{} has the staging token", job.name);
    }
    assert!(!jobs.job("prepare").environment.contains(&hub.server.token("actions")));
}

#[test]
fn the_comment_is_finished_whatever_became_of_a_job() {
    let mut hub = small("");
    hub.lost_step = Some("spectacles run");
    hub.comment("writer", ISSUE, "/e2e work").were(&[PLAN, PREPARE, "e2e-dispatch/work!", "e2e-dispatch/report!"]);
    assert_has(&hub.last_reply(ISSUE), &["no verdict", "left no result"]);

    (hub.lost_step, hub.secrets) = (None, json!({}));
    hub.comment("writer", ISSUE, "/e2e work").were(&[PLAN]);
    assert_has(&hub.last_reply(ISSUE), &["`SPECTACLES_TOKEN`", "is not set"]);
    assert_eq!(hub.replies(ISSUE).len(), 2);
}

#[test]
fn manual_dispatch_takes_a_scenario_and_a_ref() {
    let mut hub = small("");
    hub.vars["SPECTACLES_E2E_STAGING_REPO"] = "sandbox/staging-2".into();
    hub.branch("topic/x").write("notes.txt", "A change.\n");
    let sha = hub.commit();
    let jobs = hub.dispatch(json!({ "scenario": "work", "ref": "topic/x" })).were(&WORK_PASSES);
    assert_has(&jobs.job("report").summary, &["✅ passed", "sandbox/staging-2", &sha[..7]]);
    let jobs = hub.dispatch(json!({ "scenario": "work", "ref": "nowhere" })).were(&["e2e-dispatch/plan!"]);
    assert_has(&jobs.job("plan").log, &["::error::there is no branch, tag or commit `nowhere`"]);
}

#[test]
fn a_file_that_a_branch_deletes_from_a_scenario_is_gone() {
    let hub = small("");
    hub.origin.write("scenarios/work/expectations.yml", "nonsense: 1\n");
    hub.commit();
    hub.branch("change").git(&["rm", "--quiet", "scenarios/work/expectations.yml"]);
    let (number, _) = hub.open_pull("change");
    hub.comment("writer", number, "/e2e work").were(&WORK_PASSES);
}
