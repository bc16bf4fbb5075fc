//! The scripted model, spoken to over HTTP.

use serde_json::{Value, json};

use crate::project::Project;
use crate::server::{Reply, Server};

const PROMPT: &str = r#"Include a section "One". Include a
section "Two". Include a section "Three"."#;

fn ask(server: &Server, mut request: Value) -> Reply {
    request["model"] = "claude-sonnet-4-6".into();
    server.send(server.bare("POST", &format!("{}/v1/messages?beta=true", server.model_url)).json(&request)).unwrap()
}

/// Plays the engine up to the model's comment, which it asks for twice.
fn comment(server: &Server, prompt: &str, [read, shell]: [&str; 2]) -> String {
    let mut request =
        json!({ "tools": [{ "name": read }, { "name": shell }], "messages": [{ "role": "user", "content": prompt }] });
    let call = ask(server, request.clone()).body["content"][0].clone();
    assert_eq!(call["name"], read);
    let result = json!({ "type": "tool_result", "tool_use_id": call["id"], "content": r#"{"title":"A title"}"# });
    let turns = [json!({ "role": "assistant", "content": [call] }), json!({ "role": "user", "content": [result] })];
    request["messages"].as_array_mut().unwrap().extend(turns);
    let call = ask(server, request.clone()).body["content"][0].clone();
    assert_eq!((&call["name"], &call), (&json!(shell), &ask(server, request).body["content"][0]));
    call["input"]["command"].as_str().unwrap().to_owned()
}

const CLAUDE: [&str; 2] = ["mcp__github__issue_read", "Bash"];

#[test]
fn the_reply_follows_the_prompt_on_either_engine() {
    let server = Server::start(&["--no-pipeline"]);
    let plain = comment(&server, PROMPT, CLAUDE);
    assert!(plain.contains("A title") && plain.matches("## ").count() == 3, "{plain}");
    assert_eq!(comment(&server, &format!("Be kind. {PROMPT}"), ["github-issue_read", "bash"]), plain);
    assert!(comment(&server, &format!("{PROMPT} Include a section \"Four\"."), CLAUDE).contains("## Four"));
}

#[test]
fn noise_follows_from_the_seed_and_not_from_the_scratch_path() {
    let sample = |seed: &str, path: &str| {
        let server = Server::start(&["--no-pipeline", "--noise", "0.5", "--seed", seed]);
        (0..30).map(|_| comment(&server, &format!("<system>{path}</system>{PROMPT}"), CLAUDE)).collect::<Vec<_>>()
    };
    let samples = sample("1", "/tmp/a");
    assert_eq!(samples, sample("1", "/tmp/b"));
    assert_ne!(samples, sample("2", "/tmp/a"));
    let with = |sections| samples.iter().filter(|text| text.matches("## ").count() == sections).count();
    assert!((8..=22).contains(&with(2)) && with(2) + with(3) == 30, "{samples:#?}");
    Project::empty().run("sandbox serve --noise 1.5").exits(2).says("from 0 to 1");
}

#[test]
fn a_project_brings_its_own_script() {
    let project = Project::empty();
    project.write(
        "echo.rhai",
        r#"fn reply(talk) { if talk.prompt == "fail" { throw "on request" } #{ text: talk.prompt } }"#,
    );
    let server = Server::start_in(&project.path(""), &["--no-pipeline", "--model", "echo.rhai"]);
    let say = |text: &str| ask(&server, json!({ "stream": true, "messages": [{ "role": "user", "content": text }] }));

    let stream = String::from_utf8(say("hello").bytes).unwrap();
    let events: Vec<Value> =
        stream.lines().filter_map(|line| serde_json::from_str(line.strip_prefix("data: ")?).ok()).collect();
    assert_eq!(
        (&events[2]["delta"]["text"], &events[4]["delta"]["stop_reason"]),
        (&json!("hello"), &json!("end_turn"))
    );
    let failure = say("fail");
    assert!(failure.status == 400 && failure.body["error"]["message"].as_str().unwrap().contains("on request"));
    assert_eq!(ask(&server, json!({})).status, 400);

    project.write("mute.rhai", "");
    project.run("sandbox serve --no-pipeline --model mute.rhai").exits(2).says("must define `fn reply(conversation)`");
}

#[test]
fn the_prompt_is_found_among_an_engines_own_notes() {
    let server = Server::start(&["--no-pipeline"]);
    let [note, prompt] = ["A note.", "<system>\n- **issue-number**: #7\n</system>\nGo."];
    let user = |texts: &[&str]| json!({ "role": "user", "content": texts.iter().map(|text| json!({ "type": "text", "text": text })).collect::<Value>() });
    for messages in [json!([user(&[note, prompt, note])]), json!([user(&[note]), user(&[prompt]), user(&[note])])] {
        let reply = ask(&server, json!({ "tools": [{ "name": CLAUDE[0] }], "messages": messages }));
        assert_eq!(reply.body["content"][0]["input"]["issue_number"], 7);
    }
}
