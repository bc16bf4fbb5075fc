//! The scripts in `tests/peers`.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

/// A path under `target/peers`.
pub fn installed(path: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/peers").join(path);
    assert!(path.exists(), "run .ci/peers first");
    path
}

pub fn script(name: &str) -> Command {
    installed("node_modules");
    let mut node = Command::new("node");
    node.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    node.arg(format!("{}/tests/peers/{name}.mjs", env!("CARGO_MANIFEST_DIR")));
    node
}

/// A script that serves on loopback.
pub struct Served {
    pub url: String,
    process: Child,
}

impl Served {
    pub fn start(name: &str, arguments: &[&str]) -> Self {
        let mut process = script(name).args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let url = BufReader::new(process.stdout.take().unwrap()).lines().next();
        Self { process, url: url.expect("the script announces its URL").unwrap() }
    }
}

impl Drop for Served {
    /// Waiting closes its input, at which it ends.
    fn drop(&mut self) {
        let _ = self.process.wait();
    }
}
