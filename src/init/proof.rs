//! Runs each likely way to start a server, until one lists something.

use std::collections::VecDeque;
use std::path::Path;
use std::time::{Duration, Instant};

use super::hints::{announced, asked_for, is_credential, placeholder_of};
use super::project::{Folder, Server, words};
use super::texts;
use crate::app;
use crate::config::file::FILE_NAMES;
use crate::config::{ConfigFile, Options, Settings, Variables};
use crate::evidence::Evidence;
use crate::spec::ListKind;
use crate::support::{Console, Error, Exit};

const MOST_TRIES: usize = 20;
/// A server that listens on a port says nothing on stdout, and is waited for.
const PATIENCE: Duration = Duration::from_secs(15);
/// For a second try of the likeliest way that was too slow.
const LONG_PATIENCE: Duration = Duration::from_secs(120);
const PATIENCE_WITH_A_COMPILER: Duration = Duration::from_secs(90);
const USUAL_ARGUMENTS: [&str; 6] = ["stdio", "--stdio", "--transport stdio", "mcp", "serve", "."];
/// What takes the place of an install that a stale lock file stops. None rewrites that file.
const DESPITE_THE_LOCK: [(&str, &str, &str); 5] = [
    ("npm", "ci", "install --no-save"),
    ("pnpm", "--frozen-lockfile", "--no-lockfile"),
    ("yarn", "--frozen-lockfile", "--pure-lockfile"),
    ("bun", "--frozen-lockfile", "--no-save"),
    ("uv", "--locked", "--frozen"),
];

/// A way that works, and how many items it lists.
type Working = (Server, usize);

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
    let (failed, error) = match first_to_work(ways(project), folder, console).await {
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
        if attempt(&fewer, PATIENCE, folder, console).await.is_ok_and(|listed| listed >= items) {
            way = fewer;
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
    let mut tried = Vec::new();
    let (mut first_failure, mut first_slow, mut listens) = (None, None, false);
    while let Some(way) = ways.pop_front().filter(|_| tried.len() < MOST_TRIES) {
        let key = (way.url.clone(), way.command.clone(), way.env.len());
        if tried.contains(&key) {
            continue;
        }
        let compiles = way.toolchain.starts_slowly && tried.is_empty();
        let usual = if compiles { PATIENCE_WITH_A_COMPILER } else { PATIENCE };
        let patience = way.limits.startup_timeout.unwrap_or(usual);
        tried.push(key);
        let began = Instant::now();
        let error = match attempt(&way, patience, folder, console).await {
            Ok(items) => {
                // A first start can be slow for cold caches alone, and then no guess was needed.
                if let Some(slow) = first_slow.filter(|slow: &Server| slow.url == way.url)
                    && let Ok(items) = attempt(&slow, PATIENCE, folder, console).await
                {
                    return Ok((slow, items));
                }
                return Ok((way, items));
            }
            Err(error) => error,
        };
        let lines = error.excerpt(console.redactor());
        let output = Vec::from_iter(lines.iter().map(|line| line.unescaped())).join("\n");
        if let Some(better) = way.with_placeholders(&asked_for(&output)) {
            // Whatever else is tried will need them too.
            for other in &mut ways {
                *other = other.with_placeholders(&asked_for(&output)).unwrap_or(other.clone());
            }
            ways.push_front(better);
            (first_failure, first_slow) = (None, None);
            continue;
        }
        // One that has ended may only have named the address of its database.
        let lived_on = !way.is_given && began.elapsed() >= patience;
        let elsewhere = if lived_on && way.url.is_none() { announced(&output) } else { vec![] };
        if elsewhere.is_empty() {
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
            let listening =
                elsewhere.into_iter().map(|url| Server { url: Some(url), ..way.clone() });
            ways = listening.chain(ways).collect();
        }
    }
    if let Some(mut way) = first_slow {
        way.limits.startup_timeout = (!way.toolchain.starts_slowly).then_some(LONG_PATIENCE);
        if let Ok(items) = attempt(&way, LONG_PATIENCE, folder, console).await {
            return Ok((way, items));
        }
    }
    let untried = || (Server::default(), Error::new(Exit::Unreachable, "there is no command", ""));
    Err(Box::new(first_failure.unwrap_or_else(untried)))
}

async fn build(project: &Server, folder: &Folder, console: &Console) -> Result<(), Error> {
    let (config, variables) = (config_of(project, folder)?.1, Variables::of_process());
    let settings = Settings::new(Options::default(), Some(&config), &variables, console)?;
    app::build::checkout(&settings, console).await
}

/// Likeliest first. What the user gave gets placeholders, and no other change.
fn ways(project: &Server) -> VecDeque<Server> {
    let (hints, base) = (&project.hints, project.with_placeholders(&project.hints.required));
    let base = base.unwrap_or_else(|| project.clone());
    if project.is_given {
        return [base].into();
    }
    let running = |command: Vec<String>| Server { command, ..base.clone() };
    // npm would take them for its own.
    let lead = words(if base.command.first().is_some_and(|it| it == "npm" || it == "cargo") {
        "--"
    } else {
        ""
    });
    let with = |more: &[String]| running([&base.command[..], &lead, more].concat());
    let listening = Vec::from_iter(
        hints.urls.iter().take(3).map(|url| Server { url: Some(url.clone()), ..base.clone() }),
    );
    let mut over_stdio = Vec::from_iter(hints.commands.iter().cloned().map(running));
    if !base.command.is_empty() {
        // A snippet may name the package and then its program.
        let program = &base.command[base.command.len() - 1..];
        let first = hints.arguments.first().map(|more| more.strip_prefix(program).unwrap_or(more));
        over_stdio.extend(first.filter(|more| !more.is_empty()).map(with));
        over_stdio.push(base.clone());
    }
    let mut ways =
        if hints.has_stdio { [over_stdio, listening] } else { [listening, over_stdio] }.concat();
    ways.retain(|way| !way.command.is_empty());
    // A placeholder can be worse than the default of a variable that is said to be required.
    ways.extend(ways.first().map(|first| Server { env: project.env.clone(), ..first.clone() }));
    // Most of the others have a default that a placeholder would only displace.
    let credentials =
        Vec::from_iter(hints.mentioned.iter().filter(|it| is_credential(it)).cloned());
    for names in [&credentials, &hints.mentioned] {
        ways.extend(ways.first().and_then(|first| first.with_placeholders(names)));
    }
    ways.extend(
        USUAL_ARGUMENTS.iter().filter(|_| !base.command.is_empty()).map(|more| with(&words(more))),
    );
    ways.into()
}

/// How many items it lists.
async fn attempt(
    way: &Server,
    patience: Duration,
    folder: &Folder,
    console: &Console,
) -> Result<usize, Error> {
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
    if !way.is_given && evidence.as_ref().is_some_and(Evidence::is_partial) {
        let next_step = "Set MCPSCORE_TOKEN to a token that it accepts.";
        return Err(Error::new(
            Exit::Unreachable,
            "the server starts, but asks to sign in",
            next_step,
        ));
    }
    offers_something(evidence.as_ref())
}

fn offers_something(evidence: Option<&Evidence>) -> Result<usize, Error> {
    let counts = |it: &Evidence| ListKind::ALL.map(|list| it.catalog(list).seen().len());
    let items = evidence.into_iter().flat_map(counts).sum();
    if items > 0 || evidence.is_some_and(Evidence::is_partial) {
        return Ok(items);
    }
    if evidence.is_some_and(|it| it.tools().is_incomplete()) {
        let next_step = "Run `mcpscore` to see its answer. It may need a real key, by --env NAME.";
        return Err(Error::new(
            Exit::Unreachable,
            "the server starts, but tools/list fails",
            next_step,
        ));
    }
    let next_step = "Give it the variables or arguments with which it registers them.";
    Err(Error::new(
        Exit::Unreachable,
        "the server starts, but lists no tool, prompt or resource",
        next_step,
    ))
}

impl Server {
    /// None if no step of its build insists on a lock file.
    fn despite_the_lock(&self) -> Option<Self> {
        let mut server = self.clone();
        for step in &mut server.toolchain.prepare {
            for (program, strict, lenient) in DESPITE_THE_LOCK {
                if step.split(' ').next() == Some(program) {
                    let words = step.split(' ').map(|it| if it == strict { lenient } else { it });
                    *step = Vec::from_iter(words).join(" ");
                }
            }
        }
        for command in server.other_commands.iter_mut().chain([&mut server.command]) {
            let run = command.iter().position(|it| it == "run").filter(|_| command[0] == "uv");
            run.inspect(|at| command.insert(at + 1, "--frozen".to_owned()));
        }
        (server.toolchain.prepare != self.toolchain.prepare && !self.is_given).then_some(server)
    }

    /// None if it has them all already.
    fn with_placeholders(&self, names: &[String]) -> Option<Self> {
        let mut server = self.clone();
        for variable in names.iter().filter_map(|name| placeholder_of(name)) {
            if server.env.iter().all(|it| it.name != variable.name) {
                server.env.push(variable);
            }
        }
        (server.env.len() > self.env.len() && !self.command.is_empty()).then_some(server)
    }
}
