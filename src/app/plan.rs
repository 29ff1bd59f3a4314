//! Turns a server's settings into the plan that reaches it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::collect::{ServerPlan, Target};
use crate::config::Settings;
use crate::config::options::Command;
use crate::config::settings::{Endpoint, ServerSettings};
use crate::evidence::Need;
use crate::report::FailOn;
use crate::support::{Error, Exit, files};
use crate::transport::Launch;

const VENV_PYTHON: &str = if cfg!(windows) { r"Scripts\python.exe" } else { "bin/python" };

/// Where a server's evidence comes from.
pub(super) enum Source<'s> {
    Live(Box<ServerPlan>),
    Catalog(&'s Path),
}

pub(super) fn of_server<'s>(
    server: &'s ServerSettings,
    settings: &Settings,
) -> Result<Source<'s>, Error> {
    let launch = |command: &Command| launch(command, server);
    let target = match &server.endpoint {
        Endpoint::Http { url, start } => {
            Target::Http { url: url.clone(), start: start.as_ref().map(launch) }
        }
        Endpoint::Stdio(command) => Target::Stdio(launch(command)),
        Endpoint::Script(path) => {
            let active = std::env::var_os("VIRTUAL_ENV").filter(|path| !path.is_empty());
            Target::Stdio(launch(&script_command(path, active.map(PathBuf::from))?))
        }
        Endpoint::Catalog(path) => return Ok(Source::Catalog(path)),
    };
    let (limits, mut needs) = (settings.limits, settings.policy.needs());
    // That gate must not pass for want of a look.
    needs.extend((settings.thresholds.fail_on == Some(FailOn::Harm)).then_some(Need::HiddenApps));
    Ok(Source::Live(Box::new(ServerPlan {
        target,
        headers: server.headers.clone(),
        limits,
        needs,
        is_compared: settings.is_compared,
    })))
}

pub(super) fn launch(command: &Command, server: &ServerSettings) -> Launch {
    Launch::of(&command.words, command.folder.as_deref(), server.environment.clone(), server.user)
}

/// `active` is the virtual environment that the user has entered.
pub(super) fn script_command(path: &Path, active: Option<PathBuf>) -> Result<Command, Error> {
    let unusable = |fault: &str, next_step: &str| {
        Error::new(Exit::Unreachable, format!("the target '{}' {fault}", path.display()), next_step)
    };
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let interpreter = match extension.to_str() {
        Some("py") => project_python(&absolute(path), active),
        Some("js") => "node".into(),
        _ => {
            let next_step = "Start a URL with http:// or https://. \
                             Run any other server with --stdio COMMAND, and a package with --package.";
            return Err(unusable("is not a URL, a .py file or a .js file", next_step));
        }
    };
    if !path.is_file() {
        return Err(unusable("was not found", "Check the path, and build the server first."));
    }
    Ok(Command { words: vec![interpreter, path.into()], folder: None })
}

/// The active virtual environment's Python, else that of one beside or above the script, else PATH's.
fn project_python(script: &Path, active: Option<PathBuf>) -> OsString {
    let nearby = files::up_to_repository_root(script.parent().unwrap_or(script))
        .flat_map(|folder| [folder.join(".venv"), folder.join("venv")]);
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let on_path = std::env::split_paths(&search_path).map(|folder| folder.join("python3"));
    let environments = active.into_iter().chain(nearby).map(|folder| folder.join(VENV_PYTHON));
    environments.chain(on_path).find(|python| python.is_file()).map_or("python".into(), Into::into)
}

fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.into())
}
