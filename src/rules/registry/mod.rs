//! The repository's entry for the MCP Registry, against the server and the package that it names.

mod format;
mod package;
#[cfg(test)]
mod tests;
mod versions;

use super::package::PackageRule;
use super::{Fault, Group, Rule, Sets, Severity, Verdict};
use crate::evidence::{
    Checkout, Evidence, Field, PackageEvidence, SERVER_JSON_POINTER, ServerJson, Skip, Subject,
};
use crate::spec::{Basis, Registry, Revisions, server_name};
pub use package::RULES as PACKAGE_RULES;

const VALID: Rule = Rule {
    id: "registry_server_json_valid",
    title: "server.json is valid",
    group: Group::Registry,
    severity: Severity::High,
    sets: Sets::Preview,
    revisions: Revisions::All,
    basis: Basis::external(
        "MCP Registry: the server.json schema of 2025-12-11",
        "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json",
    ),
    fix: "Correct server.json, which the MCP Registry would refuse. It needs a `name` such as \
          io.github.acme/weather, a `description` of at most 100 characters and an exact `version`.",
    check: |evidence| validity(evidence.checkout.as_ref(), Subject::Server),
};

/// With no server to report it under, the file's validity goes into the package's report.
pub fn validity_for(package: &PackageEvidence) -> Option<PackageRule> {
    let Rule { id, title, group, severity, sets, revisions, basis, fix, .. } = VALID;
    let check = |evidence: &PackageEvidence| validity(evidence.checkout.as_ref(), Subject::Package);
    let rule = PackageRule { id, title, group, severity, sets, revisions, basis, fix, check };
    package.checkout.as_ref()?.is_package_alone.then_some(rule)
}

fn validity(checkout: Option<&Checkout>, subject: Subject) -> Result<Verdict, Skip> {
    let (_, file) = Checkout::with_server_json(checkout)?;
    let faults = match &file.flaw {
        Some(flaw) => {
            let fault = Fault::of(subject, "not_json", "JSON", format!("an error: {flaw}"));
            vec![Fault { pointer: SERVER_JSON_POINTER.to_owned(), ..fault }]
        }
        None => format::faults(&file.root(subject)?),
    };
    Ok(about(file, faults))
}

const SERVER_MATCHES: Rule = Rule {
    id: "registry_server_info_matches",
    title: "server.json agrees with what the server reports",
    group: Group::Registry,
    severity: Severity::Low,
    sets: Sets::Preview,
    revisions: Revisions::All,
    basis: Basis::external(
        "MCP Registry: `version` in server.json is the server's `Implementation.version`",
        "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json",
    )
    .advice(),
    fix: "Report the version of server.json as `serverInfo.version`, best by reading both from \
          the package's manifest. If `serverInfo.name` is a Registry name, make it the same one.",
    check: |evidence| {
        let (checkout, file) = Checkout::with_server_json(evidence.checkout.as_ref())?;
        let entry = file.root(Subject::Server)?;
        Skip::NotApplicable.when(!describes_server(&entry, checkout, evidence))?;
        let info = evidence.server_info()?;
        let outcomes = [compare_names(&entry, &info), compare_versions(&entry, &info, checkout)];
        Skip::NotApplicable.when(outcomes.iter().all(Option::is_none))?;
        Ok(about(file, outcomes.into_iter().flatten().filter_map(Result::err)))
    },
};

/// None where there is nothing to compare.
type Comparison = Option<Result<(), Fault>>;

/// A repository can hold several servers, and an audit can be of someone else's.
fn describes_server(entry: &Field, checkout: &Checkout, evidence: &Evidence) -> bool {
    if checkout.runs_server {
        return checkout.manifest.as_ref().is_none_or(|manifest| {
            manifest.is_beside_server_json
                || packages_on(entry, manifest.registry).is_empty()
                || !listings(entry, manifest.registry, &manifest.name).is_empty()
        });
    }
    let is_target = |remote: &Field| {
        let url = remote.field("url").text().map(|url| url.trim_end_matches('/'));
        url.is_some() && url == evidence.url.as_ref().map(|url| url.as_str().trim_end_matches('/'))
    };
    entry.field("remotes").elements().iter().any(is_target)
}

/// `serverInfo.name` need not be a Registry name.
fn compare_names(entry: &Field, info: &Field) -> Comparison {
    let reported = info.field("name").text().filter(|name| server_name::is_reverse_dns(name))?;
    let name = entry.field("name");
    let expected = format!("\"{reported}\", as the server reports");
    Some(if name.text()? == reported { Ok(()) } else { Err(name.fault("other_name", expected)) })
}

fn compare_versions(entry: &Field, info: &Field, checkout: &Checkout) -> Comparison {
    let reported = info.field("version").text().filter(|it| !it.trim().is_empty())?;
    let version = entry.field("version");
    let declared = versions::stated(version.text())?;
    let packages = entry.field("packages").elements();
    let mut of_packages = packages.iter().filter_map(|package| package.field("version").text());
    // A deployment follows the repository at a distance.
    let agrees = versions::is_release_of(declared, reported)
        || of_packages.any(|version| versions::are_same(version, reported))
        || (!checkout.runs_server && !versions::is_older(declared, reported));
    let expected = format!("\"{reported}\", as the server reports");
    Some(if agrees { Ok(()) } else { Err(version.fault("other_version", expected)) })
}

fn packages_on<'e>(entry: &Field<'e>, registry: Registry) -> Vec<Field<'e>> {
    let mut packages = entry.field("packages").elements();
    packages.retain(|package| package.field("registryType").text() == Some(registry.as_str()));
    packages
}

/// A package is listed once for each of its transports.
fn listings<'e>(entry: &Field<'e>, registry: Registry, name: &str) -> Vec<Field<'e>> {
    let mut packages = packages_on(entry, registry);
    packages.retain(|package| {
        package.field("identifier").text().is_some_and(|it| registry.is_same_name(it, name))
    });
    packages
}

fn about(file: &ServerJson, faults: impl IntoIterator<Item = Fault>) -> Verdict {
    Verdict::from_iter(faults).detail("server_json", &file.path)
}

pub const RULES: &[Rule] = &[VALID, SERVER_MATCHES];
