//! `spectacles sandbox`.

use std::time::Duration;

use serde_json::{Value, json};

use super::exit::{Exit, Outcome, no_verdict, usage};
use super::signals::Signals;
use super::{Context, output};
use crate::sandbox::{self, Model, ModelOptions, Options, Sandbox};

const ERROR_CHECK: Duration = Duration::from_millis(200);

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run the sandbox as a stand-alone server, and print its address and tokens as JSON
    Serve(Serve),
}

#[derive(clap::Args)]
pub struct Serve {
    /// Make the simulated pipeline misbehave in the named way
    #[arg(long, value_name = "NAME")]
    fault: Option<String>,
    /// Switch on a harmless variation; `random` picks some from the seed
    #[arg(long = "variation", value_name = "NAME")]
    variations: Vec<String>,
    /// Make GitHub misbehave on this share of the requests, from 0 to 1
    #[arg(long, value_name = "P", value_parser = probability)]
    trouble: Option<f64>,
    /// Seed for the simulated delays, costs and trouble
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Follow the wall clock instead of a simulated one
    #[arg(long)]
    real_time: bool,
    /// Give workflow runs every field that GitHub requires, which is slower
    #[arg(long)]
    unabridged: bool,
    /// Port on 127.0.0.1; 0 picks a free one
    #[arg(long, value_name = "N", default_value_t = 0)]
    port: u16,
    /// The pipeline script, as a path from the project's root
    #[arg(long, value_name = "FILE", default_value = sandbox::PIPELINE)]
    pipeline: String,
    /// Serve GitHub alone, with no pipeline
    #[arg(long, conflicts_with_all = ["pipeline", "fault", "variations"])]
    no_pipeline: bool,
    /// The scripted model's script, as a path from the project's root
    #[arg(long, value_name = "FILE", default_value = sandbox::MODEL)]
    model: String,
    /// The chance, from 0 to 1, that the scripted model slips in a conversation
    #[arg(long, value_name = "P", default_value_t = 0.0, value_parser = probability)]
    noise: f64,
}

pub fn probability(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|chance| (0.0..=1.0).contains(chance)).ok_or("expected a number from 0 to 1")
}

pub fn main(Command::Serve(serve): Command, context: &Context) -> Outcome {
    let signals = Signals::listen(context.runtime.handle()).map_err(no_verdict)?;
    let options = Options {
        root: context.root.clone(),
        pipeline: (!serve.no_pipeline).then_some(serve.pipeline),
        fault: serve.fault,
        variations: serve.variations,
        seed: serve.seed,
        real_time: serve.real_time,
        port: serve.port,
    };
    let failure = |error| match error {
        sandbox::Error::Io(_) => no_verdict(error),
        _ => usage(error),
    };
    let sandbox = Sandbox::start(context.runtime.handle(), options).map_err(failure)?;
    if serve.unabridged {
        sandbox.unabridge();
    }
    if let Some(rate) = serve.trouble {
        sandbox.make_trouble(rate, serve.seed);
    }
    let options =
        ModelOptions { root: context.root.clone(), script: serve.model, seed: serve.seed, noise: serve.noise };
    let model = Model::start(context.runtime.handle(), options).map_err(failure)?;
    output::out(&announcement(&sandbox, &model).to_string());
    context.runtime.block_on(signals.stop.run_until_cancelled(async {
        output::err(&format!("error: {}", script_error(&sandbox, &model).await));
        // Clients still need the server, to be told of the failure.
        std::future::pending::<()>().await;
    }));
    Ok(signals.exit().unwrap_or(Exit::Passed))
}

fn announcement(sandbox: &Sandbox, model: &Model) -> Value {
    json!({
        "schema": 1,
        "url": sandbox.url(),
        "clock_url": sandbox.clock_url(),
        "model_url": model.url(),
        "repositories": {
            "staging": [sandbox::STAGING, sandbox::SECOND_STAGING],
            "fresh": sandbox::FRESH,
            "source": sandbox::SOURCE,
        },
        "tokens": sandbox.tokens().collect::<Value>(),
    })
}

async fn script_error(sandbox: &Sandbox, model: &Model) -> String {
    loop {
        match (sandbox.error(), model.error()) {
            (Some(error), _) => return format!("the pipeline script failed: {error}"),
            (_, Some(error)) => return format!("the model's script failed: {error}"),
            _ => tokio::time::sleep(ERROR_CHECK).await,
        }
    }
}
