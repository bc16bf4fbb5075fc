//! Reads `git format-patch` output without the repository that it applies to.

use std::collections::BTreeMap;
use std::iter::Peekable;
use std::str::Lines;

use crate::diff::{FileChange, Status};
use crate::project::files;

/// The net effect of a series of commits.
#[derive(Default)]
pub struct Changes {
    pub subjects: Vec<String>,
    files: BTreeMap<String, Edit>,
}

struct Edit {
    status: Status,
    /// Every line of a file that the series created; of any other file, the lines that it added.
    added: Vec<String>,
    removed: Vec<String>,
}

/// One file's part of one commit.
#[derive(Default)]
struct Section<'a> {
    path: Option<String>,
    renamed_from: Option<String>,
    status: Option<Status>,
    /// Each hunk's first line in the old file, counted from 0, and its lines with their marks.
    hunks: Vec<(usize, Vec<&'a str>)>,
}

impl Changes {
    pub fn read(&mut self, patch: &str) -> Result<(), String> {
        let (mut lines, mut is_empty) = (patch.lines().peekable(), true);
        while let Some(line) = lines.next() {
            if line.starts_with("From ") && line.ends_with(" Mon Sep 17 00:00:00 2001") {
                self.subjects.push(subject(&mut lines)?);
                // A commit message can quote a diff. The real one follows the `---` that ends the message.
                let message = lines
                    .clone()
                    .take_while(|line| !line.ends_with(" Mon Sep 17 00:00:00 2001"))
                    .position(|line| line == "---");
                lines.by_ref().take(message.unwrap_or(0)).for_each(drop);
            } else if let Some(names) = line.strip_prefix("diff --git ") {
                self.apply(section(names, &mut lines)?)?;
            } else {
                continue;
            }
            is_empty = false;
        }
        if is_empty && !patch.trim().is_empty() { Err("it is not a git patch".to_owned()) } else { Ok(()) }
    }

    /// Notes a file whose whole text is known.
    pub fn create(&mut self, path: &str, text: &str) {
        let added = text.lines().map(str::to_owned).collect();
        self.files.insert(path.to_owned(), Edit { status: Status::Added, added, removed: Vec::new() });
    }

    pub fn finish(self) -> (Vec<String>, Vec<FileChange>) {
        let text = |lines: Vec<String>| {
            // A file's BOM is in the middle of the patch, where decoding leaves it.
            lines.iter().flat_map(|line| [line.trim_start_matches('\u{feff}'), "\n"]).collect()
        };
        let change = |(path, edit): (String, Edit)| FileChange {
            path,
            status: edit.status,
            added: text(edit.added),
            removed: text(edit.removed),
        };
        (self.subjects, self.files.into_iter().map(change).collect())
    }

    fn apply(&mut self, section: Section) -> Result<(), String> {
        let path = section.path.ok_or("a file has no name")?;
        let is_outside = |path: &&String| files::join("", path).as_ref() != Some(path);
        if let Some(path) = section.renamed_from.iter().chain([&path]).find(is_outside) {
            return Err(format!("the path `{path}` leads outside the repository"));
        }
        let known = self.files.remove(section.renamed_from.as_ref().unwrap_or(&path));
        let was = known.as_ref().map(|edit| edit.status);
        if let (Some(old), false) = (section.renamed_from, was == Some(Status::Added)) {
            self.files.insert(old, Edit { status: Status::Deleted, added: Vec::new(), removed: Vec::new() });
        }
        let status = match (was, section.status) {
            (Some(Status::Added), Some(Status::Deleted)) => return Ok(()),
            (Some(Status::Deleted), _) => Status::Modified,
            (_, Some(status)) | (Some(status), None) => status,
            (None, None) => Status::Modified,
        };
        let mut edit =
            known.map_or(Edit { status, added: Vec::new(), removed: Vec::new() }, |known| Edit { status, ..known });
        if status == Status::Added {
            edit.added = patched(edit.added, &section.hunks);
        } else {
            for line in section.hunks.iter().flat_map(|(_, lines)| lines) {
                edit.added.extend(line.strip_prefix('+').map(str::to_owned));
                edit.removed.extend(line.strip_prefix('-').map(str::to_owned));
            }
        }
        self.files.insert(path, edit);
        Ok(())
    }
}

fn patched(old: Vec<String>, hunks: &[(usize, Vec<&str>)]) -> Vec<String> {
    let (mut old, mut new, mut at) = (old.into_iter(), Vec::new(), 0);
    for (start, lines) in hunks {
        new.extend(old.by_ref().take(start.saturating_sub(at)));
        at = at.max(*start);
        for line in lines {
            if !line.starts_with('+') {
                old.next();
                at = at.saturating_add(1);
            }
            new.extend((!line.starts_with('-')).then(|| line.get(1..).unwrap_or_default().to_owned()));
        }
    }
    new.extend(old);
    new
}

fn subject(lines: &mut Peekable<Lines>) -> Result<String, String> {
    let head: String = lines.take_while(|line| !line.is_empty()).flat_map(|line| [line, "\n"]).collect();
    let (headers, _) = mailparse::parse_headers(head.as_bytes()).map_err(|error| error.to_string())?;
    let subject =
        mailparse::MailHeaderMap::get_first_value(headers.as_slice(), "Subject").ok_or("a commit has no subject")?;
    Ok(subject
        .strip_prefix("[PATCH")
        .and_then(|rest| rest.split_once(']'))
        .map_or(subject.as_str(), |(_, rest)| rest)
        .trim()
        .to_owned())
}

fn section<'a>(names: &str, lines: &mut Peekable<Lines<'a>>) -> Result<Section<'a>, String> {
    // Without a rename the two names are the same, which finds their border even if they hold spaces.
    let second = names.get(names.len() / 2 + 1..).map(unquote);
    let mut section =
        Section { path: second.and_then(|name| Some(name.strip_prefix("b/")?.to_owned())), ..Section::default() };
    let is_own = |line: &&str| !line.starts_with("diff --git ") && !line.starts_with("From ") && *line != "-- ";
    while let Some(line) = lines.next_if(is_own) {
        if let Some(ranges) = line.strip_prefix("@@ -") {
            section
                .hunks
                .push(hunk(ranges, lines).ok_or_else(|| format!("the hunk `{line}` is damaged or cut short"))?);
        } else if let Some(name) = line.strip_prefix("rename to ").or(line.strip_prefix("copy to ")) {
            section.path = Some(unquote(name));
        } else if let Some(name) = line.strip_prefix("rename from ") {
            section.renamed_from = Some(unquote(name));
        } else if line.starts_with("new file mode") {
            section.status = Some(Status::Added);
        } else if line.starts_with("deleted file mode") {
            section.status = Some(Status::Deleted);
        }
    }
    Ok(section)
}

/// Reads by the header's counts, since a file's own lines can look like anything.
fn hunk<'a>(ranges: &str, lines: &mut Peekable<Lines<'a>>) -> Option<(usize, Vec<&'a str>)> {
    let range = |range: &str| -> Option<(usize, usize)> {
        let (start, count) = range.split_once(',').unwrap_or((range, "1"));
        Some((start.parse().ok()?, count.parse().ok()?))
    };
    let (old, new) = ranges.split_once(" @@")?.0.split_once(" +")?;
    let ((start, mut old_left), (_, mut new_left)) = (range(old)?, range(new)?);
    let start = if old_left == 0 { start } else { start.saturating_sub(1) };
    let mut body = Vec::new();
    while old_left > 0 || new_left > 0 {
        let line = lines.next()?;
        match line.chars().next() {
            Some('\\') => continue,
            Some('+') => new_left = new_left.checked_sub(1)?,
            Some('-') => old_left = old_left.checked_sub(1)?,
            Some(' ') | None => (old_left, new_left) = (old_left.checked_sub(1)?, new_left.checked_sub(1)?),
            Some(_) => return None,
        }
        body.push(line);
    }
    Some((start, body))
}

/// Undoes git's C-style quoting of an unusual path.
fn unquote(name: &str) -> String {
    let Some(quoted) = name.strip_prefix('"').and_then(|name| name.strip_suffix('"')) else { return name.to_owned() };
    let (mut bytes, mut rest) = (Vec::new(), quoted.bytes());
    while let Some(byte) = rest.next() {
        bytes.push(match (byte == b'\\').then(|| rest.next()).flatten() {
            None => byte,
            Some(first @ b'0'..=b'3') => {
                rest.by_ref().take(2).fold(first - b'0', |value, digit| value << 3 | digit & 7)
            }
            Some(b't') => b'\t',
            Some(b'n') => b'\n',
            Some(other) => other,
        });
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
