//! The parts of a `[smoke]` table that name calls: steps, cases and boundaries.

use serde_json::{Value, json};

use super::kinds::{choice, list_of, map_of, string};
use super::steps::{json_pointer, keys, required};
use crate::checks::{FetchTool, FileTools, Named, ScriptStep, ScriptedCase};
use crate::config::table::{Entry, Read};
use crate::config::values;

const POLICIES: [(&str, bool); 2] = [("allowlist", true), ("deny-private", false)];

pub(super) fn steps(list: &Entry) -> Read<Vec<ScriptStep>> {
    list.each("expected an array of tables, each with a `tool`", step)
}

fn step(entry: &Entry) -> Read<ScriptStep> {
    let [tool, arguments, capture, expect, contains, error] =
        keys(entry, ["tool", "arguments", "capture", "expect", "contains", "error"])?;
    let captured = |it: &Entry| {
        if !it.key.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)) {
            return Err(it.problem("name it with letters, digits, _ and -"));
        }
        Ok((it.key.to_owned(), it.parse(json_pointer)?))
    };
    if let Some(table) = &expect {
        table.members(|it| {
            json_pointer(it.key).map_err(|expected| it.problem(&format!("as its key, {expected}")))
        })?;
    }
    let object = |it: Option<Entry>| {
        it.map(|it| it.json_object()).transpose().map(Option::unwrap_or_default)
    };
    Ok(ScriptStep {
        named: named(&required(tool, entry, "tool")?)?,
        arguments: object(arguments)?,
        capture: capture.map(|it| it.members(captured)).transpose()?.unwrap_or_default(),
        expect: object(expect)?,
        contains: contains.map(|it| it.parse(values::not_blank)).transpose()?,
        wants_error: error.map(|it| it.parse(values::switch)).transpose()?.unwrap_or_default(),
    })
}

pub(super) fn cases(list: &Entry) -> Read<Vec<ScriptedCase>> {
    list.each("write each as [[smoke.cases]]", |entry| {
        let [name, listed] = keys(entry, ["name", "steps"])?;
        let name = required(name, entry, "name")?.parse(values::not_blank)?;
        let listed = required(listed, entry, "steps")?;
        match steps(&listed)? {
            steps if steps.is_empty() => Err(listed.problem("expected at least one step")),
            steps => Ok(ScriptedCase { name, steps }),
        }
    })
}

pub(super) fn filesystem(entry: &Entry) -> Read<FileTools> {
    let names = [
        "read_tool",
        "read_path_argument",
        "write_tool",
        "write_path_argument",
        "write_content_argument",
    ];
    let [read, read_path, write, write_path, content] = keys(entry, names)?;
    if read.is_none() && write.is_none() {
        return Err(entry.problem("give `read_tool`, `write_tool` or both"));
    }
    let tool = |tool: Option<Entry>, path| {
        tool.map(|it| Ok((named(&it)?, argument(path, "path")?))).transpose()
    };
    Ok(FileTools {
        read: tool(read, read_path)?,
        write: tool(write, write_path)?,
        content_argument: argument(content, "content")?,
    })
}

pub(super) fn network(entry: &Entry) -> Read<FetchTool> {
    let [tool, policy, url] = keys(entry, ["tool", "policy", "url_argument"])?;
    Ok(FetchTool {
        named: named(&required(tool, entry, "tool")?)?,
        url_argument: argument(url, "url")?,
        has_allowlist: required(policy, entry, "policy")?
            .parse(|it| values::one_of(it, POLICIES))?,
    })
}

fn named(tool: &Entry) -> Read<Named> {
    Ok(Named { tool: tool.parse(values::not_blank)?, place: tool.place() })
}

fn argument(entry: Option<Entry>, usual: &str) -> Read<String> {
    entry.map_or(Ok(usual.to_owned()), |it| it.parse(values::not_blank))
}

fn table<const N: usize>(keys: [(&str, &str, Value); N]) -> Value {
    let described = keys.map(|(key, about, mut schema)| {
        schema["description"] = about.into();
        (key.to_owned(), schema)
    });
    json!({"type": "object", "properties": Value::from_iter(described), "additionalProperties": false})
}

pub(super) fn schema_of_steps() -> Value {
    list_of(table([
        ("tool", "The tool to call", string()),
        ("arguments", "Sent as they are, with each {name} filled in", json!({"type": "object"})),
        ("capture", "Names for values of the result, by JSON Pointer", map_of(string())),
        ("expect", "Values of the result, by JSON Pointer", json!({"type": "object"})),
        ("contains", "Text that the result has", string()),
        ("error", "The call has to be refused", json!({"type": "boolean"})),
    ]))
}

pub(super) fn schema_of_cases() -> Value {
    list_of(table([
        ("name", "What the case shows", string()),
        ("steps", "Its calls, in order", schema_of_steps()),
    ]))
}

pub(super) fn schema_of_filesystem() -> Value {
    table([
        ("read_tool", "The tool that reads a file", string()),
        ("read_path_argument", "Its argument for the path", string()),
        ("write_tool", "The tool that writes a file", string()),
        ("write_path_argument", "Its argument for the path", string()),
        ("write_content_argument", "Its argument for the content", string()),
    ])
}

pub(super) fn schema_of_network() -> Value {
    table([
        ("tool", "The tool that fetches a URL", string()),
        ("policy", "What it may fetch", choice(POLICIES.map(|(name, _)| name))),
        ("url_argument", "Its argument for the URL", string()),
    ])
}
