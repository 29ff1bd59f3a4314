//! Where the results go.

use std::path::{Path, PathBuf};

use crate::config::table::{Entry, Read, Table};
use crate::config::values;

#[derive(Clone, Default, clap::Args)]
pub struct OutputOptions {
    /// Print the JSON report on stdout
    #[arg(long)]
    pub json: bool,
    /// Write the JSON report
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Write a Markdown summary
    #[arg(long, value_name = "FILE")]
    pub markdown: Option<PathBuf>,
    /// Write SARIF for code scanning
    #[arg(long, value_name = "FILE")]
    pub sarif: Option<PathBuf>,
    /// Write JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Write the score as an SVG badge
    #[arg(long, value_name = "FILE")]
    pub badge: Option<PathBuf>,
    /// Log how each handshake, listing and probe was answered
    #[arg(short, long)]
    pub verbose: bool,
}

impl OutputOptions {
    pub(super) fn over(self, lower: Self) -> Self {
        let is_stdout = |path: &PathBuf| path == Path::new("-");
        let takes_stdout = self.json
            || [&self.report, &self.markdown, &self.sarif, &self.junit, &self.badge]
                .into_iter()
                .flatten()
                .any(is_stdout);
        let inherit =
            |path: Option<PathBuf>| path.filter(|path| !(takes_stdout && is_stdout(path)));
        Self {
            json: self.json || (lower.json && !takes_stdout),
            report: self.report.or(inherit(lower.report)),
            markdown: self.markdown.or(inherit(lower.markdown)),
            sarif: self.sarif.or(inherit(lower.sarif)),
            junit: self.junit.or(inherit(lower.junit)),
            badge: self.badge.or(inherit(lower.badge)),
            verbose: self.verbose || lower.verbose,
        }
    }

    pub(super) fn read(table: &mut Table) -> Read<Self> {
        Ok(Self {
            json: table.value("json", values::switch)?.unwrap_or_default(),
            report: table.read("report", Entry::path)?,
            markdown: table.read("markdown", Entry::path)?,
            sarif: table.read("sarif", Entry::path)?,
            junit: table.read("junit", Entry::path)?,
            badge: table.read("badge", Entry::path)?,
            verbose: table.value("verbose", values::switch)?.unwrap_or_default(),
        })
    }
}
