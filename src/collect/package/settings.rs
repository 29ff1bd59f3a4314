//! What the settings of npm and pip have in common: variables, ini files and the installed tool.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use ini::{Ini, ParseOption};
use tokio::process::Command;
use url::Url;

use super::PackageError;
use crate::spec::Registry;

const TOOL_TIMEOUT: Duration = Duration::from_secs(30);

/// Where a registry is, and who says so.
pub struct Address {
    pub url: Url,
    /// Completes "set by …".
    pub source: String,
    pub credential: Option<Credential>,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Credential {
    Bearer(String),
    Basic { user: String, password: String },
}

impl Address {
    pub fn parse(text: &str, source: &str) -> Result<Self, PackageError> {
        let url =
            Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        // The text is not quoted: where it is no URL, its password cannot be told from the rest.
        let url = url.ok_or_else(|| {
            PackageError::Setting(format!("the address set by {source} is no http or https URL"))
        })?;
        Ok(Self { url, source: source.to_owned(), credential: None })
    }
}

pub fn no_address(registry: Registry, variable: &str, tool: &str) -> PackageError {
    PackageError::Setting(format!(
        "no registry is set, and no installed {tool} named one; pass {} URL or set {variable}",
        registry.flag()
    ))
}

/// The environment, less the variables that are empty.
pub struct Variables(pub BTreeMap<String, String>);

impl Variables {
    pub fn of_process() -> Self {
        let variables = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        Self(variables.filter(|(_, value)| !value.is_empty()).collect())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.get(name).map(PathBuf::from)
    }

    pub fn home(&self) -> Option<PathBuf> {
        self.path("HOME").or_else(|| self.path("USERPROFILE"))
    }
}

/// A variable that can hold a credential of the audit or of the workflow that runs it.
pub fn is_reserved(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    ["MCPSCORE_", "INPUT_", "ACTIONS_"].iter().any(|prefix| name.starts_with(prefix))
        || matches!(name.as_str(), "GITHUB_TOKEN" | "GH_TOKEN")
}

/// Empty if there is no such file. One that cannot be read is an error, since going on without it
/// could audit a namesake in another registry.
pub fn read_text(path: &Path) -> Result<String, PackageError> {
    let read = std::fs::metadata(path)
        .and_then(|found| if found.is_file() { std::fs::read(path) } else { Ok(Vec::new()) });
    match read {
        Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned()),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(String::new())
        }
        Err(error) => {
            Err(PackageError::Setting(format!("cannot read {}: {error}", path.display())))
        }
    }
}

/// A file in the dialect of Python's `configparser`.
pub fn read_ini(path: &Path) -> Result<Ini, PackageError> {
    let dialect = ParseOption {
        enabled_quote: false,
        enabled_escape: false,
        enabled_indented_mutiline_value: true,
        ..ParseOption::default()
    };
    Ini::load_from_str_opt(&read_text(path)?, dialect).map_err(|error| {
        PackageError::Setting(format!("{} is no ini file: see line {}", path.display(), error.line))
    })
}

/// What an installed tool prints. It runs in an empty directory, so that it loads none of the
/// audited project's code.
pub async fn ask(program: &str, arguments: &[&str], variables: &Variables) -> Option<String> {
    let directory = tempfile::tempdir().ok()?;
    let mut command = Command::new(program);
    for name in variables.0.keys().filter(|name| is_reserved(name)) {
        command.env_remove(name);
    }
    command.args(arguments).current_dir(&directory).stdin(Stdio::null()).kill_on_drop(true);
    // Wide enough that no help text breaks a URL across lines.
    command.env("COLUMNS", "2000");
    let output = tokio::time::timeout(TOOL_TIMEOUT, command.output()).await.ok()?.ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
