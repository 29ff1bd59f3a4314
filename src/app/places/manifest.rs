//! The lines of a manifest or config that stand for a whole package or server.

use std::path::Path;

use ignore::WalkBuilder;
use serde_json::Value;

use super::excerpt::read;
use crate::files;
use crate::locate::Lines;
use crate::text::UntrustedJson;

const DEEPEST_MANIFEST: usize = 5;

/// The name in the one manifest below `root` that declares the package.
pub(super) fn of_package(root: &Path, facts: &UntrustedJson) -> Option<Lines> {
    let name = facts.unescaped()["identifier"].as_str()?;
    let is_npm = facts.unescaped()["registry"] == "npm";
    let file_name = if is_npm { "package.json" } else { "pyproject.toml" };
    let walk = WalkBuilder::new(root)
        .max_depth(Some(DEEPEST_MANIFEST))
        .require_git(false)
        .filter_entry(|entry| entry.file_name() != "node_modules")
        .build();
    let manifests = walk.flatten().filter(|entry| entry.file_name() == file_name);
    let mut declaring = manifests.filter_map(|entry| {
        let text = read(entry.path())?;
        let declared = if is_npm { npm_name(&text) } else { python_name(&text) }?;
        let is_same = declared == name || (!is_npm && normalized(&declared) == normalized(name));
        let names_it = |line: &str| line.contains("name") && line.contains(&declared);
        is_same.then(|| first_line(root, entry.path(), &text, names_it))?
    });
    declaring.next().filter(|_| declaring.next().is_none())
}

/// The config's table for the server, else its first line of ours.
pub(super) fn config(root: &Path, path: &Path) -> Option<Lines> {
    let starts = ["[server]", "[[servers]]", "[tool.mcpscore"];
    let opens_table = |line: &str| starts.iter().any(|start| line.trim_start().starts_with(start));
    first_line(root, path, &read(path)?, opens_table)
}

fn first_line(root: &Path, path: &Path, text: &str, fits: impl Fn(&str) -> bool) -> Option<Lines> {
    let line = u32::try_from(text.lines().position(fits).unwrap_or(0) + 1).ok()?;
    Some(Lines { path: files::path_in(root, path)?, line, end_line: line })
}

fn npm_name(text: &str) -> Option<String> {
    Some(crate::text::json::parse(text).ok()?["name"].as_str()?.to_owned())
}

fn python_name(text: &str) -> Option<String> {
    let manifest: Value = toml::from_str(text).ok()?;
    let name = manifest.pointer("/project/name").or(manifest.pointer("/tool/poetry/name"))?;
    Some(name.as_str()?.to_owned())
}

/// Python's package names ignore case and the kind of separator.
fn normalized(name: &str) -> String {
    name.to_lowercase().replace(['_', '.'], "-")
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
