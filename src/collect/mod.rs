//! All the I/O of an audit. It records what happens and judges nothing.

pub mod offline;
mod package;
mod plan;
pub mod project;
pub mod repository;
mod server;
pub mod shipped;
pub mod signin;

pub use package::{PackagePlan, package};
pub use plan::{ServerPlan, Target};
pub use server::{McpClient, MetadataReader, Route, Unreachable, Visit, server, start};
