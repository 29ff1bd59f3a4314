//! What tells one audit from another, and stays the same from run to run.

use std::path::PathBuf;

use url::Url;

use super::workspace::Workspace;
use crate::config::Options;
use crate::config::options::Package;
use crate::config::settings::{Endpoint, Subject};
use crate::report::Report;
use crate::text::Untrusted;
use crate::text::secrets::urls::masked_path;

/// From here up, a system hands out ports at random.
const FIRST_EPHEMERAL_PORT: u16 = 32768;
const LONGEST_SLUG: usize = 60;

/// It keys the comment and the tracking issue.
pub fn lasting_name(subject: &Subject) -> String {
    match subject {
        Subject::Package(Package::Published(it)) => format!("{}:{}", it.registry.as_str(), it.name),
        Subject::Package(Package::Path(path)) if path.is_dir() => {
            format!("package {}", path.display())
        }
        // An archive's name holds its version.
        Subject::Package(Package::Path(path)) => {
            format!("package {}", path.with_file_name("").display())
        }
        Subject::Fleet(_) | Subject::Shards(_) => "servers".to_owned(),
        Subject::Recording { path, .. } => path.display().to_string(),
        Subject::Server(server) | Subject::Both(server, _) => match &server.endpoint {
            Endpoint::Http { url, .. } => url.origin().ascii_serialization() + &masked_path(url),
            Endpoint::Stdio(command) => {
                let folder = command.folder.clone().unwrap_or_default();
                format!("{}\n{}", server.shown.unescaped(), folder.display())
            }
            Endpoint::Script(_) | Endpoint::Catalog(_) => server.shown.unescaped().to_owned(),
        },
    }
}

/// Where a step's servers come from. Their names will not do, since a list grows.
pub fn list_name(options: &Options, workspace: &Workspace) -> String {
    let Options { config, server, fleet, .. } = options;
    let target = server.target.as_ref().map(PathBuf::from);
    let paths = config.path.iter().chain(&target).chain(&fleet.file).chain(&fleet.merge);
    let parts = paths.map(|path| workspace.relative(path)).chain(fleet.only.iter().cloned());
    parts.flat_map(|part| ["\n".to_owned(), part]).collect()
}

/// For code scanning: the same on every runner too, and different for each server.
pub fn category(workspace: &Workspace, subject: &Subject, report: &Report) -> String {
    let name = match subject.server().map(|server| &server.endpoint) {
        Some(Endpoint::Http { url, .. }) => address(url, report),
        _ => {
            let root = workspace.root().to_string_lossy();
            lasting_name(subject).replace(&*root, "").trim().to_owned()
        }
    };
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let slug = words.collect::<Vec<_>>().join("-");
    format!("mcpscore/{slug:.LONGEST_SLUG$}-{:.8}", Untrusted::digest(&name).unescaped())
}

/// The server's own name stands in for a port that changes with every run.
fn address(url: &Url, report: &Report) -> String {
    let port = match url.port() {
        Some(FIRST_EPHEMERAL_PORT..) => {
            let name = report.server_info.as_ref().and_then(|info| info.name.as_ref());
            name.map(|name| name.unescaped().to_owned())
        }
        port => port.map(|port| port.to_string()),
    };
    let path = masked_path(url);
    format!("{}:{}{path}", url.host_str().unwrap_or_default(), port.unwrap_or_default())
}
