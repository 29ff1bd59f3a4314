use serde_json::{Value, json};

use super::*;
use crate::evidence::Manifest;
use crate::rules::package::testing::{npm, passes, pypi};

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
    Evidence { checkout: Some(checkout), ..Evidence::legacy() }
}

/// The verdicts on listing, name and version. The release is 1.0.0 of `weather`.
fn verdicts(
    release: PackageEvidence,
    document: Value,
    manifest: Option<Manifest>,
) -> Vec<Result<bool, Skip>> {
    let checkout = Some(Checkout { manifest, ..checkout(document) });
    let evidence = PackageEvidence { checkout, ..release };
    PACKAGE_RULES.iter().map(|rule| passes(rule, &evidence)).collect()
}

const PASS: Result<bool, Skip> = Ok(true);
const FAIL: Result<bool, Skip> = Ok(false);
const MOOT: Result<bool, Skip> = Err(Skip::NotApplicable);

#[test]
fn each_flaw_of_the_file_is_found_at_its_place() {
    VALID.assert_passes(&server(checkout(entry("1.0.0"))));
    VALID.assert_skips(&server(Checkout::default()), Skip::NotApplicable);
    let remote = |url| json!([{"type": "sse", "url": url}]);
    let templated = with(entry("1.0.0"), "/remotes", remote("https://{tenant}.example.com"));
    VALID.assert_passes(&server(checkout(templated)));
    for (member, value, below) in [
        ("/name", json!("weather"), ""),
        ("/description", json!("é".repeat(101)), ""),
        ("/version", json!(null), ""),
        ("/repository", json!({"url": "https://example.com/a"}), "/source"),
        ("/icons", json!([{"src": "https://example.com/a", "sizes": ["4"]}]), "/0/sizes/0"),
        ("/remotes", remote("example.com"), "/0/url"),
        ("/packages", json!({}), ""),
        ("/packages/0/registryType", json!("NPM"), ""),
        ("/packages/0/version", json!(1), ""),
        ("/packages/0/version", json!(null), ""),
        ("/packages/0/transport", json!({"type": "sse"}), "/url"),
        ("/packages/0/packageArguments", json!([{"type": "positional"}]), "/0"),
        ("/packages/0/environmentVariables", json!([{"name": "A", "default": 1}]), "/0/default"),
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
        SERVER_MATCHES.assert_passes(&server(checkout(entry(version))));
    }
    SERVER_MATCHES.assert_fails_at(&server(checkout(entry("1.1.0"))), &["/server.json/version"]);
    SERVER_MATCHES.assert_skips(&server(checkout(entry("0.0.0"))), Skip::NotApplicable);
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
    SERVER_MATCHES.assert_passes(&deployed("1.1.0", "https://example.com/mcp/"));
    SERVER_MATCHES.assert_fails(&deployed("0.9.0", "https://example.com/mcp"));
    SERVER_MATCHES.assert_skips(&deployed("0.9.0", "https://example.org"), Skip::NotApplicable);
    let sibling = manifest("tides", "1.0.0", NAME)
        .map(|manifest| Manifest { is_beside_server_json: false, ..manifest });
    let sibling = server(Checkout { manifest: sibling, ..checkout(entry("2.0.0")) });
    SERVER_MATCHES.assert_skips(&sibling, Skip::NotApplicable);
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
    let name = |readme| verdicts(pypi(json!({"description": readme})), document.clone(), None)[1];
    assert_eq!(name(json!(format!("<!-- mcp-name: {NAME} -->"))), PASS);
    assert_eq!(name(json!(format!("mcp-name: {NAME}-pro"))), FAIL);
    assert_eq!(name(json!(null)), Err(Skip::InsufficientData));
}

#[test]
fn a_claim_that_the_repository_changes_fails_before_the_next_release() {
    let release = npm(json!({"mcpName": NAME}));
    let changed = manifest("weather", "1.0.0", "com.example/other");
    assert_eq!(verdicts(release, entry("1.0.0"), changed), [PASS, FAIL, PASS]);
}
