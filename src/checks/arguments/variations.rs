//! Arguments that fit a schema: ordinary ones, those at its edges, and smaller ones.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Map, Value, json};

use super::addresses;
use super::shape::{InputSchema, Shape, Subschema};
use super::slots::{PLACES, Slot, grafted, slots, value_as};
use super::smallest::{NoSample, as_json, numbers};
use crate::text::{is_listed, is_named, words_and_acronyms};

/// Whoever finds it in their data knows where it came from.
pub const WORD: &str = "mcpscore";
/// The last words of names that stand for one item.
pub const IDS: &str = "id ids key number uuid";
/// Unlike 1, it is nobody's row.
const UNUSED_ID: u32 = 987_654;
const UNICODE: &str = "ñ世🙂 é'";
const LONGEST_TEXT: usize = 1_000;
const LONGEST_SHORT_TEXT: usize = 16;
const MOST_ITEMS: usize = 50;
const MOST_LISTED: usize = 20;
const MOST_SINGLE: usize = 50;
const MIXED: usize = 8;
const DEEPEST: usize = 4;
/// More of these only takes longer.
const WAITS: &str = "timeout delay wait sleep duration seconds secs ms milliseconds interval";
/// By the last word of a name. Most tools parse these, and a plain word would get no further.
const BY_NAME: [(&str, &str); 7] = [
    ("timezone tz zone", "UTC"),
    ("date day", "2000-01-01"),
    ("datetime timestamp at since until", "2000-01-01T00:00:00Z"),
    ("time", "12:00"),
    ("currency", "USD"),
    ("country", "US"),
    ("lang language locale", "en"),
];
const BY_DESCRIPTION: [(&str, &str); 3] = [
    ("YYYY-MM-DDT", "2000-01-01T00:00:00Z"),
    ("YYYY-MM-DD", "2000-01-01"),
    ("8601", "2000-01-01T00:00:00Z"),
];
const BOUNDS: [&str; 4] = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];

#[derive(Clone)]
pub struct Variation {
    pub arguments: Value,
    /// Where it differs from the ordinary arguments.
    pub pointers: Vec<String>,
}

/// A place that could take a value from an earlier result.
#[derive(Clone)]
pub struct Opening {
    pub pointer: String,
    pub name: String,
    /// The ordinary arguments, with this place too if it is optional.
    pub arguments: Value,
}

impl Opening {
    pub fn is_id(&self) -> bool {
        is_named(&self.name, IDS)
    }
}

/// For an argument that has a name and no schema.
pub fn ordinary_text(name: &str) -> String {
    let is_address = addresses::is_expected(&Shape::default(), name) || is_named(name, PLACES);
    let words = words_and_acronyms(name);
    let usual =
        BY_NAME.iter().find(|(names, _)| words.last().is_some_and(|it| is_listed(names, it)));
    let usual = usual.map_or(WORD, |(_, text)| text);
    addresses::placeholders(name, 0).find(|_| is_address).unwrap_or(usual.to_owned())
}

impl<'s> InputSchema<'s> {
    /// As [`Self::sample`], with a word, a 1 or an item wherever that has nothing.
    pub fn ordinary(&self, given: &Map<String, Value>) -> Result<Value, NoSample> {
        let sample = self.sample(given)?;
        let shapes = self.root_shapes();
        let shape = shapes.iter().find(|shape| self.accepts_at(shape.parts(), &sample));
        let Some(mut filled) = shape.map(|shape| self.unblank(shape, "", sample.clone(), 0)) else {
            return Ok(sample);
        };
        filled.as_object_mut().into_iter().for_each(|members| members.extend(given.clone()));
        Ok(if self.accepts(&filled) { filled } else { sample })
    }

    /// Each differs from `base` in one place, and then a few in several. Every place has its turn
    /// before any has a second, so that the limit cuts off no argument.
    pub fn variations(&self, base: &Value) -> Vec<Variation> {
        let mut single: Vec<(usize, Variation)> = Vec::new();
        for slot in slots(self, base).iter().filter(|slot| !slot.pointer.is_empty()) {
            let mut seen = vec![base.clone()];
            for value in slot.shapes.iter().flat_map(|shape| self.edges(slot, shape)) {
                let arguments = slot.filled(value);
                if !seen.contains(&arguments) && self.accepts(&arguments) {
                    seen.push(arguments.clone());
                    let pointers = vec![slot.pointer.clone()];
                    single.push((seen.len(), Variation { arguments, pointers }));
                }
            }
        }
        single.sort_by_key(|(turn, _)| *turn);
        let single = Vec::from_iter(single.into_iter().take(MOST_SINGLE).map(|(_, it)| it));
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let mut draw = || {
            let count = random.random_range(2..6);
            self.mixed(base, single.sample(&mut random, count))
        };
        let mut mixed = vec![self.mixed(base, single.iter())];
        mixed.extend((1..MIXED).map(|_| draw()));
        mixed.retain(|it| it.pointers.len() > 1);
        [single, mixed].concat()
    }

    pub fn openings(&self, base: &Value) -> Vec<Opening> {
        let is_free = |shape: &Shape| {
            shape.values("enum").chain(shape.values("const")).next().is_none()
                && shape.types().iter().any(|it| ["string", "integer", "number"].contains(it))
        };
        let opening = |slot: Slot<'s>| {
            let shape = slot.shapes.iter().find(|it| is_free(it)).filter(|_| !slot.is_address())?;
            let arguments = slot.filled(self.edges(&slot, shape).into_iter().next()?);
            Some(Opening { pointer: slot.pointer, name: slot.name.to_owned(), arguments })
        };
        slots(self, base).into_iter().skip(1).filter_map(opening).collect()
    }

    /// `arguments` with the first value at each pointer that still fits, and the pointers that got one.
    pub fn edited(
        &self,
        arguments: &Value,
        edits: Vec<(String, Vec<Value>)>,
    ) -> (Value, Vec<String>) {
        let (mut arguments, mut filled) = (arguments.clone(), Vec::new());
        for (pointer, values) in edits {
            let with = |value| {
                let mut edited = arguments.clone();
                *edited.pointer_mut(&pointer)? = value;
                Some(edited).filter(|it| self.accepts(it))
            };
            if let Some(edited) = values.into_iter().find_map(with) {
                arguments = edited;
                filled.push(pointer);
            }
        }
        (arguments, filled)
    }

    /// With one member less, or one text or list half as long.
    pub fn smaller(&self, arguments: &Value) -> Vec<Value> {
        let mut smaller = Vec::new();
        for slot in slots(self, arguments) {
            match arguments.pointer(&slot.pointer) {
                Some(Value::Object(members)) => smaller.extend(members.keys().map(|gone| {
                    let kept = members.iter().filter(|(name, _)| *name != gone);
                    slot.filled(kept.map(|(name, it)| (name.clone(), it.clone())).collect())
                })),
                Some(Value::Array(items)) if items.len() > 1 => {
                    smaller.push(slot.filled(items[..items.len() / 2].into()));
                }
                Some(Value::String(text))
                    if text.len() > LONGEST_SHORT_TEXT && !slot.is_address() =>
                {
                    let half = &text[..text.floor_char_boundary(text.len() / 2)];
                    smaller.push(slot.filled(half.into()));
                }
                _ => {}
            }
        }
        smaller.retain(|it| self.accepts(it));
        smaller
    }

    /// Whether the schema declares the member at the end of `path`, and does not require it.
    /// `None` in a path is any item of a list.
    pub fn marks_optional(&self, path: &[Option<&str>]) -> bool {
        let Some((Some(last), way)) = path.split_last() else { return false };
        let mut shapes = self.root_shapes();
        for step in way {
            let parts = |shape: &Shape<'s>| step.map_or(shape.item(0), |name| shape.property(name));
            let inner = shapes.iter().flat_map(|shape| Shape::all(self.root, &parts(shape)));
            shapes = inner.take(MOST_LISTED).collect();
        }
        let is_optional = |shape: &Shape| {
            let is_entry = shape.values("additionalProperties").any(|it| it["type"].is_string());
            (is_entry || shape.declared().any(|it| it == *last))
                && shape.required().all(|it| it != *last)
        };
        shapes.iter().any(is_optional)
    }

    fn mixed<'v>(&self, base: &Value, parts: impl Iterator<Item = &'v Variation>) -> Variation {
        let mut mixed = Variation { arguments: base.clone(), pointers: Vec::new() };
        for Variation { arguments, pointers } in parts {
            let both = grafted(&mixed.arguments, arguments, &pointers[0]);
            if !mixed.pointers.contains(&pointers[0]) && self.accepts(&both) {
                mixed.arguments = both;
                mixed.pointers.extend(pointers.clone());
            }
        }
        mixed
    }

    /// Values for a slot, the ordinary one first. The validator picks those that fit.
    fn edges(&self, slot: &Slot<'s>, shape: &Shape<'s>) -> Vec<Value> {
        let listed = shape.listed("enum").chain(shape.values("const")).take(MOST_LISTED);
        let mut values = Vec::from_iter(listed.cloned());
        let (types, fitting) = (shape.types(), value_as(self, slot, shape));
        let fitting = match fitting {
            // A default of null says nothing of the other type.
            Some(Value::Null) if types.iter().any(|it| *it != "null") => {
                self.smallest(shape.parts(), slot.name, &[Value::Null])
            }
            other => other,
        };
        if let Some(fitting) = fitting.filter(|_| values.is_empty()) {
            let ordinary = self.unblank(shape, slot.name, fitting, 0);
            values.push(ordinary.clone());
            match ordinary {
                Value::Bool(truth) => values.push((!truth).into()),
                _ if slot.is_address() => {}
                Value::String(_) => values.extend(texts(shape)),
                Value::Number(_) => values.extend(amounts(slot, shape)),
                Value::Array(items) => {
                    let most = shape.at_most("maxItems").unwrap_or(3).min(MOST_ITEMS);
                    let lists =
                        [0, most].map(|length| self.resized(slot.name, shape, &items, length));
                    values.extend(lists.into_iter().flatten().map(Value::from));
                }
                _ => {}
            }
        }
        values.extend(types.contains(&"null").then_some(Value::Null));
        values
    }

    fn unblank(&self, shape: &Shape<'s>, name: &str, value: Value, depth: usize) -> Value {
        let inner = |parts: Vec<Subschema<'s>>, name: &str, value: &Value| {
            let shapes = Shape::all(self.root, &parts);
            let shape =
                shapes.iter().find(|it| depth < DEEPEST && self.accepts_at(it.parts(), value));
            shape.map_or(value.clone(), |it| self.unblank(it, name, value.clone(), depth + 1))
        };
        let proposals: Vec<Value> = match &value {
            _ if shape.values("enum").next().is_some() => Vec::new(),
            Value::Object(members) => {
                let each = members
                    .iter()
                    .map(|(key, it)| (key.clone(), inner(shape.property(key), key, it)));
                vec![each.collect()]
            }
            Value::Array(items) => {
                let items =
                    self.resized(name, shape, items, items.len().max(1)).unwrap_or_default();
                vec![
                    items
                        .iter()
                        .enumerate()
                        .map(|(at, it)| inner(shape.item(at), name, it))
                        .collect(),
                ]
            }
            Value::Number(_) if shape.values("default").next().is_some() => Vec::new(),
            Value::Number(_) if is_named(name, PLACES) => Vec::new(),
            Value::Number(_) if is_named(name, IDS) => vec![UNUSED_ID.into()],
            Value::Number(number) if number.as_f64() == Some(0.0) => vec![1.into()],
            Value::Null if !shape.types().is_empty() => Vec::new(),
            Value::String(text) if text.contains(|letter| letter != 'a') => Vec::new(),
            Value::Bool(_) | Value::Number(_) => Vec::new(),
            _ if addresses::is_expected(shape, name) || is_named(name, PLACES) => {
                addresses::placeholders(name, 0).map(Value::from).collect()
            }
            _ => {
                let is_told = |cue: &str| shape.texts("description").any(|it| it.contains(cue));
                let told =
                    BY_DESCRIPTION.iter().filter(|(cue, _)| is_told(cue)).map(|it| it.1.to_owned());
                told.chain([ordinary_text(name), WORD.into(), "a".into()])
                    .map(Value::from)
                    .collect()
            }
        };
        proposals.into_iter().find(|it| self.accepts_at(shape.parts(), it)).unwrap_or(value)
    }
}

fn texts(shape: &Shape) -> [Value; 4] {
    let (least, most) = (shape.at_least("minLength"), shape.at_most("maxLength"));
    let most = most.unwrap_or(LONGEST_TEXT).min(LONGEST_TEXT);
    let unicode = UNICODE.chars().cycle().take(UNICODE.chars().count().max(least).min(most));
    [
        "".into(),
        String::from_iter(unicode).into(),
        "a".repeat(most).into(),
        "a".repeat(least.clamp(1, LONGEST_TEXT)).into(),
    ]
}

fn amounts(slot: &Slot, shape: &Shape) -> Vec<Value> {
    let mut values = Vec::from_iter(numbers(shape, 0).into_iter().take(1));
    if slot.is_named(WAITS) {
        return values;
    }
    let step = shape.numbers("multipleOf").next().unwrap_or(1.0);
    for (keyword, inward) in BOUNDS.into_iter().zip([0.0, 0.0, step, -step]) {
        // Some libraries give every integer the bounds of its machine type.
        let bounds = shape.numbers(keyword).filter(|bound| bound.abs() < f64::from(i32::MAX));
        values.extend(bounds.map(|bound| as_json(bound + inward)));
    }
    values.extend([json!(1), json!(-1), json!(2.5), json!(100)]);
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    fn schema() -> Value {
        json!({"type": "object", "required": ["query", "tags"], "properties": {
            "query": {"type": "string", "maxLength": 20},
            "tags": {"type": "array", "items": {"type": "string"}},
            "sort": {"anyOf": [{"enum": ["new", "old"]}, {"type": "null"}], "default": null},
            "limit": {"type": "integer", "minimum": 1, "maximum": 25},
            "webhook": {"type": "string", "default": "https://example.com/"},
        }})
    }

    #[test]
    fn variations_fit_and_reach_each_edge() {
        let raw = schema();
        let schema = InputSchema::compile(&raw).unwrap();
        let base = schema.ordinary(&Map::new()).unwrap();
        assert_eq!(base, json!({"query": WORD, "tags": [WORD]}));
        let all = Vec::from_iter(schema.variations(&base).into_iter().map(|it| it.arguments));
        assert!(all.iter().all(|it| schema.accepts(it)));
        for (name, edge) in [
            ("query", json!("")),
            ("query", json!("a".repeat(20))),
            ("query", json!(UNICODE)),
            ("tags", json!([])),
            ("sort", json!("old")),
            ("sort", json!(null)),
            ("limit", json!(25)),
        ] {
            assert!(all.iter().any(|it| it.get(name) == Some(&edge)), "{name}: {edge}");
        }
        let hooks = Vec::from_iter(all.iter().filter_map(|it| it["webhook"].as_str()));
        assert!(!hooks.is_empty() && hooks.iter().all(|it| it.ends_with(".invalid/")), "{hooks:?}");
    }

    #[test]
    fn smaller_arguments_keep_what_is_required() {
        let raw = schema();
        let arguments = json!({"query": "a", "tags": [], "limit": 3});
        let smaller = InputSchema::compile(&raw).unwrap().smaller(&arguments);
        assert_eq!(smaller, [json!({"query": "a", "tags": []})]);
    }
}
