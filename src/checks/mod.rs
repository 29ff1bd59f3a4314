//! Puts a server to work. This is the only code that can send `tools/call`.

mod arguments;
mod captures;
mod schema;
pub mod security;
mod shared;
mod smoke;

pub use arguments::{string_of_format, strings_matching};
pub use security::outcome::{
    Access, AccessCell, AccessRow, PlannedRequest, Security, SecurityCheck, ShownExchange,
};
pub use shared::{CheckVerdict, Named};
pub use smoke::outcome::{Behaviour, Smoke, SmokeCheck, SmokeCoverage, SmokeSummary};
pub use smoke::plan::{FetchTool, FileTools, ScriptStep, ScriptedCase, SmokePlan};
pub use smoke::{Fixtures, SmokeRun};
