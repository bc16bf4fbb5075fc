//! Actions variables and secrets.

use base64::prelude::{BASE64_STANDARD, Engine};
use crypto_box::SecretKey;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::call::MAX_PAGE_SIZE;
use super::{Answer, Call, Reply, contents, render};
use crate::sandbox::model::{Refusal, Repo, Setting};

const MAX_VARIABLES_PER_PAGE: usize = 30;
const MAX_VALUE_BYTES: usize = 48 << 10;

#[derive(Deserialize)]
struct Variable {
    name: Option<String>,
    value: Option<String>,
}

/// Names are case-insensitive, and stored in capitals.
fn checked_name(name: &str) -> Result<String, Refusal> {
    let name = name.to_uppercase();
    let is_word = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !is_word || !name.starts_with(|c: char| !c.is_ascii_digit()) || name.starts_with("GITHUB_") {
        return Err(Refusal::new(422, "Names have letters, digits and underscores, and no leading digit or GITHUB_"));
    }
    Ok(name)
}

fn checked_value(value: Option<String>) -> Result<String, Refusal> {
    let fitting = value.filter(|value| (1..=MAX_VALUE_BYTES).contains(&value.len()));
    fitting.ok_or_else(|| Refusal::new(422, "The value must not be empty or larger than 48 KB"))
}

fn render_secret((name, setting): (&String, &Setting)) -> Value {
    json!({ "name": name, "created_at": setting.created_at, "updated_at": setting.updated_at })
}

fn render_variable(variable: (&String, &Setting)) -> Value {
    render::extend(render_secret(variable), json!({ "value": variable.1.value }))
}

pub fn variables(call: &Call) -> Answer {
    let variables: Vec<_> = call.repo.variables.iter().map(render_variable).collect();
    call.counted_list("variables", &variables, MAX_VARIABLES_PER_PAGE)
}

pub fn variable(call: &Call, name: &str) -> Answer {
    let variable = call.repo.variables.get_key_value(&name.to_uppercase()).ok_or_else(Refusal::not_found)?;
    Ok(Reply::ok(render_variable(variable)))
}

pub fn create_variable(call: &mut Call) -> Answer {
    let new: Variable = call.body()?;
    let name = checked_name(&new.name.unwrap_or_default())?;
    if call.repo.variables.contains_key(&name) {
        return Err(Refusal::new(409, "Already exists - Variable already exists"));
    }
    call.repo.variables.insert(name, Setting::new(checked_value(new.value)?, call.repo.now));
    Ok(Reply::created(json!({})))
}

pub fn update_variable(call: &mut Call, name: &str) -> Answer {
    let value = checked_value(call.body::<Variable>()?.value)?;
    let variable = call.repo.variables.get_mut(&name.to_uppercase()).ok_or_else(Refusal::not_found)?;
    (variable.value, variable.updated_at) = (value, call.repo.now);
    Ok(Reply::empty(204))
}

pub fn delete_variable(call: &mut Call, name: &str) -> Answer {
    call.repo.variables.remove(&name.to_uppercase()).map(|_| Reply::empty(204)).ok_or_else(Refusal::not_found)
}

pub fn secrets(call: &Call) -> Answer {
    call.counted_list("secrets", &call.repo.secrets.iter().map(render_secret).collect::<Vec<_>>(), MAX_PAGE_SIZE)
}

/// Derived from the name, so it protects nothing; it only differs between repositories.
fn secret_key(repo: &Repo) -> SecretKey {
    SecretKey::from_bytes(Sha256::digest(&repo.full_name).into())
}

pub fn public_key(call: &Call) -> Answer {
    let key = BASE64_STANDARD.encode(secret_key(call.repo).public_key().as_bytes());
    Ok(Reply::ok(json!({ "key_id": call.repo.id.to_string(), "key": key })))
}

pub fn put_secret(call: &mut Call, name: &str) -> Answer {
    #[derive(Deserialize)]
    struct Sealed {
        encrypted_value: String,
        key_id: String,
    }
    let (name, sealed): (_, Sealed) = (checked_name(name)?, call.body()?);
    let opened = secret_key(call.repo).unseal(&contents::decode(&sealed.encrypted_value)?).ok();
    let plain = opened.filter(|_| sealed.key_id == call.repo.id.to_string());
    let plain = plain.ok_or_else(|| Refusal::new(422, "The value was not sealed with this repository's public key"))?;
    let mut secret = Setting::new(checked_value(Some(String::from_utf8_lossy(&plain).into_owned()))?, call.repo.now);
    let first_set = call.repo.secrets.get(&name).map(|old| old.created_at);
    secret.created_at = first_set.unwrap_or(secret.created_at);
    call.repo.secrets.insert(name, secret);
    Ok(if first_set.is_some() { Reply::empty(204) } else { Reply::created(json!({})) })
}

pub fn delete_secret(call: &mut Call, name: &str) -> Answer {
    call.repo.secrets.remove(&name.to_uppercase()).map(|_| Reply::empty(204)).ok_or_else(Refusal::not_found)
}
