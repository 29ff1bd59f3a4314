//! Copies a project with the workspace around it, so that packing writes nothing into the real one.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::workshop::{Stop, Workshop};
use crate::collect::project::document;
use crate::collect::repository::Repository;
use crate::support::files;

const MOST_FILES: usize = 500_000;
const MOST_GIBIBYTES: u64 = 8;
const MODULES: &str = "node_modules";
/// What builds write into `node_modules`.
const SCRATCH: [&str; 4] = [".cache", ".tmp", ".vite", ".vite-temp"];

pub(super) struct Mirror {
    pub root: PathBuf,
    /// The project's folder in the copy.
    pub project: PathBuf,
}

struct Copier<'p> {
    from: &'p Path,
    to: &'p Path,
    owner: Option<(u32, u32)>,
    /// Else each installed package is a link to the real one.
    copies_modules: bool,
    files: usize,
    bytes: u64,
}

impl Mirror {
    pub async fn of(
        project: &Path,
        copies_modules: bool,
        shop: &Workshop<'_>,
    ) -> Result<Self, Stop> {
        let above = || files::up_to_repository_root(project);
        let from = above()
            .find(|it| files::is_root(it))
            .or_else(|| above().find(|it| is_workspace(it)))
            .unwrap_or(project);
        let root = shop.folder("source")?.join(from.file_name().unwrap_or("project".as_ref()));
        let owner = shop.plan.user;
        Copier { from, to: &root, owner, copies_modules, files: 0, bytes: 0 }
            .folder(Path::new(""), false)?;
        if files::is_root(from) {
            let repository = Repository { root: from.into(), user: owner, credential: None };
            let _no_commit_or_no_git = repository.lend_to(&root).await;
        }
        Ok(Self { project: root.join(project.strip_prefix(from).unwrap_or(project)), root })
    }

    /// From `folder` up to the root.
    pub fn above<'m>(&'m self, folder: &'m Path) -> impl Iterator<Item = &'m Path> {
        folder.ancestors().take_while(|it| it.starts_with(&self.root))
    }
}

fn is_workspace(folder: &Path) -> bool {
    let has = |name, pointer| {
        document(folder, &folder.join(name)).is_some_and(|it| it.pointer(pointer).is_some())
    };
    folder.join("pnpm-workspace.yaml").exists()
        || has("package.json", "/workspaces")
        || has("pyproject.toml", "/tool/uv/workspace")
}

/// No part of a package, and often large. Stale metadata would pack what a clean checkout does not.
fn is_clutter(folder: &Path) -> bool {
    folder.ends_with(".git")
        || folder.ends_with("__pycache__")
        || folder.extension().is_some_and(|ending| ending == "egg-info")
        || ["pyvenv.cfg", "CACHEDIR.TAG"].iter().any(|mark| folder.join(mark).exists())
}

impl Copier<'_> {
    fn folder(&mut self, way: &Path, holds_modules: bool) -> io::Result<()> {
        fs::create_dir(self.to.join(way))?;
        files::hand_over(&self.to.join(way), self.owner)?;
        for entry in fs::read_dir(self.from.join(way))? {
            let entry = entry?;
            let (name, kind, from) = (entry.file_name(), entry.file_type()?, entry.path());
            let (way, to) = (way.join(&name), self.to.join(way).join(&name));
            self.count(if kind.is_file() { entry.metadata()?.len() } else { 0 })?;
            let is_group = name == ".bin" || name.as_encoded_bytes().starts_with(b"@");
            if name == ".git" || (holds_modules && SCRATCH.iter().any(|it| name == *it)) {
                continue;
            } else if kind.is_symlink() {
                link(&self.target_of(&from)?, &from, &to)?;
            } else if kind.is_file() {
                fs::copy(&from, &to)?;
                files::hand_over(&to, self.owner)?;
            } else if kind.is_dir() && holds_modules && !is_group {
                link(&from, &from, &to)?;
            } else if kind.is_dir() && !is_clutter(&from) {
                self.folder(&way, !self.copies_modules && (holds_modules || name == MODULES))?;
            }
        }
        Ok(())
    }

    /// What is in the copy stays there, and what is outside is still found.
    fn target_of(&self, link: &Path) -> io::Result<PathBuf> {
        let target = fs::read_link(link)?;
        Ok(match files::real(link) {
            Ok(real) if !real.starts_with(self.from) => real,
            Ok(real) if target.is_absolute() => {
                self.to.join(real.strip_prefix(self.from).unwrap_or(&real))
            }
            _ => target,
        })
    }

    fn count(&mut self, bytes: u64) -> io::Result<()> {
        (self.files, self.bytes) = (self.files + 1, self.bytes + bytes);
        if self.files > MOST_FILES || self.bytes > MOST_GIBIBYTES << 30 {
            let limit = format!("more than {MOST_FILES} files or {MOST_GIBIBYTES} GiB");
            return Err(io::Error::other(format!(
                "{} has {limit}; pack it yourself, and name the archive",
                self.from.display()
            )));
        }
        Ok(())
    }
}

#[cfg(unix)]
fn link(target: &Path, _like: &Path, at: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, at)
}

#[cfg(windows)]
fn link(target: &Path, like: &Path, at: &Path) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if like.is_dir() { symlink_dir(target, at) } else { symlink_file(target, at) }
}

/// The project's own files, ignored ones too, with forward slashes.
pub(super) fn files_in(project: &Path) -> impl Iterator<Item = String> {
    let mut walk = ignore::WalkBuilder::new(project);
    walk.standard_filters(false).sort_by_file_name(Ord::cmp);
    let walk = walk
        .filter_entry(|it| {
            it.file_name() != MODULES && !(it.path().is_dir() && is_clutter(it.path()))
        })
        .build();
    let paths = walk.flatten().filter(|it| it.file_type().is_some_and(|kind| kind.is_file()));
    paths.filter_map(move |it| {
        Some(it.path().strip_prefix(project).ok()?.to_string_lossy().replace('\\', "/"))
    })
}
