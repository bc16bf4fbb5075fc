//! `spectacles budget`.

use std::time::Duration;

use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::exit::{Exit, Outcome};
use super::target::{Api, Pool};
use super::{Context, output};
use crate::cost::{amount, dollars};
use crate::github::Repo;
use crate::report::terminal;
use crate::staging::ledger::{self, Entry};
use crate::staging::{self, Staging};
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    /// How far back to list runs; the budget always counts the last 24 hours
    #[arg(long, value_name = "DURATION", default_value = "24h", value_parser = text::parse_duration)]
    since: Duration,

    /// Print the totals as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    pool: Pool,

    #[command(flatten)]
    api: Api,
}

pub fn main(args: &Args, context: &Context) -> Outcome {
    let project = context.project()?;
    let (names, sources, limits) = (args.pool.required(&project)?, project.source_names(), &project.config.cost);
    let client = args.api.connect(context)?.client(&CancellationToken::new())?;
    let pool = names
        .iter()
        .map(|name| Staging::open(Repo::new(&client, name), &sources))
        .collect::<staging::Result<Vec<_>>>()?;
    let runs = ledger::recent(&pool, args.since)?;
    let (listed, today) = (ledger::total(&runs), ledger::total(&ledger::recent(&pool, ledger::DAY)?));
    let has_room = ledger::has_room(today, limits);

    if args.json {
        let runs: Vec<Value> = runs
            .iter()
            .map(|(name, entry)| json!({ "repository": name, "counted_usd": entry.counted_usd(), "entry": entry }))
            .collect();
        output::json(&json!({
            "schema": 1, "daily_usd": limits.daily_usd(), "cap_usd": limits.cap_usd(), "spent_usd": today,
            "has_room": has_room, "listed_usd": listed, "runs": runs,
        }));
        return Ok(Exit::Passed);
    }
    if !runs.is_empty() {
        let mut rows =
            vec![["scenario", "repository", "started (UTC)", "verdict", "cost", "counts as"].map(str::to_owned)];
        rows.extend(runs.iter().map(|(name, entry)| row(name.to_string(), entry)));
        output::out(&terminal::table(&rows));
    }
    output::out(&format!(
        "{} in the last {}: {}",
        text::count(runs.len(), "run"),
        text::duration(args.since),
        dollars(listed)
    ));
    output::out(&format!(
        "{} of the daily {} is spent or reserved, which leaves {} for a run's cap of {}",
        dollars(today),
        dollars(limits.daily_usd()),
        if has_room { "room" } else { "no room" },
        dollars(limits.cap_usd())
    ));
    Ok(Exit::Passed)
}

fn row(repository: String, entry: &Entry) -> [String; 6] {
    let (verdict, cost) = match &entry.settled {
        Some(settled) => (settled.verdict.clone(), amount(settled.usd, settled.complete)),
        None => ("unsettled".to_owned(), amount(None, false)),
    };
    let started = entry.started_at.strftime("%Y-%m-%d %H:%M").to_string();
    [entry.scenario.clone(), repository, started, verdict, cost, dollars(entry.counted_usd())]
}
