//! Findings and changes on their source lines, in each format.

use serde_json::{Value, json};

use crate::support::Project;

pub const SOURCE: &str = "from mcp.server.fastmcp import FastMCP\n\n\
    mcp = FastMCP(\"notes\")\n\n\
    @mcp.tool()\n\
    def find_note(api_key=\"plain-words\"):  # \u{1b}[2J ##[error]\n    pass\n";
pub const RULE: &str = "tools_description_present_in_all";

pub fn catalog(name: &str) -> String {
    json!({"tools": [{"name": name, "inputSchema": {"type": "object"}}]}).to_string()
}

fn project() -> Project {
    Project::new().with_file("api/server.py", SOURCE).with_file("tools.json", catalog("find_note"))
}

fn entry<'v>(list: &'v Value, key: &str, id: &str) -> &'v Value {
    list.as_array().unwrap().iter().find(|entry| entry[key] == id).unwrap()
}

#[test]
fn the_report_counts_from_the_source_root_and_the_rest_from_the_repository() {
    let project = project();
    let flags = "--catalog tools.json --source api --report r.json --sarif r.sarif --junit r.xml";
    let shown = project.run(&flags.split(' ').collect::<Vec<_>>()).exits(0).stdout;
    let report = project.read_json("r.json");
    let location = &entry(&report["findings"], "rule_id", RULE)["location"];
    assert_eq!(location["path"], "server.py");
    let sarif = project.read_json("r.sarif");
    let place = &entry(&sarif["runs"][0]["results"], "ruleId", RULE)["locations"][0];
    assert_eq!(place["physicalLocation"]["artifactLocation"]["uri"], "api/server.py");
    assert_eq!(place["physicalLocation"]["region"]["startLine"], location["line"]);
    let attributes = format!(r#"file="api/server.py" line="{}""#, location["line"]);
    assert!(project.read("r.xml").contains(&attributes));
    assert!(shown.contains(r#"def find_note(api_key="[redacted]")"#), "{shown}");
    assert!(!shown.contains('\u{1b}') && !shown.contains("##["), "{shown}");
}

#[test]
fn moved_lines_change_no_baseline_and_no_fingerprint() {
    let project = project();
    let run = || {
        let flags = ["--catalog", "tools.json", "--write-baseline", "b.json", "--sarif", "-"];
        let sarif = project.run(&flags).exits(0).json();
        (project.read("b.json"), entry(&sarif["runs"][0]["results"], "ruleId", RULE).clone())
    };
    let before = run();
    project.write("api/server.py", format!("\n\n{SOURCE}"));
    let after = run();
    assert_eq!(before.0, after.0);
    assert_eq!(before.1["partialFingerprints"], after.1["partialFingerprints"]);
    assert_ne!(before.1["locations"], after.1["locations"]);
}

#[test]
fn a_diff_locates_new_findings_and_changes_but_not_what_is_gone() {
    let project = project().with_file("old.json", catalog("other"));
    project.run(&["--catalog", "old.json", "--write-baseline", "a.json"]).exits(0);
    let schema = json!({"type": "object", "properties": {"q": {"type": "string"}}});
    project.write(
        "tools.json",
        json!({"tools": [{"name": "find_note", "inputSchema": schema}]}).to_string(),
    );
    project.run(&["--catalog", "tools.json", "--write-baseline", "b.json"]).exits(0);
    let flags = ["diff", "a.json", "b.json", "--source", "api", "--json", "--sarif", "r.sarif"];
    let diff = &project.run(&flags).exits(0).json()["diff"];
    assert_eq!(entry(&diff["new_findings"], "rule_id", RULE)["location"]["path"], "server.py");
    assert_eq!(
        entry(&diff["surface_changes"], "name", "find_note")["location"]["path"],
        "server.py"
    );
    assert_eq!(entry(&diff["surface_changes"], "name", "other")["location"], Value::Null);
    let sarif = project.read("r.sarif");
    assert!(sarif.contains("surface_change_review") && !sarif.contains("surface_change_breaking"));
}

#[test]
fn a_home_without_a_repository_is_searched_only_on_request() {
    let project = project();
    std::fs::remove_dir(project.path(".git")).unwrap();
    let location = |more: &[&str]| {
        let report = project.run(&[&["--catalog", "tools.json", "--json"], more].concat()).json();
        entry(&report["findings"], "rule_id", RULE)["location"]["path"].clone()
    };
    assert_eq!(location(&[]), Value::Null);
    assert_eq!(location(&["--source", "."]), "api/server.py");
    project
        .run(&["--catalog", "tools.json", "--source", "gone"])
        .exits(1)
        .complains("not a folder");
}

#[test]
fn junit_holds_legal_characters_and_tells_a_failed_gate_from_a_failed_audit() {
    let project = Project::new().with_file("tools.json", catalog("<a>\u{0}\u{ffff}]]>"));
    let flags = ["--catalog", "tools.json", "--fail-on", "low", "--junit", "-"];
    let xml = project.run(&flags).exits(3).stdout;
    assert!(xml.contains(r"&lt;a&gt;\u{0}\u{ffff}]]&gt;"), "{xml}");
    assert!(xml.contains("Gate failed") && xml.contains("<skipped") && !xml.contains("<error"));
    assert!(project.run(&["gone.py", "--junit", "-"]).exits(2).stdout.contains("<error"));
}
