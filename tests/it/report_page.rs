//! The HTML page and the JUnit file, as headless Chromium reads them. `.ci/run` runs these.

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use crate::project::{Project, Runnable};
use crate::report::{filled_with, render, saved_replay, saved_run, with};

const HOSTILE: &str = r#""'></title></style></pre></svg>]]><script id=own>document.title=1</script><img id=own src=x onerror=a()>{{ 7*7 }}&lt;"#;

/// The page allows no script, so the probe looks at it from a frame's parent.
const PROBE: &str = r#"<!doctype html><meta charset=utf-8><body><script>
function probe(page) {
    const all = selector => [...page.querySelectorAll(selector)];
    const open = all("details[open] > summary h2").map(name => name.textContent);
    all("details").forEach(details => details.open = true);
    const width = page.documentElement.clientWidth;
    const style = page.defaultView.getComputedStyle(page.body ?? page.documentElement);
    const facts = {
        open, width,
        text: page.documentElement.textContent,
        scrollWidth: page.documentElement.scrollWidth,
        outside: all("body *").filter(one => one.getBoundingClientRect().right > width).map(one => one.tagName),
        active: all("[id=own], script, img, iframe, link, object, form, parsererror, [src], [style], [onerror]").length,
        links: all("a").map(link => link.getAttribute("href")),
        background: style.backgroundColor,
        phases: all(".chart rect.good, .chart rect.bad").map(bar => [bar.x, bar.width].map(n => Math.round(n.baseVal.valueInSpecifiedUnits))),
        marked: all(".outlines tr:has(b)").map(row => [...row.cells].map(cell => cell.textContent)),
    };
    document.body.textContent = "FACTS" + encodeURIComponent(JSON.stringify(facts)) + "FACTS";
}
</script><iframe src="PAGE" width=390 height=800 onload="probe(this.contentDocument)"></iframe>"#;

fn open(result: &Value, format: &str, is_dark: bool) -> Value {
    let (project, page) = (Project::empty(), if format == "html" { "page.html" } else { "page.xml" });
    project.write(page, render(result, format)).write("probe.html", PROBE.replace("PAGE", page));
    let mut chromium = project.program("chromium");
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]);
    chromium.args(["--disable-background-networking", "--disable-component-update", "--hide-scrollbars"]);
    chromium.args(["--host-resolver-rules=MAP * ~NOTFOUND", "--allow-file-access-from-files", "--dump-dom"]);
    chromium.arg(format!("--blink-settings=preferredColorScheme={}", u8::from(!is_dark)));
    chromium.arg(format!("--user-data-dir={}", project.path("profile").display()));
    chromium.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    let dom = chromium.arg(project.path("probe.html")).ran().exits(0).stdout;
    let facts = percent_decode_str(dom.split("FACTS").nth(1).unwrap()).decode_utf8().unwrap();
    serde_json::from_str(&facts).unwrap_or_else(|_| panic!("the probe did not run:\n{dom}"))
}

#[track_caller]
fn assert_fits_a_phone(page: &Value) {
    assert_eq!([&page["width"], &page["scrollWidth"], &page["outside"]], [&json!(390), &json!(390), &json!([])]);
}

#[test]
#[ignore = "needs Chromium"]
fn a_failure_comes_first_and_open_with_its_phases_to_scale() {
    let mut run = saved_run();
    let passed =
        [("/name", json!("fine")), ("/verdict", json!("passed")), ("/failures", json!([])), ("/phases", json!([]))];
    let passed = with(run["scenarios"][0].clone(), &passed);
    run["scenarios"].as_array_mut().unwrap().insert(0, passed);
    let page = open(&run, "html", false);
    assert_fits_a_phone(&page);
    assert_eq!((&page["open"], &page["links"]), (&json!(["revise-loop-spec"]), &json!(["#s1", "#s2"])));
    assert_eq!(page["phases"], json!([[0, 54], [54, 46]]));
    assert_eq!(page["background"], "rgb(244, 245, 247)", "the policy must let the style through");
}

#[test]
#[ignore = "needs Chromium"]
fn a_replay_aligns_its_outlines_and_follows_the_dark_scheme() {
    let page = open(&saved_replay(), "html", true);
    assert_fits_a_phone(&page);
    assert_eq!(page["marked"], json!([["−Non-Goals", ""], ["−Verification", "+Rollout"]]));
    assert_eq!(page["background"], "rgb(14, 17, 22)");
}

#[test]
#[ignore = "needs Chromium"]
fn hostile_text_in_every_field_stays_text_and_fits() {
    for result in filled_with(&format!("javascript:{HOSTILE}`{HOSTILE}`{}\u{ffff}", "W".repeat(300))) {
        let (page, junit) = (open(&result, "html", false), open(&result, "junit", false));
        for document in [&page, &junit] {
            assert_eq!(document["active"], 0);
            assert!(document["text"].as_str().unwrap().contains(HOSTILE));
        }
        assert!(page["links"].as_array().unwrap().iter().all(|link| link.as_str().unwrap().starts_with("#s")));
        assert_fits_a_phone(&page);
    }
}

#[test]
#[ignore = "needs Chromium"]
fn a_live_run_links_to_web_addresses_which_cannot_leave_their_attribute() {
    let [run, _] = filled_with(&format!("https://example.invalid/{HOSTILE}"));
    let page = open(&run, "html", false);
    let mut links = page["links"].as_array().unwrap().iter().map(|link| link.as_str().unwrap());
    assert!(links.clone().all(|link| link.starts_with("#s") || link.starts_with("https://example.invalid/%22")));
    assert!(links.any(|link| link.starts_with("https:")));
    assert_eq!(page["active"], 0);
}
