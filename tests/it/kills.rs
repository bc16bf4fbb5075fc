//! SIGKILL after each write in turn.

use std::os::unix::process::ExitStatusExt;

use rustix::process::Signal;
use serde_json::json;

use crate::project::Project;
use crate::replay_record::files;
use crate::rig::{Rig, Running};
use crate::trial::until;

const PRELUDE: &str = r#"github::set_variable("MODE", "test");"#;
/// A killed runner holds its sandbox's clock for some real seconds, so several are killed at once.
const AT_ONCE: usize = 8;
const FILE_CALLS: [&str; 12] = [
    "mkdir",
    "mkdirat",
    "openat",
    "write",
    "chmod",
    "fchmod",
    "fchmodat",
    "rename",
    "renameat2",
    "unlink",
    "unlinkat",
    "rmdir",
];

#[test]
fn cleanup_restores_what_a_killed_runner_left() {
    // One scenario passes and cleans up. The other leaves a pull request, fails and keeps its evidence.
    for (title, code) in [("work", 0), ("propose", 1)] {
        let whole = Rig::new();
        whole.run(&format!("run {}", whole.script(title, PRELUDE))).exits(code);
        let writes = whole.writes();
        assert!(writes.len() > 15, "{writes:?}");
        println!("{title}: {} writes", writes.len());
        for batch in (0..writes.len()).collect::<Vec<_>>().chunks(AT_ONCE) {
            std::thread::scope(|scope| {
                for &skip in batch {
                    let named = std::thread::Builder::new().name(format!("{title}, write {skip}: {}", writes[skip]));
                    named.spawn_scoped(scope, move || kill_and_recover(title, skip)).unwrap();
                }
            });
        }
    }
}

fn kill_and_recover(title: &str, skip: usize) {
    let rig = Rig::new();
    rig.trouble(json!({ "method": "write", "kind": "hang-after", "skip": skip }));
    let running = Running::start(&mut rig.command(&format!("run {}", rig.script(title, PRELUDE))));
    until("the write hangs", || rig.writes().len() > skip);
    running.signal(Signal::KILL);
    assert_eq!(running.finish().code, None);

    rig.run("staging cleanup").exits(0);
    // Until it has the lease, a runner has changed nothing that a scenario sees.
    if rig.file(crate::rig::STATE, "lease.json").is_some() {
        rig.assert_clean();
    }
    rig.play("work", "", 0);
    rig.assert_clean();
}

#[test]
fn a_killed_accept_leaves_the_baseline_wholly_old_or_wholly_new() {
    let project = Project::of("examples/triager");
    project.commit();
    project.edit(".github/workflows/triager.md", "Explain your choice in a comment.\n", "");
    project.run("replay run triager --sandbox").exits(0);
    kill_at_each_step(&project, "replay accept", "fixtures/prompt-replay/triager/crash");
}

#[test]
fn a_killed_record_leaves_the_baseline_wholly_old_or_wholly_new() {
    let project = Project::of("examples/triager");
    let log = [
        json!({ "type": "system", "subtype": "init", "model": "claude-opus-4-8" }),
        json!({ "type": "result", "subtype": "success", "is_error": false }),
    ];
    let prompt = project.run("replay prompt triager").exits(0).stdout;
    let prompt =
        prompt.replace("${{ github.event.issue.number }}", "7").replace("${{ github.repository }}", "acme/app");
    let preamble = "<system>\n- **repository**: acme/app\n- **issue-number**: #7\n</system>\n";
    project.write("run/aw-prompts/prompt.txt", preamble.to_owned() + &prompt);
    project.write("run/agent-stdio.log", log.map(|line| format!("{line}\n")).concat());
    project.write("run/safeoutputs.jsonl", r#"{"type": "noop", "message": "nothing"}"#);
    kill_at_each_step(
        &project,
        "replay record triager run --case crash --force",
        "fixtures/prompt-replay/triager/crash",
    );
}

/// Runs the command in copies of `project`, and has strace kill it on entering each call that can change a file.
fn kill_at_each_step(project: &Project, arguments: &str, case: &str) {
    let copy = || {
        let copy = Project::empty();
        assert!(copy.program("cp").arg("-a").arg(project.path(".")).arg(".").status().unwrap().success());
        copy
    };
    // A recording says when it was made.
    let baseline = |project: &Project| {
        let mut found = files(project, case);
        found.values_mut().for_each(|text| *text = text.lines().filter(|line| !line.contains("recorded_at")).collect());
        found
    };
    let finished = copy();
    finished.run(arguments).exits(0);
    let (old, new) = (baseline(project), baseline(&finished));
    let mut left = [0, 0];
    for call in FILE_CALLS {
        for nth in 1.. {
            let copy = copy();
            let mut strace = copy.program("strace");
            strace.args([format!("--trace=?{call}"), format!("--inject=?{call}:signal=KILL:when={nth}")]);
            let ran = strace.arg(env!("CARGO_BIN_EXE_spectacles")).args(arguments.split(' ')).output();
            let ran = ran.expect("strace is installed");
            if ran.status.success() {
                break;
            }
            assert_eq!(ran.status.signal(), Some(9), "{}", String::from_utf8_lossy(&ran.stderr));
            let found = baseline(&copy);
            assert!(found == old || found == new, "{call} {nth} left {found:#?}");
            left[usize::from(found == new)] += 1;
        }
    }
    println!("{arguments}: {} kills left the old baseline and {} the new", left[0], left[1]);
    assert!(left[0] > 0 && left[1] > 0, "{left:?}");
}
