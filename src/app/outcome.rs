//! What a run came to, in each format.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::stored::{self, document};
use super::{Search, locations};
use crate::config::Settings;
use crate::config::settings::{Format, Output, Outputs};
use crate::gate::{self, Baseline};
use crate::render::{self, MOST_SARIF_RUNS, MarkdownOptions, SarifOptions};
use crate::report::{self, Document, Fleet, Gate, Report};
use crate::support::files::{self, Destination};
use crate::support::{Console, Error, Exit};
use crate::text::{Redactor, Untrusted};

/// A caller may adjust the options before it renders or publishes.
pub struct Outcome {
    /// The report with its diff and gate, or why there is none.
    result: Result<Document, Error>,
    /// The text for `--record`.
    pub recording: Option<String>,
    pub markdown: MarkdownOptions,
    pub sarif: SarifOptions,
    /// The folder that locations are relative to.
    pub source_root: Option<PathBuf>,
}

impl Outcome {
    pub fn of(result: Result<Report, Error>) -> Self {
        Self::of_document(result.map(Box::new).map(Document::One))
    }

    pub(super) fn of_document(result: Result<Document, Error>) -> Self {
        Self {
            result,
            recording: None,
            markdown: MarkdownOptions::default(),
            sarif: SarifOptions::default(),
            source_root: None,
        }
    }

    /// With the lines that its findings and changes are about.
    pub fn located(mut self, search: &Search, console: &Console) -> Self {
        match &mut self.result {
            Ok(Document::One(report)) => locations::fill(report, search, console.redactor()),
            Ok(Document::Many(fleet)) => {
                // Its stored locations start at the repository's root, and are kept.
                let whole = search.of_repository();
                fleet
                    .reports
                    .iter_mut()
                    .for_each(|it| locations::fill(it, &whole, console.redactor()));
            }
            Err(_) => {}
        }
        self.rooted(search)
    }

    pub(super) fn rooted(mut self, search: &Search) -> Self {
        self.sarif.fallback_path = search.fallback_path();
        let root = if self.fleet().is_some() { search.repository() } else { search.root.clone() };
        Self { source_root: root, ..self }
    }

    /// The document, if it is of many servers.
    pub fn fleet(&self) -> Option<&Fleet> {
        match &self.result {
            Ok(Document::Many(fleet)) => Some(fleet),
            _ => None,
        }
    }

    /// One for each server that was audited. Of many servers, some can be missing.
    pub fn reports(&self) -> impl Iterator<Item = &Report> {
        self.result.iter().flat_map(Document::reports)
    }

    /// Says in each diff what the baseline was an audit of.
    pub(super) fn compared_with(mut self, base: &Untrusted) -> Self {
        let reports = self.result.iter_mut().flat_map(Document::reports_mut);
        reports.flat_map(|report| &mut report.diff).for_each(|it| it.against = Some(base.clone()));
        self
    }

    /// Why there is no document.
    pub fn error(&self) -> Option<&Error> {
        self.result.as_ref().err()
    }

    /// The gate of the whole run.
    pub fn gate(&self) -> Option<&Gate> {
        self.result.as_ref().ok()?.gate()
    }

    pub fn gate_mut(&mut self) -> Option<&mut Gate> {
        match self.result.as_mut().ok()? {
            Document::One(report) => report.gate.as_mut(),
            Document::Many(fleet) => fleet.gate.as_mut(),
        }
    }

    /// Says what the server offers and `copy` lacks, or else the baseline that was compared with.
    pub fn staleness(&self, copy: Option<&Baseline>, settings: &Settings) -> Option<String> {
        gate::staleness(self.reports(), copy, settings.refresh_command.as_ref())
    }

    pub fn passed(&self) -> bool {
        self.gate().is_some_and(|gate| gate.passed)
    }

    pub(super) fn with_recording(self, recording: Option<String>) -> Self {
        Self { recording, ..self }
    }

    pub fn exit(&self) -> Exit {
        let unaudited = self.fleet().into_iter().flat_map(|fleet| &fleet.unaudited);
        match unaudited.map(|server| server.exit_code).min() {
            Some(code) if code == Exit::Usage.code() => return Exit::Usage,
            Some(_) => return Exit::Unreachable,
            None => {}
        }
        match &self.result {
            Ok(_) if self.passed() => Exit::Passed,
            Ok(_) if self.gate().is_some_and(|gate| gate.only_checks_failed) => Exit::CheckFailed,
            Ok(_) => Exit::GateFailed,
            Err(error) => error.exit,
        }
    }

    /// Without a report there are only Markdown and JUnit: empty SARIF would close every alert.
    pub fn render(&self, format: Format, redactor: &Redactor) -> Option<String> {
        let result = match &self.result {
            Ok(document) if format == Format::Baseline => {
                let is_whole = !matches!(document, Document::Many(it) if !it.unaudited.is_empty());
                return is_whole
                    .then(|| report::baseline_text(document, &files::repository_root()));
            }
            Ok(Document::Many(fleet)) => return self.render_fleet(fleet, format),
            Ok(Document::One(report)) => Ok(&**report),
            Err(error) => Err(error),
        };
        Some(match (result, format) {
            (_, Format::Badge) => self.badge(),
            (Ok(report), Format::Json) => render::json(report),
            (Ok(report), Format::Markdown) => render::markdown(report, &self.markdown),
            (Ok(report), Format::Sarif) => render::sarif(report, &self.sarif),
            (Ok(report), Format::Junit) => render::junit(report),
            (Ok(report), Format::ReleaseNotes) => render::release_notes([report], &[]),
            (Ok(_), Format::Recording) => self.recording.clone()?,
            (Err(error), Format::Markdown) => {
                render::markdown_failure(&error.in_full(redactor), &self.markdown)
            }
            (Err(error), Format::Junit) => render::junit_failure(&error.in_full(redactor)),
            (Err(_), _) | (_, Format::Baseline) => return None,
        })
    }

    fn badge(&self) -> String {
        render::badge(&Vec::from_iter(self.reports()), self.passed())
    }

    fn render_fleet(&self, fleet: &Fleet, format: Format) -> Option<String> {
        Some(match format {
            Format::Badge => self.badge(),
            Format::Json => render::json(fleet),
            Format::Markdown => render::markdown_of_fleet(fleet, &self.markdown),
            Format::Junit => render::junit_of_fleet(fleet),
            Format::Sarif if !fleet.reports.is_empty() => {
                render::sarif_of_fleet(fleet, &self.sarif)
            }
            Format::ReleaseNotes if fleet.unaudited.is_empty() => {
                render::release_notes(&fleet.reports, &fleet.vanished)
            }
            Format::Sarif | Format::Baseline | Format::Recording | Format::ReleaseNotes => {
                return None;
            }
        })
    }

    /// Shows the report or the error, and writes each output, even after one has failed.
    pub fn publish(&self, outputs: &Outputs, console: &Console) -> Exit {
        // Files come first, so that a pager on stdout does not hold them up.
        let (files, stdout): (Vec<_>, Vec<_>) =
            outputs.iter().partition(|output| output.destination.path().is_some());
        let written = files.iter().chain(&stdout).map(|output| self.write(output, console));
        let mut errors: Vec<Error> = written.filter_map(Result::err).collect();
        let baseline = files
            .iter()
            .find(|it| it.format == Format::Baseline)
            .and_then(|it| it.destination.path());
        if let Some(path) = baseline.filter(|_| errors.is_empty() && self.result.is_ok()) {
            let line = console.redactor().text(&format!("Wrote the baseline {}.", path.display()));
            drop(writeln!(anstream::stderr(), "{}", line.terminal()));
        }
        match &self.result {
            Ok(document) if stdout.is_empty() => {
                errors.extend(Destination::Stdout.write(&terminal(document, console)).err());
            }
            // With stderr gone there is nowhere left to complain.
            Ok(document) => {
                drop(anstream::stderr().write_all(terminal(document, console).as_bytes()))
            }
            Err(error) => console.error(error),
        }
        errors.iter().for_each(|error| console.error(error));
        if errors.is_empty() || self.result.is_err() { self.exit() } else { Exit::Usage }
    }

    fn write(&self, output: &Output, console: &Console) -> Result<(), Error> {
        match (&self.result, output.format) {
            (Ok(Document::Many(fleet)), Format::Baseline) if !fleet.unaudited.is_empty() => {
                console.warn("no baseline is written, because a server was not audited");
            }
            (Ok(document), Format::Baseline) => {
                stored::spare_fuller(document, &output.destination)?
            }
            (Ok(document), Format::Sarif) if document.reports().len() > MOST_SARIF_RUNS => {
                console.warn(&format!(
                    "GitHub takes a SARIF file of at most {MOST_SARIF_RUNS} servers; \
                     the Action's `upload-sarif` sends more in parts"
                ));
            }
            _ => {}
        }
        let content = self.render(output.format, console.redactor());
        content.map_or(Ok(()), |content| output.destination.write(&content))
    }
}

fn terminal(document: &Document, console: &Console) -> String {
    match document {
        Document::One(report) => render::terminal_of(report, console.is_verbose()),
        Document::Many(fleet) => render::terminal_of_fleet(fleet, console.is_verbose()),
    }
}

/// A stored document of one server or many. `path` and `role` name the bytes in an error.
pub fn stored_outcome(bytes: &[u8], path: &Path, role: &str) -> Result<Outcome, Error> {
    Ok(Outcome::of_document(Ok(document(bytes, path, role)?)))
}
