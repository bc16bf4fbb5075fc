//! A scenario laid out in time: lanes of bars, and the same as a list of events.

use jiff::Timestamp;
use serde::Serialize;

use crate::clock::{between, later};
use crate::scenario::{ScenarioResult, WorkflowRun};
use crate::text;

const MAX_TICKS: u64 = 6;
const MAX_MOVE_CHARACTERS: usize = 34;

/// Places are percentages of the chart's width.
#[derive(Serialize)]
pub struct Timeline {
    ticks: Vec<(f64, String)>,
    script_end: f64,
    groups: [(&'static str, Vec<Lane>); 4],
    events: Vec<Entry>,
    runs: Vec<Entry>,
}

#[derive(Serialize)]
struct Lane {
    name: String,
    entries: Vec<Entry>,
}

#[derive(Clone, Serialize)]
struct Entry {
    /// Since the script's start.
    at_s: u64,
    x: f64,
    /// `None` for a moment.
    width: Option<f64>,
    tone: &'static str,
    kind: &'static str,
    text: String,
    note: String,
    url: Option<String>,
}

struct Scale {
    start: Timestamp,
    end: Timestamp,
}

pub fn of(scenario: &ScenarioResult) -> Option<Timeline> {
    let start = scenario.started_at?;
    let script_end = later(start, std::time::Duration::from_secs(scenario.duration_s));
    let ends = scenario.runs.iter().map(|run| run.updated_at).chain(scenario.labels.iter().map(|label| label.at));
    let scale = Scale { start, end: ends.fold(script_end, Timestamp::max) };
    let [mut phases, mut moves, mut workflows] = [(); 3].map(|()| Vec::new());
    let (mut events, mut runs) = (Vec::new(), Vec::new());

    for phase in &scenario.phases {
        let (tone, word) = if phase.passed { ("good", "passed") } else { ("bad", "failed") };
        let note = format!("{word} after {}", text::duration(between(phase.started_at, phase.ended_at)));
        let entry = Entry { note, ..scale.entry("phase", tone, &phase.name, phase.started_at, Some(phase.ended_at)) };
        events.push(entry.clone());
        lane(&mut phases, &phase.name).push(entry);
    }
    for step in &scenario.moves {
        let entry = scale.entry("script", "move", &step.text, step.at, None);
        events.push(entry.clone());
        lane(&mut moves, &text::truncate(&step.text.replace('`', ""), MAX_MOVE_CHARACTERS)).push(entry);
    }
    for change in &scenario.labels {
        let note = if change.added { "added" } else { "removed" }.to_owned();
        events.push(Entry { note, ..scale.entry("label", "label", &change.label, change.at, None) });
    }
    let mut routine = Vec::new();
    for run in &scenario.runs {
        let entry = scale.run(run);
        runs.push(entry.clone());
        if run.agent.is_none() && entry.tone != "bad" {
            routine.push(entry);
        } else {
            events.push(entry.clone());
            lane(&mut workflows, &entry.text.clone()).push(entry);
        }
    }
    workflows.extend(
        (!routine.is_empty()).then(|| Lane { name: text::count(routine.len(), "other run"), entries: routine }),
    );
    events.sort_by_key(|entry| entry.at_s);
    runs.sort_by_key(|entry| entry.at_s);

    let groups = [
        ("Phases", phases),
        ("The script's moves", moves),
        ("Workflow runs", workflows),
        ("Labels", labels(scenario, &scale)),
    ];
    let timeline = Timeline { ticks: scale.ticks(), script_end: scale.x(script_end), groups, events, runs };
    timeline.groups.iter().any(|(_, lanes)| !lanes.is_empty()).then_some(timeline)
}

/// A bar for as long as the tracking issue had each label.
fn labels(scenario: &ScenarioResult, scale: &Scale) -> Vec<Lane> {
    let mut lanes = Vec::new();
    for (index, added) in scenario.labels.iter().enumerate().filter(|(_, change)| change.added) {
        let removed = scenario.labels[index..].iter().find(|change| change.label == added.label && !change.added);
        let until = removed.map_or(scale.end, |change| change.at);
        lane(&mut lanes, &added.label).push(scale.entry("label", "label", &added.label, added.at, Some(until)));
    }
    lanes
}

fn lane<'a>(lanes: &'a mut Vec<Lane>, name: &str) -> &'a mut Vec<Entry> {
    let index = lanes.iter().position(|lane| lane.name == name).unwrap_or_else(|| {
        lanes.push(Lane { name: name.to_owned(), entries: Vec::new() });
        lanes.len() - 1
    });
    &mut lanes[index].entries
}

impl Scale {
    fn seconds(&self) -> u64 {
        between(self.start, self.end).as_secs().max(1)
    }

    fn percent(&self, seconds: u64) -> f64 {
        (seconds as f64 / self.seconds() as f64 * 1e4).round().min(1e4) / 100.0
    }

    fn x(&self, time: Timestamp) -> f64 {
        self.percent(between(self.start, time).as_secs())
    }

    fn entry(
        &self,
        kind: &'static str,
        tone: &'static str,
        text: &str,
        from: Timestamp,
        to: Option<Timestamp>,
    ) -> Entry {
        // Even an instant must be wide enough to see.
        let width = to.map(|to| self.percent(between(from.max(self.start), to).as_secs()).max(0.6));
        let (at_s, text) = (between(self.start, from).as_secs(), text.to_owned());
        Entry { at_s, x: self.x(from), width, tone, kind, text, note: String::new(), url: None }
    }

    fn run(&self, run: &WorkflowRun) -> Entry {
        let tone = match run.conclusion.as_deref() {
            Some("success") if run.agent.is_some() => "agent",
            Some("success" | "skipped" | "neutral") => "idle",
            Some("cancelled") | None => "warn",
            Some(_) => "bad",
        };
        let (outcome, until) = match &run.conclusion {
            Some(word) => {
                (format!("{word} after {}", text::duration(between(run.created_at, run.updated_at))), run.updated_at)
            }
            None => ("unfinished".to_owned(), self.end),
        };
        let cost = crate::cost::amount(run.usd, !run.partial && run.conclusion.is_some());
        let name = run.agent.as_ref().unwrap_or(&run.workflow);
        let entry = self.entry("run", tone, name, run.created_at, Some(until));
        Entry { note: format!("{outcome}, cost {cost}"), url: Some(run.url.clone()), ..entry }
    }

    /// Round times, leaving room for the last one's label.
    fn ticks(&self) -> Vec<(f64, String)> {
        let least = self.seconds().div_ceil(MAX_TICKS);
        let round = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800].into_iter().find(|step| *step >= least);
        let step = round.unwrap_or(least.next_multiple_of(3600));
        let label = |seconds: u64| match step {
            ..60 => format!("{seconds}s"),
            60..3600 => format!("{}m", seconds / 60),
            _ => format!("{}h", seconds / 3600),
        };
        (0..MAX_TICKS).map(|n| (self.percent(n * step), label(n * step))).filter(|(x, _)| *x < 90.0).collect()
    }
}
