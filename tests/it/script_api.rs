//! The functions that a script can call, and how their errors point at it.

use crate::scripted::{OPEN_ISSUE, OPEN_PULL, play, play_all, project};

#[test]
fn issues_can_be_read_and_changed() {
    play(
        r#"
        let issue = github::open_issue(#{ title: "Parent", body: "Text", labels: ["one"] });
        let child = github::open_issue(#{ title: "Child" });
        expect_eq([issue.title, issue.state, issue.labels], ["Parent", "open", ["one"]], "the issue");
        expect(issue.body.starts_with("Text") && issue.url.ends_with(`/${issue.number}`), "its body and page");
        expect(issue != child && github::item(child.number) == child && github::item(99) == (), "identity");

        issue.add_label("a b/c");
        issue.remove_label("a b/c");
        issue.remove_label("never there");
        expect(issue.has_label("ONE") && !issue.has_label("a b/c"), "the labels");
        let history = issue.label_history.map(|change| `${change.label} ${change.added}`);
        expect_eq(history, ["one true", "a b/c true", "a b/c false"], "a short-lived label");

        let comment = issue.comment("/go <b>");
        expect_eq(issue.comments, [comment], "the comments");
        expect_eq([comment.body, comment.from_app], ["/go <b>", false], "the comment");
        expect_ge(comment.created_at, issue.created_at, "its time");

        issue.add_sub_issue(child);
        child.close();
        expect_eq([issue.sub_issues, child.state, github::issues()], [[child], "closed", [issue, child]], "the tree");

        github::set_variable("colour", 7);
        expect_eq(github::variable("colour"), "7", "a variable");
        github::set_variable("colour", ());
        expect_eq(github::variable("colour"), (), "a deleted variable");
        expect_eq(github::request("GET", "issues/99").status, 404, "a refusal");
    "#,
    )
    .exits(0);
}

#[test]
fn pull_requests_can_be_read_and_merged() {
    play(&format!(
        r###"{OPEN_PULL}
        pipeline::describe(#{{ pull_kinds: [#{{ name: "topic", branch: "topic/*" }}] }});
        expect_eq([github::pulls(), github::issues()], [[pr], []], "the lists");
        expect_eq([pr.branch, pr.kind, pr.merged_at, pr.review_comments], ["topic/one", "topic", (), []], "the PR");
        expect_eq(pr.files, [#{{ path: "notes/new.md", status: "added" }}], "its files");
        expect_eq([github::file("notes/new.md"), github::file("notes/new.md", pr.branch)], [(), "## Goals\n"], "the file");
        wait_for("mergeable", || pr.mergeable);
        expect(!pr.merge(base), "no merge of a moved head");
        expect(pr.merge(pr.head_sha), "a merge");
        expect_ne(pr.merged_at, (), "the time of the merge");
        expect_eq(github::changed_files(), ["notes/new.md"], "the changes");
        "###
    ))
    .exits(0);
}

#[test]
fn runs_and_their_jobs_can_be_read() {
    let project = project(&format!(
        r#"{OPEN_ISSUE}
        let run = wait_for("a run", || github::runs("idle").find(|run| !run.live));
        expect_eq([run.workflow, run.event, run.conclusion], ["idle", "issues", "success"], "the run");
        expect_eq(github::jobs(run.id).map(|job| job.name), ["greet"], "its jobs");
        expect_eq(github::runs("other"), [], "other runs");
        wait_for("quiet", || pipeline::idle() >= 10.seconds);
        "#
    ));
    let reaction = r#"(event) { if event.name == "issues" { [#{ workflow: "idle", job: #{ name: "greet" } }] } }"#;
    project.edit("idle.rhai", "(event) {}", reaction);
    project.run("run s.rhai").exits(0);
}

#[test]
fn fixtures_strings_and_durations_work() {
    let project = project(
        r#"
        expect_eq(fixture::issue(), #{ title: "Title", body: "Body", labels: ["a"] }, "the draft");
        expect_eq(fixture::read("more/note.txt"), "one\ntwo\nthree", "a fixture file");
        expect_eq("R1 R22".find_all("R(\\d+)"), ["1", "22"], "matches");
        expect("abc".matches("^a") && "a/b.md".matches_glob("a/*") && !"a/b/c".matches_glob("a/*"), "patterns");
        expect_eq(1.minutes * 2 + 0.5.hours, 1920.seconds, "durations");
        expect_le(90.seconds, 1.5.minutes, "a bound");
        expect_contains("haystack", "hay", "text");
        expect_match("v12", "^v\\d+$", "text");
        expect_eq(phase("p", || 7), 7, "a phase's value");
        hold("calm", 20.seconds, || true);
        sleep(10.seconds);
        "#,
    );
    project.write("s/issue.md", "\u{feff}\r\n# Title\r\n\r\nBody\r\n").write("s/more/note.txt", "one\r\ntwo\rthree");
    let result = project.write("s/expectations.yml", "seed_labels: a").run("run s.rhai --json").exits(0).json();
    assert_eq!(result["scenarios"][0]["duration_s"], 30);
}

#[test]
fn every_expectation_can_fail() {
    let ran = play(
        r#"soft(|| {
            expect_eq([1, #{ a: 2 }], [1, #{ a: 3 }], "eq");
            expect_ne("a", "a", "ne");
            expect_ge((), 0, "ge");
            expect_le(2.minutes, 1.minutes, "le");
            expect_contains(["a"], "b", "contains");
            expect_match("abc", "^b", "match");
            expect_match(github::file("absent.md"), "", "missing");
        });
        let looks = 0;
        hold("calm", 1.minutes, || { looks += 1; looks < 3 });"#,
    );
    let messages = [
        "eq: expected [1, #{",
        r#"ne: expected anything but "a", got "a""#,
        "ge: expected at least 0, got ()",
        "le: expected at most 1m, got 2m",
        r#"contains: expected it to contain "b", got ["a"]"#,
        r#"match: expected it to match "^b", got "abc""#,
        r#"missing: expected it to match "", got ()"#,
        "calm: expected it to hold for 1m, got 10s",
    ];
    messages.into_iter().fold(ran.exits(1), |ran, message| ran.says(message));
}

#[test]
fn a_value_of_the_wrong_type_is_the_scripts_fault() {
    play_all(&[
        (r#"expect(true, "x"); try { expect(1, "x") } catch {}"#, 2, "needs true or false"),
        (r#"expect_ne(1, "1", "x")"#, 2, "cannot compare"),
        (r#"expect_ge(1.minutes, 5, "x")"#, 2, "cannot compare"),
        (r#"expect_contains([1], "1", "x")"#, 2, "cannot compare"),
        (r#"expect_match(1, "1", "x")"#, 2, "cannot compare"),
        (r#"wait_for("x", || github::pulls().len())"#, 2, "neither met nor unmet"),
        (r#"wait_for("x", || pipeline::idle())"#, 2, "neither met nor unmet"),
        (r#"wait_for("x", || sleep(1.seconds))"#, 2, "must not wait"),
        (r#"github::file(".github")"#, 2, "is a folder"),
        (&format!("{OPEN_ISSUE} issue.head_sha"), 2, "not a pull request"),
    ]);
}

#[test]
fn mistakes_are_found_before_anything_runs() {
    let rows = [
        ("let a = ;", "s.rhai:1:9"),
        ("if false {\n  expect_equal(1, 1, \"x\") }", "did you mean `expect_eq`?"),
        ("import \"sdd\" as sdd; sdd::finish()", "takes 1 argument(s), not 0"),
        ("import \"sdd\" as sdd; fn merge_spec(issue) {}", "Rhai can confuse the two"),
        ("fn fail(message) {}", "would replace the built-in"),
        ("fixture::issue()", "s/issue.md does not exist"),
    ];
    for (script, text) in rows {
        assert_eq!(play(script).exits(2).says(text).stdout, "");
    }
}

#[test]
fn errors_point_at_their_line_through_modules_and_closures() {
    let library = "fn check(n) {\n    phase(\"p\", || {\n        expect_eq(n, 0, \"n\");\n    })\n}\nfn apply(f) {\n    f.call()\n}\nfn broken() {\n    #{}.absent\n}";
    let rows = [
        ("lib::check(1);", 1, "stdlib/lib.rhai:3", "s.rhai:2"),
        ("[1].map(|n| {\n lib::check(n) });", 1, "stdlib/lib.rhai:3", "s.rhai:2"),
        ("lib::apply(|| {\n\n fail(\"x\") });", 1, "s.rhai:4", "s.rhai:2"),
        ("lib::apply(|| {\n\n 1 / 0 });", 2, "s.rhai:4", "s.rhai:2"),
        ("phase(\"p\", || {\n lib::broken() });", 2, "stdlib/lib.rhai:10", "s.rhai:2"),
    ];
    for (script, code, innermost, outermost) in rows {
        let project = project(&format!("import \"lib\" as lib;\n{script}"));
        let result = project.write("stdlib/lib.rhai", library).run("run s.rhai --json").exits(code).json();
        let trace = result["scenarios"][0]["failures"][0]["trace"].as_array().unwrap();
        let places: Vec<_> =
            trace.iter().map(|at| format!("{}:{}", at["file"].as_str().unwrap(), at["line"])).collect();
        assert_eq!([&places[0], places.last().unwrap()], [innermost, outermost], "{script}: {places:?}");
    }
    play("\n  expect_eq(\"é\", \"e\", \"x\");").exits(1).says("s.rhai:2:3").says("2 |   expect_eq(\"é\"");
}

#[test]
fn a_script_error_names_the_phase_that_it_happened_in() {
    let soft_failure = r#"phase("earlier", || soft(|| expect(false, "x")));"#;
    let rows = [
        (r#"phase("outer", || phase("inner", || 1 / 0))"#.to_owned(), Some("inner")),
        (format!(r#"{soft_failure} phase("later", || 1 / 0)"#), Some("later")),
        (format!("{soft_failure} 1 / 0"), None),
        (r#"try { phase("caught", || 1 / 0) } catch {} expect(true, "x"); 1 / 0"#.to_owned(), None),
    ];
    for (script, phase) in rows {
        let result = project(&script).run("run s.rhai --json").exits(2).json();
        let failures = result["scenarios"][0]["failures"].as_array().unwrap();
        assert_eq!(failures.last().unwrap()["phase"].as_str(), phase, "{script}");
    }
}
