//! `spectacles sandbox`.

use super::Context;
use super::exit::{Outcome, usage};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run the sandbox as a stand-alone server
    Serve,
}

pub fn main(_: Command, _: &Context) -> Outcome {
    Err(usage("not built yet"))
}
