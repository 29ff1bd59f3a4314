use serde_json::json;

use super::errors::ERRORS_LEAK_NOTHING;
use super::stdio::{NOTIFICATION_UNANSWERED, STDOUT_ONLY_MESSAGES};
use super::*;
use crate::text::secrets::made_up;

fn request(id: impl Into<Value>) -> Entry {
    Entry::Sent(json!({"jsonrpc": "2.0", "id": id.into(), "method": "ping"}))
}

fn notification() -> Entry {
    Entry::Sent(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))
}

fn result(id: impl Into<Value>) -> Entry {
    Entry::Received(json!({"jsonrpc": "2.0", "id": id.into(), "result": {}}))
}

fn error(error: Value) -> Entry {
    Entry::Received(json!({"jsonrpc": "2.0", "id": 1, "error": error}))
}

fn on_stdio(entries: impl Into<Vec<Entry>>) -> Evidence {
    let transcript = vec![Stream { entries: entries.into(), ..Stream::default() }];
    Evidence { transcript, ..Evidence::legacy() }
        .with_probe(Probe::Control, Reply::with_result(json!({})))
}

fn posted(status: u16, answer: Entry) -> Evidence {
    let mut evidence = on_stdio([request(1), answer]).on_http();
    evidence.transcript[0].carrier = Carrier::Post;
    evidence.transcript[0].head = Some(Reply::default().over_http(status));
    evidence
}

#[test]
fn each_flaw_of_an_envelope_fails_one_rule_on_any_transport() {
    let rules = [
        JSONRPC_VERSION,
        RESULT_OR_ERROR,
        ERROR_CODE,
        ERROR_MESSAGE,
        ID_ECHOED,
        STDOUT_ONLY_MESSAGES,
    ];
    let sound = json!({"code": -32602, "message": "No"});
    for (owner, answer) in [
        (None, error(sound.clone())),
        (Some(JSONRPC_VERSION), Entry::Received(json!({"id": 1, "result": {}}))),
        (Some(JSONRPC_VERSION), Entry::Received(json!({"jsonrpc": 2, "id": 1, "error": sound}))),
        (Some(RESULT_OR_ERROR), Entry::Received(json!({"jsonrpc": "2.0", "id": 1}))),
        (
            Some(RESULT_OR_ERROR),
            Entry::Received(json!({"jsonrpc": "2.0", "id": 1, "result": {}, "error": null})),
        ),
        (Some(ERROR_CODE), error(json!("No"))),
        (Some(ERROR_CODE), error(json!({"code": "ENOENT", "message": "No"}))),
        (Some(ERROR_CODE), error(json!({"code": 1.5, "message": "No"}))),
        (Some(ERROR_MESSAGE), error(json!({"code": 1}))),
        (Some(ID_ECHOED), result("1")),
        (Some(ID_ECHOED), result(Value::Null)),
    ] {
        for evidence in [on_stdio([request(1), answer.clone()]), posted(200, answer.clone())] {
            let fails =
                |rule: &&Rule| (rule.check)(&evidence).is_ok_and(|verdict| !verdict.passed());
            let failed: Vec<_> = rules.iter().filter(fails).map(|rule| rule.id).collect();
            assert_eq!(failed, Vec::from_iter(owner.map(|rule| rule.id)), "{answer:?}");
        }
    }
    rules.iter().for_each(|rule| rule.assert_passes(&on_stdio([request(1), error(sound.clone())])));
}

#[test]
fn a_refusal_by_status_owes_no_envelope_and_no_id() {
    let gate = posted(401, Entry::Received(json!({"error": "invalid_token"})));
    for rule in [JSONRPC_VERSION, ERROR_CODE, ID_ECHOED, UTF_8] {
        rule.assert_skips(&gate, Skip::InsufficientData);
        rule.assert_skips(&Evidence::legacy(), Skip::InsufficientData);
    }
    ID_ECHOED.assert_passes(&posted(400, result(Value::Null)));
    ID_ECHOED.assert_fails(&posted(400, result("server-error")));
}

#[test]
fn a_stray_response_is_blamed_on_what_drew_it() {
    let stray = || result(Value::Null);
    for entries in [
        [notification(), request(1), stray(), result(1)],
        [notification(), request(1), result(1), stray()],
    ] {
        NOTIFICATION_UNANSWERED.assert_fails(&on_stdio(entries.clone()));
        ID_ECHOED.assert_passes(&on_stdio(entries));
    }
    let after_control = |sent, got| on_stdio([notification(), request(1), result(1), sent, got]);
    for evidence in [after_control(request(2), stray()), after_control(notification(), result(1))] {
        NOTIFICATION_UNANSWERED.assert_passes(&evidence);
        ID_ECHOED.assert_fails(&evidence);
    }
    ID_ECHOED.assert_passes(&after_control(request("7"), result(7)));
    for rule in [NOTIFICATION_UNANSWERED, ID_ECHOED] {
        rule.assert_skips(&on_stdio([notification(), request(1), stray()]), Skip::InsufficientData);
    }
}

#[test]
fn a_string_id_has_to_come_back_as_it_was_sent() {
    let echoing = |id: Value| Reply {
        request_id: Some(json!("7")),
        ..Reply::with_message(json!({"id": id}))
    };
    let with = |id| {
        on_stdio([])
            .with_probe(Probe::WordAsId, echoing(json!("7")))
            .with_probe(Probe::DigitsAsId, echoing(id))
    };
    STRING_ID_ECHOED.assert_passes(&with(json!("7")));
    STRING_ID_ECHOED.assert_fails(&with(json!(7)));
    STRING_ID_ECHOED.assert_fails(&with(json!("7")).with_silence(Probe::WordAsId));
    STRING_ID_ECHOED
        .assert_skips(&with(json!(7)).with_silence(Probe::Control), Skip::InsufficientData);
}

#[test]
fn stdout_takes_only_messages() {
    let with = |entry| on_stdio([entry, request(1), result(1)]);
    let log = json!({"jsonrpc": "2.0", "method": "notifications/message", "params": {}});
    STDOUT_ONLY_MESSAGES.assert_passes(&with(Entry::Received(log.clone())));
    for stray in [
        json!({"error": "boom"}),
        json!({"method": "GET", "id": 1}),
        json!({"jsonrpc": "2.0", "level": "info"}),
        json!(3000),
        json!([log]),
    ] {
        STDOUT_ONLY_MESSAGES.assert_fails(&with(Entry::Received(stray)));
    }
    let batch = with(Entry::Received(json!([log])));
    STDOUT_ONLY_MESSAGES
        .assert_passes(&batch.with_greeting("protocolVersion", json!("2025-03-26")));
    let cut = Entry::Text(r#"{"jsonrpc":"2"#.to_owned());
    STDOUT_ONLY_MESSAGES.assert_fails(&with(cut.clone()));
    STDOUT_ONLY_MESSAGES.assert_passes(&on_stdio([request(1), cut]));
    let printed = Entry::Text(r#"{"done": True}"#.to_owned());
    STDOUT_ONLY_MESSAGES.assert_fails(&on_stdio([request(1), printed]));
    STDOUT_ONLY_MESSAGES.assert_skips(&posted(200, result(1)), Skip::NotApplicable);
}

#[test]
fn bytes_of_another_encoding_fail() {
    let mut evidence = posted(200, result(1));
    UTF_8.assert_passes(&evidence);
    evidence.transcript[0].is_misencoded = true;
    UTF_8.assert_fails(&evidence);
}

#[test]
fn a_leak_is_named_by_its_kind_and_request() {
    let leaking =
        error(json!({"code": 1, "message": "No", "data": format!("password={}", made_up(12))}));
    let verdict = (ERRORS_LEAK_NOTHING.check)(&on_stdio([request(1), leaking])).unwrap();
    assert_eq!(verdict.faults[0].found, "a credential (answering ping)");
    ERRORS_LEAK_NOTHING
        .assert_fails(&posted(500, Entry::Text("Traceback (most recent call last):".to_owned())));
    let mut plain = posted(200, error(json!({"code": 1, "message": "No"})));
    ERRORS_LEAK_NOTHING.assert_passes(&plain);
    plain.transcript[0].has_abridged_error = true;
    ERRORS_LEAK_NOTHING.assert_skips(&plain, Skip::InsufficientData);
    ERRORS_LEAK_NOTHING.assert_skips(&posted(200, result(1)), Skip::NotApplicable);
}
