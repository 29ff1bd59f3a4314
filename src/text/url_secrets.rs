//! Credentials that travel inside a URL.

use url::Url;

const CREDENTIAL_NAMES: [&str; 6] =
    ["token", "api_key", "apikey", "secret", "password", "authorization"];
const CREDENTIAL_ENDINGS: [&str; 3] = ["_token", "_secret", "_api_key"];
const DOUBTFUL_NAMES: [&str; 5] = ["key", "auth", "sig", "signature", "session"];
const SECRET_PREFIXES: [&str; 7] = ["rdme_", "sk_", "rk_", "ghp_", "github_pat_", "xoxb-", "xoxp-"];

/// Whether a decoded query parameter carries a credential.
pub fn is_credential(name: &str, value: &str) -> bool {
    let name = snake_case(name);
    CREDENTIAL_NAMES.contains(&name.as_str())
        || CREDENTIAL_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || (is_doubtful(&name) && looks_secret(value))
}

fn is_doubtful(snake_name: &str) -> bool {
    DOUBTFUL_NAMES.contains(&snake_name) || snake_name.ends_with("_key")
}

/// Whether a value has the look of a generated key.
pub fn looks_secret(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    SECRET_PREFIXES.iter().any(|prefix| lower.starts_with(prefix))
        || (value.len() >= 20
            && value.chars().all(|c| c.is_ascii_alphanumeric() || "._~+/=- ".contains(c))
            && value.contains(|c: char| c.is_ascii_alphabetic())
            && value.contains(|c: char| c.is_ascii_digit()))
}

/// The values in a URL that no output may show.
pub fn secrets_in(url: &Url) -> Vec<String> {
    let userinfo = url.password().unwrap_or(url.username());
    let userinfo = percent_encoding::percent_decode_str(userinfo).decode_utf8_lossy().into_owned();
    url.query_pairs()
        .filter(|(name, value)| is_hidden(name, value))
        .map(|(_, value)| value.into_owned())
        .chain([userinfo])
        .filter(|secret| !secret.is_empty())
        .collect()
}

/// A URL without userinfo, and with the values of its credentials replaced.
pub fn masked(url: &Url) -> String {
    let mut shown = without_userinfo(url);
    let mask = |pair: &str| match url::form_urlencoded::parse(pair.as_bytes()).next() {
        Some((name, value)) if is_hidden(&name, &value) => {
            format!("{}={}", pair.split('=').next().unwrap_or_default(), super::redact::MASK)
        }
        _ => pair.to_owned(),
    };
    let query = url.query().map(|query| query.split('&').map(mask).collect::<Vec<_>>().join("&"));
    shown.set_query(query.as_deref());
    shown.into()
}

/// The names of the query parameters that carry a credential.
pub fn query_credentials(url: &Url) -> Vec<String> {
    let credentials = url.query_pairs().filter(|(name, value)| is_credential(name, value));
    credentials.map(|(name, _)| name.into_owned()).collect()
}

/// The other parameters keep their spelling.
pub fn without_query_credentials(url: &Url) -> Url {
    without_parameters(url, is_credential)
}

/// Without anything that could be a credential.
pub fn without_secrets(url: &Url) -> Url {
    without_parameters(&without_userinfo(url), is_hidden)
}

fn without_parameters(url: &Url, is_dropped: fn(&str, &str) -> bool) -> Url {
    let is_kept = |pair: &&str| {
        !url::form_urlencoded::parse(pair.as_bytes()).any(|(name, value)| is_dropped(&name, &value))
    };
    let kept: Vec<&str> =
        url.query().into_iter().flat_map(|query| query.split('&')).filter(is_kept).collect();
    let mut bare = url.clone();
    bare.set_query((!kept.is_empty()).then(|| kept.join("&")).as_deref());
    bare
}

pub fn without_userinfo(url: &Url) -> Url {
    let mut bare = url.clone();
    // Both fail only for a URL that can have no userinfo.
    let _ = (bare.set_username(""), bare.set_password(None));
    bare
}

/// Wider than [`is_credential`]: a rule must not cry wolf, but masking too much harms no one.
pub fn is_hidden(name: &str, value: &str) -> bool {
    let is_short_word = value.len() < 8 && value.chars().all(|c| c.is_ascii_alphabetic());
    is_credential(name, value)
        || name.eq_ignore_ascii_case("code")
        || (is_doubtful(&snake_case(name)) && !is_short_word)
}

fn snake_case(name: &str) -> String {
    let mut snake = String::with_capacity(name.len());
    let mut after_lower = false;
    for character in name.chars() {
        if character.is_uppercase() && after_lower {
            snake.push('_');
        }
        after_lower = character.is_lowercase() || character.is_ascii_digit();
        if matches!(character, '-' | '.') || character.is_whitespace() {
            snake.push('_');
        } else {
            snake.extend(character.to_lowercase());
        }
    }
    snake
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_known_by_name_or_by_value() {
        assert!(is_credential("accessToken", "x"));
        assert!(is_credential("X-Api-Key", "x"));
        assert!(is_credential("key", "a1b2c3d4e5f6a7b8c9d0e1"));
        assert!(!is_credential("key", "name"));
        assert!(!is_credential("tokens", "a1b2c3d4e5f6a7b8c9d0e1"));
    }

    #[test]
    fn a_masked_url_keeps_everything_but_its_secrets() {
        let url = Url::parse("https://me:p%40ss@example.com/mcp?a=b%20c&api_key=k1").unwrap();
        assert_eq!(masked(&url), "https://example.com/mcp?a=b%20c&api_key=[redacted]");
        assert_eq!(secrets_in(&url), ["k1", "p@ss"]);
        let short_key = Url::parse("https://example.com/?key=q12345&sort_key=name").unwrap();
        assert_eq!(secrets_in(&short_key), ["q12345"]);
    }
}
