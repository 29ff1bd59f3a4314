//! The lines of a manifest or config that stand for a whole package or server.

use std::path::Path;

use serde::Deserialize;
use toml::de::{DeTable, DeValue};

use crate::collect::project;
use crate::evidence::{Format, SERVER_JSON_POINTER};
use crate::locate::Lines;
use crate::report::{Finding, Report};
use crate::spec::Registry;
use crate::support::{files, read_source};
use crate::text::UntrustedJson;

/// The name in the one manifest below `root` that declares the package.
pub(super) fn of_package(root: &Path, facts: &UntrustedJson) -> Option<Lines> {
    let name = facts.unescaped()["identifier"].as_str()?;
    let registry = Registry::deserialize(&facts.unescaped()["registry"]).ok()?;
    let path = project::declaring(root, registry, name)?;
    let names_it = |line: &str| {
        line.contains("name") && line.split(['"', '\'']).any(|it| registry.is_same_name(it, name))
    };
    first_line(root, &path, &read_source(&path)?, names_it)
}

/// The line that a finding about `server.json` or the package's manifest points at.
pub(super) fn of_finding(root: &Path, report: &Report, finding: &Finding) -> Option<Lines> {
    in_server_json(root, report, finding).or_else(|| in_manifest(root, report, finding))
}

fn in_manifest(root: &Path, report: &Report, finding: &Finding) -> Option<Lines> {
    let within = finding.pointer.unescaped().strip_prefix('/')?;
    let pointer = Format::ALL.iter().find_map(|it| within.strip_prefix(it.manifest_name()))?;
    let named = report.result_of(&finding.rule_id)?.details.text_at("/manifest")?;
    let path = files::path_in(root, &root.join(named.unescaped()))?;
    let text = read_source(&root.join(&path))?;
    let line = if path.ends_with(".toml") {
        line_in_toml(&text, pointer)?
    } else {
        project::line_at(&text, pointer)
    };
    let line = u32::try_from(line).ok()?;
    Some(Lines { path, line, end_line: line })
}

/// Of the value at `pointer`, else of its nearest parent.
fn line_in_toml(text: &str, pointer: &str) -> Option<usize> {
    let document = DeValue::Table(DeTable::parse(text).ok()?.into_inner());
    let (mut value, mut offset) = (&document, 0);
    for step in pointer.split('/').skip(1) {
        let Some(inner) =
            step.parse::<usize>().map_or_else(|_| value.get(step), |at| value.get(at))
        else {
            break;
        };
        (value, offset) = (inner.get_ref(), inner.span().start);
    }
    Some(text[..offset].matches('\n').count() + 1)
}

fn in_server_json(root: &Path, report: &Report, finding: &Finding) -> Option<Lines> {
    let pointer = finding.pointer.unescaped().strip_prefix(SERVER_JSON_POINTER)?;
    let named = report.result_of(&finding.rule_id)?.details.text_at("/server_json")?;
    let path = files::path_in(root, &root.join(named.unescaped()))?;
    let line = u32::try_from(project::line_at(&read_source(&root.join(&path))?, pointer)).ok()?;
    Some(Lines { path, line, end_line: line })
}

/// The config's table for the server, else its first line of ours.
pub(super) fn config(root: &Path, path: &Path) -> Option<Lines> {
    let starts = ["[server]", "[[servers]]", "[tool.mcpscore"];
    let opens_table = |line: &str| starts.iter().any(|start| line.trim_start().starts_with(start));
    first_line(root, path, &read_source(path)?, opens_table)
}

fn first_line(root: &Path, path: &Path, text: &str, fits: impl Fn(&str) -> bool) -> Option<Lines> {
    let line = u32::try_from(text.lines().position(fits).unwrap_or(0) + 1).ok()?;
    Some(Lines { path: files::path_in(root, path)?, line, end_line: line })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::text::Redactor;

    #[test]
    fn a_package_is_found_only_in_the_manifest_that_declares_it() {
        let root = tempfile::tempdir().unwrap();
        for (path, text) in [
            ("package.json", r#"{"name": "all", "dependencies": {"notes": "1"}}"#),
            ("node_modules/notes/package.json", r#"{"name": "notes"}"#),
            ("js/package.json", "{\n\"name\": \"notes\"\n}"),
            ("py/pyproject.toml", "\n[project]\nname = \"My_Notes\""),
        ] {
            let path = root.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        let place = |registry: &str, name: &str| {
            let facts =
                Redactor::default().json(&json!({"registry": registry, "identifier": name}));
            of_package(root.path(), &facts).map(|lines| (lines.path, lines.line))
        };
        assert_eq!(place("npm", "notes"), Some(("js/package.json".into(), 2)));
        assert_eq!(place("pypi", "my-notes"), Some(("py/pyproject.toml".into(), 3)));
        assert_eq!(place("npm", "other"), None);
    }
}
