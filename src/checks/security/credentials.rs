//! Which credentials a request carries.

use reqwest::header::{AUTHORIZATION, COOKIE, HeaderName, HeaderValue};
use secrecy::{ExposeSecret, SecretString};

use super::exchange::Who;
use super::plan::SecurityPlan;
use crate::collect::{ServerPlan, Target};
use crate::text::secrets::urls::{without_secrets, without_userinfo};
use crate::text::secrets::{is_hidden, is_public_header, is_secret_setting};

const UNSENDABLE: &str = "the token has characters that no header can hold";

/// Where the owner's requests have their credential.
pub struct Credentials<'a> {
    server: &'a ServerPlan,
    plan: &'a SecurityPlan,
    /// Those that a stranger is sent without.
    headers: Vec<HeaderName>,
    parameters: Vec<(String, String)>,
    is_bearer: bool,
    /// A header of any name may be a key. It counts as one once a request without it is turned away.
    pub are_certain: bool,
}

impl<'a> Credentials<'a> {
    pub fn of(server: &'a ServerPlan, plan: &'a SecurityPlan) -> Self {
        let Target::Http { url, .. } = &server.target else {
            let (headers, parameters, is_bearer, are_certain) = Default::default();
            return Self { server, plan, headers, parameters, is_bearer, are_certain };
        };
        if let Some(header) = plan.identities.first().and_then(|owner| owner.header.clone()) {
            let (headers, parameters) = (vec![header], Vec::new());
            return Self { server, plan, headers, parameters, is_bearer: false, are_certain: true };
        }
        let is_named = |(name, value): &(&HeaderName, &HeaderValue)| {
            let value = String::from_utf8_lossy(value.as_bytes());
            is_hidden(name.as_str(), &value) || is_secret_setting(name.as_str(), &value)
        };
        let own = || server.headers.iter().filter(|(name, _)| !is_public_header(name.as_str()));
        let parameters = url.query_pairs().into_owned();
        let parameters: Vec<_> = parameters.filter(|(name, it)| is_hidden(name, it)).collect();
        let is_bearer = !plan.identities.is_empty()
            || server.headers.contains_key(AUTHORIZATION)
            || url.password().is_some();
        let has_named = own().any(|it| is_named(&it)) || !parameters.is_empty();
        let headers = own().filter(|header| is_bearer || !has_named || is_named(header));
        let headers = headers.map(|(name, _)| name.clone()).collect();
        Self { server, plan, headers, parameters, is_bearer, are_certain: is_bearer || has_named }
    }

    /// The server as `who` reaches it. The error says why they cannot.
    pub fn server_as(&self, who: &Who) -> Result<ServerPlan, &'static str> {
        let mut server = self.server.clone();
        let is_owner = matches!(who, Who::Identity(0));
        let Target::Http { url, .. } = &mut server.target else {
            return if is_owner { Ok(server) } else { Err("stdio carries no token") };
        };
        let (identity, token) = match who {
            Who::Identity(index) => match self.plan.identities.get(*index) {
                None if is_owner => return Ok(server),
                known => (Some(known.ok_or("the plan has no such identity")?), None),
            },
            Who::Anonymous => (None, None),
            Who::Token { token, .. } => (None, Some(token)),
        };
        *url = if is_owner { without_userinfo(url) } else { without_secrets(url) };
        if !is_owner {
            server.headers.remove(COOKIE);
        }
        self.plan.identities.iter().for_each(|it| drop(server.headers.remove(it.header_name())));
        // An identity keeps the other headers, which a gateway before the server may want.
        match identity {
            Some(it) => {
                drop(server.headers.insert(it.header_name(), it.header_value().ok_or(UNSENDABLE)?))
            }
            None => self.headers.iter().for_each(|name| drop(server.headers.remove(name))),
        }
        match token.map(|token| token.expose_secret().trim()) {
            Some(token) if self.is_bearer => {
                server.headers.insert(AUTHORIZATION, header(&format!("Bearer {token}"))?);
            }
            Some(token) => {
                for name in &self.headers {
                    server.headers.insert(name, header(token)?);
                }
                for (name, _) in &self.parameters {
                    url.query_pairs_mut().append_pair(name, token);
                }
            }
            None => {}
        }
        Ok(server)
    }

    pub fn may_exist(&self) -> bool {
        self.are_certain || !self.headers.is_empty()
    }

    /// The owner's bearer token, if other headers go with it that a gateway may want.
    pub fn token_beside_others(&self) -> Option<SecretString> {
        let has_others = self.headers.iter().any(|name| name != AUTHORIZATION);
        self.owner_token().filter(|_| self.is_bearer && has_others)
    }

    pub fn let_strangers_keep_others(&mut self) {
        self.headers.retain(|name| name == AUTHORIZATION);
    }

    /// The first identity's, or else the audit's own token or key.
    pub fn owner_token(&self) -> Option<SecretString> {
        if let Some(owner) = self.plan.identities.first() {
            return Some(owner.token.clone());
        }
        let name = if self.is_bearer { Some(AUTHORIZATION) } else { self.headers.first().cloned() };
        let header = name.and_then(|name| self.server.headers.get(name)?.to_str().ok());
        let key = header.or(self.parameters.first().map(|(_, key)| key.as_str()))?;
        Some(key.split_once(' ').map_or(key, |(_, token)| token).trim().into())
    }
}

fn header(text: &str) -> Result<HeaderValue, &'static str> {
    let mut header = HeaderValue::from_str(text.trim_end()).map_err(|_| UNSENDABLE)?;
    header.set_sensitive(true);
    Ok(header)
}
