//! Finds credentials that have no provider's format, in answers that are kept or quoted.

use std::ops::Range;

use crate::rules::leaked_credentials;
use crate::spec::SESSION_HEADER;
use crate::text::{Pattern, named_secrets};

static USERINFO: Pattern = Pattern::new(&["@"], r#"://([^\s/?#"]+)@"#);
static PARAMETER: Pattern = Pattern::new(&["?", "&"], r#"[?&]([\w.%-]+=[^\s&#"<>]+)"#);

/// Values that their place gives away: in a URL, after a name such as `password`, or a session id.
pub fn credentials_in(key: Option<&str>, text: &str) -> Vec<Range<usize>> {
    if key == Some(SESSION_HEADER) {
        return Vec::from_iter(std::iter::once(0..text.len()));
    }
    let in_query = PARAMETER.spans(text).filter_map(|pair| {
        let (name, value) = url::form_urlencoded::parse(text[pair.clone()].as_bytes()).next()?;
        let is_session = name.replace(['_', '-'], "").eq_ignore_ascii_case("sessionid");
        let start = pair.start + text[pair.clone()].find('=')? + 1;
        (is_session || named_secrets::is_hidden(&name, &value)).then_some(start..pair.end)
    });
    let label = key.map(|key| format!("{key}=")).unwrap_or_default();
    let labelled = format!("{label}{text}");
    let named = leaked_credentials(&labelled)
        .filter_map(|span| Some(span.start.checked_sub(label.len())?..span.end - label.len()));
    USERINFO.spans(text).chain(in_query).chain(named).collect()
}
