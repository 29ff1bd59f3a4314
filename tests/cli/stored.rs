//! What release 1.0 wrote for the example's pull request, and for a server with MCP Apps.
//! Add such files; never change one.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::Project;

fn project() -> Project {
    project_of("words-1.0")
}

fn project_of(folder: &str) -> Project {
    let stored = format!("{}/tests/stored/{folder}", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_dir(stored).unwrap().flatten().fold(Project::new(), |project, file| {
        project.with_file(file.file_name().to_str().unwrap(), std::fs::read(file.path()).unwrap())
    })
}

fn each<'v>(list: &'v Value, key: &str) -> Vec<&'v Value> {
    list.as_array().unwrap().iter().map(|item| &item[key]).collect()
}

#[test]
fn its_config_baseline_and_recording_give_the_verdict_of_its_report() {
    let project = project();
    let then = project.read_json("report.json");
    let now = project.run(&["--json", "--replay", "recording.json"]).exits(3).json();
    assert_eq!(now["score"], then["score"]);
    for (list, key) in [("new_findings", "fingerprint"), ("surface_changes", "code")] {
        let [now, then] = [&now, &then].map(|report| each(&report["diff"][list], key));
        assert!(now.len() == then.len() && then.iter().all(|it| now.contains(it)), "{now:?}");
    }
    assert_eq!(each(&now["findings"], "fingerprint"), each(&then["findings"], "fingerprint"));
    assert_eq!(now["surface"]["tools"], then["surface"]["tools"]);
}

#[test]
fn an_upgrade_alone_makes_nothing_new() {
    let gates = ["--fail-on-new", "low", "--fail-on-drift", "any"];
    let audit = ["--replay", "recording.json", "--baseline", "report.json"];
    project().run(&[gates, audit].concat()).exits(0);
}

#[test]
fn its_report_and_recording_cannot_show_that_there_is_no_harm() {
    let diff =
        |level| project().run(&["diff", "report.json", "report.json", "--fail-on-new", level]);
    diff("low").exits(0);
    assert!(diff("harm").exits(3).stdout.contains("did not look for harm"));
    let replay = ["--json", "--no-config", "--replay", "recording.json", "--fail-on", "harm"];
    project().run(&replay).exits(3).complains("The recording has no evidence for");
}

#[test]
fn findings_under_the_former_apps_ids_are_still_known() {
    let audit = ["--json", "--ruleset", "preview", "--replay", "recording.json"];
    let report =
        project_of("apps-1.0").run(&[&audit[..], &["--baseline", "baseline.json"]].concat());
    let report = report.exits(0).json();
    let of_apps = |findings: &Value| {
        let ids = each(findings, "rule_id").into_iter().filter_map(Value::as_str);
        ids.filter(|id| id.starts_with("apps_")).count()
    };
    assert_eq!(of_apps(&report["findings"]), 6);
    assert_eq!(of_apps(&report["diff"]["new_findings"]), 0);
    assert_eq!(of_apps(&report["diff"]["resolved_findings"]), 0);
    assert_eq!(report["diff"]["dropped_rules"], serde_json::json!([]));
}

#[test]
fn a_config_with_a_former_id_holds_and_is_told_the_new_one() {
    let config = "[rules]\napps_resource_holds_html = 'off'\n\
                  [[waivers]]\nrule = 'apps_resource_exists'\nreason = 'Later.'\n";
    let project = project_of("apps-1.0").with_file("mcpscore.toml", config);
    let run = project.run(&["--json", "--ruleset", "preview", "--replay", "recording.json"]);
    let run = run.exits(0).complains("is now `apps_ui_resource_html_document`");
    let report = run.complains("is now `apps_ui_resource_resolves`").json();
    assert_eq!(report["config"]["disabled"][0], "apps_ui_resource_html_document");
    assert_eq!(report["waivers"][0]["status"], "active");
}

#[test]
fn writing_the_baseline_again_mends_a_merge_conflict() {
    let server = crate::support::Mcp::sound().serve();
    let project =
        Project::new().with_file("base.json", "{\n<<<<<<< HEAD\n=======\n>>>>>>> other\n}");
    let gate = ["--baseline", "base.json", "--fail-on-drift", "any", &server.url()];
    project.run(&gate).exits(1).complains("run `mcpscore --write-baseline base.json http");
    let mended = project.run(&[&gate[..], &["--write-baseline", "base.json"]].concat()).exits(0);
    assert!(mended.stdout.contains("had a merge conflict"), "{mended:?}");
    mended.complains("Wrote the baseline base.json");
    project.run(&gate).exits(0);
}

#[test]
fn a_baseline_gives_the_diff_that_its_report_gives() {
    for (folder, ruleset) in [("words-1.0", "standard"), ("apps-1.0", "preview")] {
        let project = project_of(folder);
        let audit = ["--no-config", "--ruleset", ruleset, "--replay", "recording.json"];
        let outputs = ["--report", "whole.json", "--write-baseline", "small.json"];
        project.run(&[&audit[..], &outputs].concat()).exits(0);
        assert!(project.read("small.json").len() * 3 < project.read("whole.json").len());
        let diff = |old, new| project.run(&["diff", "--no-config", "--json", old, new]).json();
        let [from_small, from_whole] =
            ["small.json", "whole.json"].map(|it| diff(it, "whole.json"));
        assert_eq!(from_small["diff"], from_whole["diff"]);

        let restored = diff("whole.json", "small.json");
        for key in ["score", "max_score", "summary", "clients"] {
            assert_eq!(restored[key], from_whole[key], "{key}");
        }
        let facts = |report: &Value| {
            let keys =
                ["rule_id", "fingerprint", "severity", "effect", "hurts", "subject", "signs"];
            let findings = report["findings"].as_array().unwrap().iter();
            BTreeSet::from_iter(findings.map(|it| keys.map(|key| it[key].to_string())))
        };
        assert_eq!(facts(&restored), facts(&from_whole));
    }
}

#[test]
fn a_stored_baseline_of_the_small_format_knows_the_findings_of_its_recording() {
    let project = project().with_file("small.json", include_str!("../stored/small-baseline.json"));
    let gates = ["--no-config", "--json", "--fail-on-new", "low", "--fail-on-drift", "any"];
    let audit = ["--replay", "recording.json", "--baseline", "small.json"];
    let report = project.run(&[&gates[..], &audit].concat()).exits(0).json();
    assert_eq!(report["diff"]["score_delta"], 0.0);
    assert_eq!(report["diff"]["resolved_findings"], serde_json::json!([]));
}

#[test]
fn a_damaged_baseline_is_refused_with_its_cause() {
    let small = include_str!("../stored/small-baseline.json");
    for (from, to, cause) in [
        ("\"rules\": {", "\"laws\": {", "missing field `rules`"),
        ("\"effect\"", "\"affect\"", "unknown field `affect`"),
        ("\"schema_version\": 2", "\"schema_version\": 3", "upgrade mcpscore"),
    ] {
        let project = project().with_file("small.json", small.replacen(from, to, 1));
        project.run(&["diff", "small.json", "report.json"]).exits(1).complains(cause);
    }
}
