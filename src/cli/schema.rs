//! `spectacles schema`.

use super::exit::{Exit, Outcome};
use super::output;
use crate::adopt::schema;

#[derive(clap::Args)]
pub struct Args {
    /// The file that it describes
    file: File,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum File {
    /// spectacles.yml
    Config,
    /// A scenario's expectations.yml
    Expectations,
}

pub fn main(args: &Args) -> Outcome {
    output::json(&match args.file {
        File::Config => schema::config(),
        File::Expectations => schema::expectations(),
    });
    Ok(Exit::Passed)
}
