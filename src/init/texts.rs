//! The texts of a new `mcpscore.toml` and of a new workflow.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::project::{Folder, Server};
use crate::config::ConfigFile;
use crate::config::options::{LimitOptions, Source};
use crate::report::RESOURCES_ARE_LISTED;
use crate::support::{Error, files};

const WITHOUT_RESOURCES: &str = "resources/list fails here, so resources are not gated. \
    Once the server has its real service, remove this.";

const BASE: &str = r#"
# Each run also builds and starts the commit that the change builds on, and compares the two.
[baseline]
against = "auto"
"#;

const FILE: &str = r#"
# After a change that you intend: mcpscore --write-baseline mcpscore-baseline.json
[baseline]
path = "mcpscore-baseline.json"
"#;

const GATES: &str = r#"
# Red only if a change would hurt a user. What the baseline already has fails nothing.
[gate]
fail_on_new = "harm"
fail_on_drift = "breaking"
# min_score = 85
"#;

const AUDIT_JOB: &str = "  audit:
    runs-on: ubuntu-latest
    permissions:
      contents: read # the checkout, and the base commit
      pull-requests: write # the comment
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
";

pub(super) fn config(server: &Server, has_base: bool) -> String {
    let mut lines = vec!["[server]".to_owned()];
    lines.extend(server.url.iter().map(|url| format!("url = {}", quoted(url))));
    if !server.command.is_empty() {
        let key = if server.url.is_some() { "start" } else { "command" };
        lines.push(format!("{key} = {}", list(&server.command)));
    }
    if has_base && !server.toolchain.prepare.is_empty() {
        lines.push(format!("build = {}", list(&server.toolchain.prepare)));
    }
    let LimitOptions { timeout, startup_timeout, deadline } = server.limits;
    for (key, limit) in
        [("timeout", timeout), ("startup_timeout", startup_timeout), ("deadline", deadline)]
    {
        lines.extend(limit.map(|it| format!("{key} = {}", it.as_secs_f64())));
    }
    if server.toolchain.starts_slowly && startup_timeout.is_none() {
        lines.push("startup_timeout = 900 # seconds, since the first start compiles".to_owned());
    }
    if !server.toolchain.pass_env.is_empty() {
        lines.push(format!("pass_env = {}", list(&server.toolchain.pass_env)));
    }
    if server.is_published {
        let folder = quoted(if server.folder.is_empty() { "." } else { &server.folder });
        lines.push(format!("package = {folder} # also pack it, install it and start that"));
    }
    if !server.env.is_empty() {
        lines.push("\n[server.env]".to_owned());
    }
    for (at, variable) in server.env.iter().enumerate() {
        let value = match &variable.source {
            _ if server.env[at + 1..].iter().any(|later| later.name == variable.name) => continue,
            Source::Literal(value) => quoted(value),
            Source::Variable(name) => format!("{{ env = {} }}", quoted(name)),
        };
        lines.push(format!("{} = {value}", quoted(&variable.name)));
    }
    if server.refuses_resources {
        lines.push(format!("\n# {WITHOUT_RESOURCES}\n[rules]\n{RESOURCES_ARE_LISTED} = \"off\""));
    }
    lines.join("\n") + "\n" + if has_base { BASE } else { FILE } + GATES
}

/// A JSON string is also one in TOML and in YAML, and stays on one line.
pub(super) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn list(words: &[String]) -> String {
    format!("[{}]", Vec::from_iter(words.iter().map(|word| quoted(word))).join(", "))
}

/// Each server's folder has a workflow of its own.
pub(super) fn workflow_path(folder: &Folder) -> Result<PathBuf, Error> {
    if folder.in_repository("").contains("${{") {
        let cause = "a workflow would read this folder's name as an expression";
        return Err(Error::usage(cause, "Rename the folder."));
    }
    Ok(folder.root().join(format!(".github/workflows/{}.yml", name(folder))))
}

pub(super) fn workflow(
    server: &Server,
    folder: &Folder,
    config: &ConfigFile,
    runs_plan: bool,
) -> String {
    let (name, branch) = (name(folder), scalar(&default_branch(folder)));
    format!(
        "name: {name}\n\non:\n  pull_request:\n  push:\n    branches: [{branch}]\n\n\
         permissions: {{}}\n\njobs:\n{AUDIT_JOB}{}{}",
        toolchain_steps(server, folder, config),
        audit_step(server, folder, config, runs_plan),
    )
}

fn name(folder: &Folder) -> String {
    let words = ["mcpscore"].into_iter().chain(folder.steps.iter().map(String::as_str));
    words.collect::<Vec<_>>().join("-").replace(|c: char| !c.is_alphanumeric(), "-")
}

fn default_branch(folder: &Folder) -> String {
    let git = folder.root().join(".git");
    let named = |file: &str, prefix: &str| {
        Some(files::read_lossy(git.join(file)).ok()?.trim().strip_prefix(prefix)?.to_owned())
    };
    let is_master = named("HEAD", "ref: refs/heads/").is_some_and(|branch| branch == "master")
        || (git.join("refs/heads/master").exists() && !git.join("refs/heads/main").exists());
    named("refs/remotes/origin/HEAD", "ref: refs/remotes/origin/")
        .unwrap_or_else(|| if is_master { "master" } else { "main" }.to_owned())
}

fn toolchain_steps(server: &Server, folder: &Folder, config: &ConfigFile) -> String {
    let toolchain = &server.toolchain;
    let mut steps = String::new();
    if let Some((action, inputs)) = &toolchain.setup {
        steps += &format!("      - uses: {action}\n");
        steps +=
            &mapping("with", inputs.iter().map(|(name, value)| (name.as_str(), scalar(value))));
    }
    let prepare = toolchain.prepare.iter().filter(|_| config.options.server.build.is_empty());
    for command in toolchain.bootstrap.iter().chain(prepare) {
        steps += &format!("      - run: {command}\n");
        if !folder.steps.is_empty() {
            steps += &format!("        working-directory: {}\n", scalar(&folder.steps.join("/")));
        }
    }
    steps
}

fn audit_step(server: &Server, folder: &Folder, config: &ConfigFile, runs_plan: bool) -> String {
    let url = server.url.as_deref().and_then(|url| url::Url::parse(url).ok());
    let is_local = url.as_ref().is_some_and(crate::support::is_loopback);
    let is_remote = server.command.is_empty() && !is_local;
    let entry = if is_remote || server.toolchain.is_in_image { "action" } else { "action/host" };
    let reminder = if is_local && server.command.is_empty() {
        "      # Start the server in a step here, or give `start` under [server] in the config.\n"
    } else {
        ""
    };
    let mut inputs =
        vec![("config", scalar(&folder.in_repository(&config.path.to_string_lossy())))];
    if !folder.steps.is_empty() {
        inputs.push(("source", scalar(&folder.steps.join("/"))));
    }
    if runs_plan {
        inputs.push(("security", "true".to_owned()));
    }
    let passed_on = server.env.iter().filter_map(|variable| variable.source.variable());
    let passed_on = passed_on.chain(config.options.security.variables());
    let is_secret_name = |name: &&str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let secrets: BTreeSet<&str> =
        passed_on.filter(is_secret_name).chain(is_remote.then_some("MCPSCORE_TOKEN")).collect();
    // GitHub allows no secret whose name starts with GITHUB_.
    let secret = |name: &str| format!("${{{{ secrets.{} }}}}", name.replacen("GITHUB_", "GH_", 1));
    format!(
        "{reminder}      - uses: mcpscore/{entry}@v1\n{}{}",
        mapping("with", inputs),
        mapping("env", secrets.into_iter().map(|name| (name, secret(name))))
    )
}

/// A key of a step. Nothing if it has no entries.
fn mapping<'a>(key: &str, entries: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let lines: String =
        entries.into_iter().map(|(name, value)| format!("          {name}: {value}\n")).collect();
    if lines.is_empty() { lines } else { format!("        {key}:\n{lines}") }
}

/// Quoted unless YAML is sure to read it as this string.
fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "./_-".contains(c))
        && !["true", "false", "null"].contains(&text.to_ascii_lowercase().as_str());
    if is_plain { text.to_owned() } else { quoted(text) }
}
