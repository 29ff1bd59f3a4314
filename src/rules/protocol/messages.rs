//! The JSON-RPC envelope of whatever a server sends.

use super::pairing::{Cause, answers, orphans, same_id, weighed};
use crate::rules::analysis::sdk_client as sdk;
use crate::rules::prelude::*;

pub const RULES: &[Rule] = &[
    ERROR_CODE,
    ERROR_MESSAGE,
    ID_ECHOED,
    JSONRPC_VERSION,
    NO_UNKNOWN_MEMBERS,
    RESULT_OR_ERROR,
    STRING_ID_ECHOED,
    ZERO_ID_ECHOED,
    UTF_8,
    EVENTS_ONLY_MESSAGES,
];

const DROPPED: Impact = Impact::breaks(
    "Clients on the TypeScript SDK drop this response, and the request fails.",
    sdk::PARSER,
);

const JSONRPC_VERSION: Rule = Rule {
    id: "message_jsonrpc_version",
    title: "Every response says that it is JSON-RPC 2.0",
    impact: DROPPED,
    basis: Basis::spec(V2025_11_25, "basic#messages"),
    fix: "Put \"jsonrpc\": \"2.0\" in every response, errors included. Clients that validate \
          messages drop one without it.",
    check: |evidence| {
        judge_responses(evidence, "wrong_jsonrpc", "\"jsonrpc\": \"2.0\"", |response| {
            Some(match response.get("jsonrpc") {
                None => Some("no such member"),
                Some(version) => (version != "2.0").then_some("another value"),
            })
        })
    },
    ..Rule::preview(Group::Transport, High)
};

const RESULT_OR_ERROR: Rule = Rule {
    id: "message_result_or_error",
    title: "A response has a result or an error, never both",
    impact: DROPPED,
    basis: Basis::spec(V2025_06_18, "basic#responses"),
    fix: "Send result on success and error on failure, and leave the other member out. Setting it \
          to null is not enough.",
    check: |evidence| {
        judge_responses(evidence, "not_result_or_error", "either result or error", |response| {
            Some(match (response.get("result"), response.get("error")) {
                (Some(_), Some(_)) => Some("both"),
                (None, None) => Some("neither"),
                _ => None,
            })
        })
    },
    ..Rule::preview(Group::Transport, High)
};

const NO_UNKNOWN_MEMBERS: Rule = Rule {
    id: "message_no_unknown_members",
    title: "A response has no member that JSON-RPC does not define",
    impact: DROPPED,
    basis: Basis::spec(V2025_11_25, "basic#responses").advice(),
    fix: "Send only jsonrpc, id, and result or error. Leave out method and params, even as null, \
          and put data of your own in the result's _meta.",
    check: |evidence| {
        judge_responses(
            evidence,
            "unknown_member",
            "only jsonrpc, id, result and error",
            |response| {
                let is_known =
                    |name: &String| ["jsonrpc", "id", "result", "error"].contains(&name.as_str());
                Some((!response.as_object()?.keys().all(is_known)).then_some("another member"))
            },
        )
    },
    ..Rule::preview(Group::Transport, High)
};

const ERROR_CODE: Rule = Rule {
    id: "message_error_code_integer",
    title: "Every error has an integer code",
    impact: DROPPED,
    basis: Basis::spec(V2025_11_25, "basic#error-responses"),
    fix: "Make error an object whose code is an integer, such as -32602. A name such as ENOENT \
          can go in error.data.",
    check: |evidence| {
        judge_responses(evidence, "code_not_integer", "an integer in error.code", |response| {
            let error = response.get("error").filter(|error| !error.is_null())?;
            Some(match &error["code"] {
                _ if !error.is_object() => Some("an error that is no object"),
                Value::Null => Some("no code"),
                code if code.as_f64().is_some_and(|code| code.fract() == 0.0) => None,
                _ => Some("a code of another type"),
            })
        })
    },
    ..Rule::preview(Group::Transport, Medium)
};

const ERROR_MESSAGE: Rule = Rule {
    id: "message_error_message_string",
    title: "Every error has a message",
    fix: "Give every error a short sentence in error.message. Structured details go in error.data.",
    check: |evidence| {
        judge_responses(evidence, "message_not_string", "a string in error.message", |response| {
            Some(match &response.get("error").filter(|error| error.is_object())?["message"] {
                Value::String(_) => None,
                Value::Null => Some("no message"),
                _ => Some("a message of another type"),
            })
        })
    },
    ..ERROR_CODE
};

const ID_ECHOED: Rule = Rule {
    id: "message_id_echoed",
    title: "A response carries the id of its request",
    impact: Impact::breaks(
        "A client cannot match the response to its request, and times out.",
        "https://github.com/radareorg/radare2-mcp/issues/68",
    ),
    basis: Basis::spec(V2025_11_25, "basic#responses"),
    fix: "Answer each request once, with its id unchanged, in errors too. If a request is refused \
          before its id is read, leave the id out or make it null; do not invent one.",
    check: |evidence| {
        let streams = evidence.streams()?;
        let (mut flaws, mut is_in_doubt) = (Vec::new(), false);
        for stream in streams.iter().filter(|stream| stream.kind == StreamKind::Post) {
            for (request, response) in
                answers(stream).filter(|(request, _)| request["id"].is_number())
            {
                // A refusal by status can come before the body is read.
                let may_be_unread = !stream.is_success() || !request["method"].is_string();
                let hurts = is_relied_on(evidence, stream, Some(request));
                if response["id"].is_null() {
                    flaws.extend((!may_be_unread).then_some(("no id", Some(request), hurts)));
                } else if !same_id(request, response) {
                    flaws.push(("another id", Some(request), hurts));
                }
            }
        }
        for stream in streams {
            for cause in orphans(stream) {
                let hurts = is_relied_on(evidence, stream, None);
                match cause {
                    Cause::Request => {
                        flaws.push(("a response whose id no open request has", None, hurts))
                    }
                    Cause::Unknown => is_in_doubt = true,
                    Cause::Notification | Cause::StringId => {}
                }
            }
        }
        let has_answers = streams.iter().flat_map(answers).next().is_some();
        InsufficientData.when(flaws.is_empty() && (is_in_doubt || !has_answers))?;
        Ok(weighed("id_not_echoed", "the request's id in its response", flaws))
    },
    ..Rule::preview(Group::Transport, Medium)
};

const STRING_ID_ECHOED: Rule = Rule {
    id: "message_string_id_echoed",
    title: "A string id comes back as the same string",
    impact: Impact::breaks(
        "A client that uses strings as ids cannot connect.",
        "https://github.com/DeusData/codebase-memory-mcp/issues/253",
    ),
    needs: &[Sent(Probe::Control), Sent(Probe::WordAsId), Sent(Probe::DigitsAsId)],
    basis: ID_ECHOED.basis,
    fix: "Treat a request's id as opaque: accept a string as well as an integer, and send it back \
          with the same type and value.",
    check: |evidence| {
        // Older releases of the Python SDK turn digits into a number, which few clients meet.
        let ids =
            [(Probe::WordAsId, "a word", true), (Probe::DigitsAsId, "a string of digits", false)];
        judge_ids(evidence, &ids, "string_id_not_echoed", "a string id to come back unchanged")
    },
    ..Rule::preview(Group::Transport, High)
};

const ZERO_ID_ECHOED: Rule = Rule {
    id: "message_zero_id_answered",
    title: "A request with id 0 is answered",
    impact: Impact::breaks(
        "Clients on the TypeScript SDK greet with id 0, and cannot connect.",
        sdk::REQUESTS,
    ),
    needs: &[Sent(Probe::Control), Sent(Probe::ZeroAsId)],
    basis: ID_ECHOED.basis,
    fix: "Tell a notification by the absence of its id, as with `id === undefined`. A test for a \
          false value, such as `!id`, also takes 0 for one.",
    check: |evidence| {
        let ids = [(Probe::ZeroAsId, "0", true)];
        judge_ids(evidence, &ids, "zero_id_not_answered", "an answer under the request's id")
    },
    ..Rule::preview(Group::Transport, High)
};

const UTF_8: Rule = Rule {
    id: "message_utf8_encoded",
    title: "Every message is UTF-8",
    impact: Impact::breaks("Clients on the TypeScript SDK garble the text.", sdk::STDIO),
    basis: Basis::spec(V2025_11_25, "basic/transports"),
    fix: "Encode messages as UTF-8 whatever the system's locale is. On stdio, set the encoding of \
          stdout or write bytes to it.",
    check: |evidence| {
        let mut streams =
            evidence.streams()?.iter().filter(|stream| answers(stream).next().is_some()).peekable();
        InsufficientData.when(streams.peek().is_none())?;
        let holds = !streams.any(|stream| stream.is_misencoded);
        let found = "bytes of another encoding";
        Ok(Verdict::require(holds, "not_utf8", "UTF-8 in every message", found))
    },
    ..Rule::preview(Group::Transport, High)
};

const EVENTS_ONLY_MESSAGES: Rule = Rule {
    id: "transport_events_only_messages",
    title: "Every message event of a stream holds JSON",
    basis: Basis::spec(V2025_11_25, "basic/transports#sending-messages-to-the-server").advice(),
    fix: "Put one JSON-RPC message in the data of each event. Send a keep-alive as a comment, a \
          line that starts with a colon, and no end marker such as [DONE].",
    check: |evidence| {
        let has_events = |stream: &&Stream| {
            stream.kind == StreamKind::LegacySse
                || (stream.is_success() && stream.head.as_ref().is_some_and(Reply::is_event_stream))
        };
        let streams = Vec::from_iter(evidence.streams()?.iter().filter(has_events));
        NotApplicable.when(streams.is_empty())?;
        let mut entries = streams.into_iter().flat_map(|stream| &stream.entries);
        let holds = !entries.any(|entry| matches!(entry, Entry::Text(_)));
        let found = "data that is no JSON";
        Ok(Verdict::require(holds, "stray_event", "a message in each event", found))
    },
    ..Rule::preview(Group::Transport, Medium)
};

/// `flaw_of` gives None for a response that the rule is not about.
fn judge_responses(
    evidence: &Evidence,
    reason: &'static str,
    expected: &str,
    flaw_of: fn(&Value) -> Option<Option<&'static str>>,
) -> Outcome {
    let (mut flaws, mut has_answers, mut is_judged) = (Vec::new(), false, false);
    for stream in evidence.streams()? {
        for (request, response) in answers(stream) {
            has_answers = true;
            let Some(flaw) = flaw_of(response) else { continue };
            is_judged = true;
            let hurts = is_relied_on(evidence, stream, Some(request));
            flaws.extend(flaw.map(|flaw| (flaw, Some(request), hurts)));
        }
    }
    InsufficientData.when(!has_answers)?;
    NotApplicable.when(!is_judged)?;
    Ok(weighed(reason, expected, flaws))
}

/// Whether a client would parse this answer. It goes by the status of a refusal, sends no invalid
/// request, and expects nothing of a lifecycle that the server does not have.
fn is_relied_on(evidence: &Evidence, stream: &Stream, request: Option<&Value>) -> bool {
    stream.is_success()
        && request.is_none_or(|request| request["method"].is_string())
        && (!stream.is_stateless() || evidence.claims_modern())
}

/// Whether `ids` come back as the control's does. Each has its name, and whether its loss hurts.
fn judge_ids(
    evidence: &Evidence,
    ids: &[(Probe, &str, bool)],
    reason: &'static str,
    expected: &str,
) -> Outcome {
    evidence.main_conversation()?;
    let echoes = |reply: &Reply| {
        let ids = reply.json().zip(reply.request_id.as_ref());
        ids.is_some_and(|(response, sent)| is_same_id(sent, &response["id"]))
    };
    let control = evidence.reply(Probe::Control)?;
    InsufficientData.when(!control.is_success() || !echoes(control))?;
    let (mut flaws, mut doubt) = (Vec::new(), None);
    for &(probe, id, hurts) in ids {
        match evidence.reply(probe) {
            Ok(reply) if echoes(reply) => {}
            Ok(reply) if evidence.may_have_ended_session(reply) || reply.is_gateway_error() => {
                doubt = Some(InsufficientData);
            }
            Err(Skip::DisabledByConfig) if Sent(probe).is_intrusive() => {}
            Err(skip) if !evidence.timed_out(probe) => doubt = Some(skip),
            _ => flaws.push((format!("no response with that id when it is {id}"), None, hurts)),
        }
    }
    doubt.filter(|_| flaws.is_empty()).map_or(Ok(()), Err)?;
    Ok(weighed(reason, expected, flaws))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evidence::Entry::Received;
    use crate::rules::protocol::samples::{error, notification, on_stdio, posted, request, result};
    use crate::rules::protocol::stdout::{NOTIFICATION_UNANSWERED, STDOUT_ONLY_MESSAGES};

    #[test]
    fn each_flaw_of_an_envelope_fails_one_rule_on_any_transport() {
        let rules = [JSONRPC_VERSION, RESULT_OR_ERROR, ERROR_CODE, ERROR_MESSAGE, ID_ECHOED];
        let rules = [&rules[..], &[NO_UNKNOWN_MEMBERS, STDOUT_ONLY_MESSAGES]].concat();
        let both = json!({"jsonrpc": "2.0", "id": 1, "result": {}, "error": null});
        let sound = json!({"code": -32602, "message": "No"});
        for (owner, answer) in [
            (None, error(sound.clone())),
            (Some(JSONRPC_VERSION), Received(json!({"id": 1, "result": {}}))),
            (Some(JSONRPC_VERSION), Received(json!({"jsonrpc": 2, "id": 1, "error": sound}))),
            (Some(RESULT_OR_ERROR), Received(json!({"jsonrpc": "2.0", "id": 1}))),
            (Some(RESULT_OR_ERROR), Received(both)),
            (Some(ERROR_CODE), error(json!("No"))),
            (Some(ERROR_CODE), error(json!({"code": "ENOENT", "message": "No"}))),
            (Some(ERROR_CODE), error(json!({"code": 1.5, "message": "No"}))),
            (Some(ERROR_MESSAGE), error(json!({"code": 1}))),
            (
                Some(NO_UNKNOWN_MEMBERS),
                Received(json!({"jsonrpc": "2.0", "id": 1, "result": {}, "params": null})),
            ),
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
        let sound = on_stdio([request(1), error(sound)]);
        rules.iter().for_each(|rule| rule.assert_passes(&sound));
    }

    #[test]
    fn a_refusal_by_status_owes_no_envelope_and_no_id() {
        let gate = posted(401, Received(json!({"error": "invalid_token"})));
        for rule in [JSONRPC_VERSION, ERROR_CODE, ID_ECHOED, UTF_8] {
            rule.assert_lacks_data(&gate);
            rule.assert_lacks_data(legacy());
        }
        ID_ECHOED.assert_passes(posted(400, result(Value::Null)));
        ID_ECHOED.assert_fails(posted(400, result("server-error")));
    }

    #[test]
    fn a_stray_response_is_blamed_on_what_drew_it() {
        let stray = || result(Value::Null);
        for entries in [
            [notification(), request(1), stray(), result(1)],
            [notification(), request(1), result(1), stray()],
        ] {
            NOTIFICATION_UNANSWERED.assert_fails(on_stdio(entries.clone()));
            ID_ECHOED.assert_passes(on_stdio(entries));
        }
        let after_control =
            |sent, got| on_stdio([notification(), request(1), result(1), sent, got]);
        for evidence in
            [after_control(request(2), stray()), after_control(notification(), result(1))]
        {
            NOTIFICATION_UNANSWERED.assert_passes(&evidence);
            ID_ECHOED.assert_fails(&evidence);
        }
        ID_ECHOED.assert_passes(after_control(request("7"), result(7)));
        for rule in [NOTIFICATION_UNANSWERED, ID_ECHOED] {
            rule.assert_lacks_data(on_stdio([notification(), request(1), stray()]));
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
                .with_probe(WordAsId, echoing(json!("7")))
                .with_probe(DigitsAsId, echoing(id))
        };
        STRING_ID_ECHOED.assert_passes(with(json!("7")));
        STRING_ID_ECHOED.assert_passes(with(json!(7)).withholding(DigitsAsId));
        STRING_ID_ECHOED.assert_only_advises(with(json!(7)));
        STRING_ID_ECHOED.assert_finds_harm(with(json!("7")).with_silence(WordAsId));
        STRING_ID_ECHOED.assert_lacks_data(with(json!(7)).with_silence(Control));
    }

    #[test]
    fn bytes_of_another_encoding_fail() {
        let mut evidence = posted(200, result(1));
        UTF_8.assert_passes(&evidence);
        evidence.transcript[0].is_misencoded = true;
        UTF_8.assert_fails(&evidence);
    }

    #[test]
    fn a_request_with_id_0_is_no_notification() {
        let echo = Reply { request_id: Some(json!(0)), ..Reply::with_message(json!({"id": 0})) };
        let with = |reply| on_stdio([]).with_probe(ZeroAsId, reply);
        ZERO_ID_ECHOED.assert_passes(with(echo));
        ZERO_ID_ECHOED.assert_finds_harm([with(status(202)), on_stdio([]).with_silence(ZeroAsId)]);
        ZERO_ID_ECHOED
            .assert_lacks_data([with(status(502)), with(status(202)).with_silence(Control)]);
    }

    #[test]
    fn a_reply_to_a_notification_under_id_0_is_not_taken_for_a_later_answer() {
        let server =
            on_stdio([notification(), request(1), result(0), result(1), request(0), result(0)]);
        NOTIFICATION_UNANSWERED.assert_finds_harm(&server);
        ID_ECHOED.assert_passes(&server);
    }

    #[test]
    fn a_flaw_hurts_only_in_an_answer_that_a_client_parses() {
        ID_ECHOED.assert_finds_harm(posted(200, result("server-error")));
        ID_ECHOED.assert_only_advises(posted(400, result("server-error")));
        let discover = json!({"id": 1, "method": "server/discover",
            "params": {"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}}});
        let refusing = on_stdio([Entry::Sent(discover), error(json!("No"))]);
        ERROR_CODE.assert_only_advises(&refusing);
        ERROR_CODE.assert_finds_harm(Evidence { stateless: dual().stateless, ..refusing });
    }
}
