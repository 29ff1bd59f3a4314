//! Which revision of the protocol a server speaks.

use serde_json::Value;

use super::{Group, Rule, Sets, Severity, Verdict};
use crate::evidence::{Evidence, Skip};
use crate::spec::{Basis, Revision, Revisions};

const NEGOTIATION: Basis =
    Basis::spec(Revision::V2025_11_25, "basic/lifecycle#version-negotiation");

/// The specification has deprecated features, but so far no whole revision.
const DEPRECATED: [&str; 0] = [];

const ALLOWED: Rule = Rule {
    id: "protocol_version_allowed",
    title: "The negotiated revision is a published one",
    group: Group::ProtocolVersion,
    severity: Severity::Critical,
    sets: Sets::All,
    revisions: Revisions::All,
    basis: NEGOTIATION,
    fix: "Offer a published revision of MCP, spelled as its date, such as 2026-07-28.",
    check: |evidence| {
        let version = negotiated(evidence)?;
        let is_published = Revision::parse(version).is_some();
        let found = format!("\"{version}\"");
        Ok(Verdict::require(is_published, "unknown_revision", "a published revision", found)
            .detail("version", version)
            .detail("allowed_versions", Revision::ALL.map(Revision::as_str)))
    },
};

const LATEST: Rule = Rule {
    id: "protocol_version_latest",
    title: "The server speaks the latest revision",
    group: Group::ProtocolVersion,
    severity: Severity::Medium,
    sets: Sets::All,
    revisions: Revisions::All,
    basis: NEGOTIATION.advice(),
    fix: "Move to an SDK release that speaks 2026-07-28. The server can keep its initialize \
          handshake for older clients.",
    check: |evidence| {
        let version = negotiated(evidence)?;
        let latest = Revision::MODERN.as_str();
        let is_latest = version >= latest || evidence.has_modern_support();
        if !is_latest {
            evidence.require_stateless_answer()?;
        }
        Ok(Verdict::require(is_latest, "older_revision", format!("revision {latest}"), version)
            .detail("version", version)
            .detail("latest_version", latest)
            .detail("modern_lifecycle_support", evidence.has_modern_support()))
    },
};

const NOT_DEPRECATED: Rule = Rule {
    id: "protocol_version_not_deprecated",
    title: "The negotiated revision is not deprecated",
    group: Group::ProtocolVersion,
    severity: Severity::High,
    sets: Sets::All,
    revisions: Revisions::All,
    basis: Basis::spec(Revision::V2026_07_28, "deprecated#deprecated").advice(),
    fix: "Move to a revision of MCP that is still maintained.",
    check: |evidence| {
        let version = negotiated(evidence)?;
        let is_current = !DEPRECATED.contains(&version);
        Ok(Verdict::require(is_current, "deprecated_revision", "a maintained revision", version)
            .detail("version", version)
            .detail("deprecated_versions", DEPRECATED))
    },
};

const LISTS_NEGOTIATED: Rule = Rule {
    id: "protocol_version_supported_versions_include_negotiated",
    title: "server/discover lists the revision of the handshake",
    group: Group::ProtocolVersion,
    severity: Severity::Low,
    sets: Sets::All,
    revisions: Revisions::Stateless,
    basis: Basis::spec(Revision::V2026_07_28, "server/discover#discoverresult").advice(),
    fix: "List in supportedVersions every revision that the server accepts, also those that it \
          serves through initialize.",
    check: |evidence| {
        let version = evidence.session_revision().ok_or(Skip::NotApplicable)?;
        evidence.discover_reply()?;
        let listed = evidence.stateless.supported_versions().ok_or(Skip::NotApplicable)?;
        Ok(Verdict::require(
            listed.iter().any(|listed| listed == version),
            "revision_not_listed",
            format!("{version} in supportedVersions"),
            Value::from(listed.clone()).to_string(),
        )
        .detail("session_protocol_version", version)
        .detail("supported_versions", listed))
    },
};

pub const RULES: &[Rule] = &[ALLOWED, LATEST, NOT_DEPRECATED, LISTS_NEGOTIATED];

fn negotiated(evidence: &Evidence) -> Result<&str, Skip> {
    evidence.negotiated_revision().ok_or(Skip::InsufficientData)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::evidence::{Probe, Reply};

    fn listing(versions: Value) -> Evidence {
        Evidence::modern().with_greeting("supportedVersions", versions)
    }

    #[test]
    fn a_partial_audit_has_no_revision_to_judge() {
        for rule in [ALLOWED, LATEST, NOT_DEPRECATED] {
            rule.assert_passes(&Evidence::modern());
            rule.assert_skips(&Evidence::partial(), Skip::InsufficientData);
        }
    }

    #[test]
    fn an_unknown_revision_fails_only_when_no_known_one_is_shared() {
        ALLOWED.assert_passes(&Evidence::speaking(Revision::V2024_11_05));
        ALLOWED.assert_passes(&listing(json!(["2026-07-28", "2031-01-01"])));
        ALLOWED.assert_fails(&listing(json!(["2031-01-01"])));
    }

    #[test]
    fn an_older_revision_fails_once_a_stateless_request_was_answered() {
        LATEST.assert_passes(&Evidence::dual());
        LATEST.assert_fails(&Evidence::legacy().with_discover(Reply::with_error(-32601)));
        let silent = Evidence::legacy()
            .with_discover(Reply::default().over_http(429))
            .with_silence(Probe::StatelessRequest);
        LATEST.assert_skips(&silent, Skip::InsufficientData);
    }

    #[test]
    fn discover_has_to_list_the_revision_of_the_handshake() {
        let both = Reply::with_result(json!({"supportedVersions": ["2025-11-25", "2026-07-28"]}));
        LISTS_NEGOTIATED.assert_passes(&Evidence::legacy().with_discover(both));
        LISTS_NEGOTIATED.assert_fails(&Evidence::dual());
        for evidence in [Evidence::legacy(), Evidence::modern(), Evidence::partial()] {
            LISTS_NEGOTIATED.assert_skips(&evidence, Skip::NotApplicable);
        }
    }
}
