//! The job's own credentials, which reach neither an output nor the audited server.

use std::ffi::OsString;

use secrecy::ExposeSecret;

use super::inputs;
use super::runner::variable;
use crate::checks::security::{SecurityPlan, TokenSource};
use crate::collect::signin::SignIn;
use crate::config::Settings;
use crate::config::settings::ServerSettings;
use crate::support::Error;
use crate::text::Redactor;

const RUNNER_TOKENS: [&str; 2] = ["ACTIONS_RUNTIME_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"];
/// Whoever writes to these files steers the job's later steps.
const COMMAND_FILES: [&str; 5] =
    ["GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STATE", "GITHUB_STEP_SUMMARY"];
/// Anything shorter is a placeholder, and could be part of any word.
const SHORTEST_TOKEN: usize = 8;

/// A `run:` step has no inputs.
pub fn github_token() -> Option<String> {
    let is_action = inputs::is_set("github-token");
    if is_action { inputs::text("github-token") } else { variable("GITHUB_TOKEN") }
}

fn all() -> impl Iterator<Item = String> {
    let tokens = RUNNER_TOKENS.into_iter().filter_map(variable).chain(github_token());
    tokens.filter(|token| token.len() >= SHORTEST_TOKEN)
}

pub fn hide(redactor: &Redactor) {
    all().for_each(|token| redactor.hide(&token));
}

pub fn keep_from_all(settings: &Settings) -> Result<(), Error> {
    settings.subject.servers().into_iter().try_for_each(keep_from)?;
    settings.members().iter().try_for_each(|(_, it)| keep_from_package(it))?;
    settings.security_plans().into_iter().try_for_each(keep_out_of)
}

/// A pull request's config can name any of our variables, so values are checked and not names.
fn keep_from(server: &ServerSettings) -> Result<(), Error> {
    let mut given = server.given();
    given.extend(server.sign_in.as_ref().and_then(SignIn::secret).map(str::to_owned));
    refuse_in(&given)?;
    refuse_command_files(&server.environment)
}

fn keep_from_package(settings: &Settings) -> Result<(), Error> {
    let words = settings.options.package.arguments.iter().flat_map(|words| &words.0);
    let given = words.chain(settings.environment.iter().map(|(_, value)| value));
    refuse_in(&Vec::from_iter(given.map(|it| it.to_string_lossy().into_owned())))?;
    refuse_command_files(&settings.environment)
}

fn refuse_command_files(environment: &[(OsString, OsString)]) -> Result<(), Error> {
    let is_passed = |file: String| environment.iter().any(|(_, value)| *value == *file);
    match COMMAND_FILES.into_iter().find(|name| variable(name).is_some_and(is_passed)) {
        Some(name) => Err(Error::usage(
            format!("the server would get {name}, with which it could steer the job"),
            "Take it out of the variables that are passed to the server.",
        )),
        None => Ok(()),
    }
}

fn keep_out_of(plan: &SecurityPlan) -> Result<(), Error> {
    let tokens = plan.identities.iter().map(|identity| &identity.token);
    let tokens = tokens.chain(&plan.expired_token).chain(&plan.foreign_audience_token);
    let mut given = Vec::from_iter(tokens.map(|token| token.expose_secret().to_owned()));
    for source in plan.identities.iter().flat_map(|identity| &identity.source) {
        match source {
            TokenSource::Client(client) => given.extend(client.secret().map(str::to_owned)),
            TokenSource::Command(launch) => {
                given.extend(
                    launch.environment.iter().map(|(_, it)| it.to_string_lossy().into_owned()),
                );
            }
        }
    }
    refuse_in(&given)
}

fn refuse_in(given: &[String]) -> Result<(), Error> {
    if all().any(|token| given.iter().any(|text| text.contains(&token))) {
        let next_step = "Give it a token of its own, from the repository's secrets.";
        return Err(Error::usage("the server would get the Action's own token", next_step));
    }
    Ok(())
}
