//! The server's address or command, with the headers, variables and sign-in that go with it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use oauth2::ClientSecret;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use url::Url;

use crate::collect::signin::{ClientIdentity, Flow, SignIn};
use crate::config::options::{Command, NamedValue, ServerOptions, SignInOptions, Source};
use crate::config::variables::Context;
use crate::config::{masking, values};
use crate::support::{Error, files};
use crate::text::{Redactor, Untrusted, secrets};

pub(super) const TOKEN_VARIABLE: &str = "MCPSCORE_TOKEN";
const SECRET_VARIABLE: &str = "MCPSCORE_CLIENT_SECRET";
/// Anything shorter is a placeholder, and could be part of any word.
const SHORTEST_SECRET: usize = 8;

type Environment = Vec<(OsString, OsString)>;

pub struct ServerSettings {
    pub endpoint: Endpoint,
    /// The report's `target`.
    pub shown: Untrusted,
    pub headers: HeaderMap,
    pub sign_in: Option<SignIn>,
    pub environment: Environment,
    /// The user and group ids that a server process runs as, on Unix.
    pub user: Option<(u32, u32)>,
}

pub enum Endpoint {
    Http {
        url: Url,
        start: Option<Command>,
    },
    Stdio(Command),
    /// Whether it can be run is for the audit to find out.
    Script(PathBuf),
    /// Saved listings.
    Catalog(PathBuf),
}

impl ServerSettings {
    /// With a package that `ships`, variables need no command.
    pub(super) fn new(
        options: ServerOptions,
        environment: Environment,
        ships: bool,
        context: Context,
    ) -> Result<Option<Self>, Error> {
        context.hide_variable(TOKEN_VARIABLE);
        let endpoint = Endpoint::new(&options)?;
        let command = endpoint.as_ref().and_then(Endpoint::command);
        if options.start.is_some() && !matches!(endpoint, Some(Endpoint::Http { .. })) {
            let next_step = "Give the URL that it listens on, or use --stdio for a stdio server.";
            return Err(Error::usage("--start needs a URL as the target", next_step));
        }
        if !options.env.is_empty() && command.is_none() && !ships {
            let next_step = "Give the server's command with --stdio or --start.";
            return Err(Error::usage("--env needs a command to apply to", next_step));
        }
        let Some(endpoint) = endpoint else { return Ok(None) };
        let headers = headers(&options, context)?;
        let shown = endpoint.shown(&options.target.unwrap_or_default(), context.redactor());
        let server =
            Self { endpoint, shown, headers, sign_in: None, environment, user: options.user };
        let sign_in = sign_in(options.sign_in, &server, context)?;
        Ok(Some(Self { sign_in, ..server }))
    }

    /// All that the server is handed: its URL, command, variables and headers.
    pub fn given(&self) -> Vec<String> {
        let words = self.endpoint.command().into_iter().flat_map(|command| &command.words);
        let values = words.chain(self.environment.iter().map(|(_, value)| value));
        let headers = self.headers.values().map(|value| String::from_utf8_lossy(value.as_bytes()));
        let mut given: Vec<String> =
            values.map(|value| value.to_string_lossy()).chain(headers).map(Into::into).collect();
        if let Endpoint::Http { url, .. } = &self.endpoint {
            given.push(url.to_string());
        }
        given
    }
}

impl Endpoint {
    fn new(options: &ServerOptions) -> Result<Option<Self>, Error> {
        let is_url = |target: &str| {
            let lower = target.trim_start().to_ascii_lowercase();
            lower.starts_with("http://") || lower.starts_with("https://")
        };
        check_offline(options)?;
        Ok(Some(match (&options.target, &options.stdio) {
            (None, None) => return Ok(options.catalog.clone().map(Self::Catalog)),
            (Some(_), Some(_)) => {
                let next_step = "Give one. To start an HTTP server, use --start with its URL.";
                return Err(Error::usage("a target and --stdio name two servers", next_step));
            }
            (None, Some(words)) if words.first().is_none_or(|program| program.is_empty()) => {
                return Err(Error::usage("--stdio has no command", "Put the command after it."));
            }
            (None, Some(words)) => {
                Self::Stdio(Command { words: words.clone(), folder: options.stdio_folder.clone() })
            }
            (Some(target), None) if is_url(target) => {
                let url = values::url(target).map_err(|expectation| {
                    Error::usage(format!("bad target: {expectation}"), "Check its host and port.")
                })?;
                Self::Http { url, start: options.start.clone() }
            }
            (Some(target), None) => Self::Script(target.into()),
        }))
    }

    /// The existing files that the command line names, the server's source among them.
    pub(super) fn files(&self) -> Vec<&Path> {
        let words = self.command().into_iter().flat_map(|command| &command.words).map(Path::new);
        match self {
            Self::Script(path) | Self::Catalog(path) => vec![path],
            _ => words.filter(|path| path.is_file()).collect(),
        }
    }

    pub fn command(&self) -> Option<&Command> {
        match self {
            Self::Http { start, .. } => start.as_ref(),
            Self::Stdio(command) => Some(command),
            Self::Script(_) | Self::Catalog(_) => None,
        }
    }

    /// As it was typed, less its credentials, which are hidden from here on.
    fn shown(&self, typed: &str, redactor: &Redactor) -> Untrusted {
        let words =
            self.command().map(|it| masking::shown(&it.words, it.folder.as_deref(), redactor));
        let url = match self {
            Self::Stdio(_) => return redactor.text(&masking::quoted(words.unwrap_or_default())),
            Self::Catalog(path) if files::is_stdin(path) => return "stdin".into(),
            Self::Catalog(path) => return redactor.text(&path.to_string_lossy()),
            Self::Http { url, .. } => Some(url.clone()),
            // An address with a mistyped scheme, or with none, can hold credentials too.
            Self::Script(_) => Url::parse(typed).or(Url::parse(&format!("x:{typed}"))).ok(),
        };
        match url.filter(|url| !secrets::urls::secrets_in(url).is_empty()) {
            Some(url) => {
                masking::hide_url(&url, redactor);
                let is_http = matches!(self, Self::Http { .. });
                redactor.text(&if is_http { secrets::urls::masked(&url) } else { typed.into() })
            }
            None => redactor.text(typed),
        }
    }
}

fn check_offline(options: &ServerOptions) -> Result<(), Error> {
    let sources = [
        ("a target", options.target.is_some()),
        ("--stdio", options.stdio.is_some()),
        ("--oauth", options.sign_in.oauth),
        ("--client-credentials", options.sign_in.client_credentials),
        ("--catalog", options.catalog.is_some()),
        ("--replay", options.replay.is_some()),
    ];
    let given: Vec<&str> = sources.iter().filter(|(_, is)| *is).map(|(name, _)| *name).collect();
    if options.is_offline() && given.len() > 1 {
        let next_step = "Drop one. A catalog or a recording is judged with no server.";
        return Err(Error::usage(format!("{} do not go together", given.join(" and ")), next_step));
    }
    Ok(())
}

/// Those of `pass_env` that are set, then those of `env`.
pub(super) fn environment(options: &ServerOptions, context: Context) -> Result<Environment, Error> {
    let (mut environment, redactor) = (Environment::new(), context.redactor());
    for name in &options.pass_env {
        let Some(value) = context.variables.get(name) else { continue };
        masking::hide_variable(name, &value.to_string_lossy(), redactor);
        environment.push((name.into(), value.into()));
    }
    for (index, NamedValue { name, source }) in options.env.iter().enumerate() {
        // What is no name may be a secret that was given in its place.
        let is_name = !name.is_empty()
            && name.chars().all(|c| {
                c.is_ascii_alphabetic() || c == '_' || (c.is_ascii_digit() && name.contains('_'))
            })
            && *name == name.to_ascii_uppercase();
        let label = if is_name { format!("--env {name}") } else { format!("--env #{}", index + 1) };
        if name.is_empty() {
            return Err(Error::usage(format!("{label} has no name"), "Write NAME=VALUE or NAME."));
        }
        let value = context.value(source, &label)?;
        for name in [name.as_str()].into_iter().chain(source.variable()) {
            masking::hide_variable(name, &value.to_string_lossy(), redactor);
        }
        environment.push((name.into(), value));
    }
    Ok(environment)
}

fn headers(options: &ServerOptions, context: Context) -> Result<HeaderMap, Error> {
    let mut headers = HeaderMap::new();
    for (index, NamedValue { name, source }) in options.headers.iter().enumerate() {
        let label = format!("--header #{}", index + 1);
        let value = context.trimmed(source, &label)?;
        masking::hide_header(name, &value, context.redactor());
        let name = HeaderName::try_from(name).map_err(|_| {
            Error::usage(format!("{label} has no valid name"), "Write it as 'Name: Value'.")
        })?;
        headers.insert(name, header_value(&value, &label)?);
    }
    let given = options.token.as_ref().map(|token| context.trimmed(token, "token")).transpose()?;
    let ambient = context.variables.get(TOKEN_VARIABLE).filter(|_| !options.is_one_of_many);
    let ambient = ambient.map(|token| token.to_string_lossy().trim().to_owned());
    if let Some(token) = given.into_iter().chain(ambient).find(|token| !token.is_empty()) {
        context.redactor().hide(&token);
        if !headers.contains_key(AUTHORIZATION) {
            headers.insert(AUTHORIZATION, header_value(&format!("Bearer {token}"), "the token")?);
        }
    }
    Ok(headers)
}

pub(super) fn header_value(text: &str, label: &str) -> Result<HeaderValue, Error> {
    let mut value = HeaderValue::try_from(text).map_err(|_| {
        let cause = format!("{label} holds a character that HTTP headers cannot carry");
        Error::usage(cause, "Remove line breaks and control characters from it.")
    })?;
    value.set_sensitive(true);
    Ok(value)
}

/// Checks the sign-in options against each other and against the server.
fn sign_in(
    options: SignInOptions,
    server: &ServerSettings,
    context: Context,
) -> Result<Option<SignIn>, Error> {
    context.hide_variable(SECRET_VARIABLE);
    refuse_without_grant(&options)?;
    if !options.names_a_grant() {
        return Ok(None);
    }
    let flag = if options.oauth { "--oauth" } else { "--client-credentials" };
    refuse_server(flag, server)?;
    let secret = secret(&options, server, context)?;
    if secret.is_some() && (options.client_id.is_none() || options.issuer.is_none()) {
        let missing = if options.client_id.is_none() { "--client-id" } else { "--issuer" };
        let next_step = "Name the client, and the authorization server that issued its secret. \
                         The audited server is not trusted to say where a secret goes.";
        return Err(Error::usage(format!("{flag} with a secret needs {missing}"), next_step));
    }
    let flow = match options.client_id.map(|id| ClientIdentity { id, secret }) {
        Some(client) if options.client_credentials => Flow::ClientCredentials(client),
        client => Flow::Browser { client, callback_port: options.callback_port },
    };
    Ok(Some(SignIn { flow, issuer: options.issuer, scope: options.scope }))
}

fn refuse_without_grant(options: &SignInOptions) -> Result<(), Error> {
    const NEXT_STEP: &str = "Add that, or set `grant` under [server.oauth], or remove the option.";
    if options.callback_port.is_some() && !options.oauth {
        return Err(Error::usage("--callback-port needs --oauth", NEXT_STEP));
    }
    let given = [
        ("--client-id", options.client_id.is_some()),
        ("--client-secret-env", options.client_secret.is_some()),
        ("--issuer", options.issuer.is_some()),
        ("--scope", options.scope.is_some()),
    ];
    let stray = given.iter().find(|(_, is_given)| *is_given && !options.names_a_grant());
    let Some((flag, _)) = stray else { return Ok(()) };
    Err(Error::usage(format!("{flag} needs --oauth or --client-credentials"), NEXT_STEP))
}

fn refuse_server(flag: &str, server: &ServerSettings) -> Result<(), Error> {
    let Endpoint::Http { url, .. } = &server.endpoint else {
        let next_step = "A stdio server takes its credentials from --env.";
        return Err(Error::usage(format!("{flag} needs a URL as the target"), next_step));
    };
    let has_header = server.headers.get(AUTHORIZATION).is_some_and(|value| !value.is_empty());
    if has_header || url.password().is_some() {
        let next_step = "Remove --token, MCPSCORE_TOKEN, the Authorization header \
                         or the password in the URL.";
        return Err(Error::usage(format!("{flag} conflicts with another credential"), next_step));
    }
    Ok(())
}

fn secret(
    options: &SignInOptions,
    server: &ServerSettings,
    context: Context,
) -> Result<Option<ClientSecret>, Error> {
    let default = options.client_credentials.then(|| Source::Variable(SECRET_VARIABLE.into()));
    let Some(source) = options.client_secret.clone().or(default) else { return Ok(None) };
    let secret = context.trimmed(&source, "the client secret")?;
    context.redactor().hide(&secret);
    if secret.is_empty() {
        let next_step = "Set its variable. A pull request from a fork gets no secrets.";
        return Err(Error::usage("the client secret is empty", next_step));
    }
    let is_in = |text: &String| {
        if secret.len() < SHORTEST_SECRET { text.trim() == secret } else { text.contains(&secret) }
    };
    if server.given().iter().any(is_in) {
        let next_step = "Take it out of the server's command, variables and headers.";
        return Err(Error::usage("the audited server would get the client secret", next_step));
    }
    Ok(Some(ClientSecret::new(secret)))
}
