//! The base's own config, wherever it has moved since.

use std::path::Path;

use super::Job;
use super::relocation::Relocation;
use crate::collect::repository::Repository;
use crate::config::file::FILE_NAMES;
use crate::config::{ConfigFile, Options, Settings, Variables};
use crate::gate::Waiver;
use crate::support::{Console, Error, files};

/// What the base was run with, and its waivers. Its paths lead into the checkout, as if the config were there.
pub(super) async fn options(
    repository: &Repository,
    commit: &str,
    job: &Job,
    settings: &Settings,
    console: &Console,
) -> Result<(Options, Vec<Waiver>), Error> {
    let checkout = Relocation::new(&repository.root, Path::new(""));
    let named_then = job.inputs.as_ref().and_then(|inputs| inputs.config.path.as_ref());
    let path = named_then.or(settings.config_path.as_ref());
    let config = match path.map(|path| (path, checkout.inside(path))) {
        Some((own, Some(path))) => config(repository, commit, own, &path).await?,
        _ => None,
    };
    let mut then = settings.options_at_base(config.as_ref(), job.inputs.as_ref());
    if let Some(list) = then.fleet.file.as_deref().and_then(|path| checkout.inside(path))
        && let Some(bytes) = repository.file_at(commit, &list).await
    {
        then.fleet.take_in(&bytes, &Variables::of_process(), console);
    }
    Ok((then, config.map(|it| it.waivers).unwrap_or_default()))
}

/// `own` is today's config, which is at `path` in the repository.
async fn config(
    repository: &Repository,
    commit: &str,
    own: &Path,
    path: &Path,
) -> Result<Option<ConfigFile>, Error> {
    // One that today's release cannot read is passed over, and today's settings stand in.
    let read = async |path: &Path| {
        let bytes = repository.file_at(commit, path).await?;
        let config = ConfigFile::parse(&repository.root.join(path), &bytes).ok()??;
        Some((config, String::from_utf8_lossy(&bytes).into_owned()))
    };
    if let Some((config, _)) = read(path).await {
        return Ok(Some(config));
    }
    let text = files::read_lossy(own).unwrap_or_default();
    let mut moved = Vec::new();
    for other in
        repository.files_at(commit).await?.iter().filter(|it| may_have_moved(repository, it, path))
    {
        moved.extend(read(other).await);
    }
    moved.retain(|(it, _)| it.options.server.names_a_server() || it.options.fleet.names_servers());
    let likeness = |then: &str| similar::TextDiff::from_lines(then, text.as_str()).ratio();
    let likeliest = moved.into_iter().max_by(|a, b| likeness(&a.1).total_cmp(&likeness(&b.1)));
    Ok(likeliest.map(|(config, _)| config))
}

/// A config that is still in its place is another server's, unless today's hides it.
fn may_have_moved(repository: &Repository, other: &Path, own: &Path) -> bool {
    let is_usual = FILE_NAMES.iter().any(|name| other.ends_with(name));
    let is_gone = || match is_usual {
        true => matches!(ConfigFile::first_of([repository.root.join(other)]), Ok(None)),
        false => !repository.root.join(other).exists(),
    };
    let is_hidden = is_usual && own.ends_with(FILE_NAMES[0]) && other.parent() == own.parent();
    other.extension().is_some_and(|ending| ending == "toml") && (is_hidden || is_gone())
}
