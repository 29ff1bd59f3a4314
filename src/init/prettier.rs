//! Keeps Prettier off the baseline, whose layout suits only Prettier's default settings.

use std::path::Path;

use super::project::{children, has};
use crate::support::files::{self, Destination};
use crate::support::{Error, read_lossy};

const IGNORE_FILE: &str = ".prettierignore";

/// The file that was changed, if one was.
pub(super) fn ignore(baseline: &Path) -> Result<Option<&'static Path>, Error> {
    let is_used = children(".").iter().any(|path| path.contains("prettier"))
        || read_lossy("package.json").is_ok_and(|manifest| manifest.contains("\"prettier\""));
    let Some(name) = baseline.file_name().filter(|_| is_used) else { return Ok(None) };
    let (path, name) = (Path::new(IGNORE_FILE), name.to_string_lossy());
    let before = if has(IGNORE_FILE) { files::read(path, "ignore file")? } else { Vec::new() };
    // Adding to a file in another encoding would spoil it.
    let Ok(before) = String::from_utf8(before) else { return Ok(None) };
    if before.lines().any(|line| line.trim() == name) {
        return Ok(None);
    }
    let gap = if before.is_empty() || before.ends_with('\n') { "" } else { "\n" };
    Destination::File(path.into()).write(&format!("{before}{gap}{name}\n"))?;
    Ok(Some(path))
}
