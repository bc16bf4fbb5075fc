//! gh-aw's two ways of removing HTML comments. They go by lines and not by Markdown's rules, so these do too.

/// As the runner does to a file that it imports: everywhere, fenced code included.
pub fn strip_everywhere(text: &str) -> String {
    let (mut kept, mut rest) = (String::with_capacity(text.len()), text);
    while let Some((before, after)) =
        rest.split_once("<!--").and_then(|(before, inside)| Some((before, inside.split_once("-->")?.1)))
    {
        kept.push_str(before);
        rest = after;
    }
    kept + rest
}

/// As the compiler does to what it inlines: everywhere, inline code included, but not in fenced blocks.
pub fn strip_outside_fences(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    let (mut fence, mut in_comment) = (None, false);
    for line in text.lines() {
        if let Some((mark, length)) = fence {
            let closes = line.trim().len() >= length && line.trim().chars().all(|c| c == mark);
            fence = fence.filter(|_| !closes);
            kept.push_str(line);
        } else {
            let was_in_comment = in_comment;
            let visible = outside_comments(line, &mut in_comment);
            if was_in_comment && in_comment && visible.is_empty() {
                continue;
            }
            fence = opened_fence(&visible).filter(|_| !in_comment);
            kept.push_str(&visible);
        }
        kept.push('\n');
    }
    kept
}

fn outside_comments(mut line: &str, in_comment: &mut bool) -> String {
    let mut visible = String::new();
    loop {
        let found = line.split_once(if *in_comment { "-->" } else { "<!--" });
        if !*in_comment {
            visible.push_str(found.map_or(line, |(before, _)| before));
        }
        let Some((_, rest)) = found else { return visible };
        (line, *in_comment) = (rest, !*in_comment);
    }
}

fn opened_fence(line: &str) -> Option<(char, usize)> {
    let mark = line.trim_start().chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let length = line.trim_start().chars().take_while(|c| *c == mark).count();
    (length >= 3).then_some((mark, length))
}
