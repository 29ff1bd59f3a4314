//! The URIs of skills and their files. Any scheme will do, so none is parsed as a web address.

use std::fmt::Write;

use percent_encoding::percent_decode_str;

pub const SKILL_FILE: &str = "SKILL.md";

/// The form in which two spellings of one URI are equal (RFC 3986 section 6.2.2).
pub fn normalised(uri: &str) -> String {
    let scheme_length = scheme(uri).map_or(0, str::len);
    let mut normal = uri[..scheme_length].to_ascii_lowercase();
    let mut rest = &uri.as_bytes()[scheme_length..];
    while let Some(&first) = rest.first() {
        let escaped = escape_at_start(rest);
        let byte = escaped.unwrap_or(first);
        let is_unreserved = byte.is_ascii_alphanumeric() || b"-._~".contains(&byte);
        if is_unreserved || (escaped.is_none() && byte.is_ascii_graphic()) {
            normal.push(byte.into());
        } else {
            let _ = write!(normal, "%{byte:02X}");
        }
        rest = &rest[if escaped.is_some() { 3 } else { 1 }..];
    }
    normal
}

fn escape_at_start(bytes: &[u8]) -> Option<u8> {
    let [b'%', high, low, ..] = *bytes else { return None };
    u8::try_from(char::from(high).to_digit(16)? * 16 + char::from(low).to_digit(16)?).ok()
}

pub fn scheme(uri: &str) -> Option<&str> {
    let (scheme, _) = uri.split_once(':')?;
    let is_scheme = scheme.starts_with(|c: char| c.is_ascii_alphabetic())
        && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte));
    is_scheme.then_some(scheme)
}

/// The directory of the skill whose `SKILL.md` is at `uri`.
pub fn root(uri: &str) -> Option<&str> {
    let root = uri.strip_suffix(SKILL_FILE)?.strip_suffix('/')?;
    (scheme(root).is_some() && !root.contains(['?', '#']) && !root.ends_with('/')).then_some(root)
}

/// The name that a skill's URI gives it.
pub fn name(uri: &str) -> Option<String> {
    let uri = normalised(uri);
    let (_, path) = root(&uri)?.split_once(':')?;
    Some(percent_decode_str(path.rsplit('/').next()?).decode_utf8().ok()?.into_owned())
}

/// The path of `uri` below `root`, both normalised, unless a segment is empty or leads elsewhere.
pub fn path_below<'u>(root: &str, uri: &'u str) -> Option<&'u str> {
    let path = uri.strip_prefix(root)?.strip_prefix('/')?;
    path.split('/').all(|segment| !matches!(segment, "" | "." | "..")).then_some(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_uri_become_equal() {
        assert_eq!(normalised("SKILL://A/é %c3%a9%7e%2f%"), "skill://A/%C3%A9%20%C3%A9~%2F%");
        assert_eq!(normalised("é%+1"), "%C3%A9%+1");
    }

    #[test]
    fn the_name_is_the_last_segment_of_the_root() {
        assert_eq!(name("skill://tax/SKILL.md").as_deref(), Some("tax"));
        assert_eq!(name("git://acme/caf%C3%A9/SKILL.md").as_deref(), Some("café"));
        for uri in ["tax/SKILL.md", "skill://SKILL.md", "skill://a?b/SKILL.md", "skill://a/x.md"] {
            assert_eq!(name(uri), None, "{uri}");
        }
    }

    #[test]
    fn a_path_cannot_leave_its_root() {
        assert_eq!(path_below("skill://a", "skill://a/b/c.md"), Some("b/c.md"));
        for uri in ["skill://ab/c", "skill://a/", "skill://a//c", "skill://a/%2e%2E/c"] {
            assert_eq!(path_below("skill://a", &normalised(uri)), None, "{uri}");
        }
    }
}
