//! A server on a release of the official Rust SDK that predates the stateless lifecycle. The
//! current release cannot play that part: it always answers with the new revision's errors.

use std::error::Error;
use std::sync::Arc;

use rmcp_legacy::model::{
    Implementation, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerInfo,
};
use rmcp_legacy::service::RequestContext;
use rmcp_legacy::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp_legacy::transport::{StreamableHttpServerConfig, StreamableHttpService, stdio};
use rmcp_legacy::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::json;
use tokio::net::TcpListener;

struct Weather;

impl ServerHandler for Weather {
    fn get_info(&self) -> ServerInfo {
        ServerInfo::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("weather", "1.0.0"))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tool = json!({
            "name": "forecast",
            "description": "Tells tomorrow's weather.",
            "inputSchema": {"type": "object"},
        });
        Ok(ListToolsResult::with_all_items(vec![serde_json::from_value(tool).unwrap()]))
    }
}

/// Takes `--http ADDRESS`, or nothing for stdio. With `--fixed` it checks `Origin`.
#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let Some(address) = std::env::args().nth(2) else {
        Weather.serve(stdio()).await?.waiting().await?;
        return Ok(());
    };
    let sessions = Arc::new(LocalSessionManager::default());
    let mut config = StreamableHttpServerConfig::default();
    if std::env::args().any(|argument| argument == "--fixed") {
        config = config.with_allowed_origins([format!("http://{address}")]);
    }
    let service = StreamableHttpService::new(|| Ok(Weather), sessions, config);
    let listener = TcpListener::bind(address).await?;
    println!("http://{}/mcp", listener.local_addr()?);
    Ok(axum::serve(listener, axum::Router::new().route_service("/mcp", service)).await?)
}
