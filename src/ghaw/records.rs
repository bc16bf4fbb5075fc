//! Finds the JSON records in a log that mixes them with other lines and terminal noise.

use std::io::{self, BufRead, BufReader, Read};

use serde::de::DeserializeOwned;

use crate::text;

/// Longer lines are read in pieces, which do not parse. No engine writes a record this large.
const MAX_LINE_BYTES: u64 = 16 << 20;

/// Two programs write to the log at once, so a record can follow the stump of another line.
const MAX_FALSE_STARTS: usize = 4;

/// Calls `visit` with each line of `log`, without colour codes. Memory does not grow with the log.
pub fn lines(log: &mut dyn Read, mut visit: impl FnMut(&str)) -> io::Result<()> {
    let mut log = BufReader::with_capacity(1 << 16, log);
    let mut line = Vec::new();
    while log.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? > 0 {
        visit(&text::without_colour(&encoding_rs::UTF_8.decode_with_bom_removal(&line).0));
        line.clear();
    }
    Ok(())
}

/// The records of type `T` on a line. Old versions wrote them all as one array.
pub fn parse<T: DeserializeOwned>(line: &str) -> Vec<T> {
    if line.trim_start().starts_with("[{") {
        return serde_json::from_str(line).unwrap_or_default();
    }
    let first = |start: usize| serde_json::Deserializer::from_str(&line[start..]).into_iter().next()?.ok();
    line.match_indices('{').take(MAX_FALSE_STARTS).find_map(|(start, _)| first(start)).into_iter().collect()
}
