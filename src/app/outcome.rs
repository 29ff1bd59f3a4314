//! What a run came to, in each format.

use std::io::Write;
use std::path::PathBuf;

use super::{Search, places, stored};
use crate::baseline;
use crate::config::settings::{Format, Output, Outputs};
use crate::console::Console;
use crate::error::{Error, Exit};
use crate::files::{self, Destination};
use crate::render::{self, MarkdownOptions, SarifOptions};
use crate::report::{Gate, Report};
use crate::text::Redactor;

/// A caller may adjust the options before it renders or publishes.
pub struct Outcome {
    /// The report with its diff and gate, or why there is none.
    result: Result<Report, Error>,
    /// The text for `--record`.
    pub recording: Option<String>,
    pub markdown: MarkdownOptions,
    pub sarif: SarifOptions,
    /// The folder that locations are relative to.
    pub source_root: Option<PathBuf>,
}

impl Outcome {
    pub fn of(result: Result<Report, Error>) -> Self {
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
        if let Ok(report) = &mut self.result {
            places::fill(report, search, console.redactor());
        }
        self.sarif.fallback_path = search.fallback_path();
        Self { source_root: search.root.clone(), ..self }
    }

    /// One for each server that was audited. Of many servers, some can be missing.
    pub fn reports(&self) -> impl Iterator<Item = &Report> {
        self.result.iter()
    }

    /// Why there is no document.
    pub fn error(&self) -> Option<&Error> {
        self.result.as_ref().err()
    }

    /// The gate of the whole run.
    pub fn gate(&self) -> Option<&Gate> {
        self.result.as_ref().ok()?.gate.as_ref()
    }

    pub fn passed(&self) -> bool {
        self.gate().is_some_and(|gate| gate.passed)
    }

    pub(super) fn with_recording(self, recording: Option<String>) -> Self {
        Self { recording, ..self }
    }

    pub fn exit(&self) -> Exit {
        match &self.result {
            Ok(_) if self.passed() => Exit::Passed,
            Ok(Report { gate: Some(gate), .. }) if gate.only_smoke_failed => Exit::CheckFailed,
            Ok(_) => Exit::GateFailed,
            Err(error) => error.exit,
        }
    }

    /// Without a report there are only Markdown and JUnit: empty SARIF would close every alert.
    pub fn render(&self, format: Format, redactor: &Redactor) -> Option<String> {
        Some(match (&self.result, format) {
            (_, Format::Badge) => render::badge(&Vec::from_iter(self.reports()), self.passed()),
            (Ok(report), Format::Json) => render::json(report),
            (Ok(report), Format::Markdown) => render::markdown(report, &self.markdown),
            (Ok(report), Format::Sarif) => render::sarif(report, &self.sarif),
            (Ok(report), Format::Junit) => render::junit(report),
            (Ok(_), Format::Recording) => self.recording.clone()?,
            (Ok(report), Format::Baseline) => {
                render::json(&baseline::fit_to_commit(report, &files::repository_root()))
            }
            (Err(error), Format::Markdown) => {
                render::markdown_failure(&error.in_full(redactor), &self.markdown)
            }
            (Err(error), Format::Junit) => render::junit_failure(&error.in_full(redactor)),
            (Err(_), _) => return None,
        })
    }

    /// Shows the report or the error, and writes each output, even after one has failed.
    pub fn publish(&self, outputs: &Outputs, console: &Console) -> Exit {
        // Files come first, so that a pager on stdout does not hold them up.
        let (files, stdout): (Vec<_>, Vec<_>) =
            outputs.iter().partition(|output| output.destination.path().is_some());
        let written = files.iter().chain(&stdout).map(|output| self.write(output, console));
        let mut errors: Vec<Error> = written.filter_map(Result::err).collect();
        match &self.result {
            Ok(report) if stdout.is_empty() => {
                errors.extend(Destination::Stdout.write(&render::terminal(report)).err());
            }
            // With stderr gone there is nowhere left to complain.
            Ok(report) => drop(anstream::stderr().write_all(render::terminal(report).as_bytes())),
            Err(error) => console.error(error),
        }
        errors.iter().for_each(|error| console.error(error));
        if errors.is_empty() || self.result.is_err() { self.exit() } else { Exit::Usage }
    }

    fn write(&self, output: &Output, console: &Console) -> Result<(), Error> {
        if output.format == Format::Baseline {
            self.spare_full_baseline(&output.destination)?;
        }
        let content = self.render(output.format, console.redactor());
        content.map_or(Ok(()), |content| output.destination.write(&content))
    }

    /// An expired token must not cost a project its baseline.
    fn spare_full_baseline(&self, destination: &Destination) -> Result<(), Error> {
        if self.result.as_ref().is_ok_and(|report| report.partial)
            && let Some(path) = destination.path().filter(|path| path.is_file())
            && stored::read(path, "baseline").is_ok_and(|earlier| !earlier.partial)
        {
            let cause = format!("{} is kept, because this audit was partial", path.display());
            return Err(Error::usage(
                cause,
                "Give a valid token, or delete the file to replace it.",
            ));
        }
        Ok(())
    }
}
