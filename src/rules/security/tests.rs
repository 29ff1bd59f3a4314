use serde_json::{Value, json};

use super::*;

fn status(status: u16) -> Reply {
    Reply::default().over_http(status)
}

fn with_body(body: Body) -> Reply {
    Reply { body, ..status(400) }
}

fn answering_broken_json(reply: Reply) -> Evidence {
    Evidence::modern().on_http().with_probe(Probe::MalformedJson, reply)
}

fn parse_error(change: impl FnOnce(&mut Value)) -> Reply {
    let mut message =
        json!({"jsonrpc": "2.0", "id": null, "error": {"code": -32700, "message": "Parse error"}});
    change(&mut message);
    Reply::with_message(message).over_http(400)
}

#[test]
fn plain_http_fails_except_on_loopback() {
    let at = |url| Evidence::legacy().at_url(url);
    TLS_ENABLED.assert_passes(&at("https://localhost/mcp"));
    TLS_ENABLED.assert_passes(&Evidence::partial());
    TLS_ENABLED.assert_fails(&at("http://localhost.example.com/mcp"));
    TLS_ENABLED.assert_skips(&at("http://127.0.0.1:8000/mcp"), Skip::NotApplicable);
    TLS_ENABLED.assert_skips(&Evidence::legacy(), Skip::NotApplicable);
}

#[test]
fn any_readable_answer_is_searched_for_leaks() {
    let trace = with_body(Body::Text("Traceback (most recent call last):".to_owned()));
    ERROR_DATA_LEAK.assert_passes(&answering_broken_json(parse_error(|_| ())));
    ERROR_DATA_LEAK
        .assert_passes(&Evidence::partial().with_probe(Probe::MalformedJson, status(401)));
    ERROR_DATA_LEAK.assert_fails(&answering_broken_json(trace.clone()));
    ERROR_DATA_LEAK.assert_fails(&answering_broken_json(trace.over_http(503)));
    for unjudged in [status(429), with_body(Body::Unreadable("is compressed".to_owned()))] {
        ERROR_DATA_LEAK.assert_skips(&answering_broken_json(unjudged), Skip::InsufficientData);
    }
    ERROR_DATA_LEAK.assert_skips(&Evidence::legacy(), Skip::NotApplicable);
}

#[test]
fn broken_json_needs_a_whole_parse_error() {
    let without_id = parse_error(|message| drop(message.as_object_mut().unwrap().remove("id")));
    for right in [parse_error(|_| ()), parse_error(|_| ()).over_http(200), without_id] {
        MALFORMED_REQUEST.assert_passes(&answering_broken_json(right));
    }
    for wrong in [
        with_body(Body::Text("Bad Request".to_owned())),
        status(500),
        parse_error(|message| message["error"]["code"] = json!(-32603)),
        parse_error(|message| message["error"]["message"] = json!(1)),
        parse_error(|message| message["jsonrpc"] = json!("1.0")),
        parse_error(|message| message["id"] = json!(13)),
        parse_error(|message| message["result"] = json!(null)),
    ] {
        MALFORMED_REQUEST.assert_fails(&answering_broken_json(wrong));
    }
    MALFORMED_REQUEST.assert_skips(&answering_broken_json(status(429)), Skip::InsufficientData);
    MALFORMED_REQUEST.assert_skips(&Evidence::modern(), Skip::InsufficientData);
}

#[test]
fn broken_json_is_judged_only_beside_a_control_that_was_parsed() {
    let legacy = |control| {
        let server = Evidence::legacy().on_http().with_discover(control);
        server.with_probe(Probe::MalformedJson, parse_error(|_| ()))
    };
    MALFORMED_REQUEST.assert_passes(&legacy(Reply::with_error(-32601)));
    for unparsed in [Reply::with_error(-32700), status(400)] {
        MALFORMED_REQUEST.assert_skips(&legacy(unparsed), Skip::NotApplicable);
    }
    let pong = Reply::with_result(json!({}));
    MALFORMED_REQUEST.assert_passes(&legacy(status(400)).with_probe(Probe::SessionPing, pong));
}

#[test]
fn a_foreign_origin_gets_403() {
    let modern = |reply| Evidence::modern().on_http().with_probe(Probe::ForeignOrigin, reply);
    ORIGIN_VALIDATION.assert_passes(&modern(status(403)));
    let endless = with_body(Body::Unreadable("never ends".to_owned())).over_http(200);
    for wrong in [status(200), status(400), endless] {
        ORIGIN_VALIDATION.assert_fails(&modern(wrong));
    }
    ORIGIN_VALIDATION.assert_skips(&modern(status(429)), Skip::InsufficientData);
    ORIGIN_VALIDATION.assert_skips(&Evidence::modern(), Skip::NotApplicable);
    let closed_to_all = modern(status(403)).with_discover(status(403));
    ORIGIN_VALIDATION.assert_skips(&closed_to_all, Skip::NotApplicable);
}

#[test]
fn older_revisions_may_refuse_a_foreign_origin_with_any_4xx() {
    let answering = |revision: Revision, code| {
        let control = Reply::with_result(json!({"protocolVersion": revision.as_str()}));
        let server = Evidence::speaking(revision).on_http();
        server
            .with_probe(Probe::InitializeControl, control)
            .with_probe(Probe::ForeignOrigin, status(code))
    };
    ORIGIN_VALIDATION.assert_passes(&answering(Revision::V2025_06_18, 400));
    ORIGIN_VALIDATION.assert_fails(&answering(Revision::V2025_06_18, 200));
    ORIGIN_VALIDATION.assert_fails(&answering(Revision::V2025_11_25, 400));
    ORIGIN_VALIDATION.assert_skips(&answering(Revision::V2024_11_05, 200), Skip::NotApplicable);
}

fn local(probe: Probe, reply: Reply) -> Evidence {
    let evidence = Evidence::modern().at_url("http://localhost:8000/mcp");
    evidence
        .with_probe(Probe::OutwardControl, Reply::with_result(json!({})))
        .with_probe(probe, reply)
}

#[test]
fn a_local_server_has_to_refuse_a_foreign_host() {
    let (rule, with) = (HOST_VALIDATION, |code| local(Probe::ForeignHost, status(code)));
    rule.assert_passes(&with(403));
    rule.assert_passes(&with(421));
    rule.assert_fails(&with(200));
    rule.assert_fails(&with(307));
    for code in [401, 429, 500] {
        rule.assert_skips(&with(code), Skip::InsufficientData);
    }
    rule.assert_skips(&with(200).on_http(), Skip::NotApplicable);
    rule.assert_skips(&with(403).with_discover(status(403)), Skip::NotApplicable);
}

#[test]
fn a_local_server_must_not_serve_the_network() {
    let (rule, with) = (LOCAL_BIND, |reply| local(Probe::OutwardIpv4, reply));
    let open = with(Reply::with_result(json!({})).over_http(200));
    let mut closed = open.clone();
    closed.probes.insert(Probe::OutwardIpv4, Err(FailureKind::ConnectionRefused.because("")));
    rule.assert_passes(&closed);
    rule.assert_passes(&with(status(403)));
    rule.assert_fails(&open.clone().with_silence(Probe::OutwardIpv6));
    rule.assert_skips(&closed.with_silence(Probe::OutwardIpv6), Skip::InsufficientData);
    rule.assert_skips(&with(status(502)), Skip::InsufficientData);
    rule.assert_skips(&local(Probe::OutwardControl, status(401)), Skip::NotApplicable);
    rule.assert_skips(&local(Probe::ForeignHost, status(403)), Skip::NotApplicable);
    rule.assert_skips(&open.at_url("https://localhost/mcp"), Skip::NotApplicable);
}
