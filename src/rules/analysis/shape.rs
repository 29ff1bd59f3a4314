//! The JSON type that MCP's schema gives a member. Null is none of them.

use serde_json::Value;

use crate::evidence::Field;
use crate::rules::Fault;

#[derive(Clone, Copy)]
pub enum Shape {
    Object,
    Array,
    Text,
    Number,
    Boolean,
}

impl Field<'_> {
    pub fn required(&self, shape: Shape) -> Option<Fault> {
        let (fits, expected): (fn(&Value) -> bool, _) = match shape {
            Shape::Object => (Value::is_object, "an object"),
            Shape::Array => (Value::is_array, "an array"),
            Shape::Text => (Value::is_string, "a string"),
            Shape::Number => (Value::is_number, "a number"),
            Shape::Boolean => (Value::is_boolean, "a boolean"),
        };
        self.require(self.raw().is_some_and(fits), "wrong_type", expected)
    }

    /// As [`Self::required`], for a member that may be left out.
    pub fn optional(&self, shape: Shape) -> Option<Fault> {
        self.raw().and_then(|_| self.required(shape))
    }
}
