//! `replay record`, from folders of hand-written artifacts and with no token.

use serde_json::{Value, json};

use crate::project::{Project, Ran};
use crate::replay_record::{CASE, files, project, yaml};

const COMMENT: &str = "{\"type\":\"add_comment\",\"body\":\"Hello\"}\n";

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

fn init() -> Value {
    json!({ "type": "system", "subtype": "init", "model": "claude-opus-4-8", "claude_code_version": "2.1.156" })
}

fn ending(subtype: &str, is_error: bool) -> Value {
    json!({ "subtype": subtype, "is_error": is_error, "type": "result" })
}

fn call(id: &str, name: &str, input: Value) -> Value {
    json!({ "type": "assistant", "message": { "content": [{ "type": "tool_use", "id": id, "name": name, "input": input }] } })
}

fn result(id: &str, content: Value) -> Value {
    json!({ "type": "user", "message": { "content": [{ "type": "tool_result", "tool_use_id": id, "content": content }] } })
}

/// Writes the `agent` artifact of a run of `agent`.
fn upload(project: &Project, folder: &str, agent: &str, log: &str) {
    let authored = project.run(&format!("replay prompt {agent}")).stdout;
    let authored =
        authored.replace("${{ github.event.issue.number }}", "7").replace("${{ github.repository }}", "acme/app");
    let preamble = "<system>\n- **repository**: acme/app\n- **issue-number**: #7\n</system>\n";
    project.write(&format!("{folder}/aw-prompts/prompt.txt"), preamble.to_owned() + &authored);
    project.write(&format!("{folder}/agent-stdio.log"), log).write(&format!("{folder}/safeoutputs.jsonl"), COMMENT);
}

fn record(project: &Project) -> Ran {
    project.run("replay record sdd-spec run --case case --force")
}

fn calls(project: &Project) -> Value {
    let calls = project.read(&format!("{CASE}/input/calls.jsonl"));
    let calls = calls.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    calls.map(|call| json!([call["arguments"]["n"], call["result"]])).collect()
}

#[test]
fn claudes_log_gives_the_calls_and_the_files_that_steps_prepared() {
    let project = project();
    project.edit("fixtures/sandbox/agents/sdd-spec.md", "Read the issue first", "Read /tmp/gh-aw/unread.json first");
    let mut read = result("r", json!("1\t{}"));
    read["tool_use_result"] = json!({ "file": { "content": "{}", "numLines": 1, "totalLines": 1 } });
    let log = lines(&[
        init(),
        call("a", "mcp__github__issue_read", json!({ "n": 1 })),
        call("b", "mcp__github__issue_read", json!({ "n": 2 })),
        result("b", json!("two")),
        result("a", json!([{ "type": "text", "text": "one" }])),
        call("r", "Read", json!({ "file_path": "/tmp/gh-aw/prefetch.json" })),
        read,
        call("c", "Bash", json!({ "command": "cat /tmp/gh-aw/list.txt" })),
        result("c", json!("x")),
        call("e", "Bash", json!({ "command": "cat /tmp/gh-aw/../../out.txt" })),
        result("e", json!("x")),
        call("w", "Bash", json!({ "command": "echo > /tmp/gh-aw/agent/own.txt" })),
        result("w", json!("")),
        ending("success", false),
    ]);
    upload(&project, "run", "sdd-spec", &format!("[INFO] Starting\n\x1b[0m{}", log.replace('\n', "\r\n")));
    project.write("run/agent/own.txt", "").write("run/agent/given.txt", "y");

    record(&project)
        .exits(0)
        .says("there is no token")
        .says("the file /tmp/gh-aw/unread.json")
        .says("the tools' schemas");
    assert_eq!(calls(&project), json!([[2, "two"], [1, "one"]]));
    let extra = json!(files(&project, &format!("{CASE}/input/extra")));
    assert_eq!(extra, json!({ "agent/given.txt": "y", "list.txt": "x", "prefetch.json": "{}" }));
    let about = yaml(&project, "case.yml");
    assert_eq!(
        json!([about["model"], about["engine"], about["synthetic"]]),
        json!(["claude-opus-4-8", "claude", false])
    );
}

#[test]
fn both_shapes_of_the_gateways_log_give_the_same_calls() {
    for (key, out, back) in [("type", "REQUEST", "RESPONSE"), ("event", "rpc_request", "rpc_response")] {
        let ask = |server, method, name, n| json!({ key: out, "server_id": server, "method": method, "payload": { "params": { "name": name, "arguments": { "n": n } } } });
        let reply =
            |server, result| json!({ key: back, "server_id": server, "payload": { "id": 1, "result": result } });
        let text = |server, text| reply(server, json!({ "content": [{ "type": "text", "text": text }] }));
        let log = lines(&[
            ask("github", "tools/list", "", 0),
            reply("github", json!({ "tools": [{ "name": "issue_read", "icons": ["large"] }] })),
            ask("github", "tools/call", "issue_read", 1),
            ask("search", "tools/call", "find", 2),
            text("search", "two"),
            text("github", "one"),
            ask("github", "tools/call", "issue_read", 3),
            ask("github", "tools/call", "issue_read", 4),
            text("github", "four"),
            text("github", "three"),
            ask("safeoutputs", "tools/call", "create_pull_request", 5),
            text("safeoutputs", r#"{"result":"error"}"#),
            ask("safeoutputs", "tools/call", "noop", 6),
            text("safeoutputs", r#"{"result":"success"}"#),
        ]);
        let project = project();
        upload(&project, "run", "sdd-spec", "claude-sonnet-4.5  73.1k in, 1.1k out, 48.2k cached\n");
        std::fs::remove_file(project.path("run/safeoutputs.jsonl")).unwrap();
        let info = json!({ "workflow_name": "sdd-spec", "engine_id": "copilot", "model": "auto" });
        project.write("run/mcp-logs/rpc-messages.jsonl", log).write("run/aw_info.json", info.to_string());

        record(&project).exits(0).says("2 tool calls whose replies");
        assert_eq!(calls(&project), json!([[2, "two"], [1, "one"]]));
        assert_eq!(yaml(&project, "tools.json"), json!({ "github": [{ "name": "issue_read" }] }));
        assert_eq!(yaml(&project, "case.yml")["model"], "claude-sonnet-4.5");
        assert_eq!(project.read(&format!("{CASE}/output/safeoutputs.jsonl")), "{\"type\":\"noop\",\"n\":6}\n");
    }
}

#[test]
fn each_agent_of_a_run_gets_its_own_artifacts() {
    let (project, log) = (project(), lines(&[init(), ending("success", false)]));
    upload(&project, "run/0000000a-agent", "sdd-execute-opus", &log);
    project.write("run/0000000a-agent/safeoutputs.jsonl", COMMENT.replace("Hello", "Other"));
    record(&project).exits(2).says("has the artifacts of `sdd-execute-opus`, and none of `sdd-spec`");
    project.run("replay record sdd-execute-haiku run").exits(2);
    project.run("replay record sdd-execute-opus run").exits(0).says("fixtures/prompt-replay/sdd-execute/recorded");

    upload(&project, "run/0000000b-agent", "sdd-spec", &log);
    record(&project).exits(0);
    assert_eq!(project.read(&format!("{CASE}/output/safeoutputs.jsonl")), COMMENT);
    upload(&project, "run/0000000c-agent", "sdd-spec", &log);
    record(&project).exits(2).says("holds 2 runs");
}

#[test]
fn a_log_that_shows_failure_is_refused() {
    let project = project();
    let stopped = |reason: &str| json!({ "type": "result", "subtype": "success", "stop_reason": reason });
    let (copilot, codex) = (json!({ "type": "user.message" }), json!({ "type": "thread.started" }));
    let exited = |code: u8| json!({ "type": "result", "exitCode": code });
    let copilot_error = lines(&[copilot.clone(), json!({ "type": "session.error" }), exited(0)]);
    let codex_error = lines(&[codex.clone(), json!({ "type": "turn.failed" })]);
    for log in [
        lines(&[init(), stopped("max_tokens")]),
        lines(&[init(), stopped("refusal")]),
        lines(&[copilot.clone(), exited(1)]),
        copilot_error.clone(),
        codex_error.clone(),
        lines(&[init()]),
        lines(&[init(), ending("success", true)]),
        lines(&[init(), ending("error_max_turns", true)]),
        lines(&[init(), ending("success", false), init()]),
        "Process exiting with code: 1\n".to_owned(),
    ] {
        upload(&project, "run", "sdd-spec", &log);
        record(&project).exits(2).says("a failed run makes no baseline");
    }
    upload(&project, "run", "sdd-spec", &lines(&[init(), ending("success", true), init(), ending("success", false)]));
    project.write("run/safeoutputs.jsonl", "");
    record(&project).exits(2).says("left no output");
    assert!(!project.path(CASE).exists());
    project.write("run/safeoutputs.jsonl", COMMENT);
    record(&project).exits(0);
    for retried in [
        copilot_error + &lines(&[copilot, exited(0)]),
        codex_error + &lines(&[codex, json!({ "type": "turn.completed" })]),
    ] {
        upload(&project, "run", "sdd-spec", &retried);
        record(&project).exits(0);
    }
}

#[test]
fn credentials_are_masked_wherever_they_stand_and_words_are_not() {
    let project = project();
    upload(&project, "run", "sdd-spec", &lines(&[init(), ending("success", false)]));
    let random = "Zq7".repeat(12);
    let tokens = ["ghp_", "ghs_12_eyJ", "github_pat_1_", "sk-ant-api03-a_"].map(|prefix| format!("{prefix}{random}"));
    let file = |tokens: [&str; 4]| {
        let places = tokens.map(|token| format!("{token} \\n{token} %3A{token} KEY_{token}\n")).concat();
        let words = "walkthroughs_for_the_new_contributors.md task-ant-colony-optimisation\n";
        [b"caf\xe9 ", words.as_bytes(), places.as_bytes(), b"\xff"].concat()
    };
    project.write("run/agent/latin1.txt", file(tokens.each_ref().map(String::as_str)));
    record(&project).exits(0);
    let stored = std::fs::read(project.path(&format!("{CASE}/input/extra/agent/latin1.txt"))).unwrap();
    assert_eq!(stored.escape_ascii().to_string(), file(["***"; 4]).escape_ascii().to_string());
}
