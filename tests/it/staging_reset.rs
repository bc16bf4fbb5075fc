//! Reset, evidence and `--keep`.

use serde_json::{Value, json};

use crate::rig::{REPO, Rig, STATE, assert_mentions, column};

#[test]
fn leftovers_cannot_satisfy_the_next_run() {
    let rig = Rig::new();
    rig.play("propose", "", 1);
    rig.play("work", "--keep", 0);
    let file = json!({ "message": "Stray", "content": "c3RyYXk=" });
    rig.server.write("PUT", &format!("{REPO}/contents/stray.txt"), file);
    // This one's agent is about to add the label.
    rig.server.write("POST", &format!("{REPO}/issues"), json!({ "title": "late" }));
    rig.server.advance(40);

    let script = r#"
        github::open_issue(#{ title: "unwanted", body: "" });
        wait_for("anything of an earlier run", || {
            github::issues().len() > 1 || !github::pulls().is_empty() || github::file("stray.txt") != ()
                || github::runs("worker").some(|run| run.agent != ()) || cost::tokens() > 0
        });"#;
    rig.project.write("scenarios/leftovers.rhai", script);
    rig.run("run scenarios/leftovers.rhai").exits(1).says("stalled while waiting for anything of an earlier run");
    assert_eq!(column(&rig.get("/issues"), "title"), ["unwanted"]);
    assert_eq!(rig.statuses()[..2], ["skipped", "cancelled"]);
    assert_eq!(rig.refs("heads"), ["main", STATE]);
}

#[test]
fn a_pass_cleans_up_unless_it_is_kept() {
    let rig = Rig::new();
    assert_eq!(rig.play("work", "", 0)["evidence_url"], Value::Null);
    rig.assert_clean();
    let baseline = rig.get("/commits/main")["sha"].take();

    rig.play("work", "--keep", 0);
    assert_eq!(column(&rig.get("/issues"), "title"), ["work"]);
    assert_eq!(rig.get("/commits/main")["parents"][0]["sha"], baseline, "one commit deploys everything");
    rig.run("staging cleanup").exits(0);
    rig.assert_clean();
    assert_eq!(rig.refs("tags"), [""; 0]);
}

#[test]
fn a_pass_that_cannot_be_cleaned_up_has_no_verdict() {
    let rig = Rig::new();
    rig.trouble(json!({ "method": "PATCH", "path": "/issues/1", "kind": "server-error", "times": 100 }));
    assert_mentions(&rig.play("work", "", 3)["failures"][0]["message"], &["the clean-up failed", "staging cleanup"]);
}

#[test]
fn variables_return_to_what_they_were() {
    let rig = Rig::with("  variables: {FIXED: configured}");
    for (name, value) in [("FIXED", "drifted"), ("OWN", "before")] {
        rig.server.write("POST", &format!("{REPO}/actions/variables"), json!({ "name": name, "value": value }));
    }
    let prelude = r#"
        expect_eq(github::variable("FIXED"), "configured", "FIXED");
        for value in [1, 2] { for name in ["fixed", "own", "new"] { github::set_variable(name, value); } }"#;
    rig.run(&format!("run {}", rig.script("work", prelude))).exits(0);
    assert_eq!(column(&rig.get("/actions/variables")["variables"], "value"), ["configured", "before"]);
}

#[test]
fn evidence_survives_the_next_reset() {
    let rig = Rig::new();
    let failed = rig.play("propose", "", 1);
    rig.play("work", "", 0);
    rig.assert_clean();

    let [tag] = &rig.refs("tags")[..] else { panic!("one tag") };
    assert!(failed["evidence_url"].as_str().unwrap().ends_with(tag));
    assert!(rig.file(tag, ".github/workflows/worker.yml").is_some());
    let kept = |name: &str| -> Value {
        serde_json::from_str(&rig.file(tag, &format!("spectacles-evidence/{name}.json")).unwrap()).unwrap()
    };
    assert_eq!(kept("result")["schema"], 1);
    let result = &kept("result")["scenario"];
    assert_eq!((&result["failures"], &result["runs"]), (&failed["failures"], &failed["runs"]));
    let issues = &kept("issues")["issues"];
    assert_mentions(&issues[0]["timeline"], &["Here is why."]);
    let head = issues[1]["head"]["sha"].as_str().unwrap();
    assert_eq!(rig.get(&format!("/commits/{tag}"))["parents"][1]["sha"], head);
    assert_eq!(rig.file(head, "change.txt").unwrap(), "proposed");
}

#[test]
fn only_the_newest_tags_are_kept_and_no_other_tag_is_pruned() {
    let rig = Rig::with("  keep_tags: 2");
    let release = json!({ "ref": "refs/tags/v1", "sha": rig.get("/commits/main")["sha"] });
    rig.server.write("POST", &format!("{REPO}/git/refs"), release);
    let tags = ["unwanted", "invalid", "talk"].map(|title| {
        rig.play(title, "", 1)["evidence_url"].as_str().unwrap().split_once("/tree/").unwrap().1.to_owned()
    });
    assert_eq!(rig.refs("tags"), [&tags[1], &tags[2], "v1"]);
}
