//! Runs each likely way to start a server, until one lists something.

use std::collections::VecDeque;
use std::path::Path;
use std::time::{Duration, Instant};

use super::last_words::{announced, asked_for, cannot_load, options_asked_for};
use super::project::{Folder, Server};
use super::texts;
use crate::app;
use crate::config::file::FILE_NAMES;
use crate::config::{ConfigFile, Options, Settings, Variables};
use crate::evidence::Evidence;
use crate::spec::ListKind;
use crate::support::{Console, Error, Exit};

const MOST_TRIES: usize = 25;
/// A server that listens on a port says nothing on stdout, and is waited for.
const PATIENCE: Duration = Duration::from_secs(15);
/// For a second try of the likeliest way that was too slow.
const LONG_PATIENCE: Duration = Duration::from_secs(120);
const PATIENCE_WITH_A_COMPILER: Duration = Duration::from_secs(90);

/// A way that works, and how many items it lists.
type Working = (Server, usize);

enum Failure {
    /// It started, so no other argument will help.
    ListHangs(Error),
    Other(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

pub(super) fn config_of(server: &Server, folder: &Folder) -> Result<(String, ConfigFile), Error> {
    let text = texts::config(server, server.has_base(folder));
    let config = ConfigFile::parse(Path::new(FILE_NAMES[0]), text.as_bytes())?;
    Ok((text, config.unwrap_or_default()))
}

/// The error is that of the first way, which is the one that the project itself names. `project`
/// then becomes that way, with the variables that it asked for.
pub(super) async fn working(
    project: &mut Server,
    folder: &Folder,
    console: &Console,
) -> Result<Server, Error> {
    if let Err(error) = build(project, folder, console).await {
        let Some(lenient) = project.despite_the_lock() else { return Err(error) };
        build(&lenient, folder, console).await.map_err(|_| error)?;
        console.warn("the lock file does not install as it is, so `build` does not insist on it");
        *project = lenient;
    }
    let mut tried = first_to_work(project.ways(), folder, console).await;
    if tried.as_ref().is_err_and(|failure| cannot_load(&output_of(&failure.1, console)))
        && let Some(updating) = project.with_a_new_lock()
        && build(&updating, folder, console).await.is_ok()
    {
        console.warn("uv.lock lacked a dependency, so `build` has updated it");
        *project = updating;
        tried = first_to_work(project.ways(), folder, console).await;
    }
    let (failed, error) = match tried {
        Ok(way) => return Ok(without_needless_guesses(way, project, folder, console).await),
        Err(failure) => *failure,
    };
    // Last, since another entry point may register only some of the tools.
    let others = project.other_commands.iter().filter(|_| !project.is_given).cloned();
    let others = others.map(|command| Server { command, url: None, ..failed.clone() });
    let other = first_to_work(others.collect(), folder, console).await;
    *project = failed;
    other.map(|(way, _)| way).map_err(|_| error)
}

/// A README also names the variables of other programs. Those stay that add to what is listed.
async fn without_needless_guesses(
    (mut way, items): Working,
    project: &Server,
    folder: &Folder,
    console: &Console,
) -> Server {
    let mut guessed = Vec::from_iter(way.env.iter().map(|it| it.name.clone()));
    guessed.retain(|name| {
        project.hints.mentioned.contains(name)
            && !project.hints.required.contains(name)
            && project.env.iter().all(|given| given.name != *name)
    });
    for name in guessed.iter().rev().take(MOST_TRIES) {
        let mut fewer = way.clone();
        fewer.env.retain(|it| it.name != *name);
        match attempt(&fewer, PATIENCE, folder, console).await {
            Ok((fewer, listed)) if listed >= items => way = fewer,
            _ => {}
        }
    }
    way
}

/// Else the first that failed for more than a missing variable.
async fn first_to_work(
    mut ways: VecDeque<Server>,
    folder: &Folder,
    console: &Console,
) -> Result<Working, Box<(Server, Error)>> {
    let key_of = |way: &Server| (way.url.clone(), way.command.clone(), way.env.len());
    let mut tried = Vec::new();
    let (mut first_failure, mut first_slow, mut listens) = (None, None, false);
    while let Some(way) = ways.pop_front().filter(|_| tried.len() < MOST_TRIES) {
        if tried.contains(&key_of(&way)) {
            continue;
        }
        let compiles = way.toolchain.starts_slowly && tried.is_empty();
        let usual = if compiles { PATIENCE_WITH_A_COMPILER } else { PATIENCE };
        let patience = way.limits.startup_timeout.unwrap_or(usual);
        tried.push(key_of(&way));
        let began = Instant::now();
        let error = match attempt(&way, patience, folder, console).await {
            Ok(working) => {
                // A first start can be slow for cold caches alone, and then no guess was needed.
                if let Some(slow) = first_slow.filter(|slow: &Server| slow.url == way.url)
                    && let Ok(slow) = attempt(&slow, PATIENCE, folder, console).await
                {
                    return Ok(slow);
                }
                return Ok(working);
            }
            Err(Failure::ListHangs(error)) => return Err(Box::new((way, error))),
            Err(Failure::Other(error)) => error,
        };
        let output = output_of(&error, console);
        let better = way.with_placeholders(&asked_for(&output));
        if let Some(better) = better.filter(|it| !tried.contains(&key_of(it))) {
            // Whatever else is tried will need them too.
            for other in &mut ways {
                *other = other.with_placeholders(&asked_for(&output)).unwrap_or(other.clone());
            }
            ways.push_front(better);
            (first_failure, first_slow) = (None, None);
            continue;
        }
        if cannot_load(&output) {
            let is_variant = |it: &Server| it.command.starts_with(&way.command);
            // Another transport may load other modules.
            ways.retain(|it| !is_variant(it) || it.command.concat().contains("stdio"));
        }
        // One that has ended may only have named the address of its database.
        let lived_on = !way.is_given && began.elapsed() >= patience;
        let may_listen = lived_on && way.url.is_none();
        let elsewhere = if may_listen { announced(&output) } else { vec![] };
        let in_prose = way.hints.urls_in_prose.iter().filter(|_| may_listen).take(2);
        if elsewhere.is_empty() {
            let mut next = Vec::from_iter(in_prose.map(|url| way.listening_at(url)));
            let options = options_asked_for(&output);
            if !way.is_given && options.first().is_some_and(|flag| !way.command.contains(flag)) {
                // A README knows better what such an option takes.
                let is_example = |it: &Server| it.command.concat().contains(&options[0]);
                next.extend(ways.iter().filter(|it| is_example(it)).cloned());
                next.push(way.with_arguments(&options));
            }
            ways = next.into_iter().chain(ways).collect();
            if lived_on && way.limits.startup_timeout.is_none() {
                first_slow.get_or_insert(way.clone());
            }
            first_failure.get_or_insert((way, error));
        } else if !std::mem::replace(&mut listens, true) {
            // Any other way would listen too, and be waited for.
            ways.retain(|other| {
                other.env.len() > way.env.len()
                    || other.command.iter().any(|it| it.contains("stdio"))
            });
            let listening = elsewhere.iter().chain(in_prose).map(|url| way.listening_at(url));
            ways = listening.chain(ways).collect();
        }
    }
    if let Some(mut way) = first_slow {
        way.limits.startup_timeout = (!way.toolchain.starts_slowly).then_some(LONG_PATIENCE);
        if let Ok(working) = attempt(&way, LONG_PATIENCE, folder, console).await {
            return Ok(working);
        }
    }
    let untried = || (Server::default(), Error::new(Exit::Unreachable, "there is no command", ""));
    Err(Box::new(first_failure.unwrap_or_else(untried)))
}

fn output_of(error: &Error, console: &Console) -> String {
    let lines = error.excerpt(console.redactor());
    Vec::from_iter(lines.iter().map(|line| line.unescaped())).join("\n")
}

async fn build(project: &Server, folder: &Folder, console: &Console) -> Result<(), Error> {
    let (config, variables) = (config_of(project, folder)?.1, Variables::of_process());
    let settings = Settings::new(Options::default(), Some(&config), &variables, console)?;
    app::build::checkout(&settings, console).await
}

async fn attempt(
    way: &Server,
    patience: Duration,
    folder: &Folder,
    console: &Console,
) -> Result<Working, Failure> {
    let mut options = Options::default();
    options.limits.startup_timeout =
        way.limits.startup_timeout.or((!way.is_given).then_some(patience));
    let (_, config) = config_of(&Server { is_published: false, ..way.clone() }, folder)?;
    let mut settings = Settings::new(options, Some(&config), &Variables::of_process(), console)?;
    settings.build.clear();
    // The audit that follows gives the warnings.
    let (quiet, command) = (console.without_warnings(), way.command.join(" "));
    let at = way.url.as_ref().map(|url| format!(" at {url}")).unwrap_or_default();
    let evidence = app::evidence(&settings, &quiet);
    let evidence = console.during(&format!("Trying {command}{at}"), evidence).await?;
    let failed = |how: &str, next_step| {
        Error::new(Exit::Unreachable, format!("the server starts, but {how}"), next_step)
    };
    let (seen, is_partial) =
        (evidence.as_ref(), evidence.as_ref().is_some_and(Evidence::is_partial));
    let counts = |it: &Evidence| ListKind::ALL.map(|list| it.catalog(list).seen().len());
    let items = seen.into_iter().flat_map(counts).sum();
    Err(match seen.map(Evidence::tools) {
        _ if is_partial && !way.is_given => {
            failed("asks to sign in", "Set MCPSCORE_TOKEN to a token that it accepts.").into()
        }
        _ if is_partial || items > 0 => {
            let refuses_resources =
                seen.is_some_and(|it| it.resources().is_refused() || it.templates().is_refused());
            return Ok((Server { refuses_resources, ..way.clone() }, items));
        }
        Some(tools) if tools.timed_out() => Failure::ListHangs(failed(
            "does not answer tools/list",
            "See what its handler waits for. If it is only slow, raise --timeout.",
        )),
        Some(tools) if tools.is_incomplete() => failed(
            "tools/list fails",
            "Run `mcpscore` to see its answer. It may need a real key, by --env NAME.",
        )
        .into(),
        _ => failed(
            "lists no tool, prompt or resource",
            "Give it the variables or arguments with which it registers them.",
        )
        .into(),
    })
}
