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

#[cfg(test)]
mod tests {
    use super::*;

    fn arguments(comment: &str) -> Option<String> {
        find(comment, &["/go"]).map(|command| command.arguments.join(" "))
    }

    #[test]
    fn arguments_come_from_the_commands_line_alone() {
        for comment in ["/go a b_c_", "\u{feff}/GO `a`, b_c_ sha=1", "Please:\n/go a b_c_\nd", "/go\u{a0}a\tb_c_\n---"]
        {
            assert_eq!(arguments(comment).as_deref(), Some("a b_c_"), "{comment:?}");
        }
    }

    #[test]
    fn a_mention_of_a_command_is_none() {
        let mentions = [
            "/gone",
            "/go-on",
            "a /go",
            "`/go`",
            "`a\n/go b`",
            "> a\n/go",
            "- /go",
            "    /go",
            "# /go",
            "\\/go",
            "```\n/go",
        ];
        for comment in mentions {
            assert_eq!(arguments(comment), None, "{comment:?}");
        }
    }

    #[test]
    fn only_the_plain_command_counts_whatever_surrounds_it() {
        let blocks =
            ["", "Some prose é.", "> /go no", "```\n/go no\n```", "~~~\n\n/go no\n~~~", "<!--\n\n/go no\n-->", "/gone"];
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..2000 {
            let mut parts: Vec<String> =
                (0..random.usize(..5)).map(|_| blocks[random.usize(..blocks.len())].into()).collect();
            let has_command = random.bool();
            if has_command {
                let line =
                    format!("{}{} yes ", " ".repeat(random.usize(..4)), ["/go", "/Go", "/GO"][random.usize(..3)]);
                parts.insert(random.usize(..=parts.len()), line + ["", "\nmore words"][random.usize(..2)]);
            }
            let comment = parts.join("\n\n").replace('\n', ["\n", "\r\n", "\r"][random.usize(..3)]);
            assert_eq!(arguments(&comment).as_deref(), has_command.then_some("yes"), "{comment:?}");
        }
    }
}
