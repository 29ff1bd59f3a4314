//! A Python project.

use std::path::Path;

use serde_json::Value;

use super::project::{self, Folder, Server, Toolchain, children, has, owned, words};
use crate::config::options::NamedValue;
use crate::support::{Error, read_lossy};
use crate::text::{Pattern, is_listed};

const SETUP: &str = "actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0";
const SETUP_UV: &str = "astral-sh/setup-uv@08807647e7069bb48b6ef5acd8ec9567f424441b # v8.1.0";
const MANIFEST: &str = "pyproject.toml";
const REQUIREMENTS: &str = "requirements.txt";
const USUAL_FILES: [&str; 6] =
    ["server.py", "mcp_server.py", "src/server.py", "main.py", "app.py", "__main__.py"];

static SDK: Pattern = Pattern::new(&["mcp"], r"^(?:fast)?mcp(?:[^\w.-]|$)");
static SERVER: Pattern = Pattern::new(&["mcp"], r"(?m)^from (?:mcp\.server|fastmcp)\b");
static SERVER_OBJECT: Pattern =
    Pattern::new(&["MCP"], r"(?m)^(\w+)(?:: *\w+)? *= *(?:FastMCP|MCPServer)\(");
static WEB_APP: Pattern =
    Pattern::new(&[], r"(?m)^(\w+)(?:: *\w+)? *= *(?:FastAPI|Starlette|\w+\.\w+_app)\(");
static RUNS_ITSELF: Pattern =
    Pattern::new(&[], r"(?m)^if __name__|^[\w.]*(?:run|main|serve|start)\w*\(");

#[derive(Clone, Copy)]
enum Environment {
    Uv,
    Poetry,
    /// A virtual environment in this folder, which the job makes again under the same name.
    Virtual(&'static str),
    OnPath,
}

impl Environment {
    fn of(manifest: &Value, folder: &Folder) -> Self {
        let mut folders = [".venv", "venv"].into_iter();
        if folder.nearest("uv.lock").is_some() || manifest["tool"]["uv"].is_object() {
            Self::Uv
        } else if has("poetry.lock") {
            Self::Poetry
        } else {
            folders
                .find(|name| has(&format!("{name}/bin/python")))
                // A build must not install into the user's own Python.
                .or((folder.has_commit && cfg!(unix) && declares_needs(manifest))
                    .then_some(".venv"))
                .map_or(Self::OnPath, Self::Virtual)
        }
    }

    fn running(self, program: &str) -> Vec<String> {
        match self {
            Self::Uv => owned(&["uv", "run", program]),
            Self::Poetry => owned(&["poetry", "run", program]),
            Self::Virtual(name) => vec![format!("{name}/bin/{program}")],
            Self::OnPath if program == "python" && cfg!(unix) => owned(&["python3"]),
            Self::OnPath => owned(&[program]),
        }
    }
}

fn declares_needs(manifest: &Value) -> bool {
    manifest["project"].is_object()
        || manifest["build-system"].is_object()
        || has(REQUIREMENTS)
        || has("setup.py")
}

pub(super) fn is_here() -> bool {
    [MANIFEST, REQUIREMENTS, "setup.py"].into_iter().chain(USUAL_FILES).any(has)
        || !server_files().is_empty()
}

pub(super) fn interpreter(folder: &Folder) -> Result<Vec<String>, Error> {
    Ok(Environment::of(&project::manifest(MANIFEST)?, folder).running("python"))
}

pub(super) fn project(folder: &Folder, needs_uv: bool) -> Result<Server, Error> {
    let manifest = project::manifest(MANIFEST)?;
    let environment = if needs_uv { Environment::Uv } else { Environment::of(&manifest, folder) };
    let (project, poetry) = (&manifest["project"], &manifest["tool"]["poetry"]);
    let is_private = [project, poetry].iter().any(|table| {
        table["classifiers"].to_string().contains("Private ::") || table["package-mode"] == false
    }) || manifest["tool"]["uv"]["package"] == false;
    let requirements = read_lossy(REQUIREMENTS).unwrap_or_default();
    let server = Server::run_by(commands(&manifest, environment));
    // So that the server starts before the project is installed.
    let imports = server.command.iter().any(|word| word == "-c" || word == "-m");
    let search_path =
        (imports && Path::new("src").is_dir()).then(|| NamedValue::literal("PYTHONPATH", "src"));
    let extra = extra_with_the_sdk(project);
    let needs =
        [&project["dependencies"], &project["optional-dependencies"], &poetry["dependencies"]];
    let needs = String::from_iter(needs.map(Value::to_string)) + &requirements;
    Ok(Server {
        env: search_path.into_iter().collect(),
        // A plain installation would lack the extra.
        is_published: !is_private
            && extra.is_none()
            && manifest["build-system"].is_object()
            && [project, poetry].iter().any(|it| it["scripts"].is_object()),
        names_an_sdk: needs.contains("mcp"),
        toolchain: toolchain(&manifest, environment, extra, folder),
        ..server
    })
}

/// A library often has its server as an extra.
fn extra_with_the_sdk(project: &Value) -> Option<&str> {
    let has_sdk = |needs: &Value| {
        let mut needs = needs.as_array().into_iter().flatten().filter_map(Value::as_str);
        needs.any(|need| SDK.is_match(need))
    };
    let extras = project["optional-dependencies"].as_object().into_iter().flatten();
    let extras = extras.filter(|(_, needs)| has_sdk(needs) && !has_sdk(&project["dependencies"]));
    // It goes into a shell command.
    let is_plain =
        |name: &&str| name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    let names = extras.map(|(name, _)| name.as_str()).filter(is_plain);
    names
        .filter(|name| !is_listed("dev test tests", name))
        .min_by_key(|it| project::unlikeliness(it))
}

/// Likeliest first.
fn commands(manifest: &Value, environment: Environment) -> Vec<Vec<String>> {
    let python = |words: &[&str]| [environment.running("python"), owned(words)].concat();
    let calling = |module: &str, function: &str| {
        let object = function.split('.').next().unwrap_or(function);
        python(&["-c", &format!("from {module} import {object}; {function}()")])
    };
    let is_installed = match environment {
        Environment::Uv | Environment::Poetry => manifest["build-system"].is_object(),
        Environment::Virtual(_) => true,
        Environment::OnPath => false,
    };
    let tables = [&manifest["project"]["scripts"], &manifest["tool"]["poetry"]["scripts"]];
    let scripts = tables.into_iter().filter_map(Value::as_object).flatten();
    let scripts =
        scripts.filter_map(|(name, at)| Some((name.clone(), at.as_str()?.split_once(':')?)));
    let script = project::likeliest(scripts).map(|(name, (module, function))| match is_installed {
        true => environment.running(&name),
        false => calling(module.trim(), function.trim()),
    });
    // `mcp run`, `fastmcp run` or uvicorn starts a file that only defines its server.
    let of_file = |path: &str, module: &str, plain: Vec<String>| {
        let source = read_lossy(path).ok()?;
        let defined = |pattern: &Pattern| {
            let first = pattern.spans(&source).next().filter(|_| !RUNS_ITSELF.is_match(&source));
            first.map(|at| &source[at])
        };
        Some(match (defined(&SERVER_OBJECT), defined(&WEB_APP)) {
            (Some(object), _) => calling(module, &format!("{object}.run")),
            (None, Some(app)) => python(&["-m", "uvicorn", &format!("{module}:{app}")]),
            (None, None) => plain,
        })
    };
    let running = |path: &str| {
        let module = path.trim_start_matches("src/").trim_end_matches(".py");
        of_file(path, module, python(&[path]))
    };
    let mut packages = [children("src"), children(".")].concat();
    packages.retain(|path| !super::subfolders::is_aside(path));
    packages.sort_by_key(|path| project::unlikeliness(path));
    let of_packages = packages.iter().flat_map(|path| {
        let name = path.rsplit('/').next().unwrap_or_default();
        let has_main =
            read_lossy(format!("{path}/__init__.py")).is_ok_and(|it| it.contains("def main("));
        let of_module = |module: &str| {
            let whole = format!("{name}.{module}");
            of_file(&format!("{path}/{module}.py"), &whole, python(&["-m", &whole]))
        };
        let as_module = has(&format!("{path}/__main__.py")).then(|| python(&["-m", name]));
        // A folder of scripts is no package, and they import each other by bare names.
        let script =
            Some(format!("{path}/server.py")).filter(|it| has(it)).map(|it| python(&[&it]));
        let by_main = has_main.then(|| calling(name, "main"));
        [as_module, by_main, of_module("server"), of_module("main"), script]
    });
    let files = server_files();
    let files = files.iter().map(|path| running(path));
    let all = [script].into_iter().chain(USUAL_FILES.map(running)).chain(of_packages).chain(files);
    all.flatten().collect()
}

/// The other scripts here and in `src` that import a server's class.
fn server_files() -> Vec<String> {
    let paths = [children("."), children("src")].concat().into_iter();
    let mut paths = Vec::from_iter(paths.map(|path| path.trim_start_matches("./").to_owned()));
    paths.retain(|path| {
        path.ends_with(".py")
            && !(path.contains("test") || USUAL_FILES.contains(&path.as_str()))
            && read_lossy(path).is_ok_and(|source| SERVER.is_match(&source))
    });
    paths.sort_by_key(|path| project::unlikeliness(path));
    paths
}

fn toolchain(
    manifest: &Value,
    environment: Environment,
    extra: Option<&str>,
    folder: &Folder,
) -> Toolchain {
    let version = folder.version("python", &[".python-version"], "3.13");
    let python = Toolchain { setup: Some((SETUP, version)), ..Toolchain::default() };
    let is_package = manifest["project"].is_object() || manifest["build-system"].is_object();
    let wanted = if has(REQUIREMENTS) {
        let has_scripts = manifest["project"]["scripts"].is_object();
        Some(if has_scripts { "-r requirements.txt -e ." } else { "-r requirements.txt" })
    } else if is_package || has("setup.py") {
        Some("-e .")
    } else {
        // A lone script declares nothing, and most likely imports the official SDK.
        is_here().then_some("mcp")
    };
    let pip = environment.running("python").join(" ") + " -m pip install";
    let wanted = wanted.map(|wanted| match extra {
        Some(extra) => wanted.replace("-e .", &format!("-e .[{extra}]")),
        None => wanted.to_owned(),
    });
    let prepare = wanted.iter().map(|wanted| format!("{pip} {wanted}")).collect();
    let with_extra = |command: &str, flag: &str| {
        vec![extra.map_or(command.to_owned(), |extra| format!("{command} {flag} {extra}"))]
    };
    match environment {
        Environment::Uv => Toolchain {
            setup: Some((SETUP_UV, None)),
            prepare: match folder.nearest("uv.lock") {
                Some(_) => with_extra("uv sync --locked", "--extra"),
                None if has(MANIFEST) => with_extra("uv sync", "--extra"),
                None => Vec::new(),
            },
            pass_env: words("UV_CACHE_DIR UV_PROJECT_ENVIRONMENT UV_PYTHON UV_PYTHON_INSTALL_DIR"),
            ..Toolchain::default()
        },
        Environment::Poetry => Toolchain {
            bootstrap: owned(&["pipx install poetry"]),
            prepare: with_extra("poetry install", "--extras"),
            ..python
        },
        Environment::Virtual(name) => {
            let prepare = [vec![format!("python3 -m venv {name}")], prepare].concat();
            Toolchain { prepare, pass_env: words("LD_LIBRARY_PATH"), ..python }
        }
        // The Python of `setup-python` finds its own library through this variable.
        Environment::OnPath => {
            Toolchain { bootstrap: prepare, pass_env: words("LD_LIBRARY_PATH"), ..python }
        }
    }
}
