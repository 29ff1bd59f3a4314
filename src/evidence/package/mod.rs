//! What a registry says about a package.

mod release;
mod repository;

use serde::{Deserialize, Serialize};

use super::Skip;
use crate::spec::Coordinate;
pub use release::Release;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PackageEvidence {
    pub coordinate: Coordinate,
    pub lookup: Lookup,
    /// How many versions the registry lists, where its answer says.
    pub available_versions: Option<usize>,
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
    pub fn release(&self) -> Result<&Release, Skip> {
        match &self.lookup {
            Lookup::Found(release) => Ok(release),
            Lookup::NoPackage | Lookup::NoVersion => Err(Skip::InsufficientData),
        }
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
