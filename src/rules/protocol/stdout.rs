//! What a server on stdio writes to stdout beside its answers.

use super::pairing::{Cause, is_response, orphans, weighed};
use crate::rules::prelude::*;

pub const RULES: &[Rule] = &[NOTIFICATION_UNANSWERED, STDOUT_ONLY_MESSAGES];

pub(super) const STDOUT_ONLY_MESSAGES: Rule = Rule {
    id: "transport_stdio_only_messages",
    title: "Nothing but MCP messages goes to stdout",
    impact: Impact::breaks(
        "Claude Desktop shows parse errors, or drops the server.",
        "https://github.com/firecrawl/firecrawl-mcp-server/issues/98",
    ),
    basis: Basis::spec(V2025_11_25, "basic/transports#stdio"),
    fix: "Write logs and banners to stderr, also those of libraries and start scripts, and each \
          message as one line. The audit's warning on stderr quotes the first stray line.",
    check: |evidence| {
        let has_batches = evidence.negotiated_revision() == Some(V2025_03_26.as_str());
        let flaws = pipes(evidence)?.iter().flat_map(|stream| {
            // A client that has closed stdin reads no further.
            let heard = stream.entries_before_goodbye.unwrap_or(usize::MAX);
            let entries = without_cut_line(stream).iter().enumerate();
            entries.filter_map(move |(place, entry)| {
                Some((flaw_of(stream, entry, has_batches)?, None, place < heard))
            })
        });
        Ok(weighed("stray_output", "only MCP messages on stdout", flaws.collect()))
    },
    ..Rule::preview(Group::Transport, High)
};

pub(super) const NOTIFICATION_UNANSWERED: Rule = Rule {
    id: "transport_stdio_notification_unanswered",
    title: "A notification gets no response",
    impact: Impact::breaks(
        "Claude Code drops the server.",
        "https://github.com/pzalutski-pixel/sharplens-mcp/issues/6",
    ),
    needs: &[Sent(Probe::Control), Need::Cancellation],
    basis: Basis::spec(V2025_11_25, "basic#notifications"),
    fix: "Write nothing in reply to a message without an id, not even an error for a method that \
          the server does not know.",
    check: |evidence| {
        let causes: Vec<_> = pipes(evidence)?.iter().flat_map(orphans).collect();
        let holds = !causes.contains(&Cause::Notification);
        if holds {
            // The control follows the notifications, so its answer shows that they were read.
            evidence.sent(Probe::Control)?;
            InsufficientData.when(causes.contains(&Cause::Unknown))?;
        }
        let expected = "silence after a notification";
        Ok(Verdict::require(holds, "notification_answered", expected, "a response"))
    },
    ..Rule::preview(Group::Transport, Medium)
};

fn pipes(evidence: &Evidence) -> Result<&[Stream], Skip> {
    NotApplicable.when(evidence.transport != Some(Transport::Stdio))?;
    evidence.streams()
}

/// A process that is ended while it writes leaves the start of a message behind.
fn without_cut_line(stream: &Stream) -> &[Entry] {
    match stream.entries.split_last() {
        Some((Entry::Text(line), rest)) if Stream::is_cut_message(line) => rest,
        _ => &stream.entries,
    }
}

/// Quotes nothing, since a log line holds times and ports that would change the finding.
fn flaw_of(stream: &Stream, entry: &Entry, has_batches: bool) -> Option<&'static str> {
    let is_message = |message| is_response(stream, message) || is_call(message);
    match entry {
        Entry::Sent(_) => None,
        Entry::Text(line) if line.is_empty() => Some("a blank line"),
        Entry::Text(line) if line == "\u{feff}" => Some("a byte order mark"),
        Entry::Text(line) if Stream::is_length_header(line) => Some("a Content-Length header"),
        Entry::Text(_) => Some("a line that is not JSON"),
        Entry::Received(Value::Array(batch)) if has_batches && batch.iter().all(is_message) => None,
        Entry::Received(message) if is_message(message) => None,
        Entry::Received(_) => Some("JSON that is no JSON-RPC message"),
    }
}

/// A well-formed request or notification.
fn is_call(message: &Value) -> bool {
    message["jsonrpc"] == "2.0"
        && message["method"].is_string()
        && message.get("params").is_none_or(Value::is_object)
        && message.get("id").is_none_or(|id| id.is_string() || id.is_number())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evidence::Entry::Received;
    use crate::rules::protocol::samples::{on_stdio, posted, request, result};

    #[test]
    fn stdout_takes_only_messages() {
        let with = |entry| on_stdio([entry, request(1), result(1)]);
        let log = json!({"jsonrpc": "2.0", "method": "notifications/message", "params": {}});
        STDOUT_ONLY_MESSAGES.assert_passes(with(Received(log.clone())));
        for stray in [
            json!({"error": "boom"}),
            json!({"method": "GET", "id": 1}),
            json!({"jsonrpc": "2.0", "level": "info"}),
            json!(3000),
            json!([log]),
        ] {
            STDOUT_ONLY_MESSAGES.assert_fails(with(Received(stray)));
        }
        let batch = with(Received(json!([log])));
        STDOUT_ONLY_MESSAGES
            .assert_passes(batch.with_greeting("protocolVersion", json!("2025-03-26")));
        let cut = Entry::Text(r#"{"jsonrpc":"2"#.to_owned());
        STDOUT_ONLY_MESSAGES.assert_fails(with(cut.clone()));
        STDOUT_ONLY_MESSAGES.assert_passes(on_stdio([request(1), cut]));
        let printed = Entry::Text(r#"{"done": True}"#.to_owned());
        STDOUT_ONLY_MESSAGES.assert_fails(on_stdio([request(1), printed]));
        STDOUT_ONLY_MESSAGES.assert_inapplicable(posted(200, result(1)));
    }

    #[test]
    fn output_after_the_client_has_left_hurts_nobody() {
        let mut server = on_stdio([request(1), result(1), Entry::Text("Bye".to_owned())]);
        STDOUT_ONLY_MESSAGES.assert_finds_harm(&server);
        server.transcript[0].entries_before_goodbye = Some(2);
        STDOUT_ONLY_MESSAGES.assert_only_advises(&server);
    }
}
