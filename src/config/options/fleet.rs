//! Many servers: which they are, and how the work is split.

use std::path::{Path, PathBuf};

use super::{LimitOptions, SecurityTable, ServerOptions, SourceOptions, package};
use crate::config::table::{Entry, Read, Table};
use crate::config::values::{self, Parsed};
use crate::report::Shard;
use crate::spec::Coordinate;

const LONGEST_NAME: usize = 100;
const MOST_JOBS: usize = 256;

#[derive(Clone, Default, clap::Args)]
pub struct FleetOptions {
    /// Audit the servers of a client's file, such as .mcp.json, and run its commands
    #[arg(id = "servers", long, value_name = "FILE")]
    pub file: Option<PathBuf>,
    /// Audit only the servers of these names (repeatable)
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', value_parser = FleetOptions::name)]
    pub only: Vec<String>,
    /// How many servers to audit at once [default: 8]
    #[arg(long, value_name = "N", value_parser = FleetOptions::jobs)]
    pub jobs: Option<usize>,
    /// Audit share I of N, for `mcpscore merge` to join
    #[arg(long, value_name = "I/N", value_parser = FleetOptions::shard)]
    pub shard: Option<Shard>,
    /// The config's `[[servers]]`.
    #[arg(skip)]
    pub members: Vec<MemberOptions>,
    /// The reports of shards, or folders of them, to join in place of an audit.
    #[arg(skip)]
    pub merge: Vec<PathBuf>,
}

/// The keys of `[server]`.
#[derive(Clone, Default)]
pub struct ServerTable {
    pub server: ServerOptions,
    pub limits: LimitOptions,
    pub source: SourceOptions,
    pub package: Option<Coordinate>,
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
            limits: LimitOptions::read(table)?,
            source: SourceOptions::read(table)?,
            package: table.value("package", package::coordinate)?,
            security: None,
        })
    }
}

impl FleetOptions {
    pub fn names_servers(&self) -> bool {
        self.file.is_some() || !self.members.is_empty()
    }

    /// Whether a target is a client's file, and neither a URL nor a script.
    pub fn is_client_file(target: &str) -> bool {
        let extension = Path::new(target).extension().unwrap_or_default().to_ascii_lowercase();
        !target.contains("://") && (extension == "json" || extension == "jsonc")
    }

    /// `is_replaced` says that the upper layer names what to audit.
    pub(super) fn over(self, lower: Self, is_replaced: bool) -> Self {
        let jobs = self.jobs.or(lower.jobs);
        let lower =
            if is_replaced { Self { shard: lower.shard, ..Self::default() } } else { lower };
        Self {
            file: self.file.or(lower.file),
            only: if self.only.is_empty() { lower.only } else { self.only },
            jobs,
            shard: self.shard.or(lower.shard),
            members: [self.members, lower.members].concat(),
            merge: [self.merge, lower.merge].concat(),
        }
    }

    pub(super) fn read(root: &mut Table) -> Read<Self> {
        let members = root.read("servers", read_members)?.unwrap_or_default();
        let options = root.section("fleet", |table| {
            Ok(Self {
                file: table.read("file", Entry::path)?,
                only: table.read("only", Entry::names)?.unwrap_or_default(),
                jobs: table.value("jobs", Self::jobs)?,
                ..Self::default()
            })
        })?;
        Ok(Self { members, ..options })
    }

    pub fn name(text: &str) -> Parsed<String> {
        let name = text.trim();
        if !(1..=LONGEST_NAME).contains(&name.chars().count()) || name.contains(char::is_control) {
            return Err(format!("expected a name of 1 to {LONGEST_NAME} characters on one line"));
        }
        Ok(name.to_owned())
    }

    /// Parted by commas or line breaks.
    pub fn names(text: &str) -> Parsed<Vec<String>> {
        text.split([',', '\n']).filter(|name| !name.trim().is_empty()).map(Self::name).collect()
    }

    pub fn jobs(text: &str) -> Parsed<usize> {
        let jobs = text.trim().parse().ok().filter(|jobs| (1..=MOST_JOBS).contains(jobs));
        jobs.ok_or_else(|| format!("expected a whole number from 1 to {MOST_JOBS}"))
    }

    pub fn shard(text: &str) -> Parsed<Shard> {
        let shard = text.split_once('/').and_then(|(index, count)| {
            Some(Shard { index: index.trim().parse().ok()?, count: count.trim().parse().ok()? })
        });
        shard.filter(|shard| shard.is_valid()).ok_or_else(|| {
            format!("expected I/N, as in 1/4, with I from 1 to N and N at most {}", Shard::MOST)
        })
    }

    /// Parted by spaces or line breaks, with shell-style quoting.
    pub fn paths(text: &str) -> Parsed<Vec<PathBuf>> {
        Ok(values::command(text)?.into_iter().map(PathBuf::from).collect())
    }
}

fn read_members(list: &Entry) -> Read<Vec<MemberOptions>> {
    let items = list.items().ok_or_else(|| list.problem("write each server as [[servers]]"))?;
    let mut members: Vec<MemberOptions> = Vec::new();
    for item in items {
        let (name, table) = item.table()?.read_whole(|table| {
            let name = table.value("name", FleetOptions::name)?;
            let plan = |entry: &Entry| entry.table()?.read_whole(SecurityTable::read).map(Box::new);
            let security = table.read("security", plan)?;
            Ok((name, ServerTable { security, ..ServerTable::read(table)? }))
        })?;
        let name = name.ok_or_else(|| item.problem("each server needs a `name`"))?;
        if members.iter().any(|member| member.name == name) {
            return Err(item.problem(&format!("two servers are named `{name}`")));
        }
        if !table.server.names_a_server() && table.package.is_none() {
            return Err(item.problem("give a `url`, `command`, `catalog`, `replay` or `package`"));
        }
        members.push(MemberOptions { name, table });
    }
    Ok(members)
}
