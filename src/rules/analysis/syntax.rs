//! The small grammars that catalog members follow.

use std::net::Ipv6Addr;
use std::sync::LazyLock;

use jiff::civil::{Date, ISOWeekDate, Weekday};
use regex::{Captures, Regex};

/// RFC 9110 `token`.
pub const TOKEN: &str = "[-!#$%&'*+.^_`|~0-9A-Za-z]+";
const ESCAPE: &str = "%[0-9A-Fa-f]{2}";

/// Compiles one of our own grammars, to match a whole text.
pub fn whole(grammar: &str) -> Regex {
    Regex::new(&format!("^(?:{grammar})$")).expect("the grammar is a valid pattern")
}

pub fn is_token(text: &str) -> bool {
    static GRAMMAR: LazyLock<Regex> = LazyLock::new(|| whole(TOKEN));
    GRAMMAR.is_match(text)
}

pub fn is_tool_name(name: &str) -> bool {
    (1..=128).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
}

/// A key of `_meta`: a prefix of dotted labels and a slash, then a name. Either can be left out.
pub fn is_meta_key(key: &str) -> bool {
    static GRAMMAR: LazyLock<Regex> = LazyLock::new(|| {
        let label = "[A-Za-z](?:[-A-Za-z0-9]*[A-Za-z0-9])?";
        whole(&format!(
            r"(?:{label}(?:\.{label})*/)?(?:[A-Za-z0-9](?:[-_.A-Za-z0-9]*[A-Za-z0-9])?)?"
        ))
    });
    GRAMMAR.is_match(key)
}

pub fn is_media_type(text: &str) -> bool {
    static GRAMMAR: LazyLock<Regex> = LazyLock::new(|| {
        let quoted = r#""(?:[\t !#-\[\]-~]|\\[\t -~])*""#;
        whole(&format!(r"{TOKEN}/{TOKEN}(?:[ \t]*;[ \t]*{TOKEN}=(?:{TOKEN}|{quoted}))*"))
    });
    GRAMMAR.is_match(text)
}

/// An absolute URI. Looser than RFC 3986 in one way: brackets and `#` may sit anywhere after the
/// authority, where clients accept them.
pub fn is_uri(text: &str) -> bool {
    static GRAMMAR: LazyLock<Regex> = LazyLock::new(|| {
        whole(&format!(
            r"[A-Za-z][-+.A-Za-z0-9]*:(?:[-A-Za-z0-9._~:/?#\[\]@!$&'()*+,;=]|{ESCAPE})*"
        ))
    });
    GRAMMAR.is_match(text) && authority(text).is_none_or(|authority| host(authority).is_some())
}

pub fn has_host(uri: &str) -> bool {
    authority(uri).and_then(host).is_some_and(|host| !host.is_empty())
}

pub fn starts_with_ignoring_case(text: &str, prefix: &str) -> bool {
    text.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
}

fn authority(uri: &str) -> Option<&str> {
    uri.split_once(':')?.1.strip_prefix("//")?.split(['/', '?', '#']).next()
}

/// The host of a well-formed authority. It can be empty.
fn host(authority: &str) -> Option<&str> {
    static GRAMMAR: LazyLock<Regex> =
        LazyLock::new(|| whole(r"(?:[^\[\]]*@)?(?:\[([^\[\]]+)\]|([^\[\]:@]*))(?::[0-9]*)?"));
    let parts = GRAMMAR.captures(authority)?;
    match parts.get(1) {
        Some(literal) => Some(literal.as_str()).filter(|literal| is_ip_literal(literal)),
        None => parts.get(2).map(|name| name.as_str()),
    }
}

fn is_ip_literal(literal: &str) -> bool {
    static FUTURE: LazyLock<Regex> = LazyLock::new(|| whole(r"[vV][0-9A-Fa-f]+\..+"));
    let address = literal.split_once('%').map_or(literal, |(address, _zone)| address);
    address.parse::<Ipv6Addr>().is_ok() || FUTURE.is_match(literal)
}

/// RFC 6570 section 2, at level 4. `iri-string` refuses the reserved operators and the literals
/// beyond ASCII that this grammar allows.
pub fn is_uri_template(text: &str) -> bool {
    static GRAMMAR: LazyLock<Regex> = LazyLock::new(|| {
        let ascii = r"[!#$&(-;=?-\[\]_a-z~]";
        let wide = r"[\u{A0}-\u{10FFFF}--[\p{NChar}\u{FFF0}-\u{FFFF}\u{E0000}-\u{E0FFF}]]";
        let letter = format!("(?:[A-Za-z0-9_]|{ESCAPE})");
        let variable = format!(r"{letter}(?:\.?{letter})*(?::[1-9][0-9]{{0,3}}|\*)?");
        let expression = format!(r"\{{[+#./;?&=,!@|]?{variable}(?:,{variable})*\}}");
        whole(&format!("(?:{ascii}|{wide}|{ESCAPE}|{expression})+"))
    });
    GRAMMAR.is_match(text)
}

/// An ISO 8601 calendar or week date, with or without a time.
pub fn is_timestamp(text: &str) -> bool {
    static GRAMMAR: LazyLock<Regex> = LazyLock::new(|| {
        let calendar = "-[0-9]{2}-[0-9]{2}|[0-9]{4}";
        let week = "-W[0-9]{2}(?:-[1-7])?|W[0-9]{2}[1-7]?";
        let (hour, sixty) = ("(?:[01][0-9]|2[0-3])", "[0-5][0-9]");
        let clock = format!("{hour}(?:(?::{sixty}){{1,2}}|(?:{sixty}){{1,2}})?(?:[.,][0-9]+)?");
        whole(&format!("([0-9]{{4}})({calendar}|{week})(?s:.{clock}(?:Z|[+-]{clock})?)?"))
    });
    GRAMMAR.captures(text).and_then(|parts| date(&parts)).is_some()
}

fn date(parts: &Captures) -> Option<Date> {
    let year = parts[1].parse().ok().filter(|year| *year > 0)?;
    let digits = parts[2].replace(['-', 'W'], "");
    let (month_or_week, day) = (digits[..2].parse().ok()?, digits[2..].parse().unwrap_or(1));
    if !parts[2].contains('W') {
        return Date::new(year, month_or_week, day).ok();
    }
    let weekday = Weekday::from_monday_one_offset(day).ok()?;
    ISOWeekDate::new(year, month_or_week, weekday).ok().map(ISOWeekDate::date)
}
