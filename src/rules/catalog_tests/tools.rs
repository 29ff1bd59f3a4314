use super::*;
use crate::evidence::Skip;
use crate::spec::ListKind::Tools;
use crate::spec::Revision;

fn serving(server: Evidence, patch: &str) -> Evidence {
    server.with_tools(json!([patched(sound_item(), patch)]))
}

#[test]
fn a_sound_tool_passes_and_unseen_lists_skip() {
    for rule in family(Tools).iter().filter(|rule| rule.sets.include(crate::rules::RuleSet::Core)) {
        let is_modern = rule.id.starts_with("tools_mcp_headers");
        let server = if is_modern { Evidence::modern() } else { Evidence::legacy() };
        rule.assert_passes(&serving(server.clone(), "{}"));
        rule.assert_skips(&Evidence::partial(), Skip::InsufficientData);
        rule.assert_skips(&server.clone().with_broken_listing(Tools, &[]), Skip::InsufficientData);
        for toolless in [server.clone(), server.with_tools(json!([]))] {
            match rule.id {
                "tools_at_least_one" => rule.assert_fails(&toolless),
                _ => rule.assert_skips(&toolless, Skip::NotApplicable),
            }
        }
    }
}

#[test]
fn names_and_behaviour() {
    let table = r#"
        "tool" => name_present_in_all
        {"name": 1} => name_present_in_all /name
        {"name": ""} => name_present_in_all /name names_valid_format /name
        {"name": "note\n"} => names_valid_format /name
        {"title": " ", "description": 1} => description_present_in_all /description title_present_in_all /title
        {"annotations": {"title": "Note"}} => annotations_present /annotations
        {"annotations": {"readOnlyHint": "yes", "title": 1}} => annotations_present /annotations/readOnlyHint /annotations/title
        {"execution": {"taskSupport": "forbidden"}} =>
        {"execution": {"taskSupport": "optional"}} => execution_consistent /execution/taskSupport
        {"execution": {"taskSupport": "often"}} => execution_consistent /execution/taskSupport
        {"execution": 1} => execution_consistent /execution
    "#;
    assert_table(&Evidence::legacy(), Tools, table);
}

#[test]
fn members_are_demanded_only_in_revisions_that_have_them() {
    let tasked = r#"{"annotations": null, "execution": {"taskSupport": "required"}}"#;
    let oldest = serving(Evidence::speaking(Revision::V2024_11_05), tasked);
    rule("tools_annotations_present").assert_skips(&oldest, Skip::NotApplicable);
    let execution = rule("tools_execution_consistent");
    execution.assert_skips(&serving(Evidence::modern(), tasked), Skip::NotApplicable);
    execution.assert_passes(&serving(Evidence::modern(), "{}"));
    let with_tasks = Evidence::legacy().with_greeting("capabilities", json!({"tasks": {}}));
    execution.assert_passes(&serving(with_tasks, tasked));
}

#[test]
fn recovered_tools_are_judged_as_stateless() {
    let mut evidence = Evidence::legacy().with_broken_listing(Tools, &[]);
    let schemas =
        r#"{"inputSchema": {"type": "object", "properties": {"a": true}}, "outputSchema": {}}"#;
    evidence.stateless = serving(Evidence::modern(), schemas).stateless;
    rule("tools_input_schema_valid").assert_passes(&evidence);
    rule("tools_output_schema_root_object").assert_skips(&evidence, Skip::NotApplicable);
    rule("tools_execution_consistent").assert_skips(&evidence, Skip::InsufficientData);
}

#[test]
fn schemas() {
    let table = r#"
        {"inputSchema": null, "outputSchema": null} => input_schema_valid /inputSchema
        {"inputSchema": {"anyOf": [{"type": "text"}]}} => input_schema_valid /inputSchema/type /inputSchema/anyOf/0/type
        {"inputSchema": {"type": "object", "required": ["absent"], "examples": [{"type": "x"}]}} =>
        {"inputSchema": {"type": "object", "required": [{}], "properties": null}} => input_schema_valid /inputSchema/properties /inputSchema/required/0
        {"inputSchema": {"type": "object", "$ref": "", "$schema": 7}} => input_schema_valid /inputSchema/$schema
        {"inputSchema": {"type": "object", "properties": {"a": true}}} => input_schema_valid /inputSchema/properties/a
        {"inputSchema": {"type": "object", "properties": {"type": {"description": "A", "items": {"properties": {"b": {}}}}}}} =>
        {"inputSchema": {"type": "object", "properties": {"a": {"description": "A", "properties": {"b/c": {}}}}}} => input_properties_documented /inputSchema/properties/a/properties/b~1c/description
        {"outputSchema": []} => output_schema_valid /outputSchema
        {"outputSchema": {"type": "array"}} => output_schema_root_object /outputSchema/type
        {"outputSchema": {"type": "list"}} => output_schema_root_object /outputSchema/type output_schema_valid /outputSchema/type
        {"outputSchema": {"type": "object", "properties": {"a": {"type": "whole", "description": "A"}}}} => output_schema_valid /outputSchema/properties/a/type
    "#;
    assert_table(&Evidence::legacy(), Tools, table);
}

#[test]
fn header_marks() {
    let table = r#"
        {"a": {"type": "string", "x-mcp-header": "A"}, "x-mcp-header": {}} =>
        {"a": {"properties": {"b": {"type": "boolean", "x-mcp-header": "B"}}}} =>
        {"a": {"type": "string", "x-mcp-header": "A B"}} => valid_names /a/x-mcp-header
        {"a": {"type": "string", "x-mcp-header": null}} => valid_names /a/x-mcp-header
        {"a": {"type": ["string", "null"], "x-mcp-header": "A"}} => primitive_types /a/type
        {"a": {"items": {"type": "string", "x-mcp-header": "Password"}}} => statically_reachable /a/items/x-mcp-header
        {"a": {"examples": [{"type": "string", "x-mcp-header": "A"}]}} => statically_reachable /a/examples/0/x-mcp-header
        {"apiKey": {"type": "string", "x-mcp-header": "A"}} => not_sensitive /apiKey/x-mcp-header
        {"a": {"type": "string", "x-mcp-header": "A"}, "b": {"type": "integer", "x-mcp-header": "a"}} => unique /a/x-mcp-header /b/x-mcp-header
    "#;
    let prefix = "tools_mcp_headers";
    let rules: Vec<_> =
        family(Tools).iter().filter(|r| r.id.starts_with(prefix)).copied().collect();
    for (properties, expected) in rows(table) {
        let patch = format!(r#"{{"inputSchema": {{"properties": {properties}}}}}"#);
        let found = failures(&rules, prefix, &serving(Evidence::modern(), &patch));
        assert_eq!(found.replace("/inputSchema/properties", ""), expected, "{properties}");
        assert_eq!(failures(&rules, prefix, &serving(Evidence::legacy(), &patch)), "");
    }
}

#[test]
fn schema_dialect() {
    let table = r##"
        {"$ref": "#/$defs/A b", "properties": {"pattern": {"pattern": "\\p{L}"}, "$ref": true}} =>
        {"$schema": "http://json-schema.org/draft-07/schema#", "items": [{}]} =>
        {"items": [{}], "properties": {"a": {"minimum": "1"}, "b": {"type": "x"}}} => /items /properties/a/minimum /properties/b/type
        {"$schema": "other", "not": {"$ref": "https://example.com/a"}} => /not/$ref
        {"pattern": "(", "patternProperties": {"[": {}}} => /pattern /patternProperties/[
    "##;
    let dialect = rule("readiness_2026_tool_schema_dialect");
    for (schema, expected) in rows(table) {
        let evidence = serving(Evidence::legacy(), &format!(r#"{{"outputSchema": {schema}}}"#));
        let pointers = expected.split_whitespace().map(|at| format!("/outputSchema{at}"));
        let pointers: Vec<_> = pointers.collect();
        dialect.assert_fails_at(&evidence, &Vec::from_iter(pointers.iter().map(String::as_str)));
    }
    dialect.assert_passes(&Evidence::legacy().with_tools(json!([])));
    dialect.assert_skips(&Evidence::legacy(), Skip::InsufficientData);
    dialect.assert_skips(&Evidence::partial(), Skip::InsufficientData);
}
