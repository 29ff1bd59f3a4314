//! What a registry says about a package.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::{Checkout, Shipment, Skip};
use crate::spec::{Coordinate, Registry, server_name};
use crate::text::secrets::urls::masked;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PackageEvidence {
    pub coordinate: Coordinate,
    pub lookup: Lookup,
    /// How many versions the registry lists, where its answer says.
    pub available_versions: Option<usize>,
    /// The release's files as Python's simple index lists them, if a rule reads them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[serde(deserialize_with = "crate::text::json::literals")]
    pub index_files: Vec<Value>,
    /// Read only for the rules about `server.json`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checkout: Option<Checkout>,
    /// Only for a package that is named by its path. No registry was asked about it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shipment: Option<Shipment>,
}

/// A registry that cannot be read leaves no evidence, so no variant stands for that.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lookup {
    NoPackage,
    NoVersion,
    Found(Release),
}

impl PackageEvidence {
    pub fn new(coordinate: Coordinate, lookup: Lookup, available_versions: Option<usize>) -> Self {
        Self {
            coordinate,
            lookup,
            available_versions,
            index_files: Vec::new(),
            checkout: None,
            shipment: None,
        }
    }

    pub fn release(&self) -> Result<&Release, Skip> {
        match &self.lookup {
            Lookup::Found(release) => Ok(release),
            Lookup::NoPackage | Lookup::NoVersion => Err(Skip::InsufficientData),
        }
    }

    /// For a rule about what only a registry knows.
    pub fn require_published(&self) -> Result<(), Skip> {
        Skip::NotApplicable.when(self.shipment.is_some())
    }

    pub fn resolved_version(&self) -> Option<&str> {
        Some(&self.release().ok()?.version)
    }

    pub fn outcome(&self) -> &'static str {
        match self.lookup {
            Lookup::NoPackage => "not-found",
            Lookup::NoVersion => "version-not-found",
            Lookup::Found(_) => "ok",
        }
    }
}

/// The labels of `project_urls` that can lead to the source, best first, normalised by PEP 753.
const SOURCE_LABELS: [&str; 6] =
    ["source", "sourcecode", "repository", "homepage", "code", "github"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Release {
    pub registry: Registry,
    pub version: String,
    /// The registry's answer: an npm packument, or the JSON of a PyPI release.
    #[serde(deserialize_with = "crate::text::json::literal")]
    pub document: Value,
}

/// The publisher has asked people not to use the release.
pub struct Withdrawal<'e> {
    pub notice: Option<&'e str>,
}

impl Release {
    pub fn description(&self) -> Option<&str> {
        match self.registry {
            Registry::Npm => self.npm_member("description", text),
            Registry::Pypi => self.pypi_text("summary"),
        }
    }

    /// Its first line, since some packages paste in the whole license.
    pub fn license(&self) -> Option<&str> {
        let license = match self.registry {
            Registry::Npm => self
                .npm_member("license", npm_license)
                .or_else(|| self.npm_member("licenses", npm_license)),
            Registry::Pypi => self
                .pypi_text("license_expression")
                .or_else(|| self.pypi_text("license"))
                .or_else(|| self.license_classifier()),
        };
        license?.lines().next()
    }

    /// npm's `{type, url}`, or a list of those.
    pub fn has_license_objects(&self) -> bool {
        let is_object = |license: &Value| npm_license(license).map(|_| !license.is_string());
        self.npm_member("license", is_object).unwrap_or(true)
    }

    /// PyPI's `license` or a classifier, and no `license_expression`.
    pub fn has_free_text_license(&self) -> bool {
        self.pypi_text("license_expression").is_none()
    }

    /// The MCP Registry names that it claims. None for a Python release whose README is not shown.
    pub fn server_names(&self) -> Option<Vec<String>> {
        match self.registry {
            Registry::Npm => {
                Some(Vec::from_iter(self.npm_manifest()["mcpName"].as_str().map(str::to_owned)))
            }
            Registry::Pypi => self.pypi_text("description").map(server_name::claimed_in),
        }
    }

    /// The version's own `package.json`.
    pub fn npm_manifest(&self) -> &Value {
        &self.document["versions"][&self.version]
    }

    pub fn repository_url(&self) -> Option<String> {
        match self.registry {
            Registry::Npm => self.npm_member("repository", |repository| {
                repository_address(text(repository).or_else(|| text(&repository["url"]))?)
            }),
            Registry::Pypi => {
                let links = self.document["info"]["project_urls"].as_object()?;
                SOURCE_LABELS.iter().find_map(|wanted| {
                    let mut labelled = links.iter().filter(|(label, _)| plain(label) == *wanted);
                    labelled.find_map(|(_, link)| repository_address(text(link)?))
                })
            }
        }
    }

    pub fn withdrawal(&self) -> Option<Withdrawal<'_>> {
        let (is_withdrawn, notice) = match self.registry {
            Registry::Npm => {
                let mark = &self.npm_manifest()["deprecated"];
                (Self::is_deprecation(mark), mark)
            }
            Registry::Pypi => {
                let info = &self.document["info"];
                (info["yanked"] == true, &info["yanked_reason"])
            }
        };
        is_withdrawn.then(|| Withdrawal { notice: text(notice) })
    }

    /// Reads npm's `deprecated`. Lifting a deprecation leaves an empty string or `false` behind.
    pub fn is_deprecation(mark: &Value) -> bool {
        *mark == true || mark.as_str().is_some_and(|notice| !notice.is_empty())
    }

    pub fn published_at(&self) -> Option<&str> {
        match self.registry {
            Registry::Npm => text(&self.document["time"][&self.version]),
            Registry::Pypi => {
                let files = self.document["urls"].as_array()?;
                files.iter().filter_map(|file| text(&file["upload_time_iso_8601"])).min()
            }
        }
    }

    /// From the version's own manifest, else from the package as a whole.
    fn npm_member<'e, T>(&'e self, name: &str, read: impl Fn(&'e Value) -> Option<T>) -> Option<T> {
        read(&self.npm_manifest()[name]).or_else(|| read(&self.document[name]))
    }

    /// Old build tools write `UNKNOWN` into a field that was left out.
    fn pypi_text(&self, name: &str) -> Option<&str> {
        text(&self.document["info"][name]).filter(|text| *text != "UNKNOWN")
    }

    fn license_classifier(&self) -> Option<&str> {
        let classifiers = self.document["info"]["classifiers"].as_array()?;
        classifiers
            .iter()
            .filter_map(|classifier| text(classifier)?.strip_prefix("License ::"))
            .filter_map(|path| path.rsplit("::").next().map(str::trim))
            .find(|name| !matches!(*name, "" | "OSI Approved"))
    }
}

fn text(value: &Value) -> Option<&str> {
    value.as_str().map(str::trim).filter(|text| !text.is_empty())
}

/// A string, or one of the older forms: `{type}`, or a list of either.
fn npm_license(license: &Value) -> Option<&str> {
    match license {
        Value::Array(licenses) => licenses.iter().find_map(npm_license),
        _ => text(license).or_else(|| text(&license["type"])),
    }
}

fn plain(label: &str) -> String {
    let is_kept = |c: &char| !c.is_ascii_punctuation() && !c.is_whitespace();
    label.chars().filter(is_kept).collect::<String>().to_lowercase()
}

/// None unless `declared` names a host. Any credential in it is left out.
pub fn repository_address(declared: &str) -> Option<String> {
    let declared = declared.strip_prefix("git+").unwrap_or(declared);
    let url = match declared.split_once("://") {
        Some(("ssh", remote)) => from_ssh(remote)?,
        Some(_) => Url::parse(declared).ok()?,
        None if declared.split_once(':')?.0.contains('@') => from_ssh(declared)?,
        None => return None,
    };
    let shown = masked(&url);
    (matches!(url.scheme(), "https" | "http" | "git") && url.has_host())
        .then(|| shown.strip_suffix(".git").unwrap_or(&shown).to_owned())
}

/// Reads `[user@]host[:port]/path` and `user@host:path`.
fn from_ssh(remote: &str) -> Option<Url> {
    let (authority, path) = remote.split_once('/').unwrap_or((remote, ""));
    let place = authority.rsplit('@').next()?;
    let (host, after_colon) = place.split_once(':').unwrap_or((place, ""));
    let is_port = after_colon.bytes().all(|byte| byte.is_ascii_digit());
    let path = if is_port { path.to_owned() } else { format!("{after_colon}/{path}") };
    let path = path.trim_matches('/');
    Url::parse(&format!("https://{host}/{path}"))
        .ok()
        .filter(|_| !host.is_empty() && !path.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_remote_gives_the_same_address() {
        for declared in [
            "https://example.com/acme/weather",
            "git+https://me:hunter2@example.com/acme/weather.git",
            "git+ssh://git@example.com:2222/acme/weather.git",
            "git+ssh://git@example.com:acme/weather.git",
            "ssh://example.com/acme/weather",
            "git@example.com:acme/weather.git",
        ] {
            assert_eq!(
                repository_address(declared).unwrap(),
                "https://example.com/acme/weather",
                "{declared}"
            );
        }
    }

    #[test]
    fn what_names_no_host_is_no_address() {
        for declared in ["acme/weather", "file:///src", "javascript:x", "https://", "ssh:///a/b"] {
            assert_eq!(repository_address(declared), None, "{declared}");
        }
    }
}
