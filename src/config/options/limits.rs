//! How long an audit may wait.

use std::time::Duration;

use crate::config::table::{Read, Table};
use crate::config::values;
use crate::transport::Limits;

#[derive(Clone, Default, clap::Args)]
pub struct LimitOptions {
    /// For one request
    #[arg(long, value_name = "S", value_parser = values::seconds)]
    pub timeout: Option<Duration>,
    /// For the first answer of a server that mcpscore starts
    #[arg(long, value_name = "S", value_parser = values::seconds)]
    pub startup_timeout: Option<Duration>,
    /// For the whole audit
    #[arg(long, value_name = "S", value_parser = values::seconds)]
    pub deadline: Option<Duration>,
}

impl LimitOptions {
    pub fn over(self, lower: Self) -> Self {
        Self {
            timeout: self.timeout.or(lower.timeout),
            startup_timeout: self.startup_timeout.or(lower.startup_timeout),
            deadline: self.deadline.or(lower.deadline),
        }
    }

    pub(super) fn read(table: &mut Table) -> Read<Self> {
        Ok(Self {
            timeout: table.value("timeout", values::seconds)?,
            startup_timeout: table.value("startup_timeout", values::seconds)?,
            deadline: table.value("deadline", values::seconds)?,
        })
    }
}

impl From<LimitOptions> for Limits {
    fn from(LimitOptions { timeout, startup_timeout, deadline }: LimitOptions) -> Self {
        Self { timeout, startup_timeout, deadline }
    }
}
