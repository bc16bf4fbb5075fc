//! Pieces that several resources share. Only what we cannot do without is required.

use serde::{Deserialize, Deserializer};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct User {
    pub login: String,
    #[serde(rename = "type")]
    pub kind: String,
}

impl User {
    pub fn is_app(&self) -> bool {
        self.kind == "Bot"
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct Named {
    pub name: String,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Sha {
    pub sha: String,
}

/// For `deserialize_with`: reads null as the type's default.
pub fn nullable<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(deserializer: D) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

/// For `deserialize_with`: labels, which come as objects or as bare names.
pub fn label_names<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Label {
        Object(Named),
        Name(String),
    }
    let labels: Vec<Label> = nullable(deserializer)?;
    Ok(labels.into_iter().map(|(Label::Object(Named { name }) | Label::Name(name))| name).collect())
}
