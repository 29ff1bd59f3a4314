//! Bounds, lengths, patterns and formats.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::branch::Branch;
use super::change::{Code, Place, brief};
use super::document::{Document, canonical};
use super::walk::Walk;
use crate::text::json::kind_of;

/// Zod 4 bounds every integer by this, and Zod 3 bounds none.
const SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;
pub const SCALAR_LIMITS: &[&str] = &[
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "pattern",
];

/// Greater is tighter: the signed limit, what a float loses of it, and whether it is exclusive.
type Tightness = (f64, i128, bool);

fn bound(branch: &Branch, key: &'static str, whole: bool) -> Option<(Tightness, String)> {
    let sign: i8 = if key.starts_with("min") { 1 } else { -1 };
    let exclusive_key = match key {
        "minimum" => "exclusiveMinimum",
        "maximum" => "exclusiveMaximum",
        _ => key,
    };
    let is_count = exclusive_key == key;
    let read = |part: &Value, name: &str| {
        let number = part[name].as_number()?;
        let exclusive = name != key || part[exclusive_key] == true;
        let limit = number.as_f64()? * f64::from(sign);
        let lost = number.as_i128().map_or(0, |exact| exact * i128::from(sign) - limit as i128);
        let tightness = match (whole && limit.abs() <= SAFE_INTEGER, exclusive) {
            (true, true) => (limit.floor() + 1.0, 0, false),
            (true, false) => (limit.ceil(), 0, false),
            (false, _) => (limit, lost, exclusive),
        };
        let idle =
            if is_count { sign == 1 && limit <= 0.0 } else { whole && limit == -SAFE_INTEGER };
        (!idle).then(|| {
            (tightness, format!("{number}{}", if exclusive { " (exclusive)" } else { "" }))
        })
    };
    let all = branch
        .parts
        .iter()
        .flat_map(|part| [read(part.value, key), read(part.value, exclusive_key)]);
    all.flatten().max_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(Ordering::Equal))
}

fn set(branch: &Branch, key: &'static str) -> BTreeSet<String> {
    let idle = |value: &Value| {
        *value == false
            || (key == "multipleOf" && branch.is_integer() && value.as_f64() == Some(1.0))
    };
    branch.all(key).filter(|value| !idle(value)).map(canonical).collect()
}

/// Whether the demands `strict` include the demands `lax`.
fn implies(key: &str, strict: &BTreeSet<String>, lax: &BTreeSet<String>) -> bool {
    let divides = |a: &str, b: &str| match (a.parse::<f64>(), b.parse::<f64>()) {
        (Ok(a), Ok(b)) => key == "multipleOf" && (b / a).fract() == 0.0 && b / a < 1e9 && b >= a,
        _ => false,
    };
    lax.iter().all(|one| strict.contains(one) || strict.iter().any(|other| divides(one, other)))
}

impl<'a> Document<'a> {
    /// Those of `values`, all of one scalar kind, that the limits of `branch` let through.
    pub fn admitted<'v>(&self, branch: &Branch<'a>, mut values: Vec<&'v Value>) -> Vec<&'v Value> {
        values.retain(|value| {
            branch.allows(kind_of(value))
                && !(branch.is_integer() && value.as_f64().is_some_and(|n| n.fract() != 0.0))
        });
        let Some(first) = values.first().copied().filter(|one| one.is_string() || one.is_number())
        else {
            return values;
        };
        let applies =
            |key: &&&str| first.is_string() == (key.ends_with("Length") || **key == "pattern");
        for part in &branch.parts {
            let limits: Map<_, _> = SCALAR_LIMITS
                .iter()
                .filter(applies)
                .filter_map(|key| Some((key.to_string(), part.value.get(key)?.clone())))
                .collect();
            let cost = if limits.contains_key("pattern") { 1_000 } else { 20 };
            if values.is_empty()
                || limits.is_empty()
                || !self.spend(cost + cost / 10 * values.len())
            {
                continue;
            }
            match jsonschema::options().offline().build(&json!(limits)) {
                Ok(validator) => values.retain(|value| validator.is_valid(value)),
                Err(_) => self.give_up(),
            }
        }
        values
    }
}

impl<'a> Walk<'a> {
    pub fn limits(&mut self, kind: &str, old: &Branch<'a>, new: &Branch<'a>, place: &Place) {
        let (bounds, demands): (&[&'static str], &[&'static str]) = match kind {
            "number" => (&["minimum", "maximum"], &["multipleOf", "format"]),
            "string" => (&["minLength", "maxLength"], &["pattern", "format"]),
            "array" => (&["minItems", "maxItems"], &["uniqueItems"]),
            _ => (&["minProperties", "maxProperties"], &[]),
        };
        if kind == "number" && old.is_integer() != new.is_integer() {
            let (code, predicate) = match new.is_integer() {
                true => (Code::TypeNarrowed, "now allows only whole numbers"),
                false => (Code::TypeWidened, "now allows fractions"),
            };
            self.note(code, &place.of("type", old, new), predicate);
        }
        let whole = old.is_integer() || new.is_integer();
        for key in bounds {
            let (before, after) = (bound(old, key, whole), bound(new, key, whole));
            let code = match after.as_ref().map(|b| b.0).partial_cmp(&before.as_ref().map(|b| b.0))
            {
                Some(Ordering::Greater) => Code::Tightened,
                Some(Ordering::Less) => Code::Loosened,
                _ => continue,
            };
            self.note(
                code,
                &place.of(key, old, new),
                &changed(key, before.map(|b| b.1), after.map(|b| b.1)),
            );
        }
        for key in demands {
            let (before, after) = (set(old, key), set(new, key));
            // Generators spell a format out as a pattern, and name the width of a number.
            let format = set(old, "format");
            let restates =
                (*key == "pattern" && !format.is_empty() && format == set(new, "format"))
                    || (*key == "format" && kind == "number");
            let code = match (implies(key, &after, &before), implies(key, &before, &after)) {
                (true, true) => continue,
                (true, false) if !restates => Code::Tightened,
                (false, true) if !restates => Code::Loosened,
                _ => Code::Undecided,
            };
            let shown =
                |all: BTreeSet<String>| all.into_iter().reduce(|a, b| format!("{a} and {b}"));
            self.note(code, &place.of(key, old, new), &changed(key, shown(before), shown(after)));
        }
    }
}

pub fn changed(key: &str, old: Option<String>, new: Option<String>) -> String {
    match (old.as_deref().map(brief), new.as_deref().map(brief)) {
        (Some(old), Some(new)) => format!("changed its {key} from {old} to {new}"),
        (None, Some(new)) => format!("now has {key} {new}"),
        (old, None) => format!("no longer has {key} {}", old.unwrap_or_default()),
    }
}
