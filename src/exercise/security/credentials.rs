//! Which credentials a request carries.

use reqwest::header::{AUTHORIZATION, COOKIE, HeaderMap, HeaderValue};
use secrecy::{ExposeSecret, SecretString};

use super::{Bench, SecurityPlan, Who};
use crate::collect::{ServerPlan, Target};
use crate::text::Redactor;
use crate::text::named_secrets::is_hidden;
use crate::text::url_secrets::{without_secrets, without_userinfo};

/// The server as `who` reaches it. The error says why they cannot.
pub(super) fn reached_by(
    who: &Who,
    server: &ServerPlan,
    plan: &SecurityPlan,
    redactor: &Redactor,
) -> Result<ServerPlan, &'static str> {
    let mut server = server.clone();
    let is_owner = matches!(who, Who::Identity(0));
    let Target::Http { url, .. } = &mut server.target else {
        return if is_owner { Ok(server) } else { Err("stdio carries no token") };
    };
    let token = match who {
        Who::Identity(index) => match plan.identities.get(*index) {
            Some(identity) => Some(&identity.token),
            None if is_owner => return Ok(server),
            None => return Err("the plan has no such identity"),
        },
        Who::Anonymous => None,
        Who::Token { token, .. } => Some(token),
    };
    *url = if is_owner { without_userinfo(url) } else { without_secrets(url) };
    if !is_owner {
        server.headers.remove(COOKIE);
    }
    // An identity keeps the other headers, which a gateway before the server may want.
    if !matches!(who, Who::Identity(_)) {
        server.headers = without_credentials(&server.headers, redactor);
    }
    if let Some(token) = token {
        let header = bearer(token).ok_or("the token has characters that no header can hold")?;
        server.headers.insert(AUTHORIZATION, header);
    }
    Ok(server)
}

impl Bench<'_> {
    /// The first identity's, or else the bearer token of the audit.
    pub fn owner_token(&self) -> Option<SecretString> {
        if let Some(owner) = self.plan.identities.first() {
            return Some(owner.token.clone());
        }
        let header = self.server.headers.get(AUTHORIZATION)?.to_str().ok()?;
        Some(header.split_once(' ').map_or(header, |(_, token)| token).trim().into())
    }
}

fn bearer(token: &SecretString) -> Option<HeaderValue> {
    let text = format!("Bearer {}", token.expose_secret().trim());
    let mut header = HeaderValue::from_str(text.trim_end()).ok()?;
    header.set_sensitive(true);
    Some(header)
}

fn without_credentials(headers: &HeaderMap, redactor: &Redactor) -> HeaderMap {
    let plain = headers.iter().filter(|(name, value)| {
        let value = String::from_utf8_lossy(value.as_bytes());
        !is_hidden(name.as_str(), &value) && redactor.spans(&value).is_empty()
    });
    plain.map(|(name, value)| (name.clone(), value.clone())).collect()
}
