//! All the I/O of an audit. It records what happens and judges nothing.

mod plan;

pub use plan::{ServerPlan, Target};
