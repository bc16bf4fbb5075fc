//! The binary against `emulate`, a simulated GitHub that others wrote.

use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::node::Served;
use crate::project::{Project, Ran, Runnable};
use crate::rig::{Running, STATE, column};
use crate::server::Server;

const CONFIG: &str = "\
source: alice/source
deploy: { wrappers: wrappers }
staging: { repositories: [alice/staging], app: app, labels: [todo, 'kind: bug'], lease_wait: 20s }
";
const BINARY: [u8; 3] = [0xff, 0xfe, 0];

struct Emulated {
    project: Project,
    github: Served,
    /// Lends its clock, so that waits take no time. It gets no API request.
    sandbox: Server,
}

impl Emulated {
    fn set_up() -> Self {
        let project = Project::empty();
        project.write("spectacles.yml", CONFIG).write("wrappers/worker.yml", "on: issues\n");
        project.write("app/README.md", "# App\n").write("app/data/logo.bin", BINARY).commit();
        let emulated =
            Self { project, github: Served::start("emulate", &[]), sandbox: Server::start(&["--no-pipeline"]) };
        emulated.run("staging doctor").exits(2);
        emulated.run("staging setup").exits(0);
        emulated.run("staging doctor").exits(0);
        emulated
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = self.project.against(&self.sandbox, arguments);
        command.env("GITHUB_API_URL", &self.github.url).env("SPECTACLES_TOKEN", "dummy");
        command
    }

    fn run(&self, arguments: &str) -> Ran {
        self.command(arguments).ran()
    }

    fn play(&self, script: &str, flags: &str) -> Ran {
        self.project.write("s.rhai", script);
        self.run(&format!("run s.rhai {flags}"))
    }

    fn get(&self, path: &str) -> Value {
        let request = self.sandbox.bare("GET", &format!("{}/repos/alice/staging/{path}", self.github.url));
        self.sandbox.send(request.bearer_auth("dummy")).unwrap().body
    }

    fn file(&self, revision: &str, path: &str) -> Option<Vec<u8>> {
        let content = self.get(&format!("contents/{path}?ref={revision}"))["content"].as_str()?.replace('\n', "");
        Some(BASE64_STANDARD.decode(content).unwrap())
    }

    fn state(&self, file: &str) -> Value {
        serde_json::from_slice(&self.file(STATE, file).unwrap_or(b"{}".into())).unwrap()
    }

    #[track_caller]
    fn assert_clean(&self) {
        assert_eq!(self.get("issues"), json!([]));
        assert_eq!(column(&self.get("branches"), "name"), ["main", STATE]);
        assert_eq!(self.file("main", "data/logo.bin").unwrap(), BINARY);
        assert_eq!(self.file("main", ".github/workflows/worker.yml"), None);
        assert_eq!(self.file("main", "stray.txt"), None);
        assert_eq!(self.state("lease.json")["holder"], Value::Null);
    }
}

#[test]
#[ignore = "needs the peers"]
fn issues_labels_and_comments_work_across_pages() {
    let emulated = Emulated::set_up();
    let script = r#"
        pipeline::stall_after(20.minutes);
        let issue = github::open_issue(#{ title: "Één", body: "Text", labels: ["kind: bug"] });
        issue.add_label("a b/c");
        expect(issue.has_label("a b/c"), "the label");
        issue.remove_label("a b/c");
        issue.remove_label("never there");
        expect_eq(issue.labels, ["kind: bug"], "the labels");
        let history = issue.label_history.filter(|change| change.label == "a b/c");
        expect_eq(history.map(|change| change.added), [true, false], "its history");
        for count in 0..105 { issue.comment(`/go ${count}`); sleep(1.seconds); }
        expect_eq([issue.comments.len(), issue.comments[104].body], [105, "/go 104"], "the comments");
        for count in 0..35 { github::open_issue(#{ title: `${count}` }).close(); sleep(2.seconds); }
        expect_eq(github::issues().filter(|each| each.state == "closed").len(), 35, "closed issues");"#;
    emulated.play(script, "").exits(0);
    let issue = emulated.get("issues/1");
    assert_eq!([&issue["title"], &issue["comments"]], [&json!("Één"), &json!(105)]);
    emulated.assert_clean();
}

#[test]
#[ignore = "needs the peers"]
fn a_failure_leaves_evidence_and_a_reset_removes_the_rest() {
    let emulated = Emulated::set_up();
    let script = r#"
        let base = github::request("GET", "git/ref/heads/main").body.object.sha;
        github::request("POST", "git/refs", #{ ref: "refs/heads/topic/one", sha: base });
        github::request("PUT", "contents/stray.txt", #{ message: "Add", content: "aGk=" });
        expect_eq([github::changed_files(), github::file("stray.txt")], [["stray.txt"], "hi"], "the change");
        github::open_issue(#{ title: "Left open" }).comment("Here is why.");
        fail("on purpose");"#;
    emulated.play(script, "").exits(1).says("on purpose");
    assert_eq!(emulated.file("main", ".github/workflows/worker.yml").unwrap(), b"on: issues\n");
    assert_eq!(column(&emulated.get("issues"), "title"), ["Left open"]);

    emulated.run("staging cleanup").exits(0);
    emulated.assert_clean();
    let [tag] = &column(&emulated.get("git/matching-refs/tags"), "ref")[..] else { panic!("one tag") };
    let tag = tag.trim_start_matches("refs/tags/");
    assert_eq!(emulated.file(tag, "stray.txt").unwrap(), b"hi");
    assert!(
        String::from_utf8(emulated.file(tag, "spectacles-evidence/issues.json").unwrap())
            .unwrap()
            .contains("Left open")
    );
}

#[test]
#[ignore = "needs the peers"]
fn of_two_processes_that_want_the_lease_one_gets_it() {
    let emulated = Emulated::set_up();
    emulated.project.write("s.rhai", r#"github::open_issue(#{ title: "Mine" }); hold("calm", 5.minutes, || true);"#);
    // Time stands still until both have started, so neither can finish before the other looks.
    emulated.sandbox.sleep("test", None);
    let racers = [(); 2].map(|()| Running::start(&mut emulated.command("run s.rhai")));
    for _ in 0..30 {
        std::thread::sleep(std::time::Duration::from_millis(100));
        emulated.sandbox.sleep("test", None);
    }
    emulated.sandbox.leave("test");

    let mut ends = racers.map(Running::finish);
    ends.sort_by_key(|ran| ran.code);
    let [winner, loser] = ends;
    winner.exits(0);
    loser.exits(3).says("is leased to process");
    assert_eq!(column(&emulated.get("issues?state=all"), "title"), ["Mine"]);
    assert_eq!(emulated.state("ledger.json")["entries"].as_array().unwrap().len(), 1);
    emulated.assert_clean();
}
