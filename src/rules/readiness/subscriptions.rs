//! The first message with which a server answers `subscriptions/listen`.

use serde_json::{Value, json};

use super::results::SERVER_DISCOVER;
use super::ungated_on_demand;
use crate::evidence::{Evidence, Field, Probe, Reply, Skip, Subject};
use crate::rules::{Rule, Sets, Severity, Verdict};
use crate::spec::{ACKNOWLEDGED, Basis, LISTEN, ListKind, Revision, SUBSCRIPTION_ID, codes};

pub const ACKNOWLEDGED_FIRST: Rule = Rule {
    id: "readiness_2026_subscription_acknowledged_first",
    title: "subscriptions/listen is acknowledged before anything else",
    severity: Severity::Medium,
    sets: Sets::Preview,
    basis: Basis::spec(Revision::MODERN, "basic/patterns/subscriptions#acknowledgment"),
    fix: "Answer subscriptions/listen with notifications/subscriptions/acknowledged before any \
          other message. A server without the method declares neither listChanged nor subscribe.",
    check: acknowledges_first,
    ..SERVER_DISCOVER
};

pub const ID_ECHOED: Rule = Rule {
    id: "readiness_2026_subscription_id_echoed",
    title: "An acknowledgment names its subscription",
    fix: "Put the id of the subscriptions/listen request, with its JSON type, in the \
          acknowledgment's _meta under io.modelcontextprotocol/subscriptionId.",
    check: |evidence| {
        let (reply, params) = acknowledgment(evidence)?;
        let id = params.field("_meta").field(SUBSCRIPTION_ID);
        // The value is not quoted, since request ids differ from one audit to the next.
        let found = if id.is_given() { "another value" } else { "nothing" };
        let fault = (id.raw() != reply.request_id.as_ref())
            .then(|| id.fault("wrong_subscription_id", "the request's id").found(found));
        Ok(Verdict::from_iter(fault))
    },
    ..ACKNOWLEDGED_FIRST
};

pub const FILTER_KEPT: Rule = Rule {
    id: "readiness_2026_subscription_filter_respected",
    title: "An acknowledgment grants no more than was asked for",
    severity: Severity::Low,
    basis: Basis::spec(Revision::MODERN, "basic/patterns/subscriptions#opening-a-stream"),
    fix: "In the acknowledgment's notifications object, list only those of the requested types \
          that the server will send. Leave the others out.",
    check: |evidence| {
        let granted = acknowledgment(evidence)?.1.field("notifications");
        if !granted.is_object() {
            return Ok(Verdict::from_iter([granted.fault("no_filter", "the granted types")]));
        }
        let lists = ListKind::ALL.map(ListKind::change_filter);
        let is_unasked = |name: &str| {
            name == "resourceSubscriptions"
                || (lists.contains(&name) && name != evidence.stateless.probed_change())
        };
        let is_on = |value: &Value| *value != false && *value != json!([]);
        let members = granted.members().into_iter();
        let extras = members.filter(|(name, on)| is_unasked(name) && on.value().is_some_and(is_on));
        Ok(extras.map(|(_, on)| on.fault("not_requested", "only requested types")).collect())
    },
    ..ACKNOWLEDGED_FIRST
};

fn acknowledges_first(evidence: &Evidence) -> Result<Verdict, Skip> {
    let expected = format!("{ACKNOWLEDGED} first on {LISTEN}");
    // Silence is the subscription's doing only if the server answered everything else.
    if evidence.probes.keys().filter(|probe| evidence.timed_out(**probe)).eq([&Probe::Listen]) {
        return Ok(Verdict::require(false, "not_acknowledged", expected, "no answer"));
    }
    let reply = ungated_on_demand(evidence, Probe::Listen)?;
    if reply.error_code() == Some(codes::METHOD_NOT_FOUND) {
        Skip::NotApplicable.when(!promises_changes(evidence))?;
    } else {
        // A server may turn a subscription down, as when it has too many.
        Skip::InsufficientData.when(reply.error().is_some() || !reply.is_success())?;
    }
    let found = reply.method().map_or_else(|| reply.outline(), |method| format!("\"{method}\""));
    let is_acknowledged = reply.method() == Some(ACKNOWLEDGED);
    Ok(Verdict::require(is_acknowledged, "not_acknowledged", expected, found).about(reply))
}

fn promises_changes(evidence: &Evidence) -> bool {
    evidence.stateless.capabilities().is_some_and(|declared| {
        declared["resources"]["subscribe"] == true
            || ListKind::ALL.iter().any(|kind| declared[kind.capability()]["listChanged"] == true)
    })
}

/// With its params. A missing one is the fault of [`ACKNOWLEDGED_FIRST`] alone.
fn acknowledgment(evidence: &Evidence) -> Result<(&Reply, Field<'_>), Skip> {
    Skip::NotApplicable.when(!acknowledges_first(evidence)?.passed())?;
    let reply = evidence.reply(Probe::Listen)?;
    Ok((reply, Field::new(Subject::Server, "", reply.json()).field("params")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answering(reply: Reply) -> Evidence {
        Evidence::modern().with_tools(json!([])).with_probe(Probe::Listen, reply)
    }

    fn acknowledging(id: Value, granted: Value) -> Evidence {
        let params = json!({"_meta": {SUBSCRIPTION_ID: id}, "notifications": granted});
        answering(Reply::with_message(json!({"method": ACKNOWLEDGED, "params": params})))
    }

    #[test]
    fn nothing_comes_before_the_acknowledgment() {
        ACKNOWLEDGED_FIRST.assert_passes(&acknowledging(json!(1), json!({})));
        let change = Reply::with_message(json!({"method": "notifications/tools/list_changed"}));
        for wrong in [change, Reply::with_result(json!({})), Reply::default().over_http(200)] {
            ACKNOWLEDGED_FIRST.assert_fails(&answering(wrong.clone()));
            ID_ECHOED.assert_skips(&answering(wrong), Skip::NotApplicable);
        }
        let busy = answering(Reply::with_error(-32603));
        let silent = Evidence::modern().with_silence(Probe::Listen);
        ACKNOWLEDGED_FIRST.assert_fails(&silent);
        for unproven in [busy, silent.with_silence(Probe::MetaWithoutClientInfo)] {
            ACKNOWLEDGED_FIRST.assert_skips(&unproven, Skip::InsufficientData);
        }
    }

    #[test]
    fn only_a_server_that_promises_changes_needs_the_method() {
        let without = answering(Reply::with_error(-32601));
        ACKNOWLEDGED_FIRST.assert_skips(&without, Skip::NotApplicable);
        let promise = json!({"tools": {"listChanged": true}});
        ACKNOWLEDGED_FIRST.assert_fails(&without.with_greeting("capabilities", promise));
    }

    #[test]
    fn the_id_keeps_its_value_and_type() {
        ID_ECHOED.assert_passes(&acknowledging(json!(1), json!({})));
        for wrong in [json!(null), json!(2), json!("1")] {
            ID_ECHOED.assert_fails(&acknowledging(wrong, json!({})));
        }
    }

    #[test]
    fn the_granted_types_are_among_the_requested() {
        let granting = |granted| acknowledging(json!(1), granted);
        FILTER_KEPT.assert_passes(&granting(json!({})));
        FILTER_KEPT.assert_passes(&granting(json!({
            "toolsListChanged": true, "promptsListChanged": false, "resourceSubscriptions": [],
        })));
        FILTER_KEPT.assert_fails_at(
            &granting(json!({"promptsListChanged": true})),
            &["/params/notifications/promptsListChanged"],
        );
        FILTER_KEPT.assert_fails_at(&granting(json!(null)), &["/params/notifications"]);
    }
}
