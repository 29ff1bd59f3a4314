//! What came of packing, installing and starting a package.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Shipment {
    pub format: Format,
    /// The project's manifest from the source root, if it is known.
    pub manifest_path: Option<String>,
    /// The packed `package.json` or `manifest.json`, or the project's `pyproject.toml`.
    #[serde(deserialize_with = "crate::text::json::literal")]
    pub manifest: Value,
    /// What the package asks for: each name with its range or address.
    pub dependencies: BTreeMap<String, String>,
    /// The versions that those came to.
    pub resolved: BTreeMap<String, String>,
    /// The names of the programs that it declares.
    pub programs: Vec<String>,
    /// The one that a user would get.
    pub entry: Option<Program>,
    pub setback: Option<Setback>,
    /// Kept only beside a setback, and only up to a limit.
    pub packed_files: Vec<String>,
    pub source_files: Vec<String>,
    /// The first line on stdout that was no message.
    pub stray_line: Option<String>,
    pub reported_version: Option<String>,
    /// From the server that is built from the source. None if there is none to compare with.
    pub differences: Option<Vec<Difference>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    #[default]
    Npm,
    Python,
    Bundle,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Program {
    pub name: String,
    /// A path in the package, or Python's `module:function`.
    pub target: String,
    pub is_missing: bool,
    /// Of an npm script, up to its first line feed.
    pub first_line: Option<String>,
    /// The script asks by which path it was started.
    pub reads_own_path: bool,
}

/// The step that failed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setback {
    pub step: Step,
    pub cause: String,
    /// The end of its output, without our temporary folders.
    pub output: Vec<String>,
    /// Earlier lines too that speak of an error, in no order.
    pub errors: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Pack,
    Install,
    Start,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Difference {
    /// As in `tool "search"`.
    pub item: String,
    pub code: String,
    pub pointer: String,
    pub message: String,
    pub is_breaking: bool,
}

impl Format {
    pub const ALL: [Self; 3] = [Self::Npm, Self::Python, Self::Bundle];

    /// A pointer into the manifest starts with this name.
    pub fn manifest_name(self) -> &'static str {
        match self {
            Self::Npm => "package.json",
            Self::Python => "pyproject.toml",
            Self::Bundle => "manifest.json",
        }
    }
}

impl Program {
    /// What keeps its first line from starting it on another machine, if anything does.
    pub fn shebang_flaw(&self) -> Option<String> {
        let line = self.first_line.as_ref()?;
        let Some(command) = line.strip_prefix("#!") else {
            let is_hidden = line.trim_start_matches(['\u{feff}', ' ', '\t']).starts_with("#!");
            return Some(if is_hidden { "something before the #!" } else { "no such line" }.into());
        };
        let interpreter = command.split_whitespace().next().unwrap_or_default();
        if command.trim_end_matches('\r').contains('\r') {
            return Some("a line that ends in a bare carriage return".into());
        }
        let is_everywhere = ["/usr/bin/env", "/bin/sh", "/bin/bash"].contains(&interpreter);
        (!is_everywhere)
            .then(|| format!("the interpreter {interpreter}, which other machines lack"))
    }
}
