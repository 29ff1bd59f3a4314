//! Whether the checks that guard a POST also guard GET and DELETE.

use super::auth::anonymous_refusal;
use super::sessions::require_streamable_session;
use super::{Group, Rule, Sets, Severity, Verdict};
use crate::evidence::{Evidence, Probe, Reply, Skip};
use crate::spec::{Basis, Revision, Revisions};

const ORIGIN_ON_GET: Rule = Rule {
    id: "security_origin_validation_on_get",
    title: "A GET from a foreign Origin is refused",
    group: Group::Security,
    severity: Severity::High,
    sets: Sets::Preview,
    revisions: Revisions::Between(Revision::V2025_03_26, Revision::LAST_LEGACY),
    basis: Basis::spec(Revision::V2025_11_25, "basic/transports#security-warning"),
    fix: "Check the Origin header in front of every route of the endpoint, not in the POST \
          handler alone, and answer 403 to an origin that is not allowed.",
    check: |evidence| refuses_origin(evidence, Probe::ForeignOriginGet, "GET"),
};

const ORIGIN_ON_DELETE: Rule = Rule {
    id: "security_origin_validation_on_delete",
    title: "A DELETE from a foreign Origin is refused",
    severity: Severity::Medium,
    check: |evidence| refuses_origin(evidence, Probe::ForeignOriginDelete, "DELETE"),
    ..ORIGIN_ON_GET
};

const TOKEN_ON_GET: Rule = Rule {
    id: "auth_required_on_get",
    title: "A GET without a credential opens no stream",
    revisions: Revisions::Since(Revision::V2025_03_26),
    basis: Basis::SESSION_HIJACKING,
    fix: "Check the credential in front of every route of the endpoint, and answer 401 without \
          one. A session id is no proof of who is calling.",
    check: |evidence| refuses_stranger(evidence, Probe::AnonymousGet, "GET"),
    ..ORIGIN_ON_GET
};

const TOKEN_ON_DELETE: Rule = Rule {
    id: "auth_required_on_delete",
    title: "A DELETE without a credential ends no session",
    revisions: ORIGIN_ON_GET.revisions,
    check: |evidence| {
        anonymous_refusal(evidence)?;
        require_streamable_session(evidence)?;
        refuses_stranger(evidence, Probe::AnonymousDelete, "DELETE")
    },
    ..TOKEN_ON_GET
};

pub const RULES: &[Rule] = &[TOKEN_ON_DELETE, TOKEN_ON_GET, ORIGIN_ON_DELETE, ORIGIN_ON_GET];

/// No check at all, or a wrong status for every verb, is for `security_origin_validation`.
fn refuses_origin(evidence: &Evidence, probe: Probe, verb: &str) -> Result<Verdict, Skip> {
    require_streamable_session(evidence)?;
    let post = evidence.head(Probe::ForeignOrigin)?;
    Skip::NotApplicable.when(!post.is_rejection())?;
    let is_refusal = |reply: &Reply| reply.status == Some(403) || reply.status == post.status;
    let expected = format!("HTTP 403 for a {verb} from a foreign Origin");
    judge(evidence.sent(probe)?, verb, is_refusal, "origin_not_refused", expected)
}

fn refuses_stranger(evidence: &Evidence, probe: Probe, verb: &str) -> Result<Verdict, Skip> {
    anonymous_refusal(evidence)?;
    let expected = format!("HTTP 401 for a {verb} without a credential");
    judge(evidence.sent(probe)?, verb, Reply::is_gated, "served_without_credential", expected)
}

fn judge(
    reply: &Reply,
    verb: &str,
    is_refusal: impl Fn(&Reply) -> bool,
    reason: &'static str,
    expected: String,
) -> Result<Verdict, Skip> {
    // A page for browsers at the same URL gives nothing of a session away.
    let is_page = verb == "GET" && reply.is_success() && !reply.is_event_stream();
    Skip::NotApplicable.when(is_page || reply.is_redirect() || reply.status == Some(405))?;
    Skip::InsufficientData.when(!reply.is_success() && !is_refusal(reply))?;
    Ok(Verdict::require(!reply.is_success(), reason, expected, reply.outline()).about(reply))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answering(post: (Probe, u16), probe: Probe, status: u16) -> Evidence {
        let reply = |status| {
            Reply::default().over_http(status).and_header("content-type", "text/event-stream")
        };
        Evidence::legacy()
            .on_http()
            .with_probe(post.0, reply(post.1))
            .with_probe(probe, reply(status))
    }

    #[test]
    fn each_verb_is_refused_as_a_post_is() {
        for (rule, post, refusal, probe) in [
            (ORIGIN_ON_GET, Probe::ForeignOrigin, 403, Probe::ForeignOriginGet),
            (ORIGIN_ON_DELETE, Probe::ForeignOrigin, 403, Probe::ForeignOriginDelete),
            (TOKEN_ON_GET, Probe::Anonymous, 401, Probe::AnonymousGet),
            (TOKEN_ON_DELETE, Probe::Anonymous, 401, Probe::AnonymousDelete),
        ] {
            let with = |status| answering((post, refusal), probe, status);
            rule.assert_passes(&with(refusal));
            rule.assert_fails(&with(200));
            rule.assert_skips(&with(405), Skip::NotApplicable);
            rule.assert_skips(&answering((post, 200), probe, 200), Skip::NotApplicable);
            for unclear in [with(404), with(429), with(200).with_silence(probe)] {
                rule.assert_skips(&unclear, Skip::InsufficientData);
            }
        }
    }

    #[test]
    fn a_page_for_browsers_is_no_stream() {
        let page = Reply::default().over_http(200).and_header("content-type", "text/html");
        let evidence = answering((Probe::Anonymous, 401), Probe::AnonymousGet, 200);
        TOKEN_ON_GET
            .assert_skips(&evidence.with_probe(Probe::AnonymousGet, page), Skip::NotApplicable);
    }
}
