//! The Action's inputs, as one layer of options.

use std::ffi::OsString;
use std::path::PathBuf;

use super::variable;
use crate::config::Options;
use crate::config::options::{Command, FleetOptions, SignInOptions, Source};
use crate::config::values::{self, Parsed};
use crate::console::Console;
use crate::error::Error;

const DEFAULT_REPORT: &str = "mcpscore-report.json";

/// Reads the words of `args` as the command line would.
pub type ParseFlags = fn(Vec<OsString>, &Console) -> Result<Options, Error>;

pub struct Inputs {
    pub options: Options,
    pub upload_sarif: bool,
}

impl Inputs {
    pub fn read(parse_flags: ParseFlags, console: &Console) -> Result<Self, Error> {
        let words = parsed("args", values::command)?.unwrap_or_default();
        let flags =
            parse_flags(words, console).map_err(|error| error.within("the input `args`"))?;
        parsed("comment", values::switch)?;
        parsed("issue", values::switch)?;
        let upload_sarif = parsed("upload-sarif", values::switch)?.unwrap_or(false);
        Ok(Self { options: flags.over(options()?), upload_sarif })
    }
}

fn options() -> Result<Options, Error> {
    let path = |name| text(name).map(PathBuf::from);
    let mut options = Options::default();
    options.server.target = text("target");
    options.server.stdio = parsed("command", values::command)?;
    options.server.start =
        parsed("start", values::command)?.map(|words| Command { words, folder: None });
    options.server.catalog = path("catalog");
    options.package.coordinate =
        parsed("package", |text| text.parse().map_err(|error| format!("{error}")))?;
    options.server.sign_in = sign_in()?;
    options.fleet.file = path("servers");
    options.fleet.only = parsed("only", FleetOptions::names)?.unwrap_or_default();
    options.fleet.jobs = parsed("jobs", FleetOptions::jobs)?;
    options.fleet.shard = parsed("shard", FleetOptions::shard)?;
    options.fleet.merge = parsed("merge", FleetOptions::paths)?.unwrap_or_default();
    options.clients = parsed("clients", values::clients)?.unwrap_or_default();
    options.config.path = path("config");
    options.baseline.path = path("baseline");
    options.gate.min_score = parsed("min-score", values::percentage)?;
    options.gate.min_readiness = parsed("min-readiness", values::percentage)?;
    options.gate.fail_on = parsed("fail-on", values::severity)?;
    options.gate.fail_on_new = parsed("fail-on-new", values::severity)?;
    options.gate.fail_on_drift = parsed("fail-on-drift", values::drift)?;
    options.gate.max_drop = parsed("max-drop", values::points)?;
    options.smoke.enabled = parsed("smoke", values::switch)?;
    options.smoke.call_all = parsed("call-all", values::switch)?;
    options.security.enabled = parsed("security", values::switch)?;
    options.output.report = path("report-path").or(Some(DEFAULT_REPORT.into()));
    options.source.folder = path("source");
    options.output.junit = path("junit-path");
    options.output.badge = path("badge-path");
    options.output.sarif = path("sarif-path");
    if options.server.target.is_some() && options.server.stdio.is_some() {
        let next_step = "Give one. To start an HTTP server, use `start` with its URL as `target`.";
        return Err(Error::usage("the inputs `target` and `command` name two servers", next_step));
    }
    Ok(options)
}

/// A job has no browser, so naming a client asks for the client-credentials grant.
fn sign_in() -> Result<SignInOptions, Error> {
    let (client_id, secret) = (text("client-id"), text("client-secret"));
    let issuer = parsed("issuer", values::issuer)?;
    if secret.is_some() && issuer.is_none() {
        let next_step = "Add it under `with:`. A config cannot say where this secret goes, \
                         since a pull request can change the config.";
        return Err(Error::usage("the input `client-secret` needs the input `issuer`", next_step));
    }
    Ok(SignInOptions {
        client_credentials: client_id.is_some() || secret.is_some(),
        client_id,
        client_secret: secret.map(Source::Literal),
        issuer,
        scope: text("scope"),
        ..SignInOptions::default()
    })
}

pub fn text(name: &str) -> Option<String> {
    variable(&variable_of(name)?)
}

/// The runner sets even an empty input.
pub fn is_set(name: &str) -> bool {
    variable_of(name).is_some()
}

/// The runner keeps the hyphens of an input's name.
fn variable_of(name: &str) -> Option<String> {
    let names = [format!("INPUT_{}", name.to_ascii_uppercase()), portable_variable(name)];
    names.into_iter().find(|name| std::env::var_os(name).is_some())
}

/// The host action's name for an input. It passes through a shell, which may drop a hyphenated one.
pub fn portable_variable(name: &str) -> String {
    format!("INPUT_{}", name.to_ascii_uppercase().replace('-', "_"))
}

fn parsed<T>(name: &str, parse: fn(&str) -> Parsed<T>) -> Result<Option<T>, Error> {
    text(name).as_deref().map(parse).transpose().map_err(|expectation| {
        let cause = format!("bad value for the input `{name}`: {expectation}");
        Error::usage(cause, "Correct it under `with:` in the workflow.")
    })
}
