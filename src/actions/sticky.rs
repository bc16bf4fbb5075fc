//! State that a workflow keeps in the first line of its own comment or issue.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Job, Result, setup};

const SCHEMA: u32 = 1;
/// Whoever `GITHUB_TOKEN` is.
const ACTIONS_LOGIN: &str = "github-actions[bot]";

pub trait State: Serialize + DeserializeOwned {
    const NAME: &str;

    /// The line that carries the state. Nothing in it can end the HTML comment.
    fn marker(&self) -> String {
        let json = serde_json::json!(Versioned { schema: SCHEMA, state: self }).to_string();
        format!("<!-- spectacles:{} {} -->\n", Self::NAME, json.replace('<', "\\u003c").replace('>', "\\u003e"))
    }

    /// Only the very start of a body counts, which is where no outside text can be.
    fn of(body: &str) -> Result<Option<Self>> {
        let marked =
            body.lines().next().and_then(|line| line.strip_prefix(&format!("<!-- spectacles:{} ", Self::NAME)));
        let Some(json) = marked.and_then(|rest| rest.trim_end().strip_suffix("-->")) else { return Ok(None) };
        match serde_json::from_str::<Versioned<serde_json::Value>>(json) {
            Ok(Versioned { schema: SCHEMA, state }) => Ok(serde_json::from_value(state).ok()),
            Ok(Versioned { schema, .. }) => {
                Err(setup(format!("the {} record has format {schema}; upgrade spectacles", Self::NAME)))
            }
            Err(_) => Ok(None),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    schema: u32,
    state: T,
}

impl Job {
    pub(super) fn login(&self) -> Result<String> {
        Ok(self.repo.client.viewer()?.map_or_else(|| ACTIONS_LOGIN.to_owned(), |viewer| viewer.login))
    }

    /// The id and state of our newest comment of this kind. Anyone can type the marker, so the author counts too.
    pub(super) fn sticky<S: State>(&self, thread: u64) -> Result<Option<(u64, S)>> {
        let login = self.login()?;
        let ours = self.repo.comments(thread)?.into_iter().rev().filter(|comment| comment.user.login == login);
        ours.map(|comment| Ok(S::of(&comment.body)?.map(|state| (comment.id, state))))
            .find_map(Result::transpose)
            .transpose()
    }

    /// Replaces the state in that comment, and leaves its text.
    pub(super) fn restate<S: State>(&self, thread: u64, state: &S) -> Result<()> {
        let Some((id, _)) = self.sticky::<S>(thread)? else { return Ok(()) };
        let Some(comment) = self.repo.comments(thread)?.into_iter().find(|comment| comment.id == id) else {
            return Ok(());
        };
        let text = comment.body.split_once('\n').unwrap_or_default().1;
        Ok(self.repo.edit_comment(id, &format!("{}{text}", state.marker()))?)
    }
}
