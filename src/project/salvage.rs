//! Every error in a YAML file, where the parser stops at the first.

use std::path::Path;

use serde::de::DeserializeOwned;

use crate::{text, yaml};

const MAX_ERRORS: usize = 20;

pub struct Salvaged<T> {
    pub text: String,
    /// What the file says without its faulty entries. `None` if its syntax is broken.
    pub value: Option<T>,
    pub errors: Vec<yaml::Error>,
}

/// Reads the file at `path`, which errors call `name`, leaving out one faulty entry after another.
pub fn read<T: DeserializeOwned>(path: &Path, name: &str) -> Salvaged<T> {
    let text = match text::read(path) {
        Ok(text) => text,
        Err(error) => {
            let error = yaml::Error { file: name.to_owned(), line: None, message: format!("cannot be read: {error}") };
            return Salvaged { text: String::new(), value: None, errors: vec![error] };
        }
    };
    let (mut rest, mut errors) = (text.clone(), Vec::new());
    while errors.len() < MAX_ERRORS {
        let error = match yaml::parse(&rest, name) {
            Ok(value) => return Salvaged { text, value: Some(value), errors },
            Err(error) => error,
        };
        let is_syntax = yaml::parse::<yaml::Value>(&rest, name).is_err();
        let shorter = error.line.map(|line| without_entry(&rest, line)).filter(|shorter| *shorter != rest);
        // Leaving an entry out can itself break the syntax, or take a required key away.
        if errors.is_empty() || !(is_syntax || error.message.contains("missing field")) {
            errors.push(error);
        }
        match shorter {
            Some(shorter) if !is_syntax => rest = shorter,
            _ => break,
        }
    }
    Salvaged { text, value: None, errors }
}

/// Blanks line `number` and what is nested in it, so that the other lines keep their numbers.
fn without_entry(text: &str, number: usize) -> String {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut lines: Vec<&str> = text.split('\n').collect();
    if let Some((first, after)) = lines.get_mut(number.saturating_sub(1)..).and_then(<[_]>::split_first_mut) {
        let depth = indent(std::mem::take(first));
        let is_nested = |line: &str| {
            let start = line.trim_start();
            start.is_empty() || indent(line) > depth || start.starts_with(['#', '-', ']', '}'])
        };
        after.iter_mut().take_while(|line| is_nested(line)).for_each(|line| *line = "");
    }
    lines.join("\n")
}
