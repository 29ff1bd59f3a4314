//! A stranger's JSON, read as a client reads it.
//!
//! `Value`'s own reader replaces an object whose first member is `$serde_json::private::RawValue`
//! with the JSON in that member's string. So no outside JSON is deserialised straight to `Value`.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, DeserializeOwned, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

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
        Ok(Value::Array(items))
    }

    fn visit_map<M: MapAccess<'de>>(self, mut source: M) -> Result<Value, M::Error> {
        let mut members = Map::new();
        while let Some((key, Literal(member))) = source.next_entry()? {
            members.insert(key, member);
        }
        Ok(Value::Object(members))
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
