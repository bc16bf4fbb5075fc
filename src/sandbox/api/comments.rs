//! Comments and reactions.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Answer, Call, Reply, issues, render};
use crate::sandbox::model::{Reaction, Refusal, Repo};

#[derive(Deserialize)]
struct Text {
    body: String,
}

/// What a reaction is on.
#[derive(Clone, Copy)]
pub enum Subject {
    Issue(u64),
    Comment(u64),
}

pub fn list(call: &Call, number: u64) -> Answer {
    let (issue, since) = (call.repo.issue(number)?, issues::since(call)?);
    let recent = issue.comments.iter().filter(|comment| comment.updated_at >= since);
    call.list(recent, |comment| render::comment(call.repo, issue, comment))
}

pub fn get(call: &Call, id: u64) -> Answer {
    let (issue, comment) = call.repo.comment(id)?;
    Ok(Reply::ok(render::comment(call.repo, issue, comment)))
}

pub fn create(call: &mut Call, number: u64) -> Answer {
    let id = call.repo.add_comment(call.actor(), number, call.body::<Text>()?.body)?;
    Ok(Reply { status: 201, ..get(call, id)? })
}

pub fn update(call: &mut Call, id: u64) -> Answer {
    call.require_author(call.repo.comment(id)?.1.author)?;
    call.repo.edit_comment(id, call.body::<Text>()?.body)?;
    get(call, id)
}

pub fn delete(call: &mut Call, id: u64) -> Answer {
    let (issue, comment) = call.repo.comment(id)?;
    call.require_author(comment.author)?;
    call.repo.issue_mut(issue.number)?.comments.retain(|comment| comment.id != id);
    Ok(Reply::empty(204))
}

fn reactions_on(repo: &mut Repo, subject: Subject) -> Result<&mut Vec<Reaction>, Refusal> {
    Ok(match subject {
        Subject::Issue(number) => &mut repo.issue_mut(number)?.reactions,
        Subject::Comment(id) => &mut repo.comment_mut(id)?.reactions,
    })
}

pub fn reactions(call: &mut Call, subject: Subject) -> Answer {
    let reactions = reactions_on(call.repo, subject)?.clone();
    call.list(reactions, |reaction| render_reaction(call.repo, reaction))
}

pub fn react(call: &mut Call, subject: Subject) -> Answer {
    #[derive(Deserialize)]
    struct Content {
        content: String,
    }
    let new = call.repo.new_reaction(call.actor(), &call.body::<Content>()?.content)?;
    let reactions = reactions_on(call.repo, subject)?;
    let (status, reaction) = match reactions.iter().find(|old| old.author == new.author && old.content == new.content) {
        Some(old) => (200, old.clone()),
        None => (201, reactions.push_mut(new).clone()),
    };
    Ok(Reply::json(status, render_reaction(call.repo, &reaction)))
}

fn render_reaction(repo: &Repo, reaction: &Reaction) -> Value {
    json!({
        "id": reaction.id, "node_id": render::node_id(reaction.id), "content": reaction.content,
        "user": render::user(&repo.site, reaction.author), "created_at": reaction.created_at,
    })
}
