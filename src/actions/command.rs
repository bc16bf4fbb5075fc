//! Finds a slash command in a comment.

use pulldown_cmark::{Event, Parser, Tag};

#[derive(Debug, PartialEq, Eq)]
pub struct Command {
    /// One of the names that were looked for.
    pub name: &'static str,
    pub arguments: Vec<String>,
    /// The value of `sha=`, with which a writer vouches for a fork's commit.
    pub sha: Option<String>,
}

/// The first of `names` that starts a line of plain prose. Quotes, code, lists and HTML only mention one.
pub fn find(comment: &str, names: &[&'static str]) -> Option<Command> {
    let comment = comment.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let (mut depth, mut is_prose) = (0_usize, false);
    for (event, range) in Parser::new(&comment).into_offset_iter() {
        match event {
            Event::Start(tag) => {
                // A command above a line of dashes is a heading to Markdown, though not to its author.
                is_prose = if depth == 0 { matches!(tag, Tag::Paragraph | Tag::Heading { .. }) } else { is_prose };
                depth += 1;
            }
            Event::End(_) => depth = depth.saturating_sub(1),
            Event::Text(_) if depth == 1 && is_prose => {
                let starts_line = comment[..range.start]
                    .trim_end_matches([' ', '\t'])
                    .bytes()
                    .next_back()
                    .is_none_or(|byte| byte == b'\n');
                if let Some(command) =
                    starts_line.then(|| parse(comment[range.start..].lines().next()?, names)).flatten()
                {
                    return Some(command);
                }
            }
            _ => {}
        }
    }
    None
}

fn parse(line: &str, names: &[&'static str]) -> Option<Command> {
    let mut words = line.split(|c: char| c.is_whitespace() || c == ',').filter(|word| !word.is_empty());
    let first = words.next()?;
    let mut command =
        Command { name: names.iter().find(|name| name.eq_ignore_ascii_case(first))?, arguments: Vec::new(), sha: None };
    for word in words.map(|word| word.replace('`', "")) {
        match word.to_lowercase().strip_prefix("sha=") {
            Some(sha) => command.sha = Some(sha.to_owned()),
            None => command.arguments.push(word),
        }
    }
    Some(command)
}
