//! How long an audit waits.

use std::time::Duration;

/// What the user set. Each wait has a default of its own.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    /// For one request.
    pub timeout: Option<Duration>,
    /// For the first answer of a server that the audit starts.
    pub startup_timeout: Option<Duration>,
    /// For the whole audit.
    pub deadline: Option<Duration>,
}
