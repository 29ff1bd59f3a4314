//! Which part of the repository speaks for the audited server, and what it says of its findings.

use std::ffi::OsString;
use std::path::Path;

use super::Search;
use crate::collect::project::{Measurement, Origin, Project};
use crate::config::Settings;
use crate::config::options::{Command, Package};
use crate::config::settings::Endpoint;
use crate::evidence::{Checkout, Need};
use crate::report::{Finding, Report, SdkDefault};
use crate::spec::Coordinate;
use crate::support::address;

/// Programs that fetch what they run.
const RUNNERS: [&str; 8] = ["npx", "bunx", "pnpx", "dlx", "uvx", "pipx", "docker", "podman"];
pub(super) const SOURCE_EXTENSIONS: [&str; 6] = ["js", "mjs", "cjs", "ts", "mts", "py"];
const INSTALLED: [&str; 2] = ["node_modules", "site-packages"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Audited {
    Alone,
    /// The repository cannot speak for them all, so only for those that it is seen to build.
    AmongMany,
}

pub(super) fn of(settings: &Settings, audited: Audited) -> Option<Project> {
    let Search { root, entry, config, .. } = Search::of_audit(settings);
    let (root, server) = (root?, settings.subject.server());
    let origin =
        server.map_or(Origin::Nothing, |server| origin(&server.endpoint, entry.as_deref()));
    let is_built_here =
        origin == Origin::Checkout && entry.as_ref().is_some_and(|at| at.starts_with(&root));
    let here = Path::new(".").canonicalize().ok();
    let package = match &settings.options.package.named {
        Some(Package::Path(path)) => path.canonicalize().ok(),
        _ => None,
    };
    let starts = [package, entry, config, here].into_iter().flatten().collect();
    (audited == Audited::Alone || is_built_here).then_some(Project { root, starts, origin })
}

/// None unless a rule that reads it runs.
pub(super) fn checkout(
    settings: &Settings,
    audited: Audited,
    package: Option<&Coordinate>,
) -> Option<Checkout> {
    let is_wanted = settings.policy.needs().contains(&Need::ServerJson);
    is_wanted.then(|| of(settings, audited).map(|it| it.checkout(package)).unwrap_or_default())
}

fn origin(endpoint: &Endpoint, entry: Option<&Path>) -> Origin {
    let is_installed =
        entry.into_iter().flatten().any(|step| INSTALLED.iter().any(|it| step == *it));
    match endpoint {
        Endpoint::Http { url, start: None } if !address::is_loopback(url) => Origin::Remote,
        Endpoint::Stdio(command) | Endpoint::Http { start: Some(command), .. }
            if fetches(command) =>
        {
            Origin::Published
        }
        _ if is_installed => Origin::Published,
        Endpoint::Catalog(_) => Origin::Remote,
        _ => Origin::Checkout,
    }
}

/// `npx tsx src/index.ts` and `uvx --from . weather` run the checkout all the same.
pub(super) fn fetches(command: &Command) -> bool {
    let is_one_of = |part: Option<&std::ffi::OsStr>, names: &[&str]| {
        part.is_some_and(|part| names.iter().any(|name| part == *name))
    };
    let is_runner = |word: &OsString| is_one_of(Path::new(word).file_stem(), &RUNNERS);
    let Some(runner) = command.words.iter().take(3).position(is_runner) else { return false };
    let arguments = &command.words[runner + 1..];
    let first = arguments.iter().find(|word| !word.as_encoded_bytes().starts_with(b"-"));
    let folder = command.folder.clone().unwrap_or_default();
    let is_source = |word: &OsString| {
        is_one_of(Path::new(word).extension(), &SOURCE_EXTENSIONS) && folder.join(word).is_file()
    };
    first.is_none_or(|word| word != ".") && !arguments.iter().any(is_source)
}

/// It changes no score, fingerprint or gate.
pub(super) fn attribute(report: &mut Report, settings: &Settings, audited: Audited) {
    let (Some(transport), Some(era)) = (report.transport, report.spec.era) else { return };
    let explains = |row: &Measurement, finding: &Finding| {
        row.explains(finding.rule_id.as_str(), finding.message.unescaped())
    };
    let findings = report.findings.as_deref_mut().unwrap_or_default();
    let rows = Measurement::over(transport);
    let rows: Vec<_> = rows.filter(|row| findings.iter().any(|it| explains(row, it))).collect();
    if rows.is_empty() {
        return;
    }
    let project = of(settings, audited).filter(|it| it.origin != Origin::Published);
    let Some(sdk) = project.and_then(|project| project.sdk(era)) else { return };
    for finding in findings {
        let row = rows.iter().find(|row| explains(row, finding) && row.is_of(sdk));
        finding.sdk = row.map(|row| {
            let (name, measured_version) = (row.sdk.into(), row.version.into());
            Box::new(SdkDefault { name, measured_version, fix: row.fix.map(Into::into) })
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_runner_fetches_unless_it_is_given_the_checkout() {
        let root = tempfile::tempdir().unwrap();
        std::fs::write(root.path().join("index.ts"), "").unwrap();
        for (line, expected) in [
            ("npx -y files .", true),
            ("pnpm dlx weather", true),
            ("cmd /c npx.cmd weather.js", true),
            ("npx tsx index.ts", false),
            ("uvx --from . weather", false),
            ("cargo run", false),
        ] {
            let words = line.split(' ').map(OsString::from).collect();
            let command = Command { words, folder: Some(root.path().into()) };
            assert_eq!(fetches(&command), expected, "{line}");
        }
    }
}
