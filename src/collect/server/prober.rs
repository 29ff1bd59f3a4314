//! Sends single probes over HTTP, and withholds those that no rule will read.

use super::listing::without_items;
use super::stateless::Probes;
use crate::evidence::{FailureKind, Probe, Reply};
use crate::rules::Policy;
use crate::transport::{Call, Endpoint, Limits};

/// The probes that are sent only on demand, and the rules that read them and their controls.
const READERS: &[(Probe, &[&str])] = &[
    (Probe::Notification, &["transport_notification_accepted"]),
    (
        Probe::InvalidRequestControl,
        &["transport_invalid_request_rejected", "transport_invalid_request_error_code"],
    ),
    (
        Probe::Control,
        &[
            "message_string_id_echoed",
            "protocol_ping_answered",
            "transport_stdio_notification_unanswered",
            "transport_unknown_session_not_found",
            "transport_unsupported_version_header_rejected",
        ],
    ),
    (Probe::WordAsId, &["message_string_id_echoed"]),
    (Probe::DigitsAsId, &["message_string_id_echoed"]),
    (Probe::UndeclaredTools, &["capability_served_lists_declared"]),
    (Probe::UndeclaredResources, &["capability_served_lists_declared"]),
    (Probe::UndeclaredResourceTemplates, &["capability_served_lists_declared"]),
    (Probe::UndeclaredPrompts, &["capability_served_lists_declared"]),
    (Probe::UndeclaredLogging, &["capability_logging_declared"]),
    (Probe::PromptCompletion, &["capability_completions_declared"]),
    (Probe::TemplateCompletion, &["capability_completions_declared"]),
    (Probe::SessionUnknownMethod, &["security_errors_leak_nothing", "protocol_ping_answered"]),
    (Probe::SessionUnknownResource, &["security_errors_leak_nothing"]),
    (Probe::SessionUnknownPrompt, &["security_errors_leak_nothing"]),
    (Probe::UnsupportedVersionHeader, &["transport_unsupported_version_header_rejected"]),
    (Probe::MadeUpSession, &["transport_unknown_session_not_found"]),
    (Probe::UnknownOffer, &["protocol_version_counter_offer"]),
    (Probe::PingBesideStream, &["transport_get_stream_no_responses"]),
    (
        Probe::ForeignOriginGet,
        &["security_origin_validation_on_get", "security_origin_validation_on_delete"],
    ),
    (Probe::AnonymousGet, &["auth_required_on_get", "auth_required_on_delete"]),
    (Probe::SessionGet, &["transport_get_stream_contract"]),
    (Probe::SessionDelete, &["transport_session_delete"]),
    (Probe::ForeignHost, &["security_host_header_validation"]),
    (Probe::OutwardControl, &["security_local_bind_loopback"]),
    (Probe::MadeUpToken, &["auth_invalid_token_rejected"]),
    (Probe::WithQueryToken, &["auth_token_not_in_query"]),
];

#[derive(Clone, Copy)]
pub struct Prober<'a> {
    pub endpoint: &'a Endpoint,
    pub limits: Limits,
    pub policy: &'a Policy,
}

impl Prober<'_> {
    pub fn at<'b>(&'b self, endpoint: &'b Endpoint) -> Prober<'b> {
        Prober { endpoint, ..*self }
    }

    pub async fn on_demand(&self, first: Probe, series: impl Future<Output = Probes>) -> Probes {
        on_demand(self.policy, first, series).await
    }

    /// Follows no redirect, so the answer is the endpoint's own.
    pub async fn post(&self, probe: Probe, call: Call) -> Probes {
        let answer = self
            .endpoint
            .post(call.without_redirects().needing_no_items(), self.limits.probe())
            .await;
        [(probe, without_items(answer))].into()
    }
}

/// Runs the series of requests that starts with `first`, or notes that it was withheld.
pub async fn on_demand(
    policy: &Policy,
    first: Probe,
    series: impl Future<Output = Probes>,
) -> Probes {
    let is_unread = |(probe, rules): &(Probe, &[&str])| {
        *probe == first && !rules.iter().any(|id| policy.runs(id))
    };
    if READERS.iter().any(is_unread) {
        return [(first, Err(FailureKind::Withheld.because("no rule reads it")))].into();
    }
    series.await
}

/// Whether `probe` was answered, and in this way.
pub fn answered(probes: &Probes, probe: Probe, how: impl Fn(&Reply) -> bool) -> bool {
    probes.get(&probe).is_some_and(|answer| answer.as_ref().is_ok_and(how))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::{self, RuleSet};

    #[test]
    fn every_reader_is_a_rule_outside_core() {
        for id in READERS.iter().flat_map(|(_, rules)| *rules) {
            assert!(rules::find(id).is_some_and(|rule| !rule.sets.include(RuleSet::Core)), "{id}");
        }
    }
}
