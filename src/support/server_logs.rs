//! What a server says besides its answers: its log, and its log notifications.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::lock;

const MOST_BYTES: usize = 16 << 20;
const MOST_RECENT: usize = 200;
const LONGEST_RECENT: usize = 16 << 10;

/// Clones share their lines. The default one keeps nothing.
#[derive(Clone, Default)]
pub struct ServerLogs(Option<Arc<Mutex<Kept>>>);

#[derive(Default)]
struct Kept {
    lines: BTreeSet<String>,
    bytes: usize,
    recent: Recent,
    progressed: Option<Instant>,
}

/// What a server wrote since it was last asked.
#[derive(Default)]
pub struct Recent {
    /// The end of its log, in order.
    pub lines: Vec<String>,
    /// The first line on stdout that was no message.
    pub stray: Option<String>,
}

impl ServerLogs {
    pub fn kept() -> Self {
        Self(Some(Arc::default()))
    }

    pub fn line(&self, line: &str) {
        let Some(kept) = &self.0 else { return };
        let mut kept = lock(kept);
        if kept.recent.lines.len() >= MOST_RECENT {
            kept.recent.lines.remove(0);
        }
        kept.recent.lines.push(line[..line.floor_char_boundary(LONGEST_RECENT)].to_owned());
        if kept.bytes < MOST_BYTES && kept.lines.insert(line.to_owned()) {
            kept.bytes += line.len();
        }
    }

    pub fn stray(&self, line: &str) {
        if let Some(kept) = &self.0 {
            lock(kept).recent.stray.get_or_insert_with(|| line.to_owned());
        }
    }

    pub fn take_recent(&self) -> Recent {
        self.0.as_ref().map(|kept| std::mem::take(&mut lock(kept).recent)).unwrap_or_default()
    }

    pub fn progressed_within(&self, span: Duration) -> bool {
        self.0.as_ref().and_then(|kept| lock(kept).progressed).is_some_and(|at| at.elapsed() < span)
    }

    pub fn notification(&self, message: &Value) {
        if let Some(kept) =
            self.0.as_ref().filter(|_| message["method"] == "notifications/progress")
        {
            lock(kept).progressed = Some(Instant::now());
        }
        if self.0.is_some() && message["method"] == "notifications/message" {
            let data = &message["params"]["data"];
            self.line(&data.as_str().map_or_else(|| data.to_string(), str::to_owned));
        }
    }

    /// Unredacted, sorted, and each once.
    pub fn lines(&self) -> Vec<String> {
        let Some(kept) = &self.0 else { return Vec::new() };
        lock(kept).lines.iter().cloned().collect()
    }
}
