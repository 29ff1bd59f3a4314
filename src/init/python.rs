//! A Python project.

use std::path::Path;

use serde_json::Value;

use super::project::{self, Folder, Server, Toolchain, children, has, owned, words};
use crate::config::options::NamedValue;
use crate::support::Error;

const SETUP: &str = "actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0";
const SETUP_UV: &str = "astral-sh/setup-uv@08807647e7069bb48b6ef5acd8ec9567f424441b # v8.1.0";
const MANIFEST: &str = "pyproject.toml";
const REQUIREMENTS: &str = "requirements.txt";
const USUAL_FILES: [&str; 5] = ["server.py", "mcp_server.py", "src/server.py", "main.py", "app.py"];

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
            Self::Uv => owned(&["uv", "run", "--quiet", program]),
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
    let requirements = crate::support::read_lossy(REQUIREMENTS).unwrap_or_default();
    let command = command(&manifest, environment).unwrap_or_default();
    // So that the server starts before the project is installed.
    let imports = command.iter().any(|word| word == "-c" || word == "-m");
    let search_path =
        (imports && Path::new("src").is_dir()).then(|| NamedValue::literal("PYTHONPATH", "src"));
    let needs = format!("{}{}{requirements}", project["dependencies"], poetry["dependencies"]);
    Ok(Server {
        command,
        env: search_path.into_iter().collect(),
        is_published: !is_private
            && manifest["build-system"].is_object()
            && [project, poetry].iter().any(|it| it["scripts"].is_object()),
        names_an_sdk: needs.contains("mcp"),
        toolchain: toolchain(&manifest, environment, folder),
        ..Server::default()
    })
}

fn command(manifest: &Value, environment: Environment) -> Option<Vec<String>> {
    let python = |words: &[&str]| [environment.running("python"), owned(words)].concat();
    let tables = [&manifest["project"]["scripts"], &manifest["tool"]["poetry"]["scripts"]];
    let scripts = tables.into_iter().filter_map(Value::as_object).flatten();
    let scripts =
        scripts.filter_map(|(name, at)| Some((name.clone(), at.as_str()?.split_once(':')?)));
    if let Some((name, (module, function))) = project::likeliest(scripts) {
        let is_installed = match environment {
            Environment::Uv | Environment::Poetry => manifest["build-system"].is_object(),
            Environment::Virtual(_) => true,
            Environment::OnPath => false,
        };
        if is_installed {
            return Some(environment.running(&name));
        }
        let (module, function) = (module.trim(), function.trim());
        let object = function.split('.').next().unwrap_or(function);
        return Some(python(&["-c", &format!("from {module} import {object}; {function}()")]));
    }
    if let Some(file) = USUAL_FILES.into_iter().find(|path| has(path)) {
        return Some(python(&[file]));
    }
    let modules = [children("src"), children(".")].concat().into_iter().filter_map(|path| {
        let name = path.rsplit('/').next()?;
        let server = has(&format!("{path}/server.py")).then(|| format!("{name}.server"));
        Some((has(&format!("{path}/__main__.py")).then(|| name.to_owned()).or(server)?, ()))
    });
    project::likeliest(modules).map(|(module, ())| python(&["-m", &module]))
}

fn toolchain(manifest: &Value, environment: Environment, folder: &Folder) -> Toolchain {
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
    let prepare = wanted.iter().map(|wanted| format!("{pip} {wanted}")).collect();
    match environment {
        Environment::Uv => Toolchain {
            setup: Some((SETUP_UV, None)),
            prepare: match folder.nearest("uv.lock") {
                Some(_) => owned(&["uv sync --locked"]),
                None if has(MANIFEST) => owned(&["uv sync"]),
                None => Vec::new(),
            },
            pass_env: words("UV_CACHE_DIR UV_PROJECT_ENVIRONMENT UV_PYTHON UV_PYTHON_INSTALL_DIR"),
            ..Toolchain::default()
        },
        Environment::Poetry => Toolchain {
            bootstrap: owned(&["pipx install poetry"]),
            prepare: owned(&["poetry install"]),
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
