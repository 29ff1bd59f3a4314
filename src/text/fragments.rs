//! Finds what is left of a secret that a server has cut, or encoded as part of something longer.

use std::collections::BTreeSet;
use std::ops::Range;

use aho_corasick::AhoCorasick;
use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};

/// Anything shorter also turns up in ordinary text.
const PIECE: usize = 12;
const SHORTEST_SPELLING: usize = 6;

pub(super) fn spans(secrets: &[String], text: &str) -> Vec<Range<usize>> {
    let spellings: Vec<String> = secrets.iter().flat_map(|secret| spellings(secret)).collect();
    let pieces: BTreeSet<&[u8]> = spellings
        .iter()
        .filter(|spelling| spelling.len() >= SHORTEST_SPELLING)
        .flat_map(|spelling| spelling.as_bytes().windows(PIECE.min(spelling.len())))
        .collect();
    let lower = text.to_ascii_lowercase();
    let present = pieces.into_iter().filter(|piece| match str::from_utf8(piece) {
        Ok(piece) => lower.contains(piece),
        Err(_) => true,
    });
    let Ok(finder) = AhoCorasick::new(present) else { return Vec::from_iter(Some(0..text.len())) };
    let found = finder.find_overlapping_iter(&lower);
    found
        .map(|it| text.floor_char_boundary(it.start())..text.ceil_char_boundary(it.end()))
        .collect()
}

/// In lower case.
fn spellings(secret: &str) -> Vec<String> {
    let escaped = |backslash: &str| {
        let unit = |unit: u16| match char::from_u32(unit.into()).filter(char::is_ascii) {
            Some(plain) => plain.to_string(),
            None => format!("{backslash}u{unit:04x}"),
        };
        secret.encode_utf16().map(unit).collect()
    };
    let hex = secret.bytes().map(|byte| format!("{byte:02x}")).collect();
    let mut all = BTreeSet::from([secret.to_owned(), escaped(r"\"), escaped(r"\\"), hex]);
    // Base64 depends on where in a group of three bytes the secret starts.
    for rest in (0..3).filter_map(|skipped| secret.as_bytes().get(skipped..)) {
        let groups = &rest[..rest.len() / 3 * 3];
        all.extend([STANDARD_NO_PAD.encode(groups), URL_SAFE_NO_PAD.encode(groups)]);
    }
    all.iter().map(|spelling| spelling.to_ascii_lowercase()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::Redactor;

    #[test]
    fn a_cut_or_encoded_secret_is_masked() {
        let redactor = Redactor::default();
        redactor.hide("Zoë of Quillfeather consulting");
        let masked = |text: &str| redactor.text_without_fragments(text).unescaped().to_owned();
        assert_eq!(masked("for QUILLFEATHER cons..."), "for[redacted]...");
        assert_eq!(masked(r"<Zo\u00eb of Quill>"), "<[redacted]>");
        assert_eq!(masked("<5175696c6c66656174686572>"), "<[redacted]>");
        for start in ["", "a", "ab"] {
            let blob = STANDARD_NO_PAD.encode(format!("{start}Zoë of Quillfeather consulting."));
            assert!(masked(&blob).replace("[redacted]", "").len() <= 8, "{}", masked(&blob));
        }
        assert_eq!(masked("a feather, consulted"), "a feather, consulted");
    }
}
