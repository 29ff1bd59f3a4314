//! `mcpscore init`: a config and a workflow for the server in the working directory.

mod compiled;
mod node;
mod project;
mod python;
mod security;
mod server;
mod texts;

pub use server::InitArguments;

use std::path::Path;

use crate::app;
use crate::config::file::FILE_NAMES;
use crate::config::settings::Format;
use crate::config::{ConfigFile, Options, Settings, Variables};
use crate::evidence::Evidence;
use crate::gate::Baseline;
use crate::support::files::{self, Destination};
use crate::support::{Console, Error, Exit};
use project::{Folder, Server};

const COMMIT: &str = "run `mcpscore` to see the findings, and commit these files.";
const AGAIN: &str = "run `mcpscore init` again to write the baseline. Its gates fail until then.";

/// Writes whichever of its files is missing, so a second run finishes the first.
pub async fn run(arguments: InitArguments, console: &Console) -> Result<Exit, Error> {
    let folder = Folder::current().await?;
    let wants_plan = arguments.security;
    // A new `mcpscore.toml` would hide a `[tool.mcpscore]` table, which is as good as overwriting it.
    let (mut config, server, new_text) = match ConfigFile::first_of(FILE_NAMES.map(Into::into))? {
        Some(config) => {
            let server = Server::of_config(&config, &arguments, &folder)?;
            (config, server, None)
        }
        None => {
            let server = Server::of(arguments, &folder)?;
            let text = texts::config(&server, server.has_base(&folder));
            let config = ConfigFile::parse(Path::new(FILE_NAMES[0]), text.as_bytes())?;
            (config.unwrap_or_default(), server, Some(text))
        }
    };
    let variables = Variables::of_process();
    let options = if wants_plan { without_calls() } else { Options::default() };
    let settings = Settings::new(options, Some(&config), &variables, console)?;
    let workflow_path = texts::workflow_path(&folder)?;
    match new_text {
        Some(text) => {
            server.refuse_credentials(console.redactor())?;
            create(&config.path, &text, console)?;
        }
        None if wants_plan => {}
        None => tell("Kept", &config.path, console)?,
    }
    if wants_plan {
        config = add_plan(config, console).await?;
    }
    let had_workflow = exists(&workflow_path);
    create(&workflow_path, &texts::workflow(&server, &folder, &config, wants_plan), console)?;
    if wants_plan && had_workflow {
        describe_step(&config, console)?;
    }
    let next_step = write_baseline(&settings, &server, console).await?;
    say(&format!("Next: {next_step}"), console)?;
    Ok(Exit::Passed)
}

/// The config with its plan. One that has a plan already is kept as it is.
async fn add_plan(config: ConfigFile, console: &Console) -> Result<ConfigFile, Error> {
    let path = config.path.clone();
    if config.options.security.table.is_some() {
        return tell("Kept the security plan in", &path, console).map(|()| config);
    }
    let evidence = catalog(&config, console).await?;
    let table =
        if path.ends_with("pyproject.toml") { "tool.mcpscore.security" } else { "security" };
    let (keys, tables) = security::draft(table, &evidence, console.redactor());
    let before = files::read(&path, "config")?;
    let Some((text, config)) =
        security::added(&path, &before, &format!("[{table}]"), &keys, &tables)
    else {
        format!("[{table}]\n{keys}{tables}").lines().try_for_each(|line| say(line, console))?;
        let cause = format!("{} is written in a way that cannot be added to", path.display());
        return Err(Error::usage(cause, "It is unchanged. Work the draft above into it."));
    };
    Destination::File(path.clone()).write(&text)?;
    tell("Added a security plan to", &path, console).map(|()| config)
}

/// Options under which no tool is called, whatever the config enables.
fn without_calls() -> Options {
    let mut options = Options::default();
    (options.smoke.enabled, options.security.enabled) = (Some(false), Some(false));
    options
}

async fn catalog(config: &ConfigFile, console: &Console) -> Result<Evidence, Error> {
    let settings = Settings::new(without_calls(), Some(config), &Variables::of_process(), console)?;
    let evidence = app::evidence(&settings, console).await?;
    evidence.filter(|seen| !seen.is_partial() && !seen.tools().is_incomplete()).ok_or_else(|| {
        let next_step = "Set MCPSCORE_TOKEN to a token with full access, then run \
                         `mcpscore init --security` again.";
        Error::new(Exit::Unreachable, "the server's tools could not be listed", next_step)
    })
}

/// For a workflow that is kept, and so may lack the plan.
fn describe_step(config: &ConfigFile, console: &Console) -> Result<(), Error> {
    let mut line =
        "In the workflow, the mcpscore step needs `security: true` under `with:`".to_owned();
    let names: Vec<&str> = config.options.security.variables().collect();
    if !names.is_empty() {
        line += &format!(", and {} from secrets under `env:`", names.join(", "));
    }
    say(&(line + "."), console)
}

/// The first audit becomes the baseline. Returns what the user does next.
/// A server that cannot start yet is no error.
async fn write_baseline(
    settings: &Settings,
    server: &Server,
    console: &Console,
) -> Result<String, Error> {
    if settings.against.is_some() {
        let outcome = app::run(settings, &Baseline::NotAsked, console).await;
        outcome.error().into_iter().for_each(|error| console.caution(error));
        let Some(report) = outcome.reports().next() else {
            return Ok("correct [server] in the config until `mcpscore` runs.".to_owned());
        };
        say(&format!("The server scores {}%.", report.main_score().percentage()), console)?;
        return Ok(COMMIT.to_owned());
    }
    let Some(path) = &settings.baseline else {
        return Ok(
            "to gate on changes, set `against` or `path` under [baseline] in the config, and run \
                   `mcpscore init` again."
                .to_owned(),
        );
    };
    if exists(path) {
        return tell("Kept", path, console).map(|()| COMMIT.to_owned());
    }
    let outcome = app::run(settings, &Baseline::NotAsked, console).await;
    match outcome.reports().next() {
        Some(report) if report.partial => {
            console.warn("no baseline was written, because the audit was partial");
            Ok(format!("set MCPSCORE_TOKEN to a token that the server accepts, then {AGAIN}"))
        }
        Some(report) => {
            let text = outcome.render(Format::Baseline, console.redactor()).unwrap_or_default();
            create(path, &text, console)?;
            say(&format!("The server scores {}%.", report.main_score().percentage()), console)?;
            Ok(COMMIT.to_owned())
        }
        None => {
            outcome.error().into_iter().for_each(|error| console.caution(error));
            Ok(match server.toolchain.prepare.join(" && ").as_str() {
                "" => format!("check that the server runs as the config says, then {AGAIN}"),
                prepare => format!("run `{prepare}`, check the config's [server], then {AGAIN}"),
            })
        }
    }
}

/// A broken link counts.
fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn create(path: &Path, content: &str, console: &Console) -> Result<(), Error> {
    tell(if files::create_new(path, content)? { "Wrote" } else { "Kept" }, path, console)
}

fn tell(verb: &str, path: &Path, console: &Console) -> Result<(), Error> {
    say(&format!("{verb} {}", path.display()), console)
}

fn say(line: &str, console: &Console) -> Result<(), Error> {
    Destination::Stdout.write(&format!("{}\n", console.redactor().text(line).terminal()))
}
