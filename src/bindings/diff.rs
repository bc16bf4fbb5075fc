//! `diff::`, the primitives of a structural comparison. Policies and scenarios share them.

use std::collections::HashSet;
use std::rc::Rc;

use rhai::plugin::*;
use rhai::{Array, Map};

use super::strings::regex;
use super::value::array;
use crate::diff::{self, Fact, FileChange, Kinds, Severity, Templates, Wording, markdown};
use crate::script::{self, Native};

#[export_module]
pub mod api {
    /// The section headings of a Markdown text, a document, or an array of them, as facts with a `level`.
    /// A document's title is left out.
    #[rhai_fn(return_raw)]
    pub fn headings(documents: Dynamic) -> Native<Array> {
        let mut facts = Array::new();
        each_text(&documents, &mut |text| {
            facts.extend(markdown::section_headings(text).into_iter().map(|heading| {
                let level = ("level".into(), i64::from(heading.level).into());
                Dynamic::from(Map::from([
                    ("text".into(), heading.text.into()),
                    ("key".into(), heading.key.into()),
                    level,
                ]))
            }));
        })?;
        Ok(facts)
    }

    /// The distinct matches of the regular expression `pattern`, or of its first group, in a text, a
    /// document, or an array of them.
    #[rhai_fn(return_raw)]
    pub fn ids(documents: Dynamic, pattern: &str) -> Native<Array> {
        let (pattern, mut seen, mut ids) = (regex(pattern)?, HashSet::new(), Array::new());
        each_text(&documents, &mut |text| {
            let found = pattern.captures_iter(text).filter_map(|found| found.get(1).or(found.get(0)));
            ids.extend(
                found.map(|id| id.as_str()).filter(|id| seen.insert((*id).to_owned())).map(Into::<Dynamic>::into),
            );
        })?;
        Ok(ids)
    }

    /// The keys of a document's frontmatter.
    #[rhai_fn(return_raw)]
    pub fn frontmatter(document: Dynamic) -> Native<Array> {
        let mut keys = Vec::new();
        each_text(&document, &mut |text| keys.extend(markdown::frontmatter_keys(text)))?;
        Ok(array(keys))
    }

    /// `text` with every match of the regular expression `pattern` replaced, so that it cannot differ there.
    #[rhai_fn(return_raw)]
    pub fn mask(text: &str, pattern: &str, replacement: &str) -> Native<String> {
        let pattern = regex(pattern)?;
        script::room_for_text(pattern.find_iter(text).count().saturating_mul(replacement.len()))?;
        Ok(pattern.replace_all(text, regex::NoExpand(replacement)).into_owned())
    }

    /// The differences between two sets of facts, worded as in `OWNER no longer VERB "FACT"`.
    #[rhai_fn(return_raw)]
    pub fn sets(kind: &str, owner: &str, verb: &str, before: Array, after: Array) -> Native<Array> {
        differences(diff::compare(&Wording { kind, owner, verb }, &facts(before)?, &facts(after)?, false))
    }

    /// Like `sets`, where it also matters how often a fact occurs.
    #[rhai_fn(return_raw)]
    pub fn counts(kind: &str, owner: &str, verb: &str, before: Array, after: Array) -> Native<Array> {
        differences(diff::compare(&Wording { kind, owner, verb }, &facts(before)?, &facts(after)?, true))
    }

    /// The differences between the section headings of two texts or documents.
    #[rhai_fn(return_raw)]
    pub fn sections(owner: &str, before: Dynamic, after: Dynamic) -> Native<Array> {
        differences(diff::compare(&section_wording(owner), &heading_facts(&before)?, &heading_facts(&after)?, true))
    }

    /// The differences in how many of several texts or documents, such as new issues, have each section.
    #[rhai_fn(return_raw)]
    pub fn sections_in_each(owner: &str, before: Array, after: Array) -> Native<Array> {
        let each = |texts: Array| texts.iter().map(heading_facts).collect::<Native<Vec<_>>>();
        differences(diff::compare_each(&section_wording(owner), &each(before)?, &each(after)?))
    }

    /// The differences in how many of several texts or documents have each match of `pattern`, as `ids` finds them.
    #[rhai_fn(return_raw)]
    pub fn ids_in_each(
        kind: &str,
        owner: &str,
        verb: &str,
        before: Array,
        after: Array,
        pattern: &str,
    ) -> Native<Array> {
        let each = |texts: Array| texts.into_iter().map(|text| facts(ids(text, pattern)?)).collect::<Native<Vec<_>>>();
        differences(diff::compare_each(&Wording { kind, owner, verb }, &each(before)?, &each(after)?))
    }

    /// The arrays in `lists` as one. Unlike `+=` in a loop, it stays quick when there are thousands.
    pub fn flatten(lists: Array) -> Array {
        lists.into_iter().flat_map(|list| list.try_cast_result::<Array>().unwrap_or_else(|item| vec![item])).collect()
    }

    /// The first of `templates` that `text` fits, or `()`. In a template `{a|b}` is one of its
    /// alternatives, and any other `{name}` is some text.
    #[rhai_fn(return_raw)]
    pub fn template(text: &str, templates: Array) -> Native<Dynamic> {
        Ok(compiled(&templates)?.fitting(text).map(Into::<Dynamic>::into).unwrap_or_default())
    }

    /// A difference for each text in `after` that leaves the templates which those in `before` kept to.
    #[rhai_fn(return_raw)]
    pub fn within_templates(kind: &str, noun: &str, before: Array, after: Array, templates: Array) -> Native<Array> {
        let (templates, before, after) = (compiled(&templates)?, facts(before)?, facts(after)?);
        let kept: Option<Vec<&str>> = before.iter().map(|fact| templates.fitting(&fact.text)).collect();
        // A baseline that keeps to no template sets no standard.
        let Some(kept @ [usual, ..]) = kept.as_deref() else { return Ok(Array::new()) };
        let strays =
            after.iter().filter(|fact| !templates.fitting(&fact.text).is_some_and(|found| kept.contains(&found)));
        differences(strays.map(|fact| {
            let message = format!("the {noun} \"{}\" no longer follows the template \"{usual}\"", fact.text);
            diff::Difference { key: format!("{noun} {usual}"), ..changed(kind, &fact.text, &message) }
        }))
    }

    /// A difference of your own. `change` is "added", "removed" or "changed".
    #[rhai_fn(return_raw)]
    pub fn difference(kind: &str, change: &str, subject: &str, message: &str) -> Native<Dynamic> {
        let change = rhai::serde::from_dynamic(&change.into())?;
        rhai::serde::to_dynamic(diff::Difference { change, ..changed(kind, subject, message) })
    }

    /// `differences` without those of `kind`, or with "*" of any kind, whose subject matches `pattern`:
    /// a regular expression, in any case.
    #[rhai_fn(global, return_raw)]
    pub fn ignore(differences: Array, kind: &str, pattern: &str) -> Native<Array> {
        rewrite(differences, kind, pattern, |_| None)
    }

    /// `differences`, with those that `ignore` would drop set to the severity "note", "normal" or "high".
    /// A note is shown, but does not count as a change.
    #[rhai_fn(global, return_raw)]
    pub fn severity(differences: Array, kind: &str, pattern: &str, level: &str) -> Native<Array> {
        let severity: Severity = rhai::serde::from_dynamic(&level.to_lowercase().into())?;
        rewrite(differences, kind, pattern, |difference| Some(diff::Difference { severity, ..difference }))
    }
}

/// An output's file. Its text stays in the host, where Rhai's size checks do not have to count it.
pub type Document = Rc<FileChange>;

fn each_text(value: &Dynamic, read: &mut dyn FnMut(&str)) -> Native<()> {
    match (value.read_lock::<Document>(), value.read_lock::<ImmutableString>(), value.read_lock::<Array>()) {
        (Some(document), ..) => read(&document.added),
        (_, Some(text), _) => read(&text),
        (.., Some(values)) => values.iter().try_for_each(|value| each_text(value, read))?,
        _ => return Err(format!("expected a text or a document, not {}", value.type_name()).into()),
    }
    Ok(())
}

fn section_wording(owner: &str) -> Wording<'_> {
    Wording { kind: "heading", owner, verb: "has the section" }
}

fn heading_facts(documents: &Dynamic) -> Native<Vec<Fact>> {
    let fact = |heading: markdown::Heading| Fact { text: heading.text, key: heading.key, place: String::new() };
    let mut facts = Vec::new();
    each_text(documents, &mut |text| facts.extend(markdown::section_headings(text).into_iter().map(fact)))?;
    Ok(facts)
}

fn facts(values: Array) -> Native<Vec<Fact>> {
    let fact = |value: Dynamic| {
        let Some(fields) = value.read_lock::<Map>() else { return Ok(Fact::plain(&value.to_string())) };
        let field = |name: &str| fields.get(name).map(Dynamic::to_string);
        let text = field("text").ok_or("a fact that is a map needs a `text`")?;
        Ok(Fact { key: field("key").unwrap_or_else(|| text.clone()), place: field("place").unwrap_or_default(), text })
    };
    values.into_iter().map(fact).collect()
}

pub fn fact_array(facts: Vec<Fact>) -> Native<Array> {
    facts.into_iter().map(rhai::serde::to_dynamic).collect()
}

fn differences(found: impl IntoIterator<Item = diff::Difference>) -> Native<Array> {
    found.into_iter().map(rhai::serde::to_dynamic).collect()
}

fn changed(kind: &str, subject: &str, message: &str) -> diff::Difference {
    let (kind, subject, message) = (kind.to_owned(), subject.to_owned(), message.to_owned());
    diff::Difference {
        kind,
        change: diff::Change::Changed,
        key: subject.clone(),
        subject,
        message,
        severity: Severity::Normal,
    }
}

fn rewrite(
    values: Array,
    kind: &str,
    pattern: &str,
    change: impl Fn(diff::Difference) -> Option<diff::Difference>,
) -> Native<Array> {
    let pattern = regex(&format!("(?i){pattern}"))?;
    let all: Vec<diff::Difference> = rhai::serde::from_dynamic(&values.into())?;
    differences(all.into_iter().filter_map(|difference| {
        let is_meant =
            (kind == "*" || difference.kind.eq_ignore_ascii_case(kind)) && pattern.is_match(&difference.subject);
        if is_meant { change(difference) } else { Some(difference) }
    }))
}

fn compiled(templates: &Array) -> Native<Templates> {
    let templates: Vec<String> = templates.iter().map(Dynamic::to_string).collect();
    Ok(Templates::new(templates.iter().map(String::as_str))?)
}

/// Reads `[[glob, name], ...]`.
pub fn kinds(pairs: Array) -> Native<Kinds> {
    Ok(Kinds(rhai::serde::from_dynamic(&pairs.into())?))
}
