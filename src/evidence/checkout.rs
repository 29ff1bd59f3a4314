//! What the repository says about the server: its MCP Registry entry, and its package's manifest.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Field, Skip, Subject};
use crate::spec::Registry;

/// Pointers into the entry start with this, which sets them apart from those into a greeting.
pub const SERVER_JSON_POINTER: &str = "/server.json";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Checkout {
    pub server_json: Option<ServerJson>,
    pub manifest: Option<Manifest>,
    /// The audited server is built from this source, and is no deployment or published release.
    pub runs_server: bool,
    /// No server is audited beside the package.
    pub is_package_alone: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ServerJson {
    /// From the source root.
    pub path: String,
    #[serde(deserialize_with = "crate::text::json::literal")]
    pub document: Value,
    /// Why there is no document.
    pub flaw: Option<String>,
}

/// A `package.json` or `pyproject.toml`, which can be ahead of every release.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub registry: Registry,
    pub name: String,
    pub version: Option<String>,
    /// The Registry names that it claims. None if they could not be read.
    pub server_names: Option<Vec<String>>,
    pub is_beside_server_json: bool,
}

impl Checkout {
    /// `searched` is None where the repository was never looked at.
    pub fn with_server_json(searched: Option<&Self>) -> Result<(&Self, &ServerJson), Skip> {
        let checkout = searched.ok_or(Skip::InsufficientData)?;
        Ok((checkout, checkout.server_json.as_ref().ok_or(Skip::NotApplicable)?))
    }
}

impl ServerJson {
    pub fn root(&self, subject: Subject) -> Result<Field<'_>, Skip> {
        Skip::InsufficientData.when(self.flaw.is_some())?;
        Ok(Field::new(subject, SERVER_JSON_POINTER, Some(&self.document)))
    }
}
