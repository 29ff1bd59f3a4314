//! Keeps the two sides from meeting in one Python environment.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::copy::Copy;
use crate::config::Settings;
use crate::config::options::Command;
use crate::support::{Error, files};
use crate::text::is_listed;
use crate::transport::Launch;

const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };
const PROGRAMS: &str = if cfg!(windows) { "Scripts" } else { "bin" };
const PRINT_SEARCH_PATH: &str = r"import sys; print(*sys.path, sep='\n')";
/// Modules and programs that run the code which they are pointed at.
pub(super) const RUNNERS: &str = "fastapi fastmcp flask gunicorn hypercorn mcp uvicorn";
const OWN_ENVIRONMENT: &str = "Let `build` make a virtual environment in the repository, as `uv sync` does, and start the server from that.";

/// The program's name without its folder, ending or version.
pub(super) fn name_of(program: &OsString) -> String {
    let name = Path::new(program).file_stem().unwrap_or_default().to_string_lossy();
    name.trim_end_matches(|c: char| c.is_ascii_digit()).to_ascii_lowercase()
}

/// A build that would install into whichever environment is active gets an empty one.
pub(super) fn give_own_environment(copy: &Copy, settings: &mut Settings) -> Result<(), Error> {
    let makes_one = settings.build.iter().any(|step| step.words.iter().any(|word| word == "venv"));
    let mut installs = false;
    for step in &mut settings.build {
        let (name, program) = (name_of(&step.words[0]), Path::new(&step.words[0]));
        let has = |word: &str| step.words.iter().any(|it| it == word);
        let is_pip = name == "pip" || (name == "python" && has("pip"));
        if is_pip && program.is_absolute() && !copy.owns(program) {
            return Err(shared(&format!("its build would install into {}", program.display())));
        }
        installs |= (is_pip && program.components().count() == 1)
            || (name == "uv" && has("pip") && (has("--system") || !makes_one));
        step.words.retain(|word| !(name == "uv" && word == "--system"));
    }
    let (Some(server), _) = settings.subject.parts_mut() else { return Ok(()) };
    if !installs {
        return Ok(());
    }
    let folder = copy.beside("python");
    let words =
        [PYTHON, "-m", "venv"].map(OsString::from).into_iter().chain([folder.clone().into()]);
    settings.build.insert(0, Command { words: words.collect(), folder: Some(copy.root().into()) });
    for environment in [&mut server.environment, &mut settings.toolchain.environment] {
        for (_, value) in
            environment.iter_mut().filter(|(name, _)| name.eq_ignore_ascii_case("PATH"))
        {
            let folders = [folder.join(PROGRAMS)].into_iter().chain(std::env::split_paths(value));
            *value = std::env::join_paths(folders).unwrap_or(value.clone());
        }
        environment.push(("VIRTUAL_ENV".into(), folder.clone().into()));
    }
    Ok(())
}

/// Asks the Python that `server` may run where it imports from.
pub(super) async fn check(copy: &Copy, server: &Launch) -> Result<(), Error> {
    let is_python = name_of(&server.program) == "python";
    let beside =
        server.found().map(|program| program.with_file_name(PYTHON)).filter(|it| it.is_file());
    let other = beside.filter(|it| copy.owns(it) || is_listed(RUNNERS, &name_of(&server.program)));
    let program =
        if is_python { server.program.clone() } else { other.map_or(PYTHON.into(), Into::into) };
    let arguments = ["-c", PRINT_SEARCH_PATH].map(OsString::from).into();
    let Ok(output) = Launch { program, arguments, ..server.clone() }.output().await else {
        return Ok(());
    };
    let here = server.directory.clone().unwrap_or_default();
    let folders =
        Vec::from_iter(String::from_utf8_lossy(&output.stdout).lines().map(|it| here.join(it)));
    for folder in folders.iter().filter(|folder| !copy.owns(folder)) {
        let is_checkout = files::path_in(&copy.relocation.from, folder).is_some();
        if is_checkout || installs_checkout(copy, folder) {
            return Err(shared(&format!(
                "Python would import the checkout through {}",
                folder.display()
            )));
        }
    }
    let module =
        server.arguments.iter().skip_while(|word| *word != "-m").nth(1).filter(|_| is_python);
    let Some(package) = module.and_then(|module| module.to_str()?.split('.').next()) else {
        return Ok(());
    };
    let has_it = |folder: &&PathBuf| {
        folder.join(package).exists() || folder.join(format!("{package}.py")).exists()
    };
    match folders.iter().find(has_it) {
        Some(folder) if !copy.owns(folder) && !is_listed(RUNNERS, package) => {
            Err(shared(&format!("both sides would import `{package}` from {}", folder.display())))
        }
        _ => Ok(()),
    }
}

/// Whether `packages` has an install of the checkout, editable or not.
fn installs_checkout(copy: &Copy, packages: &Path) -> bool {
    let entries = std::fs::read_dir(packages).into_iter().flatten().flatten();
    let mut records = entries.filter_map(|entry| match entry.file_name().to_str()? {
        name if name.ends_with(".dist-info") => Some(entry.path().join("direct_url.json")),
        name if name.starts_with("__editable__") || name.ends_with(".egg-link") => {
            Some(entry.path())
        }
        _ => None,
    });
    records.any(|record| {
        let text = files::read_lossy(record).unwrap_or_default();
        copy.relocation
            .is_named_in(&percent_encoding::percent_decode_str(&text).decode_utf8_lossy())
    })
}

fn shared(cause: &str) -> Error {
    Error::usage(cause, OWN_ENVIRONMENT)
}
