//! What one layer asks for, a file per group. [`declare`] says how to add an option.

pub mod declare;
mod fleet;
mod gate;
mod identity;
pub mod kinds;
mod named_value;
pub(super) mod output;
mod package;
mod script;
mod security;
mod server;
mod smoke;
mod steps;

pub use declare::{Group, Layer};
pub use fleet::{FleetOptions, MemberOptions, ServerTable};
pub use gate::{Against, BaselineOptions, GateOptions};
pub use identity::{IdentityKeys, Origin, TokenVariable};
pub use named_value::{NamedValue, Source};
pub use output::{OutputOptions, RecordOptions};
pub use package::{Package, PackageOptions, RegistryOptions};
pub use security::{SecurityOptions, SecurityTable};
pub use server::{Command, LimitOptions, ServerOptions, SignInOptions, SourceOptions};
pub use smoke::SmokeOptions;

use std::path::{Path, PathBuf};

use super::table::{Read, Table};
use super::values;
use crate::rules::RuleSet;
use crate::spec::Client;
use declare::{Kind, Show, options};
use kinds::{PATH, SWITCH, choice, list_of};

const RULESET: Kind<RuleSet> =
    Kind::new(values::ruleset, || choice(RuleSet::ALL.map(RuleSet::as_str)))
        .show(Show::One(|ruleset| ruleset.as_str().into()));
const CLIENTS: Kind<Vec<Client>> = Kind::new(
    |text| values::list(text, values::client),
    || list_of(choice(Client::ALL.map(Client::id))),
)
.read(|list| {
    let expected = "expected an array with the name of at least one client";
    let clients = list.each(expected, |name| name.parse(values::client))?;
    if clients.is_empty() { Err(list.problem(expected)) } else { Ok(clients) }
})
.show(Show::Each(|clients, _| clients.iter().map(|client| client.id().into()).collect()));

options! {
    #[derive(clap::Args)]
    pub struct Options {
        /// The rules to run: core, standard or preview [default: standard]
        #[arg(long, value_name = "NAME", value_parser = values::ruleset)]
        pub ruleset: Option<RuleSet> = RULESET.key("ruleset").repeated("--ruleset"),
        /// Hold the tools to these clients only, and count each of their limits as harm (repeatable) [default: all]
        #[arg(id = "client", long, value_name = "NAME,...", value_delimiter = ',', value_parser = values::client)]
        pub clients: Vec<Client> = CLIENTS.key("clients").input("clients").repeated("--client"),
        #[command(flatten)]
        pub config: ConfigChoice,
        #[command(flatten, next_help_heading = "Server")]
        pub server: ServerOptions,
        #[command(flatten, next_help_heading = "Server")]
        pub source: SourceOptions,
        #[command(flatten, next_help_heading = "Many servers")]
        pub fleet: FleetOptions,
        #[command(flatten, next_help_heading = "Time limits, in seconds")]
        pub limits: LimitOptions,
        #[command(flatten, next_help_heading = "Smoke checks")]
        pub smoke: SmokeOptions,
        #[command(flatten, next_help_heading = "Security plan")]
        pub security: SecurityOptions,
        #[command(flatten, next_help_heading = "Package")]
        pub package: PackageOptions,
        #[command(flatten, next_help_heading = "Package")]
        pub registries: RegistryOptions,
        #[command(flatten, next_help_heading = "Baseline")]
        pub baseline: BaselineOptions,
        #[command(flatten, next_help_heading = "Gates")]
        pub gate: GateOptions,
        #[command(flatten, next_help_heading = "Outputs (a FILE of - is stdout)")]
        pub output: OutputOptions,
        #[command(flatten)]
        pub record: RecordOptions,
    }
}

options! {
    #[derive(clap::Args)]
    pub struct ConfigChoice {
        /// Read this config, not the nearest mcpscore.toml or pyproject.toml
        #[arg(id = "config", long, value_name = "FILE")]
        pub path: Option<PathBuf> = PATH.input("config").repeated("--config"),
        /// Read no config
        #[arg(id = "no-config", long, conflicts_with = "config")]
        pub none: bool = SWITCH.repeated("--no-config"),
    }
}

impl Options {
    /// These options, with what goes with them of `lower` filling in what they leave open.
    pub fn over(mut self, mut lower: Self) -> Self {
        let names_many = self.fleet.names_servers() || !self.fleet.merge.is_empty();
        let names_any = names_many || self.server.names_a_server();
        let is_other_server = names_many
            || self.server.replaces(&lower.server)
            || (names_any && lower.fleet.names_servers());
        if names_many {
            (lower.server, lower.package.named) = (lower.server.for_another_server(), None);
        }
        if names_any {
            let FleetOptions { jobs, shard, .. } = lower.fleet;
            lower.fleet = FleetOptions { jobs, shard, ..FleetOptions::default() };
        }
        if is_other_server {
            lower.smoke = lower.smoke.for_another_server();
        }
        if self.config.none || self.config.path.is_some() {
            lower.config = ConfigChoice::default();
        }
        if self.baseline.path.is_some() || self.baseline.against.is_some() {
            (lower.baseline.path, lower.baseline.against) = (None, None);
        }
        self.security.displace(&mut lower.security, is_other_server);
        self.server.displace(&mut lower.server);
        self.output.displace(&mut lower.output);
        self.or(lower)
    }

    /// Flags and inputs, with what they imply.
    pub(super) fn completed(mut self) -> Self {
        // A target that is neither a URL nor a script may be a client's list of servers.
        let is_list = |target: &mut String| {
            let extension = Path::new(target).extension().unwrap_or_default().to_ascii_lowercase();
            !target.contains("://") && (extension == "json" || extension == "jsonc")
        };
        if self.fleet.file.is_none() {
            self.fleet.file = self.server.target.take_if(is_list).map(PathBuf::from);
        }
        // The config's smoke checks and security plan are for its live server.
        if self.server.is_offline() {
            self.smoke.enabled.get_or_insert(false);
            self.security.enabled.get_or_insert(false);
        }
        self
    }

    /// Says which table holds each group.
    pub(super) fn read(root: &mut Table) -> Read<Self> {
        let mut all = Self::read_keys(root)?;
        let mut table = root.section("server", ServerTable::read)?;
        all.fleet = FleetOptions::read(root, &mut table)?;
        (all.server, all.limits) = (table.server, table.limits);
        (all.source, all.package) = (table.source, table.package);
        all.registries = root.section("registries", Group::read_keys)?;
        (all.output, all.record) =
            root.section("output", |it| Ok((Group::read_keys(it)?, Group::read_keys(it)?)))?;
        all.smoke = root.section("smoke", Group::read_keys)?;
        all.security = root.section("security", SecurityOptions::read)?;
        all.baseline = root.section("baseline", Group::read_keys)?;
        all.gate = root.section("gate", Group::read_keys)?;
        Ok(all)
    }
}
