//! Why a package did not install or start, as a fault at its place in the manifest.

use crate::rules::prelude::*;
use crate::text::{Pattern, child_pointer, squash};

/// It has to fit into a finding's message beside the rest.
const LONGEST_QUOTE: usize = 280;
const LOCAL_PROTOCOLS: [&str; 4] = ["workspace:", "link:", "portal:", "catalog:"];

static MODULE: Pattern =
    Pattern::new(&[], r"(?:Cannot find (?:module|package)|No module named) '([^']+)'");
static FILE: Pattern = Pattern::new(&[], r"(?i)no such file or directory(?:, \w+|:) '([^']+)'");
static NUMBER: Pattern = Pattern::new(&[], r"([0-9]+)");
/// Stack frames, and the closing words of Node and npm.
static CHATTER: Pattern = Pattern::new(
    &[],
    r"^(\s+at |\s*[\^~\]}]+\s*$|Node\.js v|npm (?:notice|warn|error A complete log)|\[notice\])",
);

pub fn at(
    shipment: &Shipment,
    pointer: &str,
    reason: &'static str,
    expected: impl Into<String>,
    found: impl Into<String>,
) -> Fault {
    let pointer = format!("/{}{pointer}", shipment.format.manifest_name());
    Fault { pointer, ..Fault::of(Subject::Package, reason, expected, found) }
}

pub fn at_entry(
    shipment: &Shipment,
    reason: &'static str,
    expected: impl Into<String>,
    found: impl Into<String>,
) -> Fault {
    let pointer = match shipment.format {
        Format::Npm => "/bin",
        Format::Python => last_given(shipment, &["/project/scripts", "/tool/poetry/scripts"]),
        Format::Bundle => "/server",
    };
    at(shipment, pointer, reason, expected, found)
}

/// Where the manifest says what is packed.
pub fn at_files(
    shipment: &Shipment,
    reason: &'static str,
    expected: impl Into<String>,
    found: impl Into<String>,
) -> Fault {
    let of_backends =
        ["/build-system", "/tool/hatch/build", "/tool/setuptools", "/tool/uv/build-backend"];
    let pointer = match shipment.format {
        Format::Npm => "/files",
        Format::Python => last_given(shipment, &of_backends),
        Format::Bundle => "/server",
    };
    at(shipment, pointer, reason, expected, found)
}

/// The last of `pointers` that the manifest has, else the first.
fn last_given(shipment: &Shipment, pointers: &[&'static str]) -> &'static str {
    pointers.iter().rfind(|it| shipment.manifest.pointer(it).is_some()).unwrap_or(&pointers[0])
}

/// Where the manifest names `name` below one of `tables`, as a key or in a list of requirements.
fn place_of(shipment: &Shipment, tables: &[&str], name: &str) -> Option<String> {
    fn search(value: &Value, pointer: &str, name: &str) -> Option<String> {
        match value {
            Value::Object(members) => members.iter().find_map(|(key, member)| {
                let pointer = child_pointer(pointer, key);
                if squash(key) == name && !member.is_array() {
                    Some(pointer)
                } else {
                    search(member, &pointer, name)
                }
            }),
            Value::Array(items) => {
                let is_in_name = |c: char| c.is_alphanumeric() || "-_.".contains(c);
                let named =
                    |it: &Value| Some(squash(it.as_str()?.split(|c| !is_in_name(c)).next()?));
                let at = items.iter().position(|it| named(it).as_deref() == Some(name))?;
                Some(format!("{pointer}/{at}"))
            }
            _ => None,
        }
    }
    tables.iter().find_map(|table| search(shipment.manifest.pointer(table)?, table, &squash(name)))
}

fn dependency(shipment: &Shipment, name: &str) -> String {
    let tables = [
        "/dependencies",
        "/optionalDependencies",
        "/project/dependencies",
        "/tool/poetry/dependencies",
    ];
    let list = if shipment.format == Format::Python { tables[2] } else { tables[0] };
    place_of(shipment, &tables, name).unwrap_or(list.to_owned())
}

/// These may even install here, where the folder exists.
pub fn local_dependencies(shipment: &Shipment) -> Vec<Fault> {
    let is_local = |wanted: &str| {
        let path = wanted.strip_prefix("file:").unwrap_or(wanted);
        LOCAL_PROTOCOLS.iter().any(|it| wanted.starts_with(it))
            || ["..", "/", "~/"].iter().any(|it| path.starts_with(it))
    };
    let local = shipment.dependencies.iter().filter(|(_, wanted)| is_local(wanted));
    let fault = |(name, wanted): (&String, &String)| {
        let found = format!("{wanted}, which exists only in this checkout");
        at(
            shipment,
            &dependency(shipment, name),
            "local_dependency",
            format!("a published version of {name}"),
            found,
        )
    };
    local.map(fault).collect()
}

pub fn of_install(shipment: &Shipment, setback: &Setback) -> Fault {
    let (reason, expected) = match setback.step {
        Step::Pack => ("not_packed", "a project that can be packed"),
        _ => ("not_installed", "a package that can be installed"),
    };
    let is_blamed = |name: &&String| {
        let is_in_name = |c: char| c.is_alphanumeric() || "-_/".contains(c);
        let mut words = setback.output.iter().flat_map(|line| line.split(|c| !is_in_name(c)));
        setback.step == Step::Install && words.any(|word| word == name.trim_start_matches('@'))
    };
    let pointer = shipment.dependencies.keys().find(is_blamed).map(|it| dependency(shipment, it));
    at(shipment, &pointer.unwrap_or_default(), reason, expected, ending(setback))
}

pub fn of_start(shipment: &Shipment, setback: &Setback) -> Fault {
    let lines = || setback.output.iter().rev().chain(&setback.errors);
    let first =
        |pattern: &Pattern| lines().find_map(|line| Some(&line[pattern.spans(line).next()?]));
    let other = || at_entry(shipment, "not_started", "a server that answers", ending(setback));
    of_entry(shipment, setback)
        .or_else(|| first(&MODULE).and_then(|module| of_import(shipment, module)))
        .or_else(|| first(&FILE).and_then(|path| of_file(shipment, path)))
        .or_else(|| of_newer_major(shipment, setback))
        .unwrap_or_else(other)
}

fn of_entry(shipment: &Shipment, setback: &Setback) -> Option<Fault> {
    let Some(entry) = &shipment.entry else {
        return Some(match shipment.programs.join(", ") {
            none if none.is_empty() => at_entry(shipment, "no_entry", "a program to start", "none"),
            names => at_entry(
                shipment,
                "ambiguous_entry",
                "one program, or one named like the package",
                names,
            ),
        });
    };
    let Program { name, target, .. } = entry;
    let (module, function) = target.split_once(':').unwrap_or_default();
    let lacks_function = format!("cannot import name '{function}' from '{module}'");
    let is_silent = setback.errors.is_empty();
    let (reason, expected, found) = if entry.is_missing {
        let path = if module.is_empty() { target.clone() } else { module.replace('.', "/") };
        return Some(left_out(shipment, &path).unwrap_or_else(|| {
            let found =
                format!("{target}, which is not in the package; if a build makes it, give `build`");
            at_entry(shipment, "missing_entry", format!("{name} to point at the server"), found)
        }));
    } else if setback.output.iter().any(|line| line.contains(&lacks_function)) {
        (
            "missing_entry",
            format!("{name} to point at the server"),
            format!("no {function} in {module}"),
        )
    } else if let Some(flaw) = entry.shebang_flaw() {
        (
            "bad_shebang",
            format!("the shebang #!/usr/bin/env node as the first line of {target}"),
            flaw,
        )
    } else if entry.reads_own_path && is_silent {
        let found = "a main guard on process.argv[1], which is a symlink once installed; compare real paths";
        ("false_main_guard", format!("{target} to serve when npx starts it"), found.to_owned())
    } else {
        return None;
    };
    Some(at_entry(shipment, reason, expected, found))
}

fn of_import(shipment: &Shipment, module: &str) -> Option<Fault> {
    let is_python = shipment.format == Format::Python;
    let path = if is_python { module.replace('.', "/") } else { module.to_owned() };
    let steps = if module.starts_with('@') { 2 } else { 1 };
    let package = Vec::from_iter(path.split('/').take(steps)).join("/");
    let is_own = module.starts_with(['.', '/'])
        || shipment.packed_files.iter().any(|file| file.starts_with(&format!("{package}/")));
    if is_own || (is_python && left_out(shipment, &path).is_some()) {
        return left_out(shipment, &path);
    }
    if shipment.dependencies.keys().any(|name| squash(name) == squash(&package)) {
        return None;
    }
    let tables =
        ["/devDependencies", "/dependency-groups", "/project/optional-dependencies", "/tool"];
    let (pointer, reason, found) = match place_of(shipment, &tables, &package) {
        Some(pointer) => {
            (pointer, "development_dependency", "it only among the development or optional ones")
        }
        None => (
            dependency(shipment, &package),
            "undeclared_dependency",
            "an import of it, and no dependency",
        ),
    };
    Some(at(shipment, &pointer, reason, format!("{package} among the dependencies"), found))
}

fn of_file(shipment: &Shipment, path: &str) -> Option<Fault> {
    let relative = path.trim_start_matches("./");
    let is_there = |files: &[String]| {
        files.iter().any(|it| it == relative || it.starts_with(&format!("{relative}/")))
    };
    if path.starts_with(['/', '\\'])
        || !(is_there(&shipment.packed_files) || is_there(&shipment.source_files))
    {
        return left_out(shipment, path);
    }
    let found = "a path relative to the working folder, which is the client's";
    Some(at_entry(
        shipment,
        "relative_path",
        format!("{relative} to be found from the script's own place"),
        found,
    ))
}

/// `path` may lack its first steps and its ending.
fn left_out(shipment: &Shipment, path: &str) -> Option<Fault> {
    let path = path.replace('\\', "/");
    let tail = format!("/{}", path.trim_start_matches(['.', '/']));
    let fits = |file: &&String| {
        let file = format!("/{file}");
        let stem = file.rsplit_once('.').map_or(&*file, |(stem, _)| stem);
        file.ends_with(&tail) || stem.ends_with(&tail) || file.contains(&format!("{tail}/"))
    };
    let is_packed = |file: &&String| shipment.packed_files.iter().any(|it| file.ends_with(it));
    let file = shipment.source_files.iter().filter(fits).take(100).find(|it| !is_packed(it))?;
    Some(at_files(
        shipment,
        "file_left_out",
        format!("{file} in the package"),
        "that it is left out",
    ))
}

fn of_newer_major(shipment: &Shipment, setback: &Setback) -> Option<Fault> {
    let major = |text: &str| text[NUMBER.spans(text).next()?].parse::<u64>().ok();
    shipment.dependencies.iter().find_map(|(name, wanted)| {
        let resolved = shipment.resolved.get(name)?;
        let is_sdk = ["mcp", "fastmcp"].contains(&name.as_str())
            || name.starts_with("@modelcontextprotocol/");
        let is_suspect = is_sdk || setback.errors.iter().any(|line| line.contains(name));
        (is_suspect && major(resolved)? > major(wanted).unwrap_or(1)).then(|| {
            let found = format!("an open range that installs {resolved}, and {}", ending(setback));
            let expected =
                format!("a range that keeps {name} on the major version that it was written for");
            at(shipment, &dependency(shipment, name), "open_range", expected, found)
        })
    })
}

/// What happened, and as much of the end of the output as fits. The line of the error is kept.
fn ending(setback: &Setback) -> String {
    let said = setback.output.iter().filter(|line| !CHATTER.is_match(line));
    let said = Vec::from_iter(said.map(|line| line.trim()));
    let is_error = |line: &&str| line.split(':').next().is_some_and(|kind| kind.contains("Error"));
    let end = said.iter().rposition(is_error).map_or(said.len(), |at| at + 1);
    let mut quote = String::new();
    for line in said[..end].iter().rev() {
        if !quote.is_empty() && quote.len() + line.len() > LONGEST_QUOTE {
            break;
        }
        quote = if quote.is_empty() { line.to_string() } else { format!("{line} | {quote}") };
    }
    let with = if quote.is_empty() { "" } else { ", with: " };
    format!("that {}{with}{}", setback.cause, quote.trim_end_matches('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blamed(shipment: &Shipment, line: &str) -> (&'static str, String) {
        let lines = vec![line.to_owned()];
        let setback = Setback {
            step: Step::Start,
            cause: String::new(),
            output: lines.clone(),
            errors: lines,
        };
        let fault = of_start(shipment, &setback);
        (fault.reason, fault.pointer)
    }

    fn files(names: &str) -> Vec<String> {
        names.split(' ').map(String::from).collect()
    }

    #[test]
    fn each_error_of_node_leads_to_its_member() {
        let shipment = Shipment {
            manifest: json!({"devDependencies": {"@acme/labels": "1"}, "dependencies": {"zod": ">=3"}}),
            dependencies: [("zod".into(), ">=3".into())].into(),
            resolved: [("zod".into(), "4.1.0".into())].into(),
            entry: Some(Program::default()),
            packed_files: files("bin/cli.js data/a.json"),
            source_files: files("bin/cli.js data/a.json lib/server.js"),
            ..Shipment::default()
        };
        for (line, reason, pointer) in [
            ("Error: Cannot find module '../lib/server'", "file_left_out", "/files"),
            (
                "Error: Cannot find package '@acme/labels' imported",
                "development_dependency",
                "/devDependencies/@acme~1labels",
            ),
            (
                "Error: Cannot find module 'chalk/index.js'",
                "undeclared_dependency",
                "/dependencies",
            ),
            (
                "Error: ENOENT: no such file or directory, open 'data/a.json'",
                "relative_path",
                "/bin",
            ),
            ("TypeError: zod.old is not a function", "open_range", "/dependencies/zod"),
            ("Error: out of ink", "not_started", "/bin"),
        ] {
            assert_eq!(
                blamed(&shipment, line),
                (reason, format!("/package.json{pointer}")),
                "{line}"
            );
        }
    }

    #[test]
    fn each_error_of_python_leads_to_its_key() {
        let shipment = Shipment {
            format: Format::Python,
            manifest: json!({"project": {"dependencies": ["mcp>=1.2"]}, "dependency-groups": {"dev": ["a", "rich>=1"]}}),
            dependencies: [("mcp".into(), ">=1.2".into())].into(),
            resolved: [("mcp".into(), "2.0.0".into())].into(),
            entry: Some(Program { target: "notes.cli:main".into(), ..Program::default() }),
            packed_files: files("notes/cli.py"),
            source_files: files("src/notes/cli.py src/notes/tools/find.py src/notes/a.json"),
            ..Shipment::default()
        };
        for (line, reason, pointer) in [
            (
                "ModuleNotFoundError: No module named 'notes.tools'",
                "file_left_out",
                "/build-system",
            ),
            (
                "FileNotFoundError: No such file or directory: '/notes/a.json'",
                "file_left_out",
                "/build-system",
            ),
            (
                "ModuleNotFoundError: No module named 'rich'",
                "development_dependency",
                "/dependency-groups/dev/1",
            ),
            (
                "ModuleNotFoundError: No module named 'mcp.server.fastmcp'",
                "open_range",
                "/project/dependencies/0",
            ),
            (
                "ImportError: cannot import name 'main' from 'notes.cli'",
                "missing_entry",
                "/project/scripts",
            ),
        ] {
            assert_eq!(
                blamed(&shipment, line),
                (reason, format!("/pyproject.toml{pointer}")),
                "{line}"
            );
        }
    }

    #[test]
    fn only_a_shebang_that_works_everywhere_passes() {
        let flaw = |line: &str| {
            Program { first_line: Some(line.into()), ..Program::default() }.shebang_flaw()
        };
        for sound in ["#!/usr/bin/env node", "#!/usr/bin/env node\r", "#! /usr/bin/env -S node -x"]
        {
            assert_eq!(flaw(sound), None);
        }
        for broken in
            ["import a", "\u{feff}#!/usr/bin/env node", "#!/usr/bin/env node\ra", "#!/opt/node"]
        {
            assert!(flaw(broken).is_some(), "{broken}");
        }
    }
}
