//! Raw exchanges over stdio, Streamable HTTP and legacy SSE, and the processes behind them.

mod launch;
mod limits;

pub use launch::Launch;
pub use limits::Limits;
