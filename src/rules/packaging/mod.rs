//! The package that ships a server, and the repository's entry for the MCP Registry.

mod causes;
mod format;
pub mod hygiene;
pub mod ownership;
pub mod release;
#[cfg(test)]
mod samples;
pub mod server_json;
pub mod shipping;
mod versions;
