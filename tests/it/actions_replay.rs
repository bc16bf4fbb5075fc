//! The replay comment, `/replay`, `/accept-replay` and `/reject-replay`, through the shipped workflows.

use serde_json::{Value, json};

use crate::hub::{Hub, Jobs, REPO, SOURCE, assert_has};
use crate::project::{Project, Runnable};
use crate::rig::column;
use crate::server::Server;

const PROMPT: &str = "fixtures/sandbox/agents/sdd-spec.md";
const CASE: &str = "fixtures/prompt-replay/sdd-spec/feature";
const CONSTRAINT: &str = "Include a section \"Non-Goals\".\n";
const PLAN: &str = "prompt-replay/plan";
const REPLAYED: [&str; 3] = [PLAN, "prompt-replay/replay", "prompt-replay/post"];
const COMMAND: &str = "replay-review/command";
const REJECTION: &str = "replay-review/rejection";

fn hub() -> Hub {
    let origin = Project::with(&[PROMPT, "fixtures/sandbox/agents/shared", CASE]);
    origin.write("spectacles.yml", "replay:\n  prompts: fixtures/sandbox/agents\n  sandbox: true\n");
    Hub::new(origin, Server::start(&["--no-pipeline"]))
}

/// A pull request that removes a constraint, and the jobs that it started.
fn edited(head: &str) -> (Hub, u64, Jobs) {
    let hub = hub();
    hub.branch("edit").edit(PROMPT, CONSTRAINT, "");
    let (number, jobs) = hub.open_pull(head);
    (hub, number, jobs)
}

fn report(hub: &Hub, number: u64) -> Value {
    let mut reports = hub.replies(number);
    reports.retain(|reply| reply["body"].as_str().unwrap().contains("### Prompt replay"));
    assert_eq!(reports.len(), 1, "there is one replay comment");
    reports.remove(0)
}

fn report_text(hub: &Hub, number: u64) -> String {
    report(hub, number)["body"].as_str().unwrap().to_owned()
}

#[track_caller]
fn assert_accept_refused(hub: &Hub, number: u64, reason: &str) {
    let before = hub.tip("edit");
    hub.comment("writer", number, "/accept-replay").were(&[COMMAND]);
    assert_has(&hub.last_reply(number), &["was not carried out", reason]);
    assert_eq!(hub.tip("edit"), before);
}

/// Runs the command that a rejection's reply shows.
fn revert(hub: &Hub, reply: &str) {
    let command = reply.split_once("```sh\n").unwrap().1.split_once("\n```").unwrap().0;
    hub.origin.program("sh").args(["-c", command]).ran().exits(0);
}

/// The pull request's labels, and the state of its head's statuses.
fn mark(hub: &Hub, number: u64) -> Vec<String> {
    let statuses = &hub.get(&format!("/commits/{}/status", hub.tip("edit")))["statuses"];
    [column(&hub.get(&format!("/issues/{number}/labels")), "name"), column(statuses, "state")].concat()
}

#[test]
fn a_removed_constraint_is_reported_and_accepting_it_commits_only_the_fixture() {
    let (hub, number, jobs) = edited("edit");
    let jobs = jobs.were(&REPLAYED);
    let text = report_text(&hub, number);
    assert_has(&text, &["the output changed", "Non-Goals", &format!("-{CONSTRAINT}"), "\\$", "/accept-replay"]);
    assert!(!jobs.job("replay").environment.contains(&hub.server.token("actions")), "the agent's job cannot write");
    assert!(!jobs.job("post").environment.contains(&"dummy-model-key".to_owned()));

    let before = hub.tip("edit");
    hub.comment("reader", number, "/accept-replay").were(&[COMMAND]);
    assert_eq!((hub.tip("edit"), hub.replies(number).len()), (before, 1));
    hub.comment("writer", number, "/accept-replay sdd-review").were(&[COMMAND]);
    assert_has(&hub.last_reply(number), &["`sdd-review` is not among", "`sdd-spec`"]);
    hub.comment("writer", number, "/Accept-Replay SDD-spec").were(&[COMMAND]);
    assert_has(&hub.last_reply(number), &["Accepted", CASE]);
    let paths = hub.pull();
    assert!(paths.iter().all(|path| path.starts_with(CASE)) && paths.len() > 1, "{paths:?}");
    assert!(!hub.origin.read(&format!("{CASE}/prompt.lock")).contains(CONSTRAINT));
    assert_accept_refused(&hub, number, "already");

    hub.pull_event(number, "synchronize").were(&[PLAN, REJECTION]);
    assert_has(&report_text(&hub, number), &["not replayed"]);
    hub.comment("writer", number, &format!("/replay {PROMPT}")).were(&REPLAYED);
    assert_has(&report_text(&hub, number), &["no structural difference"]);
}

#[test]
fn an_accept_is_refused_once_the_prompt_has_changed_or_the_candidate_has_expired() {
    let (hub, number, _) = edited("edit");
    hub.origin.edit(PROMPT, "Include a section \"Goals\".\n", "");
    hub.commit();
    assert_accept_refused(&hub, number, "changed");

    hub.pull_event(number, "synchronize").were(&[&REPLAYED[..], &[REJECTION]].concat());
    hub.server.advance(31 * 24 * 3600);
    assert_accept_refused(&hub, number, "expired");
}

#[test]
fn candidates_come_only_from_the_run_that_our_own_comment_names() {
    let (hub, number, jobs) = edited("edit");
    let (run, genuine) = (jobs.job("replay").run_id, report(&hub, number));
    let (text, path) = (genuine["body"].as_str().unwrap(), format!("{REPO}/issues/comments/{}", genuine["id"]));
    let foreign = hub.register_run("ci", "pull_request", &hub.tip("edit"));
    hub.server.write("PATCH", &path, json!({ "body": text.replace(&run.to_string(), &foreign.to_string()) }));
    assert_accept_refused(&hub, number, "another workflow");

    hub.server.write("PATCH", &path, json!({ "body": text }));
    hub.upload(run, "replay", &[("candidates/sdd-spec/feature.json".to_owned(), "{}".to_owned())].into(), 30);
    assert_accept_refused(&hub, number, "not what the replay comment showed");

    hub.server.write("DELETE", &path, json!({}));
    let copy = hub.post("reader", &format!("/issues/{number}/comments"), json!({ "body": text }));
    assert_accept_refused(&hub, number, "no replayed output");
    hub.comment("writer", number, "/replay").were(&REPLAYED);
    assert_ne!(report(&hub, number)["id"], copy["id"]);
    assert_eq!(hub.get(&format!("/issues/comments/{}", copy["id"]))["body"], text);
}

#[test]
fn a_rejection_outlasts_an_unrelated_push_and_its_revert_command_clears_it() {
    let (hub, number, _) = edited("edit");
    hub.comment("reader", number, "/reject-replay").were(&[COMMAND]);
    assert_eq!(mark(&hub, number), [""; 0]);
    hub.comment("writer", number, "/reject-replay").were(&[COMMAND]);
    assert_eq!(mark(&hub, number), ["replay-rejected", "failure"]);
    let reply = hub.last_reply(number);

    hub.origin.write("notes.txt", "Unrelated.\n");
    let jobs = hub.push(number);
    assert!(jobs.job("rejection").passed);
    assert_eq!(mark(&hub, number), ["replay-rejected", "failure"]);

    revert(&hub, &reply);
    hub.push(number).were(&[REJECTION]);
    assert_eq!(mark(&hub, number), ["success"]);
    assert_has(&hub.last_reply(number), &["no rejected prompt"]);
}

#[test]
fn a_new_edit_or_an_accept_clears_a_rejection_and_removing_the_label_does_not() {
    let (hub, number, _) = edited("edit");
    hub.comment("writer", number, "/reject-replay sdd-spec").were(&[COMMAND]);
    hub.server.write("DELETE", &format!("{REPO}/issues/{number}/labels/replay-rejected"), json!({}));
    hub.origin.write("notes.txt", "Unrelated.\n");
    hub.push(number);
    assert_eq!(mark(&hub, number), ["replay-rejected", "failure"]);

    hub.origin.edit(PROMPT, "Include a section \"Goals\".\n", "");
    hub.push(number).were(&[&REPLAYED[..], &[REJECTION]].concat());
    assert_eq!(mark(&hub, number), ["success"]);

    hub.comment("writer", number, "/reject-replay").were(&[COMMAND]);
    hub.comment("writer", number, "/accept-replay").were(&[COMMAND]);
    assert_eq!(mark(&hub, number), ["success"]);
}

#[test]
fn a_frontmatter_edit_starts_no_engine_and_a_new_agent_without_fixtures_fails() {
    let hub = hub();
    hub.branch("edit").edit(PROMPT, "description: A demo", "description: The demo");
    let (number, jobs) = hub.open_pull("edit");
    assert_has(&jobs.were(&[PLAN]).job("plan").summary, &["`sdd-spec` has the same prompt"]);
    assert_eq!(hub.replies(number).len(), 0);
    hub.comment("writer", number, "/replay").were(&[PLAN]);
    assert_has(&hub.last_reply(number), &["changes no prompt"]);

    hub.origin.write("fixtures/sandbox/agents/greeter.md", "---\non: issues\n---\nGreet the author.\n");
    hub.push(number).were(&["prompt-replay/plan!", REJECTION]);
    assert_has(&report_text(&hub, number), &["`spectacles replay record greeter --repo OWNER/REPO`"]);
    hub.origin.edit(PROMPT, CONSTRAINT, "");
    hub.push(number).were(&[PLAN, "prompt-replay/replay", "prompt-replay/post!", REJECTION]);
    assert_has(&report_text(&hub, number), &["`spectacles replay record greeter --repo OWNER/REPO`", "Non-Goals"]);
}

#[test]
fn a_changed_agent_without_fixtures_is_shown_as_not_replayed() {
    let (hub, agent) = (hub(), "fixtures/sandbox/agents/greeter.md");
    hub.origin.write(agent, "---\non: issues\n---\nGreet the author.\n");
    hub.commit();
    hub.branch("edit").edit(agent, "Greet", "Thank");
    let (number, jobs) = hub.open_pull("edit");
    jobs.were(&[PLAN]);
    assert_has(&report_text(&hub, number), &["`greeter` was not replayed"]);
}

#[test]
fn a_forks_prompt_runs_only_when_a_writer_names_its_commit() {
    let (hub, number, jobs) = edited("stranger:edit");
    let command = format!("/replay sha={}", hub.tip("edit"));
    assert_has(&jobs.were(&[PLAN]).job("plan").summary, &["not run", &command]);
    hub.comment("reader", number, &command).were(&[PLAN]);
    assert_eq!(hub.replies(number).len(), 0);
    hub.comment("writer", number, "/replay").were(&[PLAN]);
    assert_has(&hub.last_reply(number), &["from a fork", &command]);
    hub.comment("writer", number, &command).were(&REPLAYED);
    assert_has(&report_text(&hub, number), &["Non-Goals"]);
    assert_accept_refused(&hub, number, "cannot push to a fork");

    hub.comment("writer", number, "/reject-replay").were(&[COMMAND]);
    hub.origin.write("notes.txt", "Unrelated.\n");
    hub.push(number).were(&[PLAN, "replay-review/rejection!"]);
    hub.origin.git(&["checkout", "main", "--", PROMPT]);
    hub.push(number).were(&[REJECTION]);
}

#[test]
fn an_engine_error_or_a_lost_job_fails_the_check() {
    let mut hub = hub();
    let engine = "engines: {broken: {command: 'echo the engine is broken >&2; exit 1'}}";
    hub.origin.edit("spectacles.yml", "sandbox: true", engine).edit(PROMPT, "engine: claude", "engine: broken");
    hub.commit();
    hub.branch("edit").edit(PROMPT, CONSTRAINT, "");
    let (number, jobs) = hub.open_pull("edit");
    jobs.were(&[PLAN, "prompt-replay/replay", "prompt-replay/post!"]);
    assert_has(&report_text(&hub, number), &["the engine is broken"]);

    hub.lost_step = Some("replay-run");
    hub.comment("writer", number, "/replay").were(&[PLAN, "prompt-replay/replay!", "prompt-replay/post!"]);
    assert_has(&report_text(&hub, number), &["no verdict", "left no result"]);
}

#[test]
fn an_accept_does_not_speak_for_a_case_that_was_not_replayed() {
    let (hub, dear) = (hub(), CASE.replace("feature", "dear"));
    hub.origin.program("cp").args(["-r", CASE, &dear]).ran().exits(0);
    hub.origin.edit(&format!("{dear}/input/case.yml"), "usd: 0.05", "usd: 4");
    hub.origin.edit(&format!("{dear}/input/thread.yml"), "title: ", "title: Again ");
    hub.origin.write("spectacles.yml", hub.origin.read("spectacles.yml") + "  budget_usd: 2\n");
    hub.commit();
    hub.branch("edit").edit(PROMPT, CONSTRAINT, "");
    let (number, _) = hub.open_pull("edit");
    assert_has(&report_text(&hub, number), &["before its case dear"]);
    hub.comment("writer", number, "/accept-replay").were(&[COMMAND]);
    hub.pull();

    hub.pull_event(number, "synchronize").were(&[PLAN, "prompt-replay/replay", "prompt-replay/post!", REJECTION]);
    assert_has(&report_text(&hub, number), &["before its case dear"]);
}

#[test]
fn an_accept_holds_for_every_agent_that_shares_the_case() {
    let (hub, twin) = (hub(), PROMPT.replace("sdd-spec", "twin"));
    hub.origin.write(&twin, hub.origin.read(PROMPT) + "You are the twin.\n");
    hub.origin.write("spectacles.yml", hub.origin.read("spectacles.yml") + "  sets: {sdd-spec: [twin]}\n");
    hub.commit();
    hub.branch("edit").edit(PROMPT, CONSTRAINT, "").edit(&twin, CONSTRAINT, "");
    let (number, _) = hub.open_pull("edit");
    hub.comment("writer", number, "/accept-replay").were(&[COMMAND]);
    hub.pull();
    hub.pull_event(number, "synchronize").were(&[PLAN, REJECTION]);
    assert_has(&report_text(&hub, number), &["`twin` was not replayed: this prompt was accepted"]);
}

#[test]
fn the_revert_command_also_takes_back_an_accepted_baseline() {
    let (hub, number, _) = edited("edit");
    hub.comment("writer", number, "/accept-replay").were(&[COMMAND]);
    hub.pull();
    hub.origin.write(&format!("{CASE}/output/files/extra.md"), "Only in the new baseline.\n");
    hub.commit();
    hub.comment("writer", number, "/reject-replay").were(&[COMMAND]);
    revert(&hub, &hub.last_reply(number));
    assert_eq!(hub.origin.git(&["diff", "--name-only", "main"]), "");
}

fn spent(hub: &Hub, number: u64) -> f64 {
    let text = report_text(hub, number);
    text.split_once("\"spent_usd\":").unwrap().1.split('}').next().unwrap().parse().unwrap()
}

#[test]
fn a_job_without_a_result_is_charged_only_if_it_had_started() {
    let mut hub = hub();
    // The engine's supervisor is the child of the step.
    let engine = "engines: {fatal: {command: 'kill -9 $(cut -d\" \" -f4 /proc/$PPID/stat)'}}";
    hub.origin.edit("spectacles.yml", "sandbox: true", engine);
    hub.origin.edit(PROMPT, "engine: claude", "engine: fatal");
    hub.commit();
    hub.branch("edit").edit(PROMPT, CONSTRAINT, "");
    hub.lost_step = Some("replay-run");
    let (number, _) = hub.open_pull("edit");
    assert_eq!(spent(&hub, number), 0.0);

    hub.lost_step = None;
    hub.push(number).were(&[PLAN, "prompt-replay/replay!", "prompt-replay/post!", REJECTION]);
    assert_eq!(spent(&hub, number), 10.0);
}

#[test]
fn a_run_that_was_overtaken_leaves_the_report_and_adds_its_cost() {
    let (hub, number, jobs) = edited("edit");
    hub.origin.edit(PROMPT, "Include a section \"Goals\".\n", "");
    hub.push(number);
    let below_marker = || report_text(&hub, number).split_once('\n').unwrap().1.to_owned();
    let (text, before) = (below_marker(), spent(&hub, number));

    // The first push's last job, as if it had only now got its turn.
    let mut post = hub.origin.write("event.json", "{}").against(&hub.server, "actions replay-post nothing");
    post.env("GITHUB_TOKEN", hub.server.token("actions")).envs([
        ("GITHUB_REPOSITORY", SOURCE),
        ("GITHUB_SERVER_URL", &hub.server.url),
        ("GITHUB_EVENT_NAME", "pull_request"),
        ("GITHUB_EVENT_PATH", "event.json"),
        ("GITHUB_STEP_SUMMARY", "summary"),
        ("GITHUB_RUN_ID", "1"),
        ("SPECTACLES_PLAN", jobs.job("plan").outputs["plan"].as_str().unwrap()),
        ("SPECTACLES_STARTED", "true"),
    ]);
    post.ran().exits(3);
    assert_eq!((below_marker(), (spent(&hub, number) - before).round()), (text, 10.0));
}

#[test]
fn a_case_that_names_a_commit_gets_it_fetched_or_stops_the_plan() {
    let (hub, about) = (hub(), format!("{CASE}/input/case.yml"));
    let commit = hub.tip("main");
    hub.origin.git(&["rm", "-r", "--quiet", "--ignore-unmatch", &format!("{CASE}/input/workspace")]);
    hub.origin.write(&about, format!("{}commit: '{commit}'\n", hub.origin.read(&about)));
    hub.commit();
    hub.branch("edit").edit(PROMPT, CONSTRAINT, "");
    let (number, jobs) = hub.open_pull("edit");
    jobs.were(&REPLAYED);
    assert_has(&report_text(&hub, number), &["the output changed"]);

    hub.origin.edit(&about, &commit, &"ab".repeat(20));
    let jobs = hub.push(number).were(&["prompt-replay/plan!", REJECTION]);
    assert_has(&jobs.job("plan").log, &[CASE, "is not in this checkout"]);
}
