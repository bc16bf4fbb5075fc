//! Wall time and peak memory, each at the usual size and at ten times it. All inputs are synthetic.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::time::Instant;

use serde_json::json;

use crate::median;
use crate::project::{Project, Runnable};

pub fn print() {
    let project = Project::with(&["spectacles.yml", "scenarios"]);
    measure("one scenario", 11, &project, "run --sandbox scenarios/happy-path-feature.rhai");
    measure("7 scenarios", 5, &project, "run --sandbox scenarios");
    let copies: Vec<Project> = (0..10).map(|_| Project::with(&["scenarios"])).collect();
    let folders: Vec<String> = copies.iter().map(|copy| copy.path("scenarios").display().to_string()).collect();
    measure("70 scenarios", 1, &project, &format!("run --sandbox {}", folders.join(" ")));

    for megabytes in [200, 2_000] {
        let seconds = measure(&format!("pricing a log of {megabytes} MB"), 3, &agent_log(megabytes), "cost agent");
        println!("  {:.0} MB/s", megabytes as f64 / seconds);
    }

    for files in [20, 200] {
        let project = Project::of("examples/triager");
        for index in 0..files {
            project.write(
                &format!("fixtures/prompt-replay/triager/crash/input/workspace/{index}.txt"),
                format!("{index}\n").repeat(1000),
            );
        }
        let what = format!("20 replay samples in a workspace of {files} files");
        let seconds = measure(&what, 3, &project, "replay run triager --sandbox --no-cache --samples 20");
        println!("  {:.0} ms for each sample, the built-in engine included", seconds * 50.0);
    }
}

/// Prints the medians of `times` runs, and gives the wall time in seconds.
fn measure(what: &str, times: usize, project: &Project, arguments: &str) -> f64 {
    let mut samples: [Vec<f64>; 3] = Default::default();
    for _ in 0..times {
        let mut time = project.program("time");
        time.args(["--format=%U %S %M", "--output=usage", env!("CARGO_BIN_EXE_spectacles")]).args(arguments.split(' '));
        let started = Instant::now();
        time.ran().exits(0);
        let wall = started.elapsed().as_secs_f64();
        let usage: Vec<f64> = project.read("usage").split_whitespace().map(|figure| figure.parse().unwrap()).collect();
        samples
            .iter_mut()
            .zip([wall, usage[0] + usage[1], usage[2] / 1024.0])
            .for_each(|(all, figure)| all.push(figure));
    }
    let [wall, cpu, mebibytes] = samples.map(median);
    println!("{what}: {wall:.2} s wall, {cpu:.2} s CPU, {mebibytes:.0} MiB");
    wall
}

/// Turns of a debug line, an assistant's record and a 4 kB tool result, and then the result record.
fn agent_log(megabytes: usize) -> Project {
    let project = Project::empty();
    let mut log =
        BufWriter::new(File::create(project.write("agent/agent-stdio.log", "").path("agent/agent-stdio.log")).unwrap());
    let content = "a \"quoted\" line of a file that the agent read\n".repeat(85);
    let tool_result =
        json!({ "type": "user", "message": { "content": [{ "type": "tool_result", "content": content }] } })
            .to_string();
    let (mut written, mut turn) = (0, 0);
    while written < megabytes * 1_000_000 {
        let message = json!({ "id": format!("msg_{turn}"), "model": "claude-sonnet-4-6", "content": [], "usage": { "input_tokens": 5 } });
        let lines = format!(
            "2026-01-01T00:00:00Z [DEBUG] chunk\n\x1b[0m{}\n{tool_result}\n",
            json!({ "type": "assistant", "message": message })
        );
        log.write_all(lines.as_bytes()).unwrap();
        (written, turn) = (written + lines.len(), turn + 1);
    }
    writeln!(
        log,
        "{}",
        json!({ "type": "result", "modelUsage": { "claude-sonnet-4-6": { "inputTokens": 5, "costUSD": 1.0 } } })
    )
    .unwrap();
    log.flush().unwrap();
    project
}
