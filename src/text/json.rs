//! A stranger's JSON, read as a client reads it.
//!
//! `Value`'s own reader replaces an object whose first member is `$serde_json::private::RawValue`
//! with the JSON in that member's string. So no outside JSON is deserialised straight to `Value`.

use std::borrow::Cow;
use std::fmt;

use serde::Serialize;
use serde::de::{Deserialize, DeserializeOwned, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::{is_unseen, spliced};

pub fn parse(text: &str) -> serde_json::Result<Value> {
    parse_as(text).map(|Literal(value)| value)
}

/// Each `Value` within `T` needs `#[serde(deserialize_with = "json::literal")]`.
pub fn parse_as<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    serde_json::from_str(text).or_else(|error| match without_lone_surrogates(text) {
        Cow::Owned(mended) => serde_json::from_str(&mended),
        Cow::Borrowed(_) => Err(error),
    })
}

pub fn literal<'de, D: Deserializer<'de>>(source: D) -> Result<Value, D::Error> {
    source.deserialize_any(AnyValue)
}

pub fn literals<'de, D: Deserializer<'de>>(source: D) -> Result<Vec<Value>, D::Error> {
    Ok(Vec::deserialize(source)?.into_iter().map(|Literal(value)| value).collect())
}

struct Literal(Value);

impl<'de> Deserialize<'de> for Literal {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        literal(source).map(Self)
    }
}

struct AnyValue;

macro_rules! scalars {
    ($($visit:ident: $scalar:ty),*) => {
        $(fn $visit<E>(self, scalar: $scalar) -> Result<Value, E> { Ok(scalar.into()) })*
    };
}

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("any JSON value")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64);
    scalars!(visit_str: &str, visit_string: String);

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<S: SeqAccess<'de>>(self, mut source: S) -> Result<Value, S::Error> {
        let mut items = Vec::new();
        while let Some(Literal(item)) = source.next_element()? {
            items.push(item);
        }
        items.shrink_to_fit();
        Ok(Value::Array(items))
    }

    fn visit_map<M: MapAccess<'de>>(self, mut source: M) -> Result<Value, M::Error> {
        // A map that grows keeps room for three members, and most objects of a schema have one or two.
        let mut members = Vec::new();
        while let Some((key, Literal(member))) = source.next_entry::<String, _>()? {
            members.push((key, member));
        }
        Ok(Value::Object(Map::from_iter(members)))
    }
}

/// JavaScript emits half a surrogate pair when it cuts an emoji. Clients accept that; serde does not.
pub fn without_lone_surrogates(text: &str) -> Cow<'_, str> {
    let unit_at =
        |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut mended = Cow::Borrowed(text);
    let mut at = 0;
    while let Some(offset) = text.as_bytes().iter().skip(at).position(|byte| *byte == b'\\') {
        at += offset;
        at += match (unit_at(at), unit_at(at + 6)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => 12,
            (Some(0xd800..0xe000), _) => {
                mended.to_mut().replace_range(at..at + 6, "\\ufffd");
                6
            }
            _ => 2,
        };
    }
    mended
}

/// Whether `test` holds for any member, at any depth.
pub fn has_member(value: &Value, test: &impl Fn(&str, &Value) -> bool) -> bool {
    match value {
        Value::Object(members) => {
            members.iter().any(|(key, it)| test(key, it) || has_member(it, test))
        }
        Value::Array(items) => items.iter().any(|item| has_member(item, test)),
        _ => false,
    }
}

/// Rewrites every key and string. A string comes with the key that it stands under.
pub fn map_text(value: &Value, rewrite: &mut impl FnMut(Option<&str>, &str) -> String) -> Value {
    match value {
        Value::String(text) => rewrite(None, text).into(),
        Value::Array(items) => items.iter().map(|item| map_text(item, rewrite)).collect(),
        Value::Object(members) => members
            .iter()
            .map(|(key, member)| match member {
                Value::String(text) => (rewrite(None, key), Value::from(rewrite(Some(key), text))),
                _ => (rewrite(None, key), map_text(member, rewrite)),
            })
            .collect(),
        // A credential of digits can come back as a number.
        Value::Number(number) => match rewrite(None, &number.to_string()) {
            same if same == number.to_string() => value.clone(),
            rewritten => rewritten.into(),
        },
        scalar => scalar.clone(),
    }
}

pub fn for_each_text(value: &Value, visit: &mut impl FnMut(Option<&str>, &str)) {
    match value {
        Value::String(text) => visit(None, text),
        Value::Array(items) => items.iter().for_each(|item| for_each_text(item, visit)),
        Value::Object(members) => members.iter().for_each(|(key, member)| {
            visit(None, key);
            match member {
                Value::String(text) => visit(Some(key), text),
                _ => for_each_text(member, visit),
            }
        }),
        _ => {}
    }
}

/// Every key and string, at any depth.
pub fn strings_in(root: &Value) -> Vec<&str> {
    let (mut strings, mut pending) = (Vec::new(), vec![root]);
    while let Some(value) = pending.pop() {
        match value {
            Value::String(text) => strings.push(text.as_str()),
            Value::Array(elements) => pending.extend(elements),
            Value::Object(members) => {
                strings.extend(members.keys().map(String::as_str));
                pending.extend(members.values());
            }
            _ => {}
        }
    }
    strings
}

/// An indented document with a final line feed, which neither a terminal nor a CI runner acts on.
pub fn inert_json(value: &impl Serialize) -> String {
    inert(serde_json::to_string_pretty(value).expect("every map of ours has text keys")) + "\n"
}

pub(super) fn inert(plain: String) -> String {
    // A raw line feed is layout: inside a string it is escaped already.
    let needs_escape = |c: char| !matches!(c, '\n' | ' '..='~') && is_unseen(c);
    let inert = if plain.contains(needs_escape) { escaped(&plain, needs_escape) } else { plain };
    // A CI runner reads `##[` anywhere in a line as a command.
    if inert.contains("##[") { inert.replace("##[", r"#\u0023[") } else { inert }
}

fn escaped(plain: &str, needs_escape: fn(char) -> bool) -> String {
    let escape = |unit| format!("\\u{unit:04x}");
    let edits = plain.match_indices(needs_escape).map(|(at, unseen)| {
        (at..at + unseen.len(), String::from_iter(unseen.encode_utf16().map(escape)))
    });
    spliced(plain, edits)
}

/// Its type, by the name that JSON Schema has for it.
pub fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// A string as it is, and anything else as JSON.
pub fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::inert_json;

    #[test]
    fn hostile_characters_are_escaped_and_read_back_unchanged() {
        let value = json!({"k\u{202e}": "é\n\u{1b}\u{7f}\u{9b}\u{2028}\u{e0041} ##[error]"});
        let text = inert_json(&value);
        let member = r#""k\u202e": "é\n\u001b\u007f\u009b\u2028\udb40\udc41 #\u0023[error]""#;
        assert_eq!(text, format!("{{\n  {member}\n}}\n"));
        assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), value);
    }
}
