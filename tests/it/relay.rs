//! A proxy before a sandbox, for a GitHub that the sandbox cannot be.

use axum::body::Bytes;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use serde_json::Value;
use tokio::runtime::Runtime;

use crate::server::Server;

pub struct Relay {
    /// Ends in `/api/v3`, as on GitHub Enterprise Server.
    pub api: String,
    _runtime: Runtime,
}

impl Relay {
    /// `edit` gets the path, status and body of each JSON reply.
    pub fn start(server: &Server, edit: fn(&str, &mut StatusCode, &mut Value)) -> Self {
        let runtime = Runtime::new().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let api = format!("http://{}/api/v3", listener.local_addr().unwrap());
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        let (inner, outer) = (server.url.clone(), api.clone());
        let forward = move |method: Method, uri: Uri, headers: HeaderMap, body: Bytes| async move {
            let Some(path) = uri.to_string().strip_prefix("/api/v3").map(str::to_owned) else {
                return (StatusCode::IM_A_TEAPOT, HeaderMap::new(), Bytes::new());
            };
            let request = client.request(method, format!("{inner}{path}")).headers(headers).body(body);
            let reply = request.send().await.unwrap();
            let (mut status, mut headers) = (reply.status(), reply.headers().clone());
            if let Some(link) = headers.get_mut("link") {
                *link = link.to_str().unwrap().replace(&inner, &outer).parse().unwrap();
            }
            let mut body = reply.bytes().await.unwrap();
            if let Ok(mut json) = serde_json::from_slice(&body) {
                edit(&path, &mut status, &mut json);
                headers.remove("content-length");
                body = json.to_string().into();
            }
            (status, headers, body)
        };
        runtime.spawn(axum::serve(listener, axum::Router::new().fallback(forward)).into_future());
        Self { api, _runtime: runtime }
    }
}
