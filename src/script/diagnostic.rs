//! Says where in a script something went wrong.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use rhai::{EvalAltResult, NativeCallContext, Position};
use serde::{Deserialize, Serialize};

use super::Modules;
use crate::yaml;

/// A place in a script, with the text of its line. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub text: String,
}

/// A message and the calls that led to it, the innermost first.
#[derive(Clone, Debug, thiserror::Error)]
pub struct Diagnostic {
    pub message: String,
    pub trace: Vec<Location>,
}

impl Location {
    /// The first word on line `line` of `text`.
    pub fn on_line(file: &str, text: &str, line: usize) -> Self {
        let text = text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
        let column = text.chars().position(char::is_alphanumeric).unwrap_or(0) + 1;
        Self { file: file.to_owned(), line, column, text: text.to_owned() }
    }

    /// Where `word` first occurs in `text`, or else its first line.
    pub fn of_word(file: &str, text: &str, word: &str) -> Self {
        let found = text.lines().enumerate().find_map(|(index, line)| {
            let at = line.find(word).filter(|_| !line.trim_start().starts_with('#'))?;
            Some(Self { column: line[..at].chars().count() + 1, ..Self::on_line(file, text, index + 1) })
        });
        found.unwrap_or_else(|| Self::on_line(file, text, 1))
    }

    /// The calls that led to a native function, the innermost first. Needs `track_calls`.
    pub fn of_call(context: &NativeCallContext, script: &str, modules: &Modules) -> Vec<Self> {
        let mut file = script.to_owned();
        let mut trace = Vec::new();
        for frame in context.global_runtime_state().debugger().call_stack() {
            trace.extend(modules.locate(&file, frame.pos));
            file = modules.file_of(&frame.fn_name, frame.source.as_deref(), &file);
        }
        trace.extend(modules.locate(&file, context.call_position()));
        innermost_first(trace)
    }

    /// The bytes of the line that the word at the column takes up.
    pub fn word(&self) -> Range<usize> {
        let start = self.text.char_indices().nth(self.column.saturating_sub(1)).map_or(self.text.len(), |(at, _)| at);
        let word = self.text[start..].find(|c: char| !c.is_alphanumeric() && c != '_');
        start..word.map_or(self.text.len(), |length| start + length)
    }

    /// The line with a caret under the column, as a compiler shows it.
    pub fn snippet(&self) -> String {
        let snippet = Snippet::source(&self.text)
            .path(&self.file)
            .line_start(self.line)
            .annotation(AnnotationKind::Primary.span(self.word()));
        Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)])
    }
}

fn innermost_first(mut trace: Vec<Location>) -> Vec<Location> {
    trace.reverse();
    trace.dedup_by(|outer, inner| (&outer.file, outer.line) == (&inner.file, inner.line));
    trace
}

impl Diagnostic {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), trace: Vec::new() }
    }

    pub fn at(location: Location, message: impl Into<String>) -> Self {
        Self::new(message).within(Some(location))
    }

    /// `text` is that of the file which the error names.
    pub fn of_yaml(error: &yaml::Error, text: &str) -> Self {
        Self::at(Location::on_line(&error.file, text, error.line.unwrap_or(1)), error.to_string())
    }

    pub(super) fn within(mut self, caller: Option<Location>) -> Self {
        self.trace.extend(caller);
        self
    }

    pub(super) fn of_error(mut error: &EvalAltResult, script: &str, modules: &Modules) -> Self {
        let mut file = script.to_owned();
        let mut trace = Vec::new();
        loop {
            trace.extend(modules.locate(&file, error.position()));
            match error {
                EvalAltResult::ErrorInFunctionCall(function, source, inner, _) => {
                    file = modules.file_of(function, Some(source), &file);
                    error = inner;
                }
                EvalAltResult::ErrorInModule(module, inner, _) => {
                    file.clone_from(module);
                    error = inner;
                }
                _ => return Self { message: message_of(error), trace: innermost_first(trace) },
            }
        }
    }
}

fn message_of(error: &EvalAltResult) -> String {
    match error {
        EvalAltResult::ErrorRuntime(value, _) | EvalAltResult::ErrorTerminated(value, _) => value.to_string(),
        _ => {
            let position = error.position();
            let text = error.to_string();
            let suffix = if position == Position::NONE { String::new() } else { format!(" ({position})") };
            text.strip_suffix(&suffix).unwrap_or(&text).to_owned()
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)?;
        self.trace.iter().try_for_each(|location| write!(formatter, "\n{}", location.snippet()))
    }
}
