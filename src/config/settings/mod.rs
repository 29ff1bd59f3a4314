//! The one validated value that a run works from.

mod base;
mod fleet;
mod refresh;
mod security;
mod server;
mod toolchain;

pub use super::options::output::{Format, Output, Outputs};
pub use base::Counterpart;
pub use server::{Endpoint, ServerSettings};
pub use toolchain::Toolchain;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use url::Url;

use super::options::{Against, Command, Package, SecurityOptions};
use super::variables::Context;
use super::{ConfigFile, Options, Variables};
use crate::checks::SmokePlan;
use crate::checks::security::SecurityPlan;
use crate::gate::{Thresholds, Waiver};
use crate::report::{ConfigFacts, Shard, server_name};
use crate::rules::{Policy, clients};
use crate::support::{Console, Error};
use crate::text::Untrusted;
use crate::transport::Limits;

const DEFAULT_JOBS: usize = 8;

pub struct Settings {
    pub subject: Subject,
    pub limits: Limits,
    /// The commands that make the checkout runnable. Of many servers, those that they share.
    pub build: Vec<Command>,
    pub toolchain: Toolchain,
    /// The variables that are given for the server, which an installed package gets too.
    pub environment: Vec<(OsString, OsString)>,
    /// Of npm and of Python, if they are not left to the package managers.
    pub registries: [Option<Url>; 2],
    /// The audit is of another commit, and serves as a baseline.
    pub is_of_base: bool,
    pub policy: Policy,
    pub smoke: Option<SmokePlan>,
    pub security: Option<SecurityPlan>,
    pub config: Option<ConfigFacts>,
    pub config_path: Option<PathBuf>,
    pub source: Option<PathBuf>,
    pub baseline: Option<PathBuf>,
    pub against: Option<Against>,
    /// The run has a baseline, or writes one.
    pub is_compared: bool,
    /// The shell command that writes that baseline anew.
    pub refresh_command: Option<Untrusted>,
    pub thresholds: Thresholds,
    pub waivers: Vec<Waiver>,
    pub outputs: Outputs,
    /// All layers as one. An option that needs no more checking is read from here.
    pub options: Options,
    /// The flags and inputs alone.
    pub given: Options,
}

/// What is audited.
pub enum Subject {
    Server(ServerSettings),
    Package(Package),
    Both(ServerSettings, Package),
    /// Whatever a recording holds. A configured package is not looked up.
    Recording {
        path: PathBuf,
        expects_package: bool,
    },
    Fleet(FleetPlan),
    /// The reports of a fleet's shards, or folders of them.
    Shards(Vec<PathBuf>),
}

pub struct FleetPlan {
    /// By name, and of all shards. A server that is set up wrongly does not stop the others.
    pub members: BTreeMap<Untrusted, Result<Settings, Error>>,
    pub left_out: Vec<Untrusted>,
    pub jobs: usize,
    pub shard: Option<Shard>,
}

impl Subject {
    pub fn server(&self) -> Option<&ServerSettings> {
        match self {
            Self::Server(server) | Self::Both(server, _) => Some(server),
            Self::Package(_) | Self::Recording { .. } | Self::Fleet(_) | Self::Shards(_) => None,
        }
    }

    /// The server and the package's path, each if there is one.
    pub fn parts_mut(&mut self) -> (Option<&mut ServerSettings>, Option<&mut PathBuf>) {
        let (server, package) = match self {
            Self::Server(server) => (Some(server), None),
            Self::Both(server, package) => (Some(server), Some(package)),
            Self::Package(package) => (None, Some(package)),
            _ => (None, None),
        };
        (server, if let Some(Package::Path(path)) = package { Some(path) } else { None })
    }

    pub fn is_shard(&self) -> bool {
        matches!(self, Self::Fleet(FleetPlan { shard: Some(_), .. }))
    }

    /// The one server, or each of many.
    pub fn servers(&self) -> Vec<&ServerSettings> {
        let Self::Fleet(plan) = self else { return self.server().into_iter().collect() };
        plan.members.values().flatten().filter_map(|member| member.subject.server()).collect()
    }
}

impl Settings {
    /// Lays `options` over the config, and tells the console's redactor of every credential.
    pub fn new(
        options: Options,
        config: Option<&ConfigFile>,
        variables: &Variables,
        console: &Console,
    ) -> Result<Self, Error> {
        let (given, context) = (options.completed(), Context { variables, console });
        let options = given.clone().over(config.map(|it| it.options.clone()).unwrap_or_default());
        let facts = config.map(|file| file.announce(console));
        let is_compared = options.baseline.path.is_some()
            || options.baseline.against.is_some()
            || options.baseline.write.is_some()
            || Thresholds::from(options.gate.clone()).needs_baseline();
        let settle = |options, many| {
            let settings = Self::settle(options, many, config, context)?;
            Ok::<_, Error>(Self { config: facts.clone(), is_compared, ..settings })
        };
        let many = match fleet::members(&options, context)? {
            Some((tables, left_out)) => {
                let member = |(name, table): (String, Result<_, _>)| {
                    let options = table.and_then(|table| fleet::of_member(&options, table));
                    (server_name(&name), options.and_then(|options| settle(options, None)))
                };
                let members = tables.into_iter().map(member).collect();
                let jobs = options.fleet.jobs.unwrap_or(DEFAULT_JOBS);
                let plan = FleetPlan { members, left_out, jobs, shard: options.fleet.shard };
                Some(Subject::Fleet(plan))
            }
            None if options.fleet.merge.is_empty() => None,
            None => Some(Subject::Shards(options.fleet.merge.clone())),
        };
        let settings = settle(options, many)?;
        settings.warn_of_waivers_for_others(console);
        let policy = &settings.policy;
        if !policy.clients.is_empty() && !clients::RULES.iter().any(|rule| policy.runs(rule.id)) {
            console.warn(
                "clients are named, but no client rule runs; use --ruleset standard or preview",
            );
        }
        // Only now does the redactor know the secrets that the command could repeat.
        let refresh_command = (settings.baseline.as_deref())
            .and_then(|path| refresh::command(&given, path, console.redactor()));
        Ok(Self { refresh_command, given, ..settings })
    }

    fn warn_of_waivers_for_others(&self, console: &Console) {
        let is_listed = |name: &Untrusted| match &self.subject {
            Subject::Fleet(plan) => plan.members.contains_key(name) || plan.left_out.contains(name),
            Subject::Shards(_) => true,
            _ => false,
        };
        for name in self.waivers.iter().flat_map(|waiver| &waiver.server) {
            if !is_listed(&server_name(name)) {
                let fault = format!("a waiver is for the server `{name}`");
                console.warn(&format!("{fault}, which this run does not list"));
            }
        }
    }

    /// These settings, or those of each server of a list that this run answers for.
    pub fn members(&self) -> Vec<(Option<&Untrusted>, &Self)> {
        let Subject::Fleet(plan) = &self.subject else { return vec![(None, self)] };
        let members =
            plan.members.iter().filter(|(name, _)| plan.shard.is_none_or(|it| it.holds(name)));
        members.filter_map(|(name, member)| Some((Some(name), member.as_ref().ok()?))).collect()
    }

    /// The security plan of the one server, or of each of many.
    pub fn security_plans(&self) -> Vec<&SecurityPlan> {
        let Subject::Fleet(fleet) = &self.subject else { return self.security.iter().collect() };
        fleet.members.values().flatten().flat_map(|member| &member.security).collect()
    }

    /// `all` holds every layer. `many` is the subject, if that is more than one server.
    fn settle(
        all: Options,
        many: Option<Subject>,
        config: Option<&ConfigFile>,
        context: Context,
    ) -> Result<Self, Error> {
        let (options, is_many) = (all.clone(), many.is_some());
        let rules = config.map(|file| file.rules.clone()).unwrap_or_default();
        let limits = options.limits.into();
        let is_offline = options.server.is_offline();
        let replay = options.server.replay.clone();
        let (mut build, toolchain) = toolchain::of(&options.server, context);
        let (ships, environment) =
            (options.package.ships(), server::environment(&options.server, context)?);
        let server = ServerSettings::new(options.server, environment.clone(), ships, context)?;
        let (package, registries) =
            (options.package.named, options.registries.addresses(context.redactor())?);
        let subject = match (server, package) {
            _ if let Some(many) = many => many,
            (_, package) if let Some(path) = replay.clone() => {
                Subject::Recording { path, expects_package: package.is_some() }
            }
            (Some(server), Some(package)) => Subject::Both(server, package),
            (Some(server), None) => Subject::Server(server),
            (None, Some(package)) => Subject::Package(package),
            (None, None) => return Err(nothing_to_audit()),
        };
        // The config's `record` is for the live audits that such a replay reads.
        let record = options.record.path.filter(|_| replay.is_none());
        let is_live = is_many || (subject.server().is_some() && !is_offline);
        let smoke = options.smoke.plan(rules.checks_off, &options.security, is_live)?;
        let turned_off = rules.security_off.into_iter().map(Into::into).collect();
        let security = security_plan(options.security, &subject, context)?
            .map(|plan| SecurityPlan { turned_off, ..plan });
        let (mut against, mut thresholds) =
            (options.baseline.against, Thresholds::from(options.gate));
        thresholds.writes_release_notes = options.output.release_notes.is_some();
        if against.is_some() && options.baseline.path.is_some() {
            return Err(Error::usage("`baseline` and `against` name two baselines", "Give one."));
        }
        if thresholds.writes_release_notes && against.is_none() && options.baseline.path.is_none() {
            let next_step = "Name the last release with --against TAG, or give --baseline FILE.";
            return Err(Error::usage("--release-notes has nothing to compare with", next_step));
        }
        if matches!(subject, Subject::Shards(_) | Subject::Recording { .. }) {
            build.clear();
        }
        // Each shard has met the base, and what failed there still fails.
        if matches!(subject, Subject::Shards(_)) && against.take().is_some() {
            thresholds = thresholds.without_comparisons();
        }
        let outputs = Outputs::new(options.output, options.baseline.write, record)?;
        let servers = subject.servers();
        let mut inputs: Vec<_> =
            servers.iter().flat_map(|server| server.endpoint.files()).collect();
        inputs.extend(options.fleet.file.iter().chain(&options.fleet.merge).map(PathBuf::as_path));
        inputs.extend(config.map(|file| file.path.as_path()));
        inputs.extend(security.as_ref().and_then(|plan| plan.audit_log.as_deref()));
        inputs.extend(replay.as_deref());
        outputs.spare(&inputs, options.baseline.path.as_deref())?;
        Ok(Self {
            subject,
            limits,
            build,
            toolchain,
            environment,
            registries,
            is_of_base: false,
            against,
            given: Options::default(),
            policy: Policy {
                ruleset: options.ruleset.unwrap_or_default(),
                clients: options.clients,
                overrides: rules.overrides,
                ships,
            },
            smoke,
            security,
            config: None,
            config_path: config.map(|file| file.path.clone()),
            is_compared: false,
            refresh_command: None,
            source: options.source.checked()?,
            baseline: options.baseline.path,
            thresholds,
            waivers: config.map(|file| file.waivers.clone()).unwrap_or_default(),
            outputs,
            options: all,
        })
    }
}

/// None for many servers too, since each of them has its own.
fn security_plan(
    options: SecurityOptions,
    subject: &Subject,
    context: Context,
) -> Result<Option<SecurityPlan>, Error> {
    options.variables().for_each(|name| context.hide_variable(name));
    let server = match subject {
        Subject::Shards(_) => return Ok(None),
        _ if !security::is_wanted(&options, context.console)? => return Ok(None),
        Subject::Fleet(_) if options.table.is_none() => return Ok(None),
        Subject::Fleet(_) => {
            let next_step = "Keep only `enabled` in it, and give each server its own \
                             [servers.security] table.";
            return Err(Error::usage("a [security] table is the plan of one server", next_step));
        }
        Subject::Server(server) | Subject::Both(server, _) => Some(server),
        Subject::Package(_) | Subject::Recording { .. } => None,
    };
    security::plan(options, server, context).map(Some)
}

fn nothing_to_audit() -> Error {
    Error::usage(
        "nothing to audit",
        "Give a URL, a .py or .js file, --stdio COMMAND, --catalog FILE or --package PATH, \
         or name one under [server] in mcpscore.toml. See mcpscore --help.",
    )
}
