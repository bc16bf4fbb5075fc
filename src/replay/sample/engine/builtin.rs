//! A small tool loop over the Messages API, so that the scripted model needs no engine installed.

use std::fs::File;
use std::io;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Job, Ran};
use crate::ghaw::usage::{Tokens, Usage};
use crate::replay::sample::process::{self, End};
use crate::replay::sample::tools::{Arguments, Reply, Tool};
use crate::{cost, text};

const DEFAULT_MODEL: &str = "claude-sonnet-4-6";
/// gh-aw's own cap on a run's requests.
const DEFAULT_TURNS: u64 = 500;
const SHELL: &str = "Bash";

#[derive(Deserialize)]
struct Message {
    model: String,
    content: Vec<Value>,
    stop_reason: Option<String>,
    usage: Value,
}

struct Loop<'a> {
    job: &'a Job<'a>,
    http: reqwest::Client,
    url: String,
    started: Instant,
    usage: Vec<Usage>,
}

pub fn run(url: &str, job: &Job) -> io::Result<Ran> {
    let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().map_err(io::Error::other)?;
    let url = format!("{}/v1/messages", url.trim_end_matches('/'));
    let mut agent = Loop { job, http, url, started: Instant::now(), usage: Vec::new() };
    let problem = agent.converse().err();
    let model = agent.usage.first().map(|usage| usage.model.clone());
    Ok(Ran { problem, model, usage: Some(agent.usage), ..Ran::default() })
}

impl Loop<'_> {
    fn converse(&mut self) -> Result<(), String> {
        let job = self.job;
        let shell = Tool::outlined(SHELL, "Run a shell command in the workspace.", "command* description");
        let tools = self.stand_ins().map(|(name, _, tool)| (name, tool)).chain([(SHELL.to_owned(), &shell)]);
        let tools: Value = tools
            .map(|(name, tool)| json!({"name": name, "description": tool.description, "input_schema": tool.schema}))
            .collect();
        let model = job.model.as_deref().unwrap_or(DEFAULT_MODEL);
        let mut messages = vec![json!({"role": "user", "content": [{"type": "text", "text": job.prompt}]})];
        let turns = job.agent.max_turns.unwrap_or(DEFAULT_TURNS);
        for _ in 0..turns {
            let reply =
                self.ask(&json!({"model": model, "max_tokens": 32000, "tools": tools, "messages": messages}))?;
            if job.runner.price(&self.usage).is_some_and(|usd| usd > job.budget_usd) {
                return Err(format!("the agent reached the sample's budget of {}", cost::dollars(job.budget_usd)));
            }
            let calls = reply.content.iter().filter(|block| block["type"] == "tool_use");
            let results = calls.map(|call| self.answer(call)).collect::<Result<Vec<_>, _>>()?;
            match reply.stop_reason.as_deref().unwrap_or("no reason") {
                _ if !results.is_empty() => {}
                "end_turn" | "stop_sequence" => return Ok(()),
                reason => return Err(format!("the model stopped before it was done ({reason})")),
            }
            messages.push(json!({"role": "assistant", "content": reply.content}));
            messages.push(json!({"role": "user", "content": results}));
        }
        Err(format!("the agent reached its turn limit of {turns}"))
    }

    /// Each tool under the name that Claude Code gives it, with its server.
    fn stand_ins(&self) -> impl Iterator<Item = (String, &str, &Tool)> {
        self.job.tools.offered.iter().flat_map(|(server, tools)| {
            tools.iter().map(move |tool| (format!("mcp__{server}__{}", tool.name), server.as_str(), tool))
        })
    }

    fn time_left(&self) -> Duration {
        self.job.timeout().saturating_sub(self.started.elapsed())
    }

    fn ask(&mut self, request: &Value) -> Result<Message, String> {
        let runner = self.job.runner;
        let request = self.http.post(&self.url).header("anthropic-version", "2023-06-01").json(request);
        let exchange = async {
            let response = request.header("x-api-key", "scripted").send().await?;
            Ok::<_, reqwest::Error>((response.status(), response.text().await?))
        };
        let ended = runner.runtime.block_on(async {
            tokio::select! {
                biased;
                () = runner.stop.cancelled() => Err(End::Stopped),
                () = tokio::time::sleep(self.time_left()) => Err(End::TimedOut),
                reply = exchange => Ok(reply),
            }
        });
        let (status, body) = (ended.map_err(|end| self.job.cut_short(end).unwrap_or_default())?)
            .map_err(|error| format!("cannot reach the scripted model: {error}"))?;
        if !status.is_success() {
            return Err(format!("API error {}: {}", status.as_u16(), text::truncate(&body, 300)));
        }
        let message: Message =
            serde_json::from_str(&body).map_err(|error| format!("the model's reply is not a message: {error}"))?;
        let count = |key: &str| message.usage[key].as_u64().unwrap_or(0);
        let tokens = Tokens {
            input: count("input_tokens"),
            output: count("output_tokens"),
            cache_read: count("cache_read_input_tokens"),
            cache_write: count("cache_creation_input_tokens"),
        };
        self.usage.push(Usage { model: message.model.clone(), tokens, ..Usage::default() });
        Ok(message)
    }

    /// The `tool_result` for a call. An error ends the run.
    fn answer(&self, call: &Value) -> Result<Value, String> {
        let name = call["name"].as_str().unwrap_or_default();
        let arguments = call["input"].as_object().cloned().unwrap_or_else(Arguments::new);
        let reply = match self.stand_ins().find(|(known, _, _)| known == name) {
            Some((_, server, tool)) => self.job.tools.call(server, &tool.name, &arguments),
            None if name == SHELL => self.shell(call["input"]["command"].as_str().unwrap_or_default())?,
            None => {
                self.job.tools.note_miss(&format!("{name} is not among the tools on offer"));
                Err(format!("there is no tool `{name}`"))
            }
        };
        let (Ok(text) | Err(text)) = &reply;
        Ok(json!({"type": "tool_result", "tool_use_id": call["id"], "content": text, "is_error": reply.is_err()}))
    }

    fn shell(&self, script: &str) -> Result<Reply, String> {
        let Job { runner, scratch, .. } = self.job;
        let run = || {
            // From a file, because an argument holds only 128 KiB.
            let [source, log] = ["engine/command.sh", "engine/output"].map(|file| scratch.path(file));
            std::fs::write(&source, script)?;
            let (mut command, output) = (process::supervised(scratch, "sh")?, File::create(&log)?);
            command.arg(source).stdout(output.try_clone()?).stderr(output);
            let end = process::run(command, self.time_left(), &runner.runtime, &runner.stop)?;
            io::Result::Ok((end, text::read(&log)?))
        };
        match run().map_err(|error| format!("cannot run the agent's shell: {error}"))? {
            (End::Exited(0), output) => Ok(Ok(output)),
            (End::Exited(code), output) => Ok(Err(format!("Exit code {code}\n{output}"))),
            (end, _) => Err(self.job.cut_short(end).unwrap_or_default()),
        }
    }
}
