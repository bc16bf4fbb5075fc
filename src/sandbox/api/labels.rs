//! The repository's labels, and those on an issue.

use serde::Deserialize;

use super::{Answer, Call, Reply, render};
use crate::sandbox::model::Refusal;

#[derive(Deserialize)]
struct Fields {
    name: Option<String>,
    new_name: Option<String>,
    color: Option<String>,
    description: Option<String>,
}

/// GitHub takes a label as a name or as an object.
#[derive(Deserialize)]
#[serde(untagged)]
pub enum Name {
    Plain(String),
    Object { name: String },
}

pub fn names(labels: Vec<Name>) -> Vec<String> {
    labels.into_iter().map(|(Name::Plain(name) | Name::Object { name })| name).collect()
}

fn fields(call: &Call) -> Result<Fields, Refusal> {
    let fields: Fields = call.body()?;
    if fields.color.as_ref().is_some_and(|color| color.len() != 6 || hex::decode(color).is_err()) {
        return Err(Refusal::invalid("Label", "color", "invalid", "color must be six hexadecimal digits"));
    }
    Ok(fields)
}

pub fn list(call: &Call) -> Answer {
    call.list(&call.repo.labels, |label| render::label(call.repo, label))
}

pub fn get(call: &Call, name: &str) -> Answer {
    Ok(Reply::ok(render::label(call.repo, call.repo.label(name).ok_or_else(Refusal::not_found)?)))
}

pub fn create(call: &mut Call) -> Answer {
    let fields = fields(call)?;
    let name = fields.name.unwrap_or_default();
    call.repo.create_label(&name, fields.color)?.description = fields.description;
    Ok(Reply { status: 201, ..get(call, &name)? })
}

pub fn update(call: &mut Call, name: &str) -> Answer {
    let fields = fields(call)?;
    let mut label = call.repo.label(name).ok_or_else(Refusal::not_found)?.clone();
    label.name = fields.new_name.unwrap_or(label.name);
    label.color = fields.color.unwrap_or(label.color);
    label.description = fields.description.or(label.description);
    call.repo.check_label_name(&label.name, Some(label.id))?;
    call.repo.labels.iter_mut().filter(|old| old.id == label.id).for_each(|old| old.clone_from(&label));
    get(call, &label.name)
}

pub fn delete(call: &mut Call, name: &str) -> Answer {
    let id = call.repo.label(name).ok_or_else(Refusal::not_found)?.id;
    call.repo.labels.retain(|label| label.id != id);
    Ok(Reply::empty(204))
}

pub fn of_issue(call: &Call, number: u64) -> Answer {
    call.list(call.repo.labels_of(call.repo.issue(number)?), |label| render::label(call.repo, label))
}

pub fn add(call: &mut Call, number: u64) -> Answer {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Labels {
        Bare(Vec<Name>),
        Wrapped { labels: Vec<Name> },
    }
    let (Labels::Bare(labels) | Labels::Wrapped { labels }) = call.body()?;
    call.repo.add_labels(call.actor(), number, &names(labels))?;
    of_issue(call, number)
}

pub fn remove(call: &mut Call, number: u64, name: &str) -> Answer {
    match call.repo.remove_label(call.actor(), number, name)? {
        true => of_issue(call, number),
        false => Err(Refusal::new(404, "Label does not exist")),
    }
}
