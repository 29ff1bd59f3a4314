//! The server to set up, as the arguments or a config name it.

use std::ffi::OsString;
use std::path::Path;

use super::project::{Folder, Server};
use super::{compiled, node, placeholders, python, search};
use crate::config::masking::credentials_in;
use crate::config::options::{LimitOptions, NamedValue, Source};
use crate::config::{ConfigFile, values};
use crate::support::Error;
use crate::text::Redactor;

const NAME_IT: &str = "Run this in the server's folder, or name the server: \
                       `mcpscore init URL` or `mcpscore init --stdio COMMAND`.";

const FOR_MANY: &str = "For a list, write the baseline with --write-baseline, and start from \
                        examples/workflows/fleet.yml in mcpscore's repository.";

#[derive(clap::Args)]
pub struct InitArguments {
    /// The server's URL, or a .py or .js file [default: the project in this folder]
    #[arg(value_name = "TARGET", conflicts_with = "stdio")]
    target: Option<String>,
    /// The command of a stdio server. Every later word is part of it
    #[arg(long, value_name = "COMMAND", num_args = 1.., allow_hyphen_values = true)]
    stdio: Option<Vec<String>>,
    /// The command that starts the HTTP server at TARGET
    #[arg(long, value_name = "COMMAND", requires = "target")]
    start: Option<String>,
    /// Give the server a variable; a bare NAME passes on yours, and a secret in CI (repeatable)
    #[arg(long, value_name = "NAME[=VALUE]", value_parser = NamedValue::variable)]
    env: Vec<NamedValue>,
    /// Make a fresh checkout runnable by this, in place of the recognised steps (repeatable)
    #[arg(long, value_name = "COMMAND")]
    build: Vec<String>,
    #[command(flatten)]
    limits: LimitOptions,
    /// Replace the config, the workflow and the baseline
    #[arg(long)]
    pub(super) force: bool,
    /// Also draft a security plan from the server's tools, and add it to the config
    #[arg(long)]
    pub(super) security: bool,
}

impl Server {
    /// The one that the arguments name, or else those that were found, likeliest first.
    pub fn all_of(arguments: InitArguments, folder: &Folder) -> Result<Vec<Self>, Error> {
        let InitArguments { target, stdio, start, env, build, limits, .. } = arguments;
        let is_given = target.is_some() || stdio.is_some();
        let start = start.as_deref().map(values::command).transpose().map_err(|expectation| {
            Error::usage(format!("bad --start: {expectation}"), "Quote it as for a shell.")
        })?;
        let mut servers = match (target, stdio) {
            (Some(url), _) if url.contains("://") => {
                vec![Self::named(Some(url), lossy(&start.unwrap_or_default()), folder)?]
            }
            (Some(_), _) if start.is_some() => {
                return Err(Error::usage("--start needs a URL as the target", NAME_IT));
            }
            (Some(script), _) => vec![Self::named(None, script_command(&script, folder)?, folder)?],
            (None, Some(command)) => vec![Self::named(None, command, folder)?],
            (None, None) => search::servers(folder)?,
        };
        for server in &mut servers {
            server.env.extend(env.clone());
            (server.is_given, server.limits) = (is_given, limits.clone());
            if !build.is_empty() {
                (server.toolchain.prepare, server.toolchain.is_given) = (build.clone(), true);
            }
        }
        if servers.is_empty() {
            return Err(Error::usage("found no server in this folder or below", NAME_IT));
        }
        Ok(servers)
    }

    /// The server of a config that stays as it is.
    pub fn of_config(
        config: &ConfigFile,
        arguments: &InitArguments,
        folder: &Folder,
    ) -> Result<Self, Error> {
        if config.options.fleet.names_servers() {
            let cause =
                format!("{} lists many servers, and init sets up one", config.path.display());
            return Err(Error::usage(cause, FOR_MANY));
        }
        let options = &config.options.server;
        let start = options.start.as_ref().map(|command| &command.words);
        let command = options.stdio.as_ref().or(start).map(|words| lossy(words));
        let names_another = (arguments.stdio.is_some() && arguments.stdio != command)
            || (arguments.target.as_ref()).is_some_and(|target| {
                options.target.as_ref() != Some(target)
                    && !command.iter().flatten().any(|word| *word == portable(target))
            });
        if names_another || (options.target.is_none() && command.is_none()) {
            return Err(Error::usage(
                format!("{} is kept, and does not name this server", config.path.display()),
                "Give its `command` or `url` in the config's `server` table, then run \
                 `mcpscore init` again.",
            ));
        }
        let server = Self::named(options.target.clone(), command.unwrap_or_default(), folder)?;
        let by_variable = options.headers.iter().map(|header| &header.source).chain(&options.token);
        let credentials =
            by_variable.map(|source| NamedValue { name: String::new(), source: source.clone() });
        Ok(Self { env: options.env.iter().cloned().chain(credentials).collect(), ..server })
    }

    /// The program decides the toolchain, and else the project in the folder does.
    fn named(url: Option<String>, command: Vec<String>, folder: &Folder) -> Result<Self, Error> {
        let Some(program) = command.first() else { return Ok(Self { url, ..Self::default() }) };
        let name = Path::new(program).file_stem().unwrap_or_default().to_string_lossy();
        let mut project = match name.trim_end_matches(|c: char| c.is_ascii_digit()) {
            "node" | "npm" | "npx" | "pnpm" | "yarn" | "bun" | "tsx" => node::project(folder)?,
            "uv" | "uvx" => python::project(folder, true)?,
            "python" | "poetry" => python::project(folder, false)?,
            "go" => compiled::go(folder),
            "cargo" => compiled::rust()?,
            _ => search::projects(folder)?.into_iter().next().unwrap_or_default(),
        };
        project.toolchain.is_in_image &= url.is_none() && name == "node";
        let command = command.iter().map(|word| portable(word)).collect();
        Ok(Self { url, command, env: Vec::new(), ..project })
    }

    /// A config is committed. A command that was found holds only what the project has published.
    pub fn refuse_credentials(&self, redactor: &Redactor) -> Result<(), Error> {
        let literals = self.env.iter().filter_map(|variable| match &variable.source {
            Source::Literal(value) => Some((variable.name.as_str(), value.as_str())),
            Source::Variable(_) => None,
        });
        let literals =
            Vec::from_iter(literals.filter(|(_, value)| !placeholders::is_stand_in(value)));
        let command = if self.is_given { &self.command[..] } else { &[] };
        let words = Vec::from_iter(command.iter().chain(&self.url).map(String::as_str));
        let place = match credentials_in(&words, &literals, redactor).first().copied() {
            None => return Ok(()),
            Some(at) if at < command.len() => format!("word {} of the command", at + 1),
            Some(at) if at < words.len() => "the URL".to_owned(),
            Some(at) => format!("the variable {}", literals[at - words.len()].0),
        };
        Err(Error::usage(
            format!("{place} looks like a credential, so nothing was written"),
            "Put a token in MCPSCORE_TOKEN, or pass a variable on by name with --env NAME.",
        ))
    }
}

fn script_command(script: &str, folder: &Folder) -> Result<Vec<String>, Error> {
    let mut command = match Path::new(script).extension().and_then(|end| end.to_str()) {
        Some("py") => python::interpreter(folder)?,
        Some("js" | "mjs" | "cjs") => vec!["node".to_owned()],
        Some("json" | "jsonc") => {
            return Err(Error::usage("init sets up one server, not a client's list", FOR_MANY));
        }
        _ => return Err(Error::usage("the target is not a URL, a .py or a .js file", NAME_IT)),
    };
    command.push(script.to_owned());
    Ok(command)
}

/// An absolute path into this folder exists on no other machine.
fn portable(word: &str) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    match Path::new(word).strip_prefix(&here) {
        Ok(inside) if here.is_absolute() => {
            format!("./{}", inside.to_string_lossy().replace('\\', "/"))
        }
        _ => word.to_owned(),
    }
}

fn lossy(words: &[OsString]) -> Vec<String> {
    words.iter().map(|word| word.to_string_lossy().into_owned()).collect()
}
