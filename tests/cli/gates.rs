//! New findings, drift and waivers.

use serde_json::{Value, json};

use crate::support::{Outcome, Project, sound_tool};

const RULE: &str = "tools_description_present_in_all";

fn undescribed(name: &str) -> Value {
    let mut tool = sound_tool(name);
    tool["description"] = "".into();
    tool
}

fn audit(project: &Project, tools: &[Value], more: &[&str]) -> Outcome {
    project.write("tools.json", json!({"tools": tools}).to_string());
    project.run(&[&["--catalog", "tools.json", "--json"], more].concat())
}

fn waiver(more: &str) -> String {
    format!("[[waivers]]\nrule = '{RULE}'\nsubject = 'search'\n{more}\n")
}

#[test]
fn old_debt_passes_and_a_second_fault_of_its_kind_fails() {
    let (project, old, new) = (Project::new(), undescribed("search"), undescribed("fetch"));
    audit(&project, &[old.clone(), sound_tool("list")], &["--write-baseline", "b.json"]).exits(0);
    let gated = ["--baseline", "b.json", "--fail-on-new", "high", "--report", "now.json"];
    audit(&project, &[sound_tool("list"), old.clone()], &gated).exits(0);
    let report = audit(&project, &[new, old], &gated).exits(3).json();
    assert_eq!(report["diff"]["new_findings"][0]["subject"]["name"], "fetch");
    project.run(&["diff", "b.json", "now.json", "--fail-on-new", "high"]).exits(3);
    project.write("mcpscore.toml", waiver("reason = 'Known'").replace("search", "fetch"));
    project.run(&["diff", "b.json", "now.json", "--fail-on-new", "high"]).exits(0);
}

#[test]
fn a_waiver_leaves_gates_and_sarif_but_not_the_score() {
    let (project, tools) = (Project::new(), [undescribed("search")]);
    let gated = ["--fail-on", "high", "--sarif", "out.sarif", "--write-baseline", "b.json"];
    let plain = audit(&project, &tools, &gated).exits(3).json();
    let baseline = project.read("b.json");

    project.write("mcpscore.toml", waiver("reason = 'Known'\nexpires = 2999-01-01"));
    let report = audit(&project, &tools, &gated).exits(0).json();
    assert_eq!(report["score"], plain["score"]);
    assert!(report["findings"].as_array().unwrap().iter().any(|found| found["waived"] == "Known"));
    assert!(!project.read("out.sarif").contains(RULE));
    assert_eq!(project.read("b.json"), baseline);
    audit(&project, &[sound_tool("search")], &gated).exits(0).complains("stale");

    project.write("mcpscore.toml", waiver("reason = 'Known'\nexpires = '2001-01-01'"));
    audit(&project, &tools, &gated).exits(3).complains("expired");
}

#[test]
fn a_bad_waiver_is_refused_at_its_line() {
    for (more, words) in [
        ("", ":1: a waiver needs a `reason`"),
        ("reason = ' '", ":4: bad value for `reason`"),
        ("reson = 'Known'", "Did you mean `reason`?"),
        ("reason = 'Known'\nexpires = 'soon'", ":5: bad value for `expires`"),
    ] {
        let project = Project::new().with_file("mcpscore.toml", waiver(more));
        audit(&project, &[sound_tool("search")], &[]).exits(1).complains(words);
    }
}
