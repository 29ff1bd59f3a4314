//! The values that steps capture, and the references to them.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::text::json::as_text;
use crate::text::{Pattern, json, spliced};

static REFERENCE: Pattern = Pattern::new(&["{"], r"\{[\w-]+\}");

/// Every name that some step captures. Braces around any other name are plain text.
#[derive(Clone, Default)]
pub struct Captures(BTreeMap<String, Option<Value>>);

impl Captures {
    pub(super) fn named<'n>(names: impl Iterator<Item = &'n String>) -> Self {
        Self(names.map(|name| (name.clone(), None)).collect())
    }

    pub(super) fn set(&mut self, name: &str, value: Value) {
        self.0.insert(name.to_owned(), Some(value));
    }

    /// The error is a name that has no value yet.
    pub fn fill(&self, value: &Value) -> Result<Value, String> {
        match value {
            Value::Object(members) => {
                members.iter().map(|(key, it)| Ok((key.clone(), self.fill(it)?))).collect()
            }
            Value::Array(items) => items.iter().map(|item| self.fill(item)).collect(),
            Value::String(text) => {
                let mut edits = Vec::new();
                for span in REFERENCE.spans(text) {
                    let name = &text[span.start + 1..span.end - 1];
                    match self.0.get(name) {
                        None => {}
                        Some(None) => return Err(name.to_owned()),
                        Some(Some(whole)) if span.len() == text.len() => return Ok(whole.clone()),
                        Some(Some(part)) => edits.push((span, as_text(part))),
                    }
                }
                Ok(spliced(text, edits.into_iter()).into())
            }
            other => Ok(other.clone()),
        }
    }

    /// Leaves out each argument that waits for a value.
    pub fn fill_known(&self, arguments: &Map<String, Value>) -> Map<String, Value> {
        arguments.iter().filter_map(|(key, it)| Some((key.clone(), self.fill(it).ok()?))).collect()
    }

    pub fn fill_text(&self, text: &str) -> String {
        self.fill(&text.into()).map_or(text.to_owned(), |filled| as_text(&filled))
    }
}

/// Where the pointer passes through a string that holds JSON, it reads on inside that.
pub fn read(result: &Value, pointer: &str) -> Option<Value> {
    pointer.split('/').skip(1).try_fold(result.clone(), |holder, step| {
        let mut holder = holder.as_str().map_or(Some(holder.clone()), |it| json::parse(it).ok())?;
        Some(holder.pointer_mut(&format!("/{step}"))?.take())
    })
}
