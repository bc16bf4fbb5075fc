//! The command line: the only place that picks a target or an exit code.

mod exit;
mod output;
mod sandbox;
mod signals;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use tokio::runtime::Handle;

use exit::{Outcome, no_verdict, usage};

/// Tests agent pipelines that run on GitHub.
#[derive(Parser)]
#[command(version, after_help = exit::HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// The simulated GitHub
    #[command(subcommand)]
    Sandbox(sandbox::Command),
}

/// What every command starts from.
struct Context {
    runtime: Handle,
    root: PathBuf,
}

pub fn main() -> ExitCode {
    dispatch(Cli::parse())
        .unwrap_or_else(|error| {
            output::err(&format!("error: {}", error.message));
            error.exit
        })
        .into()
}

fn dispatch(cli: Cli) -> Outcome {
    // Fails only when a provider is installed already.
    let _ = rustls::crypto::ring::default_provider().install_default();
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build().map_err(no_verdict)?;
    let context = Context { runtime: runtime.handle().clone(), root: crate::project::find_root().map_err(usage)? };
    match cli.command {
        Command::Sandbox(command) => sandbox::main(command, &context),
    }
}
