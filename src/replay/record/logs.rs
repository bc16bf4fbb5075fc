//! The parts of a fixture that come from a run's logs: calls, prepared files, output, model and cost.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::Error;
use super::artifacts::{GATEWAY_LOG, LOG, Upload};
use super::gateway::Gateway;
use super::transcript::Transcript;
use crate::cost::Prices;
use crate::diff::Output;
use crate::ghaw::output::{self, CALLS_FILE};
use crate::ghaw::usage::{self, Pass};
use crate::ghaw::{RUN_FOLDER, names_a_model};
use crate::project::files::{self, File};
use crate::replay::fixture::Input;
use crate::replay::fixture::input::RecordedCall;
use crate::text;
use crate::yaml::Scalar;

/// Its calls are the output, and a replay serves them itself.
const OUTPUT_SERVER: &str = "safeoutputs";
const MAX_PREPARED_BYTES: usize = 1 << 20;

static PREPARED_FILE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!(r"(?-u){RUN_FOLDER}/([\w./-]+\.\w+)")).expect("the pattern is valid"));

pub struct Logs<'a> {
    upload: &'a Upload,
    transcript: Transcript,
    gateway: Gateway,
}

impl<'a> Logs<'a> {
    pub fn read(upload: &'a Upload) -> Result<Self, Error> {
        let transcript = Transcript::read(upload.file(LOG).unwrap_or_default());
        match transcript.failure() {
            Some(reason) => Err(Error::failed(&reason)),
            None => {
                Ok(Self { upload, transcript, gateway: Gateway::read(upload.file(GATEWAY_LOG).unwrap_or_default()) })
            }
        }
    }

    pub fn capture(&self, authored: &str, prices: Prices, input: &mut Input) {
        self.engine(prices, input);
        self.calls(input);
        self.prepared_files(authored, input);
    }

    fn engine(&self, prices: Prices, input: &mut Input) {
        let mut reader = usage::Reader::default();
        for (path, file) in &self.upload.files {
            // Reading from memory cannot fail.
            let _ = reader.read(&format!("agent/{path}"), &mut file.bytes.as_slice());
        }
        let jobs = reader.finish();
        let used = || jobs.iter().filter(|job| job.pass == Pass::Agent).flat_map(|job| &job.usage);
        let busiest = used().max_by_key(|usage| usage.tokens.total()).map(|usage| usage.model.clone());
        let usd: Option<f64> = used().map(|usage| Some(prices.of_usage(usage)?.0)).sum();

        let (about, info, outcome) = (&mut input.about, self.upload.info(), &self.transcript.outcome);
        let models = [outcome.model.clone(), busiest, info.model];
        about.model = models.into_iter().flatten().find(|model| names_a_model(model));
        about.usd = usd.filter(|usd| *usd > 0.0).map(|usd| (usd * 1e4).round() / 1e4);
        about.engine = info.engine_id.or(outcome.claude_version.as_ref().map(|_| "claude".to_owned()));
        about.engine_version = outcome.claude_version.clone().or(info.agent_version).map(Scalar);
        about.synthetic = self.transcript.is_simulated;
        let lacking = [
            (self.upload.file(LOG).is_none(), "how the engine ended: there is no log"),
            (about.model.is_none(), "the model that ran"),
            (about.engine_version.is_none(), "the engine's version"),
            (about.usd.is_none(), "the run's cost"),
        ];
        about.not_captured.extend(lacking.into_iter().filter(|(lacks, _)| *lacks).map(|(_, what)| what.to_owned()));
        let failed = outcome.servers.iter().filter(|(_, status)| *status == "failed");
        about
            .not_captured
            .extend(failed.map(|(name, _)| format!("the MCP server `{name}`, which failed to start in the run")));
    }

    /// The engine's log has what the model saw. The gateway's is masked, but has calls made through the shell too.
    fn calls(&self, input: &mut Input) {
        let is_read = |call: &&RecordedCall| call.server != OUTPUT_SERVER;
        input.calls = self.transcript.calls.iter().filter(is_read).cloned().collect();
        let is_known = |call: &RecordedCall| {
            let same = |known: &RecordedCall| {
                (&known.server, &known.tool, &known.arguments) == (&call.server, &call.tool, &call.arguments)
            };
            self.transcript.calls.iter().any(same)
        };
        let (mut lost, mut masked) = (0, 0);
        for exchange in
            self.gateway.exchanges.iter().filter(|exchange| is_read(&&exchange.call) && !is_known(&exchange.call))
        {
            if exchange.is_certain {
                masked += usize::from(exchange.call.result.as_str().is_some_and(|text| text.contains("[REDACTED]")));
                input.calls.push(exchange.call.clone());
            } else {
                lost += 1;
            }
        }
        input.tools.clone_from(&self.gateway.tools);
        let lacking = [
            (input.tools.is_empty(), "the tools' schemas".to_owned()),
            (
                self.upload.file(GATEWAY_LOG).is_none() && self.transcript.outcome.claude_version.is_none(),
                "the tool calls".to_owned(),
            ),
            (
                lost > 0,
                format!("{} whose replies the gateway's log mixes up or garbles", text::count(lost, "tool call")),
            ),
            (masked > 0, format!("what the gateway masked in {}", text::count(masked, "tool result"))),
        ];
        input.about.not_captured.extend(lacking.into_iter().filter(|(lacks, _)| *lacks).map(|(_, what)| what));
    }

    /// Few of them are uploaded, but the log has those that the agent read.
    fn prepared_files(&self, authored: &str, input: &mut Input) {
        let uploaded = self.upload.scratch().filter(|(path, _)| !self.transcript.wrote(path));
        let read = self.transcript.read.iter().map(|(path, text)| (path, File::plain(text.as_str())));
        let mut wanted: BTreeSet<&str> =
            PREPARED_FILE.captures_iter(authored).map(|path| path.extract::<1>().1[0]).collect();
        for (path, file) in read.chain(uploaded.map(|(path, file)| (path, file.clone()))) {
            wanted.insert(path);
            if file.bytes.len() <= MAX_PREPARED_BYTES && files::join("", path).as_ref() == Some(path) {
                input.extra.insert(path.clone(), file);
            }
        }
        wanted.retain(|path| !input.extra.contains_key(*path) && !self.transcript.wrote(path));
        input.about.not_captured.extend(wanted.into_iter().map(|path| format!("the file {RUN_FOLDER}/{path}")));
    }

    pub fn output(&self, checkout: &Path, not_captured: &mut Vec<String>) -> Result<Output, Error> {
        let mut files = self.upload.output_files();
        // The gateway's log stands in for artifacts that were not downloaded.
        if !output::has_raw_calls(&files) && self.upload.file("agent_output.json").is_none() {
            files.insert(CALLS_FILE.to_owned(), File::plain(self.accepted_outputs()));
            not_captured.push("the output's own files, so it is taken from the gateway's log".to_owned());
        }
        let output = output::read(&files, true, checkout);
        let output = output.map_err(|reason| Error::Refused(format!("cannot read the run's output: {reason}")))?;
        if output.calls.is_empty() {
            return Err(Error::failed("its agent left no output"));
        }
        not_captured.extend(output.gaps.iter().cloned());
        if output.is_sanitised {
            not_captured.push("the output as the agent wrote it, before gh-aw sanitised it".to_owned());
        }
        let has_commits = output.types().any(output::carries_commits);
        if has_commits && output.commits.is_empty() {
            not_captured.push("the agent's commits: there is no patch or bundle".to_owned());
        }
        Ok(output)
    }

    /// The server reports a call that it turned down as a result, not as an error.
    fn accepted_outputs(&self) -> String {
        let line = |call: &RecordedCall| {
            let reply: Value = serde_json::from_str(call.result.as_str()?).ok()?;
            let mut fields = call.arguments.as_object().filter(|_| reply["result"] == "success")?.clone();
            fields.insert("type".to_owned(), call.tool.as_str().into());
            Some(format!("{}\n", Value::Object(fields)))
        };
        let calls = self.gateway.exchanges.iter().map(|exchange| &exchange.call);
        calls.filter(|call| call.server == OUTPUT_SERVER).filter_map(line).collect()
    }
}
