//! Tests agent pipelines that run on GitHub.

mod cli;
mod clock;
mod project;
mod sandbox;
mod script;
mod secret;
mod text;
mod yaml;

fn main() -> std::process::ExitCode {
    cli::main()
}
