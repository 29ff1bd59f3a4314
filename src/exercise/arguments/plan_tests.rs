use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::InputSchema;

fn compiled(raw: &Value) -> (InputSchema<'_>, Value) {
    let schema = InputSchema::compile(raw).unwrap().without_addresses();
    let sample = schema.sample(&Map::new()).unwrap();
    (schema, sample)
}

#[test]
fn each_kind_of_constraint_is_broken_alone() {
    let raw = json!({"type": "object", "additionalProperties": false, "required": ["n"],
    "properties": {
        "n": {"type": "integer", "minimum": 5, "maximum": 50, "multipleOf": 5},
        "x": {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
        "e": {"enum": ["a", "b"]},
        "c": {"const": 1},
        "s": {"anyOf": [
            {"type": "string", "minLength": 2, "maxLength": 4, "pattern": "^[a-z]+$"},
            {"type": "null"}
        ], "default": null},
        "l": {"type": "array", "minItems": 1, "maxItems": 3, "uniqueItems": true,
            "items": {"$ref": "#/$defs/row"}}
    },
    "$defs": {"row": {"type": "object", "required": ["k"], "properties": {"k": {"maximum": 9}}}}});
    let (schema, sample) = compiled(&raw);
    let judge = jsonschema::validator_for(&raw).unwrap();
    let mut found = BTreeSet::new();
    for breach in schema.breaches(&sample) {
        assert_eq!(judge.iter_errors(&breach.arguments).count(), 1, "{}", breach.arguments);
        found.insert(format!("{}:{}", breach.pointer, breach.keyword));
    }
    let expected = "/n:required /n:type /n:minimum /n:maximum /n:multipleOf /x:type \
        /x:exclusiveMinimum /x:exclusiveMaximum /e:enum /c:const /s:type /s:minLength \
        /s:maxLength /s:pattern /l:type /l:minItems /l:maxItems /l:uniqueItems /l/0:type \
        /l/0/k:required /l/0/k:maximum /mcpscore_unexpected_property:additionalProperties";
    assert_eq!(found, expected.split(' ').map(str::to_owned).collect());
}

#[test]
fn a_large_schema_gives_a_bounded_number_and_loses_no_kind() {
    let mut properties: Map<_, _> =
        (0..150).map(|index| (format!("p{index}"), json!({"type": "string"}))).collect();
    properties.insert("again".into(), json!({"$ref": "#"}));
    properties.insert("last".into(), json!({"maximum": 1}));
    let raw = json!({"type": "object", "properties": properties});
    let (schema, sample) = compiled(&raw);
    let breaches = schema.breaches(&sample);
    assert_eq!(breaches.len(), 48);
    assert!(breaches.iter().any(|breach| breach.keyword == "maximum"));
}

#[test]
fn the_widest_arguments_raise_amounts_and_keep_positions() {
    let raw = json!({"required": ["q"], "properties": {
        "q": {"type": "string", "maxLength": 3},
        "pageSize": {"type": "integer", "exclusiveMaximum": 100, "multipleOf": 10},
        "page": {"type": "integer", "maximum": 9},
        "timeout": {"type": "integer", "maximum": 600},
        "options": {"properties": {"limit": {"type": "integer"}, "verbose": {"type": "boolean"}}}
    }});
    let (schema, sample) = compiled(&raw);
    let with = |q| json!({"q": q, "pageSize": 90, "options": {"limit": 100_000, "verbose": true}});
    assert_eq!(schema.widest(&sample), [with(""), with("aaa")]);
}

#[test]
fn no_host_is_made_up() {
    for address in
        [json!({"format": "uri"}), json!({"format": "hostname"}), json!({"format": "ipv4"})]
    {
        let raw = json!({"required": ["a"], "properties": {"a": address}});
        assert!(
            InputSchema::compile(&raw).unwrap().without_addresses().sample(&Map::new()).is_err()
        );
    }
    let host = json!({"type": "string", "minLength": 3, "maxLength": 9, "pattern": "^[^=]|==="});
    let raw = json!({"properties": {"host": host}});
    let (schema, _) = compiled(&raw);
    let breaches = schema.breaches(&json!({"host": "127.0.0.1"}));
    assert!(!breaches.is_empty());
    for breach in breaches {
        assert!(!breach.arguments["host"].to_string().contains(char::is_alphanumeric));
    }
}
