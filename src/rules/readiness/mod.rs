//! How far a server is on its way to the stateless lifecycle of 2026-07-28.

mod http;
mod refusals;
mod results;

pub use results::SKILLS_LIST_CACHE_HINTS;

use super::Rule;
use crate::evidence::{Evidence, Probe, Reply, Skip};

pub const RULES: &[Rule] = &[
    results::CACHE_METADATA,
    results::DEPRECATED_FEATURES,
    refusals::ERROR_CODE_MIGRATION,
    http::HEADER_VALIDATION,
    refusals::META_VALIDATION,
    http::MISSING_METHOD_HEADER,
    http::MISSING_VERSION_HEADER,
    http::NO_GET_STREAM,
    http::NO_SESSION_ID,
    http::PROMPT_NAME_MISMATCH,
    refusals::REMOVED_METHODS,
    http::RESOURCE_NAME_MISMATCH,
    results::RESPONSE_CONTENT_TYPE,
    results::RESULT_TYPE,
    results::SERVER_DISCOVER,
    results::SKILLS_LIST_CACHE_HINTS,
    results::STATELESS_REQUEST,
    results::SUPPORTED_VERSIONS,
    refusals::UNKNOWN_METHOD,
    refusals::UNSUPPORTED_VERSION,
];

/// A legacy server fails the two gateway rules, and is spared the rest.
fn require_modern(evidence: &Evidence) -> Result<(), Skip> {
    Skip::RequiresModernSupport.when(!evidence.has_modern_support())
}

fn modern_reply(evidence: &Evidence, probe: Probe) -> Result<&Reply, Skip> {
    let reply = evidence.reply(probe)?;
    require_modern(evidence)?;
    Ok(reply)
}

/// For a request so odd that an access policy may stop it before the server sees it.
fn ungated_reply(evidence: &Evidence, probe: Probe) -> Result<&Reply, Skip> {
    Skip::NotApplicable.when(evidence.reply(probe)?.is_gated())?;
    modern_reply(evidence, probe)
}
