//! Runs the commands that make a checkout runnable.

use std::time::Duration;

use crate::config::options::Command;
use crate::config::settings::Toolchain;
use crate::config::{Settings, masking};
use crate::support::{Console, Error, Exit};
use crate::transport::Process;

const LONGEST_STEP: Duration = Duration::from_secs(30 * 60);

/// The builds of one side. Servers that share a step have it run once.
pub(super) struct Builder {
    /// As in "the base".
    side: &'static str,
    done: Vec<(Command, Result<(), Error>)>,
}

/// All that the settings ask for in the checkout.
pub async fn checkout(settings: &Settings, console: &Console) -> Result<(), Error> {
    let mut builder = Builder::of("the checkout");
    let members = settings.members().into_iter().filter(|(name, _)| name.is_some());
    for each in [settings].into_iter().chain(members.map(|(_, member)| member)) {
        builder.build(each, console).await?;
    }
    Ok(())
}

impl Builder {
    pub fn of(side: &'static str) -> Self {
        Self { side, done: Vec::new() }
    }

    pub async fn build(&mut self, settings: &Settings, console: &Console) -> Result<(), Error> {
        let limit = settings.limits.deadline.unwrap_or(LONGEST_STEP);
        let earlier = self.done.len();
        for step in &settings.build {
            if let Some((_, result)) = self.done[..earlier].iter().find(|(done, _)| done == step) {
                result.clone()?;
                continue;
            }
            let result = self.run(step, &settings.toolchain, limit, console).await;
            self.done.push((step.clone(), result.clone()));
            result?;
        }
        Ok(())
    }

    async fn run(
        &self,
        step: &Command,
        toolchain: &Toolchain,
        limit: Duration,
        console: &Console,
    ) -> Result<(), Error> {
        toolchain.hide_credentials(console.redactor());
        let shown = masking::quoted(masking::shown(
            &step.words,
            step.folder.as_deref(),
            console.redactor(),
        ));
        let (activity, launch) =
            (format!("Building {}: {shown}", self.side), toolchain.launch(step));
        let failed = |how: String, next_step| {
            Error::new(Exit::Unreachable, format!("the build step `{shown}` {how}"), next_step)
        };
        let ending = console.during(&activity, Process::run(&launch, limit, console)).await;
        let ending = ending.map_err(|error| {
            failed(format!("could not start: {error}"), "Check that the program is on PATH.")
        })?;
        let error = match ending.status {
            Some(status) if status.success() => return Ok(()),
            Some(status) => failed(
                format!("failed ({status})"),
                "Mend the build. It gets only the variables of common tools, and those of `pass_env`.",
            ),
            None => failed(format!("took more than {} s", limit.as_secs()), "Raise --deadline."),
        };
        ending.last_lines.iter().for_each(|line| _ = console.redactor().hide_passwords(line));
        Err(error.with_excerpt(ending.last_lines.iter().map(String::as_str)))
    }
}
