//! The text of a new `mcpscore.toml`.

use super::server::Server;
use crate::config::options::Source;

const GATES: &str = r#"
# After a change that you intend: mcpscore --write-baseline mcpscore-baseline.json
[baseline]
path = "mcpscore-baseline.json"

# What the baseline already has fails nothing.
[gate]
fail_on_new = "medium"
fail_on_drift = "breaking"
# min_score = 85
"#;

pub(super) fn text(server: &Server) -> String {
    let mut lines = vec!["[server]".to_owned()];
    lines.extend(server.url.iter().map(|url| format!("url = {}", quoted(url))));
    if !server.command.is_empty() {
        let key = if server.url.is_some() { "start" } else { "command" };
        lines.push(format!("{key} = {}", list(&server.command)));
    }
    if server.toolchain.starts_slowly {
        lines.push("startup_timeout = 900 # seconds, since the first start compiles".to_owned());
    }
    if !server.toolchain.pass_env.is_empty() {
        lines.push(format!("pass_env = {}", list(server.toolchain.pass_env)));
    }
    // A name that is not published yet would fail the audit, or be a stranger's package.
    if let Some(package) = &server.package {
        lines.push(format!("# package = {} # once it is published", quoted(package)));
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
    lines.join("\n") + "\n" + GATES
}

/// A JSON string is also one in TOML and in YAML, and stays on one line.
pub(super) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn list(words: &[impl AsRef<str>]) -> String {
    let words: Vec<String> = words.iter().map(|word| quoted(word.as_ref())).collect();
    format!("[{}]", words.join(", "))
}
