//! Smoke checks: calls, one at a time, that show whether the tools do what they promise.

mod boundaries;
mod errors;
mod exercise;
mod fields;
mod fixtures;
mod harvest;
mod items;
mod judge;
mod line;
mod order;
pub mod outcome;
pub mod plan;
mod results;
mod run;
mod shrink;
mod steps;
mod tools;

pub use fixtures::Fixtures;
pub use run::SmokeRun;
