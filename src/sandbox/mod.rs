//! A simulated GitHub on 127.0.0.1, with a clock that can skip ahead and a pipeline written in Rhai.

mod actions;
mod api;
mod clock;
mod model;
mod outside_runs;
mod pipeline;
mod scripted_model;
mod server;
mod storage;
mod trouble;
mod weather;
mod world;

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;

use tokio::runtime::Handle;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::script::{self, Diagnostic};
use pipeline::Pipeline;
pub use scripted_model::{MODEL, Model, ModelOptions};
use world::{Shared, World};

pub const STAGING: &str = "sandbox/staging";
pub const SECOND_STAGING: &str = "sandbox/staging-2";
pub const FRESH: &str = "sandbox/fresh";
pub const SOURCE: &str = "sandbox/source";
pub const PIPELINE: &str = "fixtures/sandbox/pipeline.rhai";

pub struct Options {
    pub root: PathBuf,
    /// The pipeline script's path in the project. Without one, no event starts a run.
    pub pipeline: Option<String>,
    pub fault: Option<String>,
    pub variations: Vec<String>,
    pub seed: u64,
    pub real_time: bool,
    /// Zero picks a free port.
    pub port: u16,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot start the sandbox: {0}")]
    Io(#[from] io::Error),
    #[error("the sandbox's pipeline script failed: {0}")]
    Script(#[from] Diagnostic),
    #[error("the sandbox's model script failed: {0}")]
    ModelScript(Diagnostic),
    #[error("unknown {kind} `{name}`; the pipeline declares {}", listing(.valid))]
    Unknown { kind: &'static str, name: String, valid: Vec<String> },
    #[error("faults and variations need a pipeline")]
    NoPipeline,
}

fn listing(names: &[String]) -> String {
    if names.is_empty() { "none".to_owned() } else { names.join(", ") }
}

/// A running sandbox. It stops when dropped.
pub struct Sandbox {
    url: String,
    clock_url: Option<String>,
    world: Shared,
    _stop: DropGuard,
}

impl Sandbox {
    /// Blocks until the pipeline script has loaded, so never call it inside a task.
    pub fn start(runtime: &Handle, options: Options) -> Result<Self, Error> {
        let (api, url) = listen(options.port)?;
        let (downloads, storage_url) = listen(0)?;
        let clock_url = (!options.real_time).then(|| format!("{url}/_sandbox/clock"));
        let world = Shared::new(World::new(&url, storage_url, options.seed, options.real_time));
        let stop = CancellationToken::new();
        let sandbox = Self { url, clock_url, world: world.clone(), _stop: stop.clone().drop_guard() };
        let clock = start_clock(options, world.clone(), stop.clone())?;
        server::spawn(runtime, api, downloads, server::Context { world, clock, stop })?;
        Ok(sandbox)
    }

    /// Renders runs in full. Call it before the first request, since a run's rendering is kept.
    pub fn unabridge(&self) {
        self.world.lock().gateway.unabridged = true;
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// `None` when the sandbox runs in real time.
    pub fn clock_url(&self) -> Option<&str> {
        self.clock_url.as_deref()
    }

    pub fn admin_token(&self) -> &str {
        model::ADMIN_TOKEN
    }

    /// Every role, with its token.
    pub fn tokens(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        model::CREDENTIALS.iter().map(|credential| (credential.role, credential.token))
    }

    /// From now on, makes trouble for this share of the requests.
    pub fn make_trouble(&self, rate: f64, seed: u64) {
        self.world.lock().troubles.set_rate(rate, seed);
    }

    /// Why the pipeline script stopped, if it did.
    pub fn error(&self) -> Option<String> {
        self.world.lock().error.clone()
    }
}

fn listen(port: u16) -> io::Result<(TcpListener, String)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
    listener.set_nonblocking(true)?;
    let url = format!("http://{}", listener.local_addr()?);
    Ok((listener, url))
}

/// Starts the thread that moves time. The script lives there too, since Rhai values cannot change threads.
fn start_clock(
    options: Options,
    world: Shared,
    stop: CancellationToken,
) -> Result<mpsc::Sender<clock::Message>, Error> {
    let (messages, inbox) = mpsc::channel();
    let (report, loaded) = mpsc::channel();
    thread::Builder::new().name("sandbox".to_owned()).stack_size(script::STACK_BYTES).spawn(move || {
        match Pipeline::load(&options, &world, &stop) {
            Ok(pipeline) => {
                let _ = report.send(Ok(()));
                clock::keep_time(&world, pipeline.as_ref(), &inbox, &stop);
            }
            Err(error) => drop(report.send(Err(error))),
        }
    })?;
    loaded.recv().map_err(io::Error::other)??;
    Ok(messages)
}
