//! The security plan: what a team's own server lets each identity do.

pub mod canary;
mod plan;

pub use plan::*;
