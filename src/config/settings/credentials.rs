//! Tells the redactor which of the user's values are secret.
//!
//! Masking a plain word would also mask it in the server's catalog, so not every value is.

use std::ffi::OsString;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;
use url::Url;

use crate::text::named_secrets::{is_plain_word, is_secret_setting, looks_secret};
use crate::text::{Redactor, url_secrets};

const PUBLIC_HEADERS: [&str; 6] =
    ["accept", "content-type", "host", "mcp-protocol-version", "origin", "user-agent"];

pub(super) fn hide_url(url: &Url, redactor: &Redactor) {
    url_secrets::secrets_in(url).iter().for_each(|secret| redactor.hide(secret));
    if let Some(password) = url.password() {
        // As it travels in a Basic header.
        let pair = format!("{}:{password}", url.username());
        redactor.hide(&percent_decode_str(&pair).decode_utf8_lossy());
    }
}

pub(super) fn hide_header(name: &str, value: &str, redactor: &Redactor) {
    let name = name.to_ascii_lowercase();
    if PUBLIC_HEADERS.contains(&name.as_str())
        || (is_plain_word(value) && !is_secret_setting(&name, value))
    {
        return;
    }
    redactor.hide(value);
    if name == "cookie" {
        let cookies = value.split(';').filter_map(|cookie| cookie.split_once('='));
        cookies.for_each(|(_, value)| redactor.hide(value));
    } else if let Some((scheme, credential)) = value.split_once(' ')
        && (is_secret_setting(&name, value) || scheme.eq_ignore_ascii_case("bearer"))
    {
        redactor.hide(credential);
    }
}

pub fn hide_variable(name: &str, value: &str, redactor: &Redactor) {
    if !value.starts_with(['/', '.', '~']) && looks_secret(value) {
        redactor.hide(value);
    }
    hide_named(name, value, redactor);
}

/// Finds `--api-key VALUE`, `--api-key=VALUE`, `API_KEY=VALUE`, `Authorization: VALUE` and URLs.
pub(super) fn hide_in_command(words: &[OsString], redactor: &Redactor) {
    let mut option = String::new();
    for word in words.iter().map(|word| word.to_string_lossy()) {
        let is_option = word.starts_with('-');
        if !is_option {
            hide_named(&option, &word, redactor);
        }
        if let Some((name, value)) = word.split_once('=') {
            hide_named(name.trim_start_matches('-'), value, redactor);
        }
        if let Some((name, value)) = word.split_once(':').filter(|(n, v)| is_secret_setting(n, v)) {
            hide_header(name, value.trim(), redactor);
        }
        let awaits_value = is_option && !word.contains('=');
        option = if awaits_value { word.trim_start_matches('-').into() } else { String::new() };
    }
}

fn hide_named(name: &str, value: &str, redactor: &Redactor) {
    if is_secret_setting(name, value) {
        redactor.hide(value);
    }
    if let Ok(url) = Url::parse(value) {
        hide_url(&url, redactor);
    }
    hide_nested(value, redactor);
}

/// Finds the members of a JSON argument or a connection string.
fn hide_nested(text: &str, redactor: &Redactor) {
    static MEMBER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?-u:([\w-]+))["']?[ ]*[:=][ ]*(?:"([^"]*)"|'([^']*)'|([^ ;,&"'{}\[]+))"#)
            .expect("a valid pattern")
    });
    if !text.contains(['{', ';', ',', ' ']) {
        return;
    }
    for (_, [name, value]) in MEMBER.captures_iter(text).map(|member| member.extract()) {
        if is_secret_setting(name, value) {
            redactor.hide(value);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_hidden_and_plain_settings_are_not() {
        let redactor = Redactor::default();
        hide_header("Authorization", "Bearer first", &redactor);
        hide_header("Cookie", "a=second; b=third", &redactor);
        hide_header("X-Tenant", "acme", &redactor);
        hide_variable("PGPASSWORD", "fourth", &redactor);
        hide_variable("DATABASE_URL", "postgres://me:fifth@localhost/db", &redactor);
        hide_variable("USE_AUTH", "true", &redactor);
        let words = ["run", "--api-key", "sixth", "--token=seventh", "main.js", "--mode", "fast"];
        hide_in_command(&words.map(OsString::from), &redactor);

        let nested =
            ["--config", r#"{"db": {"password": "eighth"}}"#, "Server=main.js;Password=ninth"];
        hide_in_command(&nested.map(OsString::from), &redactor);

        for secret in
            ["eighth", "ninth", "first", "second", "third", "fourth", "fifth", "sixth", "seventh"]
        {
            assert_eq!(redactor.text(secret).unescaped(), "[redacted]", "{secret}");
        }
        let plain = "acme true main.js fast";
        assert_eq!(redactor.text(plain).unescaped(), plain);
    }
}
