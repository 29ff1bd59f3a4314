//! Turns paths into one folder into the same paths into another.

use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};

use regex::{Captures, Regex, escape};

use crate::support::files;

const BETWEEN_PATHS: [char; 2] = if cfg!(windows) { [';', '='] } else { [':', '='] };

pub(super) struct Relocation {
    pub from: PathBuf,
    pub to: PathBuf,
}

impl Relocation {
    pub fn new(from: &Path, to: &Path) -> Self {
        Self { from: from.into(), to: to.into() }
    }

    /// The way from `from` to `path`. Links are followed only on the way there, and not within.
    pub fn inside(&self, path: &Path) -> Option<PathBuf> {
        let path = std::path::absolute(Path::new(".").join(path)).ok()?;
        let way = Vec::from_iter(path.ancestors()).into_iter().rev().find_map(|ancestor| {
            let real = files::real(ancestor).ok()?;
            Some(real.strip_prefix(&self.from).ok()?.join(path.strip_prefix(ancestor).ok()?))
        })?;
        way.components().try_fold(PathBuf::new(), |mut way, step| match step {
            Component::ParentDir => way.pop().then_some(way),
            step => Some(way.join(step)),
        })
    }

    /// Absolute, whether or not it moves.
    pub fn path(&self, path: &Path) -> PathBuf {
        match self.inside(path) {
            Some(way) => self.to.components().chain(way.components()).collect(),
            None => std::path::absolute(path).unwrap_or_else(|_| path.into()),
        }
    }

    /// A word of a command, or a variable's value, with any absolute paths in it.
    pub fn text(&self, value: &OsStr) -> OsString {
        let Some(text) = value.to_str() else { return value.into() };
        let to = self.to.to_string_lossy();
        let text = match self.mention(text) {
            Some(pattern) => {
                pattern.replace_all(text, |it: &Captures| format!("{}{to}{}", &it[1], &it[2]))
            }
            None => text.into(),
        };
        // The folder can also be reached through a link.
        let parts = text.split_inclusive(BETWEEN_PATHS).map(|part| {
            let path = part.trim_end_matches(BETWEEN_PATHS);
            match Path::new(path).is_absolute() && self.inside(Path::new(path)).is_some() {
                true => format!("{}{}", self.path(Path::new(path)).display(), &part[path.len()..]),
                false => part.to_owned(),
            }
        });
        String::from_iter(parts).into()
    }

    pub fn is_named_in(&self, text: &str) -> bool {
        self.mention(text).is_some_and(|pattern| pattern.is_match(text))
    }

    /// Matches the folder's path where that is not part of another. None if `text` cannot hold it.
    fn mention(&self, text: &str) -> Option<Regex> {
        let from = self.from.to_str().filter(|from| text.contains(from))?;
        Regex::new(&format!("(^|file://|[^A-Za-z0-9_./-]){}($|[^A-Za-z0-9_.-])", escape(from))).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(unix)]
    fn every_spelling_of_the_folder_moves_and_no_other_path_does() {
        let parent = tempfile::tempdir().unwrap();
        let parent = parent.path().canonicalize().unwrap();
        std::fs::create_dir(parent.join("work")).unwrap();
        std::os::unix::fs::symlink("work", parent.join("alias")).unwrap();
        let relocation = Relocation::new(&parent.join("work"), Path::new("/copy"));
        for (given, moved) in [
            ("@/work/a.py", "/copy/a.py"),
            ("--root=@/alias/src", "--root=/copy/src"),
            ("/bin:@/work:@/work/.venv/bin", "/bin:/copy:/copy/.venv/bin"),
            ("cd '@/work' && node @/work/a.js", "cd '/copy' && node /copy/a.js"),
            ("file://@/work/a.js", "file:///copy/a.js"),
            ("@/workshop/a.py", "@/workshop/a.py"),
            ("a.py", "a.py"),
        ] {
            let [given, moved] = [given, moved].map(|it| it.replace('@', parent.to_str().unwrap()));
            assert_eq!(relocation.text(given.as_ref()), moved.as_str());
        }
        assert_eq!(relocation.inside(&parent.join("work/a/../b")), Some("b".into()));
        assert_eq!(relocation.inside(&parent.join("work/../other")), None);
    }
}
