use serde_json::{Value, json};

use super::{MarkdownOptions, markdown};
use crate::report::samples::{FAIL, PASS, text};
use crate::report::{Diff, Location, Report};
use crate::rules::Severity::High;

const RULE: &str = "tools_description_present_in_all";
const ROOT: &str = "https://example.com/o/r/blob/feed/";

fn change(name: &str, class: &str, message: &str) -> Value {
    json!({"kind": "tool", "name": name, "class": class, "code": "sample", "pointer": "",
        "message": message})
}

/// The tools `new`, `old` and `waived` have a finding each.
fn report(changes: Vec<Value>) -> Report {
    let mut report = Report::sample(&[(RULE, High, FAIL)]).and_tool_findings(
        RULE,
        &["new", "old", "waived"],
        "Undescribed.",
    );
    let findings = report.findings.as_mut().unwrap();
    findings[0].location = Some(Location { path: "src/a.ts".into(), line: 3, end_line: 5 });
    findings[2].waived = Some("Goes in 3.0".into());
    let new_findings = vec![findings[0].clone()];
    let surface_changes = serde_json::from_value(changes.into()).unwrap();
    Report { diff: Some(Diff { new_findings, surface_changes, ..Diff::default() }), ..report }
}

fn options() -> MarkdownOptions {
    MarkdownOptions {
        source_url: ROOT.parse().ok(),
        refresh_command: Some("mcpscore --write-baseline b.json".into()),
        ..MarkdownOptions::default()
    }
}

#[test]
fn each_item_is_named_once_under_its_worst_line() {
    let mut reworded = change("reworded", "review", "The description changed.");
    reworded["text"] = json!({"old": "Finds a city.", "new": "Finds every city."});
    let mut report = report(vec![
        change("new", "compatible", "It was added."),
        change("wider", "compatible", "It has a new optional input."),
        reworded,
        change("strict", "review", "A hint changed."),
        change("strict", "breaking", "An input is required."),
    ]);
    let diff = report.diff.as_mut().unwrap();
    let mut resolved = diff.new_findings[0].clone();
    resolved.subject.name = Some("mended".into());
    diff.resolved_findings.push(resolved);
    let notices = vec!["This change lowers min_score.".into()];
    let page = markdown(&report, &MarkdownOptions { notices, ..options() });
    for name in ["new", "old", "waived", "wider", "reworded", "strict", "mended"] {
        assert_eq!(page.matches(&format!("tool `{name}`")).count(), 1, "{name}: {page}");
    }
    insta::assert_snapshot!(page);
}

#[test]
fn no_path_leads_a_link_out_of_the_source_root() {
    let link = |path: &str| {
        let mut report = report(Vec::new());
        report.findings.as_mut().unwrap()[0].location.as_mut().unwrap().path = text(path);
        let page = markdown(&report, &options());
        let (_, rest) = page.split_once(ROOT)?;
        Some(rest.split_once('>').unwrap().0.to_owned())
    };
    assert_eq!(
        link("a b/&period;\\#?>).ts").unwrap(),
        "a%20b/%26period%3B%5C%23%3F%3E%29.ts#L3-L5"
    );
    for path in ["../../evil", "a/../../evil", "//evil.example", "https://evil.example", ""] {
        assert_eq!(link(path), None, "{path}");
    }
}

#[test]
fn the_worst_items_keep_their_room() {
    let many = |class| (0..3000).map(move |n| change(&format!("{class}_{n}"), class, "Changed."));
    let last = change("zzz", "breaking", "Gone.");
    let changes = many("compatible").chain(many("review")).chain([last]).collect();
    let page = markdown(&report(changes), &options());
    assert!(page.len() <= 64_000 && page.contains("`zzz`") && page.contains("`review_0`"));
    assert!(!page.contains("`compatible_") && page.contains("… 3000 left out"));
    assert!(page.contains("--write-baseline"));
}

#[test]
fn folded_entries_cost_an_open_one_no_line() {
    let broken = (0..8).map(|n| change("tool", "breaking", &format!("Break {n}.")));
    let mild = (0..3000).map(|n| change(&format!("mild_{n}"), "compatible", "Changed."));
    let page = markdown(&report(broken.chain(mild).collect()), &options());
    assert!(page.contains("Break 7.") && page.contains("left out for length"));
}

#[test]
fn a_refresh_is_advised_only_for_a_stale_baseline_and_a_whole_audit() {
    let advises = |report: &Report| markdown(report, &options()).contains("--write-baseline");
    let first_run = Report::sample(&[(RULE, High, PASS)]);
    assert!(advises(&first_run) && advises(&report(Vec::new())));
    assert!(!advises(&report(Vec::new()).and_partial()));
    assert!(!advises(&Report { diff: Some(Diff::default()), ..first_run }));
}
