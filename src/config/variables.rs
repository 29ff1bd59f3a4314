//! The environment variables that options may name.

use std::ffi::{OsStr, OsString};

use super::options::Source;
use crate::support::{Console, Error};
use crate::text::{Redactor, secrets};

pub struct Variables(Vec<(OsString, OsString)>);

impl Variables {
    pub fn of_process() -> Self {
        std::env::vars_os().collect()
    }

    pub(super) fn all(&self) -> &[(OsString, OsString)] {
        &self.0
    }

    pub(super) fn get(&self, name: &str) -> Option<&OsStr> {
        let is_named = |candidate: &OsStr| {
            if cfg!(windows) { candidate.eq_ignore_ascii_case(name) } else { candidate == name }
        };
        self.0.iter().find(|(candidate, _)| is_named(candidate)).map(|(_, value)| value.as_os_str())
    }
}

/// Lets a caller keep its own credentials out of a config's reach.
impl FromIterator<(OsString, OsString)> for Variables {
    fn from_iter<Pairs: IntoIterator<Item = (OsString, OsString)>>(pairs: Pairs) -> Self {
        Self(pairs.into_iter().collect())
    }
}

/// Where the values that options name are looked up, and who has to learn of the secret ones.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub variables: &'a Variables,
    pub console: &'a Console,
}

impl<'a> Context<'a> {
    pub fn redactor(self) -> &'a Redactor {
        self.console.redactor()
    }

    /// For a credential, whether or not it is used, since a server may know it from elsewhere.
    pub fn hide_variable(self, name: &str) {
        self.redactor().hide(&self.variables.get(name).unwrap_or_default().to_string_lossy());
    }

    /// `label` names the option in an error.
    pub fn value(self, source: &Source, label: &str) -> Result<OsString, Error> {
        let name = match source {
            Source::Literal(value) => return Ok(value.into()),
            Source::Variable(name) => name,
        };
        self.variables.get(name).map(Into::into).ok_or_else(|| {
            // What was typed in place of a name may be the secret itself.
            let is_name = name.chars().all(|c| c.is_ascii_uppercase() || "_0123456789".contains(c))
                && !secrets::looks_secret(&name.replace('_', "!"));
            let name = if is_name { name } else { "it names" };
            let cause = format!("{label}: the environment variable {name} is not set");
            Error::usage(
                cause,
                "Set the variable, or take it out of the command line or the config.",
            )
        })
    }

    pub fn trimmed(self, source: &Source, label: &str) -> Result<String, Error> {
        Ok(self.value(source, label)?.to_string_lossy().trim().to_owned())
    }
}
