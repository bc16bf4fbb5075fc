//! The structure of a Markdown document.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use regex::Regex;

use crate::yaml;

/// `Unit 2: anything`, where only the word or two and the number are structure.
static NUMBERED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^((?:[^\s0-9]+[ \t]+)?[^\s0-9]+[ \t]*[0-9]+(?:\.[0-9]+)*[A-Za-z]?)[ \t]*(?:[:)(–—]|[.-][ \t]|$)")
        .expect("the pattern is valid")
});

/// `2.1 Scope`, where the number only follows from the order.
static OUTLINE_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(?:[0-9]+(?:\.[0-9]+)+\.?|[0-9]+[.)])[ \t]+").expect("the pattern is valid"));

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Heading {
    pub level: u8,
    /// As its author wrote it.
    pub text: String,
    /// The same for two headings that differ only in what does not matter.
    pub key: String,
    start: usize,
}

/// The frontmatter, if the document opens with one, and the rest.
pub fn split_frontmatter(document: &str) -> (Option<&str>, &str) {
    let mut lines = document.split_inclusive('\n');
    let Some(opening) = lines.next().filter(|line| line.trim() == "---") else { return (None, document) };
    let mut end = opening.len();
    for line in lines {
        if line.trim() == "---" {
            return (Some(&document[opening.len()..end]), &document[end + line.len()..]);
        }
        end += line.len();
    }
    (None, document)
}

/// The frontmatter's keys. YAML that does not parse is a fact worth comparing too.
pub fn frontmatter_keys(document: &str) -> Vec<String> {
    match split_frontmatter(document).0.map(|settings| yaml::parse::<serde_json::Value>(settings, "")) {
        Some(Ok(settings)) => settings.as_object().into_iter().flat_map(|settings| settings.keys().cloned()).collect(),
        Some(Err(_)) => vec!["(invalid YAML)".to_owned()],
        None => Vec::new(),
    }
}

pub fn headings(document: &str) -> Vec<Heading> {
    let body = split_frontmatter(document).1;
    let mut headings = Vec::new();
    let mut events = Parser::new_ext(body, pulldown_cmark::Options::ENABLE_TABLES).into_offset_iter();
    while let Some((event, whole)) = events.next() {
        let Event::Start(Tag::Heading { level, .. }) = event else { continue };
        let (mut plain, mut written): (String, Option<Range<usize>>) = (String::new(), None);
        for (event, range) in events.by_ref().take_while(|(event, _)| !matches!(event, Event::End(TagEnd::Heading(_))))
        {
            written = Some(written.map_or(range.clone(), |so_far| so_far.start..so_far.end.max(range.end)));
            match event {
                Event::Text(text) | Event::Code(text) => plain.push_str(&text),
                Event::SoftBreak | Event::HardBreak => plain.push(' '),
                _ => {}
            }
        }
        let text = written.map_or("", |range| &body[range]).replace('\n', " ");
        headings.push(Heading {
            level: level as u8,
            text,
            key: key(&plain),
            start: whole.start + document.len() - body.len(),
        });
    }
    headings
}

/// The headings without the document's title, which is free text. An H1 below another heading is a section.
pub fn section_headings(document: &str) -> Vec<Heading> {
    let mut headings = headings(document);
    if headings.first().is_some_and(|first| first.level == 1) {
        headings.remove(0);
    }
    headings
}

/// The section under the heading `name`, with that heading and its subsections.
pub fn section<'a>(document: &'a str, name: &str) -> Option<&'a str> {
    let headings = headings(document);
    let index = headings.iter().position(|heading| normalise(&heading.text) == normalise(name))?;
    let next = headings[index + 1..].iter().find(|heading| heading.level <= headings[index].level);
    Some(&document[headings[index].start..next.map_or(document.len(), |next| next.start)])
}

/// The source of the first paragraph or list item, on one line.
pub fn first_paragraph(document: &str) -> Option<String> {
    let body = split_frontmatter(document).1;
    let mut blocks = Parser::new(body).into_offset_iter();
    let (_, range) = blocks.find(|(event, _)| matches!(event, Event::Start(Tag::Paragraph | Tag::Item)))?;
    Some(body[range].split_whitespace().collect::<Vec<_>>().join(" "))
}

/// What is left of a heading without its case, spacing and punctuation.
pub fn normalise(heading: &str) -> String {
    heading.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn key(heading: &str) -> String {
    let heading = OUTLINE_NUMBER.replace(heading.trim(), "");
    match NUMBERED.captures(&heading) {
        // The dots stay, or `Step 1.1` would be `Step 11`.
        Some(numbered) => numbered[1].to_lowercase().replace([' ', '\t'], ""),
        None => normalise(&heading),
    }
}
