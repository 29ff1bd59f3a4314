//! Which package to audit, and where its metadata is read.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;

use serde_json::json;
use url::Url;

use super::declare::{self, Kind, Show, options};
use super::kinds::{URL, list_of, string, text};
use crate::config::table::Entry;
use crate::config::values::Parsed;
use crate::config::{masking, values};
use crate::spec::Coordinate;
use crate::support::Error;
use crate::text::Redactor;

const ARCHIVES: [&str; 4] = [".tgz", ".tar.gz", ".whl", ".mcpb"];

const SHOWN: Show<Words> = Show::Each(|words, redactor| {
    let command = [&["entry".into()], &words.0[..]].concat();
    vec![masking::quoted(masking::shown(&command, None, redactor).split_off(1))]
});
const PACKAGE: Kind<Package> =
    text(Package::parse).read(|entry| match entry.parse(Package::parse)? {
        Package::Path(_) => entry.path().map(Package::Path),
        published => Ok(published),
    });
const WORDS: Kind<Words> =
    Kind::new(Words::parse, || json!({"anyOf": [string(), list_of(string())]})).read(|entry| {
        let word = |it: &Entry| it.text().map(OsString::from);
        if entry.is_array() { entry.each("", word).map(Words) } else { entry.parse(Words::parse) }
    });

#[derive(Clone)]
pub enum Package {
    /// Only its metadata is read.
    Published(Coordinate),
    /// A project's folder or an archive, which is installed and started.
    Path(PathBuf),
}

/// There may be none.
#[derive(Clone)]
pub struct Words(pub Vec<OsString>);

options! {
    #[derive(clap::Args)]
    pub struct PackageOptions {
        /// Pack, install and start a project's folder or an archive; or read npm:NAME[@VERSION] or pypi:NAME[==VERSION]
        #[arg(id = "package", long, value_name = "PATH|COORDINATE", value_parser = Package::parse)]
        pub named: Option<Package> = PACKAGE.key("package").input("package").repeated("--package"),
        /// The arguments of the installed entry [default: those after the script in the server's command]
        #[arg(long = "package-args", value_name = "WORDS", value_parser = Words::parse, allow_hyphen_values = true)]
        pub arguments: Option<Words> = WORDS.show(SHOWN).key("package_args").input("package-args").repeated("--package-args"),
    }
}

options! {
    #[derive(clap::Args)]
    pub struct RegistryOptions {
        /// The npm registry to read [default: the one that npm uses]
        #[arg(long, value_name = "URL")]
        pub npm_registry: Option<String> = URL.key("npm").repeated("--npm-registry"),
        /// The Python package index to read [default: the one that pip uses]
        #[arg(long, value_name = "URL")]
        pub pypi_index: Option<String> = URL.key("pypi").repeated("--pypi-index"),
    }
}

impl Package {
    fn parse(text: &str) -> Parsed<Self> {
        let path = PathBuf::from(text.trim());
        let is_archive = ARCHIVES.iter().any(|end| text.trim().to_ascii_lowercase().ends_with(end));
        match values::coordinate(text) {
            Ok(coordinate) => Ok(Self::Published(coordinate)),
            Err(_) if text.trim().starts_with('.') || path.has_root() || is_archive => {
                Ok(Self::Path(path))
            }
            Err(fault) if text.contains(':') => Err(fault),
            Err(fault) => Err(format!("{fault}, and a folder as ./NAME")),
        }
    }
}

impl fmt::Display for Package {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Published(coordinate) => coordinate.fmt(formatter),
            Self::Path(path) => path.display().fmt(formatter),
        }
    }
}

impl Words {
    fn parse(text: &str) -> Parsed<Self> {
        if text.trim().is_empty() { Ok(Self(Vec::new())) } else { values::command(text).map(Self) }
    }
}

impl PackageOptions {
    pub fn ships(&self) -> bool {
        matches!(self.named, Some(Package::Path(_)))
    }

    /// Whether `new` shows less of the package.
    pub fn is_more_than(&self, new: &Self) -> bool {
        (self.named.is_some() && new.named.is_none()) || (self.ships() && !new.ships())
    }
}

impl RegistryOptions {
    /// Of npm, and of Python.
    pub fn addresses(&self, redactor: &Redactor) -> Result<[Option<Url>; 2], Error> {
        let address = |flag: &str, text: &Option<String>| {
            let url = text.as_deref().map(values::url).transpose().map_err(|expectation| {
                Error::usage(format!("bad {flag}: {expectation}"), "Give the registry's base URL.")
            })?;
            url.iter().for_each(|url| masking::hide_url(url, redactor));
            Ok::<_, Error>(url)
        };
        Ok([
            address("--npm-registry", &self.npm_registry)?,
            address("--pypi-index", &self.pypi_index)?,
        ])
    }
}
