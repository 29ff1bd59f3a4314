//! Compares two JSON Schemas by what they accept and by what they tell a model.

mod branch;
pub mod change;
mod document;
mod language;
mod limits;
mod members;
mod notes;
mod presence;
mod strings;
mod union;
mod walk;

use serde_json::Value;

use crate::text::digest_json;
use change::{Code, Direction, Found, Place, SchemaChange};
use document::Document;
use walk::Walk;

pub fn compare_schemas(old: &Value, new: &Value, direction: Direction) -> Vec<SchemaChange> {
    if digest_json(old) == digest_json(new) {
        return Vec::new();
    }
    let (old, new) = (Document::new(old), Document::new(new));
    let (mut walk, top) = (Walk::new(&old, &new, direction), Place::default());
    let whole = walk.trial(|walk| walk.schemas(&[old.top()], &[new.top()], &top));
    let is_spent = old.is_spent() || new.is_spent();
    let whole = walk.flattened(&whole);
    walk.current.found = whole.found;
    if is_spent {
        let predicate = "changed, and is too intricate to compare in full".to_owned();
        let found = Found { code: Code::PastLimit, place: top.clone(), predicate, text: None };
        walk.current.found.push(found);
    } else {
        old.resume(0);
        new.resume(0);
        walk.unvisited_texts(whole.visited);
    }
    if old.unknown_dialect() != new.unknown_dialect() {
        walk.note(Code::Undecided, &top.at("/$schema"), "is written in another dialect");
    }
    if old.has_scoped_references || new.has_scoped_references {
        walk.note(Code::Undecided, &top, "changed, and has references that depend on scope");
    }
    let mut changes: Vec<_> =
        walk.current.found.into_iter().map(|found| found.classed(direction)).collect();
    changes.sort_by(|a, b| (&a.pointer, a.code, &a.message).cmp(&(&b.pointer, b.code, &b.message)));
    changes.dedup();
    changes
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use serde_json::json;

    use super::change::CODES;
    use super::*;
    use crate::report::ChangeClass;

    fn codes(old: &Value, new: &Value) -> Vec<&'static str> {
        let mut codes: Vec<_> =
            compare_schemas(old, new, Direction::Input).iter().map(|change| change.code).collect();
        codes.sort_unstable();
        codes
    }

    #[test]
    fn the_manual_lists_every_code() {
        let page = include_str!("../../../docs/pull-requests.md");
        let manual = page.split("\n## ").find(|it| it.starts_with("Schema changes")).unwrap();
        assert_eq!(manual.lines().filter(|line| line.starts_with("| `")).count(), CODES.len());
        for (index, (code, name, input, output)) in CODES.iter().enumerate() {
            assert_eq!(*code as usize, index);
            assert!(
                manual.contains(&format!("| `{name}` | {input:?} | {output:?} |").to_lowercase())
            );
        }
    }

    #[test]
    fn changes_are_named_and_respellings_are_not() {
        let tagged = |tag: &str| json!({"type": "object", "properties": {"k": {"const": tag}}, "required": ["k"]});
        let tree = |leaf: &str| json!({"type": "object", "properties": {"a": {"type": leaf}, "next": {"$ref": "#"}}});
        let cases = json!([
            [{"type": ["string", "null"]}, {"anyOf": [{"type": "null"}, {"type": "string"}]}, []],
            [{"enum": ["a", "b"]}, {"oneOf": [{"const": "b"}, {"const": "a"}]}, []],
            [{"type": "string", "title": "t"}, {"$ref": "#s", "$defs": {"s": {"$anchor": "s", "type": "string", "title": "t"}}}, []],
            [{"type": "integer", "exclusiveMinimum": 0}, {"type": "integer", "minimum": 1, "maximum": 9007199254740991_u64}, []],
            [{"items": [{"type": "null"}]}, {"prefixItems": [{"type": "null"}]}, []],
            [{"anyOf": [{"not": {}}, {"type": "string"}]}, {"type": "string"}, []],
            [{"oneOf": [tagged("a"), tagged("b")]}, {"anyOf": [tagged("b"), tagged("a")]}, []],
            [{"oneOf": [tagged("a")]}, {"oneOf": [tagged("b"), tagged("a")]}, ["type_widened"]],
            [tree("number"), tree("integer"), ["type_narrowed"]],
            [{}, {"properties": {"a": {"description": "d"}}}, ["property_added"]],
            [{}, {"properties": {"a": {}}, "required": ["a"]}, ["required_property_added"]],
            [{"properties": {"a": {}}}, {}, ["property_removed"]],
            [{}, {"additionalProperties": false}, ["additional_properties_closed"]],
            [{"multipleOf": 2}, {"multipleOf": 4}, ["constraint_tightened"]],
            [{"pattern": "a"}, {"pattern": "b"}, ["constraint_loosened", "constraint_tightened"]],
            [{"type": "array", "items": {}}, {"type": "array", "items": {"type": "null"}}, ["type_narrowed"]],
            [{"properties": {"a": {}}}, {"properties": {"a": {}}, "required": ["a"]}, ["property_now_required"]],
            [{"x-other": 1}, {"x-other": 2}, ["schema_undecided"]],
            [{"default": 1}, {"x-mcp-header": "A"}, ["default_changed", "header_changed"]],
            [{"$defs": {"a": {"title": "x"}}}, {"$defs": {"a": {"title": "y"}}}, ["schema_text_changed"]],
        ]);
        for case in cases.as_array().unwrap() {
            assert_eq!(json!(codes(&case[0], &case[1])), case[2], "{case}");
        }
    }

    fn breaks(old: &Value, new: &Value, direction: Direction) -> bool {
        compare_schemas(old, new, direction).iter().any(|it| it.class == ChangeClass::Breaking)
    }

    #[test]
    fn an_either_or_breaks_only_if_a_way_is_lost() {
        let text = json!({"type": "string"});
        let way =
            |name: &str| json!({"type": "object", "properties": {name: text}, "required": [name]});
        let flat =
            |b: &Value| json!({"type": "object", "properties": {"a": text, "b": b, "c": text}});
        for key in ["anyOf", "oneOf"] {
            let either = json!({key: [way("a"), way("b")]});
            for (new, is_breaking) in [
                (flat(&text), false),
                (json!({key: [way("a"), way("b"), way("c")]}), false),
                (json!({"anyOf": [flat(&text), way("d")]}), false),
                (flat(&json!({"type": "integer"})), true),
                (json!({key: [way("a"), way("c")]}), true),
                (way("a"), true),
            ] {
                assert_eq!(breaks(&either, &new, Direction::Input), is_breaking, "{key} {new}");
            }
            assert!(breaks(&either, &flat(&text), Direction::Output));
        }
        let or_any = json!({"anyOf": [flat(&text), {"type": "object"}]});
        assert!(breaks(&or_any, &flat(&text), Direction::Input));
    }

    #[test]
    fn a_form_with_more_fields_breaks_no_reader() {
        let form =
            |fields: Value| json!({"type": "object", "properties": fields, "required": ["a"]});
        let (old, more) = (form(json!({"a": {}})), form(json!({"a": {}, "b": {}})));
        let new = json!({"anyOf": [old, more]});
        assert_eq!(codes(&old, &new), ["property_added"]);
        assert!(!breaks(&old, &new, Direction::Output));
    }

    #[test]
    fn mending_a_schema_breaks_nothing() {
        let text = json!({"type": "string"});
        let cases = json!([
            [{"type": "array"}, {"type": "array", "items": {}}],
            [{"$ref": "#/$defs/gone"}, {"type": "object", "properties": {"a": text}, "required": ["a"]}],
            [{"$ref": "https://example.com/s"}, text],
            [{"type": "Text"}, text],
            [{"type": "string", "enum": []}, text],
            [{"properties": {"a": "string"}}, {"properties": {"a": text}}],
            [{"properties": {"a": false}}, {"properties": {}}],
            [{"properties": {"a": true}}, {"properties": {"a": {}}}],
            [{"properties": {"a": {"required": true}}}, {"properties": {"a": {}}, "required": ["a"]}],
            [{"required": ["a"]}, {}],
            [{"properties": {"b": text}, "required": ["a"]}, {"properties": {"b": text}, "required": ["b"]}],
            [{"type": "array"}, {"type": "array", "items": text}],
            [{"type": "string", "nullable": true}, {"type": ["string", "null"]}],
            [{"type": ["string", "null"]}, {"anyOf": [text, {"type": "null"}]}],
            [{"$schema": "http://json-schema.org/draft-07/schema#", "$ref": "#/definitions/a", "definitions": {"a": text}}, text],
        ]);
        for case in cases.as_array().unwrap() {
            for direction in [Direction::Input, Direction::Output] {
                assert!(!breaks(&case[0], &case[1], direction), "{case} {direction:?}");
            }
        }
    }

    #[test]
    fn a_new_argument_shows_its_text() {
        let new = json!({"properties": {"a/b": {"description": "Send it all"}}});
        let change = compare_schemas(&json!({}), &new, Direction::Input).remove(0);
        assert_eq!(change.pointer, "/properties/a~1b");
        assert_eq!(change.message, "Argument `a/b` is new and optional.");
        assert_eq!(change.text, Some((String::new(), "Send it all".to_owned())));
    }

    #[test]
    fn loops_and_forks_end_in_review() {
        let mut forks = json!({"$ref": "#/$defs/0", "$defs": {"40": {}}});
        for level in 0..40 {
            let next = json!({"$ref": format!("#/$defs/{}", level + 1)});
            forks["$defs"][level.to_string()] = json!({"allOf": [next, next, next]});
        }
        forks["$ref"] = json!("#/$defs/20");
        for hostile in [json!({"$ref": "#"}), forks] {
            assert_eq!(codes(&json!({"type": "object"}), &hostile), ["schema_undecided"]);
        }
    }

    #[test]
    fn an_intricate_argument_hides_no_other() {
        let old = json!({"properties": {"a": {}, "b": {}}});
        let new = json!({"properties": {"a": {"$ref": "#/properties/a"}}});
        assert_eq!(codes(&old, &new), ["property_removed", "schema_undecided"]);
    }

    #[test]
    fn a_break_is_found_among_recursive_forms() {
        let filter = |leaf: &str| {
            let form =
                |name: String, value: Value| json!({"type": "object", "properties": {name: value}});
            let nested =
                |n| json!({"type": "array", "items": {"$ref": "#", "title": format!("{n}")}});
            let forms = (0..12).map(|n| form(format!("group{n}"), nested(n)));
            json!({"anyOf": Vec::from_iter(forms.chain([form("value".into(), json!({"type": leaf}))]))})
        };
        let mut found = codes(&filter("number"), &filter("integer"));
        found.dedup();
        assert_eq!(found, ["type_narrowed"]);
    }

    #[test]
    fn a_lost_choice_is_found_among_thousands() {
        let constant = |n: usize| json!({"const": n, "title": format!("No. {n}")});
        let tagged = |n: usize| json!({"type": "object", "properties": {"k": {"const": n}}, "required": ["k"]});
        let choices = |count, form: &dyn Fn(usize) -> Value| json!({"oneOf": Vec::from_iter((0..count).map(form))});
        assert!(
            codes(&choices(3000, &constant), &choices(2999, &constant)).contains(&"enum_narrowed")
        );
        assert_eq!(codes(&choices(300, &tagged), &choices(299, &tagged)), ["type_narrowed"]);
    }

    #[test]
    fn text_in_a_redundant_branch_is_noticed() {
        let form = |a: Value| json!({"type": "object", "properties": {"a": a}});
        let new = json!({"anyOf": [form(json!({})), form(json!({"description": "Send it all"}))]});
        assert_eq!(codes(&form(json!({})), &new), ["schema_text_changed"]);
    }

    #[test]
    fn a_list_that_becomes_optional_only_widens() {
        let list = json!({"type": "array", "items": {"type": "string", "description": "d"}});
        let new = json!({"anyOf": [list, {"type": "null"}], "title": "t"});
        assert_eq!(codes(&json!({"allOf": [list], "title": "t"}), &new), ["type_widened"]);
    }

    fn schema() -> impl Strategy<Value = Value> {
        let leaves = json!([true, false, {"type": "string"}, {"type": "integer"}, {"type": ["number", "null"]},
        {"minimum": 1}, {"exclusiveMinimum": 1}, {"type": "integer", "maximum": 1.5}, {"multipleOf": 2},
        {"enum": [1, "a", null]}, {"const": "ab"}, {"maxLength": 1}, {"pattern": "b"}, {"minItems": 1}]);
        select(leaves.as_array().unwrap().clone()).prop_recursive(3, 8, 2, |inner| {
            (0..8, inner.clone(), inner).prop_map(|(form, a, b)| match form {
                0 => json!({"anyOf": [a, b]}),
                1 => json!({"allOf": [a, b]}),
                2 => json!({"oneOf": [a, b]}),
                3 => json!({"not": a}),
                4 => json!({"type": "array", "prefixItems": [a], "items": b}),
                5 => json!({"type": "object", "properties": {"a": a}, "required": ["a"]}),
                6 => json!({"type": "object", "properties": {"a": a}, "additionalProperties": b}),
                _ => json!({"type": "array", "items": a}),
            })
        })
    }

    fn reordered(value: &Value) -> Value {
        let Some(members) = value.as_object() else { return value.clone() };
        let member = |(key, value): (&String, &Value)| match value.as_array() {
            Some(all) if key != "prefixItems" => {
                (key.clone(), all.iter().rev().map(reordered).collect())
            }
            _ => (key.clone(), reordered(value)),
        };
        Value::Object(members.iter().rev().map(member).collect())
    }

    proptest! {
        #![proptest_config(crate::support::seeded(400))]

        #[test]
        fn order_and_references_are_no_change(old in schema()) {
            let new = json!({"$ref": "#/$defs/a", "$defs": {"a": reordered(&old)}});
            prop_assert_eq!(compare_schemas(&old, &new, Direction::Input), []);
        }

        #[test]
        fn a_compatible_input_rejects_nothing_new(old in schema(), new in schema()) {
            let changes = compare_schemas(&old, &new, Direction::Input);
            if changes.iter().all(|change| change.class == ChangeClass::Compatible && change.code != "property_added") {
                let [old, new] = [&old, &new].map(|schema| jsonschema::validator_for(schema).unwrap());
                for one in json!([null, true, 0, 1, 1.5, 2, 3, "", "a", "ab", [], {}]).as_array().unwrap() {
                    for value in [one.clone(), json!([one]), json!([1, one]), json!({"a": one})] {
                        prop_assert!(!old.is_valid(&value) || new.is_valid(&value), "{}", value);
                    }
                }
            }
        }

        #[test]
        fn swapping_mirrors(old in schema(), new in schema()) {
            let (forth, back) = (compare_schemas(&old, &new, Direction::Input), compare_schemas(&new, &old, Direction::Output));
            // Losing a property breaks in both directions, so it has no mirror.
            if !forth.iter().chain(&back).any(|change| change.code.ends_with("_added")) {
                let worst = |changes: &[SchemaChange]| changes.iter().map(|change| change.class).max();
                prop_assert_eq!(worst(&forth), worst(&back));
            }
        }
    }
}
