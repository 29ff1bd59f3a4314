//! One entry of `[security.identities]`: where its token comes from, and where it goes.

use reqwest::header::HeaderName;

use super::Command;
use super::steps::{keys, required};
use crate::checks::Named;
use crate::config::table::{Entry, Read};
use crate::config::values;

#[derive(Clone)]
pub struct IdentityKeys {
    pub origin: Origin,
    pub header: Option<HeaderName>,
    pub hidden: Vec<Named>,
}

#[derive(Clone)]
pub enum Origin {
    Variable(TokenVariable),
    /// With the variables that it gets, and that the server does not.
    Command(Command, Vec<TokenVariable>),
    Client {
        id: String,
        secret: TokenVariable,
        issuer: String,
        scope: Option<String>,
    },
}

impl IdentityKeys {
    pub(super) fn read(entry: &Entry) -> Read<Self> {
        let names = [
            "token_env",
            "token_command",
            "pass_env",
            "client_id",
            "client_secret_env",
            "issuer",
            "scope",
            "header",
            "hidden",
        ];
        let [variable, command, passed, id, secret, issuer, scope, header, hidden] =
            keys(entry, names)?;
        let of_client = [&secret, &issuer, &scope].into_iter().flatten().filter(|_| id.is_none());
        if let Some(stray) = of_client.chain(passed.iter().filter(|_| command.is_none())).next() {
            return Err(stray.problem("it does not go with this kind of identity"));
        }
        let origin = match (variable, command, id) {
            (Some(variable), None, None) => Origin::Variable(TokenVariable::read(&variable)?),
            (None, Some(command), None) => {
                let passed =
                    passed.map(|it| it.each("expected an array of names", TokenVariable::read));
                let folder =
                    Some(command.file.folder().to_owned()).filter(|it| !it.as_os_str().is_empty());
                Origin::Command(
                    Command { words: command.command()?, folder },
                    passed.transpose()?.unwrap_or_default(),
                )
            }
            (None, None, Some(id)) => Origin::Client {
                id: id.parse(values::not_blank)?,
                secret: TokenVariable::read(&required(secret, entry, "client_secret_env")?)?,
                issuer: required(issuer, entry, "issuer")?.parse(values::issuer)?,
                scope: scope.map(|it| it.parse(values::not_blank)).transpose()?,
            },
            _ => {
                return Err(entry
                    .problem("give exactly one of `token_env`, `token_command` and `client_id`"));
            }
        };
        let name =
            |text: &str| text.parse().map_err(|_| "expected the name of a header".to_owned());
        Ok(Self {
            origin,
            header: header.map(|it| it.parse(name)).transpose()?,
            hidden: hidden.as_ref().map(read_tools).transpose()?.unwrap_or_default(),
        })
    }

    pub fn variables(&self) -> &[TokenVariable] {
        match &self.origin {
            Origin::Variable(secret) | Origin::Client { secret, .. } => {
                std::slice::from_ref(secret)
            }
            Origin::Command(_, passed) => passed,
        }
    }
}

#[derive(Clone)]
pub struct TokenVariable {
    pub name: String,
    /// As in `mcpscore.toml:12`.
    pub place: String,
}

impl TokenVariable {
    pub(super) fn read(entry: &Entry) -> Read<Self> {
        let name = entry.text()?;
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            let expected = "expected the name of an environment variable, not its value";
            return Err(entry.problem(expected));
        }
        Ok(Self { name, place: entry.place() })
    }
}

pub(super) fn read_tools(list: &Entry) -> Read<Vec<Named>> {
    let named = |it: &Entry| Ok(Named { tool: it.parse(values::not_blank)?, place: it.place() });
    list.each("expected an array of names", named)
}
