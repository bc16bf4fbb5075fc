//! One self-contained page. It has no script, and the templates escape every value.

mod replay;
mod run;
mod timeline;

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use minijinja::value::Serde;
use minijinja::{Environment, Error, UndefinedBehavior};
use serde_json::Value;
use sha2::{Digest, Sha256};

pub use replay::replay;
pub use run::run;

use crate::{cost, text};

const STYLE: &str = include_str!("page.css");

const TEMPLATES: [(&str, &str); 5] = [
    ("page.html", include_str!("page.html")),
    ("run.html", include_str!("run.html")),
    ("failure.html", include_str!("failure.html")),
    ("timeline.html", include_str!("timeline.html")),
    ("replay.html", include_str!("replay.html")),
];

/// The sandbox is gone by the time anyone reads its report, so a simulated page links to nothing.
fn render(template: &str, is_simulated: bool, page: &Value) -> Result<String, Error> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    for (name, source) in TEMPLATES {
        environment.add_template(name, source)?;
    }
    // A browser hashes the style after it has normalised its line ends.
    let style = STYLE.replace("\r\n", "\n");
    environment.add_global("style_hash", STANDARD.encode(Sha256::digest(&style)));
    environment.add_global("style", style);
    environment.add_global("version", env!("CARGO_PKG_VERSION"));
    environment.add_global("simulated", is_simulated);
    environment.add_filter("amount", cost::amount);
    environment.add_filter("tokens", super::tokens);
    environment.add_filter("count", |n: usize, noun: String| text::count(n, &noun));
    environment.add_filter("duration", |seconds: u64| text::duration(Duration::from_secs(seconds)));
    environment.add_filter("href", move |url: Option<String>| url.filter(|_| !is_simulated).and_then(web_address));
    environment.get_template(template)?.render(Serde(page))
}

fn web_address(url: String) -> Option<String> {
    url::Url::parse(&url).ok().filter(|url| matches!(url.scheme(), "http" | "https")).map(String::from)
}
