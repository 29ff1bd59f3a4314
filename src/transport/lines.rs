//! Splits a process's output into lines, keeping only so much of each.

use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};

const KEPT_END: usize = 256;

#[derive(Debug, PartialEq)]
pub enum Line {
    Whole(Vec<u8>),
    TooLong { start: Vec<u8>, end: Vec<u8> },
}

pub struct Lines<R> {
    reader: BufReader<R>,
    longest: usize,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    pub fn new(reader: R, longest: usize) -> Self {
        Self { reader: BufReader::with_capacity(64 << 10, reader), longest }
    }

    /// None once the pipe has closed or broken.
    pub async fn next(&mut self) -> Option<Line> {
        // A process that never pauses must not keep other tasks from running.
        tokio::task::coop::consume_budget().await;
        let (mut start, mut end) = (Vec::new(), Vec::new());
        loop {
            let buffer = self.reader.fill_buf().await.unwrap_or_default();
            if buffer.is_empty() && start.is_empty() {
                return None;
            }
            let newline = buffer.iter().position(|byte| *byte == b'\n');
            let piece = &buffer[..newline.unwrap_or(buffer.len())];
            let (fitting, excess) = piece.split_at(piece.len().min(self.longest - start.len()));
            start.extend_from_slice(fitting);
            end.extend_from_slice(excess);
            end.drain(..end.len().saturating_sub(KEPT_END));
            let (consumed, is_last) = (piece.len() + newline.iter().len(), buffer.is_empty());
            self.reader.consume(consumed);
            if newline.is_some() || is_last {
                return Some(if end.is_empty() {
                    Line::Whole(start)
                } else {
                    Line::TooLong { start, end }
                });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_long_line_loses_its_middle_and_hides_no_other() {
        let output = format!("one\n\n12345{}\nlast", "x".repeat(200_000));
        let mut lines = Lines::new(output.as_bytes(), 5);
        assert_eq!(lines.next().await, Some(Line::Whole(b"one".into())));
        assert_eq!(lines.next().await, Some(Line::Whole(Vec::new())));
        let cut = Line::TooLong { start: b"12345".into(), end: vec![b'x'; KEPT_END] };
        assert_eq!(lines.next().await, Some(cut));
        assert_eq!(lines.next().await, Some(Line::Whole(b"last".into())));
        assert_eq!(lines.next().await, None);
    }
}
