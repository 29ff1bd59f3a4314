use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::evidence::Subject;
use crate::rules::engine::check_server;
use crate::spec::ListKind::Tools;

const WORDS: &str = "name title description uri uriTemplate mimeType size icons src sizes \
    annotations lastModified arguments execution inputSchema outputSchema type object properties \
    required items anyOf default enum pattern $ref $schema x-mcp-header 2025-W02 a://[ é";

fn any_json() -> impl Strategy<Value = Value> {
    let word = || select(Vec::from_iter(WORDS.split_whitespace().map(str::to_owned)));
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        word().prop_map(Value::from),
        ".{0,8}".prop_map(Value::from),
    ];
    scalar.prop_recursive(5, 96, 8, move |inner| {
        prop_oneof![
            1 => prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            3 => prop::collection::vec((word(), inner), 0..8).prop_map(Value::from_iter),
        ]
    })
}

/// The findings about the first item of each list. Every rule runs.
fn findings_of_first(evidence: &Evidence) -> Vec<(&'static str, String)> {
    let findings = server_rules().flat_map(|rule| {
        let faults = check_server(rule, evidence).unwrap_or_default().faults.into_iter();
        let of_first = faults.filter(|fault| matches!(fault.subject, Subject::Item(_, 0)));
        of_first.map(|fault| (rule.id, fault.pointer))
    });
    findings.collect()
}

#[test]
fn no_json_panics_a_rule_or_hides_a_finding() {
    let flawed = json!({"name": "a b", "icons": [{}], "inputSchema": {"properties": {"a": {}}}});
    let listing = |server: &Evidence, items: Value| {
        let add = |server: Evidence, kind| server.with_items(kind, items.clone());
        ListKind::ALL.into_iter().fold(server.clone(), add)
    };
    for server in [Evidence::legacy(), Evidence::modern()] {
        let alone = findings_of_first(&listing(&server, json!([flawed])));
        assert!(alone.len() > 10);
        let outcome = seeded(96).run(&any_json(), |junk| {
            let tool = json!({"inputSchema": junk, "outputSchema": junk, "icons": [junk]});
            let evidence = listing(&server, json!([flawed, junk, tool]));
            let beside = findings_of_first(&evidence.with_greeting("serverInfo", junk));
            prop_assert!(alone.iter().all(|finding| beside.contains(finding)));
            Ok(())
        });
        outcome.unwrap();
    }
}

#[test]
fn the_deepest_schema_is_read_to_its_end() {
    let schema = (0..116).fold(json!({"type": "text"}), |inner, _| json!({"not": inner}));
    let evidence = Evidence::modern().with_tools(json!([{"inputSchema": schema}]));
    let pointer = format!("/inputSchema{}/type", "/not".repeat(116));
    rule("readiness_2026_tool_schema_dialect").assert_fails_at(&evidence, &[&pointer]);
    rule("tools_input_schema_valid").assert_fails_at(&evidence, &["/inputSchema/type", &pointer]);
}

#[test]
fn a_huge_key_is_not_copied_into_every_finding_below_it() {
    let children = Value::from_iter((0..100).map(|index| (index.to_string(), json!({}))));
    let schema = json!({"properties": {"k".repeat(100_000): {"properties": children}}});
    let evidence = Evidence::modern().with_items(Tools, json!([{"inputSchema": schema}]));
    let faults = check_server(rule("tools_input_properties_documented"), &evidence).unwrap().faults;
    let pointers = std::collections::BTreeSet::from_iter(faults.iter().map(|fault| &fault.pointer));
    assert_eq!(pointers.len(), 101);
    assert!(pointers.iter().all(|pointer| pointer.len() < 600));
}
