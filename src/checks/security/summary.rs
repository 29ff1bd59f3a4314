//! Turns what a run holds into the report's block, without any secret.

use std::collections::BTreeSet;

use serde_json::Value;

use super::check_id::CheckId::{
    self, AccessAnonymousRefused, AccessCacheScopePrivate, AccessCallLogged,
    AccessExpiredTokenRefused, AccessForeignAudienceRefused, AccessMalformedTokenRefused,
    AccessObjectIsolated, AccessReadOnlyHintHonest, AccessTokenNotForwarded, AccessToolDenied,
    AccessToolsCovered, RateCallsLimited, RateLimitPerIdentity, ResultContentNotExecuted,
    SessionHandleBound,
};
use super::exchange::{Exchange, Request, Who};
use super::outcome::{
    AccessMatrix, Controls, PlannedRequest, Security, SecurityCheck, ShownExchange,
};
use super::plan::{InputKind, PlannedCall, StepKind};
use super::rate;
use super::run::Run;
use super::verdict::{At, Conclusion};
use crate::checks::shared::{CheckVerdict, LONGEST_MESSAGE};
use crate::evidence::Body;
use crate::text::{Redactor, Untrusted};

const LONGEST_EXCHANGE: usize = 600;

pub fn of(run: &Run, reason: Option<&str>, matrix: AccessMatrix) -> Security {
    let block = Security {
        reason: reason.map(|reason| shown(reason, LONGEST_MESSAGE, run.redactor())),
        non_production: run.plan.non_production,
        ..Security::default()
    };
    if run.plan.dry_run {
        return Security { planned: Some(planned(run)), ..block };
    }
    let gravity =
        |it: &Conclusion| (it.verdict == CheckVerdict::Fail, it.verdict == CheckVerdict::Skip);
    let mut worst: Vec<&Conclusion> = Vec::new();
    // A finding is known by check, subject and pointer, so only the worst of each stays.
    for next in run.conclusions.iter().filter(|it| run.is_on(it.check)) {
        match worst.iter_mut().find(|it| it.check == next.check && it.at == next.at) {
            Some(kept) if gravity(next) > gravity(kept) => *kept = next,
            Some(_) => {}
            None => worst.push(next),
        }
    }
    let checks = worst.into_iter().map(|conclusion| check(conclusion, run)).collect();
    Security { checks, controls: controls(run), matrix, ..block }
}

fn check(conclusion: &Conclusion, run: &Run) -> SecurityCheck {
    let (Conclusion { check, at, verdict, message, .. }, redactor) = (conclusion, run.redactor());
    let exchanges = conclusion.shown.iter().map(|exchange| ShownExchange {
        identity: redactor.text(&exchange.who),
        request: request(exchange, redactor),
        response: shown(&response(exchange, redactor), LONGEST_EXCHANGE, redactor),
    });
    SecurityCheck {
        check_id: check.as_str().into(),
        subject: at.subject(redactor),
        pointer: redactor.text(&at.pointer),
        verdict: *verdict,
        required: *verdict == CheckVerdict::Skip
            && (is_asked_for(run, *check, at) || has_stalled(run, *check, at)),
        message: match verdict {
            CheckVerdict::Fail => shown(message, LONGEST_MESSAGE, redactor),
            _ => redactor.text(message).shortened(LONGEST_MESSAGE),
        },
        exchanges: exchanges.collect(),
    }
}

/// Whether the plan asks for this check here. If so, coming to no verdict fails the gate.
fn is_asked_for(run: &Run, check: CheckId, at: &At) -> bool {
    let is_here = |call: &&PlannedCall| at.name.as_ref().is_none_or(|it| *it == call.step.name);
    let (plan, mut calls) = (run.plan, run.plan.calls.iter().filter(is_here));
    match check {
        _ if InputKind::ALL.iter().any(|kind| kind.check() == check) => at.name.is_some(),
        AccessToolDenied
        | AccessObjectIsolated
        | AccessToolsCovered
        | CheckId::AccessToolAllowed
        | CheckId::AccessToolHidden => at.name.is_some(),
        AccessAnonymousRefused | AccessMalformedTokenRefused => run.credentials.are_certain,
        AccessExpiredTokenRefused => plan.expired_token.is_some(),
        AccessForeignAudienceRefused => plan.foreign_audience_token.is_some(),
        AccessReadOnlyHintHonest => calls.any(|PlannedCall { step, readback, .. }| {
            readback.is_some() && step.kind == StepKind::Tool && run.is_read_only(&step.name)
        }),
        AccessCacheScopePrivate => calls.any(|call| call.marker.is_some()),
        AccessTokenNotForwarded => plan.upstream.is_some(),
        AccessCallLogged => plan.audit_log.is_some(),
        SessionHandleBound => !plan.handles.is_empty(),
        ResultContentNotExecuted => plan.injection.is_some(),
        RateCallsLimited => plan.rate_limit.is_some(),
        // Each half has a pointer. Without one, there was no limit to share, or nobody to share it.
        RateLimitPerIdentity => {
            at.pointer == rate::RECONNECT
                || (at.pointer == rate::IDENTITY && plan.identities.len() > 1)
        }
        _ => false,
    }
}

/// The other checks run wherever they apply. A time-out or throttling does not say that they do not.
fn has_stalled(run: &Run, check: CheckId, at: &At) -> bool {
    let is_planned = |name: &String| run.plan.calls.iter().any(|it| it.step.name == *name);
    let mut stalls = run.stalls.iter().filter(|(stalled, _)| *stalled == check);
    at.name.as_ref().is_none_or(is_planned)
        && stalls.any(|(_, place)| at.name.is_none() || at.name == place.name)
}

/// Which of the owner's own calls worked. The gate fails where one that had to did not.
fn controls(run: &Run) -> Controls {
    let (plan, calls) = (run.plan, run.sent_by(&Who::OWNER).filter(|it| it.request.is_call()));
    let (served, unserved): (Vec<&Exchange>, Vec<&Exchange>) = calls.partition(|it| it.is_served());
    let steps = plan.calls.iter().map(|call| &call.step);
    let steps = steps.chain(plan.handles.iter().map(|handle| &handle.mint));
    let steps = steps.chain(plan.rate_limit.iter().map(|limit| &limit.step));
    let planned: Vec<Request> = steps.filter_map(|step| run.request(step).ok()).collect();
    // A denied identity that got to delete the record leaves the owner nothing to delete.
    let is_breached = |request: &Request| {
        run.conclusions.iter().any(|it| {
            (it.check, it.verdict) == (AccessToolDenied, CheckVerdict::Fail)
                && it.at.name == At::of(request).name
        })
    };
    let failed = unserved.into_iter().filter(|Exchange { request, .. }| {
        (served.is_empty() || planned.contains(request))
            && served.iter().all(|it| it.request != *request)
            && !is_breached(request)
    });
    let subjects = |exchanges: Vec<&Exchange>| {
        let subjects = exchanges.iter().map(|it| At::of(&it.request).subject(run.redactor()));
        Vec::from_iter(subjects.collect::<BTreeSet<_>>())
    };
    Controls { failed: subjects(failed.collect()), served: subjects(served) }
}

fn planned(run: &Run) -> Vec<PlannedRequest> {
    let repeats = run.listed.chunk_by(|a, b| {
        (a.check, &a.who, &a.action, &a.request) == (b.check, &b.who, &b.action, &b.request)
    });
    let planned = |same: &[Exchange]| PlannedRequest {
        check_id: same[0].check.as_str().into(),
        identity: run.redactor().text(&same[0].who),
        request: request(&same[0], run.redactor()),
        times: same.len(),
    };
    repeats.map(planned).collect()
}

fn request(exchange: &Exchange, redactor: &Redactor) -> Untrusted {
    let text = match exchange.request.arguments() {
        Value::Null => exchange.action.clone(),
        arguments => format!("{} {arguments}", exchange.action),
    };
    redactor.text(&text).shortened(LONGEST_EXCHANGE)
}

fn response(exchange: &Exchange, redactor: &Redactor) -> String {
    let reply = match &exchange.observation {
        Ok(reply) => reply,
        Err(failure) => return failure.detail.clone(),
    };
    let part = |message| redactor.json(reply.result().or(reply.error()).unwrap_or(message));
    let body = match &reply.body {
        Body::Json(message) => part(message).unescaped().to_string(),
        Body::Text(text) => text.clone(),
        _ => return reply.outline(),
    };
    reply.status.map(|status| format!("HTTP {status} ")).unwrap_or_default() + &body
}

fn shown(text: &str, longest: usize, redactor: &Redactor) -> Untrusted {
    // Whole secrets go first, since a cut could make one unrecognisable.
    let start = redactor.text(text).shortened(4 * longest);
    redactor.text_without_fragments(start.unescaped()).shortened(longest)
}
