//! Serves the stand-ins on loopback: over MCP, and to the `safeoutputs` shell command.

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;

use axum::routing::post;
use axum::{Json, Router};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ListToolsResult, PaginatedRequestParams,
    ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};
use tokio::runtime::Handle;
use tokio::task::spawn_blocking;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{Reply, SAFE_OUTPUTS, Tools, shell};
use crate::project::files::{self, File};
use crate::replay::sample::scratch::Scratch;

/// Listens until it is dropped.
pub struct Server {
    pub url: String,
    _running: DropGuard,
}

/// It holds its tools weakly, so that a connection which lingers cannot keep the scratch folders on disk.
#[derive(Clone)]
struct StandIn {
    tools: std::sync::Weak<Tools>,
    server: String,
}

impl Server {
    /// Serves `routes` below a path that other users of the machine cannot guess.
    pub fn listen(runtime: &Handle, routes: Router) -> io::Result<Self> {
        let listener = runtime.block_on(tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))?;
        let mut secret = [0; 16];
        crypto_box::aead::rand_core::RngCore::fill_bytes(&mut crypto_box::aead::OsRng, &mut secret);
        let path = format!("/{}", hex::encode(secret));
        let (url, running) = (format!("http://{}{path}", listener.local_addr()?), CancellationToken::new());
        let serving = axum::serve(listener, Router::new().nest(&path, routes));
        runtime.spawn(serving.with_graceful_shutdown(running.clone().cancelled_owned()).into_future());
        Ok(Self { url, _running: running.drop_guard() })
    }

    /// Serves `tools`, and writes the MCP config and the shell command that lead to them.
    pub(in crate::replay::sample) fn start(
        runtime: &Handle,
        tools: &Arc<Tools>,
        scratch: &Scratch,
    ) -> io::Result<Self> {
        let stand_in = |server: &str| StandIn { tools: Arc::downgrade(tools), server: server.to_owned() };
        let outputs = stand_in(SAFE_OUTPUTS);
        let mut routes = Router::new().route(
            "/shell",
            post(async move |Json(invocation)| Json(outputs.with(move |tools| shell::run(tools, &invocation)).await)),
        );
        for (index, server) in tools.offered.keys().enumerate() {
            let config = StreamableHttpServerConfig::default().with_legacy_session_mode(false).with_json_response(true);
            let (handler, sessions) = (stand_in(server), Arc::new(NeverSessionManager::default()));
            let service = StreamableHttpService::new(move || Ok(handler.clone()), sessions, config);
            routes = routes.route_service(&format!("/mcp/{index}"), service);
        }
        let server = Self::listen(runtime, routes)?;

        let entries = tools.offered.keys().enumerate();
        let entry = |index: usize| json!({"type": "http", "url": format!("{}/mcp/{index}", server.url)});
        let entries: Value = entries.map(|(index, name)| (name.clone(), entry(index))).collect();
        std::fs::write(scratch.mcp_config(), json!({"mcpServers": entries}).to_string())?;
        let script = shell::script(&std::env::current_exe()?, &format!("{}/shell", server.url));
        let script = File { bytes: script.into_bytes(), executable: true };
        files::write_tree(&scratch.path("bin"), &[(SAFE_OUTPUTS.to_owned(), script)].into())?;
        Ok(server)
    }
}

impl StandIn {
    /// A call can run git, which must not hold up the runtime.
    async fn with(&self, call: impl FnOnce(&Tools) -> Reply + Send + 'static) -> Reply {
        let tools = self.tools.upgrade().ok_or("the sample has ended")?;
        spawn_blocking(move || call(&tools)).await.map_err(|error| error.to_string())?
    }
}

impl ServerHandler for StandIn {
    fn get_info(&self) -> ServerConfig {
        let mut info = ServerConfig::new(ServerCapabilities::builder().enable_tools().build());
        info.server_info.name.clone_from(&self.server);
        info
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let offered = self.tools.upgrade().and_then(|tools| tools.offered.get(&self.server).cloned());
        let listed = offered.into_iter().flatten();
        let listed = listed.map(|tool| rmcp::model::Tool::new(tool.name, tool.description, tool.schema));
        Ok(ListToolsResult::with_all_items(listed.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (server, arguments) = (self.server.clone(), request.arguments.unwrap_or_default());
        let result = match self.with(move |tools| tools.call(&server, &request.name, &arguments)).await {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(text) => CallToolResult::error(vec![ContentBlock::text(text)]),
        };
        Ok(result.into())
    }
}
