//! Finds the config that applies.

use std::path::Path;

use super::file::{ConfigFile, PYPROJECT};
use super::options::ConfigChoice;
use crate::error::Error;
use crate::files;

impl ConfigChoice {
    pub fn load(&self) -> Result<Option<ConfigFile>, Error> {
        match &self.path {
            _ if self.none => Ok(None),
            Some(path) => ConfigFile::load(path)?.ok_or_else(|| without_table(path)).map(Some),
            None => discover(),
        }
    }
}

fn without_table(path: &Path) -> Error {
    let cause = format!("{} has no [tool.mcpscore] table", path.display());
    Error::usage(cause, "Add the table, or name another file with --config.")
}

fn discover() -> Result<Option<ConfigFile>, Error> {
    let start = std::env::current_dir().map_err(|error| {
        Error::usage(format!("cannot look for a config: {error}"), "Run from a folder that exists.")
    })?;
    for folder in files::up_to_repository_root(&start) {
        let folder = if folder == start { Path::new("") } else { folder };
        for path in ["mcpscore.toml", PYPROJECT].map(|name| folder.join(name)) {
            // A broken link counts as present: passing over it would drop its gates in silence.
            if path.symlink_metadata().is_ok()
                && let Some(config) = ConfigFile::load(&path)?
            {
                return Ok(Some(config));
            }
        }
    }
    Ok(None)
}
