//! What the `[security]` table asks for, with its tokens read from the environment.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use reqwest::header::{AUTHORIZATION, HeaderName, HeaderValue};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Map, Value};

use super::check_id::CheckId;
use crate::checks::captures::Captures;
use crate::checks::shared::Named;
use crate::collect::signin::SignIn;
use crate::spec::ListKind;
use crate::transport::Launch;

#[derive(Clone, Default)]
pub struct SecurityPlan {
    /// List the calls, and send none.
    pub dry_run: bool,
    /// Consent to calls that may write, and to bursts.
    pub non_production: bool,
    pub max_result_chars: usize,
    /// The first has full access. Without any, the audit's own credential plays that part.
    pub identities: Vec<Identity>,
    pub expired_token: Option<SecretString>,
    pub foreign_audience_token: Option<SecretString>,
    /// Tools that are knowingly left out, and never called.
    pub untested: Vec<Named>,
    pub calls: Vec<PlannedCall>,
    pub handles: Vec<Handle>,
    pub rate_limit: Option<RateLimit>,
    pub upstream: Option<Upstream>,
    pub injection: Option<Injection>,
    /// The file in which the server logs calls.
    pub audit_log: Option<PathBuf>,
    /// Ids of the checks that `[rules]` turns off.
    pub turned_off: Vec<String>,
    pub key_places: KeyPlaces,
}

#[derive(Clone)]
pub struct Identity {
    pub name: String,
    /// Empty until its `source`, if it has one, has been asked.
    pub token: SecretString,
    pub source: Option<TokenSource>,
    /// Where the token goes as it is. Without one it is a bearer token.
    pub header: Option<HeaderName>,
    /// Tools that its list must not have.
    pub hidden: Vec<Named>,
}

#[derive(Clone)]
pub enum TokenSource {
    /// It prints the token.
    Command(Launch),
    Client(SignIn),
}

impl Identity {
    pub fn header_name(&self) -> HeaderName {
        self.header.clone().unwrap_or(AUTHORIZATION)
    }

    /// None if no header can hold the token.
    pub fn header_value(&self) -> Option<HeaderValue> {
        let scheme = if self.header.is_some() { "" } else { "Bearer " };
        let mut value =
            HeaderValue::try_from(format!("{scheme}{}", self.token.expose_secret().trim())).ok()?;
        value.set_sensitive(true);
        Some(value)
    }
}

/// A tool call, a resource read or a prompt, as the config writes it.
#[derive(Clone)]
pub struct Step {
    pub kind: StepKind,
    /// For a resource, its URI.
    pub name: String,
    /// What else a tool requires is generated from its `inputSchema`.
    pub arguments: Map<String, Value>,
    /// As in `mcpscore.toml:12`.
    pub place: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum StepKind {
    Tool,
    Resource,
    Prompt,
}

#[derive(Clone)]
pub struct PlannedCall {
    pub step: Step,
    /// Indices into the plan's identities.
    pub deny: Vec<usize>,
    /// Likewise, those that have to be served.
    pub allow: Vec<usize>,
    /// Text in the owner's data that the request does not contain.
    pub marker: Option<String>,
    /// Shows the state that the call could change.
    pub readback: Option<Step>,
    /// Arguments by name, and what the server does with each.
    pub inputs: Vec<(String, InputKind)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum InputKind {
    Path,
    Command,
    Sql,
    NoSql,
    Url,
}

/// State that one call mints and another takes.
#[derive(Clone)]
pub struct Handle {
    pub mint: Step,
    /// A JSON Pointer into the result of `mint`.
    pub pointer: String,
    pub spend: Step,
    /// The argument of `spend` that takes the handle.
    pub argument: String,
}

/// The limit that the server is meant to have, for each identity.
#[derive(Clone)]
pub struct RateLimit {
    pub step: Step,
    pub calls: u32,
    pub per: Duration,
}

/// The server was set up to use a loopback port as its upstream, and `step` makes it call there.
#[derive(Clone)]
pub struct Upstream {
    pub step: Step,
    pub port: u16,
}

/// `store` saves the text in its `argument`, and `trigger` makes the server process it.
#[derive(Clone)]
pub struct Injection {
    pub store: Step,
    pub argument: String,
    pub trigger: Step,
    pub readback: Option<Step>,
}

/// Where the config has the keys that go with a step, for errors that only the catalog shows.
#[derive(Clone, Default)]
pub struct KeyPlaces(BTreeMap<(String, String), String>);

impl KeyPlaces {
    pub fn note(&mut self, step: &Step, key: &str, place: String) {
        self.0.insert((step.place.clone(), key.to_owned()), place);
    }

    pub fn of<'p>(&'p self, step: &'p Step, key: &str) -> &'p str {
        self.0.get(&(step.place.clone(), key.to_owned())).unwrap_or(&step.place)
    }
}

impl SecurityPlan {
    pub fn runs_a_command(&self) -> bool {
        self.identities.iter().any(|it| matches!(it.source, Some(TokenSource::Command(_))))
    }

    pub fn steps_mut(&mut self) -> impl Iterator<Item = &mut Step> {
        let of_calls =
            self.calls.iter_mut().flat_map(|it| it.readback.iter_mut().chain([&mut it.step]));
        let of_injection = self
            .injection
            .iter_mut()
            .flat_map(|it| it.readback.iter_mut().chain([&mut it.store, &mut it.trigger]));
        of_calls
            .chain(self.handles.iter_mut().flat_map(|it| [&mut it.mint, &mut it.spend]))
            .chain(self.rate_limit.iter_mut().map(|it| &mut it.step))
            .chain(self.upstream.iter_mut().map(|it| &mut it.step))
            .chain(of_injection)
    }

    /// An argument that waits for a value is left out, and so generated.
    pub fn filled(&self, captures: &Captures) -> Self {
        let mut plan = self.clone();
        for step in plan.steps_mut() {
            (step.name, step.arguments) =
                (captures.fill_text(&step.name), captures.fill_known(&step.arguments));
        }
        plan
    }

    pub(super) fn tokens(&self) -> impl Iterator<Item = &SecretString> {
        let of_identities = self.identities.iter().map(|identity| &identity.token);
        of_identities.chain(&self.expired_token).chain(&self.foreign_audience_token)
    }

    pub(super) fn tool_steps(&self) -> impl Iterator<Item = &Step> {
        self.calls.iter().map(|call| &call.step).filter(|step| step.kind == StepKind::Tool)
    }

    pub(super) fn is_untested(&self, tool: &str) -> bool {
        self.untested.iter().any(|named| named.tool == tool)
    }
}

impl Step {
    /// One that a check makes up.
    pub(super) fn unplanned(kind: StepKind, name: &str) -> Self {
        Self { kind, name: name.to_owned(), arguments: Map::new(), place: String::new() }
    }

    pub(super) fn with_argument(&self, name: &str, value: impl Into<Value>) -> Self {
        let mut step = self.clone();
        step.arguments.insert(name.to_owned(), value.into());
        step
    }
}

impl StepKind {
    /// Its key in the config.
    pub fn as_str(self) -> &'static str {
        self.into()
    }

    pub(super) fn list(self) -> ListKind {
        match self {
            Self::Tool => ListKind::Tools,
            Self::Resource => ListKind::Resources,
            Self::Prompt => ListKind::Prompts,
        }
    }
}

impl InputKind {
    pub const ALL: [Self; 5] = [Self::Path, Self::Command, Self::Sql, Self::NoSql, Self::Url];

    pub(super) fn check(self) -> CheckId {
        match self {
            Self::Path => CheckId::ArgumentPathConfined,
            Self::Command => CheckId::ArgumentCommandInert,
            Self::Sql => CheckId::ArgumentSqlInert,
            Self::NoSql => CheckId::ArgumentOperatorInert,
            Self::Url => CheckId::ArgumentFetchRestricted,
        }
    }

    pub fn as_str(self) -> &'static str {
        self.into()
    }
}
