//! GETs documents from one registry, with that registry's credential and no other.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use reqwest::header::{ACCEPT, AUTHORIZATION, HeaderValue};
use serde_json::Value;
use url::Url;

use super::PackageError;
use super::settings::{Address, Credential};
use crate::console::Console;
use crate::evidence::{Body, Reply};
use crate::net::{Client, Redirects, Request, head_of, within};
use crate::spec::{JSON_TYPE, Registry};
use crate::text::{Redactor, url_secrets};

/// A packument holds the manifest of every version ever published.
const MOST_BYTES: usize = 32 << 20;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub struct Endpoint<'c> {
    registry: Registry,
    /// Without userinfo.
    url: Url,
    source: String,
    authorization: Option<HeaderValue>,
    wait: Duration,
    client: Client,
    console: &'c Console,
}

impl<'c> Endpoint<'c> {
    pub fn new(
        registry: Registry,
        Address { url, source, credential }: Address,
        wait: Duration,
        console: &'c Console,
    ) -> Result<Self, PackageError> {
        let redactor = console.redactor();
        url_secrets::secrets_in(&url).iter().for_each(|secret| redactor.hide(secret));
        let credential = credential_in(&url).or(credential);
        let authorization = credential.map(|found| header_for(&found, redactor)).transpose()?;
        let url = url_secrets::without_userinfo(&url);
        Ok(Self { registry, url, source, authorization, wait, client: Client::default(), console })
    }

    /// The path of the address, without a slash at its end.
    pub fn root(&self) -> &str {
        self.url.path().trim_end_matches('/')
    }

    /// The JSON object at `segments` below `root`. None if the registry says that there is none.
    pub async fn document(
        &self,
        root: &str,
        segments: &[&str],
    ) -> Result<Option<Value>, PackageError> {
        self.document_as(JSON_TYPE, root, segments).await
    }

    pub async fn document_as(
        &self,
        media_type: &'static str,
        root: &str,
        segments: &[&str],
    ) -> Result<Option<Value>, PackageError> {
        let mut request = self.request(root, segments);
        request.headers.insert(ACCEPT, HeaderValue::from_static(media_type));
        let reply = self.client.fetch(request, self.wait, MOST_BYTES).await;
        match reply
            .map_err(|failure| self.unreadable(&format!("gave no answer: {}", failure.detail)))?
        {
            Reply { status: Some(404), .. } => Ok(None),
            Reply { status: Some(200), body: Body::Json(document @ Value::Object(_)), .. } => {
                Ok(Some(document))
            }
            Reply { status: Some(200), body: Body::Unreadable(cause), .. } => {
                Err(self.unreadable(&format!("sent an answer that {cause}")))
            }
            Reply { status: Some(200), .. } => Err(self.not_metadata()),
            reply => Err(self.refusal(&reply)),
        }
    }

    /// Whether a page of any type is at `segments` below `root`.
    pub async fn has_page(&self, root: &str, segments: &[&str]) -> bool {
        let mut request = self.request(root, segments);
        request.headers.insert(ACCEPT, HeaderValue::from_static("*/*"));
        let response = within(self.wait, self.client.send(request)).await;
        response.is_ok_and(|response| head_of(&response).is_success())
    }

    pub fn not_metadata(&self) -> PackageError {
        self.unreadable("sent something other than package metadata")
    }

    /// Names the origin alone, since some registries put a token in the path.
    pub fn unreadable(&self, what: &str) -> PackageError {
        let flag = self.registry.flag();
        PackageError::Unreadable(format!(
            "{} {what}. Check the address, or pass another with {flag}",
            self.title()
        ))
    }

    fn refusal(&self, reply: &Reply) -> PackageError {
        let status = format!("answered HTTP {}", reply.status.unwrap_or_default());
        let next_step = match (self.authorization.is_some(), self.registry) {
            _ if reply.is_throttled() || reply.status >= Some(500) => "Try again later",
            _ if !reply.is_gated() => return self.unreadable(&status),
            (true, _) => "It refused the credential: renew it",
            (false, Registry::Npm) => {
                "Give it a credential in .npmrc, and set any variable named there"
            }
            (false, Registry::Pypi) => "Put a user name and password in the index's URL",
        };
        PackageError::Unreadable(format!("{} {status}. {next_step}", self.title()))
    }

    fn title(&self) -> String {
        format!(
            "the registry at {} (set by {})",
            self.url.origin().ascii_serialization(),
            self.source
        )
    }

    fn request(&self, root: &str, segments: &[&str]) -> Request {
        let encoded =
            segments.iter().map(|segment| utf8_percent_encode(segment, RESERVED).to_string());
        let path = encoded.collect::<Vec<_>>().join("/");
        self.console.debug(|| format!("GET {path} from {}", self.title()));
        let mut url = self.url.clone();
        url.set_path(&format!("{root}/{path}"));
        let Some(authorization) = &self.authorization else {
            return Request::document(url, Redirects::Anywhere);
        };
        let mut request = Request::document(url, Redirects::WithinOrigin);
        request.headers.insert(AUTHORIZATION, authorization.clone());
        request
    }
}

fn credential_in(url: &Url) -> Option<Credential> {
    let decoded = |part| percent_decode_str(part).decode_utf8_lossy().into_owned();
    let (user, password) = (decoded(url.username()), decoded(url.password().unwrap_or_default()));
    (!user.is_empty() || !password.is_empty()).then_some(Credential::Basic { user, password })
}

fn header_for(credential: &Credential, redactor: &Redactor) -> Result<HeaderValue, PackageError> {
    let (scheme, token) = match credential {
        Credential::Bearer(token) => ("Bearer", token.trim().to_owned()),
        Credential::Basic { user, password } => {
            redactor.hide(if password.is_empty() { user } else { password });
            ("Basic", STANDARD.encode(format!("{user}:{password}")))
        }
    };
    redactor.hide(&token);
    let mut header = HeaderValue::from_str(&format!("{scheme} {token}")).map_err(|_| {
        PackageError::Setting("the registry's _authToken holds a control character".to_owned())
    })?;
    header.set_sensitive(true);
    Ok(header)
}
