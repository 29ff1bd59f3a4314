//! Every place in a tool's arguments that can hold a value, optional ones too, and the fitting
//! arguments that ask for the most.

use std::collections::VecDeque;

use serde_json::Value;

use super::addresses;
use super::shape::{InputSchema, Shape};
use super::smallest::as_json;
use crate::text::{child_pointer, is_named};

const MOST_SLOTS: usize = 200;
const DEEPEST: usize = 4;
/// Stands in for a bound that the schema does not set.
const MANY: f64 = 100_000.0;
const LONGEST_TEXT: usize = 256;
const MOST_ITEMS: usize = 100;

const AMOUNTS: &str = "limit max maximum count size length top first last n k num rows lines \
    items results records entries bytes chars times repeat depth per take";
/// More of these finds less, or only takes longer.
const NO_AMOUNTS: &str = "id offset skip start from min minimum index cursor timeout delay wait \
    sleep duration seconds ms";
pub(super) const PLACES: &str = "port ip addr server proxy";
const POSITIONS: &str = "page";
const MORE: &str = "all full verbose detailed details include recursive expand raw";

pub struct Slot<'s> {
    pub pointer: String,
    /// Of the nearest property.
    pub name: &'s str,
    pub shapes: Vec<Shape<'s>>,
    /// What it holds, or could hold. None if nothing that fits can be made.
    pub value: Option<Value>,
    /// Arguments in which the slot exists.
    around: Value,
}

impl Slot<'_> {
    pub fn filled(&self, value: Value) -> Value {
        let mut arguments = self.around.clone();
        if let Some(slot) = arguments.pointer_mut(&self.pointer) {
            *slot = value;
        }
        arguments
    }

    /// Another value here could name another host, or another port.
    pub fn is_address(&self) -> bool {
        let is_one = |text| addresses::may_be_real(text, false);
        self.shapes.iter().any(|shape| addresses::is_expected(shape, self.name))
            || self.value.as_ref().and_then(Value::as_str).is_some_and(is_one)
            || self.is_named(PLACES)
    }

    /// Whether its name has one of the space-separated `words`.
    pub fn is_named(&self, words: &str) -> bool {
        is_named(self.name, words)
    }
}

/// The root first, then level by level.
pub fn slots<'s>(schema: &InputSchema<'s>, arguments: &Value) -> Vec<Slot<'s>> {
    let root = Slot {
        pointer: String::new(),
        name: "",
        shapes: schema.root_shapes(),
        value: Some(arguments.clone()),
        around: arguments.clone(),
    };
    let (mut slots, mut pending) = (Vec::new(), VecDeque::from([root]));
    while let Some(slot) = pending.pop_front() {
        if slot.pointer.matches('/').count() < DEEPEST {
            let room = MOST_SLOTS.saturating_sub(slots.len() + pending.len() + 1);
            pending.extend(slot.shapes.iter().flat_map(|s| inside(schema, &slot, s)).take(room));
        }
        slots.push(slot);
    }
    slots
}

/// The slot's value if it has this shape, else the smallest that does.
pub fn value_as<'s>(schema: &InputSchema<'s>, slot: &Slot<'s>, shape: &Shape<'s>) -> Option<Value> {
    let held = slot.value.clone().filter(|value| schema.accepts_at(shape.parts(), value));
    held.or_else(|| schema.smallest_of_shape(shape, slot.name).filter(|_| !slot.pointer.is_empty()))
}

fn inside<'a, 's>(
    schema: &'a InputSchema<'s>,
    parent: &'a Slot<'s>,
    shape: &'a Shape<'s>,
) -> impl Iterator<Item = Slot<'s>> + 'a {
    let holder = value_as(schema, parent, shape).unwrap_or_default();
    let properties = shape.declared().filter(|_| holder.is_object());
    let mut steps: Vec<Option<&str>> = properties.take(MOST_SLOTS).map(Some).collect();
    steps.extend(holder.is_array().then_some(None));
    steps.into_iter().map(move |property| {
        let parts = property.map_or_else(|| shape.item(0), |name| shape.property(name));
        let (name, step) = (property.unwrap_or(parent.name), property.unwrap_or("0"));
        let held = holder.pointer(&child_pointer("", step)).cloned();
        let value = held.or_else(|| schema.smallest(&parts, name, &[]));
        let mut holder = holder.clone();
        match &mut holder {
            Value::Object(members) => drop(members.entry(step).or_insert(Value::Null)),
            Value::Array(items) if items.is_empty() => items.push(Value::Null),
            _ => {}
        }
        let (pointer, around) = (child_pointer(&parent.pointer, step), parent.filled(holder));
        Slot { pointer, name, shapes: Shape::all(schema.root, &parts), value, around }
    })
}

impl InputSchema<'_> {
    /// Variants of a fitting `sample` that still fit, and ask for the most.
    /// With texts and lists as they are, since a longer query finds less; then with those filled too.
    pub fn widest(&self, sample: &Value) -> Vec<Value> {
        let slots = slots(self, sample);
        let mut arguments = sample.clone();
        let mut stages = Vec::new();
        for fills in [false, true] {
            for slot in slots.iter().filter(|slot| !slot.pointer.is_empty() && !slot.is_address()) {
                let proposals = slot.shapes.iter().flat_map(|shape| {
                    if fills { filled(self, slot, shape) } else { raised(slot, shape) }
                });
                let wider = proposals
                    .map(|value| grafted(&arguments, &slot.filled(value), &slot.pointer))
                    .find(|wider| self.accepts(wider));
                arguments = wider.unwrap_or(arguments);
            }
            stages.push(arguments.clone());
        }
        stages.dedup();
        stages
    }
}

/// `arguments` with what `source` has at `pointer`, and with any parent that they lack.
pub(super) fn grafted(arguments: &Value, source: &Value, pointer: &str) -> Value {
    let mut arguments = arguments.clone();
    let mut pointer = pointer;
    while let Some((parent, step)) = pointer.rsplit_once('/') {
        let value = source.pointer(pointer).cloned().unwrap_or_default();
        match arguments.pointer_mut(parent) {
            Some(Value::Object(members)) => {
                members.insert(step.replace("~1", "/").replace("~0", "~"), value);
                break;
            }
            Some(Value::Array(items)) if !items.is_empty() => {
                items[0] = value;
                break;
            }
            _ => pointer = parent,
        }
    }
    arguments
}

fn raised(slot: &Slot, shape: &Shape) -> Vec<Value> {
    let types = shape.types();
    let is_more = |word: &&Value| MORE.split(' ').any(|more| **word == more);
    let mut values: Vec<Value> = shape.listed("enum").filter(is_more).cloned().collect();
    values.extend((types.contains(&"boolean") && slot.is_named(MORE)).then_some(true.into()));
    let is_amount = slot.is_named(AMOUNTS);
    if slot.is_named(NO_AMOUNTS) || (slot.is_named(POSITIONS) && !is_amount) {
        return values;
    }
    let listed = shape.listed("enum").filter_map(Value::as_f64);
    let bounds = shape.numbers("maximum").chain(shape.numbers("exclusiveMaximum"));
    let bound = bounds.reduce(f64::min).or(listed.reduce(f64::max));
    // Some libraries give every integer the bounds of its machine type.
    let bound = bound.filter(|bound| *bound < f64::from(i32::MAX));
    let is_number = types.contains(&"integer") || types.contains(&"number");
    if let Some(high) = bound.or((is_amount && is_number).then_some(MANY)) {
        let step = shape.numbers("multipleOf").next().unwrap_or(1.0);
        let multiple = (high / step).floor() * step;
        values.extend([high, multiple, multiple - step].map(as_json));
    }
    values
}

fn filled<'s>(schema: &InputSchema<'s>, slot: &Slot<'s>, shape: &Shape<'s>) -> Vec<Value> {
    let value = match value_as(schema, slot, shape) {
        // A text with a meaning, such as an id, stays.
        Some(Value::String(text)) if text.chars().all(|letter| letter == 'a') => {
            shape.at_most("maxLength").map(|most| "a".repeat(most.min(LONGEST_TEXT)).into())
        }
        Some(Value::Array(items)) => {
            let most = shape.at_most("maxItems").map(|most| most.min(MOST_ITEMS));
            most.and_then(|most| schema.resized(slot.name, shape, &items, most)).map(Value::from)
        }
        _ => None,
    };
    Vec::from_iter(value)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::checks::arguments::samples::compiled;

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
        let with =
            |q| json!({"q": q, "pageSize": 90, "options": {"limit": 100_000, "verbose": true}});
        assert_eq!(schema.widest(&sample), [with(""), with("aaa")]);
    }
}
