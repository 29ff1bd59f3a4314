//! The manifests of npm and PyPI packages.

use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use serde_json::Value;

use crate::evidence::Manifest;
use crate::spec::{Registry, server_name};
use crate::support::read_within;
use crate::text;

const DEEPEST: usize = 5;
const NPM: &str = "package.json";
const PYTHON: &str = "pyproject.toml";

/// The one manifest below `root` that declares the package.
pub fn declaring(root: &Path, registry: Registry, name: &str) -> Option<PathBuf> {
    let file_name = if registry == Registry::Npm { NPM } else { PYTHON };
    let walk = WalkBuilder::new(root)
        .max_depth(Some(DEEPEST))
        .require_git(false)
        .filter_entry(|entry| entry.file_name() != "node_modules")
        .build();
    let manifests = walk.flatten().filter(|entry| entry.file_name() == file_name);
    let mut declaring = manifests.map(ignore::DirEntry::into_path).filter(|path| {
        read(root, path).is_some_and(|manifest| registry.is_same_name(&manifest.name, name))
    });
    declaring.next().filter(|_| declaring.next().is_none())
}

pub(super) fn all_in(folder: &Path) -> [PathBuf; 2] {
    [NPM, PYTHON].map(|name| folder.join(name))
}

/// A JSON or TOML file, by its name.
pub fn document(root: &Path, path: &Path) -> Option<Value> {
    let text = read_within(root, path)?;
    if path.extension()? == "json" {
        text::json::parse(&text).ok()
    } else {
        toml::from_str(&text).ok()
    }
}

/// None unless it names a package.
pub(super) fn read(root: &Path, path: &Path) -> Option<Manifest> {
    let document = document(root, path)?;
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let (registry, table, server_names) = if path.ends_with(NPM) {
        (Registry::Npm, &document, Some(Vec::from_iter(text(&document["mcpName"]))))
    } else {
        let tables = [&document["project"], &document["tool"]["poetry"]];
        let table = tables.into_iter().find(|table| table["name"].is_string())?;
        let readme = readme(root, path.parent()?, &table["readme"]);
        (Registry::Pypi, table, readme.as_deref().map(server_name::claimed_in))
    };
    let (name, version) = (text(&table["name"])?, text(&table["version"]));
    Some(Manifest { registry, name, version, server_names, is_beside_server_json: false })
}

fn readme(root: &Path, folder: &Path, declared: &Value) -> Option<String> {
    match declared.as_str().or(declared["file"].as_str()) {
        Some(file) => read_within(root, &folder.join(file)),
        None => declared["text"].as_str().map(str::to_owned),
    }
}
