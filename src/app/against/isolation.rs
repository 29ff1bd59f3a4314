//! Refuses a base that could run the checkout's code, since the gate would compare a thing with itself.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::copy::Copy;
use super::python::{self, name_of};
use crate::app::plan;
use crate::app::project::{SOURCE_EXTENSIONS, fetches};
use crate::config::Settings;
use crate::config::options::Command;
use crate::config::settings::Endpoint;
use crate::support::{Error, files};
use crate::text::is_listed;
use crate::transport::Launch;

/// Programs that run what is in the folder, or what their arguments name.
const RUNNERS: &str = "bun bundle bunx cargo deno dotnet elixir go gradle hatch java mix mvn node \
    nodejs npm npx pdm perl php pipenv pixi pnpm pnpx poetry py python ruby swift ts-node tsx uv uvx \
    wrangler yarn";
/// These may start anything.
const SHELLS: &str = "bash cmd dash env just make powershell pwsh sh task zsh";
const SCRIPT_RUNNERS: &str = "npm pnpm yarn";
const MANIFESTS: [&str; 5] =
    ["Cargo.toml", "go.mod", "package.json", "pyproject.toml", "requirements.txt"];
const FROM_SOURCE: &str =
    "Start the server by a path in the repository, or compare with a file by --baseline.";

/// As far as the command alone shows, before anything is built.
pub fn runs_the_source(command: &Command) -> bool {
    let Some(program) = command.words.first() else { return false };
    let is_own = Path::new(program).is_relative() && Path::new(program).components().count() > 1;
    let is_dependency = |word| Path::new("node_modules/.bin").join(word).is_file();
    (is_own || is_runner(program)) && (!fetches(command) || command.words.iter().any(is_dependency))
}

fn is_runner(program: &OsString) -> bool {
    [RUNNERS, SHELLS, python::RUNNERS].iter().any(|list| is_listed(list, &name_of(program)))
}

fn server_of(settings: &Settings) -> Option<(&Command, Launch)> {
    let server = settings.subject.server()?;
    let command = server.endpoint.command()?;
    Some((command, plan::launch(command, server)))
}

/// A script can start what both builds install in one place outside the repository. The base is
/// then audited before the checkout is built.
pub(super) fn may_start_a_shared_build(settings: &Settings) -> bool {
    let Some((_, launch)) = server_of(settings) else { return false };
    let name = name_of(&launch.program);
    let is_script = launch.program.to_string_lossy().ends_with(".sh")
        || [SHELLS, SCRIPT_RUNNERS].iter().any(|it| is_listed(it, &name));
    is_script && !settings.build.is_empty()
}

/// The build of a program that is installed outside the repository would overwrite the checkout's.
pub(super) fn check_before_build(copy: &Copy, settings: &Settings) -> Result<(), Error> {
    if let Some(Endpoint::Catalog(path)) = settings.subject.server().map(|it| &it.endpoint)
        && !copy.owns(path)
    {
        return Err(refusal(format!("{} is not in the repository", path.display())));
    }
    let Some((_, launch)) = server_of(settings) else { return Ok(()) };
    let may_appear = std::env::split_paths(&launch.search_path()).any(|folder| copy.owns(&folder));
    if may_appear { Ok(()) } else { check_program(copy, &launch) }
}

pub(super) async fn check(copy: &Copy, settings: &Settings) -> Result<(), Error> {
    let Some((command, launch)) = server_of(settings) else { return Ok(()) };
    check_program(copy, &launch)?;
    let (folder, name) = (launch.directory.clone().unwrap_or_default(), name_of(&launch.program));
    let folders = Vec::from_iter(folder.ancestors().take_while(|it| it.starts_with(copy.root())));
    let is_dependency =
        |word| folders.iter().any(|it| it.join("node_modules/.bin").join(word).exists());
    let runs_own =
        command.words.iter().any(|word| is_dependency(word) && Path::new(word).is_relative());
    if fetches(command) && !runs_own {
        return Err(refusal(format!("`{name}` would fetch the same release for both sides")));
    }
    let named =
        Vec::from_iter(command.words.iter().map(|word| folder.join(word)).filter(|it| it.exists()));
    let is_source =
        |it: &&PathBuf| SOURCE_EXTENSIONS.iter().any(|end| it.extension() == Some(end.as_ref()));
    if let Some(script) =
        named.iter().find(is_source).filter(|_| !named.iter().any(|it| copy.owns(it)))
    {
        return Err(refusal(format!("{} is not in the repository", script.display())));
    }
    let links = folders.iter().flat_map(|folder| linked_modules(folder));
    for path in named.iter().cloned().chain(launch.found()).chain(links) {
        if files::path_in(&copy.relocation.from, &path).is_some() {
            return Err(refusal(format!("{} leads into the checkout", shown(copy, &path))));
        }
    }
    // A checkout in a folder such as /app would be taken for any route of that name.
    if copy.relocation.from.iter().count() > 2 {
        let manifests = folders.iter().flat_map(|folder| MANIFESTS.map(|name| folder.join(name)));
        let names_it = |it: &PathBuf| {
            files::read_source(it).is_some_and(|text| copy.relocation.is_named_in(&text))
        };
        if let Some(file) = named.iter().cloned().chain(manifests).find(names_it) {
            let cause = format!("{} names the checkout by its absolute path", shown(copy, &file));
            return Err(Error::usage(cause, "Make that path relative."));
        }
    }
    let is_project =
        folders.iter().any(|it| it.join("pyproject.toml").exists() || it.join("setup.py").exists());
    let may_be_python =
        is_project && (is_listed(SHELLS, &name) || launch.found().is_some_and(|it| copy.owns(&it)));
    if name == "python" || is_listed(python::RUNNERS, &name) || may_be_python {
        python::check(copy, &launch).await?;
    }
    Ok(())
}

fn check_program(copy: &Copy, launch: &Launch) -> Result<(), Error> {
    match launch.found() {
        Some(program) if !is_runner(&launch.program) && !copy.owns(&program) => Err(refusal(
            format!("both sides would run {}, which is not in the repository", program.display()),
        )),
        _ => Ok(()),
    }
}

/// The packages that a workspace or `npm link` has put beside the installed ones.
fn linked_modules(folder: &Path) -> Vec<PathBuf> {
    let children =
        |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
    let modules = folder.join("node_modules");
    let is_scope =
        |path: &PathBuf| path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"@"));
    let scoped = children(modules.clone()).filter(is_scope).flat_map(children);
    children(modules.clone())
        .chain(scoped)
        .chain([modules])
        .filter(|path| path.is_symlink())
        .collect()
}

fn shown(copy: &Copy, path: &Path) -> String {
    path.strip_prefix(copy.root()).unwrap_or(path).display().to_string()
}

fn refusal(cause: String) -> Error {
    Error::usage(cause, FROM_SOURCE)
}
