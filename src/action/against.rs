//! What a job knows of the commit that its change builds on, and when it must not run that change.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::base_settings::BaseSettings;
use super::event::Event;
use super::runner::variable;
use super::{credentials, git};
use crate::app::against::{Base, Job, Start, repository_root};
use crate::checks::security::SecurityPlan;
use crate::config::Settings;
use crate::config::options::Against;
use crate::config::settings::Endpoint;
use crate::support::{Console, Error};

const TRUSTING_EVENT: &str = "pull_request_target";
const USE_PULL_REQUEST: &str =
    "Run this on `pull_request`, and post a fork's report with `publish`.";

fn event() -> Result<Event, Error> {
    Event::read().map_err(|cause| Error::usage(cause, "Run this as a step of a GitHub workflow."))
}

/// For the command line too. Outside GitHub it knows nothing.
pub fn job_of_step(settings: &Settings) -> Result<Job, Error> {
    let (event, root) = (event()?, repository_root(settings).unwrap_or_default());
    let start = event.base_commit(&root).map(|commit| match &event.pull_request {
        // A job may check out the head, which lacks what the base has gained since.
        Some(_) => Start::Off(commit),
        None if event.is_push() => Start::PushedOnto(commit),
        None => Start::At(commit),
    });
    let default_branch = event.default_ref().map(|name| name.replacen("refs/heads/", "", 1));
    let header = credentials::github_token().map(|token| {
        format!("basic {}", STANDARD.encode(format!("x-access-token:{token}"))).into()
    });
    let credential = variable("GITHUB_SERVER_URL").zip(header);
    Ok(Job { start, default_branch, credential, inputs: None })
}

pub(super) async fn find(
    against: &Against,
    settings: &Settings,
    earlier: Option<&BaseSettings>,
    console: &Console,
) -> Result<Base, Error> {
    let inputs = earlier.filter(|_| *against == Against::Auto).and_then(|it| it.inputs.clone());
    let base =
        Base::find(against, &Job { inputs, ..job_of_step(settings)? }, settings, console).await?;
    base.settings().try_for_each(credentials::keep_from_all)?;
    Ok(base)
}

/// That event has the repository's secrets, and by default checks out the base in place of the change.
pub fn refuse_fork(settings: &Settings) -> Result<(), Error> {
    if variable("GITHUB_EVENT_NAME").is_none_or(|name| name != TRUSTING_EVENT) {
        return Ok(());
    }
    let (event, members) = (event()?, settings.members());
    let checkout = repository_root(settings).and_then(|root| git::checked_out(&root));
    let base = event.pull_request.as_ref().and_then(|pull| pull.base.as_ref()?.sha.clone());
    let is_at_base =
        checkout != event.head_commit() && [variable("GITHUB_SHA"), base].contains(&checkout);
    let builds = !settings.build.is_empty()
        || members.iter().any(|(_, it)| {
            !it.build.is_empty()
                || it.policy.ships
                || it.security.iter().any(SecurityPlan::runs_a_command)
        });
    let starts = settings.subject.servers().iter().any(|server| {
        server.endpoint.command().is_some() || matches!(server.endpoint, Endpoint::Script(_))
    });
    let cause = if event.is_from_fork() && (builds || starts) && !is_at_base {
        "will not build or start a fork's code, which would get at the repository's secrets"
    } else if settings.against.is_some() && is_at_base {
        "would compare the base with itself, since that is what is checked out"
    } else {
        return Ok(());
    };
    Err(Error::usage(format!("on {TRUSTING_EVENT}, mcpscore {cause}"), USE_PULL_REQUEST))
}
