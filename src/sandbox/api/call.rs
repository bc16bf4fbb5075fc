//! One request to one repository: its parameters, its caller's rights and its page.

use std::ops::Range;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use url::form_urlencoded;

use super::{Answer, Reply, Request, parse};
use crate::sandbox::model::{Access, Account, Credential, Refusal, Repo};
use crate::sandbox::storage::Storage;

const DEFAULT_PAGE_SIZE: usize = 30;
pub const MAX_PAGE_SIZE: usize = 100;

pub struct Call<'a> {
    pub repo: &'a mut Repo,
    pub storage: &'a mut Storage,
    pub request: &'a Request,
    pub credential: &'static Credential,
    /// How many segments of the path follow the repository's.
    pub depth: usize,
    pub unabridged: bool,
}

pub struct Page {
    pub range: Range<usize>,
    pub link: Option<String>,
}

impl Call<'_> {
    pub fn actor(&self) -> &'static Account {
        self.credential.account
    }

    pub fn body<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        parse(&self.request.body)
    }

    pub fn query(&self, name: &str) -> Option<String> {
        let mut pairs = form_urlencoded::parse(self.request.query.as_bytes());
        pairs.find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
    }

    pub fn require(&self, access: Access) -> Result<(), Refusal> {
        match access {
            _ if self.actor().access >= access => Ok(()),
            _ if self.actor().is_app() => Err(Refusal::new(403, "Resource not accessible by integration")),
            Access::Admin => Err(Refusal::new(403, "Must have admin rights to Repository.")),
            _ => Err(Refusal::new(403, "Must have push access to repository")),
        }
    }

    /// Authors may change their own things; anyone else needs write access.
    pub fn require_author(&self, author: &Account) -> Result<(), Refusal> {
        if author == self.actor() { Ok(()) } else { self.require(Access::Write) }
    }

    /// Refuses a token without the `workflow` scope if the two commits' workflows differ.
    pub fn guard_workflows(&self, before: &str, after: &str) -> Result<(), Refusal> {
        let workflows = |commit| self.repo.git.find(commit, ".github/workflows");
        if self.credential.may_change_workflows || workflows(before) == workflows(after) {
            return Ok(());
        }
        Err(Refusal::new(403, "refusing to allow a token to create or update a workflow without `workflow` scope"))
    }

    pub fn page(&self, total: usize, max_size: usize) -> Page {
        let number = |name| self.query(name).and_then(|value| value.parse::<usize>().ok()).filter(|value| *value > 0);
        let size = number("per_page").unwrap_or(DEFAULT_PAGE_SIZE).min(max_size);
        let (current, last) = (number("page").unwrap_or(1), total.div_ceil(size).max(1));
        let mut links = Vec::new();
        if current > 1 {
            links.extend([self.link(current - 1, "prev"), self.link(1, "first")]);
        }
        if current < last {
            links.extend([self.link(current + 1, "next"), self.link(last, "last")]);
        }
        Page {
            range: (current - 1).saturating_mul(size).min(total)..current.saturating_mul(size).min(total),
            link: (!links.is_empty()).then(|| links.join(", ")),
        }
    }

    fn link(&self, page: usize, relation: &str) -> String {
        let segments: Vec<&str> = self.request.path.split('/').collect();
        let path = segments[segments.len() - self.depth..].join("/");
        let kept = form_urlencoded::parse(self.request.query.as_bytes()).filter(|(key, _)| key != "page");
        let mut query = form_urlencoded::Serializer::new(String::new());
        let query = query.extend_pairs(kept).append_pair("page", &page.to_string()).finish();
        format!("<{}/repositories/{}/{path}?{query}>; rel=\"{relation}\"", self.repo.site, self.repo.id)
    }

    /// The requested page of `items`, as a bare array.
    pub fn list<T>(&self, items: impl IntoIterator<Item = T>, render: impl Fn(&T) -> Value) -> Answer {
        let items: Vec<T> = items.into_iter().collect();
        let Page { range, link } = self.page(items.len(), MAX_PAGE_SIZE);
        Ok(Reply { link, ..Reply::ok(items[range].iter().map(render).collect()) })
    }

    /// The requested page of `items` under `key`, with their count, as the Actions endpoints list things.
    pub fn counted_list(&self, key: &str, items: &[Value], max_size: usize) -> Answer {
        let Page { range, link } = self.page(items.len(), max_size);
        Ok(Reply { link, ..Reply::ok(json!({ "total_count": items.len(), key: items[range] })) })
    }
}
