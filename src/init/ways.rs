//! The ways in which a project's server might be built and started.

use std::collections::VecDeque;

use super::placeholders::{self, is_credential};
use super::project::{Server, words};
use crate::config::options::NamedValue;

const KEEPS_THE_LOCK: &str = "UV_FROZEN";
const MOST_EXAMPLES: usize = 4;
/// A server that takes any word, as the name of an account, is not to be given `stdio` for it.
const USUAL_ARGUMENTS: [&str; 8] =
    ["placeholder", "stdio", "--stdio", "--transport stdio", "mcp", "serve", "start", "."];
/// What takes the place of an install that a stale lock file stops. None rewrites that file.
const DESPITE_THE_LOCK: [(&str, &str, &str); 5] = [
    ("npm", "ci", "install --no-save"),
    ("pnpm", "--frozen-lockfile", "--no-lockfile"),
    ("yarn", "--frozen-lockfile", "--pure-lockfile"),
    ("bun", "--frozen-lockfile", "--no-save"),
    ("uv", "--locked", "--frozen"),
];

impl Server {
    /// Likeliest first. What the user gave gets placeholders, and no other change.
    pub(super) fn ways(&self) -> VecDeque<Self> {
        let hints = &self.hints;
        let base = self.with_placeholders(&hints.required).unwrap_or_else(|| self.clone());
        if self.is_given {
            return [base].into();
        }
        // A snippet may name the package and then its program.
        let program = &base.command[base.command.len().saturating_sub(1)..];
        let with =
            |more: &Vec<String>| base.with_arguments(more.strip_prefix(program).unwrap_or(more));
        let running = |command: &Vec<String>| Self { command: command.clone(), ..base.clone() };
        let listening = hints.urls.iter().take(3).map(|url| base.listening_at(url)).collect();
        let over_stdio = hints.commands.iter().map(running).chain(hints.arguments.iter().map(with));
        let over_stdio = Vec::from_iter(over_stdio.chain([base.clone()]));
        let mut ways =
            if hints.has_stdio { [over_stdio, listening] } else { [listening, over_stdio] }
                .concat();
        // A placeholder can be worse than the default of a variable that is said to be required.
        ways.extend(ways.first().map(|first| Self { env: self.env.clone(), ..first.clone() }));
        // Most of the others have a default that a placeholder would only displace.
        let credentials =
            Vec::from_iter(hints.mentioned.iter().filter(|it| is_credential(it)).cloned());
        for names in [&credentials, &hints.mentioned] {
            ways.extend(ways.first().and_then(|first| first.with_placeholders(names)));
        }
        ways.extend(hints.examples.iter().take(MOST_EXAMPLES).map(with));
        if base.command.iter().all(|word| word != "wrangler") {
            ways.extend(USUAL_ARGUMENTS.map(|more| with(&words(more))));
        }
        ways.into()
    }

    pub(super) fn listening_at(&self, url: &str) -> Self {
        Self { url: Some(url.to_owned()), ..self.clone() }
    }

    pub(super) fn with_arguments(&self, more: &[String]) -> Self {
        let mut server = self.clone();
        let Some(program) = self.command.first().filter(|_| !more.is_empty()) else {
            return server;
        };
        // These would take them for their own.
        if (program == "npm" || program == "cargo") && self.command.iter().all(|it| it != "--") {
            server.command.push("--".to_owned());
        }
        server.command.extend_from_slice(more);
        server
    }

    /// None if no step of its build insists on a lock file.
    pub(super) fn despite_the_lock(&self) -> Option<Self> {
        let mut server = self.clone();
        for step in &mut server.toolchain.prepare {
            for (program, strict, lenient) in DESPITE_THE_LOCK {
                if step.split(' ').next() == Some(program) {
                    let words = step.split(' ').map(|it| if it == strict { lenient } else { it });
                    *step = Vec::from_iter(words).join(" ");
                }
            }
        }
        if self.command.first().is_some_and(|it| it == "uv") {
            // `uv run` would rewrite it too.
            server.env.push(NamedValue::literal(KEEPS_THE_LOCK, "1"));
        }
        let differs = server.toolchain.prepare != self.toolchain.prepare;
        (differs && !self.toolchain.is_given).then_some(server)
    }

    /// uv installs what a stale lock lacks only by updating it. None if that is not the case.
    pub(super) fn with_a_new_lock(&self) -> Option<Self> {
        let mut server = self.clone();
        server.env.remove(self.env.iter().position(|it| it.name == KEEPS_THE_LOCK)?);
        server.toolchain.prepare.iter_mut().for_each(|it| *it = it.replace(" --frozen", ""));
        Some(server)
    }

    /// None if it has them all already.
    pub(super) fn with_placeholders(&self, names: &[String]) -> Option<Self> {
        let mut server = self.clone();
        let shown = |name: &String| Some(NamedValue::literal(name, self.hints.settings.get(name)?));
        for variable in names.iter().filter_map(|it| shown(it).or(placeholders::variable(it))) {
            if server.env.iter().all(|it| it.name != variable.name) {
                server.env.push(variable);
            }
        }
        (server.env.len() > self.env.len() && !self.command.is_empty()).then_some(server)
    }
}
