//! Transcripts for tests.

use crate::evidence::Entry::Received;
use crate::rules::prelude::*;

pub fn request(id: impl Into<Value>) -> Entry {
    Entry::Sent(json!({"jsonrpc": "2.0", "id": id.into(), "method": "ping"}))
}

pub fn notification() -> Entry {
    Entry::Sent(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))
}

pub fn result(id: impl Into<Value>) -> Entry {
    Received(json!({"jsonrpc": "2.0", "id": id.into(), "result": {}}))
}

pub fn error(error: Value) -> Entry {
    Received(json!({"jsonrpc": "2.0", "id": 1, "error": error}))
}

pub fn on_stdio(entries: impl Into<Vec<Entry>>) -> Evidence {
    let transcript = vec![Stream { entries: entries.into(), ..Stream::default() }];
    Evidence { transcript, ..legacy() }.with_probe(Control, Reply::with_result(json!({})))
}

pub fn posted(status: u16, answer: Entry) -> Evidence {
    let mut evidence = on_stdio([request(1), answer]).on_http();
    evidence.transcript[0].kind = StreamKind::Post;
    evidence.transcript[0].head = Some(Reply::default().over_http(status));
    evidence
}
