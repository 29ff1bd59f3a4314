//! The headers that mirror a request's protocol version and name, in the forms that they can take.

use super::http::{HEADER_VALIDATION, MISMATCH, MISSING_VERSION_HEADER};
use super::ungated_on_demand;
use crate::evidence::{Evidence, Probe, Reply, Skip};
use crate::rules::analysis::replies::all_of;
use crate::rules::{Rule, Sets, Severity, Verdict};
use crate::spec::{Basis, Revision, codes};

pub const VERSION_MISMATCH: Rule = Rule {
    id: "readiness_2026_protocol_version_header_mismatch_rejected",
    title: "An MCP-Protocol-Version that contradicts _meta is refused",
    severity: Severity::Medium,
    sets: Sets::Preview,
    basis: MISSING_VERSION_HEADER.basis,
    fix: "Compare the MCP-Protocol-Version header with the protocol version in _meta before you \
          check that it is supported. If they differ, answer with status 400 and error -32020.",
    check: refuses_other_version,
    ..HEADER_VALIDATION
};

pub const MISSING_NAME: Rule = Rule {
    id: "readiness_2026_missing_name_header_rejected",
    title: "A request for a resource or prompt without Mcp-Name is refused",
    severity: Severity::Low,
    basis: HEADER_VALIDATION.basis,
    fix: "Answer resources/read, prompts/get and tools/call with status 400 and error -32020 \
          when the request has no Mcp-Name header.",
    check: |evidence| {
        let probes = [Probe::ResourceNameMissing, Probe::PromptNameMissing];
        judge_names(evidence, probes, |method, _, reply| {
            Ok(MISMATCH.judge(reply, &format!("{method} without Mcp-Name")))
        })
    },
    ..VERSION_MISMATCH
};

pub const ENCODED_NAME: Rule = Rule {
    id: "readiness_2026_encoded_name_header_accepted",
    title: "An Mcp-Name in Base64 is accepted",
    basis: Basis::spec(Revision::MODERN, "basic/transports/streamable-http#value-encoding"),
    fix: "Decode an Mcp-Name of the form =?base64?...?= before you compare it with the body. \
          Clients send every name that is not plain ASCII in this form.",
    check: |evidence| {
        let probes = [Probe::ResourceNameEncoded, Probe::PromptNameEncoded];
        judge_names(evidence, probes, |method, plain, reply| {
            let is_same = reply.outline() == plain.outline();
            let is_refused =
                reply.is_rejection() || reply.error_code() == Some(codes::HEADER_MISMATCH);
            Skip::InsufficientData.when(!is_same && !is_refused)?;
            let expected =
                format!("{} for {method} with Mcp-Name in Base64, as without", plain.outline());
            Ok(Verdict::require(is_same, "name_not_decoded", expected, reply.outline()))
        })
    },
    ..VERSION_MISMATCH
};

/// One of two versions that differ has to be unknown, and a server may say that first. So each
/// side gets the unknown one in turn.
fn refuses_other_version(evidence: &Evidence) -> Result<Verdict, Skip> {
    evidence.http_url()?;
    let sides = [(Probe::OtherVersionInHeader, "the header"), (Probe::OtherVersionInMeta, "_meta")];
    let mut outcomes = Vec::new();
    for (probe, side) in sides {
        let reply = ungated_on_demand(evidence, probe);
        if !reply.is_ok_and(|reply| reply.error_code() == Some(codes::UNSUPPORTED_VERSION)) {
            let request = format!("another protocol version in {side} alone");
            outcomes.push(reply.map(|reply| MISMATCH.judge(reply, &request)));
        }
    }
    Skip::InsufficientData.when(outcomes.is_empty())?;
    all_of(outcomes)
}

/// Gives `judge` the method, its answer with a plain `Mcp-Name`, and its answer to the probe.
fn judge_names(
    evidence: &Evidence,
    [of_resource, of_prompt]: [Probe; 2],
    judge: impl Fn(&str, &Reply, &Reply) -> Result<Verdict, Skip>,
) -> Result<Verdict, Skip> {
    evidence.http_url()?;
    let methods = [
        ("resources/read", Probe::UnknownResource, of_resource),
        ("prompts/get", Probe::UnknownPrompt, of_prompt),
    ];
    all_of(methods.map(|(method, control, probe)| {
        let reply = ungated_on_demand(evidence, probe)?;
        let plain = super::http::name_control(evidence, control)?;
        Skip::InsufficientData.when(plain.error_code() == Some(codes::HEADER_MISMATCH))?;
        judge(method, plain, reply)
    }))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn refused(code: i64) -> Reply {
        Reply::with_error(code).over_http(400)
    }

    #[test]
    fn a_version_mismatch_is_named_on_a_side_and_served_on_none() {
        let answering = |header: Reply, meta: Reply| {
            let server = Evidence::dual().on_http().with_probe(Probe::OtherVersionInHeader, header);
            server.with_probe(Probe::OtherVersionInMeta, meta)
        };
        let served = Reply::with_result(json!({})).over_http(200);
        VERSION_MISMATCH.assert_passes(&answering(refused(-32020), refused(-32020)));
        VERSION_MISMATCH.assert_passes(&answering(refused(-32022), refused(-32020)));
        VERSION_MISMATCH.assert_fails(&answering(served.clone(), refused(-32022)));
        VERSION_MISMATCH.assert_fails(&answering(refused(-32020), served));
        VERSION_MISMATCH.assert_fails(&answering(refused(-32600), refused(-32020)));
        for unproven in [
            answering(refused(-32022), refused(-32022)),
            answering(refused(-32020), Reply::default().over_http(429)),
        ] {
            VERSION_MISMATCH.assert_skips(&unproven, Skip::InsufficientData);
        }
    }

    #[test]
    fn a_name_is_judged_on_each_method_that_exists() {
        let not_found = Reply::with_error(-32602).over_http(200);
        let missing = [Probe::ResourceNameMissing, Probe::PromptNameMissing];
        let encoded = [Probe::ResourceNameEncoded, Probe::PromptNameEncoded];
        for (rule, [of_resource, of_prompt], right, wrong) in [
            (MISSING_NAME, missing, refused(-32020), not_found.clone()),
            (ENCODED_NAME, encoded, not_found.clone(), refused(-32020)),
        ] {
            let answering = |control: &Reply, reply: &Reply| {
                Evidence::modern()
                    .on_http()
                    .with_probe(Probe::UnknownResource, Reply::with_error(-32601))
                    .with_probe(of_resource, wrong.clone())
                    .with_probe(Probe::UnknownPrompt, control.clone())
                    .with_probe(of_prompt, reply.clone())
            };
            rule.assert_passes(&answering(&not_found, &right));
            rule.assert_fails(&answering(&not_found, &wrong));
            rule.assert_skips(&answering(&refused(-32020), &right), Skip::InsufficientData);
            rule.assert_skips(&answering(&refused(-32601), &wrong), Skip::NotApplicable);
        }
    }

    #[test]
    fn stdio_and_legacy_servers_are_spared() {
        let legacy = Evidence::legacy().on_http().with_discover(refused(-32600));
        for rule in [VERSION_MISMATCH, MISSING_NAME, ENCODED_NAME] {
            rule.assert_skips(&Evidence::modern(), Skip::NotApplicable);
            rule.assert_skips(&legacy, Skip::RequiresModernSupport);
        }
    }
}
