//! How a server is reached over HTTP.

use super::{Group, Rule, Sets, Severity, Verdict};
use crate::evidence::{Skip, Transport};
use crate::spec::{Basis, Revision, Revisions};

const STREAMABLE_HTTP: Rule = Rule {
    id: "transport_streamable_http",
    title: "The server uses Streamable HTTP",
    group: Group::Transport,
    severity: Severity::Low,
    sets: Sets::All,
    revisions: Revisions::All,
    basis: Basis::spec(Revision::V2025_11_25, "basic/transports#streamable-http"),
    fix: "Serve Streamable HTTP at one endpoint. The deprecated HTTP+SSE endpoints can stay \
          beside it for old clients.",
    check: |evidence| {
        let transport = evidence.transport.ok_or(Skip::InsufficientData)?;
        Skip::NotApplicable.when(transport == Transport::Stdio)?;
        Ok(Verdict::require(
            transport == Transport::StreamableHttp,
            "deprecated_transport",
            "Streamable HTTP",
            "the deprecated HTTP+SSE transport",
        )
        .detail("transport", transport))
    },
};

pub const RULES: &[Rule] = &[STREAMABLE_HTTP];

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evidence::Evidence;

    #[test]
    fn only_legacy_sse_fails() {
        let http = Evidence::legacy().on_http();
        STREAMABLE_HTTP.assert_passes(&http);
        STREAMABLE_HTTP.assert_fails(&Evidence { transport: Some(Transport::Sse), ..http });
        STREAMABLE_HTTP.assert_skips(&Evidence::legacy(), Skip::NotApplicable);
        STREAMABLE_HTTP.assert_skips(&Evidence::partial(), Skip::InsufficientData);
    }
}
