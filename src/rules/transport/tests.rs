use serde_json::json;

use super::*;

fn status(status: u16) -> Reply {
    Reply::default().over_http(status)
}

fn served() -> Reply {
    Reply::with_result(json!({})).over_http(200)
}

fn unreadable(code: u16) -> Reply {
    Reply { body: Body::Unreadable("never ended".to_owned()), ..status(code) }
}

fn answering(probe: Probe, reply: Reply) -> Evidence {
    Evidence::legacy()
        .on_http()
        .with_probe(Probe::InvalidRequestControl, served())
        .with_probe(probe, reply)
}

#[test]
fn only_legacy_sse_fails() {
    let http = Evidence::legacy().on_http();
    STREAMABLE_HTTP.assert_passes(&http);
    STREAMABLE_HTTP.assert_fails(&Evidence { transport: Some(Transport::Sse), ..http });
    STREAMABLE_HTTP.assert_skips(&Evidence::legacy(), Skip::NotApplicable);
    STREAMABLE_HTTP.assert_skips(&Evidence::partial(), Skip::InsufficientData);
}

#[test]
fn only_the_endpoints_own_answer_is_judged() {
    for (rule, probe) in [
        (NOTIFICATION_ACCEPTED, Probe::Notification),
        (INVALID_REQUEST_REJECTED, Probe::InvalidRequest),
        (INVALID_REQUEST_ERROR_CODE, Probe::InvalidRequest),
        (GET_STREAM_CONTRACT, Probe::SessionGet),
        (SESSION_DELETE, Probe::SessionDelete),
    ] {
        rule.assert_skips(&Evidence::legacy(), Skip::NotApplicable);
        for code in [307, 403] {
            rule.assert_skips(&answering(probe, status(code)), Skip::NotApplicable);
        }
        for code in [401, 408, 429, 503] {
            rule.assert_skips(&answering(probe, status(code)), Skip::InsufficientData);
        }
        let silent = answering(probe, served()).with_silence(probe);
        rule.assert_skips(&silent, Skip::InsufficientData);
    }
}

#[test]
fn a_notification_gets_an_empty_202_or_an_error_status() {
    let (rule, with) = (NOTIFICATION_ACCEPTED, |reply| answering(Probe::Notification, reply));
    rule.assert_passes(&with(status(202)));
    rule.assert_passes(&with(unreadable(400)));
    rule.assert_fails(&with(status(204)));
    rule.assert_fails(&with(served().over_http(202)));
    rule.assert_skips(&with(unreadable(202)), Skip::NotApplicable);
}

#[test]
fn an_invalid_request_is_neither_served_nor_a_crash() {
    let (rule, with) = (INVALID_REQUEST_REJECTED, |reply| answering(Probe::InvalidRequest, reply));
    for rejection in [Reply::with_error(-32601).over_http(200), status(400), unreadable(422)] {
        rule.assert_passes(&with(rejection));
    }
    for other in [served(), status(202), Reply::with_error(-32600).over_http(500)] {
        rule.assert_fails(&with(other.clone()));
        INVALID_REQUEST_ERROR_CODE.assert_skips(&with(other), Skip::NotApplicable);
    }
    let ignored = answering(Probe::AfterInvalidRequest, served());
    rule.assert_fails(&ignored.with_silence(Probe::InvalidRequest));
    rule.assert_skips(&with(unreadable(200)), Skip::NotApplicable);
    let refuses_all = with(status(400)).with_probe(Probe::InvalidRequestControl, status(400));
    rule.assert_skips(&refuses_all, Skip::NotApplicable);
}

#[test]
fn a_header_mismatch_is_the_right_code_only_without_a_session() {
    let rule = INVALID_REQUEST_ERROR_CODE;
    let with = |code| answering(Probe::InvalidRequest, Reply::with_error(code).over_http(400));
    rule.assert_passes(&with(-32600));
    rule.assert_passes(&Evidence { probes: with(-32020).probes, ..Evidence::modern().on_http() });
    rule.assert_fails(&with(-32020));
    rule.assert_fails(&answering(Probe::InvalidRequest, status(400)));
    rule.assert_skips(&answering(Probe::InvalidRequest, unreadable(400)), Skip::InsufficientData);
}

#[test]
fn a_get_opens_a_stream_or_is_not_allowed() {
    let (rule, with) = (GET_STREAM_CONTRACT, |reply| answering(Probe::SessionGet, reply));
    let typed = |code, media_type| status(code).and_header("content-type", media_type);
    rule.assert_passes(&with(status(405)));
    rule.assert_passes(&with(typed(200, "Text/Event-Stream; charset=utf-8")));
    rule.assert_fails(&with(typed(200, "text/html")));
    rule.assert_fails(&with(typed(500, "text/event-stream")));
    rule.assert_fails(&with(status(404)));
}

#[test]
fn a_deleted_session_is_not_found() {
    let rule = SESSION_DELETE;
    let then = |reply| {
        answering(Probe::SessionDelete, status(204)).with_probe(Probe::AfterSessionDelete, reply)
    };
    rule.assert_passes(&answering(Probe::SessionDelete, status(405)));
    rule.assert_passes(&then(status(404)));
    rule.assert_fails(&answering(Probe::SessionDelete, status(500)));
    rule.assert_fails(&then(status(400)));
    rule.assert_skips(&then(served()), Skip::NotApplicable);
}

#[test]
fn a_404_counts_only_while_the_session_lives() {
    for (rule, probe, next) in [
        (INVALID_REQUEST_ERROR_CODE, Probe::InvalidRequest, Probe::AfterInvalidRequest),
        (GET_STREAM_CONTRACT, Probe::SessionGet, Probe::AfterSessionGet),
        (SESSION_DELETE, Probe::SessionDelete, Probe::AfterSessionDelete),
    ] {
        let then = |reply| answering(probe, status(404)).with_probe(next, reply);
        rule.assert_fails(&then(served()));
        rule.assert_skips(&then(status(404)), Skip::NotApplicable);
        rule.assert_skips(&then(status(429)), Skip::InsufficientData);
    }
}
