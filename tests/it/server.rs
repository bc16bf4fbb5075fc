//! The real binary's `sandbox serve`, and a plain HTTP client for it.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use jiff::{SignedDuration, Timestamp};
use reqwest::header::HeaderMap;
use reqwest::{Client, RequestBuilder, redirect};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::node::Served;

/// When this variable names a folder, every server stands behind a proxy that records its traffic there.
pub const TRAFFIC: &str = "RECORD_TRAFFIC_IN";

pub struct Server {
    pub url: String,
    pub clock_url: Option<String>,
    pub model_url: String,
    tokens: Value,
    client: Client,
    runtime: Runtime,
    _process: Process,
    _recorder: Option<Served>,
}

struct Process(Child);

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    /// Null unless the reply is JSON.
    pub body: Value,
    pub bytes: Vec<u8>,
}

impl Reply {
    /// A header's value, or "" if there is none.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

impl Server {
    pub fn start(arguments: &[&str]) -> Self {
        Self::start_in(Path::new(env!("CARGO_MANIFEST_DIR")), arguments)
    }

    /// Starts the server in the project at `root`.
    pub fn start_in(root: &Path, arguments: &[&str]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_spectacles"));
        command.args(["sandbox", "serve"]).args(arguments).current_dir(root).env_clear();
        let traffic = std::env::var(TRAFFIC).ok();
        command.args(traffic.iter().map(|_| "--unabridged"));
        let mut process = Process(command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap());
        let mut line = String::new();
        BufReader::new(process.0.stdout.take().unwrap()).read_line(&mut line).unwrap();
        let announced: Value = serde_json::from_str(&line).expect("the server announces itself");
        let url = announced["url"].as_str().unwrap();
        let recorder = traffic.map(|folder| Served::start("record", &[url, &folder]));

        Self {
            url: recorder.as_ref().map_or(url, |recorder| &recorder.url).to_owned(),
            clock_url: announced["clock_url"].as_str().map(str::to_owned),
            model_url: announced["model_url"].as_str().unwrap().to_owned(),
            tokens: announced["tokens"].clone(),
            client: Client::builder().no_proxy().tls_certs_only([]).redirect(redirect::Policy::none()).build().unwrap(),
            runtime: tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap(),
            _process: process,
            _recorder: recorder,
        }
    }

    pub fn token(&self, role: &str) -> String {
        self.tokens[role].as_str().expect("a known role").to_owned()
    }

    /// A request with no headers, to a path on the server or to a whole URL that it gave out.
    pub fn bare(&self, method: &str, target: &str) -> RequestBuilder {
        let url = if target.starts_with('/') { format!("{}{target}", self.url) } else { target.to_owned() };
        self.client.request(method.parse().unwrap(), url)
    }

    pub fn prepare(&self, role: &str, method: &str, target: &str) -> RequestBuilder {
        self.bare(method, target).header("user-agent", "tests").bearer_auth(self.token(role))
    }

    pub fn send(&self, request: RequestBuilder) -> reqwest::Result<Reply> {
        self.runtime.block_on(async {
            let response = request.send().await?;
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            let bytes = response.bytes().await?.to_vec();
            Ok(Reply { status, headers, body: serde_json::from_slice(&bytes).unwrap_or_default(), bytes })
        })
    }

    pub fn request(&self, role: &str, method: &str, path: &str, body: Option<Value>) -> Reply {
        let request = self.prepare(role, method, path);
        self.send(if let Some(body) = body { request.json(&body) } else { request }).unwrap()
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        let reply = self.request("admin", "GET", path, None);
        assert_eq!(reply.status, 200, "GET {path}: {}", reply.body);
        reply.body
    }

    /// A write by the admin that must succeed.
    #[track_caller]
    pub fn write(&self, method: &str, path: &str, body: Value) -> Value {
        let reply = self.request("admin", method, path, Some(body));
        assert!((200..300).contains(&reply.status), "{method} {path}: {} {}", reply.status, reply.body);
        reply.body
    }

    /// Takes a seat at the clock, sleeps if `until` is given, and returns the time.
    #[track_caller]
    pub fn sleep(&self, participant: &str, until: Option<Timestamp>) -> Timestamp {
        let reading = self.write("POST", &self.clock("sleep"), json!({ "participant": participant, "until": until }));
        reading["now"].as_str().unwrap().parse().unwrap()
    }

    pub fn leave(&self, participant: &str) {
        self.write("POST", &self.clock("leave"), json!({ "participant": participant }));
    }

    /// Lets simulated time pass.
    #[track_caller]
    pub fn advance(&self, seconds: i64) {
        let now = self.sleep("advance", None);
        self.sleep("advance", Some(now + SignedDuration::from_secs(seconds)));
        self.leave("advance");
    }

    pub fn clock(&self, action: &str) -> String {
        format!("{}/{action}", self.clock_url.as_ref().expect("a simulated clock"))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
