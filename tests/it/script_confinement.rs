//! A script reaches its project, its fixture folder and the staging repository, within limits.

use std::os::unix::fs::symlink;
use std::path::Path;

use crate::project::Project;
use crate::scripted::{play_all, project};

#[test]
fn imports_and_fixture_reads_stay_inside() {
    let outside = Project::empty();
    let target = outside.write("other.rhai", "fn f() {}").path("other.rhai");
    let project = project("");
    project
        .write("s/issue.md", "Text")
        .write("a.rhai", r#"import "./b" as b;"#)
        .write("b.rhai", r#"import "./a" as a;"#);
    symlink(&target, project.path("link.rhai")).unwrap();
    symlink(project.path("a.rhai"), project.path("s/link.txt")).unwrap();
    let rows = [
        (r#"import "../other" as m;"#.to_owned(), "outside the project"),
        (r#"import "x/../../../other" as m;"#.to_owned(), "outside the project"),
        (format!("import {target:?} as m;"), "outside the project"),
        (r#"import "./link" as m;"#.to_owned(), "it is outside"),
        (r#"import "./a" as m;"#.to_owned(), "import cycle: a.rhai -> b.rhai -> a.rhai"),
        (r#"let name = "sdd"; import name as m;"#.to_owned(), "must be a plain string"),
        (r#"fixture::read("../a.rhai")"#.to_owned(), "it is outside"),
        (r#"fixture::read("link.txt")"#.to_owned(), "it is outside"),
        (format!("fixture::read({target:?})"), "it is outside"),
    ];
    for (script, text) in rows {
        project.write("s.rhai", script).run("run s.rhai").exits(2).says(text);
    }
}

#[test]
fn raw_requests_stay_inside_the_staging_repository() {
    play_all(&[
        (r#"github::request("GET", "../source/issues")"#, 2, "not a path inside"),
        (r#"github::request("GET", "issues/%2e%2E/..%2fsource")"#, 2, "not a path inside"),
        (r#"github::request("GET", "/repos/sandbox/source")"#, 2, "not a path inside"),
        (r#"github::request("GET", github::request("GET", "").body.url)"#, 2, "not a path inside"),
        (r#"github::request("GET", "issues?a=<b>")"#, 2, "not a path inside"),
        (r#"github::request("GET", "labels/a b")"#, 2, "not a path inside"),
        (r#"github::request("DELETE", "")"#, 2, "may write only under"),
        (r#"github::request("PUT", "topics", #{ names: [] })"#, 2, "may write only under"),
        (r#"github::file("../../source/contents/README.md")"#, 2, "not a path inside"),
    ]);
}

#[test]
fn sizes_and_depths_are_limited() {
    play_all(&[
        (r#"let text = "x"; loop { text += text; }"#, 2, "too large"),
        ("let items = [1]; loop { items += items; }", 2, "too large"),
        ("fn down(n) { down(n + 1) } down(0)", 2, "Stack overflow"),
        (r#"fn down() { phase("p", || [1].map(|x| down())) } down()"#, 2, "Stack overflow"),
        (&format!("{}1{}", "(".repeat(5000), ")".repeat(5000)), 2, "maximum complexity"),
        (r#"eval("1")"#, 2, "eval"),
        (&" ".repeat(5 << 20), 2, "larger than the limit"),
    ]);
}

#[test]
fn no_file_of_a_scenario_is_a_symlink_out_of_their_folder() {
    let own = [("s.rhai", r#"expect(true, "x");"#), ("s/issue.md", "# Private"), ("s/expectations.yml", "timeout: 1m")];
    for linked in ["s.rhai", "s", "s/issue.md", "s/expectations.yml"] {
        let project = project("");
        std::fs::remove_file(project.path("s.rhai")).unwrap();
        for (file, text) in own {
            project.write(&format!("scenarios/{file}"), text);
        }
        let link = project.path(&format!("scenarios/{linked}"));
        let move_to = |from: &Path, to: &str| {
            std::fs::rename(from, project.path(to)).unwrap();
            let _ = std::fs::remove_file(&link);
            symlink(project.path(to), &link).unwrap();
        };
        move_to(&link, "scenarios/_shared");
        project.run("run s").exits(0);
        move_to(&project.path("scenarios/_shared"), "private");
        for command in ["run s", "run scenarios", "run scenarios/s.rhai", "check"] {
            project.run(command).exits(2).says("is a symlink that leads out");
        }
    }
}
