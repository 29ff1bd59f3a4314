//! Where a normalised text quotes something.

use std::ops::Range;

/// In bytes. A mark with no partner this near opens nothing, which keeps the search linear.
const LONGEST_QUOTE: usize = 400;

/// What stands between each pair of quotation marks or backticks, in order.
pub fn quotes_in(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let is_letter = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_alphanumeric);
    let (mut quotes, mut at) = (Vec::new(), 0);
    while let Some(&mark) = bytes.get(at) {
        let opens =
            matches!(mark, b'"' | b'`') || (mark == b'\'' && !is_letter(at.wrapping_sub(1)));
        at += 1;
        if !opens || bytes.get(at) == Some(&mark) {
            continue;
        }
        let mut reach = at..bytes.len().min(at + LONGEST_QUOTE);
        // An apostrophe inside a word closes nothing.
        let closes = |&end: &usize| bytes[end] == mark && (mark != b'\'' || !is_letter(end + 1));
        if let Some(end) = reach.find(closes) {
            quotes.push(at..end);
            at = end + bytes[end..].iter().take_while(|&&next| next == mark).count();
        }
    }
    quotes
}
