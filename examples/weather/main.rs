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

use server::{Era, Weather};

/// Serves weather arithmetic over MCP
#[derive(Parser)]
struct Options {
    /// Serve Streamable HTTP at this address, such as 127.0.0.1:8000, instead of stdio
    #[arg(long, value_name = "ADDRESS")]
    http: Option<SocketAddr>,
    /// Which lifecycles to speak
    #[arg(long, value_enum, default_value_t = Era::Dual)]
    era: Era,
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let Options { http, era } = Options::parse();
    match http {
        Some(address) => serve_http(Weather { era }, address).await?,
        None => drop(Weather { era }.serve(stdio()).await?.waiting().await?),
    }
    Ok(())
}

async fn serve_http(weather: Weather, address: SocketAddr) -> std::io::Result<()> {
    // The SDK lets any web page call the server unless it is told to check `Origin`.
    let config = StreamableHttpServerConfig::default()
        .enforce_origin_validation()
        .with_legacy_session_mode(weather.era != Era::Modern)
        .with_stateless_protocol_metadata_required(weather.era == Era::Modern);
    let sessions = Arc::new(LocalSessionManager::default());
    let service = StreamableHttpService::new(move || Ok(weather), sessions, config);
    let listener = TcpListener::bind(address).await?;
    println!("http://{}/mcp", listener.local_addr()?);
    axum::serve(listener, axum::Router::new().route_service("/mcp", service)).await
}
