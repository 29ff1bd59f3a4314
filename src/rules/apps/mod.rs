//! The MCP Apps extension: tools that link to an interface, and the resources that hold one.

mod links;
mod metadata;
mod resources;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use super::Rule;
use crate::evidence::{Apps, Evidence, Field, Skip, Subject};
use crate::spec::Basis;
use crate::text::child_pointer;

pub const RULES: &[Rule] = &[
    links::SCHEME,
    links::TOOL_METADATA,
    links::NOT_DEPRECATED,
    resources::EXISTS,
    resources::MEDIA_TYPE,
    resources::HTML,
    metadata::CSP,
    metadata::SANDBOX,
];

/// Those that a saved catalog is enough for.
pub const OF_LISTED_ITEMS: [&str; 3] =
    [links::SCHEME.id, links::TOOL_METADATA.id, links::NOT_DEPRECATED.id];

const RESOURCE_FORMAT: Basis = Basis::external(
    "MCP Apps 2026-01-26 §UI Resource Format",
    "https://github.com/modelcontextprotocol/ext-apps/blob/main/specification/2026-01-26/apps.mdx#ui-resource-format",
);
const DISCOVERY: Basis = Basis::external(
    "MCP Apps 2026-01-26 §Resource Discovery",
    "https://github.com/modelcontextprotocol/ext-apps/blob/main/specification/2026-01-26/apps.mdx#resource-discovery",
);

/// The tools with the extension's metadata, as a client that declares it sees them if one asked.
/// A tool that only such a client gets is no item of the report, so it is a place in the server.
fn ui_tools(evidence: &Evidence) -> Result<Vec<Field<'_>>, Skip> {
    Skip::InsufficientData.when(evidence.is_partial())?;
    let mut listed = evidence.tools().seen();
    let Some(apps) = evidence.apps.as_ref().filter(|it| !it.tools.is_empty()) else {
        listed.retain(|tool| tool.raw().and_then(Apps::excerpt).is_some());
        return Ok(listed);
    };
    let subjects: HashMap<_, _> =
        listed.iter().filter_map(|tool| Some((tool.field("name").text()?, tool.subject))).collect();
    let placed = apps.tools.iter().map(|tool| {
        let name = tool["name"].as_str().unwrap_or_default();
        match subjects.get(name) {
            Some(subject) => Field::new(*subject, "", Some(tool)),
            None => Field::new(Subject::Server, child_pointer("/tools", name), Some(tool)),
        }
    });
    Ok(placed.collect())
}

/// The server has interfaces, and not all its tools were seen as a client of them sees them.
fn may_hold_back(evidence: &Evidence) -> bool {
    match &evidence.apps {
        Some(apps) => !apps.is_complete && (!apps.tools.is_empty() || evidence.shows_apps()),
        None => !evidence.is_saved_catalog() && evidence.shows_apps(),
    }
}

/// Skips if there is nothing to judge.
fn require_some(count: usize, evidence: &Evidence) -> Result<(), Skip> {
    Skip::InsufficientData.when(count == 0 && may_hold_back(evidence))?;
    Skip::NotApplicable.when(count == 0)
}
