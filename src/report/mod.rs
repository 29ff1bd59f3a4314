//! The report: verdicts turned into scores, findings with an identity, and the server's surface.

mod access;
mod baseline;
mod build;
mod clients;
mod finding;
mod fleet;
mod identity;
mod model;
mod outcome;
mod parse;
pub mod portable;
mod queries;
mod results;
#[cfg(test)]
pub mod samples;
mod security_findings;
mod skills;
mod smoke_findings;
mod surface;

pub use baseline::{baseline_text, fit_to_commit};
pub use clients::{Affected, ClientRow, Clients, MOST_COSTLIEST, TokenCost};
pub use finding::{Finding, Location, SdkDefault, Sources, Weakness};
pub use fleet::{Document, Fleet, Shard, Unaudited, Vanished, server_name};
pub use model::*;
pub use outcome::{
    ChangeClass, Diff, FailOn, Gap, Gate, ITEM_REMOVED, ITEM_RENAMED, Mismatch, SurfaceChange,
    TextChange, ToolCostChange, WaiverStatus, WaiverUse,
};
#[cfg(test)]
pub use parse::parse;
pub use parse::{ParseError, parse_document};
pub use portable::mentions;
pub use queries::RESOURCES_ARE_LISTED;
pub use results::{RuleResult, Score, SkippedRule, Summary};
pub use surface::{Audience, Surface, SurfaceItem, View};
