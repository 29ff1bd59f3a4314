//! The report to compare with.

use std::path::PathBuf;

use crate::config::table::{Entry, Read, Table};

#[derive(Clone, Default, clap::Args)]
pub struct BaselineOptions {
    /// Compare with this earlier report
    #[arg(id = "baseline", long, value_name = "FILE")]
    pub path: Option<PathBuf>,
    /// Write a report that is fit to commit as a baseline
    #[arg(id = "write-baseline", long, value_name = "FILE")]
    pub write: Option<PathBuf>,
}

impl BaselineOptions {
    pub(super) fn over(self, lower: Self) -> Self {
        Self { path: self.path.or(lower.path), write: self.write.or(lower.write) }
    }

    pub(super) fn read(table: &mut Table) -> Read<Self> {
        Ok(Self {
            path: table.read("path", Entry::path)?,
            write: table.read("write", Entry::path)?,
        })
    }
}
