//! The files in which MCP clients list their servers, such as `.mcp.json` and `.vscode/mcp.json`.
//!
//! They hold commands, so none is ever searched for: the user has to name it.

use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use jsonc_parser::Scanner;
use jsonc_parser::tokens::Token;
use serde_json::Value;

use super::masking;
use super::options::{FleetOptions, MemberOptions, NamedValue, ServerOptions, ServerTable};
use super::values::{self, Parsed};
use super::variables::{Context, Variables};
use crate::support::{Console, Error, files};
use crate::text::json;

const LISTS: [&str; 3] = ["/mcpServers", "/servers", "/mcp/servers"];
const URL_KEYS: [&str; 3] = ["url", "serverUrl", "httpUrl"];
/// A file in one of these belongs to the folder above.
const CLIENT_FOLDERS: [&str; 5] = [".vscode", ".cursor", ".gemini", ".roo", ".claude"];
const MOST_NESTED_DEFAULTS: usize = 8;

type Listed = (String, Result<ServerTable, Error>);

impl FleetOptions {
    /// Makes members of the servers in `bytes`, which are one version of `file`.
    pub fn take_in(&mut self, bytes: &[u8], variables: &Variables, console: &Console) {
        let Some(path) = self.file.take() else { return };
        let text = files::decode(bytes, &path, "server list");
        let listed = text.and_then(|text| parse(&path, &text, Context { variables, console }));
        // An entry that is set up wrongly was never audited.
        for (name, table) in listed.into_iter().flatten() {
            self.members.extend(table.map(|table| MemberOptions { name, table }));
        }
    }
}

/// Each server that is not disabled, by name. A fault in one entry is that server's alone.
pub(super) fn parse(path: &Path, content: &str, context: Context) -> Result<Vec<Listed>, Error> {
    let unusable = |fault: String| {
        let next_step = "Name a file with an `mcpServers` or `servers` object. \
                         Saved listings go to --catalog.";
        Error::usage(format!("cannot use the server list {}: {fault}", path.display()), next_step)
    };
    let document =
        parse_jsonc(content).map_err(|error| unusable(format!("not valid JSON: {error}")))?;
    let lists = LISTS.iter().filter_map(|pointer| document.pointer(pointer)?.as_object());
    let workspace = workspace(path);
    let placeholders = Placeholders { workspace: &workspace, context };
    let mut servers = Vec::new();
    for (name, entry) in lists.flatten() {
        if entry["disabled"] == true || entry["enabled"] == false {
            continue;
        }
        let name = values::server_name(name).map_err(unusable)?;
        let server = server(entry, &placeholders).map_err(|fault| {
            let next_step = "Correct the entry, or pick the other servers with --only.";
            Error::usage(format!("in {}: {fault}", path.display()), next_step)
        });
        servers.push((name, server.map(|server| ServerTable { server, ..Default::default() })));
    }
    if servers.is_empty() {
        return Err(unusable("it lists no server that is enabled".to_owned()));
    }
    Ok(servers)
}

/// JSON with comments and trailing commas, as editors write it. They become spaces, so that the
/// reader of all outside JSON takes the rest, and its errors keep their line.
pub fn parse_jsonc(text: &str) -> serde_json::Result<Value> {
    let text = json::without_lone_surrogates(text);
    let mut scanner = Scanner::new(&text, &Default::default());
    let (mut extras, mut comma) = (Vec::new(), None);
    while let Ok(Some(token)) = scanner.scan() {
        let span = scanner.token_start()..scanner.token_end();
        match token {
            Token::CommentLine(_) | Token::CommentBlock(_) => extras.push(span),
            Token::CloseBrace | Token::CloseBracket => extras.extend(comma.take()),
            other => comma = matches!(other, Token::Comma).then_some(span),
        }
    }
    extras.sort_by_key(|span| span.start);
    let mut plain = text.to_string();
    for span in extras.into_iter().rev() {
        plain.replace_range(span.clone(), &text[span].replace(|it| it != '\n', " "));
    }
    json::parse(&plain)
}

fn workspace(file: &Path) -> PathBuf {
    let file = std::path::absolute(file).unwrap_or_else(|_| file.into());
    let folder = file.parent().unwrap_or(&file);
    let is_of_client = CLIENT_FOLDERS.iter().any(|name| folder.ends_with(name));
    folder.parent().filter(|_| is_of_client).unwrap_or(folder).to_owned()
}

fn server(entry: &Value, placeholders: &Placeholders) -> Parsed<ServerOptions> {
    let optional = |key: &str| {
        let value = entry.get(key).filter(|value| !value.is_null());
        value.map(|value| text(value, key, placeholders)).transpose()
    };
    let url_key = URL_KEYS.into_iter().find(|key| entry[key].is_string());
    match (url_key.map(optional).transpose()?.flatten(), optional("command")?) {
        (Some(url), None) => {
            values::url(&url).map_err(|expectation| format!("bad `url`: {expectation}"))?;
            let headers = named_values(entry, "headers", placeholders)?;
            Ok(ServerOptions { target: Some(url.trim().into()), headers, ..Default::default() })
        }
        (None, Some(program)) => {
            let mut words = vec![program.into()];
            if !entry["args"].is_null() {
                for word in entry["args"].as_array().ok_or("`args` is not an array")? {
                    words.push(text(word, "args", placeholders)?.into());
                }
            }
            let within = |path: String| placeholders.workspace.join(path);
            let from_file = optional("envFile")?.map(|path| env_file(&within(path))).transpose()?;
            let own = named_values(entry, "env", placeholders)?;
            Ok(ServerOptions {
                stdio: Some(words),
                stdio_folder: Some(optional("cwd")?.map_or(placeholders.workspace.into(), within)),
                env: [from_file.unwrap_or_default(), own].concat(),
                ..ServerOptions::default()
            })
        }
        _ => Err("a server has either a `url` or a `command`".to_owned()),
    }
}

fn text(value: &Value, key: &str, placeholders: &Placeholders) -> Parsed<String> {
    match value {
        Value::String(text) => placeholders.fill(text).map_err(|fault| format!("`{key}`: {fault}")),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => Err(format!("`{key}` holds a value that is not text")),
    }
}

fn named_values(entry: &Value, key: &str, placeholders: &Placeholders) -> Parsed<Vec<NamedValue>> {
    if entry[key].is_null() {
        return Ok(Vec::new());
    }
    let members = entry[key].as_object().ok_or_else(|| format!("`{key}` is not an object"))?;
    let set = members.iter().filter(|(_, value)| !value.is_null());
    set.map(|(name, value)| Ok(NamedValue::literal(name, &text(value, key, placeholders)?)))
        .collect()
}

/// Lines of `NAME=VALUE`.
fn env_file(path: &Path) -> Parsed<Vec<NamedValue>> {
    let content = files::bytes(path)
        .map_err(|error| error.to_string())
        .and_then(|bytes| crate::text::decode(&bytes).map_err(|error| error.to_string()))
        .map_err(|error| format!("cannot read the `envFile` {}: {error}", path.display()))?;
    let lines = content.lines().map(str::trim).filter(|line| !line.starts_with('#'));
    let pairs = lines.filter_map(|line| line.trim_start_matches("export ").split_once('='));
    let variables = pairs.map(|(name, value)| {
        let value = value.trim();
        let quoted =
            ['"', '\''].iter().find_map(|mark| value.strip_prefix(*mark)?.rsplit_once(*mark));
        let (value, _) = quoted.or(value.split_once(" #")).unwrap_or((value, ""));
        NamedValue::literal(name.trim(), value)
    });
    Ok(variables.collect())
}

/// Fills in the `${...}` of a file.
struct Placeholders<'a> {
    /// Absolute.
    workspace: &'a Path,
    context: Context<'a>,
}

impl Placeholders<'_> {
    /// What a variable holds is never expanded again.
    fn fill(&self, text: &str) -> Parsed<String> {
        let (mut filled, mut rest) = (String::new(), text);
        while let Some((before, opened)) = rest.split_once("${") {
            let end = closing_brace(opened).ok_or("a `${` is never closed")?;
            filled += before;
            filled += &self.value(&opened[..end])?;
            rest = &opened[end + 1..];
        }
        Ok(filled + rest)
    }

    fn value(&self, inner: &str) -> Parsed<String> {
        let (name, default) = match inner.split_once(":-") {
            Some((name, default)) => (name, Some(default)),
            None => (inner, None),
        };
        let name = match name {
            "workspaceFolder" | "workspaceRoot" => return Ok(self.workspace.display().to_string()),
            "workspaceFolderBasename" => {
                return Ok(self.workspace.file_name().unwrap_or_default().display().to_string());
            }
            "pathSeparator" | "/" => return Ok(MAIN_SEPARATOR_STR.to_owned()),
            "userHome" if cfg!(windows) => "USERPROFILE",
            "userHome" => "HOME",
            name => name.strip_prefix("env:").unwrap_or(name),
        };
        if name.contains(':') {
            return Err(format!(
                "only an editor can fill in ${{{name}}}; write ${{env:NAME}} and set that variable"
            ));
        }
        let value = self.context.variables.get(name).map(|it| it.to_string_lossy().into_owned());
        match (value.filter(|value| !value.is_empty() || default.is_none()), default) {
            (Some(value), _) => {
                masking::hide_variable(name, &value, self.context.redactor());
                Ok(value)
            }
            (None, Some(default)) if default.matches("${").count() > MOST_NESTED_DEFAULTS => {
                Err("its defaults are nested too deeply".to_owned())
            }
            (None, Some(default)) => self.fill(default),
            (None, None) => Err(format!("the environment variable {name} is not set")),
        }
    }
}

fn closing_brace(opened: &str) -> Option<usize> {
    let mut depth = 1;
    opened.find(|character| {
        depth += i32::from(character == '{') - i32::from(character == '}');
        depth == 0
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_trailing_commas_go_and_strings_stay() {
        let text = "{ // it's \"odd\n \"a\": [\"http://x/*y*/,]\\\"\", /* , */ ], /* é\n */ }";
        assert_eq!(parse_jsonc(text).unwrap(), serde_json::json!({"a": ["http://x/*y*/,]\""]}));
        assert_eq!(parse_jsonc("/*\n*/ {\n\"a\" 1}").unwrap_err().line(), 3);
    }
}
