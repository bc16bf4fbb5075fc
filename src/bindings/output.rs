//! The handle of an agent's output, as a policy gets it.

use std::rc::Rc;

use rhai::plugin::*;
use rhai::{Array, Map};

use super::diff::{fact_array, kinds};
use super::value::{array, from_json};
use crate::diff::{self, FileChange, Status};
use crate::script::Native;

#[export_module]
pub mod api {
    pub type Output = Rc<diff::Output>;
    pub type Document = crate::bindings::diff::Document;

    /// The type of each safe-output call, such as "add_comment".
    #[rhai_fn(get = "types")]
    pub fn types(output: Output) -> Array {
        array(output.types())
    }

    /// The calls, as maps of their fields.
    #[rhai_fn(get = "calls")]
    pub fn calls(output: Output) -> Array {
        array(output.calls.iter().map(|call| from_json(call.clone().into())))
    }

    /// The text of `field` in each call of the type `kind`, or with "*" of any type.
    pub fn texts(output: Output, kind: &str, field: &str) -> Array {
        array(output.texts(kind, field))
    }

    /// The labels that are added, those of new issues included, as facts whose `place` is the target.
    #[rhai_fn(get = "added_labels", return_raw)]
    pub fn added_labels(output: Output) -> Native<Array> {
        fact_array(output.labels(true))
    }

    /// The labels that are removed, in the same shape.
    #[rhai_fn(get = "removed_labels", return_raw)]
    pub fn removed_labels(output: Output) -> Native<Array> {
        fact_array(output.labels(false))
    }

    /// The commits' subjects.
    #[rhai_fn(get = "commits")]
    pub fn commits(output: Output) -> Array {
        array(output.commits.iter().map(String::as_str))
    }

    /// Whether gh-aw's sanitiser has removed the HTML comments from the calls.
    #[rhai_fn(get = "is_sanitised")]
    pub fn is_sanitised(output: Output) -> bool {
        output.is_sanitised
    }

    /// The files that are written, as facts keyed by kind. `file_kinds` is `[[glob, name], ...]`; any other
    /// file's kind is its top folder and extension.
    #[rhai_fn(return_raw)]
    pub fn written(output: Output, file_kinds: Array) -> Native<Array> {
        fact_array(kinds(file_kinds)?.touched(&output, false))
    }

    /// The files that are deleted, in the same shape.
    #[rhai_fn(return_raw)]
    pub fn deleted(output: Output, file_kinds: Array) -> Native<Array> {
        fact_array(kinds(file_kinds)?.touched(&output, true))
    }

    /// The Markdown files of each kind that both outputs write, paired as `#{kind, before, after}`. A
    /// document with no partner is paired with `()`.
    #[rhai_fn(return_raw)]
    pub fn documents(baseline: Output, candidate: Output, file_kinds: Array) -> Native<Array> {
        let handle =
            |file: Option<&FileChange>| file.map(|file| Dynamic::from(Rc::new(file.clone()))).unwrap_or_default();
        Ok(array(kinds(file_kinds)?.pairs(&baseline, &candidate).into_iter().map(|(kind, [before, after])| {
            Map::from([
                ("kind".into(), kind.into()),
                ("before".into(), handle(before)),
                ("after".into(), handle(after)),
            ])
        })))
    }

    /// A document's path.
    #[rhai_fn(get = "path")]
    pub fn path(document: Document) -> String {
        document.path.clone()
    }

    /// Whether the document is new. Of one that is edited, only the changed lines are known.
    #[rhai_fn(get = "is_new")]
    pub fn is_new(document: Document) -> bool {
        document.status == Status::Added
    }

    /// A new document's whole text, or the lines that an edit adds.
    #[rhai_fn(get = "text")]
    pub fn text(document: Document) -> String {
        document.added.clone()
    }

    /// The lines that an edit removes.
    #[rhai_fn(get = "removed_text")]
    pub fn removed_text(document: Document) -> String {
        document.removed.clone()
    }
}
