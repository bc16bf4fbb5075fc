//! The second host, which serves artifacts and logs at short-lived addresses.

use std::collections::HashMap;

use bytes::Bytes;
use jiff::Timestamp;

use super::model::after;

const LINK_SECONDS: u32 = 60;

pub struct Storage {
    url: String,
    issued: u64,
    links: HashMap<String, Download>,
}

#[derive(Clone)]
pub struct Download {
    pub content_type: &'static str,
    pub bytes: Bytes,
    expires_at: Timestamp,
}

impl Storage {
    pub fn new(url: String) -> Self {
        Self { url, issued: 0, links: HashMap::new() }
    }

    /// Returns an address that serves `bytes` for a minute.
    pub fn offer(&mut self, content_type: &'static str, bytes: Bytes, now: Timestamp) -> String {
        self.links.retain(|_, download| download.expires_at > now);
        self.issued += 1;
        let target = format!("/download/{}?sig=sandbox-signature", self.issued);
        let url = format!("{}{target}", self.url);
        self.links.insert(target, Download { content_type, bytes, expires_at: after(now, LINK_SECONDS) });
        url
    }

    pub fn fetch(&self, target: &str, now: Timestamp) -> Option<Download> {
        self.links.get(target).filter(|download| download.expires_at > now).cloned()
    }
}
