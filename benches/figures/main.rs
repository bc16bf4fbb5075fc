//! Prints the figures in docs/measurements.md by running the release binary. It needs GNU time.
//! `cargo bench -- runner` prints one group.

#[path = "../../tests/it/node.rs"]
mod node;
#[expect(dead_code, reason = "the tests' helpers serve the tests first")]
#[path = "../../tests/it/project.rs"]
mod project;
#[expect(dead_code, reason = "the tests' helpers serve the tests first")]
#[path = "../../tests/it/server.rs"]
mod server;

mod real_time;
mod requests;
mod runner;

fn main() {
    let groups: [(&str, fn()); 3] =
        [("real-time", real_time::print), ("runner", runner::print), ("requests", requests::print)];
    let wanted: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    for (name, print) in
        groups.into_iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name))
    {
        println!("\n== {name}");
        print();
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
