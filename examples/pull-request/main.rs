//! One server on the official Rust SDK, before and after a pull request that should not be merged.

#[path = "after/server.rs"]
mod after;
#[path = "before/server.rs"]
mod before;

use std::error::Error;

use rmcp::ServiceExt;
use rmcp::transport::stdio;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    match std::env::args().nth(1).as_deref() {
        Some("before") => drop(before::Words.serve(stdio()).await?.waiting().await?),
        Some("after") => drop(after::Words.serve(stdio()).await?.waiting().await?),
        _ => return Err("give `before` or `after`".into()),
    }
    Ok(())
}
