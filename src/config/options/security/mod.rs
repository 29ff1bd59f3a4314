//! Whether to run the security plan, and the table that describes it.

mod steps;
mod table;

pub use table::{SecurityTable, TokenVariable};

use crate::config::table::{Read, Table};
use crate::config::values;

#[derive(Clone, Default, clap::Args)]
pub struct SecurityOptions {
    /// After the audit, test your own server as the config's [security] table says
    #[arg(id = "security", long, num_args = 0, default_missing_value = "true")]
    pub enabled: Option<bool>,
    /// With --security, list the plan's calls and send none
    #[arg(long)]
    pub dry_run: bool,
    /// None if the config says no more than `enabled`.
    #[arg(skip)]
    pub table: Option<Box<SecurityTable>>,
    /// The config's plan is set aside, since this run is about another server.
    #[arg(skip)]
    pub is_set_aside: bool,
}

impl SecurityOptions {
    /// Tokens and consent hold only for the server that they were written for.
    pub(super) fn over(self, lower: Self, is_other_server: bool) -> Self {
        let dry_run = self.dry_run || lower.dry_run;
        if is_other_server && lower.table.is_some() {
            let is_set_aside = self.enabled.or(lower.enabled) == Some(true);
            return Self { dry_run, is_set_aside, ..self };
        }
        Self {
            enabled: self.enabled.or(lower.enabled),
            dry_run,
            table: self.table.or(lower.table),
            is_set_aside: false,
        }
    }

    pub(super) fn read(table: &mut Table) -> Read<Self> {
        let enabled = table.value("enabled", values::switch)?;
        let says_more = table.len() > usize::from(enabled.is_some());
        let plan = SecurityTable::read(table)?;
        Ok(Self { enabled, table: says_more.then(|| Box::new(plan)), ..Self::default() })
    }
}
