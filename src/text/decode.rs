//! Reads text as editors and shells save it.

use thiserror::Error;

#[derive(Debug, Error, PartialEq, Eq)]
#[error("line {line} is not valid {encoding}")]
pub struct Undecodable {
    line: usize,
    encoding: &'static str,
}

/// UTF-8 or UTF-16, with or without a byte order mark. Every line ending becomes `\n`.
pub fn decode(bytes: &[u8]) -> Result<String, Undecodable> {
    let text = match bytes {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => utf16(bytes, u16::from_le_bytes)?,
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => utf16(bytes, u16::from_be_bytes)?,
        _ => utf8(bytes)?,
    };
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

fn utf8(bytes: &[u8]) -> Result<String, Undecodable> {
    std::str::from_utf8(bytes).map(str::to_owned).map_err(|error| {
        Undecodable::after(&String::from_utf8_lossy(&bytes[..error.valid_up_to()]), "UTF-8")
    })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, Undecodable> {
    let (pairs, odd_byte) = bytes.as_chunks();
    let mut text = String::with_capacity(pairs.len());
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(character.map_err(|_| Undecodable::after(&text, "UTF-16"))?);
    }
    if odd_byte.is_empty() { Ok(text) } else { Err(Undecodable::after(&text, "UTF-16")) }
}

impl Undecodable {
    fn after(valid: &str, encoding: &'static str) -> Self {
        Self { line: valid.matches('\n').count() + 1, encoding }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_saved_form_reads_the_same() {
        for text in ["a = 'é'\nb\n", "\u{feff}a = 'é'\r\nb\r\n", "a = 'é'\rb\r"] {
            let utf16 = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
            let forms: [Vec<u8>; 3] =
                [text.into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)];
            for form in forms {
                assert_eq!(decode(&form).unwrap(), "a = 'é'\nb\n");
            }
        }
    }

    #[test]
    fn a_bad_byte_is_named_by_its_line() {
        assert_eq!(decode(b"a\ncaf\xe9").unwrap_err().to_string(), "line 2 is not valid UTF-8");
        assert_eq!(decode(b"\xff\xfea").unwrap_err().to_string(), "line 1 is not valid UTF-16");
    }
}
