//! Which server to audit: how to reach it and sign in, how long to wait, and where its source is.

use std::convert::Infallible;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

use super::declare::{self, Group, Kind, Show, options};
use super::kinds::{NAMES, PATH, SECONDS, TEXT, URL, choice, list_of, scalar, string, text};
use super::named_value::{HEADERS, NamedValue, SECRET, Source, VARIABLES};
use crate::config::table::{Entry, Read, Table};
use crate::config::{masking, values};
use crate::support::Error;
use crate::transport::Limits;

const TARGET: Kind<String> =
    URL.read(|entry| entry.parse(|text| values::url(text).map(|_| text.trim().into())));
const STDIO: Kind<Vec<OsString>> = Kind::new(values::command, words).read(|entry| {
    entry.apart_from(&["url"], "a server has a `url` or a `command`, not both")?.command()
});
const START: Kind<Command> = Kind::new(Command::parse, words)
    .read(|entry| {
        let entry =
            entry.apart_from(&["command"], "it goes with `url`, and `command` needs none")?;
        Ok(Command { words: entry.command()?, folder: folder_of(entry) })
    })
    .show(Show::Each(|start, redactor| {
        vec![masking::quoted(masking::shown(&start.words, None, redactor))]
    }));
const BUILD: Kind<Vec<Command>> = Kind::new(
    |text| text.lines().filter(|line| !line.trim().is_empty()).map(Command::step).collect(),
    || json!({"anyOf": [string(), list_of(words())]}),
)
.read(|entry| {
    let step = |it: &Entry| {
        let step = Command { words: it.command()?, folder: folder_of(it) };
        step.alone().map_err(|expectation| it.problem(&expectation))
    };
    if entry.is_array() { entry.each("", step) } else { Ok(vec![step(entry)?]) }
})
.show(Show::Each(|steps, redactor| {
    steps.iter().map(|it| masking::quoted(masking::shown(&it.words, None, redactor))).collect()
}));
const ONE_SERVER: &str = "give one of `url`, `command`, `catalog` and `replay`";
const CATALOG: Kind<PathBuf> =
    PATH.read(|it| it.apart_from(&["url", "command"], ONE_SERVER)?.path());
const REPLAY: Kind<PathBuf> =
    PATH.read(|it| it.apart_from(&["url", "command", "catalog"], ONE_SERVER)?.path());
const TOKEN: Kind<Source> =
    SECRET.show(Show::Each(|token, _| Vec::from_iter((!token.is_blank()).then(|| "…".into()))));

options! {
    #[derive(clap::Args)]
    pub struct ServerOptions {
        /// The server's URL, a .py or .js file to run, or a .json list of servers [default: what the config names]
        #[arg(value_name = "TARGET")]
        pub target: Option<String> = TARGET.key("url").about("The server's address").input("target"),
        /// Run a server and speak to it over stdio. Every later word is part of the command
        #[arg(long, value_name = "COMMAND", num_args = 1.., allow_hyphen_values = true)]
        pub stdio: Option<Vec<OsString>> =
            STDIO.key("command").about("Starts a stdio server").input("command"),
        /// Judge saved listings, with no server (- is stdin)
        #[arg(long, value_name = "FILE")]
        pub catalog: Option<PathBuf> = CATALOG.key("catalog").input("catalog").repeated("--catalog"),
        /// Judge a file from --record again, with no server or registry (- is stdin)
        #[arg(long, value_name = "FILE", conflicts_with = "package")]
        pub replay: Option<PathBuf> = REPLAY.key("replay").repeated("--replay"),
        /// Where `stdio` runs, when a config gave it.
        #[arg(skip)]
        pub stdio_folder: Option<PathBuf>,
        /// Start the HTTP server with this command, and end it afterwards
        #[arg(long, value_name = "COMMAND", value_parser = Command::parse)]
        pub start: Option<Command> = START.key("start").input("start").repeated("--start"),
        /// Run this first, to make a fresh checkout runnable; no shell (repeatable)
        #[arg(long, value_name = "COMMAND", value_parser = Command::step)]
        pub build: Vec<Command> = BUILD.key("build").input("build").repeated("--build"),
        /// Give the server process a variable; a bare NAME passes on ours (repeatable)
        #[arg(long, value_name = "NAME[=VALUE]", value_parser = NamedValue::variable)]
        pub env: Vec<NamedValue> =
            VARIABLES.key("env").about("Variables for the server's process").repeated("--env"),
        /// Variables of ours that the server process and its build get too, if they are set
        #[arg(skip)]
        pub pass_env: Vec<String> = NAMES.key("pass_env"),
        /// Send a header to the server (repeatable)
        #[arg(long = "header", value_name = "'NAME: VALUE'", value_parser = NamedValue::header)]
        pub headers: Vec<NamedValue> = HEADERS.key("headers").repeated("--header"),
        /// Send a bearer token [default: $MCPSCORE_TOKEN]
        #[arg(long, value_name = "TOKEN", value_parser = literal)]
        pub token: Option<Source> = TOKEN.key("token").repeated("--token"),
        /// The user and group ids that a server process runs as. No flag or key sets them.
        #[arg(skip)]
        pub user: Option<(u32, u32)>,
        /// It then gets no credential that it does not name.
        #[arg(skip)]
        pub is_one_of_many: bool,
        #[command(flatten, next_help_heading = "Sign-in")]
        pub sign_in: SignInOptions,
    }
}

const GRANTS: [(&str, bool); 2] = [("authorization_code", true), ("client_credentials", false)];
/// Whether the grant is the one with a browser.
const GRANT: Kind<bool> =
    Kind::new(|text| values::one_of(text, GRANTS), || choice(GRANTS.map(|(name, _)| name)))
        .show(Show::Switch(|is_on| *is_on));
const OTHER_GRANT: Kind<bool> = GRANT.read(|it| Ok(!it.parse(|it| values::one_of(it, GRANTS))?));
const CLIENT_SECRET: Kind<Source> =
    SECRET.show(Show::Each(|secret, _| Vec::from_iter(secret.variable().map(Into::into))));
const PORT: Kind<u16> = scalar(values::port, || json!({"type": "integer"}));

options! {
    #[derive(clap::Args)]
    pub struct SignInOptions {
        /// Sign in with a browser, and audit with the token
        #[arg(long)]
        pub oauth: bool = GRANT.key("grant").repeated("--oauth"),
        /// Sign in with a client's id and secret, as in CI. Needs --client-id and --issuer
        #[arg(long, conflicts_with = "oauth")]
        pub client_credentials: bool =
            OTHER_GRANT.key("grant").about("How to sign in").repeated("--client-credentials"),
        /// A client that is already registered [default for --oauth: register one]
        #[arg(long, value_name = "ID", value_parser = values::not_blank)]
        pub client_id: Option<String> =
            text(values::not_blank).key("client_id").input("client-id").repeated("--client-id"),
        /// The variable that holds the client's secret [default: MCPSCORE_CLIENT_SECRET]
        #[arg(long = "client-secret-env", value_name = "NAME", value_parser = variable)]
        pub client_secret: Option<Source> =
            CLIENT_SECRET.key("client_secret").input("client-secret").repeated("--client-secret-env"),
        /// The only authorization server to use. A secret goes nowhere else
        #[arg(long, value_name = "URL", value_parser = values::issuer)]
        pub issuer: Option<String> =
            text(values::issuer).key("issuer").input("issuer").repeated("--issuer"),
        /// The scopes to ask for, with spaces between them [default: those that the server names]
        #[arg(long, value_name = "SCOPES")]
        pub scope: Option<String> = TEXT.key("scope").input("scope").repeated("--scope"),
        /// The port of http://127.0.0.1:PORT/callback [default: any free one]
        #[arg(long, value_name = "PORT", value_parser = values::port)]
        pub callback_port: Option<u16> = PORT.key("callback_port").repeated("--callback-port"),
    }
}

options! {
    #[derive(clap::Args)]
    pub struct LimitOptions {
        /// For one request
        #[arg(long, value_name = "S", value_parser = values::seconds)]
        pub timeout: Option<Duration> = SECONDS.key("timeout").repeated("--timeout"),
        /// For the first answer of a server that mcpscore starts
        #[arg(long, value_name = "S", value_parser = values::seconds)]
        pub startup_timeout: Option<Duration> =
            SECONDS.key("startup_timeout").repeated("--startup-timeout"),
        /// For the whole audit
        #[arg(long, value_name = "S", value_parser = values::seconds)]
        pub deadline: Option<Duration> = SECONDS.key("deadline").repeated("--deadline"),
    }
}

options! {
    #[derive(clap::Args)]
    pub struct SourceOptions {
        /// Look for definitions in this folder [default: the repository's root]
        #[arg(id = "source", long, value_name = "DIR")]
        pub folder: Option<PathBuf> = PATH.key("source").input("source").repeated("--source"),
    }
}

#[derive(Clone, PartialEq)]
pub struct Command {
    /// The program, then its arguments.
    pub words: Vec<OsString>,
    /// Ours, unless a config gave the command.
    pub folder: Option<PathBuf>,
}

impl Command {
    fn parse(text: &str) -> values::Parsed<Self> {
        Ok(Self { words: values::command(text)?, folder: None })
    }

    fn step(text: &str) -> values::Parsed<Self> {
        Self::parse(text)?.alone()
    }

    /// A program would take a shell's operator for an argument, and the rest would never run.
    fn alone(self) -> values::Parsed<Self> {
        match self.words.iter().any(|word| ["&&", "||", "|"].iter().any(|it| word == it)) {
            true => Err("no shell runs it, so give each command by itself".into()),
            false => Ok(self),
        }
    }
}

fn words() -> Value {
    json!({"anyOf": [string(), list_of(string())]})
}

/// A config's commands run in its folder.
fn folder_of(entry: &Entry) -> Option<PathBuf> {
    Some(entry.file.folder().to_owned()).filter(|folder| !folder.as_os_str().is_empty())
}

fn literal(text: &str) -> Result<Source, Infallible> {
    Ok(Source::Literal(text.into()))
}

fn variable(name: &str) -> Result<Source, Infallible> {
    Ok(Source::Variable(name.into()))
}

impl ServerOptions {
    pub fn is_offline(&self) -> bool {
        self.catalog.is_some() || self.replay.is_some()
    }

    pub fn is_live(&self) -> bool {
        self.target.is_some() || self.stdio.is_some()
    }

    pub fn names_a_server(&self) -> bool {
        self.is_live() || self.is_offline()
    }

    /// Whether each is a running server, and they differ in their URL or a command.
    pub fn moves_to(&self, new: &Self) -> bool {
        let [then, now] = [self, new].map(|it| {
            let start = it.start.as_ref().map(|start| (&start.words, &start.folder));
            (&it.target, &it.stdio, &it.stdio_folder, start)
        });
        self.is_live() && new.is_live() && then != now
    }

    /// Whether each names a server, and not the same one.
    pub(in crate::config) fn replaces(&self, lower: &Self) -> bool {
        let is_same =
            self.target == lower.target && self.stdio == lower.stdio && !self.is_offline();
        self.names_a_server() && lower.names_a_server() && !is_same
    }

    /// Nothing but what holds for any server of the run.
    pub(super) fn for_another_server(&self) -> Self {
        Self { user: self.user, ..Self::default() }
    }

    /// Takes out of `lower` what does not go with these options. Lists are joined.
    pub(super) fn displace(&mut self, lower: &mut Self) {
        // What was meant for one server, its credentials above all, never goes to another.
        if self.replaces(lower) {
            *lower = lower.for_another_server();
            return;
        }
        if self.names_a_server() {
            (lower.target, lower.stdio, lower.stdio_folder) = (None, None, None);
        }
        self.token.take_if(|token| token.is_blank());
        let has_header =
            |name: &str| self.headers.iter().any(|it| it.name.eq_ignore_ascii_case(name));
        let signs_in = self.sign_in.names_a_grant();
        lower.token.take_if(|_| signs_in);
        if self.token.is_some() || signs_in {
            lower.headers.retain(|header| !header.name.eq_ignore_ascii_case("authorization"));
        }
        lower.headers.retain(|header| !has_header(&header.name));
        if self.token.is_some() || has_header("authorization") {
            lower.sign_in = SignInOptions::default();
        }
        // A client is registered for one grant, so it does not carry over to the other.
        if signs_in && lower.sign_in.names_a_grant() && self.sign_in.oauth != lower.sign_in.oauth {
            let SignInOptions { issuer, scope, .. } = std::mem::take(&mut lower.sign_in);
            lower.sign_in = SignInOptions { issuer, scope, ..SignInOptions::default() };
        }
        self.headers.append(&mut lower.headers);
        self.env.splice(..0, lower.env.drain(..));
    }

    pub(super) fn read(table: &mut Table) -> Read<Self> {
        // An error lists the keys in the order in which they are first looked up.
        let [_, command, _] = ["url", "command", "start"].map(|key| table.entry(key));
        let keys = Self::read_keys(table)?;
        let sign_in = table.section("oauth", SignInOptions::read_keys)?;
        Ok(Self { stdio_folder: command.as_ref().and_then(folder_of), sign_in, ..keys })
    }
}

impl SignInOptions {
    pub fn names_a_grant(&self) -> bool {
        self.oauth || self.client_credentials
    }
}

impl From<LimitOptions> for Limits {
    fn from(LimitOptions { timeout, startup_timeout, deadline }: LimitOptions) -> Self {
        Self { timeout, startup_timeout, deadline }
    }
}

impl SourceOptions {
    /// A mistyped folder would otherwise cost every location in silence.
    pub fn checked(self) -> Result<Option<PathBuf>, Error> {
        match self.folder {
            Some(folder) if !folder.is_dir() => Err(Error::usage(
                format!("the source '{}' is not a folder", folder.display()),
                "Give --source, or `source` under [server], the folder with the server's code.",
            )),
            folder => Ok(folder),
        }
    }
}
