//! Arguments that break exactly one constraint of the schema.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

use super::shape::{InputSchema, Shape};
use super::slots::{Slot, slots, value_as};
use super::smallest::{as_json, numbers};
use crate::text::child_pointer;

const UNEXPECTED_PROPERTY: &str = "mcpscore_unexpected_property";
const UNEXPECTED_IN_SMOKE: &str = "mcpscore_smoke_unexpected_property";
const WORD: &str = "mcpscore-invalid-value";
/// It is in no host name, and is no wildcard in a path, a query or a pattern.
const INERT: &str = "=";
const LONGEST_TEXT: usize = 128 * 1024;
const MOST_REQUIRED: usize = 64;
const MOST_PROPERTIES: usize = 200;
const MOST_VIOLATIONS: usize = 48;
/// They only pass on what a branch found.
const COMBINATORS: [&str; 2] = ["anyOf", "oneOf"];

pub struct Violation {
    pub arguments: Value,
    /// The value that is wrong, missing or added.
    pub pointer: String,
    /// The constraint, such as `maxLength`.
    pub keyword: &'static str,
}

impl InputSchema<'_> {
    /// Variants of a fitting `sample` for each kind of constraint, at any depth.
    /// Each keyword has its turn before any has a second, so that the limit cuts off no kind.
    pub fn violations(&self, sample: &Value) -> Vec<Violation> {
        let mut turns: BTreeMap<(&str, bool), usize> = BTreeMap::new();
        let (mut violations, mut seen) = (Vec::new(), BTreeSet::new());
        for slot in slots(self, sample) {
            for shape in &slot.shapes {
                for mutation in mutations(self, &slot, shape) {
                    let (keyword, pointer) =
                        (mutation.keyword, slot.pointer.clone() + &mutation.step);
                    let turn =
                        turns.entry((keyword, pointer.matches('/').count() > 1)).or_default();
                    if *turn >= MOST_VIOLATIONS || seen.contains(&(keyword, pointer.clone())) {
                        continue;
                    }
                    let mut values = mutation.values.into_iter();
                    let found =
                        values.find_map(|value| breaking(self, &slot, shape, keyword, value));
                    if let Some(arguments) = found {
                        seen.insert((keyword, pointer.clone()));
                        violations.push((*turn, Violation { arguments, pointer, keyword }));
                        *turn += 1;
                    }
                }
            }
        }
        violations.sort_by_key(|(turn, _)| *turn);
        violations.into_iter().take(MOST_VIOLATIONS).map(|(_, violation)| violation).collect()
    }

    /// Variants of a fitting `sample` that differ in one property, plainest first.
    /// Each has a description, as in "`id` of the wrong type".
    pub fn plain_violations(&self, sample: &Value) -> impl Iterator<Item = (Value, String)> {
        let fits = |shape: &&Shape| shape.required().all(|name| sample.get(name).is_some());
        let changes = self.root_shapes().iter().find(fits).map(|it| plain_changes(self.root, it));
        let members = sample.as_object().cloned().unwrap_or_default();
        let proposals = changes.into_iter().flatten().map(move |(name, value, how)| {
            (changed(&members, name, value), format!("`{name}` {how}"))
        });
        // Another branch of the schema may well allow one.
        proposals.filter(|(arguments, _)| !self.accepts(arguments))
    }
}

/// The whole arguments, if `value` breaks `keyword` alone and no other branch allows it.
fn breaking(
    schema: &InputSchema,
    slot: &Slot,
    shape: &Shape,
    keyword: &str,
    value: Value,
) -> Option<Value> {
    let validators = shape.parts().iter().filter_map(|part| schema.validators.get(&part.pointer));
    let broken: BTreeSet<String> = validators
        .flat_map(|validator| validator.iter_errors(&value))
        .map(|error| error.kind().keyword().to_owned())
        .filter(|broken| !COMBINATORS.contains(&broken.as_str()))
        .collect();
    // What has the wrong type is in no list of values either.
    let follows = |other: &str| keyword == "type" && ["enum", "const"].contains(&other);
    // The validator has its own name for a closed object without properties.
    let is_it = |other: &str| other == keyword || other == "falseSchema";
    let is_alone = broken.iter().any(|other| is_it(other))
        && broken.iter().all(|other| is_it(other) || follows(other));
    is_alone.then(|| slot.filled(value)).filter(|arguments| !schema.accepts(arguments))
}

/// Values that may break one constraint of a shape, and nothing else.
struct Mutation {
    keyword: &'static str,
    /// From the slot to the member that is missing or added.
    step: String,
    /// Proposals for the slot, best first.
    values: Vec<Value>,
}

fn mutation(keyword: &'static str, values: impl IntoIterator<Item = impl Into<Value>>) -> Mutation {
    Mutation { keyword, step: String::new(), values: values.into_iter().map(Into::into).collect() }
}

fn mutations<'s>(schema: &InputSchema<'s>, slot: &Slot<'s>, shape: &Shape<'s>) -> Vec<Mutation> {
    let (fitting, is_address) = (value_as(schema, slot, shape), slot.is_address());
    let mut mutations = match &fitting {
        Some(Value::Object(members)) => of_object(shape, members),
        Some(Value::Array(items)) => of_array(schema, slot.name, shape, items),
        Some(Value::String(text)) => of_text(shape, text, is_address),
        Some(Value::Number(_)) if !is_address => of_number(shape),
        _ => Vec::new(),
    };
    if !slot.pointer.is_empty() {
        mutations.insert(0, mutation("type", of_other_types(shape, is_address)));
        let unlisted = || fitting.iter().flat_map(|value| unlisted(shape, value, is_address));
        mutations.extend(["enum", "const"].map(|keyword| mutation(keyword, unlisted())));
    }
    mutations.retain(|mutation| shape.values(mutation.keyword).next().is_some());
    mutations
}

/// Nothing that a lenient parser reads as the right type, such as "1" for a number.
fn of_other_types(shape: &Shape, is_address: bool) -> Vec<Value> {
    match shape.types().as_slice() {
        ["null"] => Vec::new(),
        _ if is_address => vec![json!({}), json!(INERT)],
        ["array"] => vec![json!({})],
        _ => vec![json!(WORD), json!(42), json!({})],
    }
}

fn unlisted(shape: &Shape, fitting: &Value, is_address: bool) -> Vec<Value> {
    let listed = shape.listed("enum").chain(shape.values("const"));
    match fitting {
        _ if is_address => vec![INERT.into()],
        Value::String(text) => vec![WORD.into(), "q".repeat(text.chars().count()).into()],
        Value::Bool(truth) => vec![(!truth).into()],
        Value::Number(_) => {
            listed.filter_map(Value::as_f64).take(8).map(|number| as_json(number + 1.0)).collect()
        }
        _ => vec![WORD.into()],
    }
}

fn of_number(shape: &Shape) -> Vec<Mutation> {
    let step = shape.numbers("multipleOf").next().unwrap_or(1.0);
    let beyond = |keyword, direction: f64, is_exclusive: bool| {
        let values = shape.numbers(keyword).flat_map(|bound| {
            let multiple = ((bound / step).round() + direction) * step;
            is_exclusive.then_some(bound).into_iter().chain([bound + direction, multiple])
        });
        mutation(keyword, values.map(as_json))
    };
    let multiples = numbers(shape, 0);
    let between = (multiples.iter().filter_map(Value::as_f64).take(2))
        .flat_map(|number| [1.0, -1.0, step / 2.0, -step / 2.0].map(|by| as_json(number + by)));
    vec![
        beyond("minimum", -1.0, false),
        beyond("maximum", 1.0, false),
        beyond("exclusiveMinimum", -1.0, true),
        beyond("exclusiveMaximum", 1.0, true),
        mutation("multipleOf", between),
    ]
}

fn of_text(shape: &Shape, text: &str, is_address: bool) -> Vec<Mutation> {
    let of_length = |length: usize| {
        let filler = std::iter::repeat(text.chars().last().unwrap_or('a'));
        let resized = (!is_address).then(|| text.chars().chain(filler).take(length).collect());
        resized.into_iter().chain([INERT.repeat(length)])
    };
    let shorter = shape.at_least("minLength").checked_sub(1).filter(|n| *n < LONGEST_TEXT);
    let longer = shape.at_most("maxLength").filter(|n| *n < LONGEST_TEXT).map(|n| n + 1);
    let length = text.chars().count().max(1);
    let words = ["a", "0"].into_iter().filter(|_| !is_address);
    vec![
        mutation("minLength", shorter.into_iter().flat_map(of_length)),
        mutation("maxLength", longer.into_iter().flat_map(of_length)),
        mutation("pattern", [INERT].into_iter().chain(words).map(|piece| piece.repeat(length))),
    ]
}

fn of_array<'s>(
    schema: &InputSchema<'s>,
    name: &str,
    shape: &Shape<'s>,
    items: &[Value],
) -> Vec<Mutation> {
    let resized = |length| schema.resized(name, shape, items, length);
    let fewer = shape.at_least("minItems").checked_sub(1).and_then(resized);
    let more = shape.at_most("maxItems").and_then(|most| resized(most.saturating_add(1)));
    let repeated = resized(items.len().max(2) - 1).map(|items| [&items[..], &items[..1]].concat());
    vec![mutation("minItems", fewer), mutation("maxItems", more), mutation("uniqueItems", repeated)]
}

fn of_object(shape: &Shape, members: &Map<String, Value>) -> Vec<Mutation> {
    let of_member = |keyword, name: &str, value| Mutation {
        step: child_pointer("", name),
        ..mutation(keyword, [changed(members, name, value)])
    };
    let closings = ["additionalProperties", "unevaluatedProperties"];
    (shape.required().take(MOST_REQUIRED).map(|name| of_member("required", name, None)))
        .chain(closings.map(|keyword| of_member(keyword, UNEXPECTED_PROPERTY, Some(true.into()))))
        .collect()
}

/// Without a `value`, the member is left out.
fn changed(members: &Map<String, Value>, name: &str, value: Option<Value>) -> Value {
    let mut members = members.clone();
    match value {
        Some(value) => members.insert(name.to_owned(), value),
        None => members.shift_remove(name),
    };
    members.into()
}

/// A property, its new value or none, and what that does to it.
type Change<'s> = (&'s str, Option<Value>, &'static str);

fn plain_changes<'s>(root: &'s Value, object: &Shape<'s>) -> Vec<Change<'s>> {
    let properties: Vec<(&str, Vec<Shape>)> = (object.declared().take(MOST_PROPERTIES))
        .map(|name| (name, Shape::all(root, &object.property(name))))
        .collect();
    let each = |wrong: fn(&[Shape]) -> Option<Value>, how| {
        properties.iter().filter_map(move |(name, shapes)| Some((*name, Some(wrong(shapes)?), how)))
    };
    each(plainly_mistyped, "of the wrong type")
        .chain(each(plainly_unlisted, "outside its allowed values"))
        .chain(object.required().take(MOST_PROPERTIES).map(|name| (name, None, "left out")))
        .chain([(UNEXPECTED_IN_SMOKE, Some(true.into()), "added")])
        .collect()
}

fn plainly_mistyped(shapes: &[Shape]) -> Option<Value> {
    let [shape] = shapes else { return None };
    Some(match shape.types().as_slice() {
        // A lenient parser reads a number as a time.
        ["string"] if shape.values("format").next().is_some() => json!({}),
        ["string"] => json!(42),
        ["array"] => json!({}),
        ["null"] => json!(0),
        [_] => json!(WORD),
        _ => return None,
    })
}

fn plainly_unlisted(shapes: &[Shape]) -> Option<Value> {
    let lists = |shape: &Shape| shape.values("enum").chain(shape.values("const")).next().is_some();
    shapes.iter().any(lists).then(|| json!(WORD))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::checks::arguments::samples::{compiled, holding, sample};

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
        for violation in schema.violations(&sample) {
            assert_eq!(
                judge.iter_errors(&violation.arguments).count(),
                1,
                "{}",
                violation.arguments
            );
            found.insert(format!("{}:{}", violation.pointer, violation.keyword));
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
        let violations = schema.violations(&sample);
        assert_eq!(violations.len(), 48);
        assert!(violations.iter().any(|violation| violation.keyword == "maximum"));
    }

    #[test]
    fn no_host_is_made_up() {
        for address in
            [json!({"format": "uri"}), json!({"format": "hostname"}), json!({"format": "ipv4"})]
        {
            let raw = json!({"required": ["a"], "properties": {"a": address}});
            let schema = InputSchema::compile(&raw).unwrap().without_addresses();
            assert!(schema.sample(&Map::new()).is_err());
        }
        let host =
            json!({"type": "string", "minLength": 3, "maxLength": 9, "pattern": "^[^=]|==="});
        let raw = json!({"properties": {"host": host}});
        let (schema, _) = compiled(&raw);
        let violations = schema.violations(&json!({"host": "127.0.0.1"}));
        assert!(!violations.is_empty());
        for violation in violations {
            assert!(!violation.arguments["host"].to_string().contains(char::is_alphanumeric));
        }
    }

    fn first_violation(schema: Value) -> Option<Value> {
        let (sample, schema) = (sample(&schema).unwrap(), InputSchema::compile(&schema).unwrap());
        schema.plain_violations(&sample).next().map(|(arguments, _)| arguments)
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
        #![proptest_config(crate::support::seeded(96))]

        #[test]
        fn samples_fit_and_violations_do_not(member in satisfiable()) {
            let raw = holding("a", member);
            let judge = jsonschema::options().should_validate_formats(true).build(&raw).unwrap();
            let schema = InputSchema::compile(&raw).unwrap();
            let sample = schema.sample(&Map::new()).unwrap();
            prop_assert!(judge.is_valid(&sample));
            let violations: Vec<_> = schema.plain_violations(&sample).collect();
            prop_assert!(!violations.is_empty());
            prop_assert!(violations.iter().all(|(arguments, _)| !judge.is_valid(arguments)));
        }
    }
}
