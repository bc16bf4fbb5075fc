//! Live progress on stderr: a spinner for each scenario on a terminal, and plain lines elsewhere.

use std::cell::RefCell;
use std::io::{self, Write};
use std::sync::LazyLock;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::output;
use crate::bindings::Event;
use crate::{clock, text};

static SPINNERS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Shows warnings, with `-v` also notes and a script's `print`, and with `-vv` every request.
pub fn start_logging(verbosity: u8) {
    let level = [Level::WARN, Level::INFO, Level::DEBUG][usize::from(verbosity.min(2))];
    let lines = tracing_subscriber::fmt::layer().without_time().with_target(false).with_writer(|| LogLine);
    tracing_subscriber::registry().with(lines).with(Targets::new().with_target(env!("CARGO_CRATE_NAME"), level)).init();
}

/// Receives each log line whole, so that it can be masked.
struct LogLine;

impl Write for LogLine {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        say(String::from_utf8_lossy(line).trim());
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn say(line: &str) {
    SPINNERS.suspend(|| output::err(line));
}

pub struct Progress {
    name: String,
    spinner: ProgressBar,
    open_phases: RefCell<Vec<String>>,
    status: RefCell<String>,
}

impl Progress {
    pub fn new(name: &str) -> Self {
        let style = ProgressStyle::with_template("{spinner} {prefix:.bold} {wide_msg}").expect("the template is valid");
        let spinner = SPINNERS.add(ProgressBar::new_spinner().with_style(style).with_prefix(output::printable(name)));
        if !SPINNERS.is_hidden() {
            spinner.enable_steady_tick(Duration::from_millis(120));
        }
        Self { name: name.to_owned(), spinner, open_phases: RefCell::default(), status: RefCell::default() }
    }

    pub fn show(&self, event: Event) {
        match event {
            Event::Status(text) if self.status.replace(text.to_owned()) == text => {}
            Event::Status(text) if SPINNERS.is_hidden() => self.line(text),
            Event::Status(text) => self.spinner.set_message(output::printable(text)),
            Event::PhaseStarted(name) => self.open_phases.borrow_mut().push(name.to_owned()),
            Event::PhaseEnded(phase) => {
                let time = text::duration(clock::between(phase.started_at, phase.ended_at));
                self.line(&format!("{}: {} after {time}", phase.name, if phase.passed { "done" } else { "FAILED" }));
                self.open_phases.borrow_mut().pop();
            }
            Event::Moved(made) => self.line(&format!("{}{}", self.phase(), made.text)),
            Event::Waiting(what) => self.show(Event::Status(&format!("{}waiting for {what}", self.phase()))),
        }
    }

    fn phase(&self) -> String {
        self.open_phases.borrow().last().map(|name| format!("{name}: ")).unwrap_or_default()
    }

    fn line(&self, text: &str) {
        say(&format!("[{}] {text}", self.name));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.spinner.finish_and_clear();
    }
}
