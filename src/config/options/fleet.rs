//! Many servers: which they are, and how the work is split.

use std::path::PathBuf;

use serde_json::json;

use super::declare::{self, Group, Kind, Layer, Show, options};
use super::kinds::{PATH, list_of, scalar, string};
use super::named_value::{NamedValue, Source};
use super::package::PackageOptions;
use super::security::SecurityTable;
use super::server::{LimitOptions, ServerOptions, SourceOptions};
use crate::config::table::{Entry, Read, Table};
use crate::config::values::{self, Parsed};
use crate::report::Shard;
use crate::text::secrets;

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

    /// Another URL gets no credential, and a saved catalog nothing.
    fn inherit(&mut self, shared: &ServerOptions) {
        let (own, mut lower) = (&mut self.server, shared.clone());
        let is_package = !own.names_a_server() && !shared.names_a_server();
        if own.is_offline() || is_package {
            return;
        }
        if own.target.is_some() {
            let is_plain = |it: &NamedValue| matches!(&it.source, Source::Literal(value) if !secrets::is_credential(&it.name, value));
            let env =
                lower.env.into_iter().filter(|it| own.start.is_some() && is_plain(it)).collect();
            lower = ServerOptions { env, ..ServerOptions::default() };
        } else if own.stdio.is_some() {
            lower = ServerOptions {
                env: lower.env,
                pass_env: lower.pass_env,
                ..ServerOptions::default()
            };
        }
        own.pass_env.append(&mut lower.pass_env);
        own.displace(&mut lower);
        *own = std::mem::take(own).or(lower);
    }
}

impl FleetOptions {
    pub fn names_servers(&self) -> bool {
        self.file.is_some() || !self.members.is_empty()
    }

    pub fn member(&self, name: &str) -> Option<&ServerTable> {
        self.members.iter().find(|member| member.name == name).map(|member| &member.table)
    }

    /// Entries take over from `shared` what is no option of the run.
    pub(super) fn read(root: &mut Table, shared: &mut ServerTable) -> Read<Self> {
        let has_default = shared.server.is_live();
        let mut members =
            root.read("servers", |it| read_members(it, has_default))?.unwrap_or_default();
        if !members.is_empty() && !shared.server.is_offline() {
            let build = std::mem::take(&mut shared.server.build);
            let server = std::mem::replace(
                &mut shared.server,
                ServerOptions { build, ..ServerOptions::default() },
            );
            // A package is packed once, and tried beside the first mode.
            if let Some(first) = members
                .iter_mut()
                .find(|it| !it.table.server.names_a_server() && it.table.package.named.is_none())
            {
                first.table.package = std::mem::take(&mut shared.package)
                    .or(std::mem::take(&mut first.table.package));
            }
            members.iter_mut().for_each(|member| member.table.inherit(&server));
        }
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

fn read_members(list: &Entry, has_default: bool) -> Read<Vec<MemberOptions>> {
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
        if !has_default && !table.server.names_a_server() && table.package.named.is_none() {
            return Err(item.problem("give a `url`, `command`, `catalog`, `replay` or `package`"));
        }
        names.push(name.clone());
        Ok(MemberOptions { name, table })
    })
}
