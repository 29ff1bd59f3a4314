//! A header or a variable for the server. Its value may be a credential, so no error shows it.

use std::convert::Infallible;

use serde_json::{Value, json};

use super::declare::{Kind, Show};
use super::kinds::map_of;
use crate::config::table::{Entry, Read};
use crate::config::{masking, values};
use crate::text::{Redactor, secrets};

/// Many servers start with any key, such as `API_KEY = "placeholder"`.
const LONGEST_PLACEHOLDER: usize = 15;

/// An input gives the value, and a config the name of a variable that holds it.
pub const SECRET: Kind<Source> =
    Kind::new(|text| Ok(Source::Literal(text.into())), by_variable).read(Source::read);

pub const VARIABLES: Kind<Vec<NamedValue>> = TABLE.show(Show::Each(|variables, redactor| {
    let shown = |it: &NamedValue| match it.public(redactor) {
        Some(value) => format!("{}={value}", it.name),
        None => it.name.clone(),
    };
    variables.iter().map(shown).collect()
}));

pub const HEADERS: Kind<Vec<NamedValue>> = TABLE.show(Show::Each(|headers, redactor| {
    let shown = |it: &NamedValue| format!("{}: {}", it.name, it.public(redactor).unwrap_or("…"));
    headers.iter().map(shown).collect()
}));

/// Of `NAME = "value"` and `NAME = { env = "VARIABLE" }`.
const TABLE: Kind<Vec<NamedValue>> = Kind::of_config(
    |table| table.members(|it| Ok(NamedValue { name: it.key.into(), source: Source::read(it)? })),
    || map_of(json!({"anyOf": [{"type": ["string", "number", "boolean"]}, by_variable()]})),
);

fn by_variable() -> Value {
    let env = json!({"type": "string", "description": "The variable that holds the value"});
    json!({"type": "object", "properties": {"env": env}, "additionalProperties": false})
}

/// Checked only when settings are made, because clap's own errors would print the value.
#[derive(Clone)]
pub struct NamedValue {
    /// Empty if none was given.
    pub name: String,
    pub source: Source,
}

#[derive(Clone)]
pub enum Source {
    Literal(String),
    /// One of our own environment variables.
    Variable(String),
}

impl NamedValue {
    pub fn literal(name: &str, value: &str) -> Self {
        Self { name: name.into(), source: Source::Literal(value.into()) }
    }

    /// `NAME=VALUE`, or `NAME` to pass on ours.
    pub fn variable(text: &str) -> Result<Self, Infallible> {
        Ok(match text.split_once('=') {
            Some((name, value)) => Self::literal(name, value),
            None => Self { name: text.into(), source: Source::Variable(text.into()) },
        })
    }

    /// `Name: Value`.
    pub(super) fn header(text: &str) -> Result<Self, Infallible> {
        let (name, value) = text.split_once(':').unwrap_or_default();
        Ok(Self::literal(name.trim(), value.trim()))
    }

    /// The value, if it may be printed.
    fn public(&self, redactor: &Redactor) -> Option<&str> {
        let Source::Literal(value) = &self.source else { return None };
        masking::is_public(&self.name, value, redactor).then_some(value)
    }
}

impl Source {
    pub fn is_blank(&self) -> bool {
        matches!(self, Self::Literal(text) if text.is_empty())
    }

    /// None for a literal.
    pub fn variable(&self) -> Option<&str> {
        if let Self::Variable(name) = self { Some(name) } else { None }
    }

    fn read(entry: &Entry) -> Read<Self> {
        const BY_VARIABLE: &str = r#"name an environment variable, as in { env = "NAME" }"#;
        if entry.is_table() {
            let name = entry.table()?.read_whole(|table| table.value("env", values::not_blank))?;
            return name.map(Self::Variable).ok_or_else(|| entry.problem(BY_VARIABLE));
        }
        let value = entry.text()?;
        let is_credential = ["authorization", "token", "client_secret"]
            .contains(&&*entry.key.to_lowercase())
            || (value.len() > LONGEST_PLACEHOLDER && secrets::is_credential(entry.key, &value));
        if is_credential && !["", "dummy", "placeholder"].contains(&value.as_str()) {
            return Err(entry.problem(&format!("a config holds no credential; {BY_VARIABLE}")));
        }
        Ok(Self::Literal(value))
    }
}
