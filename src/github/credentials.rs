//! The job's own credentials, which reach neither an output nor the audited server.

use std::ffi::OsString;

use super::{inputs, variable};
use crate::config::settings::{Endpoint, ServerSettings};
use crate::error::Error;
use crate::text::Redactor;

const RUNNER_TOKENS: [&str; 2] = ["ACTIONS_RUNTIME_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"];
/// Anything shorter is a placeholder, and could be part of any word.
const SHORTEST_TOKEN: usize = 8;

pub fn github_token() -> Option<String> {
    inputs::text("github-token")
}

fn all() -> impl Iterator<Item = String> {
    let tokens = RUNNER_TOKENS.into_iter().filter_map(variable).chain(github_token());
    tokens.filter(|token| token.len() >= SHORTEST_TOKEN)
}

pub fn hide(redactor: &Redactor) {
    all().for_each(|token| redactor.hide(&token));
}

/// A pull request's config can name any of our variables, so values are checked and not names.
pub fn keep_from(server: &ServerSettings) -> Result<(), Error> {
    let words: Vec<OsString> = match &server.endpoint {
        Endpoint::Http { url, start } => {
            let start = start.iter().flat_map(|command| command.words.clone());
            start.chain([url.as_str().into()]).collect()
        }
        Endpoint::Stdio(command) => command.words.clone(),
        Endpoint::Script(_) => Vec::new(),
    };
    let values = words.iter().chain(server.environment.iter().map(|(_, value)| value));
    let headers = server.headers.values().map(|value| String::from_utf8_lossy(value.as_bytes()));
    let given: Vec<_> = values.map(|value| value.to_string_lossy()).chain(headers).collect();
    if all().any(|token| given.iter().any(|text| text.contains(&token))) {
        let cause = "the server would get the Action's own token";
        return Err(Error::usage(
            cause,
            "Give it a token of its own, from the repository's secrets.",
        ));
    }
    Ok(())
}
