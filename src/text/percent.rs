//! Finds text of which any part is percent-encoded, since encoders differ in what they keep.

use std::ops::Range;

/// Where `wanted` stands in `text`, each byte plain or as `%XX` in either case, a space also as `+`.
pub(super) fn spans(wanted: &str, text: &str) -> Vec<Range<usize>> {
    let (wanted, text) = (wanted.as_bytes(), text.as_bytes());
    // `%25` is an encoded `%`, unless the encoder keeps that sign and `wanted` has those digits.
    let readings: &[bool] = if wanted.contains(&b'%') { &[false, true] } else { &[false] };
    let (mut spans, mut start) = (Vec::new(), 0);
    while start + wanted.len() <= text.len() {
        let length = readings.iter().find_map(|&keeps| length_at(wanted, &text[start..], keeps));
        spans.extend(length.map(|length| start..start + length));
        start += length.unwrap_or(0).max(1);
    }
    spans
}

fn length_at(wanted: &[u8], text: &[u8], keeps_percent: bool) -> Option<usize> {
    wanted.iter().try_fold(0, |at, &byte| match text[at..] {
        [b'%', high, low, ..]
            if hex(high, low) == Some(byte) && !(keeps_percent && byte == b'%') =>
        {
            Some(at + 3)
        }
        [plain, ..] if plain == byte || (plain, byte) == (b'+', b' ') => Some(at + 1),
        _ => None,
    })
}

fn hex(high: u8, low: u8) -> Option<u8> {
    u8::try_from(char::from(high).to_digit(16)? * 16 + char::from(low).to_digit(16)?).ok()
}
