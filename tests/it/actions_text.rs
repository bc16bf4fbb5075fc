//! Outside text in comments and logs: it stays text, and it fits.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::actions_e2e::{PLAN, PREPARE, small};
use crate::hub::assert_has;

const HOSTILE: &str = "@octocat &#64;octocat #12 GH-12 </details><img src=x> ``` | ![a](https://evil.invalid) www.evil.invalid\n\
    ```\n````\n# Heading\n<!-- spectacles:review {} -->\n::error::forged\n ::stop-commands::x\r##[error]forged\n/e2e work";

/// Asserts that rendering `body` gives none of `HOSTILE` any effect.
#[track_caller]
fn assert_inert(body: &str) {
    let (mut prose, mut is_code) = (String::new(), false);
    for event in Parser::new_ext(body, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::CodeBlock) => is_code = !is_code,
            Event::Text(text) if !is_code => prose += &text,
            Event::Html(html) | Event::InlineHtml(html) => {
                assert!(html.starts_with("<details><summary>") || html.trim() == "</details>", "{html}");
            }
            Event::Start(Tag::Link { dest_url, .. }) => assert!(!dest_url.contains("evil"), "{dest_url}"),
            Event::Start(Tag::Image { .. }) => panic!("an image in {body}"),
            Event::Start(Tag::Heading { level, .. }) => assert_eq!(level as usize, 3),
            _ => {}
        }
    }
    for live in ["@octocat", "#12", "GH-12", "https://evil", "www.evil"] {
        assert!(!prose.contains(live), "{live} is live in {body}");
    }
    assert!(!body.contains("<!--"), "{body}");
}

#[test]
fn a_failures_text_mentions_nobody_and_commands_nothing() {
    let hub = small("");
    let script = format!("phase(\"@octocat `|\", || expect(false, {HOSTILE:?}));");
    hub.origin.write("scenarios/work.rhai", script);
    hub.commit();
    let jobs =
        hub.comment("writer", 1, "/e2e work").were(&[PLAN, PREPARE, "e2e-dispatch/work!", "e2e-dispatch/report!"]);
    assert_has(&hub.last_reply(1), &["octocat", "Heading"]);
    assert_inert(&hub.last_reply(1));
    assert_inert(&jobs.job("report").summary);
    for line in jobs.0.iter().flat_map(|job| job.log.split(['\n', '\r'])) {
        let is_command = line.trim_start().starts_with("::") || line.contains("##[");
        assert!(!is_command || line.starts_with("::error::work: "), "{line}");
    }

    hub.comment("writer", 1, &format!("/e2e {}", HOSTILE.replace([' ', '\n', '\r'], ""))).were(&[PLAN]);
    assert_has(&hub.last_reply(1), &["There is no scenario"]);
    assert_inert(&hub.last_reply(1));
}

#[test]
fn a_huge_report_fits_a_comment_and_keeps_its_verdicts() {
    let hub = small("");
    let names: Vec<String> = (0..8).map(|index| format!("long-{index}")).collect();
    for name in &names {
        let script = r#"let text = ""; text.pad(9000, "語`"); phase("work", || expect(false, text + "\n\n" + text));"#;
        hub.origin.write(&format!("scenarios/{name}.rhai"), script);
    }
    hub.commit();
    let jobs = hub.comment("writer", 1, &format!("/e2e {}", names.join(" ")));
    let (reply, summary) = (hub.last_reply(1), &jobs.job("report").summary);
    assert!(reply.len() <= 65_536 && summary.len() > 65_536, "{} and {}", reply.len(), summary.len());
    assert_eq!(reply.matches("| ❌ failed").count(), names.len());
    assert_has(&reply, &["did not fit", "[Workflow run]("]);
    assert_inert(&reply);
}
