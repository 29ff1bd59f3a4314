use serde_json::{Value, json};

use super::*;
use crate::evidence::Entry;
use crate::spec::SESSION_HEADER;

fn status(status: u16) -> Reply {
    Reply::default().over_http(status)
}

fn pinged() -> Evidence {
    Evidence::legacy()
        .on_http()
        .with_probe(Probe::Control, Reply::with_result(json!({})).over_http(200))
}

fn exchange(session: &str, content_type: &str, event_ids: &[&str]) -> Stream {
    Stream {
        carrier: Carrier::Post,
        named_session: Some(session.to_owned()),
        head: Some(status(200).and_header("content-type", content_type)),
        entries: vec![Entry::Sent(json!({"id": 1, "method": "ping"}))],
        event_ids: event_ids.iter().map(|id| (*id).to_owned()).collect(),
        ..Stream::default()
    }
}

fn with_streams(streams: impl Into<Vec<Stream>>) -> Evidence {
    Evidence { transcript: streams.into(), ..pinged() }
}

#[test]
fn no_rule_applies_without_a_handshake() {
    for rule in RULES {
        rule.assert_skips(&Evidence::modern().on_http(), Skip::NotApplicable);
        rule.assert_skips(&Evidence::partial(), Skip::InsufficientData);
    }
}

#[test]
fn a_ping_gets_an_object_with_nothing_in_it() {
    let with = |reply| Evidence::legacy().with_probe(Probe::Control, reply);
    for empty in [json!({}), json!({"_meta": {}})] {
        PING.assert_passes(&with(Reply::with_result(empty)));
    }
    for other in [json!({"ok": true}), json!("pong"), Value::Null] {
        PING.assert_fails(&with(Reply::with_result(other)));
    }
    PING.assert_fails(&with(Reply::with_error(-32601)));
    PING.assert_fails(&with(status(500)));
    PING.assert_skips(&with(status(404)), Skip::InsufficientData);
    let silent = Evidence::legacy().with_silence(Probe::Control);
    PING.assert_skips(&silent, Skip::InsufficientData);
    PING.assert_fails(&silent.with_probe(Probe::SessionUnknownMethod, Reply::with_error(-32601)));
}

#[test]
fn an_unknown_offer_is_answered_with_what_the_server_supports() {
    let with = |reply| Evidence::legacy().with_probe(Probe::UnknownOffer, reply);
    let naming = |version: &str| Reply::with_result(json!({"protocolVersion": version}));
    COUNTER_OFFER.assert_passes(&with(naming("2025-06-18")));
    COUNTER_OFFER.assert_fails(&with(naming(Revision::UNKNOWN)));
    COUNTER_OFFER.assert_fails(&with(naming("latest")));
    let silent = Evidence::legacy().with_silence(Probe::UnknownOffer);
    COUNTER_OFFER.assert_skips(&silent, Skip::InsufficientData);
    COUNTER_OFFER.assert_fails(&silent.with_probe(Probe::AfterUnknownOffer, naming("2025-11-25")));
    let listing = json!({"error": {"code": -32602, "data": {"supported": ["2025-06-18"]}}});
    COUNTER_OFFER.assert_passes(&with(Reply::with_message(listing)));
    COUNTER_OFFER.assert_fails(&with(Reply::with_error(-32602)));
    let refusing = with(Reply::with_error(-32602)).on_http();
    COUNTER_OFFER.assert_skips(&refusing, Skip::InsufficientData);
    COUNTER_OFFER
        .assert_fails(&refusing.with_probe(Probe::AfterUnknownOffer, naming("2025-11-25")));
}

#[test]
fn a_changed_header_gets_its_status() {
    for (rule, probe, owed) in [
        (VERSION_HEADER, Probe::UnsupportedVersionHeader, 400),
        (UNKNOWN_SESSION, Probe::MadeUpSession, 404),
    ] {
        let with = |code| pinged().with_probe(probe, status(code));
        rule.assert_passes(&with(owed));
        rule.assert_fails(&with(200));
        rule.assert_skips(&with(429), Skip::InsufficientData);
        rule.assert_skips(
            &with(owed).with_probe(Probe::Control, status(owed)),
            Skip::InsufficientData,
        );
    }
    // There is no session that could have ended.
    VERSION_HEADER.assert_fails(&pinged().with_probe(Probe::UnsupportedVersionHeader, status(404)));
    let refusing = pinged().with_probe(Probe::MadeUpSession, status(400));
    UNKNOWN_SESSION.assert_fails(&refusing);
    UNKNOWN_SESSION.assert_skips(
        &refusing.with_probe(Probe::AfterSessionDelete, status(400)),
        Skip::NotApplicable,
    );
}

#[test]
fn a_session_id_is_visible_ascii() {
    let with = |id| {
        let mut evidence = pinged();
        let greeting = evidence.session.greeting.take();
        evidence.session.greeting =
            greeting.map(|sent| sent.map(|reply| reply.and_header(SESSION_HEADER, id)));
        evidence
    };
    SESSION_ID_ASCII.assert_passes(&with("!a-1~"));
    ["a b", "a\tb", "é"].into_iter().for_each(|id| SESSION_ID_ASCII.assert_fails(&with(id)));
    SESSION_ID_ASCII.assert_skips(&pinged(), Skip::NotApplicable);
}

#[test]
fn a_served_request_has_one_of_two_types() {
    let sound = || exchange("a", "Application/JSON; charset=utf-8", &[]);
    let plain = exchange("a", "text/plain", &[]);
    CONTENT_TYPE.assert_fails(&with_streams([sound(), plain.clone()]));
    let refused = Stream { head: Some(status(400)), ..plain };
    CONTENT_TYPE.assert_passes(&with_streams([sound(), refused]));
}

#[test]
fn an_event_id_may_repeat_only_in_another_session() {
    let events = |session, ids| exchange(session, EVENT_STREAM_TYPE, ids);
    EVENT_IDS_UNIQUE
        .assert_passes(&with_streams([events("a", &["1", "", ""]), events("b", &["1"])]));
    EVENT_IDS_UNIQUE.assert_fails(&with_streams([events("a", &["1"]), events("a", &["1"])]));
    EVENT_IDS_UNIQUE.assert_skips(&with_streams([events("a", &[])]), Skip::NotApplicable);
}

#[test]
fn the_get_stream_may_carry_anything_but_a_response() {
    let carrying = |message| {
        let entries = vec![Entry::Received(message)];
        let stream =
            Stream { carrier: Carrier::Get, entries, ..exchange("a", EVENT_STREAM_TYPE, &[]) };
        with_streams([stream]).with_probe(Probe::PingBesideStream, status(200))
    };
    let mut asking = carrying(json!({"jsonrpc": "2.0", "id": 1, "method": "ping"}));
    NO_RESPONSES_ON_GET.assert_passes(&asking);
    NO_RESPONSES_ON_GET.assert_fails(&carrying(json!({"jsonrpc": "2.0", "id": 1, "result": {}})));
    NO_RESPONSES_ON_GET.assert_skips(
        &asking.clone().with_silence(Probe::PingBesideStream),
        Skip::InsufficientData,
    );
    asking.transcript[0].head = Some(status(405));
    NO_RESPONSES_ON_GET.assert_skips(&asking, Skip::NotApplicable);
}
