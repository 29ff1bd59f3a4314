//! The job's workspace: where paths start, and whom its files and processes belong to.

use std::io;
use std::path::{Component, Path, PathBuf};

use super::runner::variable;
use crate::config::settings::Outputs;
use crate::support::files::Destination;
use crate::support::{Error, files};

pub struct Workspace {
    root: PathBuf,
    /// User and group ids. Known only when we are root and the owner is not, as in a container.
    pub owner: Option<(u32, u32)>,
}

impl Workspace {
    pub fn find() -> io::Result<Self> {
        let root = std::fs::canonicalize(variable("GITHUB_WORKSPACE").unwrap_or(".".to_owned()))?;
        Ok(Self { owner: owner::of(&root)?, root })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn holds(&self, path: &Path) -> bool {
        self.absolute(path).starts_with(&self.root)
    }

    /// `path` as a later step can use it: the container's absolute paths mean nothing there.
    pub fn relative(&self, path: &Path) -> String {
        let path = self.absolute(path);
        match path.strip_prefix(&self.root) {
            Ok(inside) => inside.display().to_string().replace(std::path::MAIN_SEPARATOR, "/"),
            Err(_) => path.display().to_string(),
        }
    }

    /// The checkout that holds `path`, and the path within it. None outside the workspace.
    pub fn in_checkout(&self, path: &Path) -> Option<(PathBuf, String)> {
        let path = self.absolute(path);
        let mut folders = path.ancestors().skip(1).take_while(|at| at.starts_with(&self.root));
        let checkout = folders.find(|folder| folder.join(".git").exists()).unwrap_or(&self.root);
        let names = path.strip_prefix(checkout).ok()?.iter().map(|name| name.to_string_lossy());
        Some((checkout.to_owned(), names.collect::<Vec<_>>().join("/")))
    }

    /// Runs `write`, then gives the owner the outputs' files and any folder made for them.
    pub fn writing<T>(&self, outputs: &Outputs, write: impl FnOnce() -> T) -> Result<T, Error> {
        outputs.iter().try_for_each(|output| self.refuse_escape(&output.destination))?;
        let files: Vec<_> = outputs.iter().filter_map(|output| output.destination.file()).collect();
        let new_folders: Vec<_> = files
            .iter()
            .flat_map(|file| file.ancestors().skip(1).take_while(|folder| !folder.exists()))
            .collect();
        let written = write();
        for path in files.iter().map(PathBuf::as_path).chain(new_folders).filter(|at| at.exists()) {
            files::hand_over(path, self.owner).map_err(|error| {
                let path = path.display();
                Error::usage(format!("cannot give {path} to the workspace's owner: {error}"), "")
            })?;
        }
        Ok(written)
    }

    /// A pull request can commit a link where an output goes, and we may be root.
    fn refuse_escape(&self, destination: &Destination) -> Result<(), Error> {
        let is_inside = |path: &Path| path.starts_with(&self.root);
        match destination.path().filter(|path| is_inside(&self.absolute(path))) {
            Some(path) if !destination.file().is_some_and(|file| is_inside(&file)) => {
                let cause = format!("{} leads out of the workspace", path.display());
                Err(Error::usage(cause, "Remove the link, or name another file."))
            }
            _ => Ok(()),
        }
    }

    /// Follows no link below the root, since those are the pull request's to choose.
    fn absolute(&self, path: &Path) -> PathBuf {
        let mut resolved = PathBuf::new();
        for part in std::path::absolute(path).as_deref().unwrap_or(path).components() {
            match part {
                Component::ParentDir => drop(resolved.pop()),
                part => resolved.push(part),
            }
            if resolved.canonicalize().is_ok_and(|real| real == self.root) {
                resolved.clone_from(&self.root);
            }
        }
        resolved
    }
}

#[cfg(unix)]
mod owner {
    use std::io;
    use std::os::unix::fs::MetadataExt;
    use std::path::Path;

    pub fn of(folder: &Path) -> io::Result<Option<(u32, u32)>> {
        let folder = folder.metadata()?;
        // A new file is ours, which gives our user id without a system call of our own.
        let is_root = folder.uid() != 0 && tempfile::tempfile()?.metadata()?.uid() == 0;
        Ok(is_root.then(|| (folder.uid(), folder.gid())))
    }
}

#[cfg(not(unix))]
mod owner {
    use std::io;
    use std::path::Path;

    pub fn of(_: &Path) -> io::Result<Option<(u32, u32)>> {
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_named_from_the_root_of_its_checkout() {
        let root = tempfile::tempdir().unwrap();
        std::fs::create_dir_all(root.path().join("server/.git")).unwrap();
        let workspace = Workspace { root: root.path().canonicalize().unwrap(), owner: None };
        let name = |path| workspace.in_checkout(&root.path().join(path)).map(|(_, name)| name);
        assert_eq!(name("./ci/../ci/base.json").as_deref(), Some("ci/base.json"));
        assert_eq!(name("server/ci/base.json").as_deref(), Some("ci/base.json"));
        assert_eq!(name("../base.json"), None);
    }
}
