use std::path::Path;

use serde_json::{Value, json};

use crate::baseline::{Baseline, Thresholds, apply, diff, fit_to_commit, parse};
use crate::report::samples::{FAIL, PASS, text};
use crate::report::{ConfigFacts, Report};
use crate::rules::Severity::{High, Low};
use crate::spec::ListKind;
use crate::text::Redactor;

/// One server, as audited on a machine and at a time that `n` stands for.
fn audit(n: u32) -> (Report, String) {
    let (root, origin) = (format!("/builds/job{n}"), format!("http://127.0.0.1:400{n}"));
    let message = format!(
        "Found {origin}/mcp, \"{root}/app.py\", /home/user{n}/.cache, /tmp/run{n}/log. At \
         2026-03-0{n}T10:11:12.5Z, after {n}.5 s, for 0123456789ab{n} and \
         0000000{n}-0000-4000-8000-00000000000a."
    );
    let mut rows = [("a", High, FAIL), ("b", Low, PASS), ("readiness_a", Low, FAIL)];
    rows.rotate_left(n as usize);
    let item = json!({"name": "notes", "uri": format!("file://{root}/notes.txt"),
        "icons": [{"src": format!("{origin}/icon.png")}]});
    let mut report = Report::sample(&rows)
        .and_tool_findings("a", &["search"], &message)
        .and_listing_error(ListKind::Prompts, 0, -32603)
        .and_surface(json!({"instructions": format!("Serves {root}."),
            "resources": [{"name": "notes", "digest": n.to_string(), "definition": item}]}))
        .and_package(&[("package_a", Low, PASS)]);
    report.target = text(&format!("{origin}/mcp"));
    report.generated_at = Some(text(&format!("2026-03-0{n}")));
    report.package_audit.as_mut().unwrap().generated_at = report.generated_at.clone();
    report.listing_errors.values_mut().for_each(|error| error.message = Some(text(&message)));
    for result in report.results.iter_mut().chain(&mut report.readiness.results) {
        result.message = text(&message);
        result.details = Redactor::default().json(&json!({"session": n, "http_status": 200}));
    }
    let (source, sha256) = (text(&format!("{root}/mcpscore.toml")), text(&n.to_string()));
    report.config =
        Some(ConfigFacts { source, sha256, disabled: vec!["c".into()], ..ConfigFacts::default() });
    let thresholds = Thresholds { min_score: Some(n * 40), ..Thresholds::default() };
    apply(&mut report, &Baseline::NotAsked, &thresholds);
    (report, root)
}

fn committed((report, root): &(Report, String)) -> Value {
    json!(fit_to_commit(report, Path::new(root)))
}

#[test]
fn two_audits_of_one_server_give_the_same_bytes() {
    let baseline = committed(&audit(1));
    assert_eq!(baseline.to_string(), committed(&audit(2)).to_string());
    assert_eq!(
        baseline["results"][0]["message"],
        "Found http://127.0.0.1/mcp, \"./app.py\", ~/.cache, [dir]/log. At [time], after \
         [duration], for [id] and [id]."
    );
    assert_eq!(baseline["results"][0]["details"], json!({"http_status": 200}));
    assert_eq!(baseline["package_audit"]["package"], json!({"identifier": "weather"}));
}

#[test]
fn a_baseline_opens_again_and_equals_its_audit() {
    let audit = audit(1);
    let baseline = parse(&committed(&audit).to_string()).unwrap();
    let diff = diff::between(&baseline, &audit.0);
    assert_eq!((diff.score_delta, diff.package_delta), (Some(0.0), Some(0.0)));
    assert!(diff.mismatches.is_empty() && diff.regressed.is_empty(), "{diff:?}");
    assert_eq!(committed(&(baseline, audit.1.clone())), committed(&audit));
}

#[test]
fn a_target_keeps_no_port_or_folder_of_the_machine() {
    for (target, expected) in [
        (
            "/opt/venv/bin/python /repo/src/server.py --port 8123",
            "python src/server.py --port [port]",
        ),
        ("node '/srv/my app/index.js' --data=/var/db/x.db", "node 'index.js' --data=x.db"),
        ("/srv/my app/server.py", "server.py"),
        ("/repository/server.py", "server.py"),
        ("npx -y @acme/weather", "npx -y @acme/weather"),
        ("http://app:32768/repo/mcp", "http://app/repo/mcp"),
        ("http://[::1]:8000/mcp", "http://[::1]/mcp"),
    ] {
        let report = Report { target: text(target), ..Report::sample(&[]) };
        assert_eq!(committed(&(report, "/repo".to_owned()))["target"], expected);
    }
}

#[test]
fn a_definition_keeps_the_dates_and_paths_that_are_its_own() {
    let definition = json!({"name": "read", "description":
        "Reads /etc/hosts or https://example.com:8443/home/x since 2026-01-02T03:04:05Z, in 5 s."});
    let tools = json!({"tools": [{"name": "read", "digest": "", "definition": definition}]});
    let baseline = committed(&(Report::sample(&[]).and_surface(tools), "/".to_owned()));
    assert_eq!(baseline["surface"]["tools"][0]["definition"], definition);
}
