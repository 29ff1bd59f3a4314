//! The rules that read what a catalog means, beyond its form.

use super::*;
use crate::evidence::Skip;
use crate::spec::ListKind::{Prompts, Tools};

/// Each row is `patch => outcome`, and `serve` makes a server of the patch.
#[track_caller]
fn assert_outcomes(id: &str, serve: impl Fn(&str) -> Evidence, table: &str) {
    for (patch, expected) in rows(table) {
        let outcome = match crate::rules::engine::check_server(rule(id), &serve(patch)) {
            Ok(verdict) if verdict.passed() => "pass",
            Ok(_) => "fail",
            Err(skip) => skip.as_str(),
        };
        assert_eq!(outcome, expected, "{id}: {patch}");
    }
}

fn one_tool(patch: &str) -> Evidence {
    Evidence::legacy().with_tools(json!([patched(sound_item(), patch)]))
}

#[test]
fn descriptions() {
    let stubs = r#"
        {"description": "Todo list of a user"} => pass
        {"description": " TBD. "} => fail
        {"description": "FIXME : later"} => fail
        {"description": "Lorem  ipsum"} => fail
        {"name": "get_note", "description": "Get note."} => fail
        {"description": "."} => not-applicable
    "#;
    assert_outcomes("tools_descriptions_informative", one_tool, stubs);
    let twins = r#"
        {"description": "Reads two notes."} => pass
        {"description": "reads  ONE note"} => fail
        {"description": 1} => not-applicable
    "#;
    let two_tools = |patch: &str| {
        Evidence::legacy().with_tools(json!([sound_item(), patched(sound_item(), patch)]))
    };
    assert_outcomes("tools_descriptions_unique", two_tools, twins);
    let outputs = r#"
        {"outputSchema": {"properties": {"a": {"description": "A"}}}} => pass
        {"outputSchema": {"properties": {"a": {}}}} => fail
        {"outputSchema": null} => not-applicable
    "#;
    assert_outcomes("tools_output_properties_documented", one_tool, outputs);
}

#[test]
fn hints() {
    let destructive = r#"
        {"description": "Permanently deletes a note."} => fail
        {"name": "db_dropTable", "description": "", "annotations": {"destructiveHint": false}} => fail
        {"name": "delete_note", "description": null, "annotations": null} => pass
        {"name": "delete_preview", "description": ""} => not-applicable
        {"name": "drop_pin", "description": "Adds a pin."} => not-applicable
    "#;
    assert_outcomes("tools_annotations_destructive_declared", one_tool, destructive);
    let reading = r#"
        {"name": "get_note"} => pass
        {"name": "get_note", "annotations": {"openWorldHint": false}} => fail
        {"name": "get_note", "annotations": {}} => not-applicable
        {"name": "get_note", "description": "Reads a note and archives it."} => not-applicable
    "#;
    assert_outcomes("tools_annotations_read_only_declared", one_tool, reading);
    let consistent = r#"
        {} => pass
        {"annotations": {"readOnlyHint": true, "destructiveHint": true}} => fail
        {"annotations": {"destructiveHint": true}} => not-applicable
    "#;
    assert_outcomes("tools_annotations_hints_consistent", one_tool, consistent);
}

#[test]
fn defaults() {
    let table = r#"
        {"type": "integer", "enum": [2], "const": 2, "default": 2.0} => pass
        {"type": ["string", "whole"], "default": 1} => pass
        {"$defs": {"a": {"type": "string", "default": null}}} => fail
        {"anyOf": [{"enum": [1], "default": true}]} => fail
        {"const": "a", "default": "b"} => fail
        {"$schema": "http://json-schema.org/draft-04/schema#", "type": "integer", "default": 2.0} => fail
        {"$schema": "http://json-schema.org/draft-07/schema", "$ref": "a", "type": "null", "default": 1} => pass
        {"properties": {"default": {}}, "examples": [{"default": 1}]} => not-applicable
        {"$schema": "other", "default": 1} => insufficient-data
        {"allOf": {}, "default": 1} => insufficient-data
    "#;
    let serve = |schema: &str| one_tool(&format!(r#"{{"inputSchema": {schema}}}"#));
    assert_outcomes("tools_input_defaults_match_type", serve, table);
}

#[test]
fn tool_references() {
    let id = "server_instructions_tool_references";
    let table = "
        Call `note`, then set `limit`. => pass
        Use `gone()`. => fail
        In SQL, use `now()`. => not-applicable
        First *invoke* **`gone`**. => fail
        The `gone` tool helps. => fail
        Recall `gone`, or call [`gone`](a). => not-applicable
    ";
    let instruct =
        |server: Evidence, text: &str| server.with_greeting("instructions", json!(text.trim()));
    assert_outcomes(id, |text| instruct(one_tool("{}"), text), table);
    rule(id).assert_fails(&instruct(Evidence::legacy(), "`gone()`"));
    let unreadable = Evidence::legacy().with_broken_listing(Tools, &[]);
    rule(id).assert_skips(&instruct(unreadable, "`gone()`"), Skip::InsufficientData);
    rule(id).assert_skips(&Evidence::partial(), Skip::NotApplicable);
}

#[test]
fn only_a_server_proven_empty_offers_nothing() {
    let offering = rule("server_exposes_primitive");
    offering.assert_passes(&Evidence::legacy().with_items(Prompts, json!([sound_item()])));
    offering.assert_fails(&Evidence::legacy());
    offering.assert_fails(&Evidence::modern().with_tools(json!([])));
    let skills = json!({"extensions": {crate::spec::SKILLS_EXTENSION: {}}});
    for unproven in [
        Evidence::modern(),
        Evidence::partial(),
        ListKind::ALL
            .into_iter()
            .fold(Evidence::modern(), |all, kind| all.with_items(kind, json!([]))),
        Evidence::legacy().with_broken_listing(Prompts, &[]),
        Evidence::legacy().with_greeting("capabilities", skills),
    ] {
        offering.assert_skips(&unproven, Skip::InsufficientData);
    }
}
