//! Stored reports, the diff against one, and the gates. All of it is pure.

mod commit;
mod diff;
mod drift;
mod findings;
mod gate;
mod parse;
mod portable;
mod schema;
mod smoke_gate;
#[cfg(test)]
mod tests;
mod waivers;

pub use commit::fit_to_commit;
pub use gate::{Drift, Thresholds, apply};
pub use parse::parse;
pub use waivers::{Waiver, waive};

use crate::report::Report;
use crate::text::Untrusted;

#[derive(Clone, Debug, Default)]
pub enum Baseline {
    #[default]
    NotAsked,
    /// `first_run` says that none can exist yet, so that its absence fails no gate.
    Missing {
        path: Untrusted,
        first_run: bool,
    },
    Found(Box<Report>),
}
