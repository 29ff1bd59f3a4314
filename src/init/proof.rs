//! Runs each likely way to start a server, until one lists something.

use std::collections::VecDeque;
use std::path::Path;
use std::time::Duration;

use super::hints::{announced, asked_for, placeholder_of};
use super::project::{Folder, Server, words};
use super::texts;
use crate::app;
use crate::config::file::FILE_NAMES;
use crate::config::{ConfigFile, Options, Settings, Variables};
use crate::evidence::Evidence;
use crate::spec::ListKind;
use crate::support::{Console, Error, Exit};

const MOST_TRIES: usize = 14;
/// A server that listens on a port says nothing on stdout, and is waited for.
const PATIENCE: Duration = Duration::from_secs(15);
const PATIENCE_WITH_A_COMPILER: Duration = Duration::from_secs(240);
const USUAL_ARGUMENTS: [&str; 6] = ["stdio", "--stdio", "--transport stdio", "mcp", "serve", "."];

pub(super) fn config_of(server: &Server, folder: &Folder) -> Result<(String, ConfigFile), Error> {
    let text = texts::config(server, server.has_base(folder));
    let config = ConfigFile::parse(Path::new(FILE_NAMES[0]), text.as_bytes())?;
    Ok((text, config.unwrap_or_default()))
}

/// The error is that of the first way, which is the one that the project itself names. `project`
/// gains the variables that it asks for.
pub(super) async fn working(
    project: &mut Server,
    folder: &Folder,
    console: &Console,
) -> Result<Server, Error> {
    let settings = Settings::new(
        Options::default(),
        Some(&config_of(project, folder)?.1),
        &Variables::of_process(),
        console,
    )?;
    app::build::checkout(&settings, console).await?;
    let (mut ways, mut tried, mut first_error) = (ways(project), Vec::new(), None);
    while let Some(way) = ways.pop_front().filter(|_| tried.len() < MOST_TRIES) {
        let key = (way.url.clone(), way.command.clone(), way.env.len());
        if tried.contains(&key) {
            continue;
        }
        let is_first = tried.is_empty();
        tried.push(key);
        let error = match attempt(&way, is_first, folder, console).await {
            Ok(()) => return Ok(way),
            Err(error) => error,
        };
        let lines = error.excerpt(console.redactor());
        let output = Vec::from_iter(lines.iter().map(|line| line.unescaped())).join("\n");
        if let Some(better) = way.with_placeholders(&asked_for(&output)) {
            // Whatever else is tried will need them too.
            ways.iter_mut().for_each(|other| other.env.clone_from(&better.env));
            project.env.clone_from(&better.env);
            ways.push_front(better);
            first_error = None;
            continue;
        }
        if way.url.is_none() && !project.is_given {
            let listening =
                announced(&output).into_iter().map(|url| Server { url: Some(url), ..way.clone() });
            ways = listening.chain(ways).collect();
        }
        first_error.get_or_insert(error);
    }
    Err(first_error
        .unwrap_or_else(|| Error::new(Exit::Unreachable, "the server does not start", "")))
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
    ways.extend(ways.first().and_then(|first| first.with_placeholders(&hints.mentioned)));
    ways.extend(
        USUAL_ARGUMENTS.iter().filter(|_| !base.command.is_empty()).map(|more| with(&words(more))),
    );
    ways.into()
}

async fn attempt(
    way: &Server,
    is_first: bool,
    folder: &Folder,
    console: &Console,
) -> Result<(), Error> {
    let mut options = Options::default();
    let patience =
        if way.toolchain.starts_slowly && is_first { PATIENCE_WITH_A_COMPILER } else { PATIENCE };
    options.limits.startup_timeout =
        way.limits.startup_timeout.or((!way.is_given).then_some(patience));
    let (_, config) = config_of(&Server { is_published: false, ..way.clone() }, folder)?;
    let mut settings = Settings::new(options, Some(&config), &Variables::of_process(), console)?;
    settings.build.clear();
    offers_something(app::evidence(&settings, console).await?.as_ref())
}

fn offers_something(evidence: Option<&Evidence>) -> Result<(), Error> {
    let has_items =
        |it: &Evidence| ListKind::ALL.iter().any(|list| !it.catalog(*list).seen().is_empty());
    if evidence.is_some_and(|it| it.is_partial() || has_items(it)) {
        return Ok(());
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
