//! `replay prompt`.

use crate::project::{Project, Ran};

/// A project with these files, whose paths start at the workflows folder unless they start with `/`.
pub fn workflows(files: &[(&str, &str)]) -> Project {
    let project = Project::empty();
    for (path, text) in files {
        project.write(&path.strip_prefix('/').map_or(format!(".github/workflows/{path}"), str::to_owned), text);
    }
    project
}

pub fn agent(settings: &str, body: &str) -> String {
    format!("---\non: push\n{settings}\n---\n{body}\n")
}

fn resolve(settings: &str, body: &str, files: &[(&str, &str)]) -> Ran {
    workflows(&[&[("a.md", agent(settings, body).as_str())], files].concat()).run("replay prompt a --source acme/app")
}

/// The prompt's lines that are not blank, joined by `|`.
#[track_caller]
fn prompt(settings: &str, body: &str, files: &[(&str, &str)]) -> String {
    let ran = resolve(settings, body, files).exits(0);
    ran.stdout.lines().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("|")
}

#[test]
fn imports_come_breadth_first_and_once_then_the_body() {
    let files = [
        ("shared/z.md", "---\nimports: [near.md, shared/b.md]\n---\nZ"),
        ("shared/b.md", "---\nimports: [./near.md, other/far.md]\n---\nB"),
        ("shared/near.md", "Near"),
        ("other/far.md", "Far"),
    ];
    assert_eq!(prompt("imports: [shared/z.md, shared/b.md]", "${{ vars.X }}", &files), "Z|B|Near|Far|${{ vars.X }}");
}

#[test]
fn every_spelling_of_an_import_finds_its_file() {
    for imports in [
        "[f.md]",
        "f.md",
        "[./f.md, 'none.md?']",
        "['f.md?']",
        "[.github/workflows/f.md]",
        "[/.github/workflows/f.md]",
        "[{ path: f.md }]",
        "[{ uses: f.md }]",
        "{ aw: [f.md] }",
        "[acme/app/.github/workflows/f.md@main]",
        "[ACME/App/.github/workflows/f.md@v1]",
    ] {
        assert_eq!(prompt(&format!("imports: {imports}"), "Body", &[("f.md", "F")]), "F|Body", "{imports}");
    }
}

#[test]
fn inputs_and_their_defaults_are_filled_in() {
    let fragment = "---\nimport-schema: { n: { default: 3 } }\n---\n\
        ${{ github.aw.import-inputs.who.name }} ${{ github.aw.inputs.n }}";
    let files = [("f.md", fragment)];
    assert_eq!(prompt("imports: [{ uses: f.md, with: { who: { name: $1 } } }]", "", &files), "$1 3");
    assert_eq!(prompt("imports: [{ path: f.md, inputs: { who: { name: B }, n: 5 } }]", "", &files), "B 5");
    let twice = "imports: [{ uses: f.md, with: { n: 1 } }, { uses: f.md, with: { n: 2 } }]";
    resolve(twice, "", &files).exits(2).says("twice with different inputs");
}

#[test]
fn a_section_brings_its_subsections_and_no_more() {
    let files = [("f.md", "## One\n1\n## Two\n2\n### Sub\n```\n## Code\n```\n## Three\n3")];
    for import in ["f.md#Two", "acme/app/.github/workflows/f.md@main#Two", "acme/app/.github/workflows/f.md#Two@main"] {
        assert_eq!(prompt(&format!("imports: ['{import}']"), "", &files), "## Two|2|### Sub|```|## Code|```");
    }
    resolve("imports:\n  - f.md#Four", "", &files).exits(2).says("a.md:4: ").says("has no section \"Four\"");
}

#[test]
fn this_repository_is_read_from_the_same_commit() {
    let main = agent("imports: [acme/app/shared/f.md@main]", "");
    let project =
        workflows(&[("a.md", &main), ("/shared/f.md", "---\nimports: [g.md]\n---\n"), ("/shared/g.md", "Old")]);
    let old = project.write("spectacles.yml", "source: acme/app").commit();
    project.write("shared/g.md", "New").commit();
    assert_eq!(project.run(&format!("replay prompt a --ref {old}")).stdout, "Old\n");
    assert_eq!(project.run("replay prompt .github/workflows/a.md").stdout, "New\n");
}

#[test]
fn another_repository_is_read_from_the_cache_or_reported() {
    let imports = "imports: [other/lib/x/f.md@abc]";
    let ran = resolve(imports, "Body", &[]).exits(0).says("other/lib/x/f.md@abc is not at hand");
    assert_eq!(ran.stdout, "{{#unresolved-import other/lib/x/f.md@abc}}\n\nBody\n");
    assert_eq!(prompt(imports, "Body", &[("/.github/aw/imports/other/lib/abc/x_f.md", "Cached")]), "Cached|Body");
    resolve("", "{{#runtime-import https://example.invalid/f.md}}", &[]).exits(0).says("f.md is not at hand");
}

#[test]
fn directives_are_expanded_in_place() {
    let files = [("f.md", "---\nx: 1\n---\nOne\nTwo\n{{#runtime-import g.md}}\n"), ("g.md", "<system>G")];
    for (directive, expected) in [
        ("{{#runtime-import f.md}}", "One|Two|(system)G|"),
        ("{{#runtime-import .github/workflows/f.md:4-5}}", "One|Two|"),
        ("{{#runtime-import f.md:1-4}}", "One|"),
        ("{{#runtime-import? none.md}}", ""),
        ("{{#import g.md}}", "(system)G|"),
        ("{{#import: g.md}}", "(system)G|"),
        ("{{#import? none.md}}", ""),
        ("`{{#import none.md}}`", "`{{#import none.md}}`|"),
        ("@include f.md", "One|Two|(system)G|"),
        ("@import? none.md", ""),
    ] {
        assert_eq!(prompt("", &format!("A\n{directive}\nZ"), &files), format!("A|{expected}Z"), "{directive}");
    }
    resolve("", "{{#runtime-import f.md:5-9}}", &files).exits(2).says("has no lines 5 to 9");
}

#[test]
fn comments_in_fences_survive_only_when_inlined() {
    let text = "a<!-- x\ny -->b `<!-- z -->`\n```\n<!-- fenced -->\n```";
    for (settings, body) in [("imports: [f.md]", ""), ("", text)] {
        let files = [("f.md", text)];
        assert_eq!(prompt(settings, body, &files), "ab ``|```|```");
        assert_eq!(
            prompt(&format!("{settings}\ninlined-imports: true"), body, &files),
            "a|b ``|```|<!-- fenced -->|```"
        );
    }
    assert_eq!(prompt("", "<!-- {{#runtime-import none.md}} -->Body", &[]), "Body");
}

#[test]
fn a_missing_import_names_its_own_line() {
    let files = [("extra.md", "")];
    let settings = "description: uses tra.md\nimports:\n  # tra.md\n  - extra.md\n  - tra.md";
    resolve(settings, "", &files).exits(2).says("workflows/a.md:7: the import `tra.md` does not exist");
    for directive in ["{{#runtime-import no.md}}", "@include no.md", "# {{#import no.md}}"] {
        resolve("description: no.md", &format!("See no.md\n{directive}"), &[]).exits(2).says("workflows/a.md:6: ");
    }
    let nested = [("/shared/f.md", "---\nimports:\n  - no.md\n---\n")];
    resolve("imports: [acme/app/shared/f.md@main]", "", &nested).exits(2).says("shared/f.md:3: ");
}

#[test]
fn a_cycle_names_the_line_that_closes_it() {
    let files = [("f.md", "---\nimports: [g.md]\n---\n"), ("g.md", "---\n\nimports: [f.md]\n---\n")];
    resolve("imports: [f.md]", "", &files).exits(2).says("g.md:3: import cycle");
    let files = [("f.md", "{{#runtime-import g.md}}"), ("g.md", "\n@include f.md")];
    resolve("", "{{#runtime-import f.md}}", &files).exits(2).says("g.md:2: import cycle");
}

#[test]
fn depth_and_size_are_limited() {
    for (link, limit) in [
        ("---\nimports: [NEXT]\n---\n", "deeper than the limit of 32"),
        ("{{#runtime-import NEXT}}", "deeper than the limit of 32"),
        ("{{#runtime-import? NEXT}}{{#runtime-import? NEXT}}", "past the limit of 16 MiB"),
    ] {
        let project = workflows(&[("a.md", &agent("imports: [0.md]", ""))]);
        for n in 0..if limit.ends_with("MiB") { 25 } else { 40 } {
            project.write(&format!(".github/workflows/{n}.md"), link.replace("NEXT", &format!("{}.md", n + 1)));
        }
        project.run("replay prompt a").exits(2).says(limit);
    }
}

#[test]
fn a_bom_and_crlf_change_nothing() {
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let main = saved(&agent("imports: [f.md]", "A\n@include f.md\nB"));
    let project = workflows(&[("a.md", &main), ("f.md", &saved("---\nx: 1\n---\nF\n"))]);
    project.commit();
    for command in ["replay prompt a", "replay prompt a --ref HEAD"] {
        assert_eq!(project.run(command).stdout, "F\n\nA\nF\nB\n");
    }
}

#[test]
fn bad_sources_are_refused_with_the_cause() {
    resolve("imports: [../../../f.md]", "", &[]).exits(2).says("outside the repository");
    resolve("", "{{#runtime-import ../../f.md}}", &[("/f.md", "F")]).exits(2).says("outside .github/");
    resolve("imports: [{ with: {} }]", "", &[]).exits(2).says("a.md:3: ").says("has no path");
    resolve("imports: [", "", &[]).exits(2).says("a.md");
    let project = workflows(&[("open.md", "---\non: push\n"), ("triage.md", &agent("", "")), ("f.md", "F")]);
    project.run("replay prompt open").exits(2).says("open.md:1: the frontmatter has no closing");
    project.run("replay prompt triag").exits(2).says("the nearest is `triage`");
    project.run("replay prompt f").exits(2).says("there is no agent `f`");
}
