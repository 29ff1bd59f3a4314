//! Bugs that only some arguments show, changes since a baseline, and the config's steps.

use serde_json::{Value, json};

use super::calls;
use crate::support::{Loopback, Mcp, Outcome, Project, sound_tool};

fn tool(name: &str, reads: bool, properties: Value, required: &[&str]) -> Value {
    let mut tool = sound_tool(name);
    tool["inputSchema"] = json!({"type": "object", "properties": properties, "required": required});
    tool["annotations"] = json!({"readOnlyHint": reads});
    tool
}

/// Notes, with one planted `bug`.
fn serve(bug: &'static str) -> Loopback {
    let id = json!({"id": {"type": "string"}});
    let filters = json!({"order": {"enum": ["new", "old"]}, "pinned": {"type": "boolean"}});
    let tools = [
        tool("get_note", true, id.clone(), &["id"]),
        tool("list_notes", true, filters, &[]),
        tool("add_note", false, json!({}), &[]),
        tool("delete_note", false, id, &["id"]),
    ];
    Mcp::with_tools(tools).serve_with(move |request| {
        let params = &request.json()["params"];
        let (name, given) = (
            params["name"].as_str().filter(|_| request.calls("tools/call"))?,
            &params["arguments"],
        );
        let is_valid = given.get("pinned").is_none_or(Value::is_boolean) && given["id"] != 42;
        let answer = match (name, given["id"].as_str()) {
            _ if !is_valid => Err("Invalid arguments"),
            ("list_notes", _)
                if bug == "mixture" && given["order"] == "old" && given["pinned"] == true =>
            {
                Err("list index out of range")
            }
            ("list_notes", _) if bug == "refusal" && given["order"] == "old" => Err("Not offered"),
            ("list_notes", _) => Ok(json!([{"id": "stored-1"}])),
            ("get_note", Some("stored-1")) if bug == "listed" => {
                Err("note.tags.map is not a function")
            }
            ("get_note", Some("stored-1")) if bug == "field" => Ok(json!({"id": "stored-1"})),
            ("get_note", Some("stored-1")) => Ok(json!({"id": "stored-1", "title": "Groceries"})),
            ("add_note", _) => Ok(json!({"id": "made-1"})),
            ("delete_note", Some("made-1" | "stored-1")) => Ok(json!({})),
            _ => Err("Not found"),
        };
        let text = answer.as_ref().map_or_else(|it| it.to_string(), Value::to_string);
        Some(request.result(
            json!({"content": [{"type": "text", "text": text}], "isError": answer.is_err()}),
        ))
    })
}

fn failures(outcome: &Outcome) -> Vec<String> {
    let checks = outcome.json()["smoke"]["checks"].take();
    let failed = checks.as_array().unwrap().iter().filter(|it| it["verdict"] == "fail");
    failed.map(|it| it["message"].as_str().unwrap().to_owned()).collect()
}

fn deleted(server: &Loopback) -> Vec<Value> {
    let all = calls(server).into_iter().filter(|it| it["name"] == "delete_note");
    all.map(|it| it["arguments"]["id"].clone()).collect()
}

#[test]
fn a_bug_is_found_with_its_call_and_is_in_sarif() {
    for (bug, call) in
        [("listed", r#"get_note {"id":"stored-1"}"#), ("mixture", r#""order":"old""#)]
    {
        let (server, project) = (serve(bug), Project::new());
        let outcome =
            project.run(&["--json", "--smoke", "--sarif", "out.sarif", &server.url()]).exits(4);
        assert!(matches!(&failures(&outcome)[..], [only] if only.contains(call)), "{outcome:?}");
        assert!(project.read("out.sarif").contains("smoke_valid_arguments"));
    }
}

#[test]
fn a_baseline_keeps_shapes_and_fails_a_change_of_behaviour() {
    let project = Project::new();
    project.run(&["--smoke", "--write-baseline", "base.json", &serve("").url()]).exits(0);
    assert!(
        !project.read("base.json").contains("stored-1")
            && !project.read("base.json").contains("Groceries")
    );
    let compare =
        |bug| project.run(&["--json", "--smoke", "--baseline", "base.json", &serve(bug).url()]);
    compare("").exits(0);
    assert!(failures(&compare("field").exits(4))[0].contains("has lost /text/title"));
    assert!(failures(&compare("refusal").exits(4))[0].contains("worked in the baseline"));
}

#[test]
fn only_what_the_run_made_is_deleted_and_nothing_that_setup_captured() {
    let server = serve("");
    Project::new().run(&["--smoke", "--call-all", &server.url()]).exits(0);
    assert!(
        deleted(&server).contains(&json!("made-1"))
            && !deleted(&server).contains(&json!("stored-1"))
    );

    let config = r#"[smoke]
        setup = [{ tool = "add_note", capture = { note = "/content/0/text/id" } }]
        cases = [{ name = "wrong", steps = [{ tool = "list_notes", contains = "{note}" }] }]
        teardown = [{ tool = "delete_note", arguments = { id = "{note}" } }]"#;
    let (server, project) = (serve(""), Project::new().with_file("mcpscore.toml", config));
    let outcome = project.run(&["--json", "--smoke", "--call-all", &server.url()]).exits(4);
    assert!(failures(&outcome)[0].contains("no text with \"made-1\""));
    assert_eq!(
        deleted(&server).iter().position(|it| it == "made-1"),
        Some(deleted(&server).len() - 1)
    );
}

#[test]
fn a_dry_run_lists_the_calls_and_sends_none() {
    let server = serve("");
    let outcome = Project::new().run(&["--smoke", "--dry-run", &server.url()]).exits(0);
    assert!(outcome.stdout.contains(r#"list_notes {"order":"old"}"#) && calls(&server).is_empty());
}
