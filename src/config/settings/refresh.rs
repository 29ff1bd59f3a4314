//! The command line that repeats an audit and writes its baseline.

use std::path::Path;

use crate::config::masking::{quoted, shown};
use crate::config::options::{Layer, Options, kinds};
use crate::support::files;
use crate::text::{Redactor, Untrusted};

/// What is audited comes before how, and switches last. A flag that is not named here follows them.
const ORDER: &str = "--write-baseline --config --ruleset --package --package-args --npm-registry --pypi-index \
    --servers --only --jobs --catalog --replay --source --build --start --timeout --startup-timeout \
    --deadline --client-id --client-secret-env --issuer --scope --callback-port --token --env \
    --client --header --no-config --smoke --call-all --security --oauth --client-credentials";

/// `given` is what flags and inputs said: the config speaks for itself. It is to be run where this
/// audit ran. Gates and outputs are left out, and so is any value that is masked.
pub(super) fn command(given: &Options, baseline: &Path, redactor: &Redactor) -> Option<Untrusted> {
    if files::is_stdin(baseline) {
        return None;
    }
    let (mut given, mut flags) = (given.clone(), Vec::new());
    given.baseline.write = Some(baseline.into());
    given.security.enabled = Some(given.security.sends_calls());
    given.repeat(redactor, &mut flags);
    flags.sort_by_key(|(flag, _)| ORDER.split(' ').take_while(|known| known != flag).count());
    let mut words = vec!["mcpscore".to_owned()];
    words
        .extend(flags.into_iter().flat_map(|(flag, value)| [flag.into()].into_iter().chain(value)));
    words.extend(given.server.target.as_deref().map(kinds::without_secrets));
    let mut words: Vec<Untrusted> = words.iter().map(|word| redactor.text(word)).collect();
    if let Some(command) = &given.server.stdio {
        words.push("--stdio".into());
        words.extend(shown(command, None, redactor));
    }
    Some(redactor.text(&quoted(words)))
}

#[cfg(test)]
mod tests {
    use clap::Args;

    use super::*;
    use crate::support::Console;

    /// They judge an audit or write it out, and do not shape it.
    const LEFT_OUT: [&str; 2] = ["Gates", "Outputs (a FILE of - is stdout)"];
    const ALSO_LEFT_OUT: [&str; 4] = ["against", "baseline", "shard", "dry-run"];

    #[test]
    fn every_flag_is_repeated_or_knowingly_left_out() {
        let lines = [
            "--config a.toml --ruleset core --package npm:notes --package-args serve --npm-registry http://localhost/npm \
             --pypi-index http://localhost/simple --servers list.json --only one,two --jobs 2 \
             --catalog tools.json --source src --timeout 1.5 --startup-timeout 95 --deadline 900",
            "--replay old.json --build 'npm ci' --start 'node server.js' --client-id me --client-secret-env SECRET \
             --issuer http://localhost --scope read --callback-port 8123 --token '…' --env MODE=fast \
             --env TOKEN --client cursor --header 'X-Tenant: acme' --no-config --smoke --call-all \
             --security --oauth http://localhost/mcp",
            "--client-credentials --stdio node server.js --port 80",
        ];
        let console = Console::new(Redactor::default(), false);
        let printed = lines.map(|line| {
            let given = crate::cli::parse_options(shlex::split(line).unwrap(), &console).unwrap();
            let printed = command(&given, Path::new("b.json"), console.redactor()).unwrap();
            assert_eq!(printed.unescaped(), format!("mcpscore --write-baseline b.json {line}"));
            printed.unescaped().to_owned()
        });
        let flags = Options::augment_args(clap::Command::new("mcpscore"));
        for (flag, heading) in
            flags.get_arguments().map(|it| (it.get_long(), it.get_help_heading()))
        {
            let Some(flag) = flag else { continue };
            let is_repeated = printed.join(" ").split(' ').any(|word| word == format!("--{flag}"));
            let is_left_out =
                ALSO_LEFT_OUT.contains(&flag) || LEFT_OUT.contains(&heading.unwrap_or_default());
            let advice = "declare it `repeated` and put it in a line above, or leave it out here";
            assert!(is_repeated != is_left_out, "--{flag}: {advice}");
        }
    }
}
