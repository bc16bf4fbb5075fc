//! What a sample's engine is given, and what becomes of its processes. No real engine is needed.

use rustix::process::Signal;

use crate::messages::Messages;
use crate::project::{Project, Runnable};
use crate::trial::{CASE_FILE, NOOP, Trial, assert_error, assert_unchanged, until};

#[test]
fn the_template_is_filled_as_on_a_runner() {
    let trial = Trial::scripted("", &format!("cat > $P/prompt; {NOOP}"));
    let prompt = "\
a=${{ inputs.a }} unset=${{ inputs.none }} or=${{ inputs.none || 'x || y' }} n=${{github.event.issue.number}}
title=${{ github.event.issue.title }}
{{#if inputs.off}}
off
{{#elseif ${{ inputs.a == '3' }} }}
three
{{#else}}
other
{{/if}}
in {{#if ${{ inputs.none }} }}never{{else}}line{{#endif}}, {{#if inputs.a != \"3\"}}never{{/if}}.
```
{{#if false}}kept{{/if}}
```
";
    let expressions = "expressions:\n  inputs.a: 3\n  inputs.off: 'No'\n  \
                       github.event.issue.title: '${{ inputs.a }} {{#if 0}}text{{/if}}'\n";
    trial.agent("engine: own", prompt).input("case.yml", &format!("{CASE_FILE}{expressions}"));
    assert_unchanged(trial.replay().ran());

    let sent = trial.read("prompt");
    let (preamble, authored) = sent.split_once("</system>\n").unwrap();
    assert!(
        preamble.contains("- **repository**: acme/app\n") && preamble.contains("- **issue-number**: #7\n"),
        "{sent}"
    );
    let expected = "a=3 unset= or=x || y n=7\ntitle=${{ inputs.a }} {{#if 0}}text{{/if}}\nthree\nin line, .\n\
                    ```\n{{#if false}}kept{{/if}}\n```\n";
    assert_eq!(authored, expected);
}

#[test]
fn a_runners_paths_lead_to_the_scratch_folders_and_back() {
    let script = r#"cat > $P/prompt
        cat $(sed -n 's/^Read //p' $P/prompt) > $P/read
        safeoutputs add_comment --body "$(sed -n 's/^Read //p' $P/prompt)""#;
    let trial = Trial::scripted("", script);
    let paths = "/tmp/gh-aw/notes.txt /work/app/README.md";
    trial.agent(
        "engine: own\nsafe-outputs: {add-comment: }",
        &format!("Read {paths}\nNot /tmp/gh-aw-x, /work/apple.\n"),
    );
    trial.input("preamble.md", "<system>\nRecorded.\n- **workspace**: /work/app\n</system>\n");
    trial.input("extra/notes.txt", "Prepared.\n");

    assert_eq!(trial.accepted_calls()[0]["body"], paths);
    assert_eq!(trial.read("read"), "Prepared.\n# App\n");
    let sent = trial.read("prompt");
    assert!(sent.starts_with("<system>\nRecorded.\n") && sent.ends_with("Not /tmp/gh-aw-x, /work/apple.\n"), "{sent}");
    assert!(!sent.contains(paths));
}

#[test]
fn a_pull_requests_branch_is_checked_out_and_only_new_commits_are_pushed() {
    let script = "git fetch -q origin; git branch --show-current > $P/seen; git diff --name-only origin/main >> $P/seen
        echo new > new.txt; git add -A; git commit -qm 'Add new'; git push -q origin HEAD
        safeoutputs push_to_pull_request_branch --message fix";
    let trial = Trial::scripted("safe-outputs: {push-to-pull-request-branch: }", script);
    trial.input("thread.yml", "- {number: 7, title: A change, branch: topic/x}\n").input("branch/old.txt", "old\n");

    assert_eq!(trial.accepted_calls()[0]["branch"], "topic/x");
    assert_eq!(trial.read("seen"), "topic/x\nold.txt\n");
    assert_eq!([trial.output("commits.txt"), trial.output("files/new.txt")], ["Add new\n", "new\n"]);
}

#[test]
fn a_case_without_files_takes_its_commit_from_the_checkout() {
    let trial = Trial::scripted("", &format!("cat app.txt > $P/seen; git rev-parse origin/main >> $P/seen; {NOOP}"));
    std::fs::remove_dir_all(trial.path("fixtures/prompt-replay/bot/one/input/workspace")).unwrap();
    let commit = trial.write("app.txt", "then\n").commit();
    trial.write("app.txt", "now\n").commit();

    trial.input("case.yml", &format!("{CASE_FILE}commit: '{commit}'\n"));
    assert_unchanged(trial.replay().ran());
    assert_eq!(trial.read("seen"), format!("then\n{commit}\n"));

    trial.input("case.yml", &format!("{CASE_FILE}commit: {}\n", "ab".repeat(20)));
    let ran = trial.replay().ran().exits(2).says("is not in this checkout");
    assert!(!ran.stderr.contains("running sample"));
}

#[test]
fn a_command_gets_only_the_variables_that_the_config_names() {
    let usage = r#"{"type":"turn.completed","usage":{"input_tokens":1000000,"output_tokens":0}}"#;
    let trial = Trial::scripted("max-turns: 9", &format!("env > $P/env; {NOOP}; echo '{usage}'"));
    trial.write("spectacles.yml", trial.read("spectacles.yml") + "      env: [OWN_KEY]\n");
    trial.replay().ran().exits(3).says("OWN_KEY is not set");

    let secrets = [("OWN_KEY", "own-dummy"), ("GITHUB_TOKEN", "other-dummy"), ("ANTHROPIC_API_KEY", "other-dummy")];
    assert_eq!(assert_unchanged(trial.replay().envs(secrets).ran())["usd"], 3.0);
    let seen = trial.read("env");
    for line in ["OWN_KEY=own-dummy", "SPECTACLES_MODEL=claude-sonnet-4-6", "SPECTACLES_MAX_TURNS=9"] {
        assert!(seen.lines().any(|seen| seen == line), "{line} is not in {seen}");
    }
    assert!(!seen.contains("other-dummy") && !seen.contains(".spectacles/home"), "{seen}");

    let ran = trial.script("echo \"bad key $OWN_KEY\" >&2; exit 7").replay().envs(secrets).ran();
    assert_error(ran, "exited with code 7: bad key ***");
}

#[test]
fn a_command_that_shows_no_sign_of_success_is_an_error() {
    let trial = Trial::scripted("", "true");
    assert!(assert_error(trial.replay().ran(), "without calling any `safeoutputs` tool")["usd"].is_null());
    trial.script(&format!(r#"{NOOP}; echo '{{"type":"turn.failed","error":{{"message":"quota"}}}}'"#));
    assert_error(trial.replay().ran(), "quota");
}

#[test]
fn a_missing_engine_or_key_says_what_to_do() {
    for (settings, advice) in [
        ("engine: claude", "npm install -g @anthropic-ai/claude-code@2.1.156"),
        ("", "npm install -g @github/copilot@1.0.102"),
        ("engine: {id: codex}", "replay.engines.codex"),
    ] {
        let trial = Trial::new(settings);
        trial.replay().env("PATH", trial.path("bin")).ran().exits(3).says(advice);
    }
    let trial = Trial::new("engine: claude");
    trial.executable("bin/claude", "exit 1");
    trial
        .replay()
        .env("PATH", trial.path("bin"))
        .ran()
        .exits(3)
        .says("set ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN");
    Trial::new("max-turns: many").replay().ran().exits(2).says("`max-turns` must be a whole number");
}

#[test]
fn no_process_outlives_a_sample_that_ends_or_times_out() {
    let trial = Trial::scripted("", "");
    assert_unchanged(trial.script(&format!("{}; {NOOP}", trial.stray())).replay().ran());
    trial.assert_nothing_is_left();

    let trial = Trial::scripted("", "");
    trial.write("spectacles.yml", trial.read("spectacles.yml") + "  timeout: 3s\n");
    trial.script(&format!("trap '' INT TERM; {NOOP}; {}; sleep 120", trial.stray()));
    assert_error(trial.replay().ran(), "timed out after 3");
    trial.assert_nothing_is_left();
}

#[test]
fn no_process_outlives_a_signal() {
    for signal in [Signal::INT, Signal::TERM, Signal::KILL] {
        let trial = Trial::scripted("", "");
        let ran = trial.interrupt(trial.script(&format!("{}; sleep 120", trial.stray())).replay(), signal);
        if signal == Signal::KILL {
            until("the supervisor has cleared up", || !trial.stray_is_alive());
        } else {
            ran.exits(128 + signal.as_raw());
            trial.assert_nothing_is_left();
        }
    }
}

#[test]
fn the_built_in_engine_keeps_to_the_turn_limit_and_the_budget() {
    let project = Project::with(&["spectacles.yml", "fixtures"]);
    let (agent, replay) = ("fixtures/sandbox/agents/sdd-spec.md", "replay run sdd-spec --sandbox --json --no-cache");
    assert!(assert_unchanged(project.run(replay))["tokens"].as_u64().unwrap() > 0);
    project.edit(agent, "engine: claude\n", "engine: claude\nmax-turns: 1\n");
    assert_error(project.run(replay), "turn limit of 1");
    project.edit(agent, "max-turns: 1\n", "");
    project.edit("spectacles.yml", "\nreplay:\n", "\nreplay:\n  sample_usd: 0.01\n");
    assert_error(project.run(replay), "the sample's budget");
}

#[test]
fn an_engine_that_dies_before_its_first_request_is_an_error_that_cost_nothing() {
    let (trial, model) = (Trial::new("engine: claude"), Messages::start(&[]));
    trial.executable("bin/claude", "echo \"key: $ANTHROPIC_API_KEY\" >&2; exit 1");
    let replay = |url: &str| {
        let path = format!("{}:{}", trial.path("bin").display(), std::env::var("PATH").unwrap());
        trial.replay().env("PATH", path).env("ANTHROPIC_API_KEY", "dummy-key").env("ANTHROPIC_BASE_URL", url).ran()
    };
    assert_eq!(assert_error(replay(&model.url), "exited with code 1: key: added-by-the-proxy")["usd"], 0.0);
    replay(&model.url.replace("http", "ftp")).exits(3).says("ANTHROPIC_BASE_URL must use https");
}

#[test]
fn an_accepted_baseline_names_what_made_it() {
    for (base_url, is_synthetic) in [("", false), ("http://127.0.0.1:1", true)] {
        let trial = Trial::scripted("", "safeoutputs missing_tool --tool saw --reason none");
        trial.input("case.yml", &format!("{CASE_FILE}synthetic: true\nengine: claude\nengine_version: 2.1.156\n"));
        trial.replay().env("ANTHROPIC_BASE_URL", base_url).ran().exits(0);
        trial.run("replay accept").exits(0);
        let about = trial.read("fixtures/prompt-replay/bot/one/input/case.yml");
        assert!(about.contains(&format!("synthetic: {is_synthetic}")) && about.contains("engine: own"), "{about}");
        assert!(!about.contains("claude") && !about.contains("2.1.156"), "{about}");
    }
}

#[test]
fn another_command_is_not_answered_from_the_cache() {
    let trial = Trial::scripted("", NOOP);
    let cached = || assert_unchanged(trial.run("replay run bot --json"))["cached"].take();
    assert_eq!([cached(), cached()], [0, 1]);
    trial.edit("spectacles.yml", "sh -e", "sh -eu");
    assert_eq!(cached(), 0);
}
