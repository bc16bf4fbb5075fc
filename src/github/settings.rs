//! A repository's settings: topics, labels, variables, secrets and branch protection.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use crypto_box::PublicKey;
use crypto_box::aead::OsRng;
use http::Method;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::{Value, json};

use super::client::Client;
use super::error::{Error, Result};
use super::model::{Named, User, nullable};
use super::repo::{Repo, segment, segments};

#[derive(Clone, Debug, Deserialize)]
pub struct Repository {
    pub full_name: String,
    pub default_branch: String,
    #[serde(default)]
    pub html_url: String,
    #[serde(default, deserialize_with = "nullable")]
    pub topics: Vec<String>,
    pub has_issues: Option<bool>,
    #[serde(default, deserialize_with = "nullable")]
    pub permissions: Permissions,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Permissions {
    pub push: bool,
    pub admin: bool,
}

/// The user behind the token.
pub struct Viewer {
    pub login: String,
    /// A classic token's scopes. Fine-grained tokens do not tell theirs.
    pub scopes: Option<Vec<String>>,
}

#[derive(Clone, Deserialize)]
struct Variable {
    name: String,
    value: String,
}

#[derive(Clone, Deserialize)]
struct Variables {
    variables: Vec<Variable>,
}

#[derive(Clone, Deserialize)]
struct Secrets {
    secrets: Vec<Named>,
}

#[derive(Clone, Deserialize)]
struct SecretsKey {
    key_id: String,
    key: String,
}

impl Client {
    /// `None` for an App's token, which has no user.
    pub fn viewer(&self) -> Result<Option<Viewer>> {
        let reply = self.read("/user", &[403])?;
        let user = reply.is_success().then(|| reply.json::<User>()).transpose()?.filter(|user| !user.is_app());
        let scopes = reply.header("x-oauth-scopes").filter(|scopes| !scopes.is_empty());
        let scopes = scopes.map(|scopes| scopes.split(',').map(|scope| scope.trim().to_owned()).collect());
        Ok(user.map(|user| Viewer { login: user.login, scopes }))
    }
}

impl Repo {
    pub fn repository(&self) -> Result<Option<Repository>> {
        self.find("")
    }

    pub fn set_topics(&self, topics: &[String]) -> Result<()> {
        self.set(Method::PUT, "topics", Some(&json!({ "names": topics })), &[]).map(drop)
    }

    pub fn label_names(&self) -> Result<Vec<String>> {
        Ok(self.list::<Named>("labels?per_page=100")?.into_iter().map(|label| label.name).collect())
    }

    pub fn create_label(&self, name: &str) -> Result<()> {
        let exists = || Ok(self.label_names()?.iter().any(|known| known == name).then_some(Value::Null));
        self.create("labels", &json!({ "name": name, "color": "ededed" }), exists).map(drop)
    }

    /// By their names in upper case, as GitHub stores them.
    pub fn variables(&self) -> Result<BTreeMap<String, String>> {
        let path = self.path("actions/variables?per_page=30")?;
        let variables = self.client.pages(&path, |page: Variables| page.variables, |_| false)?;
        Ok(variables.into_iter().map(|variable| (variable.name.to_uppercase(), variable.value)).collect())
    }

    /// Sets a variable, or with `None` deletes it.
    pub fn set_variable(&self, name: &str, value: Option<&str>) -> Result<()> {
        let (path, body) = (format!("actions/variables/{}", segment(name)), json!({ "name": name, "value": value }));
        if value.is_none() {
            self.set(Method::DELETE, &path, None, &[404])?;
        } else if self.set(Method::POST, "actions/variables", Some(&body), &[409])?.status == 409 {
            self.set(Method::PATCH, &path, Some(&body), &[])?;
        }
        Ok(())
    }

    pub fn secret_names(&self) -> Result<Vec<String>> {
        let path = self.path("actions/secrets?per_page=100")?;
        let secrets = self.client.pages(&path, |page: Secrets| page.secrets, |_| false)?;
        Ok(secrets.into_iter().map(|secret| secret.name.to_uppercase()).collect())
    }

    /// Stores a secret, sealed to the repository's public key.
    pub fn set_secret(&self, name: &str, value: &SecretString) -> Result<()> {
        let key: SecretsKey = self.get("actions/secrets/public-key")?;
        let sealed = STANDARD
            .decode(&key.key)
            .ok()
            .and_then(|bytes| PublicKey::from_slice(&bytes).ok())
            .and_then(|public| public.seal(&mut OsRng, value.expose_secret().as_bytes()).ok())
            .ok_or_else(|| Error::Unusable(format!("{} has no usable key for secrets", self.name)))?;
        let body = json!({ "encrypted_value": STANDARD.encode(sealed), "key_id": key.key_id });
        self.set(Method::PUT, &format!("actions/secrets/{}", segment(name)), Some(&body), &[]).map(drop)
    }

    /// Whether the branch has classic protection.
    pub fn is_protected(&self, branch: &str) -> Result<bool> {
        Ok(self.find::<Value>(&format!("branches/{}/protection", segments(branch)))?.is_some())
    }

    pub fn unprotect(&self, branch: &str) -> Result<()> {
        self.set(Method::DELETE, &format!("branches/{}/protection", segments(branch)), None, &[404]).map(drop)
    }

    /// The kinds of ruleset rule that apply to the branch.
    pub fn rules(&self, branch: &str) -> Result<Vec<String>> {
        let rules = self.find::<Vec<Value>>(&format!("rules/branches/{}?per_page=100", segments(branch)))?;
        Ok(rules.iter().flatten().filter_map(|rule| rule["type"].as_str()).map(str::to_owned).collect())
    }
}
