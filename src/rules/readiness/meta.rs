//! Which members of a request's `_meta` a stateless server has to demand, and which it may not.

use super::refusals::META_VALIDATION;
use super::{require_discover, ungated_on_demand};
use crate::evidence::{AuditKind, Probe, Skip};
use crate::rules::analysis::replies::Refusal;
use crate::rules::{Rule, Sets, Severity, Verdict};
use crate::spec::codes;

pub const VERSION_REQUIRED: Rule = Rule {
    id: "readiness_2026_meta_protocol_version_required",
    title: "A request whose _meta has no protocol version is refused",
    severity: Severity::Medium,
    sets: Sets::Preview,
    fix: "Do not take the version from a header or an earlier request. If _meta lacks \
          io.modelcontextprotocol/protocolVersion, answer with error -32602 and, over HTTP, \
          status 400.",
    check: |evidence| {
        require_discover(evidence)?;
        // Without the header, this is how a legacy request looks.
        Skip::NotApplicable.when(evidence.url.is_none() && evidence.kind == AuditKind::Session)?;
        let reply = ungated_on_demand(evidence, Probe::MetaWithoutVersion)?;
        // The header then matches nothing in the body, which has an error of its own.
        let is_mismatch =
            reply.status.is_some() && reply.error_code() == Some(codes::HEADER_MISMATCH);
        let code = if is_mismatch { codes::HEADER_MISMATCH } else { codes::INVALID_PARAMS };
        Ok(Refusal { code, status: Some(400) }.judge(reply, "a _meta without protocolVersion"))
    },
    ..META_VALIDATION
};

pub const CLIENT_INFO_OPTIONAL: Rule = Rule {
    id: "readiness_2026_meta_client_info_optional",
    title: "A request without clientInfo is served",
    fix: "Treat io.modelcontextprotocol/clientInfo in _meta as optional. Only the protocol \
          version and the client's capabilities are required.",
    check: |evidence| {
        let reply = ungated_on_demand(evidence, Probe::MetaWithoutClientInfo)?;
        Skip::InsufficientData.when(matches!(reply.status, Some(502 | 504)))?;
        let expected = "a result for a _meta without clientInfo";
        Ok(Verdict::require(reply.is_served(), "client_info_required", expected, reply.outline())
            .about(reply))
    },
    ..VERSION_REQUIRED
};

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::evidence::{Evidence, Reply};

    #[test]
    fn a_version_is_demanded_wherever_the_request_is_plainly_stateless() {
        let with = |server: Evidence, reply| server.with_probe(Probe::MetaWithoutVersion, reply);
        let over_http = |code, status| {
            with(Evidence::dual().on_http(), Reply::with_error(code).over_http(status))
        };
        VERSION_REQUIRED.assert_passes(&over_http(-32602, 400));
        VERSION_REQUIRED.assert_passes(&over_http(-32020, 400));
        VERSION_REQUIRED.assert_fails(&over_http(-32602, 200));
        VERSION_REQUIRED.assert_passes(&with(Evidence::modern(), Reply::with_error(-32602)));
        VERSION_REQUIRED.assert_fails(&with(Evidence::modern(), Reply::with_error(-32020)));
        VERSION_REQUIRED.assert_fails(&with(Evidence::modern(), Reply::with_result(json!({}))));
        VERSION_REQUIRED.assert_skips(&Evidence::dual(), Skip::NotApplicable);
    }

    #[test]
    fn a_client_may_stay_nameless() {
        let probe = Probe::MetaWithoutClientInfo;
        let with = |reply| Evidence::dual().with_probe(probe, reply);
        CLIENT_INFO_OPTIONAL.assert_passes(&with(Reply::with_result(json!({}))));
        CLIENT_INFO_OPTIONAL.assert_fails(&with(Reply::with_error(-32602)));
        CLIENT_INFO_OPTIONAL
            .assert_skips(&Evidence::dual().with_silence(probe), Skip::InsufficientData);
    }
}
