//! Reports on disk, and how one is readied for the gate.

use std::path::Path;

use crate::config::Settings;
use crate::config::settings::Format;
use crate::gate::{self, Baseline, Waiver};
use crate::report::{self, Document, Report};
use crate::support::files::{self, Destination};
use crate::support::{Console, Error};
use crate::text::Redactor;

/// Readies a report for the gate.
pub fn prepare(report: &mut Report, baseline: &Baseline, waivers: &[Waiver], redactor: &Redactor) {
    report.audited_in = files::repository_root();
    report.list_security_findings();
    if let Some(old) = baseline.report_for(report) {
        report.compare_behaviour(old);
    }
    report.list_smoke_findings();
    gate::waive(report, waivers, today(), redactor);
}

pub fn check_shape(baseline: &Baseline, is_many: bool) -> Result<(), Error> {
    let cause = match (baseline, is_many) {
        (Baseline::Found(_), true) => "the baseline is of one server, and this is a list of them",
        (Baseline::OfMany(_), false) => "the baseline is of a list of servers, and this is one",
        _ => return Ok(()),
    };
    let next_step =
        "Name another baseline, or delete this one and write it again. --only picks from a list.";
    Err(Error::usage(cause, next_step))
}

fn today() -> jiff::civil::Date {
    jiff::tz::TimeZone::UTC.to_datetime(jiff::Timestamp::now()).date()
}

/// The baseline that the settings name. It is a first run if this run is to write it.
pub fn stored_baseline(settings: &Settings, console: &Console) -> Result<Baseline, Error> {
    let Some(path) = &settings.baseline else { return Ok(Baseline::NotAsked) };
    let first_run = settings.outputs.write_to(path, Format::Baseline);
    // Writing it again is what mends a merge conflict.
    let is_conflicted = || {
        let parsed = files::read_lossy(path).map(|text| report::parse_document(&text));
        matches!(parsed, Ok(Err(report::ParseError::Conflict { .. })))
    };
    if matches!(path.try_exists(), Ok(false)) {
        let path = console.redactor().text(&path.to_string_lossy());
        return Ok(Baseline::Missing { path, first_run });
    }
    match (read(path, "baseline"), &settings.refresh_command) {
        (Err(_), _) if first_run && is_conflicted() => {
            let explanation = "The baseline had a merge conflict, so nothing was compared.".into();
            Ok(Baseline::Absent { explanation, first_run })
        }
        (Err(_), Some(command)) if is_conflicted() => Err(Error::usage(
            format!("the baseline {} has a merge conflict", path.display()),
            format!("Merge the server's own files, then run `{}`.", command.unescaped()),
        )),
        (read, _) => Ok(read?.into()),
    }
}

pub(super) fn read(path: &Path, role: &str) -> Result<Document, Error> {
    document(&files::read(path, role)?, path, role)
}

/// The same document, to compare with.
pub fn baseline_from(bytes: &[u8], path: &Path) -> Result<Baseline, Error> {
    Ok(document(bytes, path, "baseline")?.into())
}

pub fn document(bytes: &[u8], path: &Path, role: &str) -> Result<Document, Error> {
    let text = files::decode(bytes, path, role)?;
    report::parse_document(&text).map_err(|error| {
        Error::usage(format!("cannot use the {role} {}: {error}", path.display()), "")
    })
}

/// No expired token, failed listing or `--only` may cost a project its baseline.
pub(super) fn spare_fuller(new: &Document, destination: &Destination) -> Result<(), Error> {
    let Some(path) = destination.path().filter(|path| path.is_file()) else { return Ok(()) };
    let Ok(earlier) = read(path, "baseline") else { return Ok(()) };
    let kept = |why: &str, next_step: &str| {
        Err(Error::usage(format!("{} is kept, because {why}", path.display()), next_step))
    };
    let lacking = |report: &Report| {
        let unserved = report.unserved_lists().map(|kind| (kind.method(), None));
        Vec::from_iter(unserved.chain(report.missing_lists()))
    };
    for old in earlier.reports() {
        let now = new.reports().iter().find(|now| now.name == old.name);
        if now.is_some_and(|now| now.partial && !old.partial) {
            let next_step = "Give a valid token, or delete the file to replace it.";
            return kept("this audit was partial", next_step);
        }
        let had = lacking(old);
        let mut lost = now.into_iter().flat_map(lacking).filter(|_| !old.partial);
        if let Some((method, _)) = lost.find(|list| !had.contains(list)) {
            let next_step = "Run again once the list is served, or delete the file to replace it.";
            return kept(&format!("this audit lacks some or all of {method}"), next_step);
        }
        if matches!(new, Document::Many(fleet) if fleet.left_out.contains(old.label())) {
            let next_step = "Audit them all, or delete the file to replace it.";
            return kept("it has servers that --only leaves out", next_step);
        }
    }
    Ok(())
}
