//! The user's files: read with errors that name them, and written whole or not at all.
//!
//! All reading goes through one limit on size, and all text through [`text::decode_lossy`].

mod destination;

pub use destination::{Destination, create_new, writing};

use std::ffi::OsStr;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::error::Error;
use crate::text;

const MOST_MEBIBYTES: u64 = 256;
const LARGEST_SOURCE: u64 = 4 << 20;
const CHECK_THE_PATH: &str = "Check the path and the file's permissions.";

/// For a caller that words the error itself.
pub fn bytes(path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
    bounded(File::open(path)?)
}

/// `role` says what the file is to the user, as in "config".
pub fn read(path: &Path, role: &str) -> Result<Vec<u8>, Error> {
    bytes(path).map_err(|error| unreadable(path, role, error, CHECK_THE_PATH))
}

pub fn decode(bytes: &[u8], path: &Path, role: &str) -> Result<String, Error> {
    text::decode(bytes).map_err(|error| unreadable(path, role, error, "Save the file as UTF-8."))
}

/// As [`read`] and [`decode`], where `-` is stdin.
pub fn read_text(path: &Path, role: &str) -> Result<String, Error> {
    let stdin = io::stdin();
    if is_stdin(path) && stdin.is_terminal() {
        let cause = format!("the {role} is to come from stdin, which is a terminal");
        return Err(Error::usage(cause, "Pipe it in, or name a file."));
    }
    let read = if is_stdin(path) { bounded(stdin) } else { bytes(path) };
    decode(&read.map_err(|error| unreadable(path, role, error, CHECK_THE_PATH))?, path, role)
}

/// A file of the repository. It follows no link, since a pull request chooses where one leads.
pub fn try_read_source(path: &Path) -> Option<Result<String, text::Undecodable>> {
    path.symlink_metadata().ok().filter(|file| file.is_file() && file.len() <= LARGEST_SOURCE)?;
    Some(text::decode(&bytes(path).ok()?))
}

pub fn read_source(path: &Path) -> Option<String> {
    try_read_source(path)?.ok()
}

/// None for a file that is missing, or that a link takes out of `root`.
pub fn read_within(root: &Path, path: &Path) -> Option<String> {
    read_source(&root.join(path_in(root, path)?))
}

/// For a file that is only searched, where a stray byte in a comment does no harm.
pub fn read_lossy(path: impl AsRef<Path>) -> io::Result<String> {
    Ok(text::decode_lossy(&bytes(path)?).0)
}

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

fn bounded(source: impl Read) -> io::Result<Vec<u8>> {
    let (mut bytes, limit) = (Vec::new(), MOST_MEBIBYTES << 20);
    if source.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(io::Error::other(format!("it is larger than {MOST_MEBIBYTES} MiB")));
    }
    Ok(bytes)
}

fn unreadable(path: &Path, role: &str, reason: impl Display, next_step: &str) -> Error {
    Error::usage(format!("cannot read the {role} {}: {reason}", path.display()), next_step)
}

/// `start` and the folders above it, ending with the first that has a `.git` entry.
pub fn up_to_repository_root(start: &Path) -> impl Iterator<Item = &Path> {
    std::iter::successors(Some(start), |folder| folder.parent().filter(|_| !is_root(folder)))
}

/// The folder with a `.git` entry that we run in or below, else the working directory.
pub fn repository_root() -> PathBuf {
    let here = std::env::current_dir().unwrap_or_default();
    up_to_repository_root(&here).find(|folder| is_root(folder)).unwrap_or(&here).to_owned()
}

/// With forward slashes. None for a file that is missing or outside `root`.
pub fn path_in(root: &Path, path: &Path) -> Option<String> {
    let (path, root) = (path.canonicalize().ok()?, root.canonicalize().ok()?);
    let steps: Vec<_> = path.strip_prefix(root).ok()?.iter().map(OsStr::to_string_lossy).collect();
    Some(steps.join("/"))
}

/// Absolute and without links. Not so on Windows, where other programs cannot use such a path.
pub fn real(path: &Path) -> io::Result<PathBuf> {
    if cfg!(windows) { path.metadata().and(std::path::absolute(path)) } else { path.canonicalize() }
}

/// A new folder for work that must not see `project` above it. It is `owner`'s, who does that work.
pub fn scratch_folder(project: &Path, owner: Option<(u32, u32)>) -> Result<TempDir, Error> {
    let next_step = "Set TMPDIR to a folder outside the project that can be written.";
    let unusable = |cause: &dyn Display| {
        Error::usage(format!("cannot make a temporary folder: {cause}"), next_step)
    };
    let parent = real(&std::env::temp_dir()).map_err(|error| unusable(&error))?;
    let is_project = is_root(project) || project.join("package.json").exists();
    if is_project && parent.starts_with(project) {
        return Err(unusable(&"it would be inside the project"));
    }
    let folder = tempfile::Builder::new().prefix("mcpscore-").tempdir_in(parent);
    let folder = folder.map_err(|error| unusable(&error))?;
    hand_over(folder.path(), owner).map_err(|error| unusable(&error))?;
    Ok(folder)
}

/// `owner` is a user and a group id, which only Unix has.
pub fn hand_over(path: &Path, owner: Option<(u32, u32)>) -> io::Result<()> {
    #[cfg(unix)]
    if let Some((user, group)) = owner {
        return std::os::unix::fs::lchown(path, Some(user), Some(group));
    }
    let _unused = (path, owner);
    Ok(())
}

/// Whether `folder` is the root of a repository.
pub fn is_root(folder: &Path) -> bool {
    folder.join(".git").symlink_metadata().is_ok()
}
