use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Map, Value, json};

use super::{InputSchema, NoSample};

fn holding(name: &str, schema: Value) -> Value {
    json!({"type": "object", "properties": {name: schema}, "required": [name]})
}

fn sample(schema: &Value) -> Result<Value, NoSample> {
    InputSchema::compile(schema).unwrap().sample(&Map::new())
}

#[track_caller]
fn made(schema: Value) -> Value {
    let outcome = sample(&holding("a", schema.clone()));
    outcome.unwrap_or_else(|error| panic!("{schema}: {error:?}"))["a"].clone()
}

fn first_violation(schema: Value) -> Option<Value> {
    let (sample, schema) = (sample(&schema).unwrap(), InputSchema::compile(&schema).unwrap());
    schema.violations(&sample).next().map(|violation| violation.arguments)
}

#[test]
fn the_smallest_fitting_value_is_taken() {
    let cases = [
        (json!({"type": "string"}), json!("")),
        (json!({}), json!(null)),
        (json!({"type": ["boolean", "null"]}), json!(false)),
        (json!({"default": 3, "examples": [4], "enum": [5, 4, 3]}), json!(3)),
        (json!({"type": "integer", "default": null, "examples": ["x", 4]}), json!(4)),
        (json!({"enum": ["a", "bb"], "minLength": 2}), json!("bb")),
        (json!({"type": "string", "minLength": 3}), json!("aaa")),
        (json!({"type": "string", "format": "date"}), json!("2000-01-01")),
        (json!({"type": "integer", "exclusiveMinimum": 0}), json!(1)),
        (json!({"type": "integer", "maximum": -3, "multipleOf": 7}), json!(-7)),
        (json!({"type": "number", "minimum": 0.25, "multipleOf": 0.1}), json!(0.3)),
        (json!({"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}), json!(0.5)),
        (json!({"allOf": [{"minimum": 1, "multipleOf": 4}, {"multipleOf": 6}]}), json!(12)),
        (json!({"oneOf": [{"type": "integer"}, {"maximum": 2}]}), json!(3)),
        (json!({"anyOf": [false, {"const": 1}]}), json!(1)),
        (json!({"type": "integer", "not": {"const": 0}}), json!(1)),
        (json!({"items": {"enum": [1, 2]}, "minItems": 2, "uniqueItems": true}), json!([1, 2])),
        (
            json!({"prefixItems": [{"const": 1}], "items": {"const": 2}, "minItems": 2}),
            json!([1, 2]),
        ),
        (json!({"type": "array", "contains": {"const": 7}}), json!([7])),
        (
            json!({"required": ["b"], "dependentRequired": {"b": ["c"]}}),
            json!({"b": null, "c": null}),
        ),
        (json!({"minProperties": 1, "additionalProperties": {"const": 1}}), json!({"key0": 1})),
        (json!({"type": "object", "if": true, "then": {"required": ["b"]}}), json!({"b": null})),
    ];
    for (schema, expected) in cases {
        assert_eq!(made(schema.clone()), expected, "{schema}");
    }
}

#[test]
fn patterns_are_met_the_same_way_each_time() {
    let patterns = [
        (r"^T-\d{4}$", 0),
        (r"^[\w.-]+/[\w.-]+$", 20),
        (r"^(?!\.)(?=.*\d)[a-z\d]{8}$", 0),
        (r"\bab|cd\b", 6),
        (r"^\p{Lu}[^\s]*\.json$", 0),
    ];
    for (pattern, least) in patterns {
        let schema = json!({"type": "string", "pattern": pattern, "minLength": least});
        let text = made(schema.clone());
        assert!(jsonschema::is_valid(&schema, &text) && text.to_string().is_ascii(), "{text}");
        assert_eq!(text, made(schema));
    }
}

#[test]
fn references_are_followed_and_recursion_ends() {
    let node = holding("next", json!({"anyOf": [{"$ref": "#/$defs/a%20node"}, {"type": "null"}]}));
    let mut schema = holding("a/b", json!({"$ref": "#/$defs/a%20node"}));
    schema["$defs"] = json!({"a node": node, "id": {"$anchor": "id", "minimum": 5}});
    assert!(sample(&schema).unwrap()["a/b"]["next"].is_object());
    schema["properties"]["a/b"] = json!({"$ref": "#id", "exclusiveMinimum": 5});
    assert_eq!(sample(&schema), Ok(json!({"a/b": 6})));
}

#[test]
fn addresses_name_nothing_real() {
    let url = json!("https://mcpscore.invalid/");
    assert_eq!(made(json!({"format": "uri", "default": "https://example.com"})), url);
    assert_eq!(made(json!({"pattern": "^https?://.+"})), url);
    assert_eq!(made(json!({"pattern": r"^\S+@\S+\.\S+$"})), "nobody@mcpscore.invalid");
    assert_eq!(made(json!({"format": "ipv4", "examples": ["10.0.0.1"]})), "192.0.2.1");
    let host = sample(&holding("host", json!({"minLength": 1, "examples": ["db.internal"]})));
    assert_eq!(host, Ok(json!({"host": "mcpscore.invalid"})));
    assert!(sample(&holding("a", json!({"pattern": r"^[a-z]+\.com$"}))).is_err());
}

#[test]
fn given_arguments_are_completed_and_checked() {
    let schema = json!({"properties": {"a": {"type": "string"}}, "required": ["a", "b"]});
    let schema = InputSchema::compile(&schema).unwrap();
    let given = |value: Value| schema.sample(value.as_object().unwrap());
    assert_eq!(given(json!({"a": "x"})), Ok(json!({"a": "x", "b": null})));
    assert!(matches!(given(json!({"a": 1})), Err(NoSample::Given(why)) if why.contains("/a")));
}

#[test]
fn hostile_schemas_are_refused_or_given_up_on() {
    let mut forks = Map::from_iter([("d40".to_owned(), json!({}))]);
    for level in 0..40 {
        let next = json!({"$ref": format!("#/$defs/d{}", level + 1)});
        forks.insert(format!("d{level}"), json!({"allOf": [next, next]}));
    }
    let refused = [
        json!({"$ref": "#"}),
        json!({"$ref": "#/$defs/d0", "$defs": forks}),
        json!({"$ref": "https://mcpscore.invalid/schema"}),
        json!({"enum": vec![0; 30_000]}),
        json!({"type": 5}),
    ];
    for schema in refused {
        assert!(InputSchema::compile(&schema).is_err());
    }
    let endless = [
        json!({"$ref": "#"}),
        json!({"type": "string", "minLength": 4_000_000_000_u64}),
        json!({"type": "array", "minItems": 4_000_000_000_u64}),
        json!({"type": "array", "minItems": 999, "items": {"$ref": "#/properties/a"}}),
        json!({"type": "integer", "minimum": 2, "maximum": 1}),
    ];
    for schema in endless {
        assert!(matches!(sample(&holding("a", schema)), Err(NoSample::Generated(_))));
    }
}

#[test]
fn the_plainest_violation_comes_first() {
    let optional =
        |schema| json!({"properties": {"a": schema}, "$defs": {"s": {"type": "string"}}});
    assert_eq!(first_violation(optional(json!({"$ref": "#/$defs/s"}))), Some(json!({"a": 42})));
    assert_eq!(first_violation(optional(json!({"type": "array"}))), Some(json!({"a": {}})));
    assert!(first_violation(optional(json!({"enum": [1]}))).unwrap()["a"].is_string());
    assert_eq!(first_violation(holding("a", json!({}))), Some(json!({})));
    assert_eq!(
        first_violation(json!({"additionalProperties": false})),
        Some(json!({"mcpscore_smoke_unexpected_property": true}))
    );
    assert_eq!(first_violation(optional(json!({"type": ["string", "null"]}))), None);
}

fn satisfiable() -> impl Strategy<Value = Value> {
    let formats = vec!["date-time", "time", "uuid", "email", "uri", "ipv6", "duration"];
    let leaf = prop_oneof![
        (-99..99, 1..9).prop_map(|(low, step)| json!({
            "type": "integer", "exclusiveMinimum": low, "maximum": low + step * 4, "multipleOf": step
        })),
        (1..30).prop_map(|n| json!({"type": "string", "minLength": n, "maxLength": n + 1})),
        (2..9).prop_map(|n| json!({"type": "string", "pattern": format!("^[A-F]{{{n}}}-\\d+$")})),
        prop::sample::select(formats).prop_map(|name| json!({"type": "string", "format": name})),
    ];
    leaf.prop_recursive(3, 8, 2, |inner| {
        prop_oneof![
            inner.clone().prop_map(|member| holding("m", member)),
            (inner.clone(), 1..4).prop_map(|(items, least)| json!({
                "type": "array", "items": items, "minItems": least, "uniqueItems": true
            })),
            inner.clone().prop_map(|only| json!({"allOf": [{}, only]})),
            (inner.clone(), inner).prop_map(|(a, b)| json!({"anyOf": [a, b]})),
        ]
    })
}

proptest! {
    #![proptest_config(Config {
        cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default()
    })]

    #[test]
    fn samples_fit_and_violations_do_not(member in satisfiable()) {
        let raw = holding("a", member);
        let judge = jsonschema::options().should_validate_formats(true).build(&raw).unwrap();
        let schema = InputSchema::compile(&raw).unwrap();
        let sample = schema.sample(&Map::new()).unwrap();
        prop_assert!(judge.is_valid(&sample));
        let violations: Vec<_> = schema.violations(&sample).collect();
        prop_assert!(!violations.is_empty());
        prop_assert!(violations.iter().all(|violation| !judge.is_valid(&violation.arguments)));
    }
}
