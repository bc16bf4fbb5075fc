//! `spectacles cost`.

use std::path::Path;

use serde_json::json;
use tokio_util::sync::CancellationToken;
use url::Url;

use super::exit::{Error, Exit, Outcome, usage};
use super::target::Api;
use super::{Context, output};
use crate::cost::{self, Bill, Prices};
use crate::github::Repo;
use crate::project::RepoName;
use crate::report;

#[derive(clap::Args)]
pub struct Args {
    /// A folder of downloaded artifacts, or the URL of a workflow run
    #[arg(value_name = "DIR|RUN_URL")]
    run: String,

    /// Print the cost as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    api: Api,
}

pub fn main(args: &Args, context: &Context) -> Outcome {
    let project = context.project()?;
    let (prices, folder) = (Prices(&project.config.cost), Path::new(&args.run));
    let bill = if folder.exists() {
        cost::price_folder(folder, prices).map_err(|error| usage(format!("cannot read {}: {error}", args.run)))?
    } else {
        price_url(args, context, prices)?
    };
    if args.json {
        let (tokens, usd, complete) = (bill.tokens(), bill.usd(), bill.is_complete());
        output::json(&json!({ "schema": 1, "tokens": tokens, "usd": usd, "complete": complete, "detail": bill }));
    } else {
        output::out(&report::terminal::bill(&bill));
    }
    Ok(Exit::Passed)
}

fn price_url(args: &Args, context: &Context, prices: Prices) -> Result<Bill, Error> {
    let (name, id) = run_of(&args.run, &args.api)?;
    let repo = Repo::new(&args.api.connect(context)?.client(&CancellationToken::new())?, &name);
    let is_live = repo.run(id)?.is_live();
    let mut bill = cost::price_run(&repo, id, &repo.jobs(id)?, prices)?;
    if is_live {
        bill.add_unknown("the run has not finished".to_owned());
    }
    Ok(bill)
}

/// The repository and the id in `https://HOST/OWNER/REPO/actions/runs/ID`.
pub fn run_of(text: &str, api: &Api) -> Result<(RepoName, u64), Error> {
    let neither = || usage(format!("`{text}` is neither a folder nor the URL of a workflow run"));
    let url = Url::parse(text.trim()).map_err(|_| neither())?;
    let segments: Vec<&str> = url.path_segments().ok_or_else(neither)?.collect();
    let [owner, repo, "actions", "runs", id, ..] = segments[..] else { return Err(neither()) };
    // The token goes only where the user has said, never to a host that a pasted link names.
    if api.url().is_none() && !matches!(url.host_str(), Some("github.com" | "www.github.com")) {
        return Err(usage("that run is not on github.com; pass its server's API as --api-url"));
    }
    Ok((format!("{owner}/{repo}").parse().map_err(usage)?, id.parse().map_err(|_| neither())?))
}
