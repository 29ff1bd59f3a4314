//! How a server greets, what it declares, and how it keeps to its transport.

pub mod capabilities;
pub mod crashes;
pub mod error_leaks;
pub mod handshake;
pub mod messages;
pub mod optional_members;
mod pairing;
#[cfg(test)]
mod samples;
pub mod server_info;
pub mod server_messages;
pub mod sessions;
pub mod stdout;
pub mod transport;
pub mod versions;
