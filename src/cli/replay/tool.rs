//! `spectacles replay tool`: the hidden helpers that a sample starts. They are no part of the interface.

use std::ffi::OsString;

use crate::cli::exit::{Exit, Outcome, no_verdict};
use crate::cli::signals::Signals;
use crate::cli::{Context, output};
use crate::replay::sample::{process, tools::shell};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Be the `safeoutputs` shell command of the sample at URL
    Call { url: String, words: Vec<String> },
    /// Run a program, and end whatever it leaves running
    Supervise { program: OsString, arguments: Vec<OsString> },
}

pub fn main(command: &Command, context: &Context) -> Outcome {
    match command {
        Command::Call { url, words } => match context.runtime.block_on(shell::forward(url, words)) {
            Ok(Ok(reply)) => {
                output::out(&reply);
                Ok(Exit::Passed)
            }
            Ok(Err(refusal)) => {
                output::err(&refusal);
                Ok(Exit::Failed)
            }
            Err(error) => Err(no_verdict(error)),
        },
        Command::Supervise { program, arguments } => {
            let signals = Signals::listen(context.runtime.handle()).map_err(no_verdict)?;
            let code = context.runtime.block_on(process::supervise(program, arguments, &signals.stop));
            std::process::exit(code.map_err(|error| no_verdict(format!("{}: {error}", program.display())))?)
        }
    }
}
