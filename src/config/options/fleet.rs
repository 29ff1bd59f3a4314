//! Many servers: which they are, and how the work is split.

use std::path::PathBuf;

use serde_json::json;

use super::declare::{self, Group, Kind, Show, options};
use super::kinds::{PATH, list_of, scalar, string};
use super::package::PackageOptions;
use super::security::SecurityTable;
use super::server::{LimitOptions, ServerOptions, SourceOptions};
use crate::config::table::{Entry, Read, Table};
use crate::config::values::{self, Parsed};
use crate::report::Shard;

const MOST_JOBS: usize = 256;

const NAMES: Kind<Vec<String>> =
    Kind::new(|text| values::list(text, values::server_name), || list_of(string()))
        .read(|entry| entry.names())
        .show(Show::One(|names| names.join(",")));
const JOBS: Kind<usize> = scalar(jobs, || json!({"type": "integer", "minimum": 1}));
/// Parted by spaces or line breaks, with shell-style quoting.
const PATHS: Kind<Vec<PathBuf>> =
    Kind::new(|text| Ok(values::command(text)?.into_iter().map(Into::into).collect()), string);

options! {
    #[derive(clap::Args)]
    pub struct FleetOptions {
        /// Audit the servers of a client's file, such as .mcp.json, and run its commands
        #[arg(id = "servers", long, value_name = "FILE")]
        pub file: Option<PathBuf> = PATH.key("file").input("servers").repeated("--servers"),
        /// Audit only the servers of these names (repeatable)
        #[arg(long, value_name = "NAME,...", value_delimiter = ',', value_parser = values::server_name)]
        pub only: Vec<String> = NAMES.key("only").input("only").repeated("--only"),
        /// How many servers to audit at once [default: 8]
        #[arg(long, value_name = "N", value_parser = jobs)]
        pub jobs: Option<usize> = JOBS.key("jobs").input("jobs").repeated("--jobs"),
        /// Audit share I of N, for `mcpscore merge` to join
        #[arg(long, value_name = "I/N", value_parser = shard)]
        pub shard: Option<Shard> = Kind::new(shard, string).input("shard"),
        /// The config's `[[servers]]`.
        #[arg(skip)]
        pub members: Vec<MemberOptions>,
        /// The reports of shards, or folders of them, to join in place of an audit.
        #[arg(skip)]
        pub merge: Vec<PathBuf> = PATHS.input("merge"),
    }
}

/// The keys of `[server]`.
#[derive(Clone, Default)]
pub struct ServerTable {
    pub server: ServerOptions,
    pub limits: LimitOptions,
    pub source: SourceOptions,
    pub package: PackageOptions,
    /// Only for one of `[[servers]]`.
    pub security: Option<Box<SecurityTable>>,
}

#[derive(Clone)]
pub struct MemberOptions {
    pub name: String,
    pub table: ServerTable,
}

impl ServerTable {
    pub(super) fn read(table: &mut Table) -> Read<Self> {
        Ok(Self {
            server: ServerOptions::read(table)?,
            limits: LimitOptions::read_keys(table)?,
            source: SourceOptions::read_keys(table)?,
            package: PackageOptions::read_keys(table)?,
            security: None,
        })
    }
}

impl FleetOptions {
    pub fn names_servers(&self) -> bool {
        self.file.is_some() || !self.members.is_empty()
    }

    pub fn member(&self, name: &str) -> Option<&ServerTable> {
        self.members.iter().find(|member| member.name == name).map(|member| &member.table)
    }

    pub(super) fn read(root: &mut Table) -> Read<Self> {
        let members = root.read("servers", read_members)?.unwrap_or_default();
        Ok(Self { members, ..root.section("fleet", Self::read_keys)? })
    }
}

fn jobs(text: &str) -> Parsed<usize> {
    values::count(text, MOST_JOBS)
}

fn shard(text: &str) -> Parsed<Shard> {
    let shard = text.split_once('/').and_then(|(index, count)| {
        Some(Shard { index: index.trim().parse().ok()?, count: count.trim().parse().ok()? })
    });
    shard.filter(|shard| shard.is_valid()).ok_or_else(|| {
        format!("expected I/N, as in 1/4, with I from 1 to N and N at most {}", Shard::MOST)
    })
}

fn read_members(list: &Entry) -> Read<Vec<MemberOptions>> {
    let mut names = Vec::new();
    list.each("write each server as [[servers]]", |item| {
        let (name, table) = item.table()?.read_whole(|table| {
            let name = table.value("name", values::server_name)?;
            let plan = |entry: &Entry| entry.table()?.read_whole(SecurityTable::read).map(Box::new);
            let security = table.read("security", plan)?;
            Ok((name, ServerTable { security, ..ServerTable::read(table)? }))
        })?;
        let name = name.ok_or_else(|| item.problem("each server needs a `name`"))?;
        if names.contains(&name) {
            return Err(item.problem(&format!("two servers are named `{name}`")));
        }
        if !table.server.names_a_server() && table.package.named.is_none() {
            return Err(item.problem("give a `url`, `command`, `catalog`, `replay` or `package`"));
        }
        names.push(name.clone());
        Ok(MemberOptions { name, table })
    })
}
