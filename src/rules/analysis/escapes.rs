//! Escapes that a browser or a model reads as the character they stand for.

use percent_encoding::percent_decode_str;

const NAMED: [(&str, char); 15] = [
    ("&amp;", '&'),
    ("&lt;", '<'),
    ("&gt;", '>'),
    ("&quot;", '"'),
    ("&apos;", '\''),
    ("&nbsp;", ' '),
    ("&colon;", ':'),
    ("&sol;", '/'),
    ("&quest;", '?'),
    ("&dollar;", '$'),
    ("&lbrace;", '{'),
    ("&lcub;", '{'),
    ("&rbrace;", '}'),
    ("&Tab;", '\t'),
    ("&NewLine;", '\n'),
];
/// Each numeric escape's prefix, radix, most digits and optional end.
const NUMERIC: [(&str, u32, usize, &str); 6] = [
    ("&#x", 16, 16, ";"),
    ("&#X", 16, 16, ";"),
    ("&#", 10, 16, ";"),
    ("\\u{", 16, 6, "}"),
    ("\\u", 16, 4, ""),
    ("\\x", 16, 2, ""),
];

/// Resolves HTML character references, backslash escapes and percent-encoding.
pub fn unescape(text: &str) -> String {
    let (mut plain, mut rest) = (String::new(), text);
    while let Some(at) = rest.find(['&', '\\']) {
        plain.push_str(&rest[..at]);
        let (character, after) =
            escape(&rest[at..]).unwrap_or((char::from(rest.as_bytes()[at]), &rest[at + 1..]));
        plain.push(character);
        rest = after;
    }
    plain.push_str(rest);
    percent_decode_str(&plain).decode_utf8_lossy().into_owned()
}

fn escape(text: &str) -> Option<(char, &str)> {
    let named = NAMED.iter().find_map(|(name, meant)| Some((*meant, text.strip_prefix(name)?)));
    named.or_else(|| {
        NUMERIC.iter().find_map(|&(prefix, radix, most, end)| {
            let rest = text.strip_prefix(prefix)?;
            let digits = rest.chars().take(most).take_while(|c| c.is_digit(radix)).count();
            let (number, after) = rest.split_at(digits);
            let meant = char::from_u32(u32::from_str_radix(number, radix).ok()?)?;
            Some((meant, after.strip_prefix(end).unwrap_or(after)))
        })
    })
}
