//! How to get a token with OAuth.

use super::Source;
use crate::config::table::{Read, Table};
use crate::config::values;

#[derive(Clone, Default, clap::Args)]
pub struct SignInOptions {
    /// Sign in with a browser, and audit with the token
    #[arg(long)]
    pub oauth: bool,
    /// Sign in with a client's id and secret, as in CI. Needs --client-id and --issuer
    #[arg(long, conflicts_with = "oauth")]
    pub client_credentials: bool,
    /// A client that is already registered [default for --oauth: register one]
    #[arg(long, value_name = "ID", value_parser = values::not_blank)]
    pub client_id: Option<String>,
    /// The variable that holds the client's secret [default: MCPSCORE_CLIENT_SECRET]
    #[arg(long = "client-secret-env", value_name = "NAME", value_parser = Source::variable)]
    pub client_secret: Option<Source>,
    /// The only authorization server to use. A secret goes nowhere else
    #[arg(long, value_name = "URL", value_parser = values::issuer)]
    pub issuer: Option<String>,
    /// The scopes to ask for, with spaces between them [default: those that the server names]
    #[arg(long, value_name = "SCOPES")]
    pub scope: Option<String>,
    /// The port of http://127.0.0.1:PORT/callback [default: any free one]
    #[arg(long, value_name = "PORT", value_parser = values::port)]
    pub callback_port: Option<u16>,
}

impl SignInOptions {
    pub fn names_a_grant(&self) -> bool {
        self.oauth || self.client_credentials
    }

    pub(super) fn over(self, lower: Self) -> Self {
        // A client is registered for one grant, so it does not carry over to the other.
        let lower = if self.names_a_grant() && lower.names_a_grant() && self.oauth != lower.oauth {
            Self { issuer: lower.issuer, scope: lower.scope, ..Self::default() }
        } else {
            lower
        };
        Self {
            oauth: self.oauth || lower.oauth,
            client_credentials: self.client_credentials || lower.client_credentials,
            client_id: self.client_id.or(lower.client_id),
            client_secret: self.client_secret.or(lower.client_secret),
            issuer: self.issuer.or(lower.issuer),
            scope: self.scope.or(lower.scope),
            callback_port: self.callback_port.or(lower.callback_port),
        }
    }

    pub(super) fn read(table: &mut Table) -> Read<Self> {
        let in_browser = table.value("grant", |text| {
            values::one_of(text, [("authorization_code", true), ("client_credentials", false)])
        })?;
        Ok(Self {
            oauth: in_browser == Some(true),
            client_credentials: in_browser == Some(false),
            client_id: table.value("client_id", values::not_blank)?,
            client_secret: table.read("client_secret", Source::read)?,
            issuer: table.value("issuer", values::issuer)?,
            scope: table.value("scope", |text| Ok(text.to_owned()))?,
            callback_port: table.value("callback_port", values::port)?,
        })
    }
}
