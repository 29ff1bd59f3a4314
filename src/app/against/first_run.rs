//! Tells a base that has no such server from one whose server is broken. No config of its own says.

use std::path::{Path, PathBuf};

use super::copy::Copy;
use crate::app::project::SOURCE_EXTENSIONS;
use crate::collect::repository::Repository;
use crate::config::Settings;
use crate::config::settings::Endpoint;
use crate::support::files;
use crate::text::Pattern;

/// What some file of any MCP server's project holds.
const SIGNS_OF_A_SERVER: &str =
    "(^|[^a-z0-9+/])(fast|r)?mcp([^a-z0-9+]|$)|modelcontextprotocol|protocolVersion";

/// The paths in the copy that the server is started by: its folder, and then its script or program.
fn entry(copy: &Copy, settings: &Settings) -> (PathBuf, Option<PathBuf>) {
    let endpoint = settings.subject.server().map(|server| &server.endpoint);
    if let Some(Endpoint::Script(path) | Endpoint::Catalog(path)) = endpoint {
        return (copy.root().into(), Some(path.clone()));
    }
    let Some(command) = endpoint.and_then(Endpoint::command) else {
        return (copy.root().into(), None);
    };
    let folder = command.folder.clone().unwrap_or_default();
    let paths = command.words.iter().map(|word| folder.join(word));
    let is_script =
        |it: &PathBuf| SOURCE_EXTENSIONS.iter().any(|end| it.extension() == Some(end.as_ref()));
    let is_in_checkout =
        |it: &PathBuf| copy.way_to(it).is_some_and(|way| copy.relocation.from.join(way).exists());
    let mut modules = command
        .words
        .iter()
        .skip_while(|word| *word != "-m")
        .skip(1)
        .take(1)
        .flat_map(|name| {
            let path = name.to_string_lossy().replace('.', "/");
            ["", "src/"].map(|top| {
                [folder.join(format!("{top}{path}")), folder.join(format!("{top}{path}.py"))]
            })
        })
        .flatten();
    let entry = paths.clone().find(is_script).or_else(|| modules.find(is_in_checkout));
    let entry = entry.or_else(|| paths.rev().find(is_in_checkout));
    (folder.clone(), entry)
}

/// Starts the base by its script's former name, if the change renames that.
pub(super) async fn follow_move(
    repository: &Repository,
    commit: &str,
    copy: &Copy,
    settings: &mut Settings,
) {
    let (folder, Some(entry)) = entry(copy, settings) else { return };
    let Some(way) = copy.way_to(&entry).filter(|_| !entry.exists()) else { return };
    let moves = repository.moves_since(commit).await;
    let Some((_, former)) = moves.into_iter().find(|(now, _)| *now == way) else { return };
    let (former, (Some(server), _)) = (copy.root().join(former), settings.subject.parts_mut())
    else {
        return;
    };
    match &mut server.endpoint {
        Endpoint::Script(path) | Endpoint::Catalog(path) => *path = former,
        Endpoint::Stdio(command) | Endpoint::Http { start: Some(command), .. } => {
            let words = command.words.iter_mut().filter(|word| folder.join(word) == entry);
            words.for_each(|word| *word = former.clone().into());
            if !folder.exists() {
                command.folder = former.parent().map(Path::to_owned);
            }
        }
        Endpoint::Http { .. } => {}
    }
}

/// Asked once the base has failed to build or to start.
pub(super) async fn lacks_source(
    repository: &Repository,
    commit: &str,
    copy: &Copy,
    settings: &Settings,
) -> bool {
    let (folder, entry) = entry(copy, settings);
    if entry
        .as_ref()
        .is_some_and(|entry| entry.is_file() && !entry.is_symlink() && copy.owns(entry))
    {
        return false;
    }
    let topmost_missing =
        entry.as_ref().unwrap_or(&folder).ancestors().take_while(|it| !it.exists()).last();
    if let Some(missing) = topmost_missing.and_then(|path| copy.way_to(path)) {
        if repository.moves_since(commit).await.iter().any(|(now, _)| now.starts_with(&missing)) {
            return false;
        }
        // Else it may be a product of the build.
        let is_new_source = repository.tracks(&missing).await
            || !folder.exists()
            || (settings.build.is_empty() && !repository.ignores(&missing).await);
        if is_new_source && repository.root.join(&missing).exists() {
            return !loses_a_server(repository, commit, copy).await;
        }
    }
    let folder = copy.way_to(&folder).unwrap_or_default();
    !repository.has_text(commit, &folder, SIGNS_OF_A_SERVER).await
}

/// A server that is moved and rewritten at once is no rename to git.
async fn loses_a_server(repository: &Repository, commit: &str, copy: &Copy) -> bool {
    static SERVES: Pattern = Pattern::new(
        &[],
        r"tools/list|protocolVersion|\b(Fast)?MCP(Server)?\(|McpServer|mcp\.(New)?[Ss]erver|sdk/server",
    );
    let is_source = |it: &PathBuf| it.extension().is_some_and(|end| end != "json" && end != "md");
    let gone = repository.gone_since(commit).await;
    let mut texts = gone
        .into_iter()
        .filter(is_source)
        .filter_map(|it| files::read_source(&copy.root().join(it)));
    texts.any(|text| SERVES.is_match(&text))
}
