//! Which documents a run writes, and where.

use std::path::{Path, PathBuf};

use super::declare::{self, options};
use super::kinds::{PATH, SWITCH};
use crate::support::Error;
use crate::support::files::Destination;

options! {
    #[derive(clap::Args)]
    pub struct OutputOptions {
        /// Print the JSON report on stdout
        #[arg(long)]
        pub json: bool = SWITCH.key("json"),
        /// Write the JSON report
        #[arg(long, value_name = "FILE")]
        pub report: Option<PathBuf> = PATH.key("report").input("report-path"),
        /// Write a Markdown summary
        #[arg(long, value_name = "FILE")]
        pub markdown: Option<PathBuf> = PATH.key("markdown"),
        /// Write SARIF for code scanning
        #[arg(long, value_name = "FILE")]
        pub sarif: Option<PathBuf> = PATH.key("sarif").input("sarif-path"),
        /// Write JUnit XML
        #[arg(long, value_name = "FILE")]
        pub junit: Option<PathBuf> = PATH.key("junit").input("junit-path"),
        /// Write the score as an SVG badge
        #[arg(long, value_name = "FILE")]
        pub badge: Option<PathBuf> = PATH.key("badge").input("badge-path"),
        /// Write what changed since the baseline, as Markdown for the server's users
        #[arg(long, value_name = "FILE")]
        pub release_notes: Option<PathBuf> = PATH.key("release_notes").input("release-notes-path"),
        /// Show advice in full, and log how each handshake, listing and probe was answered
        #[arg(short, long)]
        pub verbose: bool = SWITCH.key("verbose"),
    }
}

// Apart from the other outputs, since `diff` and `merge` have no evidence to write.
options! {
    #[derive(clap::Args)]
    pub struct RecordOptions {
        /// Write the evidence, without credentials, for --replay
        #[arg(id = "record", long, value_name = "FILE", conflicts_with = "replay")]
        pub path: Option<PathBuf> = PATH.key("record"),
    }
}

impl OutputOptions {
    fn files(&mut self) -> [(Format, &'static str, &mut Option<PathBuf>); 6] {
        [
            (Format::Json, "--report", &mut self.report),
            (Format::Markdown, "--markdown", &mut self.markdown),
            (Format::Sarif, "--sarif", &mut self.sarif),
            (Format::Junit, "--junit", &mut self.junit),
            (Format::Badge, "--badge", &mut self.badge),
            (Format::ReleaseNotes, "--release-notes", &mut self.release_notes),
        ]
    }

    /// Stdout holds one document, and the upper layer has the first choice.
    pub(super) fn displace(&mut self, lower: &mut Self) {
        let is_stdout = |path: &mut PathBuf| path == Path::new("-");
        if self.json || self.files().into_iter().flat_map(|(_, _, path)| path).any(is_stdout) {
            lower.json = false;
            lower.files().into_iter().for_each(|(_, _, path)| drop(path.take_if(is_stdout)));
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Json,
    Markdown,
    Sarif,
    Junit,
    Badge,
    ReleaseNotes,
    Baseline,
    Recording,
}

pub struct Output {
    pub format: Format,
    pub destination: Destination,
    flag: &'static str,
}

pub struct Outputs(Vec<Output>);

impl Outputs {
    /// Each has a place of its own that can be written.
    pub fn new(
        mut options: OutputOptions,
        write_baseline: Option<PathBuf>,
        record: Option<PathBuf>,
    ) -> Result<Self, Error> {
        let mut asked = vec![(Format::Json, "--json", options.json.then(|| "-".into()))];
        asked.extend(options.files().map(|(format, flag, path)| (format, flag, path.take())));
        asked.push((Format::Baseline, "--write-baseline", write_baseline));
        asked.push((Format::Recording, "--record", record));
        let mut outputs: Vec<Output> = Vec::new();
        for (format, flag, path) in asked {
            let Some(path) = path else { continue };
            if path.to_string_lossy().trim().is_empty() {
                let cause = format!("{flag} is blank");
                return Err(Error::usage(cause, "Give a file, or - for stdout."));
            }
            let output = Output { format, flag, destination: Destination::of(path) };
            outputs.iter().try_for_each(|earlier| earlier.keep_apart_from(&output))?;
            output.destination.check()?;
            outputs.push(output);
        }
        Ok(Self(outputs))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Output> {
        self.0.iter()
    }

    pub fn include(&self, format: Format) -> bool {
        self.iter().any(|output| output.format == format)
    }

    pub fn write_to(&self, path: &Path, format: Format) -> bool {
        self.iter().any(|output| output.format == format && output.destination.replaces(path))
    }

    /// Refuses to write over what the run reads. Only `--write-baseline` replaces a baseline.
    pub fn spare(&self, inputs: &[&Path], baseline: Option<&Path>) -> Result<(), Error> {
        for Output { format, destination, flag } in self.iter() {
            let baseline = baseline.filter(|_| *format != Format::Baseline);
            let mut inputs = inputs.iter().copied().chain(baseline);
            if let Some(input) = inputs.find(|input| destination.replaces(input)) {
                let cause = format!("{flag} would overwrite {}, which is read", input.display());
                return Err(Error::usage(cause, "Name another file."));
            }
        }
        Ok(())
    }
}

impl Output {
    fn keep_apart_from(&self, other: &Self) -> Result<(), Error> {
        let place = match other.destination.path() {
            None if self.destination == Destination::Stdout => Path::new("stdout"),
            Some(path) if self.destination.replaces(path) => path,
            _ => return Ok(()),
        };
        let cause = format!("{} and {} both write to {}", self.flag, other.flag, place.display());
        Err(Error::usage(cause, "Give each a file of its own."))
    }
}
