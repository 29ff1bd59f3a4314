//! Audits of real servers of each era, built on the official Rust SDK.

use serde_json::{Value, json};

use crate::support::{HttpExample, Outcome, Project, build_example};

fn over_stdio(example: &str, arguments: &[&str]) -> Outcome {
    let program = build_example(example);
    let outcome =
        Project::new().run(&[&["--json", "--stdio", &program], arguments].concat()).exits(0);
    assert_eq!(outcome.json()["transport"], "stdio");
    assert_eq!(outcome.verdict("security_origin_validation"), "not-applicable");
    outcome
}

fn over_http(example: &str, arguments: &[&str]) -> Outcome {
    let server = HttpExample::start(example, arguments);
    let outcome = Project::new().run(&["--json", &server.url]).exits(0);
    assert_eq!(outcome.json()["transport"], "streamable-http");
    // The SDK checks `Origin` only when it is told to, as the weather example does.
    let checks_origin = if example == "weather" { "pass" } else { "fail" };
    assert_eq!(outcome.verdict("security_origin_validation"), checks_origin);
    outcome
}

#[track_caller]
fn assert_verdicts(outcome: &Outcome, verdict: &str, rule_ids: &[&str]) {
    for rule_id in rule_ids {
        assert_eq!(outcome.verdict(rule_id), verdict, "{rule_id}");
    }
}

/// What holds in every era, and the revisions that were agreed on.
#[track_caller]
fn assert_audited(outcome: &Outcome, era: &str, negotiated: &str, session: Value) {
    let report = outcome.json();
    assert_eq!(report["spec"]["era"], era);
    assert_eq!(report["spec"]["negotiated_version"], negotiated);
    assert_eq!(report["spec"]["session_protocol_version"], session);
    assert_eq!(report["server_info"], json!({"name": "weather", "version": "1.0.0"}));
    assert_eq!((&report["partial"], &report["incomplete_listings"]), (&json!(false), &json!([])));
    assert_eq!(report["readiness"]["counted_in_main"], era != "legacy");
    let sound = [
        "protocol_version_allowed",
        "tools_description_present_in_all",
        "tools_input_schema_valid",
    ];
    assert_verdicts(outcome, "pass", &sound);
    assert_verdicts(outcome, "fail", &["server_icons_present", "server_websiteurl_present"]);
}

fn assert_legacy(outcome: &Outcome) {
    assert_audited(outcome, "legacy", "2025-11-25", json!("2025-11-25"));
    assert_eq!(outcome.verdict("pagination_tools_invalid_cursor"), "fail");
}

fn assert_stateless(outcome: &Outcome) {
    let ready = [
        "readiness_2026_server_discover",
        "readiness_2026_stateless_request",
        "readiness_2026_cache_metadata",
        "readiness_2026_result_type",
        "readiness_2026_unknown_method_error",
        "readiness_2026_unsupported_version_error",
        "tools_output_schema_valid",
        "pagination_tools_invalid_cursor",
        "tools_catalog_connection_independent",
    ];
    assert_verdicts(outcome, "pass", &ready);
}

fn assert_modern(outcome: &Outcome) {
    assert_audited(outcome, "modern", "2026-07-28", Value::Null);
    assert_stateless(outcome);
}

fn assert_dual(outcome: &Outcome) {
    assert_audited(outcome, "dual-era", "2025-11-25", json!("2025-11-25"));
    assert_stateless(outcome);
}

#[test]
fn a_legacy_server_over_stdio() {
    let outcome = over_stdio("legacy-sdk", &[]);
    assert_legacy(&outcome);
    // This SDK exits when the first message is no handshake, so the probes get no answer.
    assert_eq!(outcome.verdict("readiness_2026_cache_metadata"), "insufficient-data");
}

#[test]
fn a_legacy_server_over_http() {
    let outcome = over_http("legacy-sdk", &[]);
    assert_legacy(&outcome);
    assert_eq!(outcome.verdict("readiness_2026_server_discover"), "fail");
    assert_eq!(outcome.verdict("readiness_2026_cache_metadata"), "requires-modern-support");
}

#[test]
fn a_modern_server_over_stdio() {
    assert_modern(&over_stdio("weather", &["--modern-only"]));
}

#[test]
fn a_modern_server_over_http() {
    assert_modern(&over_http("weather", &["--modern-only"]));
}

#[test]
fn a_dual_era_server_over_stdio() {
    assert_dual(&over_stdio("weather", &[]));
}

#[test]
fn a_dual_era_server_over_http() {
    assert_dual(&over_http("weather", &[]));
}
