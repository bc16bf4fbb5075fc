//! Tests agent pipelines that run on GitHub.

mod actions;
mod adopt;
mod bindings;
mod check;
mod cli;
mod clock;
mod cost;
mod diff;
mod ghaw;
mod github;
mod judge;
mod project;
mod replay;
mod report;
mod sandbox;
mod scenario;
mod script;
mod secret;
mod staging;
mod text;
mod yaml;

fn main() -> std::process::ExitCode {
    cli::main()
}
