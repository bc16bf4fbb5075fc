//! One HTTP exchange. Nothing here retries, caches or follows a redirect.

use std::any::Any;
use std::cell::RefCell;
use std::fs::File;
use std::io::{Seek, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, Method, header};
use http_body_util::{BodyExt, Limited};
use octocrab::Octocrab;
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::runtime::Handle;
use url::{Host, Url};

use super::error::{Error, Result, root_cause};

const MAX_REPLY_BYTES: usize = 128 << 20;
const MAX_DOWNLOAD_BYTES: usize = 512 << 20;
const MAX_STORAGE_REDIRECTS: usize = 5;

/// Where GitHub is and who we are. Clones share their connections.
#[derive(Clone)]
pub struct Endpoint {
    base: Url,
    api: Octocrab,
    /// Has no token, so that none can reach a storage host.
    storage: reqwest::Client,
    /// Whether a reply has named the sandbox as its server.
    is_sandbox: Arc<AtomicBool>,
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// A polled reply is decoded once, however often it is confirmed unchanged.
    decoded: RefCell<Option<Box<dyn Any>>>,
}

impl Endpoint {
    pub fn new(runtime: &Handle, url: &str, token: &SecretString) -> Result<Self> {
        let unusable = |reason: String| Error::Unusable(format!("cannot use the API at {url}: {reason}"));
        let base = Url::parse(url.trim()).map_err(|error| unusable(error.to_string()))?;
        let local = is_local(&base);
        if !local && base.scheme() != "https" {
            return Err(unusable("the token would travel unencrypted; use https".to_owned()));
        }
        if !token.expose_secret().bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(unusable("the token holds a space, a line break or a non-ASCII character".to_owned()));
        }

        let _inside = runtime.enter();
        let builder = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(Duration::from_secs(10));
        // A local server needs no proxy, and must work on a machine that has no CA certificates.
        let builder = if local { builder.no_proxy().tls_certs_only([]) } else { builder };
        let storage = builder.build().map_err(|error| unusable(root_cause(&error)))?;
        let api = Octocrab::builder()
            .base_uri(base.as_str())
            .and_then(|builder| builder.personal_token(token.clone()).build_with_reqwest(storage.clone()))
            .map_err(|error| unusable(root_cause(&error)))?;
        Ok(Self { base, api, storage, is_sandbox: Arc::default() })
    }

    pub fn is_local(&self) -> bool {
        is_local(&self.base)
    }

    pub fn is_sandbox(&self) -> bool {
        self.is_sandbox.load(Ordering::Relaxed)
    }

    /// The API path that `url` names, or `None` if it is elsewhere and must not get the token.
    pub(super) fn path_of(&self, url: &str) -> Option<String> {
        let url = self.base.join(url).ok().filter(|url| url.origin() == self.base.origin())?;
        let path = url[url::Position::BeforePath..].strip_prefix(self.base.path().trim_end_matches('/'))?;
        path.starts_with('/').then(|| path.to_owned())
    }

    pub(super) async fn send(
        &self,
        method: &Method,
        path: &str,
        etag: Option<&str>,
        body: Option<&Value>,
    ) -> std::result::Result<Reply, String> {
        let mut request =
            http::Request::builder().method(method).uri(path).header(header::ACCEPT, "application/vnd.github+json");
        if let Some(etag) = etag {
            request = request.header(header::IF_NONE_MATCH, etag);
        }
        let request = self.api.build_request(request, body).map_err(|error| root_cause(&error))?;
        let (head, body) = self.api.execute(request).await.map_err(|error| root_cause(&error))?.into_parts();
        let body = Limited::new(body, MAX_REPLY_BYTES).collect().await.map_err(|error| root_cause(&*error))?;
        let (status, headers) = (head.status.as_u16(), head.headers);
        if headers.get(header::SERVER).is_some_and(|server| server == "spectacles-sandbox") {
            self.is_sandbox.store(true, Ordering::Relaxed);
        }
        Ok(Reply { status, headers, body: body.to_bytes(), decoded: RefCell::default() })
    }

    /// Downloads a signed storage URL into a temporary file. The outer error is worth another try, the inner
    /// one is not, and neither shows the URL.
    pub(super) async fn fetch(&self, location: &str) -> std::result::Result<Result<File>, String> {
        let too_large =
            || Error::Unusable(format!("the download is over the limit of {} MiB", MAX_DOWNLOAD_BYTES >> 20));
        let failed = |error: reqwest::Error| root_cause(&error.without_url());
        let mut url = self.base.join(location).map_err(|error| error.to_string())?;
        for _ in 0..MAX_STORAGE_REDIRECTS {
            let mut reply = self.storage.get(url.clone()).send().await.map_err(failed)?;
            let next = reply.headers().get(header::LOCATION).and_then(|next| url.join(next.to_str().ok()?).ok());
            match next {
                Some(next) if reply.status().is_redirection() => url = next,
                _ if reply.content_length() > Some(MAX_DOWNLOAD_BYTES as u64) => return Ok(Err(too_large())),
                _ if reply.status().is_success() => {
                    let mut file = tempfile::tempfile().map_err(|error| error.to_string())?;
                    let mut size = 0;
                    while let Some(chunk) = reply.chunk().await.map_err(failed)? {
                        size += chunk.len();
                        if size > MAX_DOWNLOAD_BYTES {
                            return Ok(Err(too_large()));
                        }
                        file.write_all(&chunk).map_err(|error| error.to_string())?;
                    }
                    return file.rewind().map(|()| Ok(file)).map_err(|error| error.to_string());
                }
                _ => return Err(format!("storage answered {}", reply.status())),
            }
        }
        Err("storage redirected too often".to_owned())
    }
}

fn is_local(url: &Url) -> bool {
    let is_loopback = match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    };
    is_loopback && url.scheme() == "http"
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn json<T: DeserializeOwned + Clone + 'static>(&self) -> Result<T> {
        if let Some(known) = self.decoded.borrow().as_ref().and_then(|decoded| decoded.downcast_ref::<T>()) {
            return Ok(known.clone());
        }
        let value: T = serde_json::from_slice(&self.body)
            .map_err(|error| Error::Unusable(format!("GitHub sent a reply that cannot be read: {error}")))?;
        self.decoded.replace(Some(Box::new(value.clone())));
        Ok(value)
    }

    /// GitHub's explanation of a refusal.
    pub fn message(&self) -> String {
        let body: Value = serde_json::from_slice(&self.body).unwrap_or_default();
        let details = body["errors"].as_array().into_iter().flatten();
        let details = details.filter_map(|detail| detail["message"].as_str().or(detail["code"].as_str()));
        let mut parts: Vec<String> = body["message"].as_str().into_iter().chain(details).map(str::to_owned).collect();
        parts.extend(self.header("x-accepted-github-permissions").map(|needed| format!("the token needs {needed}")));
        if parts.is_empty() { "no reason given".to_owned() } else { parts.join("; ") }
    }

    /// The target of the `Link` header's `rel="next"`.
    pub fn next_page(&self) -> Option<&str> {
        let mut links = self.header("link")?.split('<').filter_map(|link| link.split_once('>'));
        links.find(|(_, parameters)| parameters.contains("rel=\"next\"")).map(|(url, _)| url)
    }
}
