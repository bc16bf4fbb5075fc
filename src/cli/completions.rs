//! `spectacles completions`.

use std::io::{self, Write};

use clap_complete::Shell;

use super::exit::{Exit, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// The shell that will load it
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub fn main(args: &Args, mut command: clap::Command) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, env!("CARGO_PKG_NAME"), &mut script);
    // Not through `output`, which would defuse the lines of a zsh script that start with `::`.
    let _ = io::stdout().write_all(&script);
    Ok(Exit::Passed)
}
