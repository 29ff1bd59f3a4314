//! What the errors of a server give away.

use super::pairing::{is_response, request_of, weighed};
use crate::rules::analysis::leaks::{CREDENTIAL, gives_credential_away, leaks_in};
use crate::rules::prelude::*;

pub const RULES: &[Rule] = &[ERRORS_LEAK_NOTHING];

const ERRORS_LEAK_NOTHING: Rule = Rule {
    id: "security_errors_leak_nothing",
    title: "No error gives internals away",
    impact: Impact::exposes("Whoever draws this error gets a credential."),
    needs: &[Sent(Probe::SessionUnknownMethod), Sent(Probe::SessionUnknownResource), Sent(Probe::SessionUnknownPrompt)],
    basis: Basis::external(
        "OWASP REST Security Cheat Sheet §Error handling",
        "https://cheatsheetseries.owasp.org/cheatsheets/REST_Security_Cheat_Sheet.html#error-handling",
    )
    .advice(),
    fix: "Catch failures in every handler and send a short, fixed message. Keep stack traces, file \
          paths and credentials out of error.message, error.data and HTTP error pages.",
    check: |evidence| {
        // Broken JSON is not in the transcript: `security_error_data_leak` judges its answer.
        let errors: Vec<_> = evidence.streams()?.iter().flat_map(errors_of).collect();
        NotApplicable.when(errors.is_empty())?;
        let leaks = errors.iter().flat_map(|(body, request)| {
            let hurts = move |kind: &str| kind == CREDENTIAL && gives_credential_away(body);
            leaks_in(body).into_iter().map(move |kind| (format!("a {kind}"), *request, hurts(kind)))
        });
        let verdict = weighed("error_leaks", "no internals in an error", leaks.collect());
        let has_gaps = evidence.streams()?.iter().any(|stream| stream.has_abridged_error);
        InsufficientData.when(verdict.passed() && has_gaps)?;
        Ok(verdict)
    },
    ..Rule::preview(Group::Security, Medium)
};

/// Each JSON-RPC error, and the whole body of an HTTP error, with the request if that is known.
fn errors_of(stream: &Stream) -> impl Iterator<Item = (Body, Option<&Value>)> {
    let first = || stream.sent().next();
    stream.entries.iter().filter_map(move |entry| match entry {
        Entry::Text(text) if !stream.is_success() => Some((Body::Text(text.clone()), first())),
        Entry::Received(body) if !stream.is_success() => Some((Body::Json(body.clone()), first())),
        Entry::Received(message) if is_response(stream, message) => {
            let error = message.get("error").filter(|error| !error.is_null())?;
            Some((Body::Json(error.clone()), request_of(stream, message)))
        }
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::protocol::samples::{error, on_stdio, posted, request, result};
    use crate::text::samples::made_up;

    #[test]
    fn a_leak_is_named_by_its_kind_and_request() {
        let leaking =
            error(json!({"code": 1, "message": "No", "data": format!("password={}", made_up(12))}));
        let verdict = (ERRORS_LEAK_NOTHING.check)(&on_stdio([request(1), leaking])).unwrap();
        assert_eq!(verdict.faults[0].found, "a credential (answering ping)");
        ERRORS_LEAK_NOTHING.assert_fails(posted(500, Entry::Text(TRACE.to_owned())));
        let mut plain = posted(200, error(json!({"code": 1, "message": "No"})));
        ERRORS_LEAK_NOTHING.assert_passes(&plain);
        plain.transcript[0].has_abridged_error = true;
        ERRORS_LEAK_NOTHING.assert_lacks_data(&plain);
        ERRORS_LEAK_NOTHING.assert_inapplicable(posted(200, result(1)));
    }

    #[test]
    fn of_all_leaks_only_a_credential_exposes() {
        let page = |text: String| posted(500, Entry::Text(text));
        ERRORS_LEAK_NOTHING.assert_finds_harm(page(format!("password={}", made_up(12))));
        ERRORS_LEAK_NOTHING.assert_only_advises(page(TRACE.to_owned()));
    }
}
