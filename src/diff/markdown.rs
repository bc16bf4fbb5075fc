//! The structure of a Markdown document.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Heading {
    pub level: u8,
    /// As its author wrote it, without the markup.
    pub text: String,
}

fn parser(document: &str) -> Parser<'_> {
    Parser::new_ext(document, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS | Options::ENABLE_TABLES)
}

pub fn headings(document: &str) -> Vec<Heading> {
    let mut headings = Vec::new();
    let mut open: Option<Heading> = None;
    for event in parser(document) {
        match (event, &mut open) {
            (Event::Start(Tag::Heading { level, .. }), _) => {
                open = Some(Heading { level: level as u8, text: String::new() });
            }
            (Event::Text(text) | Event::Code(text), Some(heading)) => heading.text.push_str(&text),
            (Event::SoftBreak | Event::HardBreak, Some(heading)) => heading.text.push(' '),
            (Event::End(TagEnd::Heading(_)), _) => headings.extend(open.take()),
            _ => {}
        }
    }
    headings
}

/// The source of the first paragraph or list item, on one line.
pub fn first_paragraph(document: &str) -> Option<String> {
    let mut blocks = parser(document).into_offset_iter();
    let (_, range) = blocks.find(|(event, _)| matches!(event, Event::Start(Tag::Paragraph | Tag::Item)))?;
    Some(document[range].split_whitespace().collect::<Vec<_>>().join(" "))
}

/// What is left of a heading without its case, spacing and punctuation.
pub fn normalise(heading: &str) -> String {
    heading.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
