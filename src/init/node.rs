//! A Node project.

use serde_json::Value;

use super::project::{self, Folder, Server, Toolchain, has, owned, words};
use super::subfolders;
use crate::support::{Error, read_lossy};
use crate::text::{Pattern, is_listed};

const SETUP: &str = "actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0";
const FRAMEWORKS: &str = "fastmcp mcp-framework mcp-handler tmcp xmcp";
const IMAGE_VERSION: &str = "24";
/// Node comes without corepack from version 25 on.
const COREPACK: [&str; 2] =
    ["command -v corepack || npm install --global corepack", "corepack enable"];
const BUN: &str = "npm install --global bun";
const USUAL_FILES: &str = "server.js server.mjs index.js index.mjs src/server.js src/index.js \
    server.ts index.ts src/server.ts src/index.ts src/main.ts";
/// Tried last. Alone they are no sign of a server.
const OTHER_SCRIPTS: [&str; 5] = ["start:stdio", "start:http", "serve", "server", "dev"];
const LOCK_FILES: [(&str, &str, &str); 6] = [
    ("pnpm-lock.yaml", "pnpm", "pnpm install --frozen-lockfile"),
    ("yarn.lock", "yarn", "yarn install --frozen-lockfile"),
    ("package-lock.json", "npm", "npm ci"),
    ("npm-shrinkwrap.json", "npm", "npm ci"),
    ("bun.lock", "bun", "bun install --frozen-lockfile"),
    ("bun.lockb", "bun", "bun install --frozen-lockfile"),
];

static NO_EMIT: Pattern = Pattern::new(&["noEmit"], r#""noEmit": *true"#);

pub(super) fn is_here() -> bool {
    has("package.json") || has("server.js") || has("server.mjs")
}

pub(super) fn project(folder: &Folder) -> Result<Server, Error> {
    let manifest = project::manifest("package.json")?;
    let is_private = !matches!(manifest["private"], Value::Null | Value::Bool(false))
        || manifest["publishConfig"]["access"] == "restricted";
    let commands = commands(&manifest, folder);
    let is_sdk = |(key, name): (&str, &String)| match name.strip_prefix("@modelcontextprotocol/") {
        Some(own) => !is_listed("inspector conformance", own),
        None => key == "dependencies" && name.contains("mcp") || is_listed(FRAMEWORKS, name),
    };
    Ok(Server {
        is_published: !is_private
            && ["name", "version", "bin"].iter().all(|it| !manifest[it].is_null()),
        names_an_sdk: dependencies(&manifest).any(is_sdk),
        toolchain: toolchain(&manifest, commands.first().map_or(&[], Vec::as_slice), folder),
        ..Server::run_by(commands)
    })
}

/// Each with the key of its table.
fn dependencies(manifest: &Value) -> impl Iterator<Item = (&'static str, &String)> {
    ["dependencies", "devDependencies", "peerDependencies"].into_iter().flat_map(|key| {
        manifest[key].as_object().into_iter().flatten().map(move |(name, _)| (key, name))
    })
}

fn needs(manifest: &Value, package: &str) -> bool {
    dependencies(manifest).any(|(_, name)| name == package)
}

/// Likeliest first.
fn commands(manifest: &Value, folder: &Folder) -> Vec<Vec<String>> {
    let worker = (web_framework(manifest) == Some("wrangler"))
        .then(|| words("npm exec --no -- wrangler dev --port 8787"));
    let has_bun = lock_file(folder).is_some_and(|(_, (_, manager, _))| manager == "bun");
    let running = |path: &str| match path.ends_with(".ts") {
        true if has_bun => owned(&["bun", path]),
        true if needs(manifest, "tsx") => owned(&["node", "--import", "tsx", path]),
        _ => owned(&["node", path]),
    };
    let programs = manifest["bin"].as_object().into_iter().flatten();
    let program = project::likeliest(programs.map(|(name, path)| (name.clone(), path)));
    let bin = program.map_or(&manifest["bin"], |(_, path)| path).as_str();
    // `npm init` writes a `main` whether or not there is such a file.
    let main = manifest["main"].as_str().filter(|path| has(path) || is_built(manifest));
    let usual = USUAL_FILES.split_whitespace().find(|path| has(path));
    let of_script = |name: &str| Some(started(name, manifest["scripts"][name].as_str()?));
    let all = [worker, bin.map(running), of_script("start"), main.map(running), usual.map(running)];
    let mut commands = Vec::from_iter(all.into_iter().flatten());
    if !commands.is_empty() {
        commands.extend(OTHER_SCRIPTS.into_iter().filter_map(of_script));
    }
    commands
}

/// Without `--silent`, npm prints a banner into the protocol's stream.
fn started(name: &str, script: &str) -> Vec<String> {
    let is_plain = script.starts_with("node ") && !script.contains(['&', '|', ';', '$', '<', '>']);
    // A checkout has no such file.
    let script = script.replace("--env-file=.env ", "").replace("--env-file .env ", "");
    shlex::split(&script)
        .filter(|_| is_plain)
        .unwrap_or_else(|| owned(&["npm", "run", "--silent", name]))
}

fn is_built(manifest: &Value) -> bool {
    manifest["scripts"]["build"].is_string() || has("tsconfig.json")
}

/// The nearest, by its path from the repository's root.
fn lock_file(folder: &Folder) -> Option<(String, (&'static str, &'static str, &'static str))> {
    let locks = LOCK_FILES.into_iter().filter_map(|lock| Some((folder.nearest(lock.0)?, lock)));
    locks.min_by_key(|(path, _)| std::cmp::Reverse(path.matches('/').count()))
}

fn toolchain(manifest: &Value, command: &[String], folder: &Folder) -> Toolchain {
    let (lock_path, (_, manager, install)) =
        lock_file(folder).unwrap_or((String::new(), ("", "npm", "npm install --no-save")));
    let is_modern_yarn = manager == "yarn" && folder.nearest(".yarnrc.yml").is_some();
    let install = if is_modern_yarn { "yarn install --immutable" } else { install };
    // In a workspace, npm installs everything only from the folder of the lock file.
    let depth = folder.steps.len() - lock_path.matches('/').count();
    let mut prepare = match install {
        _ if manifest.is_null() => Vec::new(),
        "npm ci" if depth > 0 => vec![format!("npm ci --prefix {}", "../".repeat(depth))],
        _ => owned(&[install]),
    };
    let builds_on = siblings_to_build(manifest, depth);
    prepare.extend(builds_on.iter().filter_map(|sibling| {
        let words = subfolders::from_outside(sibling, &owned(&[manager, "run", "build"]));
        shlex::try_join(words.iter().map(String::as_str)).ok()
    }));
    // Where nothing is emitted or the source itself is run, `tsc` is only a type check.
    let needs_tsc = needs(manifest, "typescript")
        && read_lossy("tsconfig.json").is_ok_and(|config| !NO_EMIT.is_match(&config))
        && web_framework(manifest).is_none()
        && !command.iter().any(|word| word.ends_with(".ts"));
    if manifest["scripts"]["build"].is_string() {
        prepare.push(format!("{manager} run build"));
    } else if needs_tsc {
        prepare.push(if manager == "yarn" { "yarn tsc" } else { "npx --no -- tsc" }.to_owned());
    }
    let version = folder.version("node", &[".nvmrc", ".node-version"], IMAGE_VERSION);
    let scripts =
        ["build", "start", "prepare", "prepublishOnly"].map(|it| &manifest["scripts"][it]);
    let uses_bun = manager == "bun"
        || scripts.iter().filter_map(|it| it.as_str()).any(|it| is_listed(it, "bun"));
    let mut bootstrap = if is_listed("pnpm yarn", manager) { owned(&COREPACK) } else { Vec::new() };
    bootstrap.extend(uses_bun.then(|| BUN.to_owned()));
    let is_in_image =
        bootstrap.is_empty() && version.iter().all(|(input, _)| input == "node-version");
    Toolchain {
        setup: Some((SETUP, version)),
        bootstrap,
        prepare,
        builds_on,
        is_in_image,
        ..Toolchain::default()
    }
}

/// The folders of the workspace's packages that it needs, each after those that it needs in turn.
/// The workspace starts `depth` folders up.
fn siblings_to_build(manifest: &Value, depth: usize) -> Vec<String> {
    fn visit(
        manifest: &Value,
        in_workspace: bool,
        members: &mut Vec<(String, Value)>,
        order: &mut Vec<String>,
    ) {
        // Any other comes from the registry.
        let is_linked = |(key, name): &(&str, &String)| {
            let source = manifest[key][name].as_str().and_then(|it| it.split_once(':'));
            in_workspace || source.is_some_and(|(kind, _)| is_listed("file link workspace", kind))
        };
        for (_, name) in dependencies(manifest).filter(is_linked) {
            if let Some(at) = members.iter().position(|(_, it)| it["name"] == **name) {
                let (folder, member) = members.remove(at);
                visit(&member, in_workspace, members, order);
                order.extend(member["scripts"]["build"].is_string().then_some(folder));
            }
        }
    }
    if depth == 0 {
        return Vec::new();
    }
    let (top, mut order) = ("../".repeat(depth), Vec::new());
    let paths = subfolders::files_named(top.as_ref(), &["package.json"]);
    let members = paths.iter().filter_map(|path| {
        Some((
            format!("{top}{}", path.rsplit_once('/')?.0),
            project::manifest(&format!("{top}{path}")).ok()?,
        ))
    });
    let in_workspace = has(&format!("{top}pnpm-workspace.yaml"))
        || project::manifest(&format!("{top}package.json"))
            .is_ok_and(|it| !it["workspaces"].is_null());
    visit(
        manifest,
        in_workspace,
        &mut members.filter(|(_, it)| it["name"] != manifest["name"]).collect(),
        &mut order,
    );
    order
}

/// Frameworks that serve only HTTP, each on its own port.
pub(super) fn web_urls() -> Vec<String> {
    let manifest = project::manifest("package.json").unwrap_or_default();
    let (origin, paths) = match web_framework(&manifest) {
        Some("next") => ("http://localhost:3000", ["/mcp", "/api/mcp"]),
        Some(_) => ("http://localhost:8787", ["/mcp", "/sse"]),
        None => return Vec::new(),
    };
    paths.map(|path| format!("{origin}{path}")).into()
}

fn web_framework(manifest: &Value) -> Option<&'static str> {
    let is_worker = ["wrangler.json", "wrangler.jsonc", "wrangler.toml"].into_iter().any(has);
    let mut frameworks = ["next"].into_iter().chain(is_worker.then_some("wrangler"));
    let used = frameworks.find(|name| needs(manifest, name));
    used.filter(|_| manifest["bin"].is_null())
}
