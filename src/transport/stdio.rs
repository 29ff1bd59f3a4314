//! The stdio transport: one message a line, over a child's pipes.

use std::io;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinSet};

use super::channel::Outbox;
use super::limits::LARGEST_MESSAGE;
use super::lines::{Line, Lines};
use super::net::json;
use super::{Channel, Ending, Launch, Process, Tap};
use crate::evidence::{Body, Stream, StreamKind};
use crate::support::Console;

const QUEUED_LINES: usize = 256;
/// What a process wrote just before it exited is still in the pipe.
const LAST_WORDS: Duration = Duration::from_millis(300);
const BYTE_ORDER_MARK: &str = "\u{feff}";
const PROCESS_ENDED: &str = "the server's process ended";

/// The first few on stdout that were no MCP message.
type StrayLines = [OnceLock<String>; 8];

pub struct StdioServer {
    pub channel: Channel,
    process: Process,
    writer: AbortHandle,
    stray_lines: Arc<StrayLines>,
    tasks: JoinSet<()>,
}

impl StdioServer {
    pub fn launch(launch: &Launch, console: &Console, tap: &Tap) -> io::Result<Self> {
        let (process, stdin, stdout) = Process::piped(launch, console)?;
        let (outbox, queued) = mpsc::channel(QUEUED_LINES);
        let track = tap.track(StreamKind::Stdio, None);
        let channel = Channel::new(Outbox::Pipe(outbox), console.server_logs().clone(), track);
        let stray_lines = Arc::<StrayLines>::default();
        let mut tasks = JoinSet::new();
        let writer = tasks.spawn(write_lines(queued, stdin));
        tasks.spawn(read_lines(stdout, channel.clone(), stray_lines.clone()));
        // A child of the server can hold the pipe open after the server has failed.
        let (failure, watched) = (process.failure(), channel.clone());
        tasks.spawn(async move {
            failure.await;
            tokio::time::sleep(LAST_WORDS).await;
            watched.close(PROCESS_ENDED);
        });
        Ok(Self { channel, process, writer, stray_lines, tasks })
    }

    /// The first line on stdout that was no MCP message.
    pub fn stray_line(&self) -> Option<String> {
        self.stray_lines[0].get().cloned()
    }

    pub async fn end(self) -> Ending {
        self.end_after(Duration::ZERO).await
    }

    /// Closes its stdin, and gives it at least `patience` to end by itself.
    pub async fn end_after(mut self, patience: Duration) -> Ending {
        self.channel.track().goodbye();
        self.writer.abort();
        let ending = self.process.end_after_eof(patience).await;
        if self.channel.track().is_kept() {
            let read_to_end = async {
                while !self.channel.is_closed() && self.tasks.join_next().await.is_some() {}
            };
            let _held_open = tokio::time::timeout(LAST_WORDS, read_to_end).await;
        }
        let stray_lines = self.stray_lines.iter().filter_map(OnceLock::get).cloned().collect();
        Ending { stray_lines, ..ending }
    }
}

async fn write_lines(mut queued: mpsc::Receiver<String>, mut stdin: ChildStdin) {
    while let Some(line) = queued.recv().await {
        if stdin.write_all(line.as_bytes()).await.is_err() {
            return;
        }
    }
}

async fn read_lines(stdout: ChildStdout, channel: Channel, strays: Arc<StrayLines>) {
    let mut lines = Lines::new(stdout, LARGEST_MESSAGE);
    while let Some(line) = lines.next().await {
        let (body, start, end) = match &line {
            Line::Whole(bytes) => (json::decode(bytes), bytes, bytes),
            Line::TooLong { start, end } => (Body::too_large(LARGEST_MESSAGE), start, end),
        };
        let bodies = json::unbatched(body, channel.has_batches());
        note_line(&channel, start, &bodies);
        for body in bodies {
            let stray = match body {
                Body::Json(message) => {
                    channel.receive(message).await.map(|other| other.to_string())
                }
                Body::Text(text) => {
                    if Stream::is_length_header(&text) {
                        channel.note_length_header();
                    }
                    Some(text)
                }
                unreadable => {
                    channel.receive_unreadable(unreadable, start, end);
                    None
                }
            };
            if let Some(line) = stray {
                channel.server_logs().stray(&line);
                if let Some(vacant) = strays.iter().find(|it| it.get().is_none()) {
                    vacant.get_or_init(|| line);
                }
            }
        }
    }
    channel.close(PROCESS_ENDED);
}

/// Decoding passes over a blank line and a byte order mark, at which clients stumble.
fn note_line(channel: &Channel, line: &[u8], bodies: &[Body]) {
    let track = channel.track();
    if line.starts_with(BYTE_ORDER_MARK.as_bytes()) {
        track.received(line, &Body::Text(BYTE_ORDER_MARK.to_owned()));
    } else if bodies == [Body::Empty] {
        track.received(line, &Body::Text(String::new()));
    }
    track.received_all(line, bodies);
}
