//! `fixture::`, the folder beside the script.

use std::path::PathBuf;
use std::rc::Rc;

use rhai::plugin::*;
use serde::{Deserialize, Serialize};

use super::host;
use super::value::from_json;
use crate::judge::{self, Failure};
use crate::project::files;
use crate::script::Native;
use crate::text;

#[derive(Clone)]
pub struct Fixture {
    pub folder: PathBuf,
    pub issue: Option<IssueDraft>,
    pub expectations: Option<judge::Expectations>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct IssueDraft {
    pub title: String,
    #[serde(default)]
    pub body: String,
    #[serde(default)]
    pub labels: Vec<String>,
}

#[export_module]
pub mod api {
    pub type Expectations = Rc<judge::Expectations>;

    /// `issue.md` as `#{title, body, labels}`. The title is its `# Heading`, or else its first sentence.
    /// The labels are the `seed_labels` of `expectations.yml`.
    #[rhai_fn(return_raw, volatile)]
    pub fn issue(context: NativeCallContext) -> Native<Dynamic> {
        rhai::serde::to_dynamic(host(&context, |session| {
            session.settings.fixture.issue.clone().ok_or_else(|| absent("issue.md"))
        })?)
    }

    /// `expectations.yml`, to pass to `expect`.
    #[rhai_fn(return_raw, volatile)]
    pub fn expectations(context: NativeCallContext) -> Native<Expectations> {
        host(&context, |session| {
            session.settings.fixture.expectations.clone().map(Rc::new).ok_or_else(|| absent("expectations.yml"))
        })
    }

    /// The text of any file in the fixture folder.
    #[rhai_fn(return_raw, volatile)]
    pub fn read(context: NativeCallContext, path: &str) -> Native<String> {
        host(&context, |session| {
            (files::confined(&session.settings.fixture.folder, path).and_then(|real| text::read(&real)))
                .map_err(|error| Failure::of_script(format!("cannot read the fixture file {path}: {error}")))
        })
    }

    /// The expected terminal label, in lower case, or `()`.
    #[rhai_fn(get = "terminal_label", global)]
    pub fn terminal_label(expectations: Expectations) -> Dynamic {
        from_json(expectations.terminal_label.as_deref().map(str::to_lowercase).into())
    }

    /// The other label that is required at the end, in lower case, or `()`.
    #[rhai_fn(get = "require_label", global)]
    pub fn require_label(expectations: Expectations) -> Dynamic {
        from_json(expectations.require_label.as_deref().map(str::to_lowercase).into())
    }
}

fn absent(file: &str) -> Box<Failure> {
    Failure::of_script(format!("the scenario's fixture folder has no {file}"))
}
