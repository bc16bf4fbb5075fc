//! The manual's examples. Those that need a particular project are run beside their feature's tests.

use std::fs;
use std::path::Path;

use crate::project::{Project, Runnable};

const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

/// Each page's path and text.
fn pages() -> Vec<(String, String)> {
    let docs = fs::read_dir(Path::new(CHECKOUT).join("docs")).unwrap().map(|page| page.unwrap().file_name());
    let paths = docs.map(|name| format!("docs/{}", name.display())).filter(|path| path.ends_with(".md"));
    let paths = paths.chain(["README.md", "examples/triager/README.md"].map(str::to_owned));
    paths.map(|path| (path.clone(), fs::read_to_string(Path::new(CHECKOUT).join(path)).unwrap())).collect()
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split(&format!("```{language}\n")).skip(1).map(|rest| rest.split("```").next().unwrap()).collect()
}

/// Runs `script` with the binary on PATH, and asserts that it prints `shown`, in which `...` is any text.
#[track_caller]
fn prints(project: &Project, script: &str, shown: &str) {
    let script = format!("spectacles() {{ \"$BINARY\" \"$@\"; }}\n{{\n{script}\n}} 2>&1");
    let mut shell = project.program("sh");
    let printed = shell.args(["-c", &script]).env("BINARY", env!("CARGO_BIN_EXE_spectacles")).ran().stdout;
    let mut rest = printed.as_str();
    for part in shown.split("...").map(str::trim) {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("{part:?} is not in its place in:\n{printed}")).1;
    }
}

fn checkout() -> Project {
    let project = Project::with(&["spectacles.yml", "scenarios", "fixtures/sandbox/agents", "fixtures/prompt-replay"]);
    project.commit();
    project
}

#[test]
fn the_readme_shows_what_its_commands_print() {
    let readme = include_str!("../../README.md");
    let (commands, shown) = (blocks(readme, "sh"), blocks(readme, "text"));
    let main =
        commands[0].lines().next().unwrap().split(" #").next().unwrap().replace("cargo run --release --", "spectacles");
    prints(&checkout(), &main, shown[0]);
    prints(&checkout(), &format!("{main} --fault powers-through"), shown[1]);
    prints(&checkout(), commands[1], shown[2]);
    assert!(include_str!("../../scenarios/needs-human-handoff.rhai").ends_with(blocks(readme, "rhai")[0]));
}

#[test]
fn the_replay_page_shows_what_its_commands_print() {
    let page = include_str!("../../docs/replay.md");
    prints(&checkout(), blocks(page, "sh")[0], blocks(page, "text")[0]);
}

#[test]
fn every_command_in_the_manual_has_the_flags_that_it_is_shown_with() {
    let (project, mut checked) = (Project::empty(), 0);
    for (path, page) in pages() {
        for line in
            blocks(&page, "sh").into_iter().flat_map(str::lines).filter_map(|line| line.strip_prefix("spectacles "))
        {
            let words: Vec<&str> = line.split(" #").next().unwrap().split([' ', '[', ']', '|']).collect();
            let depth = if ["replay", "staging", "sandbox", "actions"].contains(&words[0]) { 2 } else { 1 };
            let help = project.run(&format!("{} --help", words[..depth].join(" "))).exits(0).stdout;
            for flag in words.iter().filter(|word| word.starts_with("--")) {
                assert!(help.split([' ', '\n', ',']).any(|known| known == *flag), "{path}: `{line}` has no {flag}");
            }
            checked += 1;
        }
    }
    assert!(checked > 10);
}

#[test]
fn every_link_leads_somewhere_and_the_readme_lists_every_page() {
    let pages = pages();
    for (path, page) in &pages {
        let prose: String = page.split("```").step_by(2).collect();
        for target in prose.split("](").skip(1).map(|rest| rest.split([')', '#']).next().unwrap()) {
            let file = Path::new(CHECKOUT).join(path).with_file_name(target);
            assert!(target.is_empty() || target.contains("://") || file.exists(), "{path} links to {target}");
        }
        assert!(
            !path.starts_with("docs/") || include_str!("../../README.md").contains(&format!("]({path})")),
            "the README lacks {path}"
        );
    }
}
