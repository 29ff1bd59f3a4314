//! The repository's `server.json` against a package and a server on loopback.

use serde_json::{Value, json};

use super::{answer, pypi_release};
use crate::support::{Loopback, Mcp, Project, Response, shell_server};

const ENTRY: &str = r#"{
  "name": "com.example/weather",
  "description": "",
  "version": "2.0.0",
  "packages": [
    {"registryType": "npm", "identifier": "weather", "version": "2.0.0", "transport": {"type": "stdio"}}
  ]
}"#;

/// The rule, path and line of each finding about the entry.
fn places(report: &Value) -> Value {
    let parts = [report, &report["package_audit"]];
    let findings = parts.into_iter().filter_map(|part| part["findings"].as_array()).flatten();
    findings
        .filter(|finding| finding["rule_id"].as_str().unwrap().starts_with("registry_"))
        .map(|it| json!([it["rule_id"], it["location"]["path"], it["location"]["line"]]))
        .collect()
}

#[test]
fn findings_point_at_their_lines_and_survive_a_replay() {
    let registry = Loopback::serve(answer);
    let saved_on_windows = format!("\u{feff}{}", ENTRY.replace('\n', "\r\n"));
    let project = Project::new()
        .with_file("app/server.sh", shell_server(&Mcp::sound(), "", ""))
        .with_file("app/server.json", saved_on_windows)
        .with_file("server.json", "{");
    let preview = ["--ruleset", "preview", "--json"];
    let package = ["--package", "npm:weather", "--npm-registry", &registry.origin];
    let server = ["--record", "seen.json", "--stdio", "sh", "app/server.sh"];
    let live = project.run(&[&preview[..], &package, &server].concat()).exits(0).json();
    let expected = json!([
        ["registry_server_json_valid", "app/server.json", 3],
        ["registry_server_info_matches", "app/server.json", 4],
        ["registry_package_name_matches", "app/server.json", 2],
    ]);
    assert_eq!(places(&live), expected);
    let replayed = project.run(&[&preview[..], &["--replay", "seen.json"]].concat()).exits(0);
    assert_eq!(places(&replayed.json()), expected);
}

#[test]
fn a_package_alone_has_the_file_judged_in_preview_only() {
    let registry = Loopback::serve(answer);
    let project = Project::new().with_file("server.json", ENTRY.replace("\"\",", "\"\""));
    let package = ["--package", "npm:weather", "--npm-registry", &registry.origin, "--json"];
    let gated = [&package[..], &["--fail-on", "high"]].concat();
    assert_eq!(project.run(&gated).exits(0).verdict("registry_server_json_valid"), "absent");
    let preview = project.run(&[&gated[..], &["--ruleset", "preview"]].concat()).exits(3);
    assert_eq!(places(&preview.json()), json!([["registry_server_json_valid", "server.json", 4]]));
    assert_eq!(preview.verdict("package_bin_declared"), "fail");
}

#[test]
fn the_simple_index_is_asked_for_provenance_in_preview_only() {
    let index = Loopback::serve(|request| {
        let mut release = pypi_release("2.0.0");
        release["urls"][0]["filename"] = "weather-2.0.0.tar.gz".into();
        let files = json!({"files": [
            {"filename": "weather-1.0.0.tar.gz", "provenance": "https://example.com/p"},
            {"filename": "weather-2.0.0.tar.gz", "provenance": null},
        ]});
        match (request.path.as_str(), request.header("accept")) {
            ("/simple/weather/", Some(accepted)) => {
                Response::text(200, accepted, files.to_string())
            }
            _ => Response::json(200, &release),
        }
    });
    let verdict = |ruleset| {
        let package = ["--package", "pypi:weather", "--pypi-index", &index.origin];
        let outcome =
            Project::new().run(&[&package[..], &["--json", "--ruleset", ruleset]].concat());
        (outcome.verdict("package_provenance_present"), index.requests().len())
    };
    assert_eq!(verdict("standard"), ("absent".to_owned(), 1));
    assert_eq!(verdict("preview"), ("fail".to_owned(), 3));
}
