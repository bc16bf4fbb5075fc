//! The runner's latency and thrift in simulated time, beside the way that a shell workflow would wait.

use jiff::Timestamp;
use serde_json::Value;

use crate::median;
use crate::project::Project;

const SEEDS: std::ops::Range<u64> = 0..3;

const FAULTS: [(&str, &[&str]); 6] = [
    ("needs-human-handoff", &["powers-through", "spec-crash"]),
    ("revise-loop-spec", &["revise-no-push", "revise-second-pr"]),
    (
        "happy-path-feature",
        &[
            "spec-no-file",
            "startup-failure",
            "spec-touches-code",
            "merge-closes-tracker",
            "agent-skipped",
            "sub-issue-left-open",
            "plan-silent",
            "duplicate-tasks",
        ],
    ),
    ("happy-path-bug", &["execute-empty-pr", "execute-cancelled"]),
    ("dispatch-cascade", &["cascade-stall"]),
    ("fast-path", &["approval-swallowed"]),
];

pub fn print() {
    let ours = Project::with(&["spectacles.yml", "scenarios"]);
    // It polls every 30 seconds, and neither a stall, a failed run nor the halt label ends a wait.
    let baseline = Project::with(&["spectacles.yml", "scenarios", "stdlib"]);
    baseline.write("spectacles.yml", ours.read("spectacles.yml") + "\nwatch: { poll: 30s, settle: 24h }\n");
    baseline.edit("stdlib/sdd.rhai", r#"workflows: ["sdd-*"]"#, r#"workflows: ["none"]"#);
    baseline.edit("stdlib/sdd.rhai", r#"halt_label: "needs-human","#, "");

    // Without ETags every request is charged.
    for (name, project, charged) in [("spectacles", &ours, "charged"), ("baseline", &baseline, "total")] {
        let passes: Vec<Value> =
            SEEDS.flat_map(|seed| play(project, &format!("scenarios --timeout 2h --seed {seed}"))).collect();
        assert!(passes.iter().all(|run| run["verdict"] == "passed"));
        let delays: Vec<f64> = passes.iter().flat_map(delays_of_moves).collect();
        println!("{name}: ready step to move: median {} s of {} moves", median(delays.clone()), delays.len());
        let feature = passes.iter().filter(|run| run["name"] == "happy-path-feature");
        println!(
            "{name}: charged requests: at most {:?}",
            feature.filter_map(|run| run["requests"][charged].as_u64()).max().unwrap()
        );
        for (scenario, fault) in
            FAULTS.iter().flat_map(|(scenario, faults)| faults.iter().map(move |fault| (scenario, fault)))
        {
            let runs = SEEDS
                .flat_map(|seed| play(project, &format!("scenarios/{scenario}.rhai --fault {fault} --seed {seed}")));
            let caught: Option<Vec<i64>> =
                runs.map(|run| (run["verdict"] == "failed").then(|| silence(&run))).collect();
            let worst =
                caught.map_or("not caught".to_owned(), |times| format!("at most {} s", times.iter().max().unwrap()));
            println!("{name}: death to verdict, {fault}: {worst}");
        }
    }
}

fn play(project: &Project, arguments: &str) -> Vec<Value> {
    project.run(&format!("run --sandbox --json {arguments}")).json()["scenarios"].as_array().unwrap().clone()
}

fn second(time: &Value) -> i64 {
    time.as_str().unwrap().parse::<Timestamp>().unwrap().as_second()
}

fn moves(run: &Value) -> impl Iterator<Item = i64> {
    run["moves"].as_array().unwrap().iter().map(|made| second(&made["at"]))
}

fn workflow_runs(run: &Value) -> impl Iterator<Item = &Value> {
    run["runs"].as_array().unwrap().iter()
}

/// A step is ready when the last agent run before the move has ended.
fn delays_of_moves(run: &Value) -> Vec<f64> {
    let ends: Vec<i64> =
        workflow_runs(run).filter(|run| run["agent"].is_string()).map(|run| second(&run["updated_at"])).collect();
    moves(run).filter_map(|at| Some((at - ends.iter().filter(|end| **end <= at).max()?) as f64)).collect()
}

/// The time from the last sign of life to the verdict: zero while an agent's run is still going.
fn silence(run: &Value) -> i64 {
    let verdict = second(&run["started_at"]) + run["duration_s"].as_i64().unwrap();
    let is_going = |run: &Value| {
        run["agent"].is_string() && (second(&run["created_at"])..second(&run["updated_at"])).contains(&verdict)
    };
    let is_pipeline = |run: &&Value| {
        run["workflow"]
            .as_str()
            .is_some_and(|name| name.starts_with("sdd-") && !["sdd-status", "sdd-monitor"].contains(&name))
    };
    let signs = workflow_runs(run).filter(is_pipeline).map(|run| second(&run["updated_at"])).chain(moves(run));
    if workflow_runs(run).any(is_going) { 0 } else { verdict - signs.filter(|at| *at <= verdict).max().unwrap() }
}
