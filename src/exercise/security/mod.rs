//! The security plan: what a team's own server lets each identity do.

mod plan;

pub use plan::*;
