//! The config and the inputs as they were before a change, which is free to edit its own.

use std::collections::VecDeque;
use std::path::PathBuf;

use super::base;
use super::inputs::{self, Given, Inputs, ParseFlags};
use super::job::Job;
use super::workflow::{self, History, Step};
use crate::config::options::{Against, ConfigChoice};
use crate::config::{ConfigFile, Options, Variables};
use crate::support::{Console, Error, files};

const ARTIFACT_KEYWORD: &str = "artifact";
const ADDRESS_INPUTS: [&str; 2] = ["target", "command"];
/// Whatever the base gave them, they decide nothing about what passes.
const NEUTRAL_INPUTS: [&str; 21] = [
    "start",
    "build",
    "release-notes-path",
    "client-id",
    "client-secret",
    "issuer",
    "scope",
    "source",
    "jobs",
    "shard",
    "merge",
    "report-path",
    "sarif-path",
    "junit-path",
    "badge-path",
    "upload-sarif",
    "sarif-category",
    "issue",
    "comment",
    "github-token",
    "version",
];

/// Where a step keeps its baseline.
#[derive(Clone, PartialEq)]
pub enum Place {
    File(PathBuf),
    Artifact(String),
    Against(Against),
}

impl Place {
    /// `./artifact` still names a file. A config's paths are joined to its folder, the keyword too.
    pub fn of(inputs: &Inputs, config: Option<&ConfigFile>) -> Option<Self> {
        let given = &inputs.options.baseline;
        let of_config = config
            .filter(|_| given.path.is_none())
            .and_then(|it| it.options.baseline.against.as_ref());
        if let Some(against) = given.against.as_ref().or(of_config) {
            return Some(Self::Against(against.clone()));
        }
        let (path, keyword) = match (&inputs.options.baseline.path, config) {
            (Some(path), _) => (path, ARTIFACT_KEYWORD.into()),
            (None, config) => {
                let ConfigFile { options, path, .. } = config?;
                (options.baseline.path.as_ref()?, path.with_file_name(ARTIFACT_KEYWORD))
            }
        };
        Some(match path.as_os_str() == keyword {
            true => Self::Artifact(inputs.artifact_name.clone()),
            false => Self::File(path.clone()),
        })
    }
}

pub struct BaseSettings {
    /// The base's inputs over its config.
    pub then: ConfigFile,
    /// The same of the change.
    pub now: ConfigFile,
    /// The base's inputs alone, if its workflow has this step.
    pub inputs: Option<Options>,
    pub baseline: Option<Place>,
    pub history: History,
    /// Whether the change touches the config, the inputs or the list of servers at all.
    pub is_edited: bool,
    /// An input that the base gave by an expression which this run did not evaluate.
    pub unknown_input: Option<String>,
    /// The base's config or inputs are invalid, so the change's own, which may mend them, stand in.
    pub is_invalid: bool,
}

impl BaseSettings {
    /// None if the event has no base.
    pub async fn read(
        job: &Job,
        own_inputs: &Inputs,
        own_config: Option<&ConfigFile>,
        parse_flags: ParseFlags,
        console: &Console,
    ) -> Result<Option<Self>, Error> {
        if !job.event.is_proposal() && job.event.base_commit(job.workspace.root()).is_none() {
            return Ok(None);
        }
        let history = workflow::history(job).await?;
        let (mut written, mut unknown_input) = (None, None);
        if let History::Kept { then, now } = &history
            && then.inputs != now.inputs
        {
            written = Some(Inputs::read(&evaluated(then, now), parse_flags, console));
            unknown_input = then.inputs.keys().find(|name| is_unknown(name, then, now)).cloned();
        }
        let inputs = written.iter().flatten().next().unwrap_or(own_inputs);
        let found = config(job, &inputs.options.config).await?;
        let config = match (&found, &history) {
            (Ok(None), History::New) | (Err(_), _) => own_config,
            (Ok(config), _) => config.as_ref(),
        };
        let mut then = ConfigFile::under(config, &inputs.options);
        let mut now = ConfigFile::under(own_config, &own_inputs.options);
        let mut is_edited =
            written.is_some() || then.path != now.path || then.content() != now.content();
        if let Some(path) = then.options.fleet.file.clone()
            && let Some(old) = base::file(job, &path, "server list").await?.and_then(|it| it.bytes)
        {
            let own = now.options.fleet.file.as_ref().and_then(|path| files::bytes(path).ok());
            is_edited |= own.as_ref() != Some(&old);
            for (side, list) in [(&mut then, old), (&mut now, own.unwrap_or_default())] {
                side.options.fleet.take_in(&list, &Variables::of_process(), console);
            }
        }
        Ok(Some(Self {
            inputs: matches!(history, History::Kept { .. }).then(|| inputs.options.clone()),
            baseline: Place::of(inputs, config),
            is_invalid: found.is_err() || matches!(written, Some(Err(_))),
            then,
            now,
            history,
            is_edited,
            unknown_input,
        }))
    }

    /// Whether the change brings the step.
    pub fn is_new(&self) -> bool {
        matches!(self.history, History::New)
    }
}

/// An expression has the value that the runner gave this step.
fn evaluated(then: &Step, now: &Step) -> Given {
    let value = |(name, text): (&String, &String)| {
        let is_current = workflow::is_expression(text) || now.inputs.get(name) == Some(text);
        let value = if is_current { inputs::text(name).unwrap_or_default() } else { text.clone() };
        (name.clone(), value)
    };
    Given::Written(then.inputs.iter().map(value).collect())
}

fn is_unknown(name: &str, then: &Step, now: &Step) -> bool {
    let (old, new) = (&then.inputs[name], now.inputs.get(name));
    let has_moved = ADDRESS_INPUTS.contains(&name)
        && ADDRESS_INPUTS.iter().any(|name| now.inputs.contains_key(*name));
    workflow::is_expression(old)
        && new != Some(old)
        && !has_moved
        && !NEUTRAL_INPUTS.contains(&name)
}

/// Searches the base commit, so that a config that was deleted or shadowed is found too. The inner
/// error is the config's own.
async fn config(
    job: &Job,
    choice: &ConfigChoice,
) -> Result<Result<Option<ConfigFile>, Error>, Error> {
    let mut paths = VecDeque::from(choice.candidates()?);
    while let Some(path) = paths.pop_front() {
        let Some(file) = base::file(job, &path, "config").await? else { continue };
        match file.bytes.map(|bytes| ConfigFile::parse(&path, &bytes)) {
            Some(Ok(None)) => {}
            Some(parsed) => return Ok(parsed),
            None if choice.path.as_ref() == Some(&path) => {
                if let Some(old) = base::renamed_from(job, &path).await {
                    paths.push_front(old);
                }
            }
            None => {}
        }
    }
    // A config that the job fetched, or that a submodule holds, was the base's too.
    match choice.load() {
        Ok(Some(own)) if base::is_uncommitted(job, &own.path).await => Ok(Ok(Some(own))),
        _ => Ok(Ok(None)),
    }
}
