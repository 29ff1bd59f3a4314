//! Compares two JSON Schemas by what they accept and by what they tell a model.

use serde_json::Value;

use crate::report::ChangeClass;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Input,
    Output,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SchemaChange {
    pub class: ChangeClass,
    pub code: &'static str,
    /// A JSON Pointer within the schema.
    pub pointer: String,
    /// One sentence, which names the argument or field. It quotes the server's text.
    pub message: String,
    /// The old and the new version of a text that a model reads.
    pub text: Option<(String, String)>,
}

pub fn compare(old: &Value, new: &Value, direction: Direction) -> Vec<SchemaChange> {
    let change = SchemaChange {
        class: ChangeClass::Review,
        code: "schema_undecided",
        pointer: String::new(),
        message: format!("{direction:?} schema changed."),
        text: None,
    };
    (old != new).then_some(change).into_iter().collect()
}
