//! What holds for every authorization server that the resource metadata names, not only the first.

use serde_json::Value;

use super::auth::{as_url, in_words, not_https, resource_document};
use super::{Group, Rule, Sets, Severity, Verdict};
use crate::evidence::{Evidence, Skip};
use crate::spec::{Basis, Revision, Revisions};

const ENDPOINTS_HTTPS: Rule = Rule {
    id: "auth_server_endpoints_https",
    title: "Every authorization server has its endpoints on https",
    group: Group::Security,
    severity: Severity::High,
    sets: Sets::Preview,
    revisions: Revisions::Since(Revision::V2025_06_18),
    basis: Basis::spec(Revision::V2025_11_25, "basic/authorization#communication-security"),
    fix: "Publish authorization_endpoint and token_endpoint as https URLs in each issuer's \
          metadata. Behind a proxy, build them from the public address.",
    check: endpoints_are_https,
};

pub const RULES: &[Rule] = &[ENDPOINTS_HTTPS];

fn endpoints_are_https(evidence: &Evidence) -> Result<Verdict, Skip> {
    resource_document(evidence)?;
    let authorization = &evidence.authorization;
    let (mut endpoints, mut is_in_doubt) = (Vec::<Value>::new(), false);
    for issuer in authorization.issuers() {
        let Some(document) = authorization.document_of(issuer) else {
            is_in_doubt = true;
            continue;
        };
        // An issuer that is itself on plain http is for `auth_authorization_servers_https`.
        let plain_origin =
            as_url(&issuer.into()).filter(|url| url.scheme() == "http").map(|url| url.origin());
        let is_own_fault = |url: &&Value| {
            url.is_string() && as_url(url).is_none_or(|url| Some(url.origin()) != plain_origin)
        };
        let named = ["authorization_endpoint", "token_endpoint"].map(|name| &document[name]);
        endpoints.extend(named.into_iter().filter(is_own_fault).cloned());
    }
    let invalid = not_https(evidence, &endpoints)?;
    Skip::InsufficientData.when(invalid.is_empty() && is_in_doubt)?;
    Skip::NotApplicable.when(endpoints.is_empty())?;
    let expected = "https URLs for the authorization and token endpoints";
    Ok(Verdict::require(invalid.is_empty(), "plain_http", expected, in_words(&invalid))
        .detail("invalid", invalid))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::evidence::{Fetch, Probe, Reply};

    const SECOND: &str = "https://second.example";

    /// The first issuer is sound, and the second has this token endpoint.
    fn with_endpoint(target: &str, endpoint: Option<&str>) -> Evidence {
        let fetched = |document| {
            let outcome = Ok(Reply::with_message(document).over_http(200));
            vec![Fetch { url: SECOND.parse().unwrap(), outcome }]
        };
        let first = "https://first.example";
        let refusal = Reply::default().over_http(401);
        let mut evidence = Evidence::legacy().at_url(target).with_probe(Probe::Anonymous, refusal);
        let found = &mut evidence.authorization;
        found.well_known =
            fetched(json!({"resource": target, "authorization_servers": [first, SECOND]}));
        found.issuer_locations = fetched(json!({"issuer": first, "token_endpoint": first}));
        let second = endpoint.map(|url| fetched(json!({"issuer": SECOND, "token_endpoint": url})));
        found.other_issuer_locations = second.unwrap_or_default();
        evidence
    }

    #[test]
    fn a_later_issuer_is_judged_too() {
        let (public, local) = ("https://example.com/mcp", "http://127.0.0.1:1/mcp");
        ENDPOINTS_HTTPS.assert_passes(&with_endpoint(public, Some(SECOND)));
        ENDPOINTS_HTTPS.assert_fails(&with_endpoint(local, Some("http://second.example/token")));
        ENDPOINTS_HTTPS.assert_fails(&with_endpoint(public, Some("http://localhost/token")));
        ENDPOINTS_HTTPS.assert_skips(
            &with_endpoint(local, Some("http://localhost/token")),
            Skip::NotApplicable,
        );
        ENDPOINTS_HTTPS.assert_skips(&with_endpoint(public, None), Skip::InsufficientData);
    }
}
