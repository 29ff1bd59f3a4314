//! A quick start on rmcp 3. Takes `--http ADDRESS`, and --fixed to apply the table's fixes.

use std::error::Error;
use std::sync::Arc;

use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{Implementation, ServerCapabilities, ServerConfig};
use rmcp::schemars::{self, JsonSchema};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService, stdio};
use rmcp::{ServerHandler, ServiceExt, tool, tool_handler, tool_router};
use serde::Deserialize;

#[derive(Clone, Copy)]
struct Demo;

#[derive(Deserialize, JsonSchema)]
struct Terms {
    a: i32,
    b: i32,
}

#[tool_router(server_handler)]
impl Demo {
    /// Adds two numbers.
    #[tool]
    fn add(&self, Parameters(Terms { a, b }): Parameters<Terms>) -> String {
        (a + b).to_string()
    }
}

#[derive(Clone, Copy)]
struct Fixed;

#[tool_router]
impl Fixed {
    /// Adds two numbers.
    #[tool]
    fn add(&self, terms: Parameters<Terms>) -> String {
        Demo.add(terms)
    }
}

#[tool_handler]
impl ServerHandler for Fixed {
    fn get_info(&self) -> ServerConfig {
        let tools = ServerCapabilities::builder().enable_tools().enable_tool_list_changed();
        ServerConfig::new(tools.build()).with_server_info(Implementation::new("demo", "1.0.0"))
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let config = StreamableHttpServerConfig::default();
    if std::env::args().any(|argument| argument == "--fixed") {
        serve(Fixed, config.enforce_origin_validation()).await
    } else {
        serve(Demo, config).await
    }
}

async fn serve(
    server: impl ServerHandler + Copy,
    config: StreamableHttpServerConfig,
) -> Result<(), Box<dyn Error>> {
    let Some(address) = std::env::args().nth(2) else {
        server.serve(stdio()).await?.waiting().await?;
        return Ok(());
    };
    let sessions = Arc::new(LocalSessionManager::default());
    let service = StreamableHttpService::new(move || Ok(server), sessions, config);
    let listener = tokio::net::TcpListener::bind(address).await?;
    println!("http://{}/mcp", listener.local_addr()?);
    Ok(axum::serve(listener, axum::Router::new().route_service("/mcp", service)).await?)
}
