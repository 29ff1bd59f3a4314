//! `mcpscore init`: a config and a workflow for the server in the working directory.

mod compiled;
mod hints;
mod last_words;
mod node;
mod placeholders;
mod prettier;
mod project;
mod proof;
mod python;
mod search;
mod security;
mod server;
mod subfolders;
mod texts;
mod ways;

pub use server::InitArguments;

use std::path::Path;

use crate::app::{self, Outcome};
use crate::config::file::FILE_NAMES;
use crate::config::settings::Format;
use crate::config::{ConfigFile, Options, Settings, Variables};
use crate::evidence::Evidence;
use crate::gate::Baseline;
use crate::support::files::{self, Destination};
use crate::support::{Console, Error, Exit};
use project::{Folder, Server};

const COMMIT: &str =
    "commit these files. `mcpscore` then gates each change, and --verbose shows today's findings.";
/// Each may need an installation and a build.
const MOST_PROJECTS: usize = 3;

/// Writes whichever of its files is missing, so a second run finishes the first.
pub async fn run(arguments: InitArguments, console: &Console) -> Result<Exit, Error> {
    let folder = Folder::current().await?;
    let (wants_plan, force) = (arguments.security, arguments.force);
    let workflow_path = texts::workflow_path(&folder)?;
    // A new `mcpscore.toml` would hide a `[tool.mcpscore]` table, which is as good as overwriting it.
    let kept = if force { None } else { ConfigFile::first_of(FILE_NAMES.map(Into::into))? };
    let (mut config, server, audited) = match kept {
        Some(config) => {
            let server = Server::of_config(&config, &arguments, &folder)?;
            let settings = settings(&config, console)?;
            if !wants_plan {
                tell("Kept", &config.path, console)?;
            }
            let is_done =
                settings.against.is_none() && settings.baseline.as_deref().is_none_or(exists);
            let audited = if is_done {
                None
            } else {
                Some(app::run(&settings, &Baseline::NotAsked, console).await)
            };
            (config, server, audited)
        }
        None => {
            let (server, audited) =
                first_working(Server::all_of(arguments, &folder)?, &folder, console).await?;
            // The address may have come from the server itself.
            let (text, config) = safe_config_of(&server, &folder, console)?;
            write(&config.path, &text, force, console)?;
            (config, server, Some(audited))
        }
    };
    let has_report = audited.as_ref().is_none_or(|it| it.error().is_none());
    if wants_plan && has_report {
        config = add_plan(config, console).await?;
    }
    let keeps_workflow = exists(&workflow_path) && !force;
    write(&workflow_path, &texts::workflow(&server, &folder, &config, wants_plan), force, console)?;
    if wants_plan && keeps_workflow {
        describe_step(&config, console)?;
    }
    conclude(audited, &config, &server, force, console)
}

fn settings(config: &ConfigFile, console: &Console) -> Result<Settings, Error> {
    Settings::new(without_calls(), Some(config), &Variables::of_process(), console)
}

fn safe_config_of(
    server: &Server,
    folder: &Folder,
    console: &Console,
) -> Result<(String, ConfigFile), Error> {
    let (text, config) = proof::config_of(server, folder)?;
    // Reading the settings teaches the redactor what is secret.
    settings(&config, console)?;
    server.refuse_credentials(console.redactor()).map(|()| (text, config))
}

/// With its audit. If none works, the likeliest with its error, for the user to correct.
async fn first_working(
    projects: Vec<Server>,
    folder: &Folder,
    console: &Console,
) -> Result<(Server, Outcome), Error> {
    let mut failure = None;
    for mut project in projects.iter().take(MOST_PROJECTS).cloned() {
        for place in [".", &project.folder] {
            hints::hide_local_secrets(place, console.redactor());
        }
        safe_config_of(&project, folder, console)?;
        let mut server = match Box::pin(proof::working(&mut project, folder, console)).await {
            Ok(server) => server,
            Err(error) => {
                if projects.len() > 1 && !project.folder.is_empty() {
                    let cause = error.cause(console.redactor());
                    console.warn(&format!(
                        "{} is passed over: {}",
                        project.folder,
                        cause.unescaped()
                    ));
                }
                failure.get_or_insert((project, Outcome::of(Err(error))));
                continue;
            }
        };
        name_the_others(&server, &projects, console)?;
        if server.refuses_resources {
            console.warn(
                "resources/list fails, so resources are not gated. If it needs a real service, \
                 pass that on: `mcpscore init --force --env NAME`",
            );
        }
        loop {
            let mut settings = settings(&proof::config_of(&server, folder)?.1, console)?;
            settings.build.clear();
            let outcome = app::run(&settings, &Baseline::NotAsked, console).await;
            match outcome.error().filter(|_| server.is_published) {
                Some(error) => console.warn(&format!(
                    "`package` is left out: {}",
                    error.cause(console.redactor()).unescaped()
                )),
                None => return Ok((server, outcome)),
            }
            server.is_published = false;
        }
    }
    failure.ok_or_else(|| {
        Error::usage("found no server", "Name it, as in `mcpscore init --stdio COMMAND`.")
    })
}

fn name_the_others(chosen: &Server, all: &[Server], console: &Console) -> Result<(), Error> {
    let mut others = Vec::from_iter(all.iter().map(|it| &it.folder));
    others.retain(|it| {
        !(it.is_empty() || it.contains("client") || chosen.toolchain.builds_on.contains(it))
            && **it != chosen.folder
    });
    if others.is_empty() {
        return Ok(());
    }
    let folder = if chosen.folder.is_empty() { "this folder" } else { &chosen.folder };
    let some = Vec::from_iter(others.iter().take(5).map(|it| it.as_str())).join(", ");
    let count = others.len() + 1;
    say(
        &format!(
            "Chose {folder}, of {count} servers. For another, run `mcpscore init` in its folder, such as {some}"
        ),
        console,
    )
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

/// The first audit becomes the baseline, where one is kept. Ends with what the user does next.
fn conclude(
    audited: Option<Outcome>,
    config: &ConfigFile,
    server: &Server,
    force: bool,
    console: &Console,
) -> Result<Exit, Error> {
    let (baseline, next) =
        (&config.options.baseline, |step: &str| say(&format!("Next: {step}"), console));
    let Some(outcome) = audited else {
        match &baseline.path {
            Some(path) => tell("Kept", path, console).and(next(COMMIT))?,
            None => {
                next("to gate on changes, set `against` or `path` under [baseline] in the config.")?
            }
        }
        return Ok(Exit::Passed);
    };
    let Some(report) = outcome.reports().next() else {
        outcome.error().into_iter().for_each(|error| console.error(error));
        let prepare = server.toolchain.prepare.join(" && ");
        let step = match prepare.is_empty() || !config.options.server.build.is_empty() {
            true => "mend that and run `mcpscore init --force`, or correct [server] in the config \
                     and run `mcpscore init` again."
                .to_owned(),
            false => format!("run `{prepare}`, then `mcpscore init --force`."),
        };
        return next(&step).map(|()| outcome.exit());
    };
    if report.partial {
        console.warn("the audit was partial, so there is nothing to gate on");
        let step = "set MCPSCORE_TOKEN to a token that the server accepts, then run `mcpscore init` again.";
        return next(step).map(|()| Exit::Unreachable);
    }
    if let Some(list) = report.unread_lists().next() {
        console.warn(&format!("{} fails, so the gate would fail every change", list.method()));
        let step = "run `mcpscore` to see its answer. If it needs a real service, pass that on: \
                    `mcpscore init --force --env NAME`.";
        return next(step).map(|()| Exit::Unreachable);
    }
    if let Some(path) = &baseline.path {
        write(
            path,
            &outcome.render(Format::Baseline, console.redactor()).unwrap_or_default(),
            force,
            console,
        )?;
        if let Some(changed) = prettier::ignore(path)? {
            tell("Added the baseline to", changed, console)?;
        }
    }
    say(&format!("The server scores {}%.", report.main_score().percentage()), console)?;
    next(COMMIT).map(|()| Exit::Passed)
}

/// A broken link counts.
fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn write(path: &Path, content: &str, force: bool, console: &Console) -> Result<(), Error> {
    if force && exists(path) {
        Destination::File(path.into()).write(content)?;
        return tell("Replaced", path, console);
    }
    tell(if files::create_new(path, content)? { "Wrote" } else { "Kept" }, path, console)
}

fn tell(verb: &str, path: &Path, console: &Console) -> Result<(), Error> {
    say(&format!("{verb} {}", path.display()), console)
}

fn say(line: &str, console: &Console) -> Result<(), Error> {
    Destination::Stdout.write(&format!("{}\n", console.redactor().text(line).terminal()))
}
