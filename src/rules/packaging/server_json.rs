//! The repository's entry for the MCP Registry, against the server and the package that it names.

use super::{format, versions};
use crate::rules::prelude::*;
use crate::rules::rule::Check;
use crate::spec::server_name;

pub const RULES: &[Rule] = &[VALID, SERVER_MATCHES];

const VALID: Rule = Rule {
    id: "registry_server_json_valid",
    title: "server.json is valid",
    basis: Basis::external(
        "MCP Registry: the server.json schema of 2025-12-11",
        "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json",
    ),
    fix: "Correct server.json, which the MCP Registry would refuse. It needs a `name` such as \
          io.github.acme/weather, a `description` of at most 100 characters and an exact `version`.",
    check: |evidence| validity(evidence.checkout.as_ref(), Subject::Server),
    ..Rule::preview(Group::Registry, High)
};

/// With no server to report it under, the file's validity goes into the package's report.
pub fn validity_for(package: &PackageEvidence) -> Option<PackageRule> {
    let check: Check<PackageEvidence> = |it| validity(it.checkout.as_ref(), Subject::Package);
    package.checkout.as_ref()?.is_package_alone.then_some(VALID.with_check(check))
}

fn validity(checkout: Option<&Checkout>, subject: Subject) -> Outcome {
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
        NotApplicable.when(!describes_server(&entry, checkout, evidence))?;
        let info = evidence.server_info()?;
        let outcomes = [compare_names(&entry, &info), compare_versions(&entry, &info, checkout)];
        NotApplicable.when(outcomes.iter().all(Option::is_none))?;
        Ok(about(file, outcomes.into_iter().flatten().filter_map(Result::err)))
    },
    ..Rule::preview(Group::Registry, Low)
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

pub fn packages_on<'e>(entry: &Field<'e>, registry: Registry) -> Vec<Field<'e>> {
    let mut packages = entry.field("packages").elements();
    packages.retain(|package| package.field("registryType").text() == Some(registry.as_str()));
    packages
}

/// A package is listed once for each of its transports.
pub fn listings<'e>(entry: &Field<'e>, registry: Registry, name: &str) -> Vec<Field<'e>> {
    let mut packages = packages_on(entry, registry);
    packages.retain(|package| {
        package.field("identifier").text().is_some_and(|it| registry.is_same_name(it, name))
    });
    packages
}

pub fn about(file: &ServerJson, faults: impl IntoIterator<Item = Fault>) -> Verdict {
    Verdict::from_iter(faults).detail("server_json", &file.path)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::packaging::ownership;
    use crate::rules::packaging::samples::*;

    const NAME: &str = "com.example/weather";

    fn entry(version: &str) -> Value {
        let package = json!({
            "registryType": "npm", "identifier": "weather", "version": version,
            "transport": {"type": "stdio"},
        });
        json!({"name": NAME, "description": "Forecasts", "version": version, "packages": [package]})
    }

    fn with(mut document: Value, pointer: &str, value: Value) -> Value {
        let (parent, member) = pointer.rsplit_once('/').unwrap();
        document.pointer_mut(parent).unwrap()[member] = value;
        document
    }

    fn checkout(document: Value) -> Checkout {
        let file = ServerJson { path: "server.json".into(), document, flaw: None };
        Checkout { server_json: Some(file), runs_server: true, ..Checkout::default() }
    }

    fn manifest(name: &str, version: &str, claim: &str) -> Option<Manifest> {
        Some(Manifest {
            registry: Registry::Npm,
            name: name.into(),
            version: Some(version.into()),
            server_names: Some(vec![claim.into()]),
            is_beside_server_json: true,
        })
    }

    /// It reports version 1.0.0.
    fn server(checkout: Checkout) -> Evidence {
        Evidence { checkout: Some(checkout), ..legacy() }
    }

    /// The verdicts on listing, name and version. The release is 1.0.0 of `weather`.
    fn verdicts(
        release: PackageEvidence,
        document: Value,
        manifest: Option<Manifest>,
    ) -> Vec<Passed> {
        let checkout = Some(Checkout { manifest, ..checkout(document) });
        let evidence = PackageEvidence { checkout, ..release };
        ownership::RULES.iter().map(|rule| passes(rule, &evidence)).collect()
    }

    #[test]
    fn each_flaw_of_the_file_is_found_at_its_place() {
        VALID.assert_passes(server(checkout(entry("1.0.0"))));
        VALID.assert_inapplicable(server(Checkout::default()));
        let remote = |url| json!([{"type": "sse", "url": url}]);
        let templated = with(entry("1.0.0"), "/remotes", remote("https://{tenant}.example.com"));
        VALID.assert_passes(server(checkout(templated)));
        for (member, value, below) in [
            ("/name", json!("weather"), ""),
            ("/description", json!("é".repeat(101)), ""),
            ("/version", json!(null), ""),
            ("/repository", json!({"url": "https://example.com/a"}), "/source"),
            ("/icons", json!([{"src": "https://example.com/a", "sizes": ["4"]}]), "/0/sizes/0"),
            ("/remotes", remote("example.com"), "/0/url"),
            ("/packages", json!({}), ""),
            ("/packages/0/registryType", json!("NPM"), ""),
            ("/packages/0/registryType", json!("nmp"), ""),
            (
                "/packages/0/packageArguments",
                json!([{"type": "named", "name": "--port 80"}]),
                "/0/name",
            ),
            ("/packages/0/version", json!(1), ""),
            ("/packages/0/version", json!(null), ""),
            ("/packages/0/transport", json!({"type": "sse"}), "/url"),
            ("/packages/0/packageArguments", json!([{"type": "positional"}]), "/0"),
            (
                "/packages/0/environmentVariables",
                json!([{"name": "A", "default": 1}]),
                "/0/default",
            ),
        ] {
            let evidence = server(checkout(with(entry("1.0.0"), member, value)));
            VALID.assert_fails_at(&evidence, &[&format!("/server.json{member}{below}")]);
        }
    }

    #[test]
    fn a_range_is_no_version() {
        for range in ["^1.2.3", "~1.2", ">= 1", "1.x", "1.2.*", "1 - 2", "1.2 || 1.3", "latest"] {
            assert!(!versions::is_exact(range), "{range}");
        }
        for exact in ["1.0.0-x.1", "2025-06-18", "v1.0", "1.0.0-next", "${VERSION}"] {
            assert!(versions::is_exact(exact), "{exact}");
        }
    }

    #[test]
    fn the_server_reports_the_version_of_its_entry_under_any_plain_name() {
        for version in ["1.0.0", "v1.0", "1.0.0-2"] {
            SERVER_MATCHES.assert_passes(server(checkout(entry(version))));
        }
        SERVER_MATCHES.assert_fails_at(server(checkout(entry("1.1.0"))), &["/server.json/version"]);
        SERVER_MATCHES.assert_inapplicable(server(checkout(entry("0.0.0"))));
        let info = json!({"name": "com.example/other", "version": "1.0.0"});
        let renamed = server(checkout(entry("1.0.0"))).with_greeting("serverInfo", info);
        SERVER_MATCHES.assert_fails_at(&renamed, &["/server.json/name"]);
    }

    #[test]
    fn a_deployment_may_lag_and_another_server_is_not_compared() {
        let deployed = |version, url: &str| {
            let document = with(entry(version), "/remotes", json!([{"url": url}]));
            server(Checkout { runs_server: false, ..checkout(document) }).on_http()
        };
        SERVER_MATCHES.assert_passes(deployed("1.1.0", "https://example.com/mcp/"));
        SERVER_MATCHES.assert_fails(deployed("0.9.0", "https://example.com/mcp"));
        SERVER_MATCHES.assert_inapplicable(deployed("0.9.0", "https://example.org"));
        let sibling = manifest("tides", "1.0.0", NAME)
            .map(|manifest| Manifest { is_beside_server_json: false, ..manifest });
        let sibling = server(Checkout { manifest: sibling, ..checkout(entry("2.0.0")) });
        SERVER_MATCHES.assert_inapplicable(&sibling);
    }

    #[test]
    fn the_published_package_agrees_with_the_entry() {
        let claiming = |name| npm(json!({"mcpName": name}));
        assert_eq!(verdicts(claiming(NAME), entry("1.0.0"), None), [PASS, PASS, PASS]);
        assert_eq!(verdicts(claiming("com.example/a"), entry("1.0.0"), None), [PASS, FAIL, PASS]);
        assert_eq!(verdicts(npm(json!({})), entry("0.9.0"), None), [PASS, FAIL, FAIL]);
        let misaligned = with(entry("1.0.0"), "/version", json!("2.0.0"));
        assert_eq!(verdicts(claiming(NAME), misaligned, None), [PASS, PASS, FAIL]);
        let other = with(entry("1.0.0"), "/packages/0/identifier", json!("wether"));
        assert_eq!(verdicts(claiming(NAME), other.clone(), None), [FAIL, MOOT, MOOT]);
        let own = manifest("weather", "1.0.0", NAME);
        assert_eq!(verdicts(npm(json!({})), other.clone(), own), [FAIL, MOOT, MOOT]);
        assert_eq!(verdicts(npm(json!({})), other, None), [MOOT, MOOT, MOOT]);
    }

    #[test]
    fn a_version_bump_is_judged_by_the_manifest_of_its_own_commit() {
        let bumped = |manifest| verdicts(npm(json!({})), entry("1.1.0"), manifest);
        assert_eq!(bumped(None), [PASS, MOOT, PASS]);
        assert_eq!(bumped(manifest("weather", "1.1.0", NAME)), [PASS, PASS, PASS]);
        assert_eq!(bumped(manifest("weather", "1.2.0", "com.example/a")), [PASS, FAIL, FAIL]);
        assert_eq!(bumped(manifest("weather", "1.2.0-dev", NAME)), [PASS, PASS, PASS]);
    }

    #[test]
    fn a_python_package_claims_its_name_in_its_readme() {
        let document = with(entry("1.0"), "/packages/0/registryType", json!("pypi"));
        let document = with(document, "/packages/0/identifier", json!("Weather"));
        let name =
            |readme| verdicts(pypi(json!({"description": readme})), document.clone(), None)[1];
        assert_eq!(name(json!(format!("<!-- mcp-name: {NAME} -->"))), PASS);
        assert_eq!(name(json!(format!("mcp-name: {NAME}-pro"))), FAIL);
        assert_eq!(name(json!(null)), Err(InsufficientData));
    }

    #[test]
    fn a_claim_that_the_repository_changes_fails_before_the_next_release() {
        let release = npm(json!({"mcpName": NAME}));
        let changed = manifest("weather", "1.0.0", "com.example/other");
        assert_eq!(verdicts(release, entry("1.0.0"), changed), [PASS, FAIL, PASS]);
    }
}
