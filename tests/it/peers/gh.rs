//! The sandbox, read by GitHub's own command line.

use serde_json::{Value, json};

use crate::node::installed;
use crate::project::{Project, Ran, Runnable};
use crate::scripted::{STAGING, requests};
use crate::server::Server;

fn api(server: &Server, path: &str, flags: &[&str]) -> Ran {
    let project = Project::empty();
    let mut gh = project.program(installed("gh/bin/gh").to_str().unwrap());
    let token = server.token("admin");
    gh.envs(["GH_TOKEN", "GH_ENTERPRISE_TOKEN"].map(|name| (name, &token)));
    gh.env("GH_NO_UPDATE_NOTIFIER", "1").env("GH_TELEMETRY", "false").env("DO_NOT_TRACK", "1");
    gh.args(["api", &format!("{}{STAGING}/{path}", server.url)]).args(flags).ran()
}

fn lines(ran: Ran) -> Vec<String> {
    ran.exits(0).stdout.lines().map(str::to_owned).collect()
}

#[test]
#[ignore = "needs the peers"]
fn gh_follows_every_page_and_keeps_the_filter() {
    let server = Server::start(&["--no-pipeline"]);
    for number in 1..=250 {
        let labels = if number % 2 == 0 { json!(["a b&c"]) } else { json!([]) };
        server.write("POST", &format!("{STAGING}/issues"), json!({ "title": format!("é {number}"), "labels": labels }));
    }
    let titles = |path| lines(api(&server, path, &["--paginate", "--jq", ".[].title"]));
    let all: Vec<_> = (1..=250).rev().map(|number| format!("é {number}")).collect();
    assert_eq!(titles("issues"), all);
    assert_eq!(requests(&server, "GET", "/issues").len(), 3);
    assert_eq!(titles("issues?labels=a%20b%26c&per_page=7"), all.into_iter().step_by(2).collect::<Vec<_>>());
}

#[test]
#[ignore = "needs the peers"]
fn gh_reads_a_counted_list_a_raw_file_and_a_refusal() {
    let server = Server::start(&["--no-pipeline"]);
    let names: Vec<_> = (10..75).map(|number| format!("V{number}")).collect();
    for name in &names {
        server.write("POST", &format!("{STAGING}/actions/variables"), json!({ "name": name, "value": "x" }));
    }
    assert_eq!(lines(api(&server, "actions/variables", &["--paginate", "--jq", ".variables[].name"])), names);

    server.write("PUT", &format!("{STAGING}/contents/a.txt"), json!({ "message": "Add", "content": "aGk=" }));
    assert_eq!(lines(api(&server, "contents/a.txt", &["--header", "Accept: application/vnd.github.raw"])), ["hi"]);
    let refusal: Value = api(&server, "issues/1", &[]).exits(1).says("gh: Not Found (HTTP 404)").json();
    assert_eq!(refusal["status"], "404");
}
