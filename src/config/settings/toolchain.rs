//! What a build or a package manager is run with: the settings of the user's tools, and no token of the job.

use std::ffi::OsString;

use crate::config::masking;
use crate::config::options::{Command, ServerOptions};
use crate::config::variables::Context;
use crate::text::{Redactor, is_listed, secrets};
use crate::transport::Launch;

const PREFIXES: &str = "ASDF_ BUN_ CARGO_ CGO_ CONDA_ COREPACK_ DENO_ DOTNET_ GIT_CONFIG_ GIT_SSH \
    GIT_SSL_ GRADLE_ HATCH_ JAVA_ LC_ MAVEN_ MISE_ NODE_ NPM_ NUGET_ NVM_ PDM_ PIP_ PKG_CONFIG_ PNPM_ \
    POETRY_ PYENV_ PYTHON RUST SETUPTOOLS_ SSL_CERT_ UV_ VOLTA_ XDG_ YARN_";
const NAMES: &str = "ALL_PROXY CC CFLAGS CI CURL_CA_BUNDLE CXX CXXFLAGS GIT_ALLOW_PROTOCOL GOCACHE \
    GOENV GOEXPERIMENT GOFLAGS GOINSECURE GOMODCACHE GONOPROXY GONOSUMDB GOPATH GOPRIVATE GOPROXY \
    GOROOT GOSUMDB GOTOOLCHAIN HTTP_PROXY HTTPS_PROXY LANG LD_LIBRARY_PATH LDFLAGS NETRC NO_PROXY PATH \
    REQUESTS_CA_BUNDLE SSH_AUTH_SOCK TMPDIR VIRTUAL_ENV";
/// Their values are withheld under any name.
const TOKENS: &str = "ACTIONS_ID_TOKEN_REQUEST_TOKEN ACTIONS_RUNTIME_TOKEN GITHUB_TOKEN \
    INPUT_CLIENT-SECRET INPUT_CLIENT_SECRET INPUT_GITHUB-TOKEN INPUT_GITHUB_TOKEN \
    MCPSCORE_CLIENT_SECRET MCPSCORE_TOKEN";
/// Whoever writes to these files steers the job's later steps.
const COMMAND_FILES: &str = "GITHUB_ENV GITHUB_OUTPUT GITHUB_PATH GITHUB_STATE GITHUB_STEP_SUMMARY";
/// Anything shorter is a placeholder, and could be part of any word.
const SHORTEST_TOKEN: usize = 8;

#[derive(Clone, Default, PartialEq)]
pub struct Toolchain {
    pub environment: Vec<(OsString, OsString)>,
    /// The user and group ids to run as, on Unix.
    pub user: Option<(u32, u32)>,
}

impl Toolchain {
    pub fn launch(&self, command: &Command) -> Launch {
        Launch::of(&command.words, command.folder.as_deref(), self.environment.clone(), self.user)
    }

    /// Before anything is run with it, since its output may be shown.
    pub fn hide_credentials(&self, redactor: &Redactor) {
        for (name, value) in &self.environment {
            let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
            if secrets::is_credential(&name, &value) {
                redactor.hide(&value);
            }
            url::Url::parse(&value).iter().for_each(|url| masking::hide_url(url, redactor));
        }
    }
}

/// The steps of the server's build, and what they are run with.
pub(super) fn of(server: &ServerOptions, context: Context) -> (Vec<Command>, Toolchain) {
    let of_server = server.start.as_ref().map_or(&server.stdio_folder, |start| &start.folder);
    let placed = |step: &Command| Command {
        words: step.words.clone(),
        folder: step.folder.clone().or(of_server.clone()),
    };
    let toolchain = Toolchain { environment: environment(server, context), user: server.user };
    (server.build.iter().map(placed).collect(), toolchain)
}

fn environment(server: &ServerOptions, context: Context) -> Vec<(OsString, OsString)> {
    let values = TOKENS.split(' ').filter_map(|name| context.variables.get(name)?.to_str());
    let tokens = Vec::from_iter(values.map(str::trim).filter(|it| it.len() >= SHORTEST_TOKEN));
    let mut passed = context.variables.all().to_vec();
    passed.retain(|(name, value)| {
        let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
        let capitals = name.to_ascii_uppercase();
        let is_wanted = is_listed(NAMES, &name)
            || PREFIXES.split(' ').any(|prefix| capitals.starts_with(prefix))
            || server.pass_env.iter().any(|it| *it == name);
        is_wanted
            && !is_listed(COMMAND_FILES, &name)
            && !tokens.iter().any(|token| value.contains(token))
    });
    passed.sort();
    passed
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Variables;
    use crate::support::Console;

    #[test]
    fn a_build_gets_the_settings_of_tools_and_no_token_of_the_job() {
        let variables = Variables::from_iter(
            [
                ("npm_config_cache", "/cache"),
                ("GOOGLE_API_KEY", "unrelated"),
                ("GITHUB_TOKEN", "token-of-the-job"),
                ("NODE_AUTH_TOKEN", "token-of-the-job"),
                ("GITHUB_ENV", "/steers"),
                ("ASKED_FOR", "yes"),
            ]
            .map(|(name, value)| (name.into(), value.into())),
        );
        let pass_env = ["ASKED_FOR", "GITHUB_TOKEN", "GITHUB_ENV"].map(String::from).into();
        let console = &Console::new(Default::default(), false);
        let server = ServerOptions { pass_env, ..ServerOptions::default() };
        let passed = environment(&server, Context { variables: &variables, console });
        let names = Vec::from_iter(passed.into_iter().map(|(name, _)| name));
        assert_eq!(names, ["ASKED_FOR", "npm_config_cache"]);
    }
}
