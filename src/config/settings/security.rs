//! The security plan with its tokens, if it is to run.

use oauth2::ClientSecret;
use secrecy::{ExposeSecret, SecretString};

use super::server::{Endpoint, ServerSettings, header_value};
use crate::checks::security::{Identity, SecurityPlan, TokenSource};
use crate::collect::signin::{ClientIdentity, Flow, SignIn};
use crate::config::options::{
    IdentityKeys, Origin, SecurityOptions, SecurityTable, Source, TokenVariable,
};
use crate::config::variables::Context;
use crate::support::{Console, Error};
use crate::transport::Launch;

/// `server` is None for a run that is not about one server.
pub(super) fn plan(
    options: SecurityOptions,
    server: Option<&ServerSettings>,
    context: Context,
) -> Result<SecurityPlan, Error> {
    if server.is_none_or(|it| matches!(it.endpoint, Endpoint::Catalog(_))) {
        let next_step = "--package, --catalog and --replay run no server. \
                         Name one, or leave --security out.";
        return Err(Error::usage("--security needs a server to test", next_step));
    }
    let plan = with_tokens(*options.table.unwrap_or_default(), context)?;
    Ok(SecurityPlan { dry_run: options.dry_run, ..plan })
}

pub(super) fn is_wanted(options: &SecurityOptions, console: &Console) -> Result<bool, Error> {
    const SET_ASIDE: &str = "the config's [security] table is for another server than this one";
    let is_enabled = options.enabled == Some(true);
    if options.is_set_aside && is_enabled {
        let next_step = "Leave the target out, give this server a config of its own with --config, \
                         or add --no-config for the checks that need no table.";
        return Err(Error::usage(SET_ASIDE, next_step));
    }
    if options.is_set_aside {
        console.warn(&format!("{SET_ASIDE}, so the security plan does not run"));
    }
    Ok(is_enabled)
}

fn with_tokens(table: SecurityTable, context: Context) -> Result<SecurityPlan, Error> {
    let redactor = context.redactor();
    table.plan.calls.iter().flat_map(|call| &call.marker).for_each(|marker| redactor.hide(marker));
    let mut seen: Vec<(SecretString, String)> = Vec::new();
    let mut read = |variable: &TokenVariable, role: String| {
        let token = token(variable, context)?;
        redactor.hide(token.expose_secret());
        let is_same = |known: &SecretString| known.expose_secret() == token.expose_secret();
        if let Some((_, other)) = seen.iter().find(|(known, _)| is_same(known)) {
            let cause = format!("{}: {role} has the same token as {other}", variable.place);
            return Err(Error::usage(cause, "Give each its own, or no check can tell them apart."));
        }
        seen.push((token.clone(), role));
        Ok(token)
    };
    let mut plan = table.plan;
    for (name, IdentityKeys { origin, header, hidden }) in table.identities {
        let (token, source) = match origin {
            Origin::Variable(variable) => {
                (read(&variable, format!("the identity `{name}`"))?, None)
            }
            Origin::Command(command, passed) => {
                let value = |it: &TokenVariable| {
                    Ok((
                        it.name.clone().into(),
                        context.value(&Source::Variable(it.name.clone()), &it.place)?,
                    ))
                };
                let environment = passed.iter().map(value).collect::<Result<_, Error>>()?;
                let launch =
                    Launch::of(&command.words, command.folder.as_deref(), environment, None);
                ("".into(), Some(TokenSource::Command(launch)))
            }
            Origin::Client { id, secret, issuer, scope } => {
                let secret = read(&secret, format!("the client of `{name}`"))?;
                let client = ClientIdentity {
                    id,
                    secret: Some(ClientSecret::new(secret.expose_secret().into())),
                };
                let flow = Flow::ClientCredentials(client);
                ("".into(), Some(TokenSource::Client(SignIn { flow, issuer: Some(issuer), scope })))
            }
        };
        plan.identities.push(Identity { name, token, source, header, hidden });
    }
    let mut bad = |variable: Option<TokenVariable>, key: &str| {
        variable.map(|variable| read(&variable, format!("`{key}`"))).transpose()
    };
    plan.expired_token = bad(table.expired, "expired_env")?;
    plan.foreign_audience_token = bad(table.foreign_audience, "foreign_audience_env")?;
    Ok(plan)
}

fn token(variable: &TokenVariable, context: Context) -> Result<SecretString, Error> {
    let TokenVariable { name, place } = variable;
    let value = context.value(&Source::Variable(name.clone()), place)?;
    let value = value.to_string_lossy();
    // A refusal of "Bearer Bearer …" would prove nothing about the token.
    let token = value.trim_start().strip_prefix("Bearer ").unwrap_or(&value).trim();
    if token.is_empty() {
        let next_step = "Set it to the token. A fork's pull request gets no secrets.";
        let cause = format!("{place}: the environment variable {name} is empty");
        return Err(Error::usage(cause, next_step));
    }
    header_value(token, &format!("{place}: the token"))?;
    Ok(token.into())
}
