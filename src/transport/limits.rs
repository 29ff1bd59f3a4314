//! How long an audit waits, and how much it reads.

use std::time::Duration;

/// One message. The largest catalogs seen in the field are a few megabytes.
pub const LARGEST_MESSAGE: usize = 32 << 20;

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

impl Limits {
    pub fn handshake(&self) -> Duration {
        self.timeout_or(30)
    }

    /// A page of a list.
    pub fn request(&self) -> Duration {
        self.timeout_or(60)
    }

    /// All the pages of a list.
    pub fn listing(&self) -> Duration {
        self.request().max(Duration::from_secs(180))
    }

    pub fn tool_call(&self) -> Duration {
        self.timeout_or(30)
    }

    pub fn probe(&self) -> Duration {
        self.timeout_or(10)
    }

    /// Some servers send the headers of a stream only with its first heartbeat.
    pub fn stream_headers(&self) -> Duration {
        self.timeout_or(35)
    }

    pub fn startup(&self) -> Duration {
        self.startup_timeout.unwrap_or(self.handshake().max(Duration::from_secs(60)))
    }

    pub fn whole_audit(&self) -> Duration {
        self.deadline.unwrap_or(self.startup().saturating_add(Duration::from_secs(600)))
    }

    fn timeout_or(&self, default_seconds: u64) -> Duration {
        self.timeout.unwrap_or(Duration::from_secs(default_seconds))
    }
}
