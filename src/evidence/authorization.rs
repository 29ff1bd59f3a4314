//! The challenge of a gated server, and the OAuth metadata behind it.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::{Observation, Reply};

/// Each location that was tried, in the order that a client tries them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Authorization {
    /// The URL that the challenge names.
    pub referenced: Option<Fetch>,
    pub well_known: Vec<Fetch>,
    pub issuer_locations: Vec<Fetch>,
    /// Those of the issuers after the first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_issuer_locations: Vec<Fetch>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fetch {
    pub url: Url,
    pub outcome: Observation,
}

impl Fetch {
    pub fn document(&self) -> Option<&Value> {
        let reply = self.outcome.as_ref().ok().filter(|reply| reply.status == Some(200))?;
        reply.json().filter(|document| document.is_object())
    }

    /// Protected resource metadata, as far as its shape goes (RFC 9728).
    pub fn resource_document(&self) -> Option<&Value> {
        self.document().filter(|document| document["resource"].is_string())
    }

    /// Authorization server metadata that names `issuer` (RFC 8414).
    pub fn issuer_document(&self, issuer: &str) -> Option<&Value> {
        self.document().filter(|document| {
            document["issuer"].as_str().is_some_and(|named| same_issuer(named, issuer))
        })
    }
}

/// Equal as text, but for a final slash, which many libraries add.
pub fn same_issuer(left: &str, right: &str) -> bool {
    left.strip_suffix('/').unwrap_or(left) == right.strip_suffix('/').unwrap_or(right)
}

impl Authorization {
    pub fn resource_locations(&self) -> impl Iterator<Item = &Fetch> {
        self.referenced.iter().chain(&self.well_known)
    }

    /// The first resource document, and where it was asked for.
    pub fn resource_document(&self) -> Option<(&Url, &Value)> {
        self.resource_locations().find_map(|fetch| Some((&fetch.url, fetch.resource_document()?)))
    }

    pub fn issuer(&self) -> Option<&str> {
        self.issuers().next()
    }

    /// The authorization servers that claim to be an http(s) URL.
    pub fn issuers(&self) -> impl Iterator<Item = &str> {
        let servers =
            self.resource_document().and_then(|(_, all)| all["authorization_servers"].as_array());
        servers.into_iter().flatten().filter_map(Value::as_str).filter(|server| {
            let lower = server.to_ascii_lowercase();
            lower.starts_with("https://") || lower.starts_with("http://")
        })
    }

    pub fn issuer_document(&self) -> Option<&Value> {
        let issuer = self.issuer()?;
        self.issuer_locations.iter().find_map(|fetch| fetch.issuer_document(issuer))
    }

    pub fn document_of(&self, issuer: &str) -> Option<&Value> {
        let mut tried = self.issuer_locations.iter().chain(&self.other_issuer_locations);
        tried.find_map(|fetch| fetch.issuer_document(issuer))
    }
}

/// A `WWW-Authenticate` header. Real ones break its grammar, so a strict parser would lose them.
#[derive(Clone, Copy)]
pub struct Challenge<'e>(&'e str);

impl Challenge<'_> {
    /// The first parameter of this name under any scheme, quoted or bare.
    pub fn parameter(&self, name: &str) -> Option<String> {
        static PARAMETER: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"([A-Za-z0-9_.-]+)[ \t]*=[ \t]*(?:"((?:[^"\\]|\\.)*)"|([^ \t,"]*))"#)
                .expect("a valid pattern")
        });
        let found =
            PARAMETER.captures_iter(self.0).find(|found| found[1].eq_ignore_ascii_case(name))?;
        Some(found.get(2).map_or_else(|| found[3].to_owned(), |quoted| unescape(quoted.as_str())))
    }
}

fn unescape(quoted: &str) -> String {
    let mut characters = quoted.chars();
    std::iter::from_fn(|| match characters.next()? {
        '\\' => characters.next(),
        plain => Some(plain),
    })
    .collect()
}

impl Reply {
    /// The challenge, unless it is absent or blank.
    pub fn challenge(&self) -> Option<Challenge<'_>> {
        self.header("www-authenticate").filter(|header| !header.trim().is_empty()).map(Challenge)
    }

    /// Refused for want of a credential, by status or in words.
    pub fn is_denied(&self) -> bool {
        self.is_gated() || self.asks_for_credential()
    }

    /// Gated, or rejected with a challenge that blames the token.
    pub fn refuses_token(&self) -> bool {
        let error = self.challenge().and_then(|challenge| challenge.parameter("error"));
        self.is_gated() || (self.is_rejection() && error.as_deref() == Some("invalid_token"))
    }

    /// Rejected for some other reason than the token.
    pub fn is_plain_rejection(&self) -> bool {
        self.is_rejection() && !self.refuses_token()
    }

    /// Some servers gate with HTTP 200 and an error of their own that asks for a key.
    fn asks_for_credential(&self) -> bool {
        const SIGNS: [&str; 8] = [
            "api key",
            "api-key",
            "api_key",
            "apikey",
            "unauthorized",
            "unauthenticated",
            "authentication",
            "authorization",
        ];
        let is_servers_own =
            self.error_code().is_some_and(|code| (-32019..=-32000).contains(&code));
        self.status.is_some() && is_servers_own && {
            let message = self.error_message().unwrap_or_default().to_lowercase();
            SIGNS.iter().any(|sign| message.contains(sign))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn challenge_parameters_are_read_quoted_or_bare() {
        let challenge = Challenge(
            r#"Basic dG9rZW4=, Bearer realm="a \"b\", scope=x", Resource_Metadata=https://h/m?a=b, scope="y""#,
        );
        assert_eq!(challenge.parameter("realm").as_deref(), Some(r#"a "b", scope=x"#));
        assert_eq!(challenge.parameter("resource_metadata").as_deref(), Some("https://h/m?a=b"));
        assert_eq!(challenge.parameter("scope").as_deref(), Some("y"));
        assert_eq!(challenge.parameter("error"), None);
    }
}
