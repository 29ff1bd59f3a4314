//! A server's project: its folder, how the server is reached, and what a job needs to run it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::app::against;
use crate::collect::repository::Repository;
use crate::config::options::{Command, LimitOptions, NamedValue};
use crate::support::{Error, files};

const MOST_OTHERS: usize = 7;

#[derive(Clone, Default)]
pub(super) struct Server {
    pub url: Option<String>,
    /// With a URL, what starts the server. Empty for one that is already running.
    pub command: Vec<String>,
    /// Less likely commands of the same project.
    pub other_commands: Vec<Vec<String>>,
    pub env: Vec<NamedValue>,
    /// It is a package with a program, and not marked private.
    pub is_published: bool,
    /// Its manifest mentions MCP, which decides between two projects in one folder.
    pub names_an_sdk: bool,
    pub toolchain: Toolchain,
    /// Of its project, from here. Empty for this one.
    pub folder: String,
    /// It answers `resources/list` with an error, as one does that lacks its database.
    pub refuses_resources: bool,
    /// The user has named it.
    pub is_given: bool,
    pub limits: LimitOptions,
    pub hints: Hints,
}

/// What the repository says about starting it.
#[derive(Clone, Default)]
pub(super) struct Hints {
    /// Whole commands that run a file of the project.
    pub commands: Vec<Vec<String>>,
    /// What its users put after the program.
    pub arguments: Option<Vec<String>>,
    /// Other such lists, for a server that does not start without. They can hold placeholders.
    pub examples: Vec<Vec<String>>,
    pub required: Vec<String>,
    /// Variables that it reads, and may not need.
    pub mentioned: Vec<String>,
    /// The examples' values that are plain settings, such as a region or a port.
    pub settings: BTreeMap<String, String>,
    /// On loopback.
    pub urls: Vec<String>,
    /// Less sure, since a README may speak of any server.
    pub urls_in_prose: Vec<String>,
    /// Something says that it speaks stdio.
    pub has_stdio: bool,
}

impl Server {
    /// `commands` come likeliest first.
    pub fn run_by(commands: impl IntoIterator<Item = Vec<String>>) -> Self {
        let mut commands = commands.into_iter();
        let command = commands.next().unwrap_or_default();
        Self { command, other_commands: commands.take(MOST_OTHERS).collect(), ..Self::default() }
    }

    /// Whether another commit of it can be built and started, so that it needs no baseline file.
    pub fn has_base(&self, folder: &Folder) -> bool {
        let words = self.command.iter().map(Into::into).collect();
        folder.has_commit && against::runs_the_source(&Command { words, folder: None })
    }
}

#[derive(Clone, Default)]
pub(super) struct Toolchain {
    /// The action that installs it, and that action's input.
    pub setup: Option<(&'static str, Option<(String, String)>)>,
    /// Shell commands that only a fresh runner needs.
    pub bootstrap: Vec<String>,
    /// Commands that install the dependencies and build the server. They need no shell.
    pub prepare: Vec<String>,
    /// The user has named those.
    pub is_given: bool,
    /// The folders of the other packages that those build.
    pub builds_on: Vec<String>,
    /// Variables that it needs, which a server does not inherit.
    pub pass_env: Vec<String>,
    /// The first start can compile or install.
    pub starts_slowly: bool,
    /// The Action's image has all that the server needs.
    pub is_in_image: bool,
}

/// The working directory, and its place in the repository.
pub(super) struct Folder {
    /// The steps down from the repository's root.
    pub steps: Vec<String>,
    pub has_commit: bool,
}

impl Folder {
    pub async fn current() -> Result<Self, Error> {
        let inside =
            files::path_in(&files::repository_root(), Path::new(".")).ok_or_else(|| {
                Error::usage("cannot read the working directory", "Run from the server's folder.")
            })?;
        let root = files::repository_root();
        let has_commit = files::is_root(&root)
            && Repository { root, ..Repository::default() }.has_commit().await;
        Ok(Self { steps: inside.split_terminator('/').map(str::to_owned).collect(), has_commit })
    }

    /// The repository's root, from here.
    pub fn root(&self) -> PathBuf {
        "../".repeat(self.steps.len()).into()
    }

    /// A path from here, as a path from the root.
    pub fn in_repository(&self, name: &str) -> String {
        self.below_root(self.steps.len(), name)
    }

    /// The nearest file of this name, here or above, as a path from the root.
    pub fn nearest(&self, name: &str) -> Option<String> {
        let mut paths = (0..=self.steps.len()).rev().map(|depth| self.below_root(depth, name));
        paths.find(|path| self.root().join(path).is_file())
    }

    /// The input of a setup action that picks the version: a file that pins it, or else `usual`.
    pub fn version(&self, tool: &str, files: &[&str], usual: &str) -> Option<(String, String)> {
        Some(match files.iter().find_map(|name| self.nearest(name)) {
            Some(path) => (format!("{tool}-version-file"), path),
            None => (format!("{tool}-version"), usual.to_owned()),
        })
    }

    fn below_root(&self, depth: usize, name: &str) -> String {
        self.steps[..depth].iter().map(|step| format!("{step}/")).collect::<String>() + name
    }
}

pub(super) fn has(path: &str) -> bool {
    Path::new(path).is_file()
}

/// The paths in a folder, sorted, with forward slashes.
pub(super) fn children(folder: &str) -> Vec<String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<String> =
        entries.map(|entry| format!("{folder}/{}", entry.file_name().display())).collect();
    paths.sort();
    paths
}

/// A JSON or TOML manifest. Null if there is none.
pub(super) fn manifest(name: &str) -> Result<Value, Error> {
    if !has(name) {
        return Ok(Value::Null);
    }
    let text = files::read_text(Path::new(name), "manifest")?;
    let parsed = if name.ends_with(".json") {
        crate::text::json::parse(&text).map_err(|error| error.to_string())
    } else {
        toml::from_str(&text).map_err(|error| error.message().to_owned())
    };
    parsed.map_err(|reason| Error::usage(format!("cannot read {name}: {reason}"), "Correct it."))
}

/// Of a project's programs, the one whose name most suggests an MCP server.
pub(super) fn likeliest<T>(programs: impl IntoIterator<Item = (String, T)>) -> Option<(String, T)> {
    programs.into_iter().min_by_key(|(name, _)| unlikeliness(name))
}

pub(super) fn unlikeliness(name: &str) -> (bool, bool, bool) {
    let is_named = name.contains("mcp") || name.contains("modelcontextprotocol");
    (name.contains("client"), !is_named, !name.contains("server"))
}

pub(super) fn words(line: &str) -> Vec<String> {
    line.split_whitespace().map(str::to_owned).collect()
}

pub(super) fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(ToString::to_string).collect()
}
