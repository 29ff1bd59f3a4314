//! All the I/O of an audit. It records what happens and judges nothing.

mod package;
mod plan;
mod server;

pub use package::{PackageError, PackagePlan, package};
pub use plan::{ServerPlan, Target};
pub use server::{Carrier, MetadataReader, Route, Unreachable, Visit, server, start};
