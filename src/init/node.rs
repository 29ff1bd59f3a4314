//! A Node project.

use serde_json::Value;

use super::project::{self, Folder, Server, Toolchain, has, owned, words};
use super::subfolders;
use crate::support::Error;

const SETUP: &str = "actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0";
const IMAGE_VERSION: &str = "24";
/// Node comes without corepack from version 25 on.
const COREPACK: [&str; 2] =
    ["command -v corepack || npm install --global corepack", "corepack enable"];
const USUAL_FILES: [&str; 6] =
    ["server.js", "server.mjs", "index.js", "index.mjs", "src/server.js", "src/index.js"];
const LOCK_FILES: [(&str, &str, &str); 4] = [
    ("pnpm-lock.yaml", "pnpm", "pnpm install --frozen-lockfile"),
    ("yarn.lock", "yarn", "yarn install --frozen-lockfile"),
    ("package-lock.json", "npm", "npm ci"),
    ("npm-shrinkwrap.json", "npm", "npm ci"),
];

pub(super) fn is_here() -> bool {
    has("package.json") || has("server.js") || has("server.mjs")
}

pub(super) fn project(folder: &Folder) -> Result<Server, Error> {
    let manifest = project::manifest("package.json")?;
    let is_private = !matches!(manifest["private"], Value::Null | Value::Bool(false))
        || manifest["publishConfig"]["access"] == "restricted";
    Ok(Server {
        command: command(&manifest).unwrap_or_default(),
        is_published: !is_private
            && ["name", "version", "bin"].iter().all(|it| !manifest[it].is_null()),
        names_an_sdk: manifest["dependencies"].to_string().contains("mcp")
            || manifest.to_string().contains("@modelcontextprotocol/"),
        toolchain: toolchain(&manifest, folder),
        ..Server::default()
    })
}

fn command(manifest: &Value) -> Option<Vec<String>> {
    if web_framework(manifest) == Some("wrangler") {
        return Some(words("npm exec --no -- wrangler dev --port 8787"));
    }
    let programs = manifest["bin"].as_object().into_iter().flatten();
    let program = project::likeliest(programs.map(|(name, path)| (name.clone(), path)));
    let bin = program.map_or(&manifest["bin"], |(_, path)| path).as_str();
    // `npm init` writes a `main` whether or not there is such a file.
    let main = manifest["main"].as_str().filter(|path| has(path) || is_built(manifest));
    let usual = || USUAL_FILES.into_iter().find(|path| has(path));
    bin.map(running)
        .or_else(|| manifest["scripts"]["start"].as_str().map(started))
        .or_else(|| main.or_else(usual).map(running))
}

fn running(path: &str) -> Vec<String> {
    if path.ends_with(".ts") && has("node_modules/tsx/package.json") {
        return owned(&["node", "--import", "tsx", path]);
    }
    owned(&["node", path])
}

/// Without `--silent`, npm prints a banner into the protocol's stream.
fn started(script: &str) -> Vec<String> {
    let is_plain = script.starts_with("node ") && !script.contains(['&', '|', ';', '$', '<', '>']);
    shlex::split(script).filter(|_| is_plain).unwrap_or_else(|| words("npm run --silent start"))
}

fn is_built(manifest: &Value) -> bool {
    manifest["scripts"]["build"].is_string() || has("tsconfig.json")
}

fn toolchain(manifest: &Value, folder: &Folder) -> Toolchain {
    let locks = LOCK_FILES.into_iter().filter_map(|lock| Some((folder.nearest(lock.0)?, lock)));
    let nearest = locks.min_by_key(|(path, _)| std::cmp::Reverse(path.matches('/').count()));
    let (lock_path, (_, manager, install)) =
        nearest.unwrap_or((String::new(), ("", "npm", "npm install")));
    let is_modern_yarn = manager == "yarn" && folder.nearest(".yarnrc.yml").is_some();
    let install = if is_modern_yarn { "yarn install --immutable" } else { install };
    // In a workspace, npm installs everything only from the folder of the lock file.
    let depth = folder.steps.len() - lock_path.matches('/').count();
    let mut prepare = match install {
        _ if manifest.is_null() => Vec::new(),
        "npm ci" if depth > 0 => vec![format!("npm ci --prefix {}", "../".repeat(depth))],
        _ => owned(&[install]),
    };
    let option = match manager {
        "pnpm" => "--dir",
        "yarn" => "--cwd",
        _ => "--prefix",
    };
    let built = siblings_to_build(manifest, depth).into_iter();
    prepare.extend(
        built.filter_map(|it| shlex::try_join([manager, option, &it, "run", "build"]).ok()),
    );
    if manifest["scripts"]["build"].is_string() {
        prepare.push(format!("{manager} run build"));
    } else if has("tsconfig.json") && manifest["devDependencies"]["typescript"].is_string() {
        prepare.push(if manager == "yarn" { "yarn tsc" } else { "npx --no tsc" }.to_owned());
    }
    let version = folder.version("node", &[".nvmrc", ".node-version"], IMAGE_VERSION);
    let is_in_image = manager == "npm" && version.iter().all(|(input, _)| input == "node-version");
    Toolchain {
        setup: Some((SETUP, version)),
        bootstrap: if manager == "npm" { Vec::new() } else { owned(&COREPACK) },
        prepare,
        is_in_image,
        ..Toolchain::default()
    }
}

/// The folders of the workspace's packages that it needs, each after those that it needs in turn.
/// The workspace starts `depth` folders up.
fn siblings_to_build(manifest: &Value, depth: usize) -> Vec<String> {
    fn visit(manifest: &Value, members: &mut Vec<(String, Value)>, order: &mut Vec<String>) {
        let tables = ["dependencies", "devDependencies"].map(|key| manifest[key].as_object());
        for name in tables.into_iter().flatten().flat_map(|table| table.keys()) {
            if let Some(at) = members.iter().position(|(_, it)| it["name"] == **name) {
                let (folder, member) = members.remove(at);
                visit(&member, members, order);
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
    visit(
        manifest,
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
    let uses = |name: &&str| {
        ["dependencies", "devDependencies"].iter().any(|key| manifest[key][name].is_string())
    };
    ["next", "wrangler"].into_iter().find(uses).filter(|_| manifest["bin"].is_null())
}
