//! What the tests share: a way to run the binary, and servers on loopback for it to talk to.

mod example;
pub mod github;
mod loopback;
mod mcp;
pub mod oauth;
mod project;
mod shell;

pub use example::{HttpExample, build_example};
pub use loopback::{Loopback, Request, Response};
pub use mcp::{Mcp, sound_tool};
pub use project::{Outcome, Project};
pub use shell::shell_server;
