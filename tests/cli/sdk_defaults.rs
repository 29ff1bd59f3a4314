//! Findings that come from the SDK, on a real quick start of the Rust one.

use serde_json::{Value, json};

use crate::support::{HttpExample, Project, build_example};

const MANIFEST: &str = "[dependencies]\nrmcp = \"3\"\n";

fn attributed(report: &Value) -> Vec<&str> {
    let findings = report["findings"].as_array().unwrap().iter();
    findings.filter(|it| it["sdk"].is_object()).map(|it| it["rule_id"].as_str().unwrap()).collect()
}

#[test]
fn every_format_names_the_sdk_and_its_fix() {
    let server = HttpExample::start("quick-start", &[]);
    let project = Project::new().with_file("Cargo.toml", MANIFEST);
    let outputs = ["--report", "r.json", "--markdown", "r.md", "--sarif", "r.sarif"];
    let terminal = project.run(&[&[server.url.as_str()], &outputs[..]].concat()).exits(0).stdout;
    for text in [terminal, project.read("r.md"), project.read("r.sarif")] {
        assert!(
            text.contains("SDK default:") && text.contains("enforce_origin_validation"),
            "{text}"
        );
    }
    let report = project.read_json("r.json");
    let rules = attributed(&report);
    assert!(rules.contains(&"security_origin_validation"), "{rules:?}");
    assert!(!rules.contains(&"tools_input_properties_documented"), "{rules:?}");

    let fixed = HttpExample::start("quick-start", &["--fixed"]);
    assert_eq!(project.run(&[&fixed.url, "--json"]).verdict("security_origin_validation"), "pass");
}

#[test]
fn scores_fingerprints_and_baselines_do_not_depend_on_the_manifest() {
    let server = build_example("quick-start");
    let audit = |manifest: &str| {
        let project = Project::new().with_file("Cargo.toml", manifest);
        let arguments = ["--json", "--write-baseline", "b.json", "--stdio", &server];
        let report = project.run(&arguments).exits(0).json();
        let findings = report["findings"].as_array().unwrap().iter();
        let fingerprints: Vec<_> = findings.map(|finding| &finding["fingerprint"]).collect();
        (attributed(&report).len(), json!([report["score"], fingerprints, project.read("b.json")]))
    };
    let (measured, unmeasured) = (audit(MANIFEST), audit(&MANIFEST.replace('3', "2")));
    assert!(measured.0 > 0);
    assert_eq!(unmeasured, (0, measured.1));
}
