//! `spectacles cost DIR`, on synthetic logs in the shapes that gh-aw's versions write.

use std::io::{Cursor, Write};

use serde_json::{Value, json};

use crate::project::Project;

const MODEL: &str = "claude-sonnet-4-6";
const PROXY: &str = "sandbox/firewall/logs/api-proxy-logs/token-usage.jsonl";

/// Claude's closing record. Its top-level `usage` is deliberately off, as in real logs.
fn result(input: u64, usd: f64) -> String {
    let by_model = json!({ MODEL: { "inputTokens": input, "outputTokens": 10, "costUSD": usd } });
    json!({ "usage": { "input_tokens": 1 }, "type": "result", "modelUsage": by_model }).to_string() + "\n"
}

fn request(id: &str, provider: &str, model: &str) -> String {
    let line = json!({
        "request_id": id, "provider": provider, "model": model, "input_tokens": 1_000_000, "output_tokens": 100_000,
        "cache_read_tokens": 400_000, "cache_write_tokens": 200_000,
    });
    format!("{line}\n")
}

fn folder(files: &[(&str, &str)]) -> Project {
    let project = Project::empty();
    for (path, text) in files {
        project.write(&format!("run/{path}"), text);
    }
    project
}

/// Asserts the input tokens, the dollars and whether that is all. Gives the first model's price source.
#[track_caller]
fn assert_cost(project: &Project, input: u64, usd: Option<f64>, complete: bool) -> Value {
    let mut cost = project.run("cost run --json").exits(0).json();
    let rounded = cost["usd"].as_f64().map(|usd| (usd * 1e6).round() / 1e6);
    assert_eq!(
        (&cost["tokens"]["input"], rounded, &cost["complete"]),
        (&json!(input), usd, &json!(complete)),
        "{cost}"
    );
    cost["detail"]["models"].get_mut(0).map_or(Value::Null, |model| model["price_source"].take())
}

#[test]
fn every_versions_layout_adds_the_detection_pass_and_counts_nothing_twice() {
    let (agent, detection, proxy) = (result(100, 0.5), result(20, 0.25), request("a", "anthropic", MODEL));
    for [agent_log, detection_log, proxy_log] in [
        ["agent-stdio.log", "detection.log", PROXY],
        ["agent-artifacts/agent-stdio.log", "threat-detection.log/detection.log", "agent-artifacts/token-usage.jsonl"],
        ["agent/agent-stdio.log", "detection/detection.log", "firewall-audit-logs/logs/token-usage.jsonl"],
        ["0a1b2c3d-agent/agent-stdio.log", "0a1b2c3d-detection/detection.log", &format!("0a1b2c3d-agent/{PROXY}")],
        ["agent/agent-stdio.log", "detection/detection.log", "usage/agent/token_usage.jsonl"],
    ] {
        let project = folder(&[(agent_log, &agent), (detection_log, &detection), (proxy_log, &proxy)]);
        assert_eq!(assert_cost(&project, 120, Some(0.75), true), "engine");
    }
}

#[test]
fn a_result_is_found_among_the_noise_of_a_shared_terminal() {
    let record = result(100, 0.5);
    for log in [
        format!("\u{feff}{record}"),
        format!("[INFO] start\r\n\u{1b}[32m{}\u{1b}[0m\r\nProcess exiting with code: 0", record.trim()),
        format!("2026-01-01T00:00:00Z [DEBUG] sent {{\"usage\"{record}"),
        format!("[{{\"type\":\"system\"}},{}]", record.trim()),
        // Two attempts of the harness.
        result(60, 0.3) + &result(40, 0.2),
        json!({ "type": "result", "total_cost_usd": 0.5, "usage": { "input_tokens": 100 } }).to_string(),
        json!({ "type": "result", "total_cost_usd": 0.5, "modelUsage": { MODEL: { "inputTokens": 100 } } }).to_string(),
    ] {
        assert_cost(&folder(&[("agent/agent-stdio.log", &log)]), 100, Some(0.5), true);
    }
}

#[test]
fn without_a_result_the_proxy_counts_once_at_list_prices() {
    let log = request("a", "anthropic", MODEL) + &request("b", "anthropic", MODEL);
    let copies = [&format!("agent/{PROXY}"), "usage/agent/token_usage.jsonl"];
    let project = folder(&[("agent/agent-stdio.log", "[WARN] killed"), (copies[0], &log), (copies[1], &log)]);
    project.write("run/usage/detection/token_usage.jsonl", "");
    // Each request: $3 of input, $1.50 of output, $0.12 of cache reads and $0.75 of cache writes.
    assert_eq!(assert_cost(&project, 2_000_000, Some(10.74), true), "table");

    project.write(
        "spectacles.yml",
        "cost: {prices: {claude-sonnet: {input: 1, output: 0, cache_read: 0, cache_write: 0}}}",
    );
    assert_eq!(assert_cost(&project, 2_000_000, Some(2.0), true), "config");
    project.run("cost run").exits(0).says("the prices in the config").says("total: $2.00");
}

#[test]
fn other_engines_and_the_proxys_summary_are_read() {
    assert_cost(&folder(&[(PROXY, &request("a", "openai", "gpt-unlisted"))]), 600_000, None, false);
    let credits = json!({ "input_tokens": 7, "primary_model": "gpt-unlisted", "ai_credits": 50 }).to_string();
    assert_eq!(assert_cost(&folder(&[("agent/agent_usage.json", &credits)]), 7, Some(0.5), true), "proxy");
    let copilot = "Breakdown by AI model:\n claude-sonnet-4.5  2.0m in, 0 out, 1.0m cached\n";
    assert_cost(&folder(&[("agent/agent-stdio.log", copilot)]), 1_000_000, Some(3.3), false);
}

#[test]
fn what_is_unknown_is_never_zero() {
    assert_cost(&folder(&[("worker.lock.yml", "on: issues")]), 0, None, false);
    assert_cost(&folder(&[("agent/agent-stdio.log", "")]), 0, None, false);
    let message = json!({ "id": "m", "model": MODEL, "usage": { "input_tokens": 1_000_000 } });
    let cut_off = format!("{}\n", json!({ "type": "assistant", "message": message })).repeat(3);
    assert_cost(&folder(&[("agent/agent-stdio.log", &cut_off)]), 1_000_000, Some(3.0), false);

    let project = folder(&[("agent/agent-stdio.log", &result(100, 0.5)), ("detection/detection.log", "killed")]);
    assert_cost(&project, 100, Some(0.5), false);
    project.run("cost run").says("not counted: the detection log").says("total: at least $0.50");
}

#[test]
fn a_zip_counts_once_beside_its_unzipped_twin() {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("agent-stdio.log", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(result(100, 0.5).as_bytes()).unwrap();
    let project = Project::empty();
    assert_cost(project.write("run/agent.zip", zip.finish().unwrap().into_inner()), 100, Some(0.5), true);
    assert_cost(project.write("run/agent/agent-stdio.log", result(100, 0.5)), 100, Some(0.5), true);
    project.write("run/detection.zip", "not a zip").run("cost run").exits(2).says("is no zip");
    project.run("cost absent").exits(2).says("neither a folder nor the URL");
}
