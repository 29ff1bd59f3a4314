//! Whether to call tools, which ones, and with what.

use serde_json::{Map, Value};

use crate::config::table::{Entry, Read, Table};
use crate::config::values;

#[derive(Clone, Default, clap::Args)]
pub struct SmokeOptions {
    /// After the audit, call the read-only tools and check their answers
    #[arg(id = "smoke", long, num_args = 0, default_missing_value = "true")]
    pub enabled: Option<bool>,
    /// With --smoke, call every tool, even one that writes or deletes
    #[arg(long, num_args = 0, default_missing_value = "true")]
    pub call_all: Option<bool>,
    /// Unlike the flag, the key may wait for a run with `--smoke`.
    #[arg(skip)]
    pub call_all_by_config: bool,
    #[arg(skip)]
    pub exclude: Vec<ToolName>,
    #[arg(skip)]
    pub arguments: Vec<(ToolName, Map<String, Value>)>,
}

#[derive(Clone)]
pub struct ToolName {
    pub name: String,
    /// Where the config has it, in bytes.
    pub offset: usize,
}

impl SmokeOptions {
    /// Leave to call everything, and arguments, hold only for the server they were written for.
    pub(super) fn over(self, lower: Self, is_other_server: bool) -> Self {
        let enabled = self.enabled.or(lower.enabled);
        let lower = if is_other_server {
            Self { exclude: lower.exclude, ..Self::default() }
        } else {
            lower
        };
        Self {
            enabled,
            call_all: self.call_all.or(lower.call_all),
            call_all_by_config: self.call_all_by_config || lower.call_all_by_config,
            exclude: [lower.exclude, self.exclude].concat(),
            arguments: [self.arguments, lower.arguments].concat(),
        }
    }

    pub(super) fn read(table: &mut Table) -> Read<Self> {
        Ok(Self {
            enabled: table.value("enabled", values::switch)?,
            call_all: None,
            call_all_by_config: table.value("call_all", values::switch)?.unwrap_or_default(),
            exclude: table.read("exclude", read_names)?.unwrap_or_default(),
            arguments: table.read("arguments", read_arguments)?.unwrap_or_default(),
        })
    }
}

fn read_names(entry: &Entry) -> Read<Vec<ToolName>> {
    let offset = entry.key_span.start;
    Ok(entry.names()?.into_iter().map(|name| ToolName { name, offset }).collect())
}

fn read_arguments(section: &Entry) -> Read<Vec<(ToolName, Map<String, Value>)>> {
    let of_tool = |entry: &Entry| {
        let tool = ToolName { name: entry.key.to_owned(), offset: entry.key_span.start };
        Ok((tool, entry.json_object()?))
    };
    section.table()?.into_entries().iter().map(of_tool).collect()
}
