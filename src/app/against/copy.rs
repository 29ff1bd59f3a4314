//! The base's files outside the working tree, and settings that lead there.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::relocation::Relocation;
use crate::app::plan;
use crate::collect::repository::Repository;
use crate::config::Settings;
use crate::config::options::Command;
use crate::config::settings::{Endpoint, ServerSettings};
use crate::support::{Console, Error, files};

/// How the names start of what a developer keeps beside the code, and git ignores.
const LOCAL_SETTINGS: [&str; 3] = [".dev.vars", ".env", ".npmrc"];
/// With these a tool would install into a place that the checkout uses too.
const SHARING: [&str; 4] =
    ["CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT", "UV_SYSTEM_PYTHON", "VIRTUAL_ENV"];

/// Dropping it deletes the files.
pub(super) struct Copy {
    work: TempDir,
    pub relocation: Relocation,
}

impl Copy {
    pub async fn of(
        repository: &Repository,
        commit: &str,
        console: &Console,
    ) -> Result<Self, Error> {
        let work = files::scratch_folder(&repository.root, repository.user)?;
        // Some builds name their product after the folder.
        let root = work.path().join(repository.root.file_name().unwrap_or("base".as_ref()));
        let copy = Self { relocation: Relocation::new(&repository.root, &root), work };
        for link in repository.export(commit, &root, console).await? {
            copy.redirect(&link).map_err(|error| {
                Error::usage(format!("cannot redirect the link {}: {error}", link.display()), "")
            })?;
        }
        Ok(copy)
    }

    pub fn root(&self) -> &Path {
        &self.relocation.to
    }

    /// Whether `path` is the base's alone.
    pub fn owns(&self, path: &Path) -> bool {
        path.starts_with(self.work.path())
    }

    /// For what the base needs beside its files.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.work.path().join(format!(".base-{name}"))
    }

    /// Where `path` of the copy is in the repository.
    pub fn way_to(&self, path: &Path) -> Option<PathBuf> {
        Relocation::new(self.root(), Path::new("")).inside(path)
    }

    /// A committed link may lead into the checkout.
    fn redirect(&self, link: &Path) -> std::io::Result<()> {
        let Ok(target) = fs::read_link(link) else { return Ok(()) };
        if self.relocation.inside(&link.with_file_name("").join(&target)).is_some() {
            fs::remove_file(link)?;
            #[cfg(unix)]
            std::os::unix::fs::symlink(
                self.relocation.path(&link.with_file_name("").join(target)),
                link,
            )?;
        }
        Ok(())
    }

    /// Makes each path of `settings` that leads into the checkout lead here.
    pub async fn take_in(&self, settings: &mut Settings, repository: &Repository) {
        for file in local_settings(&repository.root, settings) {
            let (from, to) = (repository.root.join(&file), self.root().join(&file));
            if to.symlink_metadata().is_err() && repository.ignores(&file).await {
                let text =
                    self.relocation.text(files::read_lossy(from).unwrap_or_default().as_ref());
                let _the_folder_may_be_missing = fs::write(to, text.as_encoded_bytes());
            }
        }
        let search_path = std::env::var_os("PATH").unwrap_or_default();
        let Settings { subject, build, toolchain, environment, .. } = settings;
        build.iter_mut().for_each(|step| self.move_command(step));
        self.move_variables(&mut toolchain.environment);
        self.move_variables(environment);
        let source = settings.source.as_deref().map(|folder| self.relocation.path(folder));
        settings.source = Some(source.unwrap_or_else(|| self.root().into()));
        settings.config_path = settings.config_path.as_deref().map(|it| self.relocation.path(it));
        let (server, package) = subject.parts_mut();
        if let Some(path) = package {
            // An archive from elsewhere is today's, and so no part of the base.
            let way = self.relocation.inside(path).unwrap_or_else(|| ".none".into());
            *path = self.root().join(way);
        }
        let Some(server) = server else { return };
        server.environment.insert(0, ("PATH".into(), search_path));
        self.move_variables(&mut server.environment);
        match &mut server.endpoint {
            Endpoint::Stdio(command) | Endpoint::Http { start: Some(command), .. } => {
                self.move_command(command)
            }
            Endpoint::Script(path) | Endpoint::Catalog(path) => *path = self.relocation.path(path),
            Endpoint::Http { .. } => {}
        }
    }

    fn move_command(&self, command: &mut Command) {
        let folder = command.folder.clone().unwrap_or_else(|| ".".into());
        let is_outside = self.relocation.inside(&folder).is_none();
        for word in &mut command.words {
            // A relative path can lead in from outside, or out and in again.
            let path = folder.join(&word);
            let leads_in = (is_outside || Path::new(&word).starts_with(".."))
                && (self.relocation.inside(&path).is_some()
                    || files::path_in(&self.relocation.from, &path).is_some());
            *word =
                match files::real(&path).ok().filter(|_| self.relocation.inside(&path).is_none()) {
                    real if leads_in => self.relocation.path(&real.unwrap_or(path)).into(),
                    _ => self.relocation.text(word),
                };
        }
        command.folder = Some(self.relocation.path(&folder));
    }

    fn move_variables(&self, environment: &mut Vec<(OsString, OsString)>) {
        environment.retain(|(name, _)| !SHARING.iter().any(|it| name == it));
        for (name, value) in environment.iter_mut() {
            *value = self.relocation.text(value);
            if name == "CARGO_TARGET_DIR"
                && Path::new(value).is_absolute()
                && !self.owns(Path::new(value))
            {
                *value = self.beside("target").into();
            }
        }
        environment.push(("POETRY_VIRTUALENVS_IN_PROJECT".into(), "true".into()));
        environment.push(("POETRY_VIRTUALENVS_CREATE".into(), "true".into()));
    }

    /// A script's interpreter is known only after the build.
    pub fn settle_script(&self, settings: &mut Settings) -> Result<(), Error> {
        let (Some(ServerSettings { endpoint, .. }), _) = settings.subject.parts_mut() else {
            return Ok(());
        };
        if let Endpoint::Script(path) = endpoint {
            let entered =
                std::env::var_os("VIRTUAL_ENV").map(|it| self.relocation.path(it.as_ref()));
            let active = Some(self.beside("python")).filter(|own| own.exists()).or(entered);
            let mut command = plan::script_command(path, active)?;
            self.move_command(&mut command);
            *endpoint = Endpoint::Stdio(command);
        }
        Ok(())
    }
}

/// Those in the command's folder and above it, from the repository's root.
pub(super) fn local_settings(root: &Path, settings: &Settings) -> Vec<PathBuf> {
    let command = settings.subject.server().and_then(|server| server.endpoint.command());
    let folder = command.and_then(|command| command.folder.as_deref()).unwrap_or(Path::new("."));
    let folder = Relocation::new(root, root).inside(folder).unwrap_or_default();
    let within = |folder: &Path| {
        let names = fs::read_dir(root.join(folder))
            .into_iter()
            .flatten()
            .flatten()
            .map(|it| it.file_name());
        let is_local = |name: &OsString| {
            LOCAL_SETTINGS.iter().any(|it| name.to_string_lossy().starts_with(it))
        };
        BTreeSet::from_iter(names.filter(is_local).map(|name| folder.join(name)))
    };
    folder.ancestors().flat_map(within).filter(|file| root.join(file).is_file()).collect()
}
