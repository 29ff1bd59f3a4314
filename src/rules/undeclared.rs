//! Features that a server serves without declaring them, so that no client looks for them.

use super::{Group, Rule, Sets, Severity, Verdict};
use crate::evidence::{Evidence, Probe, Reply, Skip};
use crate::spec::{Basis, ListKind, Revision, Revisions};

const LISTS: Rule = Rule {
    id: "capability_served_lists_declared",
    title: "No list is served without its capability",
    group: Group::Capabilities,
    severity: Severity::High,
    sets: Sets::Preview,
    revisions: Revisions::All,
    basis: Basis::spec(Revision::V2025_11_25, "server/resources#capabilities"),
    fix: "Declare the tools, resources or prompts capability for each list that has items. \
          Clients do not ask for a list that is not declared.",
    check: lists_are_declared,
};

const COMPLETIONS: Rule = Rule {
    id: "capability_completions_declared",
    title: "A server that completes arguments declares it",
    severity: Severity::Medium,
    revisions: Revisions::Since(Revision::V2025_03_26),
    basis: Basis::spec(Revision::V2025_11_25, "server/utilities/completion#capabilities"),
    fix: "Add \"completions\": {} to the server's capabilities, or stop serving \
          completion/complete.",
    check: |evidence| {
        let capability = evidence.capabilities()?.field("completions");
        if capability.is_given() {
            return Ok(Verdict::default());
        }
        let probes = [Probe::PromptCompletion, Probe::TemplateCompletion];
        let suggests = |_, reply: &Reply| {
            reply.result().is_some_and(|result| result["completion"]["values"].get(0).is_some())
        };
        let fault = capability
            .fault("served_not_declared", "an object, as completion/complete suggests values");
        Ok(served(evidence, &probes, suggests)?.first().map(|_| fault).into_iter().collect())
    },
    ..LISTS
};

const LOGGING: Rule = Rule {
    id: "capability_logging_declared",
    title: "A server that sends log messages declares it",
    severity: Severity::Medium,
    basis: Basis::spec(Revision::V2025_11_25, "server/utilities/logging#capabilities"),
    fix: "Add \"logging\": {} to the server's capabilities, or stop sending \
          notifications/message.",
    check: |evidence| {
        let capability = evidence.capabilities()?.field("logging");
        let stateless = evidence.stateless.capabilities();
        let mut logging = evidence
            .streams()?
            .iter()
            .filter(|stream| {
                stream.received().any(|message| message["method"] == "notifications/message")
            })
            .peekable();
        Skip::NotApplicable.when(!capability.is_given() && logging.peek().is_none())?;
        let is_declared = logging.all(|stream| {
            capability.is_given()
                || (stream.is_stateless() && stateless.is_some_and(|all| !all["logging"].is_null()))
        });
        let fault =
            capability.fault("served_not_declared", "an object, as the server sends log messages");
        Ok((!is_declared).then_some(fault).into_iter().collect())
    },
    ..LISTS
};

pub const RULES: &[Rule] = &[COMPLETIONS, LOGGING, LISTS];

/// An empty list is no feature: some SDKs answer every list method.
fn lists_are_declared(evidence: &Evidence) -> Result<Verdict, Skip> {
    let capabilities = evidence.capabilities()?;
    let has_items = |place: usize, reply: &Reply| {
        reply.result_array(ListKind::ALL[place].member()).is_some_and(|items| !items.is_empty())
    };
    let served = served(evidence, &ListKind::ALL.map(Probe::undeclared), has_items)?;
    let mut kinds: Vec<_> = served.into_iter().map(|place| ListKind::ALL[place]).collect();
    kinds.dedup_by_key(|kind| kind.capability());
    let fault = |kind: ListKind| {
        let expected = format!("an object, as {} has items", kind.method());
        capabilities.field(kind.capability()).fault("served_not_declared", expected)
    };
    Ok(kinds.into_iter().map(fault).collect())
}

/// The places of the `probes` whose answers show a feature. If none does, all must be answered.
fn served(
    evidence: &Evidence,
    probes: &[Probe],
    shows_feature: impl Fn(usize, &Reply) -> bool,
) -> Result<Vec<usize>, Skip> {
    let sent: Vec<_> = probes
        .iter()
        .enumerate()
        .filter(|(_, probe)| evidence.probes.contains_key(probe))
        .collect();
    Skip::NotApplicable.when(sent.is_empty())?;
    let (mut places, mut doubt) = (Vec::new(), None);
    for (place, probe) in sent {
        match evidence.reply(*probe) {
            Ok(reply) if reply.is_success() && shows_feature(place, reply) => places.push(place),
            // Without a JSON-RPC answer, the request may not have reached a handler.
            Ok(reply) if reply.result().or(reply.error()).is_none() => {
                doubt = Some(Skip::InsufficientData)
            }
            Ok(_) => {}
            Err(skip) => doubt = Some(skip),
        }
    }
    doubt.filter(|_| places.is_empty()).map_or(Ok(places), Err)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::evidence::{Entry, Stream};

    #[test]
    fn only_a_list_with_items_has_to_be_declared() {
        let with = |reply| Evidence::legacy().with_probe(Probe::UndeclaredPrompts, reply);
        let listing = |items| with(Reply::with_result(json!({"prompts": items})));
        LISTS.assert_fails_at(&listing(json!([{}])), &["/capabilities/prompts"]);
        LISTS.assert_passes(&listing(json!([])));
        LISTS.assert_passes(&with(Reply::with_error(-32601)));
        LISTS.assert_skips(
            &listing(json!([])).with_silence(Probe::UndeclaredTools),
            Skip::InsufficientData,
        );
        LISTS.assert_skips(&Evidence::legacy(), Skip::NotApplicable);
    }

    #[test]
    fn only_suggested_values_show_completions() {
        let suggesting = |values| {
            let reply = Reply::with_result(json!({"completion": {"values": values}}));
            Evidence::modern().with_probe(Probe::PromptCompletion, reply)
        };
        COMPLETIONS.assert_fails_at(&suggesting(json!(["a"])), &["/capabilities/completions"]);
        COMPLETIONS.assert_passes(&suggesting(json!([])));
        COMPLETIONS.assert_passes(
            &Evidence::legacy().with_greeting("capabilities", json!({"completions": {}})),
        );
        COMPLETIONS.assert_skips(&Evidence::legacy(), Skip::NotApplicable);
    }

    #[test]
    fn a_log_message_needs_the_capability() {
        let sending = |method: &str| {
            let entries = vec![Entry::Received(json!({"jsonrpc": "2.0", "method": method}))];
            Evidence {
                transcript: vec![Stream { entries, ..Stream::default() }],
                ..Evidence::legacy()
            }
        };
        let logging = sending("notifications/message");
        LOGGING.assert_fails_at(&logging, &["/capabilities/logging"]);
        LOGGING.assert_passes(&logging.with_greeting("capabilities", json!({"logging": {}})));
        LOGGING.assert_skips(&sending("notifications/progress"), Skip::NotApplicable);
    }
}
