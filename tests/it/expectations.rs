//! `expectations.yml`.

use crate::project::Project;
use crate::scripted::{OPEN_PULL, project};

/// Ends with the labels `first` and `second`, `notes/new.md` merged, and one more PR open.
fn finished() -> Project {
    project(&format!(
        r#"pipeline::describe(#{{ pull_kinds: [#{{ name: "topic", branch: "topic/*" }}] }});
        let issue = github::open_issue(#{{ title: "An issue", labels: ["first"] }});
        issue.add_label("brief");
        issue.remove_label("brief");
        issue.add_label("second");
        {OPEN_PULL}
        pr.merge(pr.head_sha);
        github::request("POST", "git/refs", #{{ ref: "refs/heads/topic/two", sha: base }});
        github::request("PUT", "contents/two.md", #{{ message: "Add", content: "", branch: "topic/two" }});
        github::request("POST", "pulls", #{{ title: "Another", head: "topic/two", base: "main" }});
        expect(issue, fixture::expectations());"#
    ))
}

const MET: &str = "terminal_label: second
require_label: first
forbid_labels: [brief]
label_order: [first, brief, second]
artifacts: [notes/*.md]
headings: { notes/*.md: [Goals] }
adr: forbidden
prs: { opened_min: 2, all_merged: false, kinds: { topic: { opened: 2, merged: 1 } } }
";

#[test]
fn every_failure_is_reported() {
    let unmet = "terminal_label: done
require_label: brief
forbid_labels: [SECOND]
label_order: [second, first]
artifacts: [greet.sh, two.md]
headings: { notes/*.md: [Goals, Risks], docs/*.md: [Goals] }
adr: required
prs: { opened_min: 3, all_merged: true, kinds: { topic: { opened: 1, merged: 2 } } }
";
    let result = finished().write("s/expectations.yml", unmet).run("run s.rhai --json").exits(1).json();
    let failures = result["scenarios"][0]["failures"].as_array().unwrap();
    let messages: Vec<_> = failures.iter().map(|failure| failure["message"].as_str().unwrap()).collect();
    let expected = [
        "terminal_label: expected done, got first, second",
        "require_label: expected brief, got first, second",
        "forbid_labels: expected no SECOND, got first, second",
        "label_order: expected second, then first, got first, brief, second",
        "prs.opened_min: expected at least 3, got 2",
        "prs.all_merged: expected no unmerged PR, got #3",
        "prs.kinds.topic.opened: expected 1, got 2",
        "prs.kinds.topic.merged: expected 2, got 1",
        "artifacts: expected a new or changed file that matches greet.sh, got notes/new.md",
        "artifacts: expected a new or changed file that matches two.md, got notes/new.md",
        "adr: expected decisions/NNNN-NAME.md, got none",
        "headings: expected a new or changed file that matches docs/*.md, got notes/new.md",
        "headings of notes/new.md: expected \"Risks\", got Goals",
    ];
    assert_eq!(messages, expected);
}

#[test]
fn a_decision_record_is_checked_if_there_is_one() {
    let rows = [
        ("decisions/0001-a.md", "adr: required", 0),
        ("decisions/0001-a.md", "adr: forbidden", 1),
        ("decisions/a.md", "adr: optional", 1),
        ("decisions/0001-a.md", "adr: optional\nheadings: { decisions/*: Context }", 1),
        ("notes/new.md", "adr: optional\nheadings: { decisions/*: Context }", 0),
    ];
    for (path, expectations, code) in rows {
        let project = finished();
        project.edit("s.rhai", "notes/new.md", path).write("s/expectations.yml", expectations);
        project.run("run s.rhai").exits(code);
    }
}

#[test]
fn the_file_means_the_same_however_it_is_saved() {
    let utf16: Vec<u8> = format!("\u{feff}{MET}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let loose = "---\nterminal_label: ' Second '\nrequire_label:\nforbid_labels: ''\nartifacts: notes/*.{md,txt}\n\
                 label_order:\n  - FIRST\n  -\nheadings: { notes/*: '## goals' }\nadr: Forbidden\ntimeout: ~\n\
                 prs: { opened_min: '2', all_merged: No, kinds: }\n";
    let project = finished();
    for file in [MET.into(), format!("\u{feff}{}", MET.replace('\n', "\r\n\r\n")).into(), utf16, loose.into()] {
        project.write("s/expectations.yml", file).run("run s.rhai").exits(0);
    }
}

#[test]
fn a_mistake_is_named_with_its_line() {
    let rows = [
        ("forbid_label: [a]", ":3: unknown key `forbid_label`; the nearest valid key is `forbid_labels`"),
        (
            "prs:\n  all_merged: true\n  open_min: 1",
            ":5: unknown key `open_min`; the nearest valid key is `opened_min`",
        ),
        ("prs:\n  opened_min: 1\n  all_merged: maybe", ":5: prs.all_merged: `maybe` is neither"),
        ("timeout: 30", ":3: timeout: `30` has no unit"),
        ("adr: maybe", ":3: adr: `maybe`: expected"),
        ("artifacts: ['a[']", ":3: artifacts: error parsing glob"),
        ("forbid_labels: a, b", ":3: forbid_labels: `a, b` could be one item or several"),
        ("prs:\n\topened_min: 1", ":4: found character that cannot start any token; indent with spaces"),
        ("timeout:\u{a0}5m\nadr: any", ":3: a no-break space"),
        ("prs:\n\u{a0}\u{a0}opened_min: 1", ":4: a no-break space"),
        ("prs:\n  opened_min:\u{a0}1", ":4: a no-break space"),
        ("seed_labels: [b]", ":3: duplicate key `seed_labels`"),
    ];
    let project = finished();
    for (mistake, text) in rows {
        project.write("s/expectations.yml", format!("seed_labels: [a]\n\n{mistake}\n"));
        project.run("run s.rhai").exits(2).says(&format!("s/expectations.yml{text}"));
    }
    project.write("s/expectations.yml", "prs: { kinds: { topics: { opened: 0 } } }");
    project.run("run s.rhai").exits(2).says("the nearest is `topic`");
}

#[test]
fn expectations_that_check_nothing_or_are_never_checked_do_not_pass() {
    finished().write("s/expectations.yml", "# Nothing yet.\n").run("run s.rhai").exits(2).says("asserts nothing");
    let forgetful = project(r#"expect(true, "x");"#);
    forgetful.write("s/expectations.yml", MET).run("run s.rhai").exits(2).says("never checks s/expectations.yml");
}
