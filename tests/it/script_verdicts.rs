//! What ends a script, and that nothing turns such an end into a pass.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::project::{Ran, Runnable};
use crate::scripted::{OPEN_ISSUE, play, play_all, project, requests, staged, trouble};
use crate::server::Server;

#[test]
fn no_construct_swallows_a_fatal_state() {
    let fatal = [
        (r#"expect_eq(1, 2, "a count")"#, 1, "a count: expected 2, got 1"),
        (r#"wait_for("luck", 10.seconds, || false)"#, 1, "timed out after 10s"),
        (r#"expect_eq(1, "1", "a count")"#, 2, "cannot compare"),
    ];
    let constructs = [
        "try { FATAL } catch {}",
        "try { FATAL } catch { exit(); }",
        "try { [1].map(|x| FATAL) } catch {}",
        "try { [1].filter(|x| { FATAL; true }) } catch {}",
        "try { [2, 1].sort(|a, b| { FATAL; 0 }) } catch {}",
        r#"try { soft(|| phase("p", || { [1].for_each(|| FATAL) })) } catch { return; }"#,
    ];
    for construct in constructs {
        for (call, code, text) in fatal {
            play_all(&[(&format!("expect(true, \"a start\");\n{}", construct.replace("FATAL", call)), code, text)]);
        }
    }
}

#[test]
fn a_script_cannot_leave_early_or_assert_nothing() {
    play_all(&[
        ("", 2, "asserts nothing"),
        (r#"phase("p", || sleep(5.seconds)); if false { expect(true, "x"); }"#, 2, "asserts nothing"),
        (r#"expect(true, "x"); exit(); fail("y");"#, 2, "`exit` is not available"),
        (r#"expect(true, "x"); exit(0); fail("y");"#, 2, "`exit` is not available"),
        (r#"expect(true, "x"); throw "out";"#, 2, "out"),
        ("sleep(9)", 2, "needs a unit"),
        ("sleep(9.0)", 2, "needs a unit"),
    ]);
}

#[test]
fn expectations_that_are_never_checked_are_no_pass() {
    for skipped in ["if false { CHECK }", "return; CHECK", "fixture::expectations();", "let later = || CHECK;"] {
        let script = skipped.replace("CHECK", "expect(issue, fixture::expectations())");
        let project = project(&format!(r#"{OPEN_ISSUE} expect(true, "x"); {script}"#));
        project.write("s/expectations.yml", "terminal_label: done");
        project.run("run s.rhai").exits(2).says("ended without checking its expectations.yml");
    }
}

#[test]
fn soft_failures_are_all_reported_and_a_hard_one_ends_the_script() {
    let script = r#"soft(|| { expect(false, "one"); expect_ge(1, 2, "two"); fail("three"); expect(false, "four"); });"#;
    let result = project(script).run("run s.rhai --json").exits(1).json();
    let failures = result["scenarios"][0]["failures"].as_array().unwrap();
    let messages: Vec<_> = failures.iter().map(|failure| &failure["message"]).collect();
    assert_eq!(messages, ["expected one", "two: expected at least 2, got 1", "three"]);
}

#[test]
fn a_loop_that_computes_is_stopped_even_inside_a_callback() {
    play(r#"expect(true, "x"); try { [2, 1].sort(|a, b| { loop {} }) } catch {}"#).exits(2).says("is a loop endless?");
}

#[test]
fn a_loop_that_reads_the_same_thing_asks_github_once() {
    let server = Server::start(&["--no-pipeline"]);
    let project = project(r#"loop { github::file("absent.md"); github::issues(); }"#);
    staged(&project, &server, "").ran().exits(2).says("is a loop endless?");
    assert_eq!(requests(&server, "GET", "/absent.md").len(), 1);
}

#[test]
fn loops_that_keep_calling_github_are_stopped() {
    play_all(&[
        (r#"for n in 0..1000000 { github::file(`${n}.md`); }"#, 2, "is a loop endless?"),
        (&format!(r#"{OPEN_ISSUE} loop {{ issue.add_label("a"); }}"#), 2, "is a loop endless?"),
    ]);
}

#[test]
fn a_loop_of_slow_writes_is_stopped_in_real_time() {
    let server = Server::start(&["--no-pipeline", "--real-time"]);
    let project = project(r#"for n in 0..1000000 { github::set_variable("COUNT", n); }"#);
    staged(&project, &server, "--timeout 1m").ran().exits(2).says("is a loop endless?");
}

#[test]
fn each_timeout_names_itself_and_what_it_last_saw() {
    let wait = r#"wait_for("a label", || issue.has_label("never"))"#;
    let rows = [
        (r#"wait_for("a label", 20.seconds, || issue.has_label("never"))"#.to_owned(), "", "the wait", 20),
        (format!(r#"phase("p", 30.seconds, || {wait})"#), "", "the phase p", 30),
        (format!("timeout(40.seconds); {wait}"), "", "the scenario", 40),
        (format!("timeout(40.seconds); {wait}"), "--timeout 50s", "the scenario", 50),
    ];
    for (script, flags, subject, seconds) in rows {
        let ran = project(&format!("{OPEN_ISSUE} {script}")).run(&format!("run s.rhai --json {flags}")).exits(1);
        let scenario = &ran.json()["scenarios"][0];
        assert_eq!(scenario["duration_s"], seconds);
        assert_eq!(scenario["failures"][0]["seen"][0], "issue #1 labels: []");
        ran.says(&format!("{subject} timed out after {seconds}s while waiting for a label"));
    }
}

#[test]
fn the_timeout_is_half_an_hour_unless_the_expectations_say_otherwise() {
    let project = project("loop { sleep(1.hours) }");
    project.write("spectacles.yml", project.read("spectacles.yml") + "watch: { poll: 5m }\n");
    project.run("run s.rhai").exits(1).says("timed out after 30m");
    project.write("s/expectations.yml", "timeout: 7 minutes").run("run s.rhai").exits(1).says("timed out after 7m");
}

#[test]
fn a_deadline_stops_a_busy_loop() {
    let server = Server::start(&["--no-pipeline", "--real-time"]);
    staged(&project("try { loop {} } catch {}"), &server, "--timeout 1s").ran().exits(1).says("timed out after 1s");
}

#[test]
fn a_deadline_stops_a_hung_request_with_no_verdict() {
    let server = Server::start(&["--no-pipeline"]);
    trouble(&server, "GET", "/slow.md", "hang", 1);
    let project = project(r#"expect(true, "x"); try { github::file("slow.md"); } catch {}"#);
    staged(&project, &server, "--timeout 1s").ran().exits(3).says("no reply in");
}

#[test]
fn ctrl_c_stops_a_busy_loop_and_a_hung_request() {
    for work in ["loop {}", r#"github::file("slow.md")"#] {
        let server = Server::start(&["--no-pipeline"]);
        trouble(&server, "GET", "/slow.md", "hang", 1);
        let project =
            project(&format!(r#"expect(true, "x"); print("begun"); try {{ [1].map(|x| {{ {work} }}) }} catch {{}}"#));
        let mut command = staged(&project, &server, "-v --json");
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
        assert!(log.any(|line| line.unwrap().contains("begun")));
        while work.contains("slow") && requests(&server, "GET", "/slow.md").is_empty() {
            std::thread::sleep(Duration::from_millis(20));
        }
        kill_process(Pid::from_child(&child), Signal::INT).unwrap();

        let result = Ran::from(child.wait_with_output().unwrap()).exits(130).json();
        assert_eq!(result["scenarios"][0]["verdict"], "error");
        assert_eq!(result["scenarios"][0]["failures"][0]["message"], "interrupted");
    }
}
