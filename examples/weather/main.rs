//! A small MCP server on the official Rust SDK, for trying mcpscore on.

mod server;

use std::error::Error;
use std::net::SocketAddr;
use std::sync::Arc;

use clap::Parser;
use rmcp::ServiceExt;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService, stdio};
use tokio::net::TcpListener;

use server::Weather;

/// Serves weather arithmetic over MCP
#[derive(Parser)]
struct Options {
    /// Serve Streamable HTTP at this address, such as 127.0.0.1:8000, instead of stdio
    #[arg(long, value_name = "ADDRESS")]
    http: Option<SocketAddr>,
    /// Refuse the `initialize` handshake, and speak only the stateless lifecycle
    #[arg(long)]
    modern_only: bool,
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let Options { http, modern_only } = Options::parse();
    let weather = Weather { modern_only };
    match http {
        Some(address) => serve_http(weather, address).await?,
        None => drop(weather.serve(stdio()).await?.waiting().await?),
    }
    Ok(())
}

async fn serve_http(weather: Weather, address: SocketAddr) -> std::io::Result<()> {
    // The SDK lets any web page call the server unless it is told to check `Origin`.
    let config = StreamableHttpServerConfig::default()
        .enforce_origin_validation()
        .with_legacy_session_mode(!weather.modern_only)
        .with_stateless_protocol_metadata_required(weather.modern_only);
    let sessions = Arc::new(LocalSessionManager::default());
    let service = StreamableHttpService::new(move || Ok(weather), sessions, config);
    let listener = TcpListener::bind(address).await?;
    println!("http://{}/mcp", listener.local_addr()?);
    axum::serve(listener, axum::Router::new().route_service("/mcp", service)).await
}
