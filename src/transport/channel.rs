//! Matches answers to requests where all messages share one stream: stdio and legacy SSE.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use regex::bytes::Regex;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot, watch};

use super::call::LONGEST_COURTESY;
use super::net::timed_out;
use super::tap::Track;
use super::{Call, Endpoint};
use crate::evidence::{Body, Failure, FailureKind, Observation, Reply, id_key};
use crate::spec::{ACKNOWLEDGED, SUBSCRIPTION_ID};
use crate::support::{ServerLogs, lock};

#[derive(Clone)]
pub struct Channel(Arc<Shared>);

pub(super) enum Outbox {
    /// Lines for the process's stdin.
    Pipe(mpsc::Sender<String>),
    Post(Box<Endpoint>),
}

struct Shared {
    outbox: Outbox,
    free_id: AtomicU64,
    /// By [`id_key`], until the channel closes for the given cause.
    waiting: Mutex<Result<HashMap<String, oneshot::Sender<Body>>, Failure>>,
    /// The id of the latest `subscriptions/listen`.
    subscription: watch::Sender<Option<Value>>,
    /// Time limits run only from here on, so that a slow start fails no probe.
    awake: watch::Sender<bool>,
    has_answered: AtomicBool,
    has_batches: AtomicBool,
    has_length_header: watch::Sender<bool>,
    server_logs: ServerLogs,
    track: Track,
}

impl Channel {
    pub(super) fn new(outbox: Outbox, server_logs: ServerLogs, track: Track) -> Self {
        Self(Arc::new(Shared {
            outbox,
            free_id: AtomicU64::new(1),
            waiting: Mutex::new(Ok(HashMap::new())),
            subscription: watch::Sender::new(None),
            awake: watch::Sender::new(false),
            has_answered: AtomicBool::new(false),
            has_batches: AtomicBool::new(false),
            has_length_header: watch::Sender::new(false),
            server_logs,
            track,
        }))
    }

    /// Starts the clocks, as the first answer also does.
    pub fn assume_awake(&self) {
        self.0.awake.send_replace(true);
    }

    pub async fn awake(&self) {
        let _ = self.0.awake.subscribe().wait_for(|awake| *awake).await;
    }

    /// The other side went away.
    pub fn is_closed(&self) -> bool {
        lock(&self.0.waiting).is_err()
    }

    pub fn has_answered(&self) -> bool {
        self.0.has_answered.load(Relaxed)
    }

    pub async fn send(&self, mut call: Call, wait: Duration) -> Observation {
        let request_id = call.number(self.0.free_id.fetch_add(1, Relaxed));
        let answer = request_id.as_ref().map(|id| self.expect(id)).transpose()?;
        if call.opens_subscription() {
            self.0.subscription.send_replace(request_id.clone());
        }
        self.0.has_batches.fetch_or(call.has_batches(), Relaxed);
        self.0.track.sent(&call.message);
        let exchange = async {
            match (self.deliver(call, wait).await?, answer) {
                (receipt, Some(answer)) if receipt.is_success() => {
                    let body = answer.await.map_err(|_| self.cause_of_closing())?;
                    Ok(Reply { body, request_id, ..Reply::default() })
                }
                (receipt, _) => Ok(receipt),
            }
        };
        let expiry = async {
            self.awake().await;
            tokio::time::sleep(wait).await;
        };
        tokio::select! {
            biased;
            observation = exchange => observation,
            () = expiry => Err(timed_out(wait)),
        }
    }

    /// For a process that left `call` unanswered: whether it puts a `Content-Length` header before
    /// its messages. One that also waits for such a header shows it only when it gets one.
    pub async fn frames_by_length(&self, mut call: Call, wait: Duration) -> bool {
        let Outbox::Pipe(lines) = &self.0.outbox else { return false };
        call.number(self.0.free_id.fetch_add(1, Relaxed));
        let (text, mut seen) = (call.message.to_string(), self.0.has_length_header.subscribe());
        let asking = async {
            let _ = lines.send(format!("Content-Length: {}\r\n\r\n{text}", text.len())).await;
            seen.wait_for(|seen| *seen).await.is_ok()
        };
        tokio::time::timeout(wait, asking).await.unwrap_or(false)
    }

    pub(super) fn note_length_header(&self) {
        self.0.has_length_header.send_replace(true);
    }

    pub(super) fn has_batches(&self) -> bool {
        self.0.has_batches.load(Relaxed)
    }

    pub(super) fn server_logs(&self) -> &ServerLogs {
        &self.0.server_logs
    }

    pub(super) fn track(&self) -> &Track {
        &self.0.track
    }

    /// Takes in one message. Gives it back if it is no JSON-RPC message at all.
    pub(super) async fn receive(&self, message: Value) -> Option<Value> {
        let is_response = message.get("result").is_some() || message.get("error").is_some();
        match (message["method"].as_str(), message.get("id").cloned()) {
            (Some(_), Some(_)) => self.answer_server(&message).await,
            (None, Some(id)) if is_response || message["jsonrpc"] == "2.0" => {
                self.resolve(&id, Body::Json(message));
            }
            (None, _) if message.get("jsonrpc").is_none() => return Some(message),
            _ => {
                self.0.server_logs.notification(&message);
                self.offer_to_subscription(message);
            }
        }
        None
    }

    /// Takes in what could not be parsed, given the `start` and `end` of its bytes.
    pub(super) fn receive_unreadable(&self, body: Body, start: &[u8], end: &[u8]) {
        if let Some(id) = id_at_either_end(start, end) {
            self.resolve(&id, body);
        }
    }

    fn resolve(&self, id: &Value, body: Body) {
        let waiter = lock(&self.0.waiting).as_mut().ok().and_then(|all| all.remove(&id_key(id)));
        if let Some(waiter) = waiter {
            self.0.has_answered.store(true, Relaxed);
            self.assume_awake();
            let _gave_up = waiter.send(body);
        }
    }

    /// Fails every request, sent or not. The first cause stays.
    pub(super) fn close(&self, cause: impl Into<String>) {
        let mut waiting = lock(&self.0.waiting);
        if waiting.is_ok() {
            *waiting = Err(FailureKind::Closed.because(cause));
        }
        self.assume_awake();
    }

    /// An acknowledgment belongs to the latest subscription, even if it names none or another.
    fn offer_to_subscription(&self, notification: Value) {
        let Some(id) = self.0.subscription.borrow().clone() else { return };
        let names_it = notification["params"]["_meta"][SUBSCRIPTION_ID] == id;
        if names_it || notification["method"] == ACKNOWLEDGED {
            self.resolve(&id, Body::Json(notification));
        }
    }

    async fn answer_server(&self, request: &Value) {
        let Some(answer) = Call::answer_to(request) else { return };
        let _ =
            tokio::time::timeout(LONGEST_COURTESY, self.deliver(answer, LONGEST_COURTESY)).await;
    }

    /// Returns the receipt: a pipe always gives an empty one, a POST can be refused.
    async fn deliver(&self, call: Call, wait: Duration) -> Observation {
        match &self.0.outbox {
            Outbox::Post(endpoint) => endpoint.post(call, wait).await,
            Outbox::Pipe(lines) => {
                // The reader reports a dead process, and knows more about the cause.
                let _ = lines.send(format!("{}\n", call.message)).await;
                Ok(Reply::default())
            }
        }
    }

    fn expect(&self, id: &Value) -> Result<oneshot::Receiver<Body>, Failure> {
        let (sender, receiver) = oneshot::channel();
        lock(&self.0.waiting).as_mut().map_err(|cause| cause.clone())?.insert(id_key(id), sender);
        Ok(receiver)
    }

    fn cause_of_closing(&self) -> Failure {
        let cause = lock(&self.0.waiting).as_ref().err().cloned();
        cause.unwrap_or_else(|| FailureKind::Closed.because("the connection closed"))
    }
}

/// The id of a message that is too large or deep to parse, so that its request need not time out.
fn id_at_either_end(start: &[u8], end: &[u8]) -> Option<Value> {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [r#"(?-u)^\s*\{[^{\[]*"id"\s*:\s*(\d+)"#, r#"(?-u)"id"\s*:\s*(\d+)[^}\]]*\}\s*$"#]
            .map(|pattern| Regex::new(pattern).expect("a valid pattern"))
    });
    const SEARCHED: usize = 256;
    if start.trim_ascii().is_empty() {
        return None;
    }
    let ends = [&start[..start.len().min(SEARCHED)], &end[end.len().saturating_sub(SEARCHED)..]];
    let found = PATTERNS.iter().zip(ends).find_map(|(pattern, text)| pattern.captures(text))?;
    serde_json::from_slice(&found[1]).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_outermost_id_is_taken_from_an_unread_message() {
        let id = |text: &str| id_at_either_end(text.as_bytes(), text.as_bytes());
        assert_eq!(id(r#"{"jsonrpc": "2.0", "id": 4, "result": {"id": 5}}"#), Some(4.into()));
        assert_eq!(id(r#"{"result":{"id":5},"id":4,"jsonrpc":"2.0"}"#), Some(4.into()));
        assert_eq!(id(r#"{"method":"log","params":{"id":5}}"#), None);
    }
}
