//! Runs the command that was asked for.

use std::ffi::OsString;

use clap::CommandFactory;

use super::{Cli, Command, DiffArguments, Request};
use crate::app::against::Base;
use crate::config::options::Layer;
use crate::config::settings::{Format, Outputs};
use crate::config::{ConfigFile, Options, Settings, Variables};
use crate::support::files::Destination;
use crate::support::{Console, Error, Exit};
use crate::text::Redactor;
use crate::{action, app};

/// `arguments` come without the program's name.
pub fn run(arguments: Vec<OsString>) -> Exit {
    let console = Console::new(Redactor::default(), false);
    dispatch(arguments, &console).unwrap_or_else(|error| {
        console.error(&error);
        error.exit
    })
}

fn dispatch(arguments: Vec<OsString>, console: &Console) -> Result<Exit, Error> {
    let cli = match super::parse(arguments, console)? {
        Request::Run(cli) => cli,
        Request::Show(text) => return Destination::Stdout.write(&text).map(|()| Exit::Passed),
    };
    app::until_signalled(async {
        match cli.command {
            None => audit(cli.options, console).await,
            Some(Command::Diff(arguments)) => diff(*arguments, console),
            Some(Command::Init(arguments)) => crate::init::run(arguments, console).await,
            Some(Command::Merge(arguments)) => audit((*arguments).into(), console).await,
            Some(Command::Rules(arguments)) => {
                Destination::Stdout.write(&arguments.answer()?).map(|()| Exit::Passed)
            }
            Some(Command::Completions { shell }) => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "mcpscore", &mut script);
                Destination::Stdout.write(&String::from_utf8_lossy(&script)).map(|()| Exit::Passed)
            }
            Some(Command::Publish { report, source }) => {
                Ok(action::publish(&report, source.as_deref(), console).await)
            }
            Some(Command::Action) => Ok(action::run(super::parse_options, console).await),
        }
    })
}

async fn audit(options: Options, console: &Console) -> Result<Exit, Error> {
    let config = options.config.load()?;
    let settings = Settings::new(options, config.as_ref(), &Variables::of_process(), console)?;
    let console = &console.with_verbosity(settings.options.output.verbose);
    let _watch = app::watch_deadline(&settings, console);
    action::refuse_fork(&settings)?;
    let mut outcome = match &settings.against {
        Some(against) => {
            match Base::find(against, &action::job_of_step(&settings)?, &settings, console).await {
                Ok(base) => base.run(&settings, console).await.0,
                Err(error) => app::Outcome::of(Err(error)),
            }
        }
        None => app::run(&settings, &app::stored_baseline(&settings, console)?, console).await,
    };
    if settings.thresholds.fail_on_drift.is_some()
        && settings.baseline.is_some()
        && !settings.outputs.include(Format::Baseline)
        && let Some(note) = outcome.staleness(None, &settings)
        && let Some(gate) = outcome.gate_mut()
    {
        gate.notes.push(console.redactor().text(&note));
    }
    // Left for the end of the process to free.
    Ok(std::mem::ManuallyDrop::new(outcome).publish(&settings.outputs, console))
}

/// Of a config only the source, gates and waivers apply: its outputs are the audit's own files.
fn diff(arguments: DiffArguments, console: &Console) -> Result<Exit, Error> {
    let DiffArguments { old, new, config, source, gate, output } = arguments;
    let config = config.load()?;
    let config_path = config.as_ref().map(|file| file.path.as_path());
    let ConfigFile { options, waivers, .. } = config.clone().unwrap_or_default();
    let console = &console.with_verbosity(output.verbose);
    let outputs = Outputs::new(output, None, None)?;
    outputs.spare(&Vec::from_iter([&*old, &*new].into_iter().chain(config_path)), None)?;
    let source = source.or(options.source).checked()?;
    let search = app::Search::new(source.as_deref(), config_path, None);
    let outcome = app::diff(&old, &new, &gate.or(options.gate).into(), &waivers)?;
    Ok(outcome.located(&search, console).publish(&outputs, console))
}
