//! Reads server-sent events, none of them larger than a message may be.

use std::borrow::Cow;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytes::Bytes;
use futures_util::stream::{BoxStream, Stream, StreamExt};
use serde_json::Value;
use sse_stream::{Sse, SseByteStream};

use super::limits::LARGEST_MESSAGE;
use super::tap::Track;
use crate::evidence::{Body, Failure, is_same_id};
use crate::net::{Chunks, json};
use crate::overheard::Overheard;

pub struct Events {
    stream: BoxStream<'static, Result<Sse, sse_stream::Error>>,
    bytes_since_event: Arc<AtomicUsize>,
    track: Track,
}

impl Events {
    pub(super) fn new(chunks: Chunks, track: Track) -> Self {
        Self::tracked(chunks.into_stream(), track)
    }

    #[cfg(any(test, fuzzing))]
    pub fn of_stream(chunks: impl Stream<Item = Result<Bytes, Failure>> + Send + 'static) -> Self {
        Self::tracked(chunks, Track::default())
    }

    fn tracked(
        chunks: impl Stream<Item = Result<Bytes, Failure>> + Send + 'static,
        track: Track,
    ) -> Self {
        let bytes_since_event = Arc::new(AtomicUsize::new(0));
        let counter = bytes_since_event.clone();
        let (mut unfinished, noted) = (Vec::new(), track.clone());
        let capped = chunks.map(move |chunk| {
            let chunk = chunk.map_err(|failure| io::Error::other(failure.detail))?;
            let chunk = as_utf_8(chunk, &mut unfinished, &noted);
            if counter.fetch_add(chunk.len(), Relaxed) + chunk.len() > LARGEST_MESSAGE {
                return Err(io::Error::from(io::ErrorKind::FileTooLarge));
            }
            Ok(chunk)
        });
        Self { stream: SseByteStream::new(capped).boxed(), bytes_since_event, track }
    }

    /// The next event's name and data, or the body that stands for a broken stream.
    pub async fn next(&mut self) -> Option<Result<(Option<String>, String), Body>> {
        loop {
            // A server that never pauses must not keep the timers from firing.
            tokio::task::coop::consume_budget().await;
            let event = match self.stream.next().await? {
                Ok(event) => event,
                Err(_) if self.bytes_since_event.load(Relaxed) > LARGEST_MESSAGE => {
                    return Some(Err(json::too_large(LARGEST_MESSAGE)));
                }
                Err(error) => return Some(Err(Body::Unreadable(format!("broke off ({error})")))),
            };
            self.bytes_since_event.store(0, Relaxed);
            event.id.inspect(|id| self.track.event_id(id));
            if let Some(data) = event.data.filter(|data| !data.trim().is_empty()) {
                return Some(Ok((event.event, data)));
            }
        }
    }

    /// Reads an event's data as a message, and writes it down.
    pub(super) fn decode(&self, name: Option<&str>, data: &str) -> Body {
        let body = json::decode(data.as_bytes());
        // Clients pass over an event of another name, such as a keep-alive.
        if name.is_none_or(|name| matches!(name, "" | "message")) || matches!(body, Body::Json(_)) {
            self.track.received(data.as_bytes(), &body);
        }
        body
    }

    /// Reads up to the response to `request_id`. If the stream ends first, what came closest.
    /// A subscription is read only up to its first notification.
    pub async fn answer_to(
        mut self,
        request_id: Option<&Value>,
        is_subscription: bool,
        overheard: &Overheard,
    ) -> Body {
        let mut closest = Body::Empty;
        while let Some(event) = self.next().await {
            match event
                .map_or_else(|broken| broken, |(name, data)| self.decode(name.as_deref(), &data))
            {
                Body::Json(message) if message.get("method").is_some() => {
                    overheard.notification(&message);
                    if is_subscription && message["id"].is_null() {
                        return Body::Json(message);
                    }
                }
                Body::Json(message) if answers(&message, request_id) => return Body::Json(message),
                unreadable @ Body::Unreadable(_) => return unreadable,
                other => closest = other,
            }
        }
        closest
    }
}

/// Clients replace bytes that are no UTF-8, where the parser would end the stream. What may be
/// the start of a character is kept in `unfinished` for the next chunk.
fn as_utf_8(chunk: Bytes, unfinished: &mut Vec<u8>, track: &Track) -> Bytes {
    if unfinished.is_empty() && str::from_utf8(&chunk).is_ok() {
        return chunk;
    }
    let mut bytes = std::mem::take(unfinished);
    bytes.extend_from_slice(&chunk);
    let held = bytes.utf8_chunks().last().map_or(0, |last| last.invalid().len());
    *unfinished = bytes.split_off(bytes.len() - held);
    let text = String::from_utf8_lossy(&bytes);
    if matches!(text, Cow::Owned(_)) {
        track.misencoded();
    }
    text.into_owned().into()
}

fn answers(message: &Value, request_id: Option<&Value>) -> bool {
    let is_blanket_error = message["id"].is_null() && message.get("error").is_some();
    is_blanket_error || request_id.is_none_or(|id| is_same_id(id, &message["id"]))
}

#[cfg(test)]
#[test]
fn bad_bytes_are_replaced_wherever_the_chunks_end() {
    let sent = b"caf\xe9 \xf0\x9f\x98\x80 \xff\xf0\x9f\n";
    for size in 1..=sent.len() {
        let mut unfinished = Vec::new();
        let mend =
            |chunk| as_utf_8(Bytes::copy_from_slice(chunk), &mut unfinished, &Track::default());
        let read: Vec<u8> = sent.chunks(size).flat_map(mend).collect();
        assert_eq!(read, String::from_utf8_lossy(sent).as_bytes(), "{size}");
    }
}
