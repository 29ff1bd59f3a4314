//! Finds the servers of a repository, and ranks them.

use super::project::{Folder, Hints, Server, has};
use super::{compiled, node, python, subfolders};
use crate::support::Error;

/// Here and below, likeliest first.
pub(super) fn servers(folder: &Folder) -> Result<Vec<Server>, Error> {
    let hints = Hints::here();
    let mentioned = hints.mentioned.clone();
    let mut servers = Vec::from_iter(here(folder, hints)?);
    for path in subfolders::with_an_sdk() {
        servers.extend(below(folder, &path)?.filter(|it| it.names_an_sdk).map(|mut it| {
            it.hints.mentioned.extend(mentioned.clone());
            it.seen_from_outside(&path)
        }));
    }
    Ok(ranked(servers))
}

fn here(folder: &Folder, mut hints: Hints) -> Result<Option<Server>, Error> {
    let of_framework = node::web_urls();
    hints.has_stdio &= of_framework.is_empty();
    hints.urls.extend(of_framework);
    let mut projects = projects(folder)?.into_iter();
    let runnable = projects.find(|it| !it.command.is_empty() || !hints.commands.is_empty());
    let mut server = Server { hints, ..runnable.unwrap_or_default() };
    if server.command.is_empty() {
        server.command = server.hints.commands.first().cloned().unwrap_or_default();
    }
    Ok(Some(server).filter(|it| !it.command.is_empty()))
}

/// None too if its manifest is broken, which is no reason to give up on the others.
fn below(folder: &Folder, path: &str) -> Result<Option<Server>, Error> {
    let steps = folder.steps.iter().cloned().chain(path.split('/').map(str::to_owned)).collect();
    let top = std::env::current_dir().unwrap_or_default();
    // Nothing else runs yet, and each kind of project is recognised by relative paths.
    let entered = std::env::set_current_dir(path).ok();
    let server = entered.and_then(|()| here(&Folder { steps, ..*folder }, Hints::here()).ok()?);
    std::env::set_current_dir(&top).map_err(|error| {
        Error::usage(format!("cannot return to the working directory: {error}"), "")
    })?;
    Ok(server)
}

fn ranked(mut servers: Vec<Server>) -> Vec<Server> {
    let is_aside = |it: &Server| subfolders::is_aside(&it.folder);
    // Beside one with an SDK, another may only wrap a released binary, which no change would alter.
    if servers.iter().any(|it| it.names_an_sdk) {
        servers.retain(|it| it.names_an_sdk || !it.hints.commands.is_empty());
    }
    if servers.iter().any(|it| it.names_an_sdk && !is_aside(it)) {
        servers.retain(|it| !is_aside(it));
    }
    // One that another builds on is a library, though it may have a program too.
    let built_on = Vec::from_iter(servers.iter().flat_map(|it| it.toolchain.builds_on.clone()));
    servers.sort_by_key(|it| built_on.contains(&it.folder));
    servers
}

/// Compiled languages come first: beside them, a `package.json` is often only a wrapper.
pub(super) fn projects(folder: &Folder) -> Result<Vec<Server>, Error> {
    let found = [
        has("Cargo.toml").then(compiled::rust),
        has("go.mod").then(|| Ok(compiled::go(folder))),
        node::is_here().then(|| node::project(folder)),
        python::is_here().then(|| python::project(folder, false)),
    ];
    let mut projects = found.into_iter().flatten().collect::<Result<Vec<_>, _>>()?;
    projects.sort_by_key(|project| !project.names_an_sdk);
    Ok(projects)
}
