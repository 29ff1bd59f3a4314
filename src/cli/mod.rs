//! The command line.

mod commands;
mod rules;
mod words;

pub use commands::run;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Args, CommandFactory, Parser, Subcommand};

use crate::config::Options;
use crate::config::options::{
    BaselineOptions, ConfigChoice, FleetOptions, GateOptions, OutputOptions, SourceOptions,
};
use crate::support::{Console, Error};

const AFTER_HELP: &str = "\
Examples:
  mcpscore https://example.com/mcp --fail-under 85
  mcpscore --against main --build 'npm ci' --fail-on-drift breaking --stdio node index.js
  mcpscore --package npm:@acme/weather-mcp
  mcpscore --catalog tools.json --fail-on harm

Exit codes: 0 passed, 1 bad usage, 2 nothing could be audited, 3 a gate failed,
            4 a smoke or security check failed";

/// Audit an MCP server and its package, and gate a build on the result.
#[derive(Parser)]
#[command(
    name = "mcpscore",
    bin_name = "mcpscore",
    version,
    after_help = AFTER_HELP,
    args_conflicts_with_subcommands = true,
    args_override_self = true,
    disable_help_subcommand = true,
    max_term_width = 100
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    options: Options,
}

#[derive(Subcommand)]
enum Command {
    /// Compare two saved reports, offline
    Diff(Box<DiffArguments>),
    /// Write a config and a workflow for the server in this folder
    Init(crate::init::InitArguments),
    /// Join the reports of shards into one, with one gate
    Merge(Box<MergeArguments>),
    /// List the rules, or explain one
    Rules(rules::RulesArguments),
    /// Print a script that completes flags in a shell
    Completions { shell: clap_complete::Shell },
    /// Run as the GitHub Action, with inputs from the environment
    Action,
    /// Post a pull request's report from a workflow_run job, without trusting it
    Publish {
        /// The JSON report that the pull request's run uploaded
        report: PathBuf,
        /// The audit's source folder, from the repository's root, for links
        #[arg(long, value_name = "DIR")]
        source: Option<PathBuf>,
    },
}

#[derive(Args)]
struct DiffArguments {
    /// The earlier report or baseline
    old: PathBuf,
    /// The later report
    new: PathBuf,
    #[command(flatten)]
    config: ConfigChoice,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten, next_help_heading = "Gates")]
    gate: GateOptions,
    #[command(flatten, next_help_heading = "Outputs (a FILE of - is stdout)")]
    output: OutputOptions,
}

#[derive(Args)]
struct MergeArguments {
    /// The JSON report of each shard, or a folder that holds them
    #[arg(value_name = "REPORT", required = true)]
    reports: Vec<PathBuf>,
    #[command(flatten)]
    config: ConfigChoice,
    #[command(flatten, next_help_heading = "Baseline")]
    baseline: BaselineOptions,
    #[command(flatten, next_help_heading = "Gates")]
    gate: GateOptions,
    #[command(flatten, next_help_heading = "Outputs (a FILE of - is stdout)")]
    output: OutputOptions,
}

impl From<MergeArguments> for Options {
    fn from(MergeArguments { reports, config, baseline, gate, output }: MergeArguments) -> Self {
        let fleet = FleetOptions { merge: reports, ..FleetOptions::default() };
        Self { fleet, config, baseline, gate, output, ..Self::default() }
    }
}

enum Request {
    Run(Box<Cli>),
    /// The help or the version.
    Show(String),
}

/// The options of an audit, from flags without a program name before them.
pub fn parse_options(
    flags: impl IntoIterator<Item = impl Into<OsString>>,
    console: &Console,
) -> Result<Options, Error> {
    match parse(flags.into_iter().map(Into::into).collect(), console)? {
        Request::Run(cli) if cli.command.is_none() => Ok(cli.options),
        _ => Err(Error::usage("the arguments ask for no audit", "Give only an audit's options.")),
    }
}

fn parse(arguments: Vec<OsString>, console: &Console) -> Result<Request, Error> {
    let arguments = words::spelled_out(arguments, Cli::command(), console)?;
    match Cli::try_parse_from([OsString::from("mcpscore")].into_iter().chain(arguments)) {
        Ok(cli) => Ok(Request::Run(Box::new(cli))),
        Err(shown) if !shown.use_stderr() => Ok(Request::Show(shown.render().ansi().to_string())),
        Err(error) => Err(usage_error(&error)),
    }
}

fn usage_error(error: &clap::Error) -> Error {
    const SEE_HELP: &str = "See mcpscore --help.";
    let context = |kind| error.get(kind).map(ContextValue::to_string);
    let is_option = context(ContextKind::InvalidArg).is_some_and(|word| word.starts_with('-'));
    let is_stray_word = !is_option && error.kind() == ErrorKind::UnknownArgument;
    // The stray word may be the second half of a credential that was not quoted.
    if is_stray_word || context(ContextKind::InvalidSubcommand).is_some() {
        let next_step =
            "Give one target, quote a value that has spaces, and put a subcommand first.";
        return Error::usage("too many arguments", next_step);
    }
    let mut rendered = error.render().to_string();
    if context(ContextKind::InvalidArg)
        .is_some_and(|flag| flag.starts_with("--start ") || flag.starts_with("--build "))
    {
        // A command can hold a key.
        let command = context(ContextKind::InvalidValue).unwrap_or_default();
        rendered = rendered.replacen(&format!(" '{command}' for"), " for", 1);
    }
    let paragraph = rendered.trim_start_matches("error: ").lines().take_while(|l| !l.is_empty());
    let cause = paragraph.map(str::trim).collect::<Vec<_>>().join(" ");
    match context(ContextKind::SuggestedArg) {
        Some(flag) => Error::usage(cause, format!("Did you mean {flag}?")),
        None => Error::usage(cause, SEE_HELP),
    }
}
