//! The stand-ins for an agent's tools, over MCP and through the `safeoutputs` shell command.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::project::Runnable;
use crate::trial::{NOOP, Trial, assert_unchanged, until};

/// An engine that hands its MCP config to the test, and waits.
const WAITING: &str =
    "cp $SPECTACLES_MCP_CONFIG $P/new; mv $P/new $P/mcp.json; until [ -e $P/done ]; do sleep 0.05; done";

struct Mcp(Value);

impl Mcp {
    /// Plays the agent with `play`, and gives the case's result.
    fn session(trial: &Trial, play: impl FnOnce(&Self)) -> Value {
        trial.write("spectacles.yml", trial.read("spectacles.yml") + "  timeout: 1m\n");
        let mut replay = trial.script(&format!("{WAITING}; {NOOP}")).replay();
        let running = replay.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        until("the engine has started", || trial.path("mcp.json").exists());
        play(&Self(serde_json::from_str(&trial.read("mcp.json")).unwrap()));
        trial.write("done", "");
        assert_unchanged(running.wait_with_output().unwrap().into())
    }

    fn request(&self, server: &str, method: &str, params: &Value) -> Value {
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        let request = client.post(self.0["mcpServers"][server]["url"].as_str().unwrap());
        let request = request.header("accept", "application/json, text/event-stream");
        let request = request.json(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(async { request.send().await?.json::<Value>().await }).unwrap()["result"].take()
    }

    fn tools(&self, server: &str) -> Vec<Value> {
        self.request(server, "tools/list", &json!({}))["tools"].as_array().unwrap().clone()
    }

    fn call(&self, server: &str, name: &str, arguments: Value) -> Result<String, String> {
        let result = self.request(server, "tools/call", &json!({"name": name, "arguments": arguments}));
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }
}

fn names(tools: &[Value]) -> Vec<&str> {
    tools.iter().map(|tool| tool["name"].as_str().unwrap()).collect()
}

#[test]
fn reads_come_from_the_recording_then_the_thread_and_else_miss() {
    let trial = Trial::scripted("", "");
    let calls = [
        json!({"server": "github", "tool": "search_issues", "arguments": {"query": "Widget  bug", "perPage": 5}, "result": {"total": 0}}),
        json!({"server": "github", "tool": "issue_read", "arguments": {"method": "get", "issue_number": 8}, "result": "recorded"}),
        json!({"server": "notes", "tool": "find", "arguments": {"id": 1}, "result": "gone", "is_error": true}),
    ];
    trial.input("calls.jsonl", &calls.map(|call| format!("{call}\n")).concat());
    trial.input("branch/new.txt", "added\n").input(
        "thread.yml",
        "- {number: 7, title: A change, branch: topic, comments: [{id: 1, author: reporter, body: Hello}]}\n\
         - {number: 8, title: From the thread}\n",
    );
    let case = Mcp::session(&trial, |mcp| {
        let github = |name, arguments| mcp.call("github", name, arguments);
        assert_eq!(github("search_issues", json!({"page": 1, "query": "widget bug "})).unwrap(), r#"{"total":0}"#);
        assert_eq!(github("issue_read", json!({"issue_number": "8", "method": "get"})).unwrap(), "recorded");
        assert_eq!(mcp.call("notes", "find", json!({"id": 1})).unwrap_err(), "gone");
        for (method, expected) in
            [("get", "A change"), ("get_comments", "Hello"), ("get_files", "new.txt"), ("get_diff", "+added")]
        {
            let arguments = json!({"method": method, "owner": "Acme", "repo": "app", "pullNumber": 7});
            assert!(github("pull_request_read", arguments).unwrap().contains(expected), "{method}");
        }
        assert_eq!(github("get_file_contents", json!({"path": "README.md"})).unwrap(), "# App\n");
        assert!(github("get_file_contents", json!({"path": "/", "ref": "topic"})).unwrap().contains("new.txt"));

        github("issue_read", json!({"method": "get", "issue_number": 9})).unwrap_err();
        github("issue_read", json!({"method": "get", "repo": "other", "issue_number": 7})).unwrap_err();
        github("list_issues", json!({})).unwrap_err();
        assert!(github("list_issues", json!({})).unwrap_err().contains("recording has no answer"));
    });
    let misses = case["misses"].as_array().unwrap();
    assert!(misses.len() == 3 && misses.contains(&json!("github.list_issues {}")), "{misses:?}");
}

#[test]
fn the_workflow_and_its_imports_decide_the_tools_and_the_recording_their_schemas() {
    let settings = "imports: [shared/more.md]\ntools: {github: {allowed: [issue_read]}}\n\
                    safe-outputs: {add-comment: , add-labels: {allowed: [mine]}, missing-data: false, github-token: x}";
    let trial = Trial::scripted(settings, "");
    let import = "---\nsafe-outputs:\n  add-labels: {allowed: [theirs]}\n  jobs: {page-someone: {inputs: {why: {required: true}}}}\n---\n";
    let recorded = |name| json!({"name": name, "description": "Recorded.", "inputSchema": {"required": ["mood"]}});
    trial.write(".github/workflows/shared/more.md", import);
    trial.input("tools.json", &json!({"safeoutputs": [recorded("add_comment"), recorded("create_issue")]}).to_string());
    Mcp::session(&trial, |mcp| {
        assert_eq!(names(&mcp.tools("github")), ["issue_read"]);
        let tools = mcp.tools("safeoutputs");
        let expected = ["add_comment", "add_labels", "missing_tool", "noop", "page_someone", "report_incomplete"];
        assert_eq!(names(&tools), expected);
        assert_eq!(tools[0]["description"], "Recorded.");
        assert!(tools[1]["description"].as_str().unwrap().contains("mine"));
        // The case stays unchanged, so none of these is recorded.
        for (name, arguments, fault) in [
            ("add_comment", json!({"body": "x"}), "`mood` is missing"),
            ("noop", json!({"message": " "}), "`message` is missing or empty"),
            ("add_labels", json!({"labels": "mine"}), "must be of type array"),
            ("add_labels", json!({"labels": [1]}), "has an item that must be of type string"),
            ("page_someone", json!({}), "`why` is missing"),
            ("create_issue", json!({"mood": "x"}), "there is no tool"),
        ] {
            let refusal = mcp.call("safeoutputs", name, arguments).unwrap_err();
            assert!(refusal.contains(fault), "{refusal}");
        }
    });
}

#[test]
fn the_shell_command_takes_options_or_json() {
    let script = r#"
        safeoutputs --help > $P/help; safeoutputs add_labels --help >> $P/help
        safeoutputs add-labels --labels 'a, b' --labels '["c"]' --item-number 7
        safeoutputs add_comment --body '--- 12 $HOME -v' --item_number=aw_new
        printf '%s' '{"body": "two\nlines"}' | safeoutputs add_comment .
        for words in 'add_comment' 'add_comment text' 'add_comment .' 'create_issue --title x'; do
            if safeoutputs $words </dev/null 2>> $P/refusals; then exit 1; fi
        done"#;
    let trial = Trial::scripted("safe-outputs: {add-comment: , add-labels: }", script);
    let expected = [
        json!({"type": "add_labels", "labels": ["a", "b", "c"], "item_number": 7}),
        json!({"type": "add_comment", "body": "--- 12 $HOME -v", "item_number": "aw_new"}),
        json!({"type": "add_comment", "body": "two\nlines"}),
    ];
    assert_eq!(trial.accepted_calls(), expected);
    assert!(trial.read("help").contains("  noop: ") && trial.read("help").contains("--labels (array, required)"));
    for words in ["`body` is missing", "expected an option", "one JSON object", "no tool `create_issue`"] {
        assert!(trial.read("refusals").contains(words), "{words}");
    }
}

#[test]
fn a_pull_request_holds_what_was_committed_when_it_was_asked_for() {
    let script = "git switch -qc topic; echo '# Plan' > plan.md
        if safeoutputs create_pull_request --title t --body b 2> $P/refusal; then exit 1; fi
        git add -A; git commit -qm 'Add the plan'; echo x > loose.txt
        safeoutputs create_pull_request --title t --body b --branch main --draft
        git add -A; git commit -qm 'Too late'";
    let trial = Trial::scripted("safe-outputs: {create-pull-request: }", script);
    let ran = trial.replay().ran().exits(0).says("plan.md");
    assert!(!ran.stdout.contains("loose.txt"), "{}", ran.stdout);
    assert!(trial.read("refusal").contains("`topic` has no new commits"));
    let expected = json!({"type": "create_pull_request", "title": "t", "body": "b", "branch": "topic", "draft": true});
    assert_eq!(trial.accepted_calls(), [expected]);
    assert_eq!(trial.output("commits.txt"), "Add the plan\n");
}
