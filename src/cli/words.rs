//! Reads the words of a command line as the Python mcpscore does, where clap would not.

use std::ffi::OsString;

use crate::config::options::{BaselineOptions, GateOptions, OutputOptions};
use crate::support::{Console, Error};

/// A prefix that was unambiguous among these keeps its meaning, whatever options are added.
const PYTHON_OPTIONS: &str = "call-all callback-port client-id config env fail-under \
    fail-under-readiness header help json no-config oauth package sarif smoke stdio token verbose \
    version";
/// These came after a release of ours, and take no prefix from an option that it had.
const LATER_OPTIONS: [&str; 5] =
    ["against", "budget-tokens", "build", "package-args", "release-notes"];
/// Given to the server by mistake, these and the gates would let a build pass unchecked.
const LIKE_GATES: [&str; 3] = ["sarif", "security", "smoke"];
/// A server may well have options of these names, or of those for baselines and outputs.
const DOUBTFUL: [&str; 6] = ["build", "dry-run", "config", "package", "ruleset", "record"];

/// Completes prefixes of long options, and leaves everything after `--stdio` as it is.
pub(super) fn spelled_out(
    arguments: Vec<OsString>,
    mut root: clap::Command,
    console: &Console,
) -> Result<Vec<OsString>, Error> {
    root.build();
    let command = arguments.first().and_then(|name| root.find_subcommand(name)).unwrap_or(&root);
    let options: Vec<&str> = command.get_arguments().filter_map(clap::Arg::get_long).collect();
    let (mut words, mut given) = (Vec::new(), Vec::new());
    let mut rest = arguments.into_iter();
    while let Some(word) = rest.next() {
        if word == "--" {
            words.push(word);
            break;
        }
        let (prefix, value) = long_option(&word).unwrap_or_default();
        let Some(name) = complete(prefix, &options)? else {
            words.push(word);
            continue;
        };
        if name == "client-secret-env" && "client-secret".starts_with(prefix) {
            return Err(Error::usage(
                "a client secret is named by its variable, and never given on the command line",
                "Set MCPSCORE_CLIENT_SECRET, or name another variable with --client-secret-env NAME.",
            ));
        }
        if name == "stdio" {
            check_server_words(rest.as_slice(), &given, console)?;
            words.extend(["--stdio"].into_iter().chain(value).map(OsString::from));
            break;
        }
        given.push(name);
        words.push(value.map_or(format!("--{name}"), |value| format!("--{name}={value}")).into());
    }
    words.extend(rest);
    Ok(words)
}

/// The name in `--name` or `--name=value`, and the value.
fn long_option(word: &OsString) -> Option<(&str, Option<&str>)> {
    let option = word.to_str()?.strip_prefix("--")?;
    Some(option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value))))
}

fn complete<'a>(prefix: &str, options: &[&'a str]) -> Result<Option<&'a str>, Error> {
    let mut matches = options.to_vec();
    matches.retain(|name| !prefix.is_empty() && name.starts_with(prefix));
    let mut in_python = matches.clone();
    in_python.retain(|name| PYTHON_OPTIONS.split(' ').any(|known| known == *name));
    let mut earlier = matches.clone();
    earlier.retain(|name| !LATER_OPTIONS.contains(name));
    match (matches.as_slice(), earlier.as_slice(), in_python.as_slice()) {
        _ if matches.contains(&prefix) => Ok(matches.iter().copied().find(|name| *name == prefix)),
        ([], ..) => Ok(None),
        ([only], ..) | (_, [only], _) | (.., [only]) => Ok(Some(only)),
        _ => Err(Error::usage(
            format!("--{prefix} is ambiguous"),
            format!("It could be --{}.", matches.join(", --")),
        )),
    }
}

/// An option that was also given to us is plainly meant for the server the second time.
fn check_server_words(words: &[OsString], given: &[&str], console: &Console) -> Result<(), Error> {
    let names = words.iter().filter_map(long_option).map(|(name, _)| name);
    for name in names.filter(|name| !given.contains(name)) {
        let cause = format!("--{name} comes after --stdio, so it goes to the server");
        let is_gate =
            |flag: &str| flag == name || (name.starts_with("fail-u") && flag.starts_with(name));
        if LIKE_GATES.contains(&name) || has_flag::<GateOptions>(is_gate) {
            let next_step = "Move it before --stdio. If it is the server's own option, \
                             give the command under [server] in mcpscore.toml.";
            return Err(Error::usage(format!("{cause} and no gate applies"), next_step));
        }
        if name == "dry-run" && given.contains(&"security") {
            let cause = format!("{cause} and the plan's calls would be sent");
            return Err(Error::usage(cause, "Move it before --stdio."));
        }
        // Many servers have a `--verbose`, and nothing is lost if ours goes to one.
        let is_it = |flag: &str| flag == name && name != "verbose";
        if DOUBTFUL.contains(&name)
            || has_flag::<BaselineOptions>(is_it)
            || has_flag::<OutputOptions>(is_it)
        {
            console.warn(&format!("{cause}; move it before --stdio if it is meant for mcpscore"));
        }
    }
    Ok(())
}

fn has_flag<Group: clap::Args>(test: impl Fn(&str) -> bool) -> bool {
    let group = Group::augment_args(clap::Command::new("group"));
    group.get_arguments().filter_map(clap::Arg::get_long).any(test)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_option_takes_no_prefix_away() {
        let completed = |prefix| complete(prefix, &["badge", "budget-tokens"]).ok().flatten();
        assert_eq!([completed("b"), completed("bu")], [Some("badge"), Some("budget-tokens")]);
    }
}
