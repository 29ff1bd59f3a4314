//! The security plan: what a team's own server lets each identity do.

mod bench;
pub mod canary;
mod checks;
mod controls;
mod credentials;
mod exchange;
mod plan;
mod run;
mod summary;
mod verdict;
mod wire;

pub use bench::Bench;
pub use credentials::sign_in_as_owner;
pub use exchange::{Exchange, Request, Response, Who};
pub use plan::*;
pub use run::{hide_secrets, run};
pub use verdict::At;
