//! Whether to call tools, which ones, and with what.

use serde_json::{Map, Value, json};

use super::declare::{self, Kind, options};
use super::kinds::{SWITCH, list_of, map_of, string};
use super::{SecurityOptions, script};
use crate::checks::{FetchTool, FileTools, Named, ScriptStep, ScriptedCase, SmokePlan};
use crate::config::table::Entry;
use crate::rules::smoke_checks::Check;
use crate::support::Error;

type Arguments = Vec<(Named, Map<String, Value>)>;

const TOOLS: Kind<Vec<Named>> = Kind::of_config(
    |list| Ok(list.names()?.iter().map(|tool| named(tool, list)).collect()),
    || list_of(string()),
);
const ARGUMENTS: Kind<Arguments> = Kind::of_config(
    |table| table.members(|tool| Ok((named(tool.key, tool), tool.json_object()?))),
    || map_of(json!({"type": "object"})),
);
const STEPS: Kind<Vec<ScriptStep>> = Kind::of_config(script::steps, script::schema_of_steps);
const CASES: Kind<Vec<ScriptedCase>> = Kind::of_config(script::cases, script::schema_of_cases);
const FILES: Kind<FileTools> = Kind::of_config(script::filesystem, script::schema_of_filesystem);
const FETCH: Kind<FetchTool> = Kind::of_config(script::network, script::schema_of_network);

options! {
    #[derive(clap::Args)]
    pub struct SmokeOptions {
        /// After the audit, call the read-only tools and check their answers
        #[arg(id = "smoke", long, num_args = 0, default_missing_value = "true")]
        pub enabled: Option<bool> = SWITCH.key("enabled").input("smoke").repeated("--smoke"),
        /// With --smoke, call every tool, even one that writes or deletes
        #[arg(long, num_args = 0, default_missing_value = "true")]
        pub call_all: Option<bool> = SWITCH.input("call-all").repeated("--call-all"),
        /// Call every tool. Unlike the flag, the key may wait for a run with `--smoke`
        #[arg(skip)]
        pub call_all_by_config: bool = SWITCH.key("call_all"),
        /// Tools never to call
        #[arg(skip)]
        pub exclude: Vec<Named> = TOOLS.key("exclude"),
        /// Arguments for each tool
        #[arg(skip)]
        pub arguments: Arguments = ARGUMENTS.key("arguments"),
        /// Calls before all others
        #[arg(skip)]
        pub setup: Vec<ScriptStep> = STEPS.key("setup"),
        /// Calls with what they have to give
        #[arg(skip)]
        pub cases: Vec<ScriptedCase> = CASES.key("cases"),
        /// Calls after all others, whatever happened
        #[arg(skip)]
        pub teardown: Vec<ScriptStep> = STEPS.key("teardown"),
        /// Tools that have to stay within {mcpscore_fs_root}
        #[arg(skip)]
        pub filesystem: Option<FileTools> = FILES.key("filesystem"),
        /// A tool that has to keep to a policy on what it fetches
        #[arg(skip)]
        pub network: Option<FetchTool> = FETCH.key("network"),
    }
}

fn named(tool: &str, entry: &Entry) -> Named {
    Named { tool: tool.into(), place: entry.file.place_of(entry.key_span.start) }
}

impl SmokeOptions {
    pub fn calls_all(&self) -> bool {
        self.call_all.unwrap_or(self.call_all_by_config)
    }

    /// Leave to call everything, arguments and steps hold only for the server they were written for.
    pub(super) fn for_another_server(self) -> Self {
        Self { enabled: self.enabled, exclude: self.exclude, ..Self::default() }
    }

    /// None if there is to be no smoke run. The security plan alone still gets setup and teardown.
    pub fn plan(
        self,
        turned_off: Vec<Check>,
        security: &SecurityOptions,
        is_live: bool,
    ) -> Result<Option<SmokePlan>, Error> {
        let (is_enabled, has_plan) = (self.enabled == Some(true), security.enabled == Some(true));
        let needs = |flag: &str, other| {
            Error::usage(format!("{flag} needs {other}"), "Add that, or leave it out.")
        };
        if !is_enabled && self.call_all == Some(true) {
            return Err(needs("--call-all", "--smoke"));
        } else if security.dry_run && !is_enabled && !has_plan {
            return Err(needs("--dry-run", "--security or --smoke"));
        } else if is_enabled && !is_live {
            let next_step =
                "--package, --catalog and --replay run no server. Name one, or leave --smoke out.";
            return Err(Error::usage("--smoke needs a server to call", next_step));
        }
        let prepares = has_plan && !(self.setup.is_empty() && self.teardown.is_empty());
        Ok((is_enabled || prepares).then(|| SmokePlan {
            only_prepares: !is_enabled,
            dry_run: security.dry_run,
            is_of_base: false,
            call_all: self.calls_all(),
            turned_off,
            excluded: self.exclude,
            arguments: self.arguments,
            setup: self.setup,
            cases: self.cases,
            teardown: self.teardown,
            filesystem: self.filesystem,
            network: self.network,
        }))
    }
}
