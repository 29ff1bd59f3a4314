//! Finds the projects below the working directory, and runs their commands from here.

use std::path::Path;

use super::project::{Server, unlikeliness};
use crate::config::options::{NamedValue, Source};
use crate::support::files;
use crate::text::{Pattern, is_listed};

const DEEPEST: usize = 5;
const MOST_ENTRIES: usize = 100_000;
const ASIDE: &str = "bench benchmarks demo demos e2e example examples fixtures node_modules samples \
    scripts template templates test testdata tests vendor";

static SDK: Pattern = Pattern::new(
    &[],
    r#"modelcontextprotocol|mcp-go|mcp-handler|mcp-framework|mcp-adapter|"(?:x|t)mcp"|fastmcp|rmcp|\[mcp\]|(?m:^\s*|["'])mcp\b\s*(?:\[|[<>=~"']|(?m:$))"#,
);

/// Each file of one of these `names` below `top`, with forward slashes.
pub(super) fn files_named(top: &Path, names: &[&str]) -> Vec<String> {
    let mut walk = ignore::WalkBuilder::new(top);
    walk.max_depth(Some(DEEPEST)).sort_by_file_name(Ord::cmp);
    let all = walk
        .filter_entry(|it| it.file_name() != "node_modules")
        .build()
        .flatten()
        .take(MOST_ENTRIES);
    let found = all.filter(|it| names.iter().any(|name| it.file_name() == *name));
    found
        .filter_map(|it| Some(it.path().strip_prefix(top).ok()?.to_str()?.replace('\\', "/")))
        .collect()
}

/// Whether a file of this name is here, and git does not ignore it.
pub(super) fn is_shared(name: &str) -> bool {
    let mut walk = ignore::WalkBuilder::new(".");
    walk.max_depth(Some(1)).hidden(false).build().flatten().any(|it| it.file_name() == name)
}

/// The folders whose manifest names an MCP SDK, likeliest first.
pub(super) fn with_an_sdk() -> Vec<String> {
    let manifests = ["package.json", "pyproject.toml", "requirements.txt", "go.mod", "Cargo.toml"];
    let mut found = files_named(Path::new("."), &manifests);
    found
        .retain(|path| files::read_source(Path::new(path)).is_some_and(|text| SDK.is_match(&text)));
    let mut folders =
        Vec::from_iter(found.iter().filter_map(|path| Some(path.rsplit_once('/')?.0.to_owned())));
    folders.dedup();
    folders.sort_by_key(|it| (is_aside(it), unlikeliness(it), it.matches('/').count(), it.len()));
    folders
}

/// What is in such a folder is seldom the product.
pub(super) fn is_aside(path: &str) -> bool {
    path.split('/').any(|step| is_listed(ASIDE, step))
}

/// `path` as it is called from outside `folder`.
pub(super) fn joined(folder: &str, path: &str) -> String {
    let mut steps = Vec::new();
    for step in folder.split('/').chain(path.split('/')) {
        match step {
            "" | "." => {}
            ".." if steps.last().is_some_and(|last| *last != "..") => drop(steps.pop()),
            _ => steps.push(step),
        }
    }
    if steps.is_empty() { ".".to_owned() } else { steps.join("/") }
}

/// The command that does from here what `words` do in `folder`.
pub(super) fn from_outside(folder: &str, words: &[String]) -> Vec<String> {
    let mut words = words.to_vec();
    let option = match words.first().map(String::as_str) {
        None => return words,
        Some("npm") => "--prefix",
        Some("pnpm") => "--dir",
        Some("yarn") => "--cwd",
        // Bun runs a file as Node does, and takes its folder only after the subcommand.
        Some("bun") if words.get(1).is_some_and(|it| is_listed("install run", it)) => "--cwd",
        Some("uv" | "poetry") => "--directory",
        Some("go") => "-C",
        Some("cargo") => {
            return [words, vec!["--manifest-path".into(), joined(folder, "Cargo.toml")]].concat();
        }
        Some("npx") => {
            words.splice(1..1, ["--prefix".to_owned(), folder.to_owned()]);
            words.extend(
                words
                    .iter()
                    .any(|it| it == "tsc")
                    .then(|| ["-p".into(), folder.into()])
                    .into_iter()
                    .flatten(),
            );
            return words;
        }
        Some(_) => {
            for at in 0..words.len() {
                let is_value = at > 0 && is_listed("-e -r venv", &words[at - 1]);
                let is_file = [".js", ".mjs", ".cjs", ".ts", ".py"]
                    .iter()
                    .any(|end| words[at].ends_with(end));
                if is_value || is_file || (at == 0 && words[0].contains('/')) {
                    words[at] = joined(folder, &words[at]);
                }
            }
            return words;
        }
    };
    let own = words.iter().position(|word| word == option).map(|at| words.drain(at..at + 2).nth(1));
    let place = joined(folder, &own.flatten().unwrap_or_default());
    if place != "." {
        let at = if words[0] == "bun" { 2 } else { 1 };
        words.splice(at..at, [option.to_owned(), place]);
    }
    words
}

impl Server {
    /// A server that was recognised in `folder`, for a config outside it.
    pub(super) fn seen_from_outside(mut self, folder: &str) -> Self {
        let imports = self.command.iter().any(|word| word == "-m" || word == "-c");
        if imports && self.env.is_empty() {
            self.env.push(NamedValue::literal("PYTHONPATH", "."));
        }
        for variable in &mut self.env {
            if let Source::Literal(path) = &mut variable.source {
                *path = joined(folder, path);
            }
        }
        let others = self.hints.commands.iter_mut().chain(&mut self.other_commands);
        for command in others.chain([&mut self.command]) {
            *command = from_outside(folder, command);
        }
        for step in &mut self.toolchain.prepare {
            let words = from_outside(folder, &shlex::split(step).unwrap_or_default());
            *step = shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
        }
        for sibling in &mut self.toolchain.builds_on {
            *sibling = format!("./{}", joined(folder, sibling));
        }
        Self { folder: format!("./{folder}"), ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::init::project::words;

    #[test]
    fn each_tool_is_told_its_folder_in_its_own_way() {
        for (inside, outside) in [
            ("npm ci --prefix ../../", "npm ci"),
            ("pnpm --dir ../core run build", "pnpm --dir a/core run build"),
            ("node dist/m.js attach", "node a/b/dist/m.js attach"),
            (".venv/bin/python -m pip install -e .", "a/b/.venv/bin/python -m pip install -e a/b"),
            ("go run ./cmd/m", "go -C a/b run ./cmd/m"),
        ] {
            assert_eq!(from_outside("a/b", &words(inside)).join(" "), outside);
        }
    }
}
