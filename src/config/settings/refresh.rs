//! The command line that repeats an audit and writes its baseline.

use std::ffi::OsString;
use std::path::Path;

use super::server::quoted;
use crate::config::Options;
use crate::files;
use crate::text::{Redactor, Untrusted};

/// `given` is what flags and inputs said: the config speaks for itself. It is to be run where this
/// audit ran, and names variables and headers without their values.
pub(super) fn command(given: &Options, baseline: &Path, redactor: &Redactor) -> Option<Untrusted> {
    if files::is_stdin(baseline) {
        return None;
    }
    let (server, sign_in) = (&given.server, &given.server.sign_in);
    let here = std::env::current_dir().unwrap_or_default();
    let path = |path: &Path| path.strip_prefix(&here).unwrap_or(path).display().to_string();
    let valued = [
        ("--write-baseline", Some(path(baseline))),
        ("--config", given.config.path.as_deref().map(path)),
        ("--ruleset", given.ruleset.map(|ruleset| ruleset.as_str().to_owned())),
        ("--package", given.package.coordinate.as_ref().map(ToString::to_string)),
        ("--servers", given.fleet.file.as_deref().map(path)),
        ("--only", Some(given.fleet.only.join(",")).filter(|names| !names.is_empty())),
        ("--catalog", server.catalog.as_deref().map(path)),
        ("--replay", server.replay.as_deref().map(path)),
        ("--start", server.start.as_ref().map(|start| quoted(&start.words, redactor))),
        ("--client-id", sign_in.client_id.clone()),
        ("--issuer", sign_in.issuer.clone()),
        ("--scope", sign_in.scope.clone()),
        ("--token", server.token.as_ref().map(|_| "…".to_owned())),
    ];
    let switches = [
        ("--no-config", given.config.none),
        ("--security", given.security.enabled == Some(true)),
        ("--oauth", sign_in.oauth),
        ("--client-credentials", sign_in.client_credentials),
    ];
    let valued = (valued.into_iter().filter_map(|(flag, value)| Some((flag, value?))))
        .chain(server.env.iter().map(|variable| ("--env", variable.name.clone())))
        .chain(given.clients.iter().map(|client| ("--client", client.id().to_owned())))
        .chain(server.headers.iter().map(|header| ("--header", format!("{}: …", header.name))));
    let mut words: Vec<OsString> = vec!["mcpscore".into()];
    words.extend(valued.flat_map(|(flag, value)| [flag.into(), value.into()]));
    words.extend(switches.iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag.into()));
    words.extend(server.target.iter().map(OsString::from));
    if let Some(command) = &server.stdio {
        words.push("--stdio".into());
        words.extend(command.iter().cloned());
    }
    Some(redactor.text(&quoted(&words, redactor)))
}
