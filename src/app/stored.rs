//! Reports on disk.

use std::path::Path;

use super::Outcome;
use crate::baseline::{self, Baseline};
use crate::config::Settings;
use crate::config::settings::Format;
use crate::console::Console;
use crate::error::Error;
use crate::files;
use crate::report::Report;

/// The baseline that the settings name. It is a first run if this run is to write it.
pub fn stored_baseline(settings: &Settings, console: &Console) -> Result<Baseline, Error> {
    let Some(path) = &settings.baseline else { return Ok(Baseline::NotAsked) };
    if !matches!(path.try_exists(), Ok(false)) {
        return Ok(Baseline::Found(Box::new(read(path, "baseline")?)));
    }
    let first_run = settings.outputs.write_to(path, Format::Baseline);
    Ok(Baseline::Missing { path: console.redactor().text(&path.to_string_lossy()), first_run })
}

pub(super) fn read(path: &Path, role: &str) -> Result<Report, Error> {
    stored_report(&files::read(path, role)?, path, role)
}

/// A stored document of one server or many. `path` and `role` name the bytes in an error.
pub fn stored_outcome(bytes: &[u8], path: &Path, role: &str) -> Result<Outcome, Error> {
    Ok(Outcome::of(Ok(stored_report(bytes, path, role)?)))
}

/// The same document, to compare with.
pub fn baseline_from(bytes: &[u8], path: &Path) -> Result<Baseline, Error> {
    Ok(Baseline::Found(Box::new(stored_report(bytes, path, "baseline")?)))
}

fn stored_report(bytes: &[u8], path: &Path, role: &str) -> Result<Report, Error> {
    let text = files::decode(bytes, path, role)?;
    baseline::parse(&text).map_err(|error| {
        Error::usage(format!("cannot use the {role} {}: {error}", path.display()), "")
    })
}
