//! Which message of the audit each response on a stream belongs to.

use std::collections::BTreeSet;

use crate::rules::prelude::*;
use crate::spec::LISTEN;

/// More tell nothing new, and each costs a search of the stream.
const MOST_ORPHANS: usize = 32;

/// What drew a response whose id no open request has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Request,
    StringId,
    Notification,
    /// A request or a notification.
    Unknown,
}

/// Meant as a response, unlike a log line in JSON or the body of a gateway's error.
pub fn is_response(stream: &Stream, message: &Value) -> bool {
    let has = |member| message.get(member).is_some();
    let has_outcome = has("result") || has("error");
    if has("method") && !has_outcome {
        return false;
    }
    let is_served_post = stream.kind == StreamKind::Post && stream.is_success();
    (has("jsonrpc") && (has_outcome || has("id") || is_served_post))
        || (has_outcome && (is_served_post || stream.sent().any(|sent| same_id(sent, message))))
}

pub fn same_id(request: &Value, response: &Value) -> bool {
    is_same_id(&request["id"], &response["id"])
}

/// A POST holds one request, so there the id does not matter.
pub fn request_of<'e>(stream: &'e Stream, response: &Value) -> Option<&'e Value> {
    let mut requests = stream.sent().filter(|sent| sent.get("id").is_some());
    requests.find(|request| stream.kind == StreamKind::Post || same_id(request, response))
}

/// Each request that was answered, with its response.
pub fn answers(stream: &Stream) -> impl Iterator<Item = (&Value, &Value)> {
    let responses = stream.received().filter(|message| is_response(stream, message));
    responses.filter_map(|response| Some((request_of(stream, response)?, response)))
}

/// The responses that fit no open request, where all messages share one stream.
pub fn orphans(stream: &Stream) -> Vec<Cause> {
    if !matches!(stream.kind, StreamKind::Stdio | StreamKind::LegacySse) {
        return Vec::new();
    }
    let (mut open, mut causes) = (Vec::<(usize, &Value)>::new(), Vec::new());
    // A notification is behind us once a request that followed it has been answered.
    let (mut last_notification, mut last_answered) = (None, None);
    for (place, entry) in stream.entries.iter().enumerate() {
        match entry {
            Entry::Sent(request) if request.get("id").is_some() => open.push((place, request)),
            Entry::Sent(_) => last_notification = Some(place),
            Entry::Received(response) if is_response(stream, response) => {
                if let Some(found) = open.iter().position(|(_, sent)| same_id(sent, response)) {
                    last_answered = last_answered.max(Some(open.remove(found).0));
                    continue;
                }
                // A subscription stays open without being lost.
                let is_never_answered = |request: &&Value| {
                    request["method"] != LISTEN
                        && !answers(stream).any(|(answered, _)| answered == *request)
                };
                let lost: Vec<_> =
                    open.iter().map(|(_, sent)| *sent).filter(is_never_answered).collect();
                let is_fresh = last_notification > last_answered;
                let is_late = last_notification.is_some() && response["id"].is_null();
                let is_repeated = stream.entries[..place]
                    .iter()
                    .any(|earlier| matches!(earlier, Entry::Sent(sent) if same_id(sent, response)));
                causes.push(match lost.as_slice() {
                    [] if (is_fresh && !is_repeated) || is_late => Cause::Notification,
                    [] => Cause::Request,
                    _ if is_fresh => Cause::Unknown,
                    _ if lost.iter().any(|request| request["id"].is_string()) => Cause::StringId,
                    _ => Cause::Request,
                });
                if causes.len() == MOST_ORPHANS {
                    break;
                }
            }
            _ => {}
        }
    }
    causes
}

/// Each flaw comes with its request, and whether it hurts there. One that hurts nowhere is advice.
pub fn weighed<Flaw: Into<String> + Clone>(
    reason: &'static str,
    expected: &str,
    flaws: Vec<(Flaw, Option<&Value>, bool)>,
) -> Verdict {
    let harmful = flaws.iter().filter(|(.., hurts)| *hurts);
    let harmful: BTreeSet<String> = harmful.map(|(flaw, ..)| flaw.clone().into()).collect();
    flaws_by_request(reason, expected, flaws.into_iter().map(|(flaw, request, _)| (flaw, request)))
        .advice_where(|fault| !harmful.contains(&fault.facet))
}
