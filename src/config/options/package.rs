//! Which package to audit, and where its metadata is read.

use crate::config::table::{Read, Table};
use crate::config::values::{self, Parsed};
use crate::spec::Coordinate;

#[derive(Clone, Default, clap::Args)]
pub struct PackageOptions {
    /// Audit a published package: npm:NAME[@VERSION] or pypi:NAME[==VERSION]
    #[arg(id = "package", long, value_name = "COORDINATE", value_parser = coordinate)]
    pub coordinate: Option<Coordinate>,
    /// The npm registry to read [default: the one that npm uses]
    #[arg(long, value_name = "URL")]
    pub npm_registry: Option<String>,
    /// The Python package index to read [default: the one that pip uses]
    #[arg(long, value_name = "URL")]
    pub pypi_index: Option<String>,
}

pub(super) fn coordinate(text: &str) -> Parsed<Coordinate> {
    text.parse::<Coordinate>().map_err(|error| error.to_string())
}

impl PackageOptions {
    pub(super) fn over(self, lower: Self) -> Self {
        Self {
            coordinate: self.coordinate.or(lower.coordinate),
            npm_registry: self.npm_registry.or(lower.npm_registry),
            pypi_index: self.pypi_index.or(lower.pypi_index),
        }
    }

    pub(super) fn read_registries(table: &mut Table) -> Read<Self> {
        let address = |text: &str| values::url(text).map(|_| text.to_owned());
        Ok(Self {
            coordinate: None,
            npm_registry: table.value("npm", address)?,
            pypi_index: table.value("pypi", address)?,
        })
    }
}
