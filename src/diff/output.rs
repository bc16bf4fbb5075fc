//! What an agent produced: its safe-output calls, and the commits behind them.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::Fact;

const TRIGGERING_ITEM: &str = "the triggering item";

/// One safe-output call, with its `type` among its fields.
pub type Call = Map<String, Value>;

#[derive(Clone, Debug, Default)]
pub struct Output {
    pub calls: Vec<Call>,
    /// The commits' subjects.
    pub commits: Vec<String>,
    pub files: Vec<FileChange>,
    /// The issue or pull request that started the run, if known. A call with no target means it.
    pub trigger: Option<u64>,
    /// Whether the calls have been through gh-aw's sanitiser, which removes HTML comments.
    pub is_sanitised: bool,
    /// What could not be read.
    pub gaps: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Added,
    Modified,
    Deleted,
}

#[derive(Clone, Debug)]
pub struct FileChange {
    pub path: String,
    pub status: Status,
    /// A new file's whole text, or the lines that an edit adds.
    pub added: String,
    /// The lines that an edit removes.
    pub removed: String,
}

impl Output {
    pub fn types(&self) -> impl Iterator<Item = &str> {
        self.calls.iter().map(type_of)
    }

    /// The text of `field` in each call of type `kind`, or with `*` of any type.
    pub fn texts<'a>(&'a self, kind: &'a str, field: &'a str) -> impl Iterator<Item = &'a str> {
        self.calls
            .iter()
            .filter(move |call| kind == "*" || type_of(call) == kind)
            .filter_map(move |call| call.get(field)?.as_str())
    }

    /// The labels that are added, or else removed, each with its target.
    pub fn labels(&self, added: bool) -> Vec<Fact> {
        let (mut facts, mut seen) = (Vec::new(), HashSet::new());
        for (index, call) in
            self.calls.iter().enumerate().filter(|(_, call)| (type_of(call) != "remove_labels") == added)
        {
            let (target, identity) = self.target(call, index);
            let labels = match call.get("labels") {
                Some(Value::Array(labels)) => {
                    labels.iter().filter_map(|label| label.as_str().or(label["name"].as_str())).collect()
                }
                Some(Value::String(labels)) => labels.split(',').collect(),
                _ => Vec::new(),
            };
            // Adding a label twice to one item changes nothing, but each new item counts.
            for label in
                labels.into_iter().map(str::trim).filter(|label| seen.insert((identity.clone(), label.to_lowercase())))
            {
                let place = format!("{} {target}", if added { "to" } else { "from" });
                facts.push(Fact { text: label.to_owned(), key: format!("{} {place}", label.to_lowercase()), place });
            }
        }
        facts
    }

    /// A call's target in words, and what tells it from other targets with the same words.
    fn target(&self, call: &Call, index: usize) -> (String, String) {
        let own_id = || call.get("temporary_id").map_or_else(|| format!("call {index}"), reference);
        let fields = ["item_number", "issue_number", "pull_request_number"];
        let named = fields.iter().find_map(|field| call.get(*field).filter(|value| !value.is_null())).map(reference);
        let words = match (type_of(call), named.as_deref().map(str::parse::<u64>)) {
            ("create_issue", _) => return ("a new issue".to_owned(), own_id()),
            ("create_pull_request", _) => return ("the new pull request".to_owned(), own_id()),
            (_, Some(Err(_))) => return ("a new issue".to_owned(), named.unwrap_or_default()),
            (_, Some(Ok(number))) if Some(number) != self.trigger => format!("#{number}"),
            _ => TRIGGERING_ITEM.to_owned(),
        };
        (words.clone(), words)
    }
}

/// Gives two outputs for the same input the trigger that either knows. If neither does, and one names a
/// number where the other leaves it out, that number is taken for it; the remark that says so is returned.
pub fn share_trigger(before: &mut Output, after: &mut Output) -> Option<String> {
    let guess = before.trigger.or(after.trigger).is_none().then(|| likely_trigger(before, after)).flatten();
    (before.trigger, after.trigger) =
        (before.trigger.or(after.trigger).or(guess), after.trigger.or(before.trigger).or(guess));
    guess.map(|number| format!("whether #{number} is {TRIGGERING_ITEM}: one side names it where the other names none"))
}

/// The only number that gets a label on one side which the other side gives to the triggering item instead.
fn likely_trigger(before: &Output, after: &Output) -> Option<u64> {
    let keys = |output: &Output| -> HashSet<String> {
        [true, false].into_iter().flat_map(|added| output.labels(added)).map(|label| label.key).collect()
    };
    let (before, after) = (keys(before), keys(after));
    let mut numbers = HashSet::new();
    for (these, others) in [(&before, &after), (&after, &before)] {
        for (label, number) in these.difference(others).filter_map(|key| key.rsplit_once('#')) {
            let unnamed = format!("{label}{TRIGGERING_ITEM}");
            numbers
                .extend(number.parse::<u64>().ok().filter(|_| others.contains(&unnamed) && !these.contains(&unnamed)));
        }
    }
    numbers.iter().next().copied().filter(|_| numbers.len() == 1)
}

/// A number or a temporary id, however it is spelt.
fn reference(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), |text| text.trim().trim_start_matches('#').to_owned())
}

pub fn type_of(call: &Call) -> &str {
    call.get("type").and_then(Value::as_str).unwrap_or_default()
}
