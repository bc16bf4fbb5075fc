//! Text as people type and read it.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use jiff::{Span, SpanRelativeTo};
use regex::Regex;

/// The largest script, config or Markdown file that is read.
pub const MAX_FILE_BYTES: u64 = 4 << 20;

const MAX_DURATION: Duration = Duration::from_secs(366 * 24 * 3600);

/// Decodes bytes as editors save them: without the BOM, and with `\n` line ends.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n")
}

/// Reads a file of at most `limit` bytes.
pub fn read_bytes(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(io::Error::other(format!("it is larger than the limit of {} MiB", limit >> 20)));
    }
    Ok(bytes)
}

/// Reads and decodes a file that a person wrote.
pub fn read(path: &Path) -> io::Result<String> {
    let bytes = read_bytes(path, MAX_FILE_BYTES)?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (_, _, true) => Err(io::Error::other("it is not valid UTF-8; save it as UTF-8")),
        (text, _, false) => Ok(text.replace("\r\n", "\n").replace('\r', "\n")),
    }
}

/// Parses `90s`, `1h 30m`, `45 minutes`, `1.5h`, `2d`, `PT30M` and the like.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let text = text.trim();
    if text.parse::<f64>().is_ok() {
        return Err(format!("`{text}` has no unit; write `{text}m` for minutes or `{text}s` for seconds"));
    }
    text.to_lowercase()
        .parse::<Span>()
        .and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()))
        .ok()
        .and_then(|duration| Duration::try_from(duration).ok())
        .filter(|duration| !duration.is_zero() && *duration <= MAX_DURATION)
        .ok_or_else(|| format!("`{text}` is not a duration between zero and a year, such as `90s` or `1h 30m`"))
}

/// Parses `20`, `7.50` or `$5`.
pub fn parse_dollars(text: &str) -> Result<f64, String> {
    let amount = text.trim().trim_start_matches('$').parse::<f64>().ok().filter(|usd| usd.is_finite() && *usd >= 0.0);
    amount.ok_or_else(|| format!("`{text}` is not an amount of dollars, such as 20 or 7.50"))
}

/// Writes a duration in its two largest units: `45s`, `12m 05s`, `1h 30m`.
pub fn duration(duration: Duration) -> String {
    let seconds = duration.as_secs();
    match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
        (0, 0, s) => format!("{s}s"),
        (0, m, 0) => format!("{m}m"),
        (0, m, s) => format!("{m}m {s:02}s"),
        (h, 0, _) => format!("{h}h"),
        (h, m, _) => format!("{h}h {m:02}m"),
    }
}

/// `1 run`, `2 runs`.
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// The candidate that `word` is most likely a misspelling of.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&word, &candidate.to_lowercase()), candidate))
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// Removes the escape sequences that colour terminal output.
pub fn without_colour(text: &str) -> Cow<'_, str> {
    static ANSI: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\x1b\[[0-9;?]*[A-Za-z]").expect("the pattern is valid"));
    ANSI.replace_all(text, "")
}

/// Cuts `text` to at most `limit` characters, marking the cut. It masks first, since a cut secret would
/// no longer be recognised.
pub fn truncate(text: &str, limit: usize) -> String {
    let text = crate::secret::mask(text);
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_parse_however_they_are_spelled() {
        for spelling in ["90m", "1h 30m", "1h30m", "1.5h", "90 Minutes", " 90 min ", "PT1H30M", "5400s", "01:30:00"] {
            assert_eq!(parse_duration(spelling), Ok(Duration::from_secs(5400)), "{spelling}");
        }
        assert_eq!(parse_duration("2d"), Ok(Duration::from_secs(172_800)));
    }

    #[test]
    fn ambiguous_and_impossible_durations_are_refused() {
        assert!(parse_duration("30").unwrap_err().contains("no unit"));
        for spelling in ["", "0s", "-5m", "soon", "1 month", "9999d"] {
            assert!(parse_duration(spelling).is_err(), "{spelling}");
        }
    }
}
