//! The examples and exit codes that end every command's `--help`.

use clap::Command;

/// What follows `spectacles`, and what it does. A command shows those that start with its name.
const EXAMPLES: &[(&str, &str)] = &[
    ("init", "set up this repository, or an empty folder"),
    ("new NAME", "a scenario from the template"),
    ("new NAME --from OTHER", "a copy of another"),
    ("list", "with their descriptions"),
    ("check", "everything in the project"),
    ("check --json", "for an editor or a script"),
    ("run scenarios/ --sandbox", "every scenario, at no cost"),
    ("run NAME --staging OWNER/REPO --ref pull/12/head", "one, on a pull request's workflows"),
    ("report --output report.html", "the newest result, as a page"),
    ("report results/ --format junit", "every result in a folder, merged"),
    ("staging setup --staging OWNER/REPO --dry-run", "what it would change"),
    ("staging doctor", "what the configured repositories lack"),
    ("staging cleanup", "after a run that was killed"),
    ("cost DIR", "artifacts from `gh run download`"),
    ("cost RUN_URL --json", "a run on GitHub"),
    ("budget --since 7d", "the week's runs"),
    ("replay run AGENT --sandbox", "with the scripted model: no key, no cost"),
    ("replay run --base main --dry-run", "what an edit would replay, and for how much"),
    ("replay record AGENT --repo OWNER/REPO", "a fixture from a past run"),
    ("replay prompt AGENT --ref main", "as it is on main"),
    ("replay affected --base main", "by the edits since main"),
    ("replay diff BASELINE/ CANDIDATE/", "two outputs on disk"),
    ("replay accept AGENT", "keep its new output"),
    ("replay reject", "discard every candidate"),
    ("actions e2e-plan", "in e2e-dispatch.yml"),
    ("actions e2e-prepare e2e-results", "in e2e-dispatch.yml"),
    ("actions e2e-scenarios", "in e2e-dispatch.yml"),
    ("actions e2e-report e2e-results", "in e2e-dispatch.yml"),
    ("actions replay-plan", "in prompt-replay.yml"),
    ("actions replay-run replay-result", "in prompt-replay.yml"),
    ("actions replay-post replay-result", "in prompt-replay.yml"),
    ("actions replay-review", "in replay-review.yml"),
    ("sandbox serve", "with the simulated pipeline"),
    ("sandbox serve --no-pipeline --real-time", "a plain GitHub, for any client"),
    ("schema config > schemas/spectacles.schema.json", "renew it after an upgrade"),
    ("completions bash > ~/.local/share/bash-completion/completions/spectacles", ""),
    ("completions zsh > ~/.zfunc/_spectacles", ""),
    ("completions fish > ~/.config/fish/completions/spectacles.fish", ""),
];

/// The commands whose first example the top level shows.
const FIRST_STEPS: [&str; 4] = ["init", "check", "run", "replay"];

/// The exit codes of the commands that give a verdict.
const VERDICTS: [(&[&str], &str); 5] = [
    (
        &["", "replay", "actions", "actions replay-post"],
        "  0      passed, or done
  1      a scenario failed, or a replay was asked to fail on a difference
  2      wrong usage, config, fixture or script, or nothing selected
  3      no verdict was possible",
    ),
    (
        &["run", "actions e2e-report"],
        "  0      passed
  1      the pipeline failed the scenario: an expectation, a stall, the timeout or the cost cap
  2      wrong usage, config, fixture or script, or nothing selected
  3      no verdict was possible",
    ),
    (
        &["replay run", "replay diff"],
        "  0      compared, with or without differences
  1      there is a difference, and --fail-on-change was given
  2      wrong usage, config, fixture or policy, or nothing selected
  3      no verdict was possible",
    ),
    (
        &["report"],
        "  0      the report was made, whatever its verdict
  2      a file is not a result, or the results cannot be merged
  3      the report could not be written",
    ),
    (
        &["check"],
        "  0      no problems
  2      there is a problem, or nothing to check
  3      the sandbox's scripts could not be checked",
    ),
];

const OTHER_CODES: &str = "  0      done
  2      wrong usage, config, fixture or script, or nothing selected
  3      GitHub, an engine or the disk failed";

/// Gives `command` and all below it their examples and exit codes.
pub fn add(command: Command) -> Command {
    let first = |step: &&str| examples_of(step).next();
    add_below(command, "", FIRST_STEPS.iter().filter_map(first).collect())
}

fn examples_of(name: &str) -> impl Iterator<Item = (&'static str, &'static str)> + use<> {
    let start = format!("{name} ");
    EXAMPLES.iter().copied().filter(move |(line, _)| format!("{line} ").starts_with(&start))
}

fn add_below(command: Command, name: &str, examples: Vec<(&str, &str)>) -> Command {
    let width = examples.iter().map(|(line, _)| line.len()).max().unwrap_or(0);
    let line =
        |(line, meaning): &(&str, &str)| format!("\n  spectacles {line:width$}   {meaning}").trim_end().to_owned();
    let examples: String = examples.iter().map(line).collect();
    let codes = VERDICTS.iter().find(|(names, _)| names.contains(&name)).map_or(OTHER_CODES, |(_, codes)| codes);
    let help = format!("Examples:{examples}\n\nExit codes:\n{codes}\n  128+N  interrupted by signal N");
    command.after_help(help).mut_subcommands(|below| {
        let name = format!("{name} {}", below.get_name());
        add_below(below, name.trim(), examples_of(name.trim()).collect())
    })
}
